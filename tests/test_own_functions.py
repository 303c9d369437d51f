"""A definition that is copied, edited and passed to a model does what it says, and no more."""

import inspect
from collections import Counter
from dataclasses import replace
from functools import partial
from statistics import median

import literal_nrstu as literal
import numpy as np
import pandas as pd
import pytest
from literal_cbcf import Literal, all_pairs, generated, refitted

import roughlib as rl
from roughlib.book import chapter
from roughlib.definitions import cbcf, nrstu
from roughlib.own_functions import remembering

LOOSE = {"user_support": 0.1, "item_support": 0.1, "confidence": 0.2}


def copied(function):
    names = dict(function.__globals__)
    exec(inspect.getsource(function), names)
    return names[function.__name__]


def counted(function):
    def wrapper(*given, **named):
        wrapper.calls += 1
        return function(*given, **named)

    wrapper.calls = 0
    return wrapper


def held_twice(K, others):
    return sum(K < C for C in others) >= 2


def below_median(K, others):
    return len(K) < median([0, *map(len, others)])


def odd(K, others):
    return len(others) % 2 == 1


@pytest.mark.parametrize("kind", [rl.CBCF, rl.HeaviestRaters, rl.RandomCandidates])
@pytest.mark.parametrize("decision_class", [rl.TopAttributes(1), rl.TopRated(4)])
@pytest.mark.parametrize("keep_empty", [False, True])
def test_a_copy_of_each_definition_gives_the_built_in_result(kind, decision_class, keep_empty):
    data = generated(1, users=25)
    for number, function in enumerate([cbcf.reducible, cbcf.immured, cbcf.exact_reducible], 3):
        model = kind(3, decision_class=decision_class, keep_empty=keep_empty, reduct=number)
        ours, theirs = model.fit(data), replace(model, reduct=copied(function)).fit(data)
        assert ours.candidate_counts_.equals(theirs.candidate_counts_)
        assert ours.class_sizes_.equals(theirs.class_sizes_)
        assert (ours.predict(all_pairs(data)) == theirs.predict(all_pairs(data))).all()
        assert (ours.predict_left_out(data.ratings) == theirs.predict_left_out(data.ratings)).all()
        sets = ours.covering(0)
        assert rl.reduct(sets, copied(function)) == rl.reduct(sets, number)


@pytest.mark.parametrize("function", [held_twice, below_median, odd])
def test_any_rule_sees_the_covering_of_equation_7(function):
    data = generated(2, users=20, items=6)
    model = rl.CBCF(3, decision_class=rl.TopAttributes(1), reduct=function).fit(data)
    for user in data.users.index:
        sets = Literal(model, data).covering(user)
        others = {v: [C for C in sets.values() if C != K] for v, K in sets.items()}
        expected = [v for v, K in sets.items() if K and not function(K, others[v])]
        assert model.candidates(user).tolist() == expected
    expected = [refitted(model, data, place) for place in range(len(data.values))]
    assert model.predict_left_out(data.ratings) == pytest.approx(expected)


def test_a_rule_is_asked_nothing_twice_and_only_for_the_users_who_need_it():
    data, asked = generated(3, users=30), Counter()

    def rule(K, others):
        asked[frozenset(K), frozenset(Counter(map(frozenset, others)).items())] += 1
        return cbcf.immured(K, others)

    model = rl.CBCF(reduct=rule).fit(data)
    assert 0 < len(asked) < 30
    model.predict(data.ratings)
    model.recommend(data.users.index)
    assert len(asked) > 30
    assert max(asked.values()) == 1


@pytest.mark.parametrize("answer", [None, 1, 0.5, "False", set(), np.array([True, False])])
def test_a_rule_must_say_true_or_false(answer):
    with pytest.raises(ValueError, match="result of reduct must be True or False"):
        rl.CBCF(reduct=lambda K, others: answer).fit(rl.load_toy())


@pytest.mark.parametrize("kind", [rl.NRSTU, rl.RSTU])
@pytest.mark.parametrize("subsets", [False, True])
@pytest.mark.parametrize(
    ("name", "function"), [("union", nrstu.confidence), ("rate", nrstu.like_rate)]
)
def test_a_copy_of_each_confidence_gives_the_built_in_rules(kind, subsets, name, function):
    data = literal.dataset(4, 20, 15)
    model = kind(**LOOSE, mapping="like", subsets=subsets, reading=name).fit(data)
    own = replace(model, reading=copied(function)).fit(data)
    assert len(model.rules_) > 10
    pd.testing.assert_frame_equal(own.rules_, model.rules_, check_exact=True)
    assert "by your confidence" in repr(own)


