import numpy as np
import pandas as pd
import pytest
from scipy import stats

import roughlib as rl
from roughlib.evaluation.intervals import Interval


@pytest.mark.parametrize("n", [2, 3, 5, 10, 50])
def test_about_95_in_100_intervals_cover_the_true_mean(n):
    samples = np.random.default_rng(n).normal(size=(800, n))
    covered = np.mean([rl.paired(sample, seed=i).sign == 0 for i, sample in enumerate(samples)])
    assert 0.92 <= covered <= 0.975


def test_a_large_sample_gives_the_t_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 900))
    ours, expected = rl.paired(a, b), stats.ttest_rel(a, b).confidence_interval()
    assert ours.mean == pytest.approx((a - b).mean())
    assert (ours.low, ours.high) == pytest.approx(expected, abs=0.008)


def test_pairing_sees_a_small_steady_difference_under_a_large_spread():
    rng = np.random.default_rng(0)
    users = rng.normal(0, 100, 30)
    better = users + rng.normal(1, 0.1, 30)
    assert (rl.paired(better, users).sign, rl.paired(users, better).sign) == (1, -1)
    assert rl.paired(users, users) == (0, 0, 0)


def test_rounding_residue_is_no_difference():
    assert rl.paired([0.1 + 0.2] * 5, [0.3] * 5).sign == 0


def test_series_are_matched_by_index_and_gaps_are_left_out():
    a = pd.Series({"x": 1, "y": 11, "z": 21, "gap": np.nan, "only here": 99})
    b = pd.Series({"gap": 0, "z": 20, "y": 10, "x": 0})
    assert rl.paired(a, b) == (1, 1, 1)


def test_the_seed_fixes_the_interval():
    sample = np.random.default_rng(0).normal(size=10)
    assert rl.paired(sample) == rl.paired(sample) != rl.paired(sample, seed=1)


def test_too_few_pairs_give_no_interval_and_no_sign():
    nothing, one = rl.paired([np.nan]), rl.paired([2])
    assert (nothing.sign, one.sign) == (0, 0)
    assert (f"{nothing}", f"{one:.1f}") == ("undefined", "2.0 (no interval)")


def test_an_interval_prints_in_one_format():
    assert f"{Interval(0.01, -0.02, 0.04):+.0%}" == "+1% (−2% to +4%)"
    assert f"{Interval(0, -np.inf, np.inf):.0f}" == "0 (−inf to inf)"


def test_an_interval_that_is_clear_never_prints_as_ending_at_zero():
    assert f"{Interval(-0.2, -0.4, -0.004):+.1f}" == "−0.200 (−0.400 to −0.004)"
    assert f"{Interval(0.2, -0.004, 0.4):+.1f}" == "+0.2 (0.0 to +0.4)"


def test_tables_are_paired_by_user_on_one_measure():
    a = pd.DataFrame({"fold": [0, 1, 0], "user": [7, 7, 8], "mae": [1, 3, 5], "rmse": 9})
    b = pd.DataFrame({"fold": 0, "user": [8, 7], "mae": [4, 1], "rmse": 6})
    assert rl.paired(a, b).mean == pytest.approx((3 + 3) / 2 - 2.5)  # each fold counts once
    assert rl.paired(a, b, measure="rmse") == (3, 3, 3)
    assert rl.paired(a.query("fold == 0"), b) == pytest.approx(rl.paired([1, 5], [1, 4]))


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (pd.DataFrame({"k": [1, 2], "user": 7, "mae": 1}), 0, "several values of k"),
        (pd.DataFrame({"k": [1], "mae": 1}), 0, "per_user=True"),
        (np.ones((3, 2)), np.ones((3, 2)), "one number a pair"),
        ([1, 2, 3], [1], "one number a pair"),
        (pd.Series([1, 2], [7, 7]), pd.Series([1, 2], [7, 8]), "repeats a label"),
    ],
)
def test_what_cannot_be_paired_is_refused(a, b, message):
    with pytest.raises(ValueError, match=message):
        rl.paired(a, b)
