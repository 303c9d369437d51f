"""The rivals against their formulas, written out slowly, and against known figures."""

import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from conftest import missing
from scipy.stats import norm
from sklearn.base import clone

import roughlib as rl
from roughlib.evaluation.rivals import lists as rivals

AIM = {"likes": 0.7, "threshold": 4}
PERSONAL = [rl.UserNeighbours(), rl.ItemNeighbours(), rl.RP3beta(), rl.EASE(), rl.Votes(rl.UBCF())]
OUTSIDE = {
    "myfm": rl.BayesianFM(rank=2, sweeps=30),
    "implicit.cpu.als": rl.IALS(factors=2, regularization=1),
}


def table(users, items, seed=0):
    rng = np.random.default_rng(seed)
    ratings = rng.integers(1, 6, (users, items)) * (rng.random((users, items)) < 0.5)
    return ratings.astype(float)


def dataset(ratings):
    user, item = np.nonzero(ratings)
    return rl.Dataset(pd.DataFrame({"user": user, "item": item, "rating": ratings[user, item]}))


def rated_and_target(ratings):
    return (ratings > 0) * 1.0, 0.3 * (ratings > 0) + 0.7 * (ratings >= 4)


def cosine(x, y, shrink):
    return x @ y / (np.linalg.norm(x) * np.linalg.norm(y) + shrink)


def strongest(weights, own, k):
    others = {at: round(weight, 12) for at, weight in enumerate(weights) if at != own}
    return [at for at in others if others[at] >= sorted(others.values())[-k]]


def assert_scores(model, ratings, expected):
    data = dataset(ratings)
    lists = model.fit(data).recommend(data.users.index, ratings.shape[1])
    assert len(lists) == (ratings == 0).sum()
    assert lists["score"].to_numpy() == pytest.approx(expected[lists["user"], lists["item"]])


class Unreached(rl.UserMean):
    def fit(self, data):
        raise AssertionError("The work has begun.")


def installed(name):
    try:
        __import__(name)
    except ModuleNotFoundError:
        missing(f"{name} comes with the rivals extra")
    return OUTSIDE[name]


def test_most_popular_counts_ratings_or_likes():
    ratings = table(12, 9)
    X, T = rated_and_target(ratings)
    assert_scores(rl.MostPopular(), ratings, np.tile(X.sum(axis=0), (12, 1)))
    assert_scores(rl.MostPopular(**AIM), ratings, np.tile(T.sum(axis=0), (12, 1)))


def test_user_neighbours_vote_with_their_cosines():
    ratings, expected = table(12, 9), np.zeros((12, 9))
    X, T = rated_and_target(ratings)
    for u in range(12):
        weights = [cosine(X[u], x, 2) for x in X]
        expected[u] = sum(weights[v] * T[v] for v in strongest(weights, u, 4))
    assert_scores(rl.UserNeighbours(4, 2, **AIM), ratings, expected)


def test_item_neighbours_add_their_cosines():
    ratings, expected = table(12, 9), np.zeros((12, 9))
    X, T = rated_and_target(ratings)
    for j in range(9):
        weights = [cosine(T[:, j], x, 2) for x in X.T]
        expected[:, j] = sum(weights[i] * X[:, i] for i in strongest(weights, j, 4))
    assert_scores(rl.ItemNeighbours(4, 2, **AIM), ratings, expected)


def test_rp3beta_adds_up_every_walk_then_scales_rows_and_prunes_columns():
    ratings = table(12, 9)
    X, T = rated_and_target(ratings)
    links, kept = np.zeros((2, 9, 9))
    for i in range(9):
        walks = sum((X[:, i].sum() * X[v].sum()) ** -0.7 * T[v] for v in np.flatnonzero(X[:, i]))
        weights = walks / X.sum(axis=0) ** 0.3
        best = strongest(weights, i, 4)
        links[i, best] = weights[best] / weights[best].sum()
    for j in range(9):
        best = strongest(links[:, j], j, 4)
        kept[best, j] = links[best, j]
    assert (kept != links).any()
    expected = X @ kept
    expected /= expected.max(axis=1, keepdims=True)
    assert_scores(rl.RP3beta(4, 0.7, 0.3, **AIM), ratings, expected)


@pytest.mark.parametrize("likes", [0, 0.7])
@pytest.mark.parametrize("shape", [(14, 9), (9, 14)])
def test_ease_is_a_ridge_regression_of_each_item_on_the_others(shape, likes):
    ratings, expected = table(*shape), np.zeros(shape)
    X, T = rated_and_target(ratings)
    T = T if likes else X
    for j in range(shape[1]):
        rest = np.delete(X, j, axis=1)
        gram = rest.T @ rest + 3 * np.eye(shape[1] - 1)
        expected[:, j] = rest @ np.linalg.solve(gram, rest.T @ T[:, j])
    assert_scores(rl.EASE(3, likes=likes, threshold=4), ratings, expected)


