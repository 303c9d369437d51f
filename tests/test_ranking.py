import math
import tracemalloc
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from sklearn.metrics import ndcg_score, roc_auc_score

import roughlib as rl
from roughlib import parallel
from roughlib.evaluation import rankings
from roughlib.evaluation.cold_folds import Fold
from roughlib.kernels import granules as kernels
from roughlib.kernels import ranking, ridge

RANKERS = [rl.KernelRanker, rl.RidgeRanker]


def people(rng, ids):
    age = rng.integers(15, 40, len(ids)).astype(float)
    age[rng.random(len(ids)) < 0.1] = np.nan
    return pd.DataFrame({"age": age, "job": rng.choice(["cook", "vet", None], len(ids))}, ids)


def films(rng, ids):
    year, scary = rng.integers(1990, 1999, len(ids)), rng.random(len(ids)) < 0.4
    return pd.DataFrame({"year": year, "scary": scary}, ids)


def made_up(seed=0, users=30, items=20):
    """Every attribute says something about taste, and every user and item has a rating."""
    rng = np.random.default_rng(seed)
    users, items = people(rng, range(users)), films(rng, range(items))
    agrees = np.equal.outer(*(x.to_numpy() for x in (users["age"] < 27, items["year"] > 1994))) * 1
    agrees += np.equal.outer(*(x.to_numpy() for x in (users["job"] == "vet", items["scary"])))
    rated = rng.random(agrees.shape) < 0.6
    rated[:, 0] = rated[0] = True
    user, item = rated.nonzero()
    rating = agrees[rated] + rng.integers(1, 3, len(user))
    return rl.Dataset(pd.DataFrame({"user": user, "item": item, "rating": rating}), items, users)


def asked(data):
    """Three new and three known, on each side."""
    rng, ids = np.random.default_rng(9), [100, 101, 102]
    return (
        pd.concat([people(rng, ids), data.users[1:4]]),
        pd.concat([films(rng, ids), data.items[1:4]]),
    )


def slow_rate(table, row, values, weights, shrinkage, radius=1, sharpness=2):
    def difference(name, a, b):
        if pd.isna(a) or pd.isna(b):
            return pd.isna(a) != pd.isna(b)
        if name in ("age", "year"):
            return (a - b) / (table[name].max() - table[name].min())
        return a != b

    total, size = shrinkage * np.mean(values), shrinkage
    for other, value in zip(table.to_dict("records"), values):
        d = math.sqrt(sum(w * difference(a, row[a], other[a]) ** 2 for a, w in weights.items()))
        membership = math.exp(-((d / radius) ** sharpness))
        total, size = total + membership * value, size + membership
    return total / size


def slow_scores(data, users, items, rate):
    likes, rated = (rl.mapping(data, kind).toarray() for kind in ("like", "rated"))
    scores = pd.DataFrame(0.0, users.index, items.index)
    for u, user in users.iterrows():
        by_users = [rate(data.users, user, column) for column in likes.T]
        for i, item in items.iterrows():
            if u >= 100:
                score = rate(data.items, item, by_users) if i >= 100 else by_users[i]
            else:
                score = rate(data.items, item, likes[u])
                if i < 100:
                    score = -np.inf if rated[u, i] else math.sqrt(score * by_users[i])
            scores.loc[u, i] = score
    return scores


@pytest.mark.parametrize("seed", range(3))
def test_fixed_kernel_matches_the_literal_definition(seed):
    def rate(table, row, values):
        return slow_rate(table, row, values, dict.fromkeys(table, 1), 2, radius=0.7, sharpness=1.5)

    data = made_up(seed)
    model = rl.KernelRanker(radius=0.7, sharpness=1.5, shrinkage=2).fit(data)
    assert np.allclose(model.scores(*asked(data)), slow_scores(data, *asked(data), rate))


