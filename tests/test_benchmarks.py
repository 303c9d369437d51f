"""The benchmarks are too slow to run here, but they must keep up with the library."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture
def calls(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module("calls")


def test_every_call_that_is_timed_works(calls, tmp_path):
    data = calls.inputs.attributed(60, 80, 1500)
    assert len(data.values) == 1500
    for call in calls.public_calls(data, tmp_path / "ratings.csv").values():
        call()
