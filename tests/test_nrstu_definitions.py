"""The second paper's definitions, on cases worked by hand."""

import inspect

import literal_nrstu as literal
import pytest

import roughlib as rl
from roughlib.book import contents, results
from roughlib.definitions import nrstu as paper

AGES = {"Ann": 20, "Bo": 24, "Cy": 29, "Di": 38, "Ed": 42, "Flo": 60}
USERS = {name: {"age": age} for name, age in AGES.items()}
FILMS = {name: {"year": year} for name, year in zip("ABCDE", [1990, 1995, 2000, 1960, 1964])}
R = dict(zip(AGES, map(set, ["A", "B", "CD", "D", "CE", "E"])))


def test_the_loss_is_least_where_the_descent_ends():
    ratings = {("a", "x"): 5, ("b", "x"): 1}  # (2 - b)^2 + b^2 is least at b = 1
    b_u, b_i = paper.descend(ratings, penalty=1, step=0.001, passes=5000)
    assert b_u | b_i == pytest.approx({"a": 1, "b": -1, "x": 0}, abs=0.001)
    assert paper.loss(ratings, b_u, b_i, 1) == pytest.approx(4, abs=1e-5)


def test_the_descent_and_its_loss_agree_with_the_exact_baseline():
    data = literal.dataset(0, 5, 4)
    ratings, exact = literal.rated(data), rl.Baseline(2).fit(data)
    biases = paper.descend(ratings, penalty=2, step=0.003, passes=1000)
    ours = list(paper.baseline(ratings, *biases).values())
    assert ours == pytest.approx(exact.predict(data.ratings), abs=0.01)
    least = paper.loss(ratings, dict(exact.user_bias_), dict(exact.item_bias_), 2)
    assert least == pytest.approx(exact.losses_[0])


def test_the_small_case():
    n, Y = paper.granules(USERS, 0.15), paper.granules(FILMS, 0.15)["B"]
    assert (n["Bo"], Y) == ({"Ann", "Bo", "Cy"}, set("ABC"))
    assert paper.regions(Y, n, R) == {
        "positive": {"Ann"},
        "boundary": {"Bo", "Cy", "Di", "Ed"},
        "negative": {"Flo"},
    }
    large = [paper.large_granules(table, 0.15, 0.5) for table in (USERS, FILMS)]
    found = paper.rules(*large, R, beta=0.9)
    assert found == {("Bo", "B"): 1}
    new = {"near": {"age": 30}, "far": {"age": 31}}
    given = paper.recommend(found, USERS, FILMS, new, FILMS, 0.15)
    assert given == {("near", film) for film in "ABC"}
    assert paper.accuracy(given, {("near", "A"), ("near", "D")}) == 1 / 3


def test_the_like_rate_counts_ratings_and_not_films():
    rated = {"Ann": {"A", "B", "D"}, "Bo": {"A", "B"}}
    assert paper.like_rate({"Ann", "Bo"}, set("ABC"), R, rated) == 2 / 4
    assert paper.like_rate({"Ann", "Bo"}, {"E"}, R, rated) == 0


def test_the_chapters_print_every_definition_as_it_stands():
    chapters = ["baseline_estimation", "nrstu_rules", "nrstu_readings"]
    notebooks = [contents.read(contents.locate(chapter)) for chapter in chapters]
    outputs = [output for notebook in notebooks for output in results.outputs(notebook)]
    shown = "".join(results.content(o) for o in outputs if results.record(o)["kind"] == "source")
    functions = dict(inspect.getmembers(paper, inspect.isfunction))
    assert [name for name, f in functions.items() if inspect.getsource(f) not in shown] == []
