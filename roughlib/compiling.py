"""Plain loops as machine code, and the sparse matrices that they read."""

import hashlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.extending import is_jitted
from platformdirs import user_cache_path
from scipy.sparse import csr_array

FOLDER = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("roughlib") / "compiled")
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
TOOLS = sys.version, numba.__version__, np.__version__, Path(__file__).read_bytes()


class Rows(NamedTuple):
    """A sparse matrix for a compiled loop. Row r has the cells from `starts[r]` to the next."""

    starts: np.ndarray
    places: np.ndarray
    values: np.ndarray
    width: int


def rows_of(matrix: csr_array) -> Rows:
    """The matrix's arrays. Unsigned places spare the loops a check for negative ones."""
    starts = matrix.indptr.astype(np.uint64)
    return Rows(starts, matrix.indices.astype(np.uint32), matrix.data, matrix.shape[1])


def compiled(loop: Callable) -> Any:
    """The loop, compiled at its first call and kept in the user's cache. Threads can share it."""
    function: Any = numba.njit(loop, **OPTIONS)
    function._cache = _Cache(loop)
    return function


class _Cache(caching.NullCache):
    """A file for each compiled loop, named after all that went into it, and so never stale.

    numba's own cache misses edits to other files, and a damaged index stops every later run.
    """

    def __init__(self, loop: Callable) -> None:
        self.loop = loop
        self.source = inspect.getsource(loop)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a missing or damaged file is compiled again
            context.refresh()
            stored = pickle.loads(self._file(signature, context.codegen()).read_bytes())
            return compiler.CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        # With nowhere to write, or a numba that has renamed these private names, there is no cache.
        with suppress(Exception):
            file, packed = self._file(signature, result.codegen), serialize.dumps(result._reduce())
            FOLDER.mkdir(parents=True, exist_ok=True)
            (draft := FOLDER / uuid.uuid4().hex).write_bytes(packed)
            draft.replace(file)

    def ingredients(self) -> list:
        """The loop's source, the constants that it reads, and the same for the loops it calls."""
        used = inspect.getclosurevars(self.loop).globals
        constants = {name: x for name, x in used.items() if isinstance(x, int | float | tuple)}
        called = [used[name]._cache.ingredients() for name in sorted(used) if is_jitted(used[name])]
        return [self.loop.__module__, self.source, sorted(constants.items()), called]

    def _file(self, signature: Any, codegen: Any) -> Path:
        name = repr([self.ingredients(), signature, codegen.magic_tuple(), TOOLS])
        return FOLDER / hashlib.sha256(name.encode()).hexdigest()