@pytest.mark.parametrize("answer", [1.24, -1, np.nan, np.inf, None, "0.5"])
def test_a_confidence_is_from_0_to_1(answer):
    class Overridden(rl.NRSTU):
        def confidences(self, positive=True, support=0):
            return np.full(super().confidences(positive, support).shape, answer)

    data = literal.dataset(0)
    with pytest.raises(ValueError, match="result of reading must be a number from 0 to 1, not"):
        rl.NRSTU(reading=lambda granule, Y, R: answer).fit(data)
    if isinstance(answer, float):
        with pytest.raises(ValueError, match=r"Overridden\.confidences must give a number from 0"):
            rl.evaluate_rules(Overridden(), rl.cold_start_folds(data, folds=2))


@pytest.mark.parametrize("radius", [0, 0.25, 1, 1.2])
@pytest.mark.parametrize("settings", [{}, {"subsets": True}, {"reading": "centre"}])
def test_a_copy_of_the_neighbourhood_gives_the_built_in_rules_and_lists(radius, settings):
    data, rng = literal.dataset(5, 20, 15), np.random.default_rng(0)
    model = rl.NRSTU(radius, **LOOSE, **settings).fit(data)
    own = replace(model, neighbourhood=copied(nrstu.neighbourhood)).fit(data)
    pd.testing.assert_frame_equal(own.rules_, model.rules_, check_exact=True)
    assert own.sentences(own.rules_) == model.sentences(model.rules_)
    for tables in [
        (literal.table(rng, 9, 100), literal.table(rng, 8, 100)),
        (data.users, data.items),
    ]:
        assert (own.strength(*tables) == model.strength(*tables)).all()
    rows = literal.rows(data.users)
    near = {y for y in rows if nrstu.distance(rows[0], rows[y], rows) <= radius + 1e-9}
    assert nrstu.neighbourhood(rows[0], rows, rows, radius) == near


def test_own_granules_place_new_users_and_suit_a_side_with_no_attributes():
    def same_initial(x, among, table, radius):
        return {y for y in among if all(among[y][a][0] == x[a][0] for a in x)}

    users = pd.DataFrame({"job": ["actor", "artist", "baker"]}, index=list("pqr"))
    ratings = pd.DataFrame({"user": list("pqr"), "item": 1, "rating": [5, 5, 1]})
    model = rl.NRSTU(neighbourhood=same_initial).fit(rl.Dataset(ratings, users=users))
    assert model.user_granules_.members("p") == ["p", "q"]
    new = pd.DataFrame({"job": ["author", "banker", "cook"]}, index=list("xyz"))
    assert model.recommend(new, model.data_.items)["user"].tolist() == ["x"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("near", "must be a function"),
        (lambda x, among, table, radius: True, "a set of ids from among"),
        (lambda x, among, table, radius: {999}, "a set of ids from among"),
        (lambda x, among, table, radius: set(), "must include x"),
        (lambda x, among, table, radius: set(among) - {max(among)}, "all or none"),
    ],
)
def test_a_neighbourhood_is_a_set_of_the_ids_asked_about(function, message):
    with pytest.raises(ValueError, match=message):
        rl.NRSTU(neighbourhood=function).fit(literal.dataset(0))


def test_a_function_may_use_up_its_own_arguments():
    def rule(K, others):
        answer = cbcf.immured(K, others)
        K.clear(), others.clear()
        return answer

    def reading(granule, Y, R):
        answer = nrstu.confidence(granule, Y, R)
        granule.clear(), Y.clear()
        return answer

    data = generated(0)
    assert rl.evaluate(rl.CBCF(reduct=rule), data).equals(rl.evaluate(rl.CBCF(), data))
    data = literal.dataset(0)
    assert rl.NRSTU(reading=reading).fit(data).rules_.equals(rl.NRSTU().fit(data).rules_)


