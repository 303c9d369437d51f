import doctest
import inspect

import numpy as np
import pandas as pd
import pytest
from conftest import missing

import roughlib as rl


class Runner(doctest.DocTestRunner):
    def report_unexpected_exception(self, out, test, example, raised):
        if isinstance(raised[1], rl.DataUnavailable | ModuleNotFoundError):
            missing(str(raised[1]))
        super().report_unexpected_exception(out, test, example, raised)


@pytest.mark.parametrize("name", [name for name in rl.__all__ if callable(getattr(rl, name))])
def test_every_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing, runner = getattr(rl, name), Runner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(thing, globs={"rl": rl, "pd": pd, "np": np}):
        runner.run(test)
    assert runner.failures == 0
    assert runner.tries or (inspect.isclass(thing) and issubclass(thing, Exception))
