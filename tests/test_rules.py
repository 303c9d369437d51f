import literal_nrstu as literal
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roughlib as rl
from roughlib.definitions import nrstu as paper
from roughlib.nrstu import large, rules

shares = st.sampled_from([0, 0.2, 0.3, 0.5])


def models(**fixed):
    drawn = {
        "radius": literal.radii,
        "user_support": shares,
        "item_support": shares,
        "confidence": shares,
        "mapping": st.sampled_from(["like", "like", "rated"]),
        "reading": st.sampled_from(list(rules.READINGS)),
        "regularization": st.sampled_from([0.1, 5]),
        "veto": st.booleans(),
    }
    built = st.builds(rl.NRSTU, **drawn | {name: st.just(x) for name, x in fixed.items()})
    return built.filter(lambda model: (model.reading, model.mapping) != ("rate", "rated"))


@pytest.fixture
def cinema():
    """The two young users like the two cartoons, one each, and the old user does the opposite."""
    rows = [("ann", 1, 5), ("bea", 2, 5), ("ann", 3, 1), ("cy", 1, 1), ("cy", 2, 1), ("cy", 3, 5)]
    return rl.Dataset(
        pd.DataFrame(rows, columns=["user", "item", "rating"]),
        items=pd.DataFrame({"cartoon": [True, True, False], "title": list("ABC")}, [1, 2, 3]),
        users=pd.DataFrame({"age": [20, 22, 60]}, ["ann", "bea", "cy"]),
    )


def test_a_case_worked_by_hand(cinema):
    model = rl.NRSTU(user_support=0.5, item_support=0.5, confidence=1).fit(cinema)
    assert model.rules_[["user", "item", "confidence", "positive"]].values.tolist() == [
        ["ann", 1, 1, True],
        ["bea", 1, 1, True],
    ]
    assert model.sentences(model.rules_[:1]) == [
        "2 users (age 20 to 22) like, between them, 100% of 2 items (cartoon), "
        "a group that includes A and B."
    ]
    assert "2 positive and 0 negative rules.\n2 users" in repr(model)
    newcomers = pd.DataFrame({"age": [28, 29]}, ["near", "far"])  # the radius is six years
    assert literal.pairs(model.recommend(newcomers, cinema.items)) == {("near", 1), ("near", 2)}


def test_strength_is_the_best_confidence_of_either_sign(cinema):
    newcomer, films = pd.DataFrame({"age": [60]}, ["new"]), cinema.items
    model = rl.NRSTU().fit(cinema)
    assert model.strength(newcomer, films).tolist() == [[-1, -1, 1]]
    assert model.strength(newcomer, films, positive=False).tolist() == [[1, 1, -1]]
    assert rl.RSTU().fit(cinema).strength(newcomer, films, positive=False).tolist() == [[-1] * 3]


def test_items_without_a_title_are_named_by_their_id(cinema):
    model = rl.NRSTU().fit(rl.Dataset(cinema.ratings, cinema.items, cinema.users))
    assert model.sentences(model.rules_[:1])[0].endswith("includes 1 and 2.")


def test_a_known_user_is_never_given_an_item_that_they_rated(cinema):
    model = rl.NRSTU(user_support=0.5, item_support=0.5).fit(cinema)
    assert literal.pairs(model.recommend(cinema.users, cinema.items)) == {("ann", 2), ("bea", 1)}


@pytest.mark.parametrize("reading", rules.READINGS)
@settings(max_examples=12)
@given(literal.seeds, st.data())
def test_rules_follow_the_definition(reading, seed, draw):
    data, model = literal.dataset(seed), draw.draw(models(reading=reading))
    found = model.fit(data).rules_.set_index(["positive", "user", "item"])["confidence"]
    assert found.index.is_unique
    assert found.to_dict() == pytest.approx(literal.rules(data, model))


@pytest.mark.parametrize("new", ["user", "item", "both"])
@settings(max_examples=12)
@given(literal.seeds, models())
def test_recommendations_follow_the_definition(new, seed, model):
    data, rng = literal.dataset(seed), np.random.default_rng(seed + 1)
    users = data.users if new == "item" else literal.table(rng, 5, first_id=100)
    items = data.items if new == "user" else literal.table(rng, 5, first_id=100)
    given = model.fit(data).recommend(users, items)
    assert not given.duplicated().any()
    assert literal.pairs(given) == literal.recommendations(data, model, users, items)


def test_the_rate_is_likes_over_ratings_inside_the_block(cinema):
    # At radius 1 all is one granule, whose six ratings hold three likes. The union likes it all.
    assert rl.NRSTU(1, reading="rate").fit(cinema).rules_["confidence"].unique().tolist() == [0.5]
    # The young users made two ratings of the cartoons, both likes, and one of the other film.
    young = rl.NRSTU(reading="rate", user_support=0.5, confidence=0).fit(cinema)
    assert young.confidences(True).tolist() == [[1, 0], [1, 0]]
    assert young.confidences(False).tolist() == [[0, 1], [0, 1]]


