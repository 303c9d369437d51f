import pickle
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import roughlib as rl
from roughlib.kernels import item_ridge, kernel_cf, pairs, rating, votes, watching
from roughlib.paths import ROOT


def made_up(users=60, items=40, seed=0):
    """Vets watch and like scary films, and cooks the others. The last of each side is unrated."""
    rng = np.random.default_rng(seed)
    people = pd.DataFrame({"job": np.resize(["cook", "vet"], users), "age": rng.random(users)})
    films = pd.DataFrame({"scary": np.arange(items) % 2 == 1})
    suits = np.equal.outer(np.arange(users) % 2, np.arange(items) % 2)
    user, item = (rng.random(suits.shape) < np.where(suits, 0.6, 0.2))[:-1, :-1].nonzero()
    rating = np.where(suits[user, item], 4, 1) + rng.integers(2, size=len(user))
    return rl.Dataset(pd.DataFrame({"user": user, "item": item, "rating": rating}), films, people)


def every_pair(data):
    ids = pd.MultiIndex.from_product([data.users.index, data.items.index], names=["user", "item"])
    return ids.to_frame(index=False)


@pytest.fixture(scope="module")
def data():
    return made_up()


@pytest.fixture(scope="module")
def model(data):
    return rl.KernelCF().fit(data)


@pytest.fixture
def precise(monkeypatch):
    monkeypatch.setattr(pairs, "PRECISION", 1e-7)


def clicks_of(data):
    return rl.mapping(data, "rated").astype("f")


@pytest.mark.parametrize("shape", [(60, 40), (5, 200)])  # with K as a table, and without
def test_the_ridge_matches_the_literal_regression(shape):
    clicks = clicks_of(made_up(*shape))
    ridge = item_ridge.ItemRidge(clicks, np.zeros((shape[1], 0)), rank=128)
    X = clicks.toarray()
    Z = X / np.outer(X.sum(axis=1).clip(1), X.sum(axis=0).clip(1)) ** item_ridge.DAMPING
    H = Z.T @ Z @ np.linalg.inv(Z.T @ Z + ridge.penalty * np.eye(shape[1]))
    filters = ridge.each_filter(clicks, np.tile(np.arange(shape[1]), (shape[0], 1)))
    assert (ridge.K is None) == (shape == (5, 200))
    assert np.allclose(filters[:, :, 0], X @ H, atol=1e-4)
    assert np.allclose(filters[:, :, 1:].sum(axis=2), X @ H, atol=1e-4)
    assert np.allclose(ridge.leverages, H.diagonal(), atol=1e-4)


def test_a_low_rank_leaves_no_user_out():
    # Two light users alone link items 100 and 101, far off the main axes.
    few = pd.DataFrame({"user": [100, 100, 101, 101, 102], "item": [100, 101, 100, 101, 100]})
    data = rl.Dataset(pd.concat([made_up().ratings[["user", "item"]], few]))
    ridge = item_ridge.ItemRidge(clicks_of(data), np.zeros((data.shape[1], 0)), rank=2)
    filters = ridge.each_filter(clicks_of(data)[[-1]], np.arange(data.shape[1])[None])
    *others, _, partner = filters[0, :, 0]
    assert partner > 3 * max(others)


def test_the_corrections_are_learnt_on_the_scores_that_are_served(model, data):
    found = model.watching_
    clicks, users = clicks_of(data), found.users.points
    columns, each_vote = found.votes.shortlists(clicks, users)
    weights, boosts = found.votes.weights_and_boosts(clicks)
    learnt = np.take_along_axis(boosts, columns, 1) * np.einsum("uiv,uv->ui", each_vote, weights)
    served = np.take_along_axis(found(data, np.arange(60)), columns, 1)
    for corrections in np.hsplit(found.votes.corrections, [weights.shape[1]]):
        assert abs(corrections).max() > 0.01
    assert np.allclose(learnt, served, atol=1e-4)


