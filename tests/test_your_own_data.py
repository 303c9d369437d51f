"""The chapter your_own_data, on the kinds of data that researchers bring."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from test_files import real

import roughlib as rl
from roughlib.book import chapter, contents, results, side_files
from roughlib.paths import ROOT

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::FutureWarning")
SAMPLE = pd.read_csv(ROOT / "data/sample/ratings.csv").query("user <= 40")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the chapter's cells in an empty folder. It returns their names, and all that is said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(results.OUTPUT, raising=False)
    shown = []

    def display(output, **_):
        shown.append(output.get("text/markdown", ""))
        return SimpleNamespace(update=display)

    monkeypatch.setattr(chapter, "display", display)
    monkeypatch.setattr(side_files, "display", display)

    def run(table=None, **settings):
        if table is not None:
            table.to_csv("mine.csv", index=False)
            settings["ratings"] = "mine.csv"
        names = {}
        shown.clear()
        for cell in contents.code_cells(contents.read(contents.locate("your_own_data"))):
            if (code := "".join(cell["source"])) == "chapter.check()":
                names |= {"folds": 2} | settings
            elif "%pip" not in code:  # which only Colab runs
                exec(code, names)
        return SimpleNamespace(**names | {"said": "\n\n".join(shown)})

    return run


def test_it_runs_on_movielens_latest_small(run):
    ratings, movies = real("ml-latest-small/ratings.csv", "ml-latest-small/movies.csv")
    rated = pd.read_csv(ratings).query("userId <= 30")
    done = run(rated, items=str(movies), threshold="4")
    assert f"| Hits | {(rated['rating'] >= 4).sum():,} |" in done.said
    assert "New items: the precision" in done.said
    assert "because there are no user attributes" in done.said
    assert "synthetic" not in done.said
    assert str(movies.parent) not in done.said
    lists = pd.read_excel("recommendations.xlsx")
    assert lists["user"].value_counts().tolist() == [10] * 30
    assert lists.merge(rated, left_on=["user", "item"], right_on=["userId", "movieId"]).empty


def test_ratings_alone_are_not_paired_with_the_samples_attributes(run):
    said = run(SAMPLE, output="lists.csv").said
    assert "no user attributes" in said
    assert "no item attributes" in said
    lists = pd.read_csv("lists.csv")
    assert (lists["title"] == lists["item"]).all()


@pytest.mark.parametrize(
    "table",
    [
        SAMPLE[["user", "item"]],
        SAMPLE.assign(rating=np.random.default_rng(0).zipf(1.8, len(SAMPLE))),
    ],
    ids=["no ratings", "play counts"],
)
def test_clicks_and_counts_are_judged_by_their_lists_alone(run, table):
    done = run(table, users=str(ROOT / "data/sample/users.csv"))
    assert "MAE" not in done.said
    assert "UBCF, CBCF, their controls and the error of a prediction are left out" in done.said
    assert done.precision[done.best].mean() > 1.5 * done.chance
    new_users = done.cold["user"][0].mean()
    assert new_users["Kernel granules"] > new_users["Random"] > 0


def test_the_size_of_the_scale_changes_nothing(run):
    tiny, vast = (run(SAMPLE.assign(rating=SAMPLE["rating"] * unit)) for unit in (1e-9, 1e30))
    pd.testing.assert_frame_equal(tiny.summary, vast.summary, atol=0.005)
    assert tiny.summary["MAE"].dropna().between(0.3, 1.5).all()
    assert "in units of 1e-09" in tiny.said


def test_lists_are_shortened_until_methods_can_differ(run):
    pd.read_csv(ROOT / "data/sample/items.csv")[:20].to_csv("items.csv", index=False)
    done = run(pd.read_csv(ROOT / "data/sample/ratings.csv").query("item <= 20"), items="items.csv")
    scores, places = done.cold["item"]
    assert places == 5
    assert scores.mean().round(9).nunique() > 2
    assert f"tested at length {done.places}" in done.said


def test_a_method_that_refuses_the_size_is_left_out_with_the_reason(run, monkeypatch):
    monkeypatch.setattr("roughlib.evaluation.rivals.lists.MAX_SIDE", 5)
    done = run(SAMPLE)
    assert "EASE is left out: " in done.said
    assert "EASE" not in done.summary.index


def test_hostile_text_stays_text_and_ids_join_on_tiny_data(run):
    titles, ids = ["<script>", "=1+1", "$5 *off*"], ["--x9", "007", "#NULL!"]
    rated = pd.DataFrame({"who": ["-aB1", "@b", "=c"], "item": ids, "stars": [4, 5, 1]})
    pd.DataFrame({"item": ids, "title": titles, "<b>": list("xxy")}).to_csv("i.csv")
    Path("u.csv").write_text("who,age\n-aB1,20\n@b,30\n=c,40\nd,50\n")
    said = run(rated, items="i.csv", users="u.csv", options='user="who"').said
    page = MarkdownIt().enable("table").render(said)
    for shown in ("&lt;script&gt;", "=1+1", "<span>$</span>5 *off*", "&lt;b&gt;"):
        assert f">{shown}</td>" in page
    assert "the best lists are not clearly better than random" in said
    _, *rows = openpyxl.load_workbook("recommendations.xlsx").active.iter_rows(max_col=3)
    assert {cell.data_type for row in rows for cell in row} == {"s"}
    written = [{cell.value for cell in column} for column in zip(*rows)]
    assert written == [set(rated["who"]), set(ids), set(titles)]
    with pytest.raises(ValueError, match=r"Choose an \.xlsx"):
        run(rated, options='user="who"', output="lists.csv")


def test_a_second_run_keeps_the_first_ones_lists(run):
    run(SAMPLE[:60], length=1)
    assert "Saved recommendations-2.xlsx" in run(SAMPLE[:60], length=2).said
    first, second = (rl.read_dataset(f"recommendations{n}.xlsx", clicks=True) for n in ("", "-2"))
    assert 2 * len(first.values) == len(second.values)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ratings": "kept.csv", "output": "kept.csv"}, "one of the inputs"),
        ({"items": "kept.csv"}, "needs your ratings"),
        ({"options": 'users="kept.csv"'}, "options must look like"),
        ({"output": "kept.csv"}, "something other than recommendations"),
        ({"threshold": "6"}, "threshold must be a rating from 1 to 5"),
        ({"threshold": "high"}, "threshold must be a rating from 1 to 5"),
    ],
)
def test_a_bad_setting_is_refused_and_no_file_is_harmed(run, settings, message):
    Path("kept.csv").write_text(text := "1,1,4\n2,2,5\n")
    with pytest.raises(ValueError, match=message):
        run(**settings)
    assert Path("kept.csv").read_text() == text