@pytest.mark.parametrize("shape", [(2500, 2000), (2000, 2500)])
def test_ease_holds_one_square_table(shape):
    rng = np.random.default_rng(0)
    data = dataset(rng.integers(1, 6, shape) * (rng.random(shape) < 0.01))
    rl.EASE(**AIM).fit(dataset(table(14, 9)))  # compiling takes memory too
    tracemalloc.start()
    rl.EASE(**AIM).fit(data).recommend(range(50))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.6 * 8 * 2000**2


def test_a_hybrid_multiplies_a_score_by_the_chance_of_a_like():
    ratings = table(12, 9)
    data = dataset(ratings)
    pairs = pd.DataFrame(np.argwhere(ratings >= 0), columns=["user", "item"])
    predictions = rl.Baseline().fit(data).predict(pairs).reshape(12, 9)
    expected = (ratings > 0).sum(axis=0) * norm.cdf(predictions, 4, data.values.std()) ** 2
    model = rl.Hybrid(rl.MostPopular(), rl.Baseline(), power=2, threshold=4)
    assert_scores(model, ratings, expected)
    best = np.where(ratings > 0, 0, expected).argmax(axis=1)
    assert model.recommend(range(11, -1, -1), 1)["item"].tolist() == best[::-1].tolist()


def test_svdpp_takes_the_steps_of_plain_gradient_descent():
    ratings, step, penalty = table(12, 9), 0.05, 0.1
    mean, deviation = ratings[ratings > 0].mean(), ratings[ratings > 0].std()
    rng = np.random.default_rng(0)
    p, q, y = (rng.normal(0, 0.1, (count, 3)) for count in (12, 9, 9))
    user_bias, item_bias = np.zeros(12), np.zeros(9)

    def z(u):
        return y[ratings[u] > 0].sum(axis=0) / np.sqrt((ratings[u] > 0).sum())

    def predict(u, i):
        return user_bias[u] + item_bias[i] + q[i] @ (p[u] + z(u))

    for u, i in np.argwhere(ratings).tolist() * 5:
        error, rated = (ratings[u, i] - mean) / deviation - predict(u, i), ratings[u] > 0
        old_q = q[i].copy()
        user_bias[u] += step * (error - penalty * user_bias[u])
        item_bias[i] += step * (error - penalty * item_bias[i])
        q[i] += step * (error * (p[u] + z(u)) - penalty * q[i])
        p[u] += step * (error * old_q - penalty * p[u])
        y[rated] += step * (error * old_q / np.sqrt(rated.sum()) - penalty * y[rated])
    expected = mean + deviation * np.array([[predict(u, i) for i in range(9)] for u in range(12)])
    model = rl.SVDpp(3, penalty, step, epochs=5)
    assert_scores(model, ratings, expected)
    assert model.predict(model.data_.ratings) == pytest.approx(expected[ratings > 0].clip(1, 5))


@pytest.mark.parametrize(
    "model",
    [*PERSONAL, rl.RandomItems(), rl.Hybrid(rl.EASE(), rl.SVDpp()), rl.Tuned(rl.ItemRatings())],
    ids=lambda model: type(model).__name__,
)
def test_a_list_can_be_kept_among_some_items(model):
    model = clone(model).fit(dataset(table(12, 9)))
    whole = model.recommend(range(12), 9)
    expected = whole[whole["item"].isin([1, 4, 7])].groupby("user").head(2)
    assert model.recommend(range(12), 2, among=[1, 4, 7]).equals(expected.reset_index(drop=True))


def test_ease_refuses_only_when_both_sides_are_large(monkeypatch):
    monkeypatch.setattr(rivals, "MAX_SIDE", 9)
    rl.EASE().fit(dataset(table(14, 9)))
    rl.EASE().fit(dataset(table(9, 14)))
    with pytest.raises(ValueError, match="at most 9 users"):
        rl.EASE().fit(dataset(table(12, 12)))


@pytest.mark.parametrize("model", [rl.UBCF(k=8), rl.CBCF(k=8, decision_class=rl.TopRated(6))])
def test_votes_come_from_the_models_own_neighbours(model):
    ratings, expected = table(12, 14), np.zeros((12, 14))
    _, T = rated_and_target(ratings)
    model.fit(dataset(ratings))
    for u in range(12):
        for v, similarity in model.neighbours(u).items():
            expected[u] += max(similarity, 0) * T[v]
    expected[~expected.any(axis=1)] = T.sum(axis=0)
    assert_scores(rl.Votes(model, **AIM), ratings, expected)


