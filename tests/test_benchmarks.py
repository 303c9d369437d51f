"""The benchmarks are too slow to run here, but they must keep up with the library."""

import importlib
from pathlib import Path

import pytest

import roughlib as rl


@pytest.fixture
def calls(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module("calls")


def test_every_public_name_is_timed_by_a_call_that_works(calls, tmp_path):
    data = calls.inputs.attributed(60, 80, 1500)
    assert len(data.values) == 1500
    for call in calls.public_calls(data, tmp_path / "ratings.csv").values():
        call()
    source = Path(calls.__file__).read_text(encoding="utf-8")
    untimed = {name for name in rl.__all__ if name not in source}
    assert untimed == {"BayesianFM", "IALS", "SVDpp"}  # their time is other libraries'