@pytest.mark.parametrize(
    "model",
    [
        rl.CBCF(reduct=lambda K, others: bool(others[0].add("mine"))),
        rl.NRSTU(reading=lambda granule, Y, R: R[0].add("mine") or 1),
        rl.NRSTU(neighbourhood=lambda x, among, table, radius: table[0].clear() or set(among)),
    ],
)
def test_changing_what_the_calls_share_is_refused(model):
    data = generated(0) if isinstance(model, rl.CBCF) else literal.dataset(0)
    with pytest.raises(ValueError, match="changed what it was given"):
        model.fit(data)


def test_fits_share_answers_only_inside_a_search_and_only_about_the_same_question():
    def held(K, others, times):
        return sum(K < C for C in others) >= times

    def counts(data, times, **settings):
        return rl.CBCF(reduct=partial(held, times=times), **settings).fit(data).candidate_counts_

    data, other = generated(0, users=30), generated(1, users=30)
    trials = [(data, 1, {}), (data, 3, {}), (other, 1, {}), (data, 1, {"threshold": 5})]
    alone = [counts(each, times, **settings) for each, times, settings in trials]
    with remembering():
        for (each, times, settings), expected in zip(trials, alone):
            assert counts(each, times, **settings).equals(expected)

    reading, near = counted(nrstu.confidence), counted(nrstu.neighbourhood)
    data, model = literal.dataset(0, 20, 15), rl.NRSTU(reading=reading, neighbourhood=near)
    model.fit(data)
    once = reading.calls, near.calls
    with remembering():
        for support in (0.1, 0.02, 0.2):
            replace(model, user_support=support).fit(data)
        assert (reading.calls, near.calls) == (2 * once[0], 2 * once[1])
        for settings in ({"regularization": 0.01}, {"radius": 1}, {"mapping": "rated"}):
            own, usual = replace(model, **settings), rl.NRSTU(**settings)
            assert own.fit(data).rules_.equals(usual.fit(data).rules_)


def test_a_search_tunes_a_functions_parameter_and_asks_nothing_again_for_k():
    def held(K, others, times=1):
        calls[times] += 1
        return sum(K < C for C in others) >= times

    data, totals = generated(0, users=20), []
    for ks in ([3], [3, 5, 8]):
        calls = Counter()
        tuned = rl.Tuned(rl.CBCF(reduct=held), measure="ndcg", k=ks, reduct__times=[1, 2])
        assert len(tuned.fit(data).scores_) == 2 * len(ks)
        totals.append(calls.total())
    assert totals[0] == totals[1]
    assert calls.keys() == {1, 2}


@pytest.mark.parametrize("axis", [0, 1])
def test_a_labelled_table_in_another_order_is_refused(axis):
    def table(data, rows):
        return pd.DataFrame(1.0, data.users.index[rows], data.users.index)

    data = rl.load_toy()
    rl.UBCF(similarity=table).fit(data).predict(data.ratings)
    model = rl.UBCF(similarity=lambda *given: table(*given).sort_index(axis=axis, ascending=False))
    with pytest.raises(ValueError, match="another order"):
        model.fit(data).predict(data.ratings)


@pytest.mark.parametrize("paper", [cbcf, nrstu])
def test_each_definition_runs_as_a_page_shows_it(paper, monkeypatch):
    shown = []
    monkeypatch.setattr(chapter, "display", lambda data, **_: shown.append(data["text/markdown"]))
    for _, function in inspect.getmembers(paper, inspect.isfunction):
        chapter.Chapter("mine").source(function)
        names = {}
        exec(shown[-1].removeprefix("````python").removesuffix("````"), names)
        assert inspect.getclosurevars(function).globals.keys() <= names.keys()


def test_a_search_finds_the_threshold_of_a_confidence_on_a_smaller_scale():
    def small(granule, Y, R):
        return nrstu.confidence(granule, Y, R) / 4

    tuned = rl.Tuned(rl.NRSTU(reading=small)).fit(literal.dataset(0, 20, 15))
    assert tuned.best_["confidence"] <= 0.25
    assert tuned.scores_["ndcg"].max() > 0


def test_a_search_over_supports_asks_about_no_pair_of_granules_twice():
    asked = Counter()

    def reading(granule, Y, R):
        asked[frozenset(granule), frozenset(Y), repr(R)] += 1
        return nrstu.confidence(granule, Y, R)

    assert len(rl.Tuned(rl.NRSTU(reading=reading)).fit(literal.dataset(0, 20, 15)).scores_) > 5
    assert max(asked.values()) == 1
