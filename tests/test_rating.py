"""KernelCF's model of ratings, its solver, and the coding of attributes."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import roughlib as rl
from roughlib.kernels import pairs
from roughlib.kernels.features import Coding, Cosine, Described
from roughlib.kernels.pairs import Kernel, PairRidge


@pytest.fixture(scope="module")
def data():
    """Vets like scary films, and cooks the others. The last of each side is unrated."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"job": np.resize(["cook", "vet"], 60), "age": rng.random(60)})
    films = pd.DataFrame({"scary": np.arange(40) % 2 == 1})
    suits = np.equal.outer(np.arange(60) % 2, np.arange(40) % 2)
    user, item = (rng.random(suits.shape) < np.where(suits, 0.6, 0.2))[:-1, :-1].nonzero()
    rating = np.where(suits[user, item], 4, 1) + rng.integers(2, size=len(user))
    return rl.Dataset(pd.DataFrame({"user": user, "item": item, "rating": rating}), films, people)


@pytest.fixture
def precise(monkeypatch):
    monkeypatch.setattr(pairs, "PRECISION", 1e-7)


def fitted(data, **settings):
    return rl.KernelCF(**settings).fit(data).rating_


def rmse(model, test):
    return np.sqrt(np.mean((model.predict(test.rows, test.columns) - test.values) ** 2))


def test_the_solver_matches_the_literal_regression_on_pairs(precise):
    rng = np.random.default_rng(0)
    users = Kernel(rng.normal(size=(7, 3)).astype("f"), 0.4)
    items = Kernel(rng.normal(size=(5, 2)).astype("f"), 0.1)
    u, i = (rng.random((7, 5)) < 0.5).nonzero()
    ratings = csr_array((rng.normal(size=len(u)).astype("f"), (u, i)), (7, 5))
    ridge = PairRidge(users, items, 0.7)
    fit = ridge.fit(ratings)

    Ku, Ki = (k.features @ k.features.T + k.own * np.eye(len(k.features)) for k in (users, items))
    between = Ku[np.ix_(u, u)] * Ki[np.ix_(i, i)]
    inverse = np.linalg.inv(between + (0.7 - 0.4 * 0.1) * np.eye(len(u)))
    A = csr_array((inverse @ ratings.data, (u, i)), (7, 5))
    assert np.allclose(fit.left @ fit.right.T, Ku @ A @ Ki - 0.4 * 0.1 * A, atol=1e-4)
    v, j = np.argwhere(A.toarray() == 0)[0]
    literal = (Ku[v, u] * Ki[j, i]) @ inverse
    assert np.allclose(ridge.joint_weights(ratings, v, j), literal, atol=1e-4)


def test_twins_share_a_vote(precise):
    # Three neighbours are each 0.5 from user 0, and the first two are the same person twice.
    K = np.array([[1, 0.5, 0.5, 0.5], [0.5, 1, 1, 0], [0.5, 1, 1, 0], [0.5, 0, 0, 1]])
    variances, axes = np.linalg.eigh(K)
    users = Kernel((axes * variances.clip(0) ** 0.5).astype("f"), 0)
    ridge = PairRidge(users, Kernel(np.ones((1, 1), "f"), 0), 1)
    ratings = csr_array(np.array([[0], [1], [1], [-1]], "f"))
    assert ridge.joint_weights(ratings, 0, 0) == pytest.approx([1 / 6, 1 / 6, 1 / 4], abs=1e-5)


def test_cosines_by_hand():
    matrix = csr_array([[1.0, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 0]])
    rows = Cosine(matrix, rank=4, rarity=0, shrinkage=10, floor=0)(matrix)
    assert rows[0] @ rows[1] == pytest.approx(2 / np.sqrt((2 + 10) * (3 + 10)))
    assert not rows[2].any()


def test_the_smallest_eigenvalue_is_taken_off():
    matrix = csr_array([[1.0, 0], [1, 0], [1, 0], [0, 1]])  # the eigenvalues are 3 and 1
    rows = Cosine(matrix, rank=2, rarity=0, shrinkage=0, floor=1)(matrix)
    assert (rows @ rows.T).diagonal() == pytest.approx([2 / 3, 2 / 3, 2 / 3, 0])


def test_coding_by_hand():
    known = pd.DataFrame({"age": [20, 30, 60, 90], "job": [*"abab"], "cat": [True, False] * 2})
    new = pd.DataFrame({"age": [45, np.nan], "job": ["b", "z"], "cat": [False, True]})
    coding = Coding(known)
    assert np.array_equal(coding.percentiles(new)["age"], [0.625, np.nan], equal_nan=True)
    assert coding.indicators(new).toarray().tolist() == [[0, 1, 0], [0, 0, 1]]


def test_the_average_rating_and_a_gap_are_at_zero(data):
    counts = np.bincount(data.rows, minlength=60)
    described = Described(data.users, counts, rank=16)
    assert np.allclose(counts @ described.points, 0, atol=1e-3)
    assert not described.code(pd.DataFrame({"job": [None], "age": [np.nan]})).any()
    slopes = np.arange(described.points.shape[1])
    effects = described.effects(data.users[3:4], slopes)
    assert effects.sum() == pytest.approx(described.points[3] @ slopes)