def test_the_rate_is_refused_where_every_rating_is_a_like(cinema):
    for model, data in [(rl.RSTU, cinema), (rl.NRSTU, cinema.as_clicks())]:
        with pytest.raises(ValueError, match="every confidence is 1"):
            model(reading="rate").fit(data)


def test_recommend_keeps_to_the_items_among(cinema):
    model, new = rl.NRSTU().fit(cinema), pd.DataFrame({"age": [21]}, ["new"])
    assert model.recommend(new, cinema.items)["item"].tolist() == [1, 2]
    assert model.recommend(new, cinema.items, among=[2, 3])["item"].tolist() == [2]
    assert model.recommend(new, cinema.items, among=[]).empty
    with pytest.raises(ValueError, match="Unknown item 9"):
        model.recommend(new, cinema.items, among=[9])


def test_the_veto_drops_a_rule_whose_negative_twin_is_as_confident(cinema):
    # At radius 1 all is one granule, and each film has a like and a dislike.
    plain, vetoed = (rl.NRSTU(1, veto=veto).fit(cinema).rules_ for veto in (False, True))
    assert plain["positive"].any()
    assert not vetoed["positive"].any()
    assert len(vetoed) == (~plain["positive"]).sum()


@settings(max_examples=10)
@given(literal.seeds)
def test_rstu_is_radius_zero_on_banded_numbers_with_every_rating_a_like(seed):
    data = literal.dataset(seed)
    users, items = (
        t.assign(age=(t["age"] >= 22).where(t["age"].notna()).astype(float))
        for t in (data.users, data.items)
    )
    expected = literal.rules(rl.Dataset(data.ratings, items, users), rl.NRSTU(0, mapping="rated"))
    found = rl.RSTU({"age": [22]}).fit(data).rules_.set_index(["positive", "user", "item"])
    assert found["confidence"].to_dict() == pytest.approx(expected)


def test_rstu_cuts_age_into_groups_year_into_decades_and_other_numbers_at_quartiles():
    data = rl.Dataset(
        pd.DataFrame({"user": [0], "item": [0], "rating": [1]}),
        items=pd.DataFrame({"year": [1989, 1990, 1999, 2000], "price": 1}),
        users=pd.DataFrame({"age": [17, 18, 24, 25] * 2, "income": [1, 5, 6, 2, 3, 7, 8, 4]}),
    )
    model = rl.RSTU().fit(data)
    assert [model.item_granules_.members(i) for i in (0, 1)] == [[0], [1, 2]]
    assert [model.user_granules_.members(u) for u in (0, 1, 5)] == [[0], [1, 2], [5, 6]]


@pytest.mark.parametrize(
    "setting",
    [{"user_support": 1}, {"item_support": 1}, {"confidence": 1, "reading": "mean", "radius": 1}],
)
def test_when_no_rule_passes_the_result_is_empty_and_says_so(cinema, setting):
    model = rl.NRSTU(**setting).fit(cinema)
    assert model.rules_.empty
    assert model.rules_["positive"].dtype == bool
    given = model.recommend(cinema.users, cinema.items)
    assert given.empty
    assert given.columns.tolist() == ["user", "item"]
    assert "No positive rule passes" in repr(model)


def test_no_users_or_no_items_get_no_recommendations(cinema):
    model = rl.NRSTU().fit(cinema)
    assert model.recommend(cinema.users[:0], cinema.items).empty
    assert model.recommend(cinema.users, cinema.items[:0]).empty


def test_shuffled_rows_give_identical_rules():
    data = literal.dataset(3)
    tables = (t.sample(frac=1, random_state=0) for t in (data.ratings, data.items, data.users))
    shuffled = rl.NRSTU().fit(rl.Dataset(*tables))
    pd.testing.assert_frame_equal(shuffled.rules_, rl.NRSTU().fit(data).rules_)


def test_attributes_on_one_side_are_enough_and_none_are_refused(cinema):
    model = rl.NRSTU().fit(rl.Dataset(cinema.ratings, items=cinema.items))
    assert len(model.recommend(pd.DataFrame(index=["new"]), cinema.items)) == 3
    with pytest.raises(ValueError, match="Rules need attributes"):
        rl.NRSTU().fit(rl.Dataset(cinema.ratings))


