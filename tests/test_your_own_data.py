"""The chapter your_own_data, run as a researcher would run it."""

import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from test_files import real

from roughlib import book
from roughlib.book.execution import ChapterFailed
from roughlib.paths import ROOT


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the chapter in an empty folder, and returns all that it says."""
    monkeypatch.chdir(tmp_path)

    def run(**settings):
        notebook = nbformat.read(book.run("your_own_data", "out.ipynb", folds=2, **settings), 4)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert all(output.output_type == "display_data" for output in outputs)  # no warnings
        return "\n\n".join(output.data.get("text/markdown", "") for output in outputs)

    return run


def test_it_runs_on_movielens_latest_small(run):
    ratings, movies = real("ml-latest-small/ratings.csv", "ml-latest-small/movies.csv")
    said = run(ratings=ratings, items=movies)
    assert "100,836" in said
    assert "New items: the precision" in said
    assert "because there are no user attributes" in said
    assert "synthetic" not in said
    assert str(ratings.parent) not in said
    lists = pd.read_csv("recommendations.csv")
    assert lists["user"].value_counts().tolist() == [10] * 610
    rated = pd.read_csv(ratings)
    assert lists.merge(rated, left_on=["user", "item"], right_on=["userId", "movieId"]).empty


def test_ratings_alone_are_not_paired_with_the_samples_attributes(run):
    shutil.copy(ROOT / "data/sample/ratings.csv", "mine.csv")
    said = run(ratings="mine.csv", output="lists.csv")
    assert "no user attributes" in said
    assert "no item attributes" in said
    lists = pd.read_csv("lists.csv")
    assert (lists["title"] == lists["item"]).all()


def test_hostile_titles_stay_text_on_tiny_data(run):
    titles = ["<script>", "=1+1", "$5 *off*"]
    Path("r.csv").write_text("who;item;stars\na;1;4\nb;2;5\nc;3;1\n")
    pd.DataFrame({"item": [1, 2, 3], "title": titles, "<b>": list("xxy")}).to_csv("i.csv")
    Path("u.csv").write_text("who,age\na,20\nb,30\nc,40\nd,50\n")
    said = run(ratings="r.csv", items="i.csv", users="u.csv", options='user="who"')
    page = MarkdownIt().enable("table").render(said)
    for shown in ("&lt;script&gt;", "=1+1", "<span>$</span>5 *off*", "&lt;b&gt;"):
        assert f">{shown}</td>" in page
    assert set(pd.read_csv("recommendations.csv")["title"]) == {"<script>", "'=1+1", "$5 *off*"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ratings": "recommendations.csv"}, "one of the inputs"),
        ({"items": "recommendations.csv"}, "needs your ratings"),
        ({"options": 'users="recommendations.csv"', "output": "o.csv"}, "options must look like"),
        ({}, "something other than recommendations"),
    ],
)
def test_an_input_is_never_overwritten(run, settings, message):
    Path("recommendations.csv").write_text(text := "1,1,4\n2,2,5\n")
    with pytest.raises(ChapterFailed, match=message):
        run(**settings)
    assert Path("recommendations.csv").read_text() == text
