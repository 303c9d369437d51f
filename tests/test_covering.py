from itertools import chain, combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal_cbcf import dataset
from scipy.sparse import csr_array

import roughlib as rl
from roughlib.cbcf.reduction import bitsets, reduce
from roughlib.compiling import rows_of
from roughlib.definitions import cbcf as paper

families = st.lists(st.frozensets(st.integers(0, 4)), max_size=9).map(lambda s: dict(enumerate(s)))


def union(sets):
    return frozenset().union(*sets)


def removable(whole, others, definition):
    if definition == 4:
        return any(whole < other for other in others)
    choices = chain.from_iterable(combinations(others, n) for n in range(len(others) + 1))
    is_union = any(union(choice) == whole for choice in choices)
    exact = all({x} not in others and whole <= union(o for o in others if x in o) for x in whole)
    return is_union and (definition == 3 or exact)


@pytest.mark.parametrize("definition", [3, 4, 5])
@given(families)
def test_a_reduct_follows_its_definition_still_covers_and_is_irreducible(definition, sets):
    distinct, kept = set(sets.values()), rl.reduct(sets, definition)
    assert kept == {
        name: s for name, s in sets.items() if s and not removable(s, distinct - {s}, definition)
    }
    assert list(kept) == paper.candidates(sets, definition)
    assert paper.is_covering(list(kept.values()), union(sets.values()))
    assert rl.reduct(kept, definition) == kept


@given(families)
def test_the_third_type_removes_no_more_than_the_first(sets):
    assert rl.reduct(sets, 3).keys() <= rl.reduct(sets, 5).keys()


def test_the_three_reducts_differ_on_a_hand_worked_covering():
    sets = {name: set(name) for name in ["a", "b", "ab", "cd", "de", "ce", "cde"]}
    assert list(rl.reduct(sets, 3)) == ["a", "b", "cd", "de", "ce"]
    assert list(rl.reduct(sets, 4)) == ["ab", "cde"]
    assert list(rl.reduct(sets, 5)) == ["a", "b", "ab", "cd", "de", "ce"]


@pytest.mark.parametrize(
    ("width", "density"), [(0, 1), (6, 0.3), (7, 0.6), (12, 0.4), (64, 0.02), (150, 0.01)]
)
@pytest.mark.parametrize("definition", [3, 4, 5])
def test_one_reduction_serves_whichever_user_is_left_out(width, density, definition):
    matrix = np.random.default_rng(width).random((60, width)) < density
    sets = {row: frozenset(np.flatnonzero(each)) for row, each in enumerate(matrix)}
    bits = bitsets(rows_of(csr_array(matrix.T.astype(float))), np.arange(width))
    reduct = reduce(bits, definition, list(sets))
    for out in sets:
        expected = paper.candidates({v: s for v, s in sets.items() if v != out}, definition)
        assert np.flatnonzero(reduct.candidates(out, len(sets))).tolist() == expected


def test_a_covering_has_no_empty_set_and_leaves_nothing_out():
    assert not paper.is_covering([{1}, set()], {1})
    assert not paper.is_covering([{1}], {1, 2})


def test_a_column_declared_a_number_is_no_genre():
    profiles, items = {1: {1: 1, 2: 5}}, pd.DataFrame({"seasons": [0, 1]}, index=[1, 2])
    declared = dataset(profiles, items=items, item_columns={"seasons": "number"})
    assert rl.CBCF().fit(declared).decision_class_ == rl.TopRated(50)


def test_the_six_user_example():
    model = rl.CBCF(k=3).fit(rl.load_toy())
    assert model.similarities("active").round(3).tolist() == [0.809, 0.886, 0.452, 0.046, 0.224]
    assert model.class_of("active").tolist() == [2, 3, 4, 5, 6]
    assert model.covering("active")["U2"] == {2, 4, 6}
    assert model.candidates("active").tolist() == ["U1", "U3", "U5"]
    assert list(rl.reduct(model.covering("active"))) == ["U1", "U3", "U5"]
    assert model.recommend(["active"])["score"].round(3).tolist() == [3.284, 2.588]


def test_the_default_class_and_threshold_suit_the_data():
    profiles = {1: {1: -10, 2: 4}, 2: {1: 6, 2: -3}}

    def fitted(**items):
        return rl.CBCF().fit(dataset(profiles, items=pd.DataFrame(items, index=[1, 2])))

    assert fitted().threshold_ == -2
    assert rl.CBCF().fit(dataset({1: {1: 0.2, 2: 0.4}})).threshold_ == 0.3
    assert fitted(year=[1990, 2001], kind=["a", "b"]).decision_class_ == rl.TopRated(50)
    assert fitted(a=[True, False]).decision_class_ == rl.TopAttributes(1)
    with_gaps = fitted(a=pd.array([True, None]), b=[1, 1], c=[np.nan, 0])
    assert with_gaps.decision_class_ == rl.TopAttributes(2)
    assert with_gaps.class_of(2).tolist() == [1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.reduct({}, 2), "if not a function, must be a whole number from 3 to 5"),
        (lambda: rl.reduct([{1}]), "must map names to sets"),
        (lambda: rl.TopAttributes(0), "l must be"),
        (lambda: rl.TopAttributes(2, "false"), "exact must be"),
        (lambda: rl.TopRated(2.5), "n must be"),
        (lambda: rl.CBCF(decision_class=2).fit(rl.load_toy()), "decision_class must be"),
        (lambda: rl.CBCF(decision_class=rl.TopAttributes(9)).fit(rl.load_toy()), "data has 5"),
    ],
)
def test_bad_settings_are_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
