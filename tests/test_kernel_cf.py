import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import roughlib as rl
from roughlib.kernels import kernel_cf, pairs, watching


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


@pytest.mark.parametrize("shape", [(60, 40), (20, 50)])
def test_both_forms_of_watching_match_the_literal_regression(shape):
    found = rl.KernelCF().fit(made_up(*shape)).watching_
    assert found.inverse.shape[0] <= min(shape) + 1  # the shorter side, and one attribute
    K, X = (found.Z @ found.Z.T).toarray(), found.rated
    literal = X @ np.linalg.inv(K + found.penalty * np.eye(len(K))) @ K
    assert np.allclose(found._smooth(X), literal, atol=1e-5)


def test_the_square_table_is_limited(monkeypatch, data):
    monkeypatch.setattr(watching, "MAX_TABLE_SIDE", 25)
    model = rl.KernelCF().fit(data)
    assert (model.recommend([0], 3)["item"] % 2 == 0).all()
    assert len(model.watching_.inverse) == 26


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


def test_a_newcomer_is_the_same_as_a_user_in_the_data(model, data):
    ratings = data.ratings.query("user == 58").set_index("item")["rating"].to_dict()
    before = rl.KernelCF().fit(data.select(users=data.users.index.drop(58)))
    after = before.with_user(58, ratings, data.users.loc[58])
    assert after.recommend([58]).equals(model.recommend([58]))
    assert 58 not in before.data_.users.index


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
    assert why["effect"].abs().is_monotonic_decreasing
    assert model.explain(59, 1).iloc[0, :5].tolist() == ["user attribute", 59, None, "job", "vet"]


def test_clicks_are_ranked_and_explained_by_watching(data):
    model = rl.KernelCF().fit(rl.Dataset(data.ratings[["user", "item"]]))
    assert (model.predict(data.ratings) == 1).all()
    _, item, score = model.recommend([1]).iloc[0]
    why = model.explain(1, int(item), n=100)
    assert item % 2 == 1
    assert set(why["item"]) == set(data.ratings.query("user == 1")["item"])
    popularity = watching.GRANULE * (data.ratings["item"] == item).mean()
    assert why["effect"].sum() + popularity == pytest.approx(score, abs=1e-5)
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
        (lambda: model.with_user(0), "already"),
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
