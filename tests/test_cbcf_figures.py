"""Figures from separate implementations of the book's interpretations, on the real data."""

from dataclasses import replace

import numpy as np
import pytest
from literal_cbcf import refitted

import roughlib as rl

OFFICIAL = np.arange(100_000) // 20_000  # the folds u1 to u5
UBCF, CBCF = rl.UBCF(clip=False), rl.CBCF(threshold=3, clip=False)
JESTER_CBCF = rl.CBCF(threshold=5, clip=False)


def check(table, expected):
    """Rows of k, MAE, RMSE and perhaps coverage, to the digits given."""
    table = table.round({"mae": 4, "rmse": 4, "coverage": 2}).set_index("k", drop=False)
    for row in expected:
        assert tuple(table.loc[row[0], ["k", "mae", "rmse", "coverage"]])[: len(row)] == row


@pytest.mark.parametrize(
    ("model", "protocol", "expected"),
    [
        (UBCF, "in_sample", [(20, 0.7392, 0.9295, 22.89), (40, 0.6793, 0.8651, 34.45)]),
        (UBCF, "in_sample", [(60, 0.6228, 0.8011, 42.92)]),
        (CBCF, "in_sample", [(20, 0.6283, 0.7994, 58.16), (40, 0.6164, 0.7807, 71.90)]),
        (CBCF, "in_sample", [(60, 0.6240, 0.7876, 78.95)]),
        (rl.CBCF(threshold=4, clip=False), "in_sample", [(60, 0.6225, 0.7869, 77.57)]),
        (UBCF, "leave_one_out", [(20, 0.8910, 1.1132), (60, 0.8743, 1.0953)]),
        (CBCF, "leave_one_out", [(20, 0.8189, 1.0341), (60, 0.7739, 0.9734)]),
        (UBCF, "kfold", [(20, 0.9019, 1.0963, 20.87), (60, 0.8903, 1.0879, 39.63)]),
        (CBCF, "kfold", [(20, 0.8450, 1.0381, 53.36), (60, 0.7904, 0.9682, 75.05)]),
    ],
)
def test_movielens_errors_and_coverage(movielens, model, protocol, expected):
    ks = [row[0] for row in expected]
    check(rl.evaluate(model, movielens, protocol, ks, folds=OFFICIAL), expected)


def test_movielens_classes_and_candidates(movielens):
    models = [rl.CBCF(decision_class=rl.TopAttributes(l)).fit(movielens) for l in range(1, 6)]
    assert [round(m.class_sizes_.mean(), 2) for m in models] == [583.26, 70.36, 7.07, 0.30, 0.03]
    assert round(models[1].candidate_counts_.mean(), 2) == 169.13
    assert len(models[1].reducts_) == 25


def test_the_other_interpretations_on_movielens(movielens):
    def row(model):
        return rl.evaluate(model, movielens, "in_sample").iloc[0]

    assert round(row(rl.CBCF(clip=False, signed=True))["rmse"], 2) == 1.52
    skipping = row(rl.UBCF(clip=False, fallback="skip"))
    assert skipping[["mae", "rmse"]].round(3).tolist() == [0.517, 0.661]
    assert row(rl.CBCF(keep_empty=True))["candidates"] == pytest.approx(330, abs=2)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (rl.UserMean(), {"mae": 0.844, "rmse": 1.012}),
        (rl.RandomCandidates(clip=False), {"mae": 0.839, "rmse": 1.027}),
        (rl.HeaviestRaters(clip=False), {"mae": 0.792, "rmse": 0.970}),
        (rl.UBCF(clip=False, significance=50), {"mae": 0.766, "rmse": 0.939}),
        (UBCF, {"pooled_rmse": 1.110}),
        (CBCF, {"pooled_rmse": 0.976}),
        (rl.Baseline(), {"pooled_rmse": 0.9419}),
    ],
)
def test_controls_on_the_official_folds(movielens, model, expected):
    row = rl.evaluate(model, movielens, folds=OFFICIAL).iloc[0]
    tolerance = 0.003 if isinstance(model, rl.RandomCandidates) else 0.0005
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=tolerance)


def test_neighbours_per_item_on_u1(movielens):
    result = rl.evaluate_split(rl.UBCF(per_item=True), movielens, OFFICIAL == 0)
    assert result["pooled_rmse"][0] == pytest.approx(0.960, abs=0.001)


def test_jester_in_sample(jester):
    ubcf, cbcf = (
        rl.evaluate(m, jester, "in_sample", range(20, 61, 5)) for m in (UBCF, JESTER_CBCF)
    )
    check(ubcf, [(20, 2.2153, 2.7493, 75.21), (40, 2.2258, 2.7446, 87.16)])
    check(ubcf, [(60, 2.2497, 2.7623, 90.23)])
    check(cbcf, [(20, 2.6275, 3.2773, 71.88), (40, 2.6829, 3.3248, 85.58)])
    check(cbcf, [(60, 2.7330, 3.3823, 89.66)])
    assert ubcf["k"][ubcf["rmse"].idxmin()] == 35
    assert round(cbcf["candidates"][0], 2) == 235.36


def test_jester_leave_one_out(jester):
    check(rl.evaluate(UBCF, jester, "leave_one_out"), [(60, 3.2660, 4.0128)])


def test_jester_leave_one_out_for_cbcf_equals_refitting(jester):
    """All of Jester would need a reduction for each of its 96,000 ratings."""
    chosen = np.random.default_rng(0).choice(len(jester.values), 4)
    fast = replace(JESTER_CBCF).fit(jester).predict_left_out(jester.ratings.iloc[chosen])
    np.testing.assert_allclose(fast, [refitted(JESTER_CBCF, jester, each) for each in chosen])
