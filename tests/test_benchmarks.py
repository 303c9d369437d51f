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
    assert [name for name in rl.__all__ if name not in source] == []


def test_movielens_1m_says_where_it_belongs_and_is_read_from_there(calls, tmp_path, monkeypatch):
    monkeypatch.setenv("ROUGHLIB_DATA", str(tmp_path))
    with pytest.raises(rl.DataUnavailable, match=r"ml-1m/ratings\.dat"):
        calls.inputs.movielens_1m()
    (tmp_path / "ml-1m").mkdir()
    (tmp_path / "ml-1m/ratings.dat").write_text("1::10::5::978300760\n2::10::3::978302109\n")
    assert calls.inputs.movielens_1m()["rating"].tolist() == [5, 3]
