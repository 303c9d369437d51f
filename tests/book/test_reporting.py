import io

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from roughlib.book import contents, plain, to_csv
from roughlib.book.claims import judge
from roughlib.book.verify import of_chapter
from roughlib.evaluation.intervals import Interval

NUMBERS = {"published": {"MAE": 0.626, "RMSE": 0.801}, "tolerance": 0.005, "when": {"l": 2}}
WORDS = {"claim": "It rises.", "published": "rises"}


@pytest.mark.parametrize(
    ("mae", "rmse", "l", "verdict"),
    [
        (0.623, 0.801, 2, "replicated"),
        (0.623, 0.9, 2, "partly"),
        (0.7, float("nan"), 2, "not replicated"),
        (0.626, 0.801, 3, "does not apply"),
    ],
)
def test_numbers_are_judged_by_their_tolerance(mae, rmse, l, verdict):
    assert judge(NUMBERS, {"MAE": mae, "RMSE": rmse}, [], {"l": l})["verdict"] == verdict


def test_a_result_of_nothing_is_called_undefined():
    assert judge(WORDS, f"{float('nan'):.1%} of them", [False], {})["ours"] == "undefined of them"


def test_words_are_judged_by_their_checks():
    assert judge(WORDS, "mostly", [True, False], {})["verdict"] == "partly"
    assert judge(WORDS | {"checkable": False}, "ours", [], {})["verdict"] == "not checkable"
    with pytest.raises(ValueError, match="needs checks"):
        judge(WORDS, "unchecked", [], {})


@pytest.mark.parametrize("text", ["<script>", "=1+1", "*off*", "[a](b)", "# a | `b` &amp;", "- x"])
def test_titles_stay_text_in_markdown(text):
    _, inline, _ = MarkdownIt().parse(plain(text))
    assert [(token.type, token.content) for token in inline.children] == [("text", text)]


def test_titles_stay_text_in_a_spreadsheet():
    titles = ["=1+1", "@SUM(A1)", "+A1", "-A1", " =1", "-7", "$5 *off*"]
    frame = pd.DataFrame({"=head": titles, "score": -1.5})
    back = pd.read_csv(io.StringIO(to_csv(frame)))
    assert back["'=head"].tolist() == [*("'" + title for title in titles[:5]), "-7", "$5 *off*"]
    assert (back["score"] == -1.5).all()


def test_an_interval_is_three_columns():
    frame = pd.DataFrame([{"gain": Interval(1, 0.5, 2.0)}], index=["CBCF"]).rename_axis("method")
    assert to_csv(frame).splitlines() == [
        'method,gain,"gain, low","gain, high"',
        "CBCF,1,0.500000,2.000000",
    ]


def notebook(text, csv="", tolerance=0):
    note = {"kind": "table", "csv": csv, "tolerance": tolerance}
    output = {"data": {"text/markdown": text}, "metadata": {"roughlib": note}}
    return {"cells": [{"outputs": [output]}]}


@pytest.mark.parametrize(
    ("text", "csv", "agrees"),
    [
        ("lower by −0.623 for 943", "0.622800", True),
        ("lower by −0.624 for 943", "0.622801", True),
        ("lower by −0.625 for 943", "0.622800", False),
        ("lower by +0.623 for 943", "0.622800", False),
        ("lower by −0.623 for 944", "0.622800", False),
        ("higher by −0.623 for 943", "0.622800", False),
        ("lower by −0.623 for 943", "0.622803", False),
        ("lower by −0.623 for 943", "nan", False),
        ("lower by −0.623 for 943", "", False),
        ("lower by −0.623 for 943", "0.622800\n1", False),
    ],
)
def test_verify_allows_rounding_and_nothing_else(text, csv, agrees):
    released = notebook("lower by −0.623 for 943", "0.622800")
    assert (not of_chapter(released).differences(notebook(text, csv))) == agrees


def test_only_the_released_chapter_sets_the_tolerance():
    assert not of_chapter(notebook("0.5000", tolerance=0.01)).differences(notebook("0.5050"))
    assert of_chapter(notebook("0.5000")).differences(notebook("0.5050", tolerance=0.01))


def test_an_unknown_chapter_is_refused_with_the_real_ones():
    with pytest.raises(ValueError, match=r"no chapter 'toy'.* toy_covering"):
        contents.locate("toy")
