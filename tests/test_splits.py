import numpy as np
import pandas as pd
import pytest
from literal_cbcf import generated

import roughlib as rl


def test_official_folds_are_refused_for_anything_else(movielens):
    assert rl.official_folds(movielens)[[0, 19_999, 20_000, 99_999]].tolist() == [0, 0, 1, 4]
    for other in (rl.Dataset(movielens.ratings[::-1]), rl.load_toy()):
        with pytest.raises(ValueError, match="rating_folds"):
            rl.official_folds(other)


@pytest.fixture
def timed():
    rows = [("a", 1, 5, 1), ("b", 2, 3, 2), ("a", 3, 4, 2), ("c", 1, 1, 5), ("b", 4, 2, 6)]
    rows += [("b", 1, 3, 4)]
    return rl.Dataset(pd.DataFrame(rows, columns=["user", "item", "rating", "timestamp"]))


def test_a_split_by_time_counts_the_ratings_with_no_history(timed):
    split = rl.time_split(timed, 0.7)  # the cut falls between two ratings of one instant
    assert split.test.tolist() == [False] * 3 + [True] * 3
    assert (split.held_out, split.new_user, split.new_item, split.no_history) == (3, 1, 1, 2)


def test_a_split_by_time_is_never_run_backwards(timed):
    split = rl.time_split(timed, 0.5)
    assert rl.evaluate(rl.UserMean(), timed, folds=split).equals(
        rl.evaluate_split(rl.UserMean(), timed, split)
    )
    rows = rl.compare({"Mean": rl.UserMean()}, timed, split, per_rating=True)
    assert rows["prediction"].tolist() == [3, 3, 4]


def test_coarse_dates_hold_out_the_last_one(timed):
    years = timed.replace(times=np.array([1.0, 1, 2, 2, 3, 3]))
    assert rl.time_split(years).test.tolist() == [False] * 4 + [True] * 2
    with pytest.raises(ValueError, match="same time"):
        rl.time_split(timed.replace(times=np.ones(6)))


def test_a_split_by_time_needs_times():
    with pytest.raises(ValueError, match="timestamp="):
        rl.time_split(rl.load_toy())


def test_saved_folds_follow_their_ratings_into_any_order(tmp_path):
    data, path = generated(0), tmp_path / "folds.json"
    order = np.random.default_rng(0).permutation(len(data.values))
    shuffled, labels = rl.Dataset(data.ratings.iloc[order]), rl.rating_folds(data, seed=3)
    for folds in (labels, labels == 0, np.array(list("vwxyz"))[labels]):
        rl.save_folds(path, data, folds)
        loaded = rl.load_folds(path, shuffled)
        assert (loaded.tolist(), loaded.dtype) == (folds[order].tolist(), folds.dtype)
    with pytest.raises(ValueError, match="made for"):
        rl.load_folds(path, data.select(labels > 0))
    path.write_text("user,item")
    with pytest.raises(ValueError, match="not written by"):
        rl.load_folds(path, data)