def test_the_likelihoods_gradient_is_right(monkeypatch, data):
    def check(loss, start, **options):
        at, step = np.random.default_rng(0).normal(0, [[0.1], [0.003]], (2, len(start)))
        change = loss(at + step)[0] - loss(at - step)[0]
        checked.append(change == pytest.approx(2 * loss(at)[1] @ step, rel=0.01))
        return minimize(loss, start, **options)

    checked = []
    monkeypatch.setattr(watching, "CAUTION", 0.01)
    monkeypatch.setattr(watching, "minimize", check)
    watching.Watching(data, None)
    assert checked == [True]


@pytest.mark.parametrize(("factor", "shift"), [(1e-10, 0), (1e40, 0), (20, -100)])
def test_the_scale_changes_nothing(model, data, factor, shift):
    ratings = data.ratings.assign(rating=factor * data.values + shift)
    other = rl.KernelCF().fit(rl.Dataset(ratings, data.items, data.users))
    asked, users = every_pair(data), data.users.index
    assert np.allclose((other.predict(asked) - shift) / factor, model.predict(asked), atol=1e-9)
    pd.testing.assert_frame_equal(other.recommend(users), model.recommend(users))


def test_the_order_of_the_rows_changes_nothing(model, data):
    tables = (t.sample(frac=1, random_state=1) for t in (data.ratings, data.items, data.users))
    other = pickle.loads(pickle.dumps(rl.KernelCF().fit(rl.Dataset(*tables))))
    assert np.array_equal(other.predict(every_pair(data)), model.predict(every_pair(data)))
    assert other.recommend(data.users.index).equals(model.recommend(data.users.index))


def test_new_users_and_items_are_judged_by_their_attributes(model):
    asked = pd.DataFrame({"user": [59, 59, 1, 0, 59], "item": [1, 0, 39, 39, 39]})
    high, low = model.predict(asked)[[0, 2, 4]], model.predict(asked)[[1, 3]]
    assert high.min() > low.max() + 0.5
    assert (model.recommend([59])["item"] % 2 == 1).all()


def test_a_newcomer_is_served_as_their_twin_in_the_data_is(model, data, monkeypatch):
    ratings = data.ratings.query("user == 58").set_index("item")["rating"].to_dict()
    theirs = model.recommend([58])
    for part in watching.Watching, rating.Rating:
        monkeypatch.delattr(part, "__init__")  # nothing is fitted again
    ours = model.with_user("Sam", ratings, data.users.loc[58]).recommend(["Sam"])
    assert ours["score"].tolist() == pytest.approx(theirs["score"], rel=0.05)
    assert "Sam" not in model.data_.users.index


def test_a_known_user_gains_ratings_and_others_stay(model):
    first = model.recommend([0])["item"][0]
    after = model.with_user(0, {first: 5})
    assert first not in after.recommend([0], 40)["item"].tolist()
    assert after.recommend([1]).equals(model.recommend([1]))
    in_steps = model.with_user("Sam", {1: 5}).with_user("Sam", {3: 4})
    at_once = model.with_user("Sam", {1: 5, 3: 4})
    assert in_steps.recommend(["Sam"]).equals(at_once.recommend(["Sam"]))


def test_a_fitted_model_can_be_pickled(model):
    model = model.with_user("Sam", {1: 5})
    again = pickle.loads(pickle.dumps(model))
    assert again.recommend(["Sam", 0]).equals(model.recommend(["Sam", 0]))
    assert again.explain("Sam", 3).equals(model.explain("Sam", 3))


@pytest.mark.parametrize(
    ("clicks", "settings", "when"),
    [
        (True, {"noise": 2}, "on clicks"),
        (True, {"passes": 1}, "on clicks"),
        (True, {"user_terms": {"liked": 0}}, "on clicks"),
        (False, {"item_terms": {"attributes": 2}}, "without attributes"),
        (False, {"passes": 1, "item_terms": {"taste": 0}}, "with one pass"),
    ],
)
def test_a_setting_with_no_effect_is_refused(data, clicks, settings, when):
    data = rl.Dataset(data.ratings)
    with pytest.raises(ValueError, match=f"has no effect {when}"):
        rl.KernelCF(**settings).fit(data.as_clicks() if clicks else data)


