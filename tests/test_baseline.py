import literal_nrstu as literal
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughlib as rl
from roughlib.nrstu import baseline

penalties = st.sampled_from([0.003, 1, 5, 100])
shapes = st.sampled_from([(9, 4), (4, 9)])
KINDS = ["like", "dislike", "rated"]
WORKED = pd.DataFrame({"user": [13, 230], "item": [219, 280]})


def ratings(*rows):
    return rl.Dataset(pd.DataFrame(rows, columns=["user", "item", "rating"]))


def test_a_case_worked_by_hand():
    # The mean is 3 and the item's bias 0 by symmetry; (2 - b)^2 + b^2 is least at b = 1.
    model = rl.Baseline(1).fit(ratings(("a", "x", 5), ("b", "x", 1)))
    assert model.user_bias_.to_dict() == pytest.approx({"a": 1, "b": -1})
    assert model.item_bias_["x"] == pytest.approx(0)
    assert model.losses_ == pytest.approx([4])


@given(literal.seeds, penalties)
def test_biases_are_the_least_squares_solution(seed, penalty):
    data = literal.dataset(seed)
    model, (users, items) = rl.Baseline(penalty).fit(data), literal.biases(data, penalty)
    np.testing.assert_allclose(model.user_bias_, users, atol=1e-8)
    np.testing.assert_allclose(model.item_bias_, items, atol=1e-8)


@given(literal.seeds)
def test_no_penalty_still_gives_the_least_squares_fit(seed):
    data = literal.dataset(seed)
    users, items = literal.biases(data, 0)
    expected = data.values.mean() + users[data.rows] + items[data.columns]
    np.testing.assert_allclose(rl.Baseline(0).fit(data).predict(data.ratings), expected, atol=1e-8)


@given(literal.seeds, penalties, shapes)
def test_leave_one_out_equals_deleting_the_rating_and_refitting(seed, penalty, shape):
    data = literal.dataset(seed, *shape)
    n = len(data.values)
    refitted = [
        rl.Baseline(penalty).fit(data.select(np.arange(n) != i)).predict(data.ratings[i : i + 1])
        for i in range(n)
    ]
    fast = rl.Baseline(penalty).fit(data).predict_left_out(data.ratings)
    np.testing.assert_allclose(fast, np.ravel(refitted), atol=1e-6)


def test_leave_one_out_equals_refitting_on_movielens(movielens):
    only_rating = np.flatnonzero(np.bincount(movielens.columns)[movielens.columns] == 1)[0]
    chosen = np.array([0, 54_321, only_rating])
    model = rl.Baseline().fit(movielens)
    fast = model.predict_left_out(movielens.ratings.iloc[chosen])
    for i, prediction in zip(chosen, fast):
        refitted = rl.Baseline().fit(movielens.select(np.arange(100_000) != i))
        assert refitted.predict(movielens.ratings[i : i + 1])[0] == pytest.approx(prediction)


def test_leave_one_out_refuses_a_pair_without_a_rating():
    unrated = pd.DataFrame({"user": ["active"], "item": [7]})
    with pytest.raises(ValueError, match="Only a rating that is in the training data"):
        rl.Baseline().fit(rl.load_toy()).predict_left_out(unrated)


def test_a_rating_of_zero_can_be_left_out():
    data = ratings(("a", "x", 0), ("b", "x", 4))
    assert rl.Baseline().fit(data).predict_left_out(data.ratings) == pytest.approx([4, 0])


def test_leave_one_out_has_no_shortcut_where_that_would_not_be_exact(monkeypatch):
    data = literal.dataset(0)
    for model, limit in [(rl.Baseline(0), 99), (rl.Baseline(epochs=2), 99), (rl.Baseline(), 3)]:
        monkeypatch.setattr(baseline, "MAX_SIDE", limit)
        assert model.fit(data).predict_left_out(data.ratings) is None


@given(literal.seeds, penalties, st.sampled_from(KINDS))
def test_mappings_follow_their_definition(seed, penalty, kind):
    data = literal.dataset(seed)
    matrix = rl.mapping(data, kind, penalty).toarray()
    assert {u: set(np.flatnonzero(row)) for u, row in enumerate(matrix)} == literal.mapped(
        data, kind, penalty
    )


@pytest.mark.parametrize("value", [3, 0, -9.95])
def test_a_rating_equal_to_its_baseline_is_rated_and_not_liked(value):
    data = ratings(*[(user, item, value + user / 10) for user in range(7) for item in range(3)])
    assert [rl.mapping(data, kind, 0).sum() for kind in KINDS] == [0, 21, 21]


def test_every_click_is_a_like():
    data = ratings(*[(user, item, 1) for user in range(7) for item in range(3)])
    assert [rl.mapping(data, kind).sum() for kind in KINDS] == [21, 0, 21]


def test_recommend_gives_the_unrated_items_with_the_highest_bias():
    data = ratings(("a", 1, 3), ("b", 1, 3), ("b", 2, 1), ("b", 3, 5))
    assert rl.Baseline().fit(data).recommend(["a"])["item"].tolist() == [3, 2]
    assert rl.Baseline().fit(data).recommend(["a"], among=[1, 2])["item"].tolist() == [2]


def test_reference_figures_on_movielens(movielens):
    assert rl.mapping(movielens).sum() == 53_248
    assert rl.Baseline().fit(movielens).predict(WORKED).round(3).tolist() == [2.967, 3.296]


@pytest.mark.parametrize("penalty", [0.003, 0.1, 1, 5, 10])
def test_no_penalty_gives_the_published_baselines_but_the_labels_agree(movielens, penalty):
    ours = rl.Baseline(penalty).fit(movielens).predict(WORKED)
    assert (abs(ours - [2.3, 2.8]) > 0.3).all()
    assert (ours < [1, 4]).tolist() == [False, True]


def test_pooled_rmse_on_the_official_folds(movielens):
    errors = []
    for fold in range(5):
        test = np.arange(100_000) // 20_000 == fold
        model = rl.Baseline().fit(movielens.select(~test))
        error = model.predict(movielens.ratings[test]) - movielens.values[test]
        errors.append(np.sqrt(np.mean(error**2)))
    assert np.mean(errors) == pytest.approx(0.9419, abs=5e-5)


def test_gradient_descent_arrives_at_the_exact_minimum(movielens):
    exact, descent = rl.Baseline().fit(movielens), rl.Baseline(epochs=200).fit(movielens)
    assert len(descent.losses_) == 200
    assert (np.diff(descent.losses_[:50]) < 0).all()
    assert 1 < descent.losses_[-1] / exact.losses_[0] < 1.001
    assert abs(descent.user_bias_ - exact.user_bias_).max() < 0.1


def test_gradient_descent_is_stable_at_the_largest_step(movielens):
    exact, descent = rl.Baseline().fit(movielens), rl.Baseline(epochs=3, step=0.1).fit(movielens)
    assert descent.losses_[-1] < 1.2 * exact.losses_[0]


@pytest.mark.parametrize(
    "setting", [{"regularization": -1}, {"regularization": "5"}, {"epochs": 0}, {"step": 1}]
)
def test_a_bad_setting_is_refused_by_name(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        rl.Baseline(**setting).fit(literal.dataset(0))


@pytest.mark.parametrize("size", [1e-10, 1e-45, 1e45])
def test_likes_do_not_depend_on_the_size_of_the_scale(size):
    data = literal.dataset(0)
    scaled = rl.Dataset(data.ratings.assign(rating=size * data.values), data.items, data.users)
    assert rl.mapping(data).nnz
    assert (rl.mapping(scaled) != rl.mapping(data)).nnz == 0
