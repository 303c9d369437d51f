"""What the CBCF chapters say, against separate implementations and under awkward settings."""

import inspect
import re

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import roughlib as rl
from roughlib.book import contents, results, run, table_of
from roughlib.definitions import cbcf
from roughlib.paths import ROOT


def table(chapter, name):
    rows = table_of(contents.locate(chapter), name)
    return rows.set_index(rows.columns[0])


def text_of(notebook):
    return "\n".join(map(results.content, results.outputs(contents.read(notebook))))


def test_every_definition_is_printed_as_it_stands():
    printed = "".join(text_of(contents.locate(name)) for name in ("toy_covering", "cbcf_jester"))
    for name, function in inspect.getmembers(cbcf, inspect.isfunction):
        assert inspect.getsource(function) in printed, name


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"l": 3}, "Drama, Horror and Musical **tie** with a count of 1"),
        ({"l": 5}, "and CBCF asks nobody."),
        ({"threshold": 5}, "and CBCF asks U1."),
    ],
)
def test_the_small_case_names_its_ties_and_whom_it_asks(settings, sentence, tmp_path):
    assert sentence in text_of(run("toy_covering", tmp_path / "out.ipynb", **settings))


def test_the_printed_reading_has_the_reference_errors():
    errors = table("cbcf_readings", "as-printed").loc["In sample, as printed"]
    assert errors.tolist() == pytest.approx([0.517, 0.661, 0.772, 1.519], abs=1e-3)


def test_no_combination_of_readings_is_left_out():
    choices = ["Protocol", "Divisor", "No vote", "Relevant", "Class", "Empty sets"]
    readings = table("cbcf_readings", "errors").reset_index()[choices]
    assert len(readings.drop_duplicates()) == len(readings) == readings.nunique().prod() == 96


def test_the_methods_cross_where_the_reference_has_them():
    rows = table("cbcf_fair_test", "protocols").loc["Five folds"]
    mae = rows.pivot(index="k", columns="method", values="mae").loc[[60, 200, 600]]
    assert mae["UBCF"].tolist() == pytest.approx([0.890, 0.793, 0.767], abs=1e-3)
    assert mae["CBCF"].tolist() == pytest.approx([0.790, 0.779, 0.779], abs=1e-3)


def test_the_covering_leads_the_heaviest_raters_by_the_reference_margins():
    leads = table("cbcf_fair_test", "classes")["Minus the heaviest raters'"]
    assert leads.tolist() == pytest.approx([0.006, -0.002, -0.024, -0.021, -0.015], abs=1e-3)


class Forest:
    """scikit-learn's random forest, on each user's and each film's mean rating."""

    def fit(self, data):
        ratings = data.ratings
        self.means = {side: ratings.groupby(side)["rating"].mean() for side in ("user", "item")}
        self.forest = RandomForestRegressor(10, random_state=0)
        self.forest.fit(self.features(ratings), ratings["rating"])

    def features(self, pairs):
        return np.column_stack([pairs[side].map(means) for side, means in self.means.items()])

    def predict(self, pairs):
        return self.forest.predict(self.features(pairs))


class Peeker:
    """A model that was fitted beforehand, on the test ratings too."""

    def __init__(self, data):
        self.predict = rl.UBCF().fit(data).predict

    def fit(self, data):
        pass


@pytest.fixture(scope="module")
def some_users(movielens):
    return movielens.select(movielens.rows < 120)


def reviewers_check(model, data, capsys):
    """What the article's two lines print: the MAE per user and pooled, in sample and held out."""
    article = (ROOT / "chapters/article.md").read_text("utf-8")
    (lines,) = re.findall(r"```python\n(.*?)```", article, re.S)
    exec(lines, {"rl": rl, "model": model, "data": data})
    return np.array(re.findall(r"\d\.\d+", capsys.readouterr().out), float).reshape(2, 2)


def reported(model, train, test):
    """A paper's MAE, per user and pooled, worked out without the library's evaluation."""
    model.fit(train)
    misses = (test["rating"] - model.predict(test)).abs()
    return np.array([misses.groupby(test["user"]).mean().mean(), misses.mean()])


@pytest.mark.parametrize("kind", [Forest, rl.KernelCF, rl.UBCF])
def test_the_check_for_reviewers_questions_a_leak_and_no_honest_error(kind, some_users, capsys):
    in_sample, held_out = reviewers_check(kind(), some_users, capsys)
    ratings = some_users.ratings
    hidden = np.random.default_rng(1).random(len(ratings)) < 0.1
    honest = reported(kind(), some_users.select(~hidden), ratings[hidden])
    leaky = reported(kind(), some_users, ratings[hidden])
    assert honest == pytest.approx(held_out, abs=0.05)
    assert leaky == pytest.approx(in_sample, abs=0.05)
    assert (leaky < held_out - 0.1).all()


def test_a_model_that_met_the_test_ratings_elsewhere_is_flattered_in_both_rows(some_users, capsys):
    in_sample, held_out = reviewers_check(Peeker(some_users), some_users, capsys)
    assert held_out == pytest.approx(in_sample, abs=0.01)


def test_the_leak_is_shown_under_both_averages():
    row = table("cbcf_fair_test", "leak-by-model").loc["ItemKNN for ratings"]
    assert row[["Held out", "Held out, pooled"]].tolist() == pytest.approx([0.739, 0.716], abs=1e-3)