@pytest.mark.parametrize(
    "settings", [{"rank": 2}, {"user_terms": {"attributes": 0}}, {"item_terms": {"attributes": 9}}]
)
def test_the_other_settings_change_lists_on_clicks(data, settings):
    usual, other = (rl.KernelCF(**each).fit(data.as_clicks()) for each in ({}, settings))
    assert not np.allclose(usual.recommend([0])["score"], other.recommend([0])["score"], 0.01)


@pytest.mark.parametrize("known", [{"ratings": {1: 5, 3: 5}}, {"attributes": {"job": "vet"}}])
def test_a_newcomer_needs_only_ratings_or_some_attributes(model, known):
    assert (model.with_user("Sam", **known).recommend(["Sam"], 5)["item"] % 2 == 1).all()


def test_lists_need_both_watching_and_liking():
    # Nearly all watch 0 and 1, and few 2. Those who do like 0 and 2, and dislike 1.
    rows = [(u, i, r) for u in range(40) for i, r in [(0, 5), (1, 1), (2, 5), (3, 3)]]
    rows = [(u, i, r) for u, i, r in rows if i == 3 or (u > 0 and (i != 2 or u < 3))]
    model = rl.KernelCF().fit(rl.Dataset(pd.DataFrame(rows, columns=["user", "item", "rating"])))
    best, second, third = model.recommend([0])["score"]
    assert model.recommend([0])["item"][0] == 0
    assert best > 2 * second >= 2 * third > 0


def test_predicting_does_not_pay_for_lists(data):
    model = rl.KernelCF().fit(data)
    model.predict(every_pair(data))
    assert "watching_" not in vars(model)
    model.recommend([0])
    assert "watching_" not in vars(model.fit(data))


def test_the_ratings_effects_add_up_to_the_prediction(precise, data):
    model = rl.KernelCF(passes=1).fit(data)
    why = model.explain(57, 1, n=10_000)
    (predicted,) = model.predict(pd.DataFrame({"user": [57], "item": [1]}))
    total = why.query("kind == 'rating'")["effect"].sum()
    assert total == pytest.approx(predicted - data.values.mean(), abs=1e-3)
    assert why["effect"][:-1].abs().is_monotonic_decreasing
    assert model.explain(59, 1).iloc[0, :5].tolist() == ["user attribute", 59, None, "job", "vet"]


@pytest.mark.parametrize("user", [0, 57, 59, "Sam"])  # 59 has no ratings
def test_the_rows_of_an_explanation_add_up(model, data, user):
    model = model.with_user("Sam", {1: 5})
    asked = pd.DataFrame({"user": user, "item": [0, 1, 39]})
    for item, predicted in zip(asked["item"], model.predict(asked)):
        why = model.explain(user, item, n=1)
        assert why["kind"].iloc[-1] == "everything else"
        assert why["effect"].sum() == pytest.approx(predicted - data.values.mean())


def test_a_boost_stays_inside_the_popularities_that_it_was_learnt_on(movielens, monkeypatch):
    # As on MovieLens 1M: the square of popularity is rewarded, and some films have no ratings.
    def convex(picks):
        corrections = np.zeros(picks.shape, "f")
        corrections[0, -2] = 4
        return corrections

    monkeypatch.setattr(watching.Picks, "most_likely", convex)
    data = movielens.select(movielens.columns % 20 > 0).as_clicks()
    counts = np.bincount(data.columns, minlength=data.shape[1])

    def fewest_ratings_in_a_newcomers_list():
        model = rl.KernelCF(rank=16).fit(data).with_user("Sam", {185: 1})
        return counts[data.item_columns(model.recommend(["Sam"])["item"])].min()

    assert fewest_ratings_in_a_newcomers_list() > 20
    # Users of rare films bring those into the shortlists. Unrated films must still stay out.
    monkeypatch.setattr(np, "quantile", lambda *_: -np.inf)
    assert fewest_ratings_in_a_newcomers_list() == 1


