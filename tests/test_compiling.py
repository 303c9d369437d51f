import importlib
import sys

import pytest

from roughlib import compiling

INNER = """
from roughlib.compiling import compiled
from limits import STEP

@compiled
def inner(x):
    return x {} STEP
"""
OUTER = """
from roughlib.compiling import compiled
from inner import inner

@compiled
def outer(x):
    return inner(x)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import three modules afresh. Gives `outer(10)`, and whether it came from the cache."""
    monkeypatch.setattr(compiling, "FOLDER", tmp_path / "cache")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def run(operator="+", step=1):
        sources = {"limits": f"STEP = {step}", "inner": INNER.format(operator), "outer": OUTER}
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        outer = importlib.import_module("outer").outer
        result = outer(10)
        for name in sources:
            del sys.modules[name]
        return result, bool(outer.stats.cache_hits)

    return run


def test_an_edit_to_a_called_loop_or_to_a_constant_reaches_the_caller(run):
    assert run() == (11, False)
    assert run() == (11, True)
    assert run(operator="//") == (10, False)
    assert run(step=2) == (12, False)


@pytest.mark.parametrize("length", [0, 1000])
def test_a_file_that_is_cut_short_is_compiled_again_and_mended(run, length):
    run()
    for file in compiling.FOLDER.iterdir():
        file.write_bytes(file.read_bytes()[:length])
    assert run() == (11, False)
    assert run() == (11, True)


@pytest.mark.parametrize("private", ["_reduce", "_rebuild"])
def test_a_numba_that_renames_a_private_method_compiles_without_a_cache(run, private, monkeypatch):
    monkeypatch.delattr(compiling.compiler.CompileResult, private)
    assert run() == run() == (11, False)


def test_a_cache_that_cannot_be_written_stops_nothing(run):
    compiling.FOLDER.write_text("A file is in the folder's way.")
    assert run() == run() == (11, False)
