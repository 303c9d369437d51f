import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from literal_cbcf import Literal, all_pairs, dataset, generated, refitted

import roughlib as rl
from roughlib.cbcf import leave_one_out, similarity
from roughlib.definitions import cbcf as paper

MODELS = [
    rl.UBCF(3),
    rl.UBCF(2, per_item=True, clip=False),
    rl.UBCF(4, signed=True, clip=False),
    rl.UBCF(3, significance=3, fallback="skip"),
    rl.UBCF(3, per_item=True, significance=2, signed=True, fallback="skip"),
    rl.CBCF(2),
    rl.CBCF(3, 4, rl.TopRated(3), clip=False),
    rl.CBCF(3, 2, rl.TopAttributes(1), keep_empty=True),
    rl.CBCF(2, 2, rl.TopAttributes(2, exact=True), fallback="skip"),
    rl.CBCF(2, decision_class=rl.TopRated(50), per_item=True),
    rl.CBCF(3, 2, rl.TopAttributes(1), reduct=3),
    rl.CBCF(3, 2, rl.TopRated(4), reduct=5),
]
SCALES = [(1, 2, 3, 4, 5), (-9.95, -0.1, 0, 0.1, 0.2, 0.3, 4.37, 7.7), (0, 5)]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(6))
def test_the_fast_code_follows_the_literal_definitions(model, seed, monkeypatch):
    monkeypatch.setattr(similarity, "POPULAR", [0.3, 0, 1][seed // 2])  # mixed, dense, sparse
    monkeypatch.setattr(similarity, "TILE", [5, 1000][seed % 2])
    data = generated(seed, values=SCALES[seed % 3])
    model, literal = replace(model).fit(data), Literal(model, data)
    expected = np.concatenate([literal.predictions(user) for user in data.users.index])
    np.testing.assert_allclose(model.predict(all_pairs(data)), expected, atol=1e-10)
    for user in data.users.index:
        assert model.candidates(user).tolist() == literal.candidates(user)
        assert model.candidate_counts_[user] == len(literal.candidates(user))
        nearest = paper.neighbours(literal.pool(user), model.k)
        assert model.neighbours(user).index.tolist() == list(nearest)
        assert model.neighbours(user).to_dict() == pytest.approx(nearest)
        if isinstance(model, rl.CBCF):
            assert model.covering(user) == literal.covering(user)
            assert model.class_sizes_[user] == len(literal.decision_class(user))
    rows = rl.evaluate(model, data, "in_sample", per_user=True)
    assert rows["coverage"].tolist() == pytest.approx([literal.coverage(u) for u in rows["user"]])
    rates = [
        paper.reduction_rate(data.users.index[1:], literal.candidates(u)) for u in rows["user"]
    ]
    assert (rows["reduction_rate"] / 100).tolist() == pytest.approx(rates)


def test_the_errors_follow_their_definitions():
    data, model = generated(0), rl.UBCF(3)
    literal = Literal(model, data)
    for row in rl.evaluate(model, data, "in_sample", per_user=True).itertuples():
        both = dict(zip(data.items.index, literal.predictions(row.user))), literal.r[row.user]
        assert (row.mae, row.rmse) == pytest.approx((paper.mae(*both), paper.rmse(*both)))


@pytest.mark.parametrize("model", MODELS)
def test_an_explanation_names_the_voters_and_adds_up(model):
    data = generated(1)
    model = replace(model, clip=False, fallback="mean").fit(data)
    literal = Literal(model, data)
    for user, item in all_pairs(data).query("user < 2").itertuples(index=False):
        table, voters = model.explain(user, item), literal.voters(literal.pool(user), item)
        assert table.index.tolist() == list(voters)
        assert table["rating"].tolist() == [literal.r[v][item] for v in voters]
        total = paper.mean(literal.r[user]) + table["vote"].sum()
        assert total == pytest.approx(literal.prediction(user, item, voters))


def test_the_neighbour_matrix_holds_each_users_neighbours():
    model = rl.CBCF(3).fit(data := generated(1))
    for user, row in zip(data.users.index, model.neighbour_matrix(data.users.index)):
        assert dict(zip(row.indices, row.data)) == pytest.approx(model.neighbours(user).to_dict())


@pytest.mark.parametrize("model", MODELS)
def test_scores_for_every_item_are_the_unclipped_predictions(model):
    data = generated(7, users=150, items=30)
    lists = replace(model).fit(data).recommend(data.users.index, 31)
    np.testing.assert_allclose(replace(model, clip=False).fit(data).predict(lists), lists["score"])


@pytest.mark.parametrize("model", [*MODELS, rl.RandomCandidates(2), rl.HeaviestRaters(2)])
@pytest.mark.parametrize("seed", range(3))
def test_leave_one_out_equals_deleting_and_refitting(model, seed):
    data = generated(seed, values=SCALES[seed])
    fast = replace(model).fit(data).predict_left_out(data.ratings)
    slow = [refitted(model, data, position) for position in range(len(data.values))]
    np.testing.assert_allclose(fast, slow, atol=1e-9)


@pytest.mark.parametrize("model", [rl.UBCF(1), rl.CBCF(3)])
@pytest.mark.parametrize("outlier", [0, 8])
@pytest.mark.parametrize("seed", range(4))
def test_leaving_out_a_lone_extreme_moves_the_scale_and_the_threshold(model, outlier, seed):
    data = generated(seed)
    data = rl.Dataset(data.ratings.assign(rating=[outlier, *data.values[1:]]), data.items)
    fast = replace(model).fit(data).predict_left_out(data.ratings)[0]
    assert fast == pytest.approx(refitted(model, data, 0))


@pytest.mark.parametrize("model", [rl.UBCF(20), rl.CBCF(20), rl.UBCF(20, per_item=True)])
def test_leave_one_out_equals_refitting_on_movielens(movielens, model):
    chosen = np.random.default_rng(0).choice(100_000, 12)
    fast = replace(model).fit(movielens).predict_left_out(movielens.ratings.iloc[chosen])
    np.testing.assert_allclose(fast, [refitted(model, movielens, each) for each in chosen])


def test_leaving_out_nearly_all_of_a_sum_loses_no_digits():
    # Without item 0, each of the others has only a tiny deviation in common with user 0.
    others = {v: {0: 9, 1: v * 1e-6, 5: -9, 6: v, 7: -v} for v in range(1, 7)}
    data, model = dataset({0: {0: 7, 1: 3, 2: -4, 3: 1}, **others}), rl.UBCF(2, clip=False)
    fast = replace(model).fit(data).predict_left_out(data.ratings[:1])
    assert fast == pytest.approx([refitted(model, data, 0)], abs=1e-12)


@pytest.mark.parametrize("size", [1, 1e5, 1e40])
def test_neighbours_per_item_tell_close_similarities_apart_on_any_scale(size):
    def rising(data, rows):
        return np.tile(size * (0.9 + 2e-9 * np.arange(5)), (len(rows), 1))

    data = dataset({0: {0: 3}, **{v: {0: 1, 1: v} for v in range(1, 5)}})
    model = rl.UBCF(1, per_item=True, similarity=rising, clip=False).fit(data)
    expected = pytest.approx([3 + (4 - 2.5)])  # user 4's deviation
    assert model.predict(pd.DataFrame({"user": [0], "item": [1]})) == expected
    assert model.recommend([0])["score"].tolist() == expected


def test_leave_one_out_refuses_what_would_not_fit_in_memory(monkeypatch):
    monkeypatch.setattr(leave_one_out, "MAX_CELLS", 40)
    with pytest.raises(ValueError, match='protocol="kfold"'):
        rl.evaluate(rl.UBCF(), rl.load_toy(), "leave_one_out")


@pytest.mark.parametrize("model", [rl.UBCF(), rl.UBCF(per_item=True), rl.CBCF()])
@pytest.mark.parametrize("protocol", ["in_sample", "leave_one_out", "kfold"])
def test_one_pass_over_many_k_equals_a_pass_for_each(model, protocol):
    data, ks = generated(1, users=40), [1, 2, 7, 500]
    together = rl.evaluate(model, data, protocol, k=ks[::-1])
    apart = pd.concat([rl.evaluate(replace(model, k=k), data, protocol) for k in ks])
    pd.testing.assert_frame_equal(together, apart.reset_index(drop=True))


@pytest.mark.parametrize("constant", [3, 0, -9.95, 0.1])
def test_a_user_with_constant_ratings_is_similar_to_nobody(constant):
    others = {v: dict(enumerate(np.random.default_rng(v).uniform(-10, 10, 7))) for v in range(1, 9)}
    model = rl.UBCF().fit(dataset({0: dict.fromkeys(range(7), constant), **others}))
    assert (model.similarities(0) == 0).all()
    assert all(model.similarities(v)[0] == 0 for v in others)


def test_every_similarity_is_within_minus_one_and_one():
    data = generated(0, users=60, values=SCALES[1])
    model = rl.UBCF().fit(data)
    values = pd.concat([model.similarities(user) for user in data.users.index])
    assert (values.min(), values.max()) == (-1, 1)
    assert values.notna().all()


def test_similarity_centres_on_whole_profile_means():
    data = dataset({"A": dict(enumerate([1, 2, 3, 5, 5])), "B": dict(enumerate([3, 4, 5]))})
    assert round(rl.UBCF().fit(data).similarities("A")["B"], 3) == 0.563


@pytest.mark.parametrize(("signed", "expected"), [(False, 3 + (-2 - 1) / 2), (True, 3)])
def test_neighbours_at_plus_and_minus_one_give_a_finite_prediction(signed, expected):
    data = dataset({"u": {1: 5, 2: 1}, "like": {1: 5, 3: 1}, "unlike": {1: 2, 3: 4}})
    model = rl.UBCF(signed=signed).fit(data)
    assert model.neighbours("u").tolist() == [1, -1]
    assert model.predict(pd.DataFrame({"user": ["u"], "item": [3]})) == [expected]


@pytest.mark.parametrize(
    ("ids", "winner"), [([10, 9], 9), (["10", "9"], "9"), (["u10", "u9"], "u10")]
)
def test_the_lower_id_wins_a_tie(ids, winner):
    active = type(winner)(77)
    data = dataset({active: {1: 5, 2: 1}, **{v: {1: 4.1, 3: 2} for v in ids}})
    assert rl.UBCF(k=1).fit(data).neighbours(active).index.tolist() == [winner]


@pytest.mark.parametrize("model", [rl.UBCF(5), rl.CBCF(5)])
def test_shuffled_rows_give_identical_neighbours(model):
    data = generated(2, users=50, values=SCALES[1])
    shuffled = rl.Dataset(data.ratings.sample(frac=1, random_state=0), data.items, data.users)
    a, b = replace(model).fit(data), replace(model).fit(shuffled)
    assert all(a.neighbours(user).equals(b.neighbours(user)) for user in data.users.index)


@pytest.mark.parametrize("per_item", [False, True])
def test_zero_and_a_rating_at_the_mean_are_still_ratings(per_item):
    data = dataset({"u": {1: 0.0, 2: 6.0}, "v": {1: 1, 2: 5, 3: 3}, "w": {1: 0, 2: 4, 3: 5, 4: 3}})
    model = rl.UBCF(per_item=per_item).fit(data)
    assert model.recommend(["u", "v"])["item"].tolist() == [3, 4, 4]
    v, w = model.similarities("u")  # v's 3 adds nothing above the line, but counts below it
    assert model.recommend(["u"])["score"].tolist() == pytest.approx([3 + 2 * w / (v + w), 3])


def test_k_above_the_number_of_candidates_uses_them_all():
    data = rl.load_toy()
    assert len(rl.CBCF(k=10**9).fit(data).neighbours("active")) == 3
    few, many = (rl.UBCF(k).fit(data).predict(all_pairs(data)) for k in (5, 10**9))
    np.testing.assert_allclose(few, many)


@pytest.mark.parametrize("protocol", ["in_sample", "leave_one_out", "kfold"])
def test_an_empty_decision_class_gives_the_users_mean_and_is_counted(protocol):
    data, model = rl.load_toy(), rl.CBCF(decision_class=rl.TopAttributes(5))
    result = rl.evaluate(model, data, protocol).iloc[0]
    assert result[["no_candidates", "coverage", "reduction_rate"]].tolist() == [6, 0, 100]
    assert result["mae"] == pytest.approx(rl.evaluate(rl.UserMean(), data, protocol)["mae"][0])
    assert model.fit(data).neighbours("active").empty


@pytest.mark.parametrize("model", [rl.UBCF(), rl.UBCF(per_item=True), rl.CBCF()])
def test_25000_users_need_no_user_by_user_array(model):
    rng, user = np.random.default_rng(0), np.repeat(np.arange(25_000), 3)
    item = rng.integers(30, size=len(user)) * 3 + np.arange(len(user)) % 3
    ratings = pd.DataFrame({"user": user, "item": item, "rating": rng.integers(1, 6, len(user))})
    data = rl.Dataset(ratings, pd.DataFrame(rng.random((90, 4)) < 0.5, columns=list("abcd")))
    tracemalloc.start()
    predictions = replace(model).fit(data).predict(ratings[:6000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(predictions).all()
    assert peak < 2000 * 25_000 * 8 / 2  # half of just these 2,000 users' similarities


def test_the_controls_keep_as_many_candidates_as_cbcf():
    data = generated(3, users=60)
    models = rl.CBCF(), rl.HeaviestRaters(), *(rl.RandomCandidates(seed=s) for s in (0, 0, 1))
    cbcf, heaviest, drawn, again, other = (
        {user: model.candidates(user).tolist() for user in data.users.index}
        for model in [model.fit(data) for model in models]
    )
    by_weight = data.ratings.groupby("user").size().sort_values(ascending=False, kind="stable")
    for user, kept in cbcf.items():
        assert heaviest[user] == sorted([v for v in by_weight.index if v != user][: len(kept)])
        assert len(set(drawn[user]) - {user}) == len(kept)
    assert drawn == again != other


@pytest.mark.parametrize(
    "setting",
    [
        *({"k": 0}, {"k": 2.5}, {"clip": "false"}, {"per_item": 1}, {"significance": 0}),
        *({"signed": "no"}, {"fallback": "zero"}, {"threshold": np.nan}, {"keep_empty": None}),
        *({"seed": -1}, {"reduct": 2}, {"prune": "cover"}),
    ],
)
def test_a_bad_setting_is_refused_by_name(setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))}(, if not a function,)? must be"):
        rl.RandomCandidates(**setting).fit(rl.load_toy())