def test_clicks_are_ranked_and_explained_by_watching(data):
    model = rl.KernelCF().fit(rl.Dataset(data.ratings[["user", "item"]]))
    assert (model.predict(data.ratings) == 1).all()
    _, item, score = model.recommend([1]).iloc[0]
    why = model.explain(1, int(item), n=100)
    assert item % 2 == 1
    assert set(why["item"][:-1]) == set(data.ratings.query("user == 1")["item"])
    assert why["effect"].sum() == pytest.approx(score, abs=1e-6)
    model.watching_.votes.shares[0] = 0  # popularity, the one part that is no effect of the user's
    assert model.explain(1, int(item), n=100)["effect"].iloc[-1] == pytest.approx(0, abs=1e-5)
    assert len(model.with_user("Sam", {1: 1}).recommend(["Sam"])) == 10


def test_play_counts_give_sound_predictions_and_lists(data):
    plays = np.ceil(np.exp(data.values + np.random.default_rng(0).normal(0, 1.5, len(data.values))))
    counts = rl.Dataset(data.ratings.rename(columns={"rating": "plays"}).assign(plays=plays))
    model = rl.KernelCF().fit(counts)
    assert np.mean(model.predict(data.ratings)) == pytest.approx(plays.mean(), rel=0.5)
    lists = model.recommend(counts.users.index, 3)
    assert (lists["item"] % 2 == lists["user"] % 2).mean() > 0.9
    assert len(model.with_user("Sam", {1: 2 * plays.max()}).recommend(["Sam"])) == 10


