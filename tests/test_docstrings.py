import doctest
import inspect
import re
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from conftest import missing

import roughlib as rl
from roughlib.paths import ROOT

PAGE = (ROOT / "chapters/api.md").read_text("utf-8")
ENTRIES = re.findall(r'api\("([\w.]+)"', PAGE)


class Runner(doctest.DocTestRunner):
    def report_unexpected_exception(self, out, test, example, raised):
        if isinstance(raised[1], rl.DataUnavailable | ModuleNotFoundError):
            missing(str(raised[1]))
        super().report_unexpected_exception(out, test, example, raised)


def test_every_public_call_has_one_entry():
    calls = [name for name in rl.__all__ if callable(getattr(rl, name))]
    assert sorted(name for name in ENTRIES if "." not in name) == sorted(calls)


def test_the_pages_own_examples_run():
    examples = "\n".join(re.findall(r"(?s)```pycon(.*?)```", PAGE))
    assert Runner().run(doctest.DocTestParser().get_doctest(examples, {}, "api", "", 0)).failed == 0


@pytest.mark.parametrize("name", ENTRIES)
def test_every_entry_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing, runner = resolve_name(f"roughlib.{name}"), Runner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(thing, globs={"rl": rl, "pd": pd, "np": np}):
        runner.run(test)
    assert runner.failures == 0
    assert runner.tries or (inspect.isclass(thing) and issubclass(thing, Exception))
