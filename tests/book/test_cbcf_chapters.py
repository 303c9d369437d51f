"""What the CBCF chapters say, against separate implementations and under awkward settings."""

import inspect

import pytest

from roughlib.book import contents, results, run, table_of
from roughlib.definitions import cbcf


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
    assert leads.tolist() == pytest.approx([0.006, -0.002, -0.028, -0.022, -0.015], abs=1e-3)