AWKWARD = {
    "one rating": lambda d: d.select(np.arange(len(d.values)) == 0),
    "two ratings": lambda d: d.select(np.isin(np.arange(len(d.values)), [0, 101])),
    "one user": lambda d: d.select(users=[2]),
    "all rated": lambda d: rl.Dataset(every_pair(d).assign(rating=1)),
    "one each": lambda d: d.select(~d.ratings["user"].duplicated().to_numpy()),
    "one item": lambda d: d.select(items=[2]),
    "no attributes": lambda d: rl.Dataset(d.ratings),
    "rows missing": lambda d: rl.Dataset(d.ratings, d.items[5:], d.users[5:]),
    "constant": lambda d: rl.Dataset(d.ratings.assign(rating=0.1), users=d.users.assign(job="vet")),
    "all zero": lambda d: rl.Dataset(d.ratings.assign(rating=0), d.items),
    "only gaps are rated": lambda d: rl.Dataset(d.ratings, d.items, d.users[10:]).select(
        d.rows < 3
    ),
    "many levels": lambda d: rl.Dataset(
        d.ratings, users=d.users.assign(job=[*"abcdefghijklmnopqrst"] * 3)
    ),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_defined_results(data, case):
    data = AWKWARD[case](data)
    model, asked, (low, high) = rl.KernelCF().fit(data), every_pair(data), data.scale
    predictions, lists = model.predict(asked), model.recommend(data.users.index, 1000)
    assert ((low <= predictions) & (predictions <= high)).all()
    assert len(lists) == len(asked) - len(data.values)
    assert lists.merge(data.ratings).empty
    for about in "rating", "watching":
        assert np.isfinite(model.explain(*asked.iloc[-1], about=about)["effect"]).all()
    assert model.predict(asked[:0]).shape == (0,)


def test_an_overridden_predict_is_obeyed_or_refused(data):
    class Contrary(rl.KernelCF):
        def predict(self, pairs):
            return np.where(pairs["item"] == 2, 100.0, -100.0)

    model = Contrary().fit(data)
    assert model.recommend([59])["item"][0] == 2
    with pytest.raises(TypeError, match="override explain"):
        model.explain(0, 0)


def test_bad_input_is_named(model, data, monkeypatch):
    for call, message in [
        (lambda: rl.KernelCF(rank=0).fit(data), "rank must be"),
        (lambda: rl.KernelCF(noise=0).fit(data), "noise must be"),
        (lambda: rl.KernelCF(passes=1.5).fit(data), "passes must be"),
        (lambda: rl.KernelCF(user_terms={"age": 0}).fit(data), "one of constant, "),
        (lambda: rl.KernelCF(item_terms={"own": -1}).fit(data), r"item_terms\['own'\] must be"),
        (lambda: rl.KernelCF(item_terms=["own"]).fit(data), "item_terms must be like"),
        (lambda: model.explain(0, 0, about="liking"), "about must be"),
        (lambda: model.explain(0, 99), "Unknown item 99"),
        (lambda: model.with_user("Sam", {99: 5}), "Unknown item 99"),
        (lambda: model.with_user("Sam", {1: 55}), "55"),
        (lambda: model.with_user("Sam", attributes={"height": 2}), "no attribute 'height'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    for limit in "MAX_RATINGS", "MAX_USERS_AND_ITEMS":
        monkeypatch.setattr(kernel_cf, limit, 99)
        with pytest.raises(ValueError, match="at most"):
            rl.KernelCF().fit(data)
        monkeypatch.undo()


@pytest.mark.parametrize("sides", [("user", "item"), ("item", "user")])
def test_a_long_side_needs_no_square_table(sides):
    rng, n = np.random.default_rng(0), 25_000
    ratings = pd.DataFrame({sides[0]: range(n), sides[1]: rng.integers(50, size=n)})
    data = rl.Dataset(ratings.assign(rating=rng.integers(1, 6, n)))
    tracemalloc.start()
    lists = rl.KernelCF(rank=8).fit(data).recommend(data.users.index[:20])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(lists) == 200
    assert peak < 150e6


def test_movielens_u1(movielens):
    models = {"KernelCF": rl.KernelCF(), "EASE": rl.EASE(likes=0.8, threshold=4)}
    table = rl.compare(models, movielens, np.arange(100_000) < 20_000, threshold=4)
    assert table.at["KernelCF", "pooled_rmse"] < 0.880
    assert table.at["EASE", "ndcg_gap"].sign == -1


def test_the_corrections_beat_ease_on_clicks(movielens):
    clicks = movielens.select(np.arange(100_000) >= 20_000).as_clicks()
    models = {"KernelCF": rl.KernelCF(), "EASE": rl.EASE(300)}
    table = rl.compare(models, clicks, rl.rating_folds(clicks) == 0)
    assert table.at["EASE", "ndcg_gap"].sign == -1


def test_the_chapter_states_the_constants_that_the_model_has():
    text = (ROOT / "chapters" / "kernel_cf.ipynb").read_text("utf-8")
    modules = rating, item_ridge, votes, watching, kernel_cf
    held = {each for module in modules for each in vars(module).items() if np.isscalar(each[1])}
    stated = {(name, float(x)) for name, x in re.findall(r"`([A-Z_]+)` = (\d+(?:\.\d+)?)", text)}
    assert len(stated) > 10
    assert stated <= held
    for term, weight in rating.USER_TERMS.items():
        assert re.search(rf"\| {term} \|[^|]*\| {weight:g} \| {rating.ITEM_TERMS[term]:g} \|", text)


def test_a_newcomers_bias_is_among_the_effects(precise, data):
    model = rl.KernelCF(passes=1).fit(data).with_user("Sam")
    why = model.explain("Sam", 1, n=10_000).groupby("kind")["effect"].sum()
    (predicted,) = model.predict(pd.DataFrame({"user": ["Sam"], "item": [1]}))
    assert abs(why["no ratings"]) > 0.01
    total = why["rating"] + why["no ratings"]
    assert total == pytest.approx(predicted - data.values.mean(), abs=1e-3)
