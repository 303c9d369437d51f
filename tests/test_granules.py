import math

import literal_nrstu as literal
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughlib as rl
from roughlib.definitions import nrstu as paper
from roughlib.nrstu.granules import MAX_CENTRES, describe
from roughlib.nrstu.space import Space

PEOPLE = pd.DataFrame(
    {"age": [20, 23, 26, 40, 20], "gender": list("FFFFM"), "student": [True] * 3 + [False] * 2},
    index=list("abcde"),
)


def space(seed):
    """A table, a mapping from its rows to six items, and a set of those items."""
    rng = np.random.default_rng(seed)
    return literal.table(rng, 10), rng.random((10, 6)) < 0.2, rng.random(6) < 0.6


@given(literal.seeds, st.integers(1, 8))
def test_distances_from_new_rows_follow_the_definition(seed, n):
    rng = np.random.default_rng(seed)
    train, new = literal.table(rng, n), literal.table(rng, 5)
    new = pd.DataFrame(
        [*new.to_dict("records"), {"age": 99, "job": "z", "flag": True, "constant": 8}]
    )
    coordinates = Space(train)
    (a, rows), (b, columns) = coordinates.points(train), coordinates.points(new)
    known, others = literal.rows(train), literal.rows(new)
    expected = [[paper.distance(x, y, known) for y in others.values()] for x in known.values()]
    np.testing.assert_allclose(coordinates.distances(a, b)[rows][:, columns], expected, atol=1e-12)


def test_weights_scale_the_squares():
    coordinates = Space(PEOPLE)
    points, _ = coordinates.points(PEOPLE.loc[["b", "e"]])
    distance = coordinates.distances(points, points, np.array([4, 2, 0]))[0, 1]
    assert distance == pytest.approx(math.sqrt(4 * 0.15**2 + 2))


@given(literal.seeds, literal.radii)
def test_granules_and_uncertainty_follow_the_definition(seed, radius):
    table = space(seed)[0]
    granules, expected = rl.Granules(table, radius), paper.granules(literal.rows(table), radius)
    assert {x: set(granules.members(x)) for x in table.index} == expected
    entropy = np.mean([-math.log2(len(n) / len(table)) for n in expected.values()])
    assert [granules.uncertainty, paper.uncertainty(expected)] == pytest.approx([entropy] * 2)


def test_the_boundary_belongs_to_the_granule():
    granules = rl.Granules(PEOPLE, 0.15)  # three years, of a range of twenty
    assert [granules.members(x) for x in "abc"] == [["a", "b"], ["a", "b", "c"], ["b", "c"]]


def test_twins_give_one_granule_but_different_centres_count_separately():
    granules = rl.Granules(pd.DataFrame({"age": [20, 20, 21, 60]}))
    assert granules.sizes.tolist() == [3, 3, 1]


def test_bands_give_equivalence_classes_and_a_cut_opens_its_band():
    granules = rl.Granules(
        pd.DataFrame({"age": [17, 18, 24, 25, None, None]}), 0, {"age": [18, 25]}
    )
    assert [granules.members(x) for x in (0, 1, 3, 4)] == [[0], [1, 2], [3], [4, 5]]


def test_a_granule_is_described_by_what_its_members_share():
    assert rl.Granules(PEOPLE).describe("b") == "age 20 to 26, gender F, student"
    assert rl.Granules(PEOPLE).describe("e") == "age 20, gender M"
    assert rl.Granules(PEOPLE[["gender"]], 1).describe("a") == "no shared attribute"


def test_a_soft_granule_is_described_by_most_of_its_weight():
    weights = np.array([[0.1, 0.3, 0.3, 0.2, 0.1], [0.1, 0, 0, 0.1, 0.2]])
    assert describe(PEOPLE, weights) == [["age 23 to 26", "gender F", "student"], []]


@given(literal.seeds, literal.radii, st.sampled_from([0.25, 0.5, 1]), st.sampled_from([0, 0.25]))
def test_approximations_follow_the_definition(seed, radius, beta, alpha):
    table, mapping, target = space(seed)
    result = rl.approximations(rl.Granules(table, radius), mapping, target, beta, alpha)
    Y, n = set(np.flatnonzero(target)), paper.granules(literal.rows(table), radius)
    R = {x: set(np.flatnonzero(row)) for x, row in enumerate(mapping)}
    assert result.pop("share").tolist() == [paper.confidence(n[x], Y, R) for x in n]
    regions = paper.regions(Y, n, R)
    assert {name: set(result.index[inside]) for name, inside in result.items()} == {
        "lower": regions["positive"],
        "upper": paper.upper(Y, n, R),
        "boundary": regions["boundary"],
        "negative": regions["negative"],
        "parametric_lower": paper.parametric_lower(Y, n, R, beta),
        "parametric_upper": paper.parametric_upper(Y, n, R, alpha),
    }


@given(literal.seeds, st.floats(0, 2), st.floats(0, 2))
def test_theorem_12_a_larger_radius_shrinks_the_lower_and_grows_the_upper(seed, one, other):
    table, mapping, target = space(seed)
    small, large = (
        rl.approximations(rl.Granules(table, radius), mapping, target)
        for radius in sorted([one, other])
    )
    assert (large["lower"] <= small["lower"]).all()
    assert (large["upper"] >= small["upper"]).all()


def test_the_identity_mapping_gives_the_approximations_on_one_universe():
    result = rl.approximations(rl.Granules(PEOPLE), np.eye(5), PEOPLE.index.isin(["a", "b"]))
    assert result.index[result["lower"]].tolist() == ["a"]
    assert result.index[result["upper"]].tolist() == ["a", "b", "c"]


def test_bad_input_is_refused():
    granules = rl.Granules(PEOPLE)
    with pytest.raises(ValueError, match="radius"):
        rl.Granules(PEOPLE, -0.1)
    with pytest.raises(ValueError, match="Unknown id 'z'"):
        granules.members("z")
    with pytest.raises(ValueError, match="one True or False per column"):
        rl.approximations(granules, np.eye(5), [0, 1, 2, 3, 4])
    with pytest.raises(ValueError, match="needs 5 rows"):
        rl.approximations(granules, np.eye(2), [True, False])
    with pytest.raises(ValueError, match="alpha"):
        rl.approximations(granules, np.eye(5), [True] * 5, beta=0.2, alpha=0.3)


def test_too_many_distinct_rows_are_refused_before_any_distance_is_taken():
    with pytest.raises(ValueError, match="Round the numeric attributes"):
        rl.Granules(pd.DataFrame({"income": np.arange(MAX_CENTRES + 1)}))