@pytest.mark.parametrize(("factor", "shift"), [(1e-10, 0), (1e40, 0), (20, -100)])
def test_the_scale_changes_nothing(data, factor, shift):
    other, rows = fitted(data.replace(values=factor * data.values + shift)), np.arange(60)
    model = fitted(data)
    assert np.array_equal(other.table(rows), model.table(rows))
    rated = data.rows, data.columns
    assert np.allclose((other.predict(*rated) - shift) / factor, model.predict(*rated))


def test_the_order_of_the_rows_changes_nothing(data):
    tables = (t.sample(frac=1, random_state=1) for t in (data.ratings, data.items, data.users))
    rows = np.arange(60)
    assert np.array_equal(fitted(rl.Dataset(*tables)).table(rows), fitted(data).table(rows))


@pytest.mark.parametrize("passes", [1, 3])
@pytest.mark.parametrize("row", [7, 59])
def test_folding_in_a_fitted_user_gives_their_fit(precise, data, passes, row):
    model, rows = fitted(data, passes=passes), np.arange(60)
    assert np.allclose(model.with_user(data, row).table(rows), model.table(rows), atol=1e-3)


def test_new_ratings_move_only_their_user(data):
    model, rows = fitted(data), np.arange(60)
    before = model.table(rows)
    scared = model.with_user(data.with_user("Sam", {1: 5, 3: 5, 0: 1}), 60)
    assert scared.table([60])[0, 1::2].min() > scared.table([60])[0, ::2].max()
    changed = model.with_user(data.with_user(7, dict.fromkeys(range(1, 20, 2), 1)), 7)
    assert np.flatnonzero(abs(changed.table(rows) - before).max(axis=1) > 1e-4).tolist() == [7]
    assert changed.table([7])[0, 21::2].mean() < before[7, 21::2].mean()
    assert np.array_equal(model.table(rows), before)


def test_the_effects_add_up(precise, data):
    model = fitted(data)
    assert model.effects(7, 1).ratings.sum() == pytest.approx(
        model.deviation * model.table([7])[0, 1], abs=1e-3
    )


def test_an_attributes_effect_is_what_is_lost_without_it(precise, data):
    for settings in {"passes": 1}, {"user_terms": {"taste": 0}}:  # taste is held fixed
        model = fitted(data, **settings)
        vet = model.with_user(data.with_user("Sam", attributes={"job": "vet"}), 60)
        anyone = model.with_user(data.with_user("Sam"), 60)
        gain = model.deviation * (vet.table([60])[0, 1] - anyone.table([60])[0, 1])
        assert gain > 0.5
        assert vet.effects(60, 1).user.to_dict() == pytest.approx({"job": gain, "age": 0}, 1e-3)


@pytest.mark.parametrize("shape", [(1500, 50), (50, 1500)])
def test_a_short_side_does_not_give_the_ratings_away(shape):
    # With an axis for each of 50 items, a user's features would hold the very rating to be fitted.
    rng = np.random.default_rng(0)
    user, item = (rng.random(shape) < 0.7).nonzero()
    taste = rng.normal(size=shape[0])[user] * rng.normal(size=shape[1])[item]
    rating = (0.5 * taste + rng.normal(size=len(user))).clip(-3, 3)
    data = rl.Dataset(pd.DataFrame({"user": user, "item": item, "rating": rating}))
    hidden = rl.rating_folds(data) == 0
    test = data.select(hidden)
    assert rmse(fitted(data.select(~hidden)), test) < 0.96 * test.values.std()


@pytest.fixture(scope="module")
def training(movielens):
    return movielens.select(rl.official_folds(movielens) != 0)


def test_folding_in_is_nearly_as_good_as_fitting_again(training):
    late = training.rows % 20 == 0
    hidden = late & (rl.rating_folds(training, 2) == 0)
    known, test = training.select(~hidden), training.select(hidden)
    model = fitted(training.select(~late))
    for row in np.unique(test.rows):
        model = model.with_user(known, row)
    assert rmse(model, test) < 1.015 * rmse(fitted(known), test)


def test_users_who_come_later_fare_no_worse_than_with_biases_alone(movielens):
    early = movielens.select(~rl.time_split(movielens).test & (rl.official_folds(movielens) != 0))
    later = rl.time_split(early).test
    train = early.select(~later)
    test = early.select(later & ~np.isin(early.rows, train.rows))
    ours = fitted(train).predict(test.rows, test.columns)
    biases = rl.Baseline().fit(train).predict(test.ratings)
    errors = pd.DataFrame({"ours": ours - test.values, "biases": biases - test.values})
    for by_user in errors.abs().groupby(test.rows).mean(), (errors**2).groupby(test.rows).mean():
        assert by_user["ours"].mean() < by_user["biases"].mean()
