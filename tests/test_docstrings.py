import doctest
import inspect
import re

import numpy as np
import pandas as pd
import pytest

import roughlib as rl
from roughlib.paths import ROOT


@pytest.mark.parametrize("name", rl.__all__)
def test_every_public_name_has_an_example_that_runs(name, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing, runner = getattr(rl, name), doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(thing, globs={"rl": rl, "pd": pd, "np": np}):
        for data in re.findall(r"load_(movielens|jester)", test.docstring or ""):
            request.getfixturevalue(data)
        runner.run(test)
    assert runner.failures == 0
    assert runner.tries or (inspect.isclass(thing) and issubclass(thing, Exception))


def test_the_reference_page_lists_every_public_name():
    page = (ROOT / "chapters/api.md").read_text(encoding="utf-8")
    listed = " ".join(re.findall(r"\{\{ api (.*) \}\}", page)).split()
    modules = {getattr(rl, name).__module__.removeprefix("roughlib.") for name in rl.__all__}
    assert modules == set(listed)