@pytest.mark.parametrize(
    "setting",
    [{"radius": -1}, {"user_support": 2}, {"confidence": 45}, {"reading": "x"}, {"veto": "false"}],
)
def test_a_bad_setting_is_refused_by_name(cinema, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        rl.NRSTU(**setting).fit(cinema)


def test_bands_for_an_unknown_attribute_are_refused(cinema):
    with pytest.raises(ValueError, match="one of age, not 'aeg'"):
        rl.RSTU({"aeg": [30]}).fit(cinema)


@pytest.mark.parametrize(
    ("support", "granules", "positive", "negative"),
    [
        (0.02, [190, 70], [13_225, 3_744, 1_838, 50, 0], 3_642),
        (0.06, [21, 27], [567, 395, 193, 0, 0], 446),
        (0.12, [9, 14], [126, 111, 0, 0, 0], 126),
        (0.14, [0, 13], [0, 0, 0, 0, 0], 0),
    ],
)
def test_reference_figures_on_movielens(movielens, support, granules, positive, negative):
    def fit(beta):
        return rl.NRSTU(user_support=support, item_support=support, confidence=beta).fit(movielens)

    fitted = [fit(beta) for beta in (0.05, 0.45, 0.55, 0.75, 0.85)]
    sides = fitted[0].user_granules_, fitted[0].item_granules_
    assert [(side.sizes >= support * len(side.table)).sum() for side in sides] == granules
    assert [model.rules_["positive"].sum() for model in fitted] == positive
    assert (~fitted[1].rules_["positive"]).sum() == negative


def test_most_positive_rules_on_movielens_are_also_negative(movielens):
    found = rl.NRSTU(confidence=0.45).fit(movielens).rules_
    twinned = found.duplicated(["user", "item"], keep=False)[found["positive"]]
    assert round(twinned.mean(), 2) == 0.85


def crowd(users, items):
    """Three random ratings for each row of `users`."""
    rng, user = np.random.default_rng(0), np.repeat(users.index, 3)
    ratings = pd.DataFrame({"user": user, "item": rng.integers(len(items), size=len(user))})
    ratings = ratings.drop_duplicates()
    return rl.Dataset(ratings.assign(rating=rng.integers(1, 6, len(ratings))), items, users)


def test_100_000_users_need_no_dense_array_of_users_by_users_or_by_items():
    rng = np.random.default_rng(0)
    users = pd.DataFrame(
        {"age": rng.integers(15, 75, 100_000), "job": rng.choice(list("abcde"), 100_000)}
    )
    data = crowd(users, pd.DataFrame({"year": rng.integers(1930, 2000, 1000)}))
    folds = rl.cold_start_folds(data, folds=2)[:1]
    result, peak = literal.peak_megabytes(lambda: rl.evaluate_rules(rl.NRSTU(), folds))
    assert result["recommended"].item() == 50_000 * 1000  # so large a crowd likes everything
    assert peak < 250


def test_many_distinct_granules_do_not_exhaust_memory():
    rng = np.random.default_rng(0)
    users = pd.DataFrame(rng.random((6000, 2)), columns=["income", "height"])
    data = crowd(users, pd.DataFrame({"price": rng.random(100)}))
    model, peak = literal.peak_megabytes(lambda: rl.NRSTU(0.1).fit(data))
    assert len(model.user_granules_.centres) == 6000
    assert len(model.recommend(users[:5], data.items))
    assert peak < 150  # all distances at once would take 288


def test_too_many_possible_rules_are_refused(cinema, monkeypatch):
    monkeypatch.setattr(rules, "MAX_PAIRS", 5)
    with pytest.raises(
        ValueError, match=r"3 user granules and 2 item granules.*Raise the supports"
    ):
        rl.NRSTU().fit(cinema)


@settings(max_examples=10)
@given(literal.seeds, literal.radii, shares)
def test_subsets_give_every_large_granule_that_some_attributes_describe(seed, radius, support):
    data = literal.dataset(seed)
    model = rl.NRSTU(radius, subsets=True, confidence=0, user_support=support, item_support=support)
    rules_ = model.fit(data).rules_.query("positive")
    n_x, n_y = (literal.partial_granules(t, radius, support) for t in (data.users, data.items))
    found = zip(
        rules_["user"], rules_["user_attributes"], rules_["item"], rules_["item_attributes"]
    )
    expected = paper.rules(n_x, n_y, literal.mapped(data, "like"), 0)
    assert len(rules_) == len(expected)
    assert dict(zip(found, rules_["confidence"])) == {(*x, *y): c for (x, y), c in expected.items()}


def test_a_rule_over_some_attributes_serves_whoever_has_them(cinema):
    data = rl.Dataset(cinema.ratings, cinema.items, cinema.users.assign(job=["vet", "cook", "vet"]))
    model = rl.RSTU(subsets=True, user_support=0.6, reading="mean", confidence=0.75).fit(data)
    assert model.sentences(model.rules_) == [
        "2 users (age 20 to 60, job vet) have rated, on average, 75% of 2 items (cartoon), "
        "a group that includes 1 and 2."
    ]
    new = pd.DataFrame({"age": [40, 40], "job": ["vet", "cook"]}, ["vet", "cook"])
    assert literal.pairs(model.recommend(new, data.items)) == {("vet", 1), ("vet", 2)}


def test_min_and_zhus_granules_beat_chance_on_movielens(movielens):
    model, folds = rl.RSTU(subsets=True, reading="mean"), rl.cold_start_folds(movielens)
    means = rl.evaluate_rules(model, folds, confidences=[0.15, 0.2]).groupby("confidence").mean()
    assert means["rated / recommended"].tolist() == pytest.approx([0.12, 0.16], abs=0.01)
    assert means["users served"].tolist() == pytest.approx([1, 0.5], abs=0.05)


def test_too_many_subsets_are_refused(monkeypatch):
    monkeypatch.setattr(large, "MAX_CENTRES", 5)
    with pytest.raises(ValueError, match="Raise user_support"):
        rl.NRSTU(subsets=True).fit(literal.dataset(0))