def test_item_ratings_correct_the_baseline():
    ratings = table(12, 9)
    data, cells = dataset(ratings), np.argwhere(ratings >= 0)
    pairs = pd.DataFrame(cells, columns=["user", "item"])
    expected = rl.Baseline().fit(data).predict(pairs).reshape(12, 9)
    residuals = np.where(ratings > 0, ratings - expected, 0)
    standard = residuals / residuals[ratings > 0].std()
    for u, j in cells:
        weights = [max(cosine(standard[:, j], x, 2), 0) for x in standard.T] * (ratings[u] > 0)
        nearest = strongest(weights, j, 2)
        expected[u, j] += weights[nearest] @ residuals[u, nearest] / (0.1 + weights[nearest].sum())
    found = rl.ItemRatings(2, 2, 0.1).fit(data).predict(pairs)
    assert found == pytest.approx(expected.clip(1, 5).ravel())
    assert_scores(rl.ItemRatings(2, 2, 0.1), ratings, expected)


def test_the_users_mean_leaves_out_only_a_rating_that_it_has():
    model = rl.UserMean().fit(rl.load_toy())
    with pytest.raises(ValueError, match="in the training data"):
        model.predict_left_out(pd.DataFrame({"user": ["active"], "item": [7]}))


def test_random_lists_follow_the_seed_and_the_user_alone():
    data = dataset(table(12, 40))
    model = rl.RandomItems().fit(data)
    alone = model.recommend([5])["item"].tolist()
    assert alone == model.recommend([3, 5]).query("user == 5")["item"].tolist()
    assert alone != rl.RandomItems(seed=1).fit(data).recommend([5])["item"].tolist()


@pytest.mark.parametrize("model", PERSONAL, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("shape", [(14, 9), (9, 14)])
def test_a_user_with_no_ratings_gets_the_most_popular(model, shape):
    data = dataset(table(*shape))
    data = data.select(data.rows != 3)
    assert model.fit(data).recommend([3]).equals(rl.MostPopular().fit(data).recommend([3]))


@pytest.mark.parametrize("model", [rl.UserNeighbours(3), rl.ItemNeighbours(3), rl.RP3beta(3)])
def test_no_score_depends_on_how_users_and_items_are_numbered(model):
    clicks = (table(30, 40) > 4) * 1.0  # so sparse that many links tie
    clicks = clicks[clicks.any(axis=1)][:, clicks.any(axis=0)]
    found = model.fit(dataset(clicks[::-1, ::-1])).recommend(range(len(clicks)), 40)
    scores = np.zeros(clicks.shape)
    scores[found["user"], found["item"]] = found["score"]
    assert_scores(model, clicks, scores[::-1, ::-1])


def test_aiming_at_likes_changes_nothing_on_clicks():
    clicks = dataset((table(12, 9) > 0) * 1.0)
    plain, aimed = (rl.EASE(likes=likes).fit(clicks).recommend(range(12)) for likes in (0, 1))
    assert plain.equals(aimed)


def test_the_known_figures_on_the_official_folds(movielens):
    models = {
        "popular": rl.MostPopular(),
        "EASE": rl.EASE(),
        "aimed": rl.EASE(likes=0.8, threshold=4),
        "RP3beta": rl.RP3beta(100, 0.8, 0.4, likes=0.6, threshold=4),
    }
    found = rl.compare(models, movielens, rl.official_folds(movielens), threshold=4)
    assert found["ndcg"].tolist() == pytest.approx([0.198, 0.386, 0.404, 0.373], abs=0.003)


def test_svdpp_has_the_known_error_on_u1(movielens):
    found = rl.evaluate_split(rl.SVDpp(), movielens, rl.official_folds(movielens) == 0)
    assert found["pooled_rmse"].item() == pytest.approx(0.924, abs=0.002)


@pytest.mark.parametrize("name", OUTSIDE)
def test_an_outside_rival_finds_two_tastes_and_follows_its_seed(name):
    model, (user, item) = installed(name), np.indices((40, 20))
    alike, seen = user % 2 == item % 2, np.random.default_rng(0).random((40, 20)) < 0.7
    on_lists = isinstance(model, rl.IALS)
    data = dataset(seen * np.where(alike, 50, 0 if on_lists else 10))
    lists = model.fit(data).recommend(range(40), 1)
    assert alike[lists["user"], lists["item"]].mean() > 0.9
    shuffled = rl.Dataset(data.ratings.sample(frac=1, random_state=0))
    assert model.fit(shuffled).recommend(range(40), 1).equals(lists)


def test_an_ordered_probit_predicts_on_the_scale_and_refuses_a_fine_one():
    model = clone(installed("myfm")).set_params(ordinal=True)
    user, item = np.indices((40, 20))
    data = dataset(np.array([1.0, 2, 5])[user % 2 + item % 2])
    assert model.fit(data).predict(data.ratings) == pytest.approx(data.values, abs=0.4)
    with pytest.raises(ValueError, match="2 to 25 different ratings"):
        model.fit(dataset(1 + user / 10))


@pytest.mark.parametrize("name", OUTSIDE)
def test_a_missing_library_names_the_extra_before_any_work(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ModuleNotFoundError, match="`rivals` extra"):
        rl.compare({"First": Unreached(), "Last": rl.Tuned(OUTSIDE[name])}, rl.load_toy())
