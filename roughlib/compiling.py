"""The decorator that turns a plain loop into machine code."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path

# numba notices an edit to a loop's own file only, and loops in other files call those of ties.py.
_EDITION = zlib.crc32(Path(__file__).with_name("ties.py").read_bytes())
CACHE = user_cache_path("roughlib") / f"compiled-{_EDITION:x}"


def compiled(loop: Callable) -> Any:
    """The loop, compiled at its first call and kept in the user's cache. Threads can share it."""
    function = numba.njit(loop, nogil=True, error_model="numpy")
    config: Any = numba.config
    theirs, config.CACHE_DIR = config.CACHE_DIR, config.CACHE_DIR or str(CACHE)
    with suppress(RuntimeError):  # nowhere to write, so each process compiles for itself
        function.enable_caching()
    config.CACHE_DIR = theirs
    return function