@pytest.mark.parametrize("seed", [1, 2])
def test_tuned_kernel_matches_the_literal_definition(seed):
    data = made_up(seed)
    model = rl.KernelRanker().fit(data)
    tuned = model.weights_.set_index("attribute")
    assert (tuned["weight"] > 0.5).all()  # or every rate below would just be the prior

    def rate(table, row, values):
        number, prior = table.columns[0], np.mean(values)
        if prior == 0:
            return 0
        known, ranks = table[number].dropna().sort_values(), table[number].rank()
        row = {**row, number: np.interp(row[number], known, ranks[known.index])}
        table, odds = table.assign(**{number: ranks}), (1 - prior) / prior
        for name in table:
            weight, shrinkage = tuned.loc[name, ["weight", "shrinkage"]]
            one = slow_rate(table, row, values, {name: weight}, shrinkage)
            odds *= one / (1 - one)
        return odds / (1 + odds)

    assert np.allclose(model.scores(*asked(data)), slow_scores(data, *asked(data), rate))


@pytest.fixture
def three():
    """Ann and Bob like x, and Cy likes y."""
    ratings = pd.DataFrame(
        {"user": ["Ann", "Bob", "Cy"] * 2, "item": [*"xxxyyy"], "rating": [5, 5, 1, 1, 1, 5]}
    )
    users = pd.DataFrame({"age": [20, 30, 40]}, ["Ann", "Bob", "Cy"])
    return rl.Dataset(ratings, pd.DataFrame({"scary": [True, False]}, [*"xy"]), users)


def test_hand_worked_case(three):
    model = rl.KernelRanker(radius=0.5, shrinkage=3).fit(three)
    lists = model.explain(pd.DataFrame({"age": [20]}, ["Di"]), three.items)
    ann, bob, cy = 1, math.exp(-1), math.exp(-4)  # 0, 1 and 2 radii away
    x = (ann + bob + 3 * 2 / 3) / (ann + bob + cy + 3)
    assert lists["item"].tolist() == ["x", "y"]
    assert lists["score"].tolist() == pytest.approx([x, 1 - x])
    assert lists["why"][0] == (
        "Users similar to this one (mostly age 20 to 30) like x at an estimated rate of 76.8%."
    )


def test_each_kind_of_pair_has_its_sentence(three):
    data = three.select((three.ratings["user"] != "Ann") | (three.ratings["item"] != "y"))
    model = rl.KernelRanker(radius=0.1, sharpness=math.inf).fit(data)
    users = pd.DataFrame({"age": [20, 30, 25]}, ["Ann", "Bob", "Di"])
    items = pd.DataFrame({"scary": [False, True], "title": ["Aah", "Boo"]}, ["y", "z"])
    why = model.explain(users, items).set_index(["user", "item"])["why"]
    assert why["Bob", "z"] == (
        "This user likes items similar to Boo (mostly scary) at an estimated rate of 100.0%."
    )
    assert why["Ann", "y"].startswith(
        "Users similar to this one (mostly age 20) like Aah, and this user likes items similar"
    )
    assert why["Di", "z"].startswith("Users similar to this one like items similar to Boo")
    anyone = model.ignoring_the_user().explain(users[:1], items[:1])["why"][0]
    assert anyone == "Users in general like Aah at an estimated rate of 33.3%."


@pytest.mark.parametrize("radius", [0, 0.15, 0.5, 1])
def test_crisp_granules_are_the_limiting_case(radius):
    data = made_up()
    granules, likes = rl.Granules(data.users, radius), rl.mapping(data).toarray()
    crisp = [likes[granules.members(user)].mean(axis=0) for user in data.users.index]

    def scores(sharpness):
        model = rl.KernelRanker(radius=radius, sharpness=sharpness).fit(data)
        return model.scores(data.users.rename(lambda id_: id_ + 100), data.items)

    assert np.allclose(scores(math.inf), crisp)
    if radius == 0.15:  # nobody is exactly on this edge
        gaps = [abs(scores(sharpness) - crisp).max() for sharpness in (2, 20, 2000)]
        assert gaps[0] > gaps[1] > 1e-9 > gaps[2]


def test_an_empty_granule_has_the_overall_rate(three):
    model = rl.KernelRanker(radius=0.1, sharpness=math.inf).fit(three)
    scores = model.scores(pd.DataFrame({"age": [90]}, ["Di"]), three.items)
    assert scores[0] == pytest.approx([2 / 3, 1 / 3])


