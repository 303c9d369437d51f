"""Trending, against its formula and against the control."""

import numpy as np
import pandas as pd
import pytest

import roughlib as rl
from roughlib.evaluation.rivals import trending


@pytest.fixture(scope="module")
def data():
    """Dates are coarse, ratings run below zero, and the last user and item have no rating."""
    rng = np.random.default_rng(0)
    cells = np.argwhere(rng.random((25, 30)) < np.linspace(0.5, 0.1, 30))
    table = pd.DataFrame(cells, columns=["user", "item"])
    table["rating"] = rng.integers(-5, 4, len(table))
    table["timestamp"] = 1e9 + 86_400 * rng.integers(0, 2 + table["item"] // 3)
    whole = rl.Dataset(table, scale=(-5, 3))
    return whole.select((whole.rows < 24) & (whole.columns < 29))


@pytest.fixture(autouse=True)
def short_shortlist(monkeypatch):
    monkeypatch.setattr(trending, "SHORTLIST", 8)


def lately(data, half_life):
    weights = [0.5 ** (np.mean(data.times > time) / half_life) for time in data.times]
    return pd.Series(weights / np.mean(weights)).groupby(data.ratings["item"]).sum()


def literal(model, data, user, half_life, power, mix):
    """The scores of all that the user has not rated."""
    ever, recent = data.ratings["item"].value_counts(), lately(data, half_life)
    prior = len(data.values) / data.shape[1]
    listed = model.recommend([user], 8).set_index("item")["score"]
    listed -= min(listed.min(), 0)
    listed *= sum(ever.get(item, 0) for item in listed.index) / (listed.sum() or 1)
    scores = {}
    for item in set(data.items.index) - set(data.ratings["item"][data.ratings["user"] == user]):
        own = listed.get(item, min(ever.get(item, 0), listed.min())) + prior
        now = recent.get(item, 0) + prior
        trend = now / (ever.get(item, 0) + prior)
        scores[item] = (own * trend**power) ** (1 - mix) * now**mix
    return pd.Series(scores)


@pytest.mark.parametrize("inner", [rl.EASE(penalty=2), rl.UserNeighbours(k=1), rl.Baseline()])
@pytest.mark.parametrize("settings", [(0.02, 1, 0), (0.3, 0.5, 0.5), (0.1, 2, 0.25)])
def test_the_scores_are_those_of_the_formula(data, inner, settings):
    model = rl.Trending(inner, *settings).fit(data)
    for user, got in model.recommend([0, 7, 24], 6).groupby("user"):
        right = literal(model.model_, data, user, *settings)
        assert got["score"].tolist() == pytest.approx(right[got["item"]].tolist(), rel=1e-5)
        assert got["score"].tolist() == pytest.approx(right.nlargest(6).tolist(), rel=1e-5)


@pytest.mark.parametrize(
    "model", [rl.Trending(rl.MostPopular(), 0.05), rl.Trending(rl.RandomItems(), 0.05, mix=1)]
)
def test_it_gives_the_control_even_beyond_the_shortlist(data, model):
    right = lately(data, 0.05) + len(data.values) / data.shape[1]
    lists = model.fit(data).recommend([24], 8)
    assert lists["score"].tolist() == pytest.approx(right.nlargest(8).tolist(), rel=1e-5)
    assert set(lists["item"]) - set(model.model_.recommend([24], 8)["item"])


class Fixed:
    """A list of three, whatever is asked for."""

    def __init__(self, **columns):
        self.columns = columns

    def fit(self, data):
        pass

    def recommend(self, user_ids, n):
        lists = [{"user": user, "item": [27, 20, 25], **self.columns} for user in user_ids]
        return pd.concat(map(pd.DataFrame, lists))


class Predicting:
    def fit(self, data):
        pass

    def predict(self, pairs):
        return pairs["item"].map({27: -1, 20: -2, 25: -3}).fillna(-4)


@pytest.mark.parametrize(
    "inner",
    [Fixed(), Fixed(score=[-1, -2, -3]), Fixed(score=[1, 2, 3]), Fixed(score=np.nan), Predicting()],
)
def test_a_faint_trend_keeps_the_order_of_anyones_model(data, inner):
    lists = rl.Trending(inner, power=0.001).fit(data).recommend([24], 5)
    assert lists["item"].tolist()[:2] == [27, 20]
    assert len(lists) == 5


def test_a_power_of_0_leaves_the_model_alone_beyond_the_shortlist_too(data):
    alone, around = (each.fit(data) for each in (rl.EASE(), rl.Trending(rl.EASE(), power=0)))
    pd.testing.assert_frame_equal(around.recommend([0, 1], 20), alone.recommend([0, 1], 20))


def test_the_unit_of_time_does_not_matter(data):
    one, other = (
        rl.Trending(rl.EASE()).fit(each).recommend(data.users.index)
        for each in (data, data.replace(times=np.log(data.times - 1e9 + 1)))
    )
    pd.testing.assert_frame_equal(one, other)


def test_ratings_with_no_time_are_refused(data):
    for times in (None, np.append(np.nan, data.times[1:])):
        with pytest.raises(ValueError, match="a time for every rating"):
            rl.Trending(rl.EASE()).fit(data.replace(times=times))


def test_the_search_finds_a_trend_and_does_without_one_where_there_is_none():
    rng = np.random.default_rng(0)
    user, time = rng.integers(200, size=3000), np.arange(3000)
    by_taste = user % 10 * 20 + rng.integers(20, size=3000)
    by_fashion = time // 30 + rng.integers(30, size=3000)

    def gain(item):
        data = rl.Dataset(pd.DataFrame({"user": user, "item": item, "timestamp": 1e9 + time}))
        models = {"Alone": rl.EASE(), "Trending": rl.Tuned(rl.Trending(rl.EASE()))}
        alone, trended = rl.compare(models, data, rl.time_split(data))["ndcg"]
        return trended - alone

    assert gain(by_fashion) > 0.05
    assert gain(by_taste) > -0.02


def test_the_search_always_tries_the_model_alone(data):
    trials = rl.Tuned(rl.Trending(rl.EASE()), hit=-5).fit(data).scores_
    assert len(trials.query("mix == power == 0"))
    assert "power" not in rl.Tuned(rl.Trending(rl.EASE(), power=2), hit=-5).fit(data).best_