def test_tuning_error_is_leave_one_out_and_its_slopes_are_right():
    data = made_up()
    table, likes = data.users, rl.mapping(data).toarray() * 1.0
    granules = kernels.KernelGranules(table)
    error = kernels.LeftOutError(
        granules.space, csr_array(likes), np.arange(len(granules.space.centres))
    )
    settings, literal = np.array([4, 0.7, 2.5]), 0
    granules.weights = settings[:2]
    space = granules.space
    weights = granules.memberships(space.centres)[space.centre_of][:, space.centre_of]
    for user, own in enumerate(likes):
        others, k = np.delete(likes, user, axis=0), np.delete(weights[user], user)
        literal += ((own - (k @ others + 2.5 * others.mean(axis=0)) / (k.sum() + 2.5)) ** 2).sum()
    value, slopes = error(settings)
    assert value == pytest.approx(literal / likes.sum())
    nudged = [(error(settings * np.exp(1e-7 * step))[0] - value) / 1e-7 for step in np.eye(3)]
    assert slopes == pytest.approx(nudged, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_tuning_gets_close_to_the_least_error(seed):
    data = made_up(seed)
    likes = rl.mapping(data) * 1.0
    granules = kernels.KernelGranules(data.users).tune(likes, seed)
    error = kernels.LeftOutError(granules.space, likes, np.arange(len(granules.space.centres)))
    bounds = [(-9, 9), (-9, 9), (0, 9)]
    least = minimize(lambda logs: error(np.exp(logs)), [1, 1, 1], jac=True, bounds=bounds).fun
    ours, untuned = error(np.append(granules.weights, granules.shrinkage))[0], error(np.ones(3))[0]
    assert ours - least < 0.1 * (untuned - least)


@pytest.mark.parametrize("centres", [1000, 6])
def test_tuning_finds_the_attribute_that_matters(centres, monkeypatch):
    monkeypatch.setattr(kernels, "MAX_TUNING_CENTRES", centres)
    rng = np.random.default_rng(0)
    users = pd.DataFrame({name: rng.choice([*"abc"], 90) for name in ("taste", "noise")})
    user, item = (rng.random((90, 30)) < 0.5).nonzero()
    agrees = users["taste"].to_numpy()[user] == np.array([*"abc"])[item % 3]
    ratings = pd.DataFrame({"user": user, "item": item, "rating": 1 + 4 * agrees})
    data = rl.Dataset(ratings, users=users)
    model = rl.KernelRanker().fit(data)
    taste, noise = model.weights_["weight"]
    assert taste > 10 * noise
    new = pd.DataFrame({"taste": ["b"], "noise": ["a"]}, [500])
    assert set(model.recommend(new, data.items)["item"] % 3) == {1}


def test_rounding_residue_does_not_move_the_tuning(movielens, monkeypatch):
    exact, call = rl.KernelRanker().fit(movielens).weights_, kernels.LeftOutError.__call__
    rng = np.random.default_rng(0)

    def noisy(self, settings):
        value, slopes = call(self, settings)
        return value, slopes + rng.normal(0, 1e-14, len(slopes))

    monkeypatch.setattr(kernels.LeftOutError, "__call__", noisy)
    assert rl.KernelRanker().fit(movielens).weights_.equals(exact)


@pytest.mark.parametrize("ranker", RANKERS)
def test_shuffled_rows_give_identical_lists(ranker):
    data = made_up()
    tables = (t.sample(frac=1, random_state=1) for t in (data.ratings, data.items, data.users))
    a, b = (ranker().fit(d).recommend(*asked(data)) for d in (data, rl.Dataset(*tables)))
    pd.testing.assert_frame_equal(a, b)


def test_blocks_do_not_change_lists_or_measures(monkeypatch):
    def run():
        lists = rl.KernelRanker().fit(data).explain(*asked(data))
        return lists, rl.evaluate_ranking(
            rl.KernelRanker(), rl.cold_start_folds(data, "item", 2), 3
        )

    data = made_up()
    whole = run()
    for module in (kernels, ranking, rankings):
        monkeypatch.setattr(module, "blocks", lambda count, *_: parallel.blocks(count, 1, 4))
    for a, b in zip(whole, run()):
        pd.testing.assert_frame_equal(a, b)


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("new", ["user", "item", "both"])
def test_held_out_ratings_never_change_the_recommendations(ranker, new):
    def lists(data):
        fold = rl.cold_start_folds(data, new, 3)[0]
        return fold, ranker().fit(fold.train).recommend(fold.users, fold.items)

    def flipped(which):
        ratings = data.ratings.assign(rating=np.where(which, 6 - data.values, data.values))
        return lists(rl.Dataset(ratings, data.items, data.users))[1]

    data = made_up()
    fold, before = lists(data)
    hidden = fold.new_users[data.rows] | fold.new_items[data.columns]
    assert flipped(hidden).equals(before)
    assert not flipped(~hidden).equals(before)


@pytest.mark.parametrize("ranker", RANKERS)
def test_known_users_get_all_that_they_have_not_rated_and_nothing_else(ranker):
    data = made_up()
    lists = ranker().fit(data).recommend(data.users[::-1], data.items[::-1], n=1000)
    unrated = zip(*(~rl.mapping(data, "rated").toarray()).nonzero())
    assert set(zip(lists["user"], lists["item"])) == set(unrated)


@pytest.mark.parametrize("ranker", RANKERS)
def test_among_keeps_only_those_items(ranker):
    data = made_up()
    model, (users, items) = ranker().fit(data), asked(data)
    some = model.recommend(users, items, among=[101, 2])
    assert some.equals(model.recommend(users, items.loc[[101, 2]]))
    for offered in (items, items[:0]):
        with pytest.raises(ValueError, match="Unknown item 77"):
            model.recommend(users, offered, among=[77])


@pytest.mark.parametrize("seed", range(4))
def test_the_ridge_is_scikit_learns(seed):
    data = made_up(seed, users=100)
    side = rl.RidgeRanker().fit(data).user_side_
    features, likes = side._features(data.users), rl.mapping(data).toarray() * 1.0
    stock = RidgeCV(ridge.PENALTIES).fit(features, likes)
    assert side.penalty == stock.alpha_
    assert np.allclose(side.average(data.users, likes), stock.predict(features))


def test_a_listed_user_without_ratings_is_new():
    data = made_up()
    listed = data.select(data.rows != 5)
    absent = data.select(users=data.users.index.drop(5))
    a, b = (rl.KernelRanker().fit(d).scores(data.users[5:6], data.items) for d in (listed, absent))
    assert np.allclose(a, b)


def test_a_user_who_has_liked_nothing_is_ranked_like_a_newcomer():
    data = made_up()
    data = data.select((data.rows != 5) | (data.values == 1))
    assert rl.mapping(data)[[5]].nnz == 0 < data.matrix[[5]].nnz
    model, user = rl.KernelRanker().fit(data), data.users[5:6]
    known, new = (model.scores(table, data.items) for table in (user, user.set_axis([100])))
    assert np.allclose(known, np.where(data.matrix[[5]].toarray(), -np.inf, new))


def test_without_equals_never_having_had_the_attribute():
    data = made_up()
    users, items = asked(data)
    never = rl.KernelRanker().fit(rl.Dataset(data.ratings, data.items, data.users[["job"]]))
    full = rl.KernelRanker().fit(data)
    for model in (full.without("age"), clone(full.without("age")).fit(data)):
        assert np.allclose(model.scores(users[["job"]], items), never.scores(users, items))
    assert not np.allclose(full.scores(users, items), never.scores(users, items))


def test_ignoring_the_user_ranks_by_likes():
    data = made_up()
    users, items = asked(data)
    scores = rl.KernelRanker().fit(data).ignoring_the_user().scores(users, items)
    assert np.allclose(scores[0, 3:], rl.mapping(data).toarray().mean(axis=0)[1:4])
    assert (np.isclose(scores, scores[0]) | np.isinf(scores)).all()


AWKWARD = {
    "no user table": lambda d: rl.Dataset(d.ratings, d.items),
    "no item table": lambda d: rl.Dataset(d.ratings, users=d.users),
    "rows missing": lambda d: rl.Dataset(d.ratings, d.items[5:], d.users[5:]),
    "constant": lambda d: rl.Dataset(d.ratings, d.items.assign(year=9), d.users.assign(job="vet")),
    "no likes": lambda d: rl.Dataset(d.ratings.assign(rating=3), d.items, d.users),
    "one user": lambda d: d.select(users=[2]),
    "one item": lambda d: d.select(items=[2]),
    "two ratings": lambda d: d.select(np.isin(np.arange(len(d.values)), [0, 100])),
    "only gaps are rated": lambda d: d.select(d.users["age"].isna().to_numpy()[d.rows]),
}


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("case", AWKWARD)
def test_every_new_user_gets_a_list_on_awkward_data(ranker, case):
    users, items = asked(made_up())
    model = ranker().fit(AWKWARD[case](made_up()))
    lists = getattr(model, "explain", model.recommend)(users, items, n=2)
    assert lists["user"].tolist() == users.index.repeat(2).tolist()
    assert np.isfinite(lists["score"]).all()


@pytest.mark.parametrize("ranker", RANKERS)
def test_no_users_or_no_items_give_empty_lists(ranker):
    data = made_up()
    model = ranker().fit(data)
    for users, items in [(data.users[:0], data.items), (data.users, data.items[:0])]:
        assert getattr(model, "explain", model.recommend)(users, items).empty


def test_25000_different_users_need_no_user_by_user_array():
    rng, n = np.random.default_rng(0), 25_000
    ratings = pd.DataFrame({"user": range(n), "item": rng.integers(50, size=n)})
    users = pd.DataFrame({"income": rng.random(n)})
    data = rl.Dataset(ratings.assign(rating=rng.integers(1, 6, n)), users=users)
    tracemalloc.start()
    lists = rl.KernelRanker().fit(data).recommend(data.users[:1000], data.items)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(lists) == 10_000
    assert peak < 150e6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"radius": -1}, "radius must be"),
        ({"radius": 1, "sharpness": 0}, "sharpness must be"),
        ({"radius": 1, "shrinkage": "5"}, "shrinkage must be"),
        ({"shrinkage": 5}, "need a radius"),
        ({"seed": -1}, "seed must be"),
        ({"regularization": -1}, "regularization must be"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        rl.KernelRanker(**settings).fit(made_up())


def test_bad_input_is_named(monkeypatch):
    data = made_up()
    model, folds = rl.KernelRanker().fit(data), rl.cold_start_folds(data, folds=2)
    monkeypatch.setattr(ridge, "MAX_DENSE_CELLS", 100)
    for call, error, message in [
        (lambda: rl.KernelRanker().fit(rl.Dataset(data.ratings)), ValueError, "needs attributes"),
        (lambda: rl.KernelRanker().recommend(data.users, data.items), AttributeError, "not fitted"),
        (lambda: model.recommend(data.users, data.items, n=0), ValueError, "n must be"),
        (lambda: model.recommend(data.users[["age"]], data.items), ValueError, "'job'"),
        (lambda: model.recommend([1, 2], data.items), TypeError, "DataFrame"),
        (lambda: model.without("height"), ValueError, "'height'"),
        (lambda: rl.RidgeRanker().fit(data), ValueError, "Use KernelRanker"),
        (lambda: rl.evaluate_ranking(model, data), TypeError, "cold_start_folds"),
        (lambda: rl.evaluate_ranking(model, folds, n=0), ValueError, "n must be"),
        (lambda: rl.evaluate_ranking(object(), folds), TypeError, "no method fit"),
        (lambda: rl.evaluate_ranking(rl.KernelRanker, folds), TypeError, r"KernelRanker\(\)"),
    ]:
        with pytest.raises(error, match=message):
            call()


class Given:
    def __init__(self, scores):
        self.scores = lambda users, items: scores


@pytest.mark.parametrize("n", [1, 3, 9])
def test_measures_are_the_mean_over_every_order_of_ties(n):
    data, rng = made_up(users=12, items=5), np.random.default_rng(n)
    fold = Fold(data, rl.mapping(data), np.arange(12) > 0, np.zeros(5, bool), "user")
    scores = rng.choice([-np.inf, 0.1, 0.2, 0.3], (11, 5))
    scores[0] = -np.inf  # gets nothing, and still counts
    result = rl.evaluate_ranking(lambda _: {"given": Given(scores)}, [fold], n)
    for name, table in {"given": scores, "Random": np.zeros((11, 5))}.items():
        rows, unlisted = result[result["ranker"] == name], np.ones(5)
        assert rows["user"].tolist() == list(range(1, 12))
        answers = zip(rows.itertuples(), table, fold.liked.toarray(), fold.rated.toarray())
        for row, score, liked, rated in answers:
            lists = [
                [i for i in sorted(order, key=(-score).__getitem__) if score[i] > -np.inf][:n]
                for order in permutations(range(5))
            ]
            dcg = [sum(liked[i] / math.log2(t + 2) for t, i in enumerate(top)) for top in lists]
            ideal = sum(1 / math.log2(t + 2) for t in range(min(n, liked.sum()))) or 1
            assert row.precision == pytest.approx(np.mean([liked[top].sum() for top in lists]) / n)
            assert row.ndcg == pytest.approx(np.mean(dcg) / ideal)
            if np.isfinite(score).all():
                assert row.ndcg == pytest.approx(ndcg_score([liked], [score], k=n))
            if len(set(liked[rated])) == 2:
                assert row.auc == pytest.approx(roc_auc_score(liked[rated], score[rated].clip(0)))
            else:
                assert np.isnan(row.auc)
            unlisted *= [np.mean([i not in top for top in lists]) for i in range(5)]
        assert np.allclose(rows["catalogue"], 1 - unlisted.mean())


def test_rules_are_judged_by_drawing_from_their_recommendations(movielens):
    fold, rules = rl.cold_start_folds(movielens)[0], rl.NRSTU(confidence=0.45)
    result = rl.evaluate_ranking(rules, [fold]).query("ranker == 'NRSTU'").set_index("user")
    given = rules.fit(fold.train).recommend(fold.users, fold.items)
    where = movielens.user_rows(given["user"]), movielens.item_columns(given["item"])
    liked = given.assign(liked=fold.likes.toarray()[where]).groupby("user")["liked"]
    expected = (liked.sum() / liked.size().clip(10)).reindex(fold.users.index, fill_value=0)
    assert liked.ngroups < len(fold.users)
    assert np.allclose(result["precision"], expected)


def test_evaluation_is_the_same_in_parallel_and_leaves_the_model_unfitted():
    model, folds = rl.KernelRanker(), rl.cold_start_folds(made_up(), "both", 3)
    serial = rl.evaluate_ranking(model, folds)
    assert serial.equals(rl.evaluate_ranking(model, folds, n_jobs=2))
    assert not hasattr(model, "data_")


@pytest.mark.parametrize(
    ("new", "least", "crisp"),
    [("user", 0.30, 0.251), ("item", 0.13, 0.087), ("both", 0.085, 0.066)],
)
def test_movielens_kernel_granules_beat_ignoring_the_user(movielens, new, least, crisp):
    def rankers(train):
        model = rl.KernelRanker().fit(train)
        sharp = rl.KernelRanker(radius=0.15, sharpness=math.inf).fit(train)
        return {"soft": model, "ignoring": model.ignoring_the_user(), "crisp": sharp}

    result = rl.evaluate_ranking(rankers, rl.cold_start_folds(movielens, new))
    precision = result.groupby(["user", "ranker"])["precision"].mean().unstack()
    assert len(precision) == 943
    assert precision["Random"].mean() == pytest.approx(0.034, abs=0.001)
    assert precision["crisp"].mean() == pytest.approx(crisp, abs=0.006)
    assert precision["soft"].mean() > least
    assert rl.paired(precision["soft"], precision["ignoring"]).sign == 1
    if new == "user":
        assert precision["ignoring"].mean() == pytest.approx(0.285, abs=0.003)
