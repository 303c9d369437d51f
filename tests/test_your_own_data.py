"""The chapter your_own_data, on the kinds of data that researchers bring."""

import io
import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import code_cells
from markdown_it import MarkdownIt
from test_files import real

import roughlib as rl
from roughlib.book import chapter, contents, results, side_files
from roughlib.paths import ROOT

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::FutureWarning")
SAMPLE = pd.read_csv(ROOT / "data/sample/ratings.csv").query("user <= 30")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the chapter's cells in an empty folder. It returns all that is said, and the tables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(results.OUTPUT, raising=False)
    shown, tables = [], {}

    def display(output, metadata=None, **_):
        shown.append(output.get("text/markdown", ""))
        if "csv" in (note := (metadata or {}).get(results.KEY, {})):
            tables[note["name"]] = pd.read_csv(io.StringIO(note["csv"]), index_col=0)
        return SimpleNamespace(update=display)

    monkeypatch.setattr(chapter, "display", display)
    monkeypatch.setattr(side_files, "display", display)

    def run(table=None, limits=None, **settings):
        if table is not None:
            table.to_csv("mine.csv", index=False)
            settings["ratings"] = "mine.csv"
        names, lowered = {}, {name: (size, name) for name, size in (limits or {}).items()}
        shown.clear()
        tables.clear()
        for cell in code_cells(contents.read(contents.locate("your_own_data"))):
            if (code := "".join(cell["source"])) == "chapter.check()":
                names |= {"folds": 2} | settings
            elif "%pip" not in code:  # which only Colab runs
                exec(code.replace("\nmost = ", f"\nLIMITS |= {lowered}\nmost = "), names)
        return "\n\n".join(shown), tables

    return run


def test_it_runs_on_movielens_latest_small(run):
    ratings, movies = real("ml-latest-small/ratings.csv", "ml-latest-small/movies.csv")
    rated = pd.read_csv(ratings).query("userId <= 30 and movieId < 600")
    pd.read_csv(movies).query("movieId < 600").to_csv(Path("films.csv"), index=False)
    said, tables = run(rated, items=str(Path("films.csv").absolute()), threshold="4")
    assert tables["data"].loc["Hits", "Value"] == (rated["rating"] >= 4).sum()
    assert "new-items" in tables
    assert "New users are not tested" in said
    assert "synthetic" not in said
    assert str(Path.cwd()) not in said
    assert all(name in said.split("\n\n")[-1] for name in ("userId", "movieId", "from 0.5 to 5"))
    lists = pd.read_excel("recommendations.xlsx", engine="calamine")
    assert lists["user"].value_counts().tolist() == [10] * rated["userId"].nunique()
    assert lists.merge(rated, left_on=["user", "item"], right_on=["userId", "movieId"]).empty


def test_counts_are_judged_as_clicks_by_their_lists_alone(run):
    plays = SAMPLE[["user", "item"]].assign(plays=np.random.default_rng(0).zipf(2, len(SAMPLE)))
    said, tables = run(plays, output="lists.csv")
    assert "MAE" not in said
    assert "New items are not tested" in said
    precision = tables["lists"]["Precision"]
    assert 1 > precision.max() > 1.5 * precision["Random"]
    lists = pd.read_csv("lists.csv")
    assert (lists["title"] == lists["item"]).all()


def fashions(users=150):
    """Dated clicks, on items that go in and out of fashion."""
    rng, day = np.random.default_rng(0), np.arange(2000) // 20
    table = {"user": rng.integers(users, size=2000), "item": day // 2 + rng.integers(20, size=2000)}
    dated = pd.DataFrame(table).assign(date=pd.Timestamp("2024") + pd.to_timedelta(day, "D"))
    return dated.drop_duplicates(["user", "item"])


def test_dated_clicks_are_tested_by_time_and_the_winner_there_makes_the_lists(run):
    clicks = fashions()
    said, tables = run(clicks, length=3)
    data = rl.Dataset(clicks)
    split = rl.time_split(data)
    assert f"Of the {split.held_out} later ratings, {split.held_out - split.new_user} are" in said
    lists, (best,) = tables["lists"], tables["written"].index
    assert best == lists["Precision"].idxmax()
    assert best in ("Popular lately", "KernelCF with trend")
    gaps = (lists["Precision"] - lists["Precision"][best]).drop(best)
    np.testing.assert_allclose(lists[f"Minus {best}"].drop(best), gaps, atol=2e-6)
    saved = pd.read_excel("recommendations.xlsx", engine="calamine")
    assert saved["item"].min() > 35  # what was in fashion last, and not before the test


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.assign(user=t["user"] % 20), "Too few users return with a later hit (20)"),
        (lambda t: t.assign(date=t["date"].mask(t.index == 0)), "some ratings have none"),
        (lambda t: t.assign(date=t["date"].clip(upper="2024-01-09")), "the same, latest date"),
        (lambda t: t.assign(date=t["date"].clip(upper="2024-03-01")), "The test is by time"),
        (lambda t: t.assign(date=t["date"].dt.floor("40D")), "The test is by time"),
        (lambda t: t.assign(date=t["date"].clip("2024-03-01", "2024-03-02")), "is by time"),
    ],
)
def test_it_says_when_the_dates_allow_no_test_by_time(run, change, words):
    said, tables = run(change(fashions()).drop_duplicates(["user", "item"]), length=1)
    assert words in said
    assert ("Popular lately" in tables["lists"].index) == ("by time" in words)


def test_large_data_are_cut_down_in_the_open_and_everyone_still_gets_a_list(run):
    clicks = fashions().astype({"user": str}).assign(user=lambda t: "u" + t["user"])
    limits = {"ratings": 1500, "users": 120, "items": 60, "neighbours": 100}
    said, _ = run(clicks, limits, length=2)
    for words in ("takes a sample", "60 most rated", "Only the 120", "items: UserKNN", "lighter"):
        assert words in said
    saved = pd.read_excel("recommendations.xlsx", engine="openpyxl")
    assert saved["user"].value_counts().tolist() == [2] * 150
    assert saved.merge(clicks).empty
    said, tables = run(clicks, limits, length=2, quick=False)
    assert "UserKNN" in tables["lists"].index
    assert not any(words in said for words in ("takes a sample", "most rated", "lighter"))


def test_each_cold_gap_is_the_difference_of_two_scores(run):
    items = str(ROOT / "data/sample/items.csv")
    table = run(SAMPLE[:150], items=items, folds=3, length=2)[1]["new-items"]
    gaps = table["Precision"] - table["Precision"].max()
    np.testing.assert_allclose(table.iloc[1:, 1], gaps[1:], atol=2e-6)


@pytest.mark.parametrize("odd", ["a\x1bb", "a_x0041_b"])
def test_an_id_that_a_workbook_would_change_is_refused_and_a_csv_keeps_it(run, odd):
    rated = pd.DataFrame({"user": ["a", "b", "c"], "item": ["x", "y", odd]})
    with pytest.raises(ValueError, match=r"Choose a \.csv"):
        run(rated)
    run(rated, output="lists.csv")
    assert odd in set(pd.read_csv("lists.csv")["item"])


def test_a_title_of_that_kind_is_written_as_it_is(run):
    titles = ["a\x1bb", "a_x0041_b & c", "d"]
    pd.DataFrame({"item": list("xyz"), "title": titles}).to_csv("i.csv", index=False)
    run(pd.DataFrame({"user": list("abc"), "item": list("xyz")}), items="i.csv")
    assert set(pd.read_excel("recommendations.xlsx", engine="calamine")["title"]) == set(titles)


def test_users_who_have_rated_everything_get_an_empty_workbook(run):
    run(pd.DataFrame({"user": [1, 1, 2, 2], "item": [1, 2, 1, 2], "rating": [1, 5, 4, 2]}))
    saved = pd.read_excel("recommendations.xlsx", engine="openpyxl")
    assert saved.shape == (0, 4)


def test_the_size_of_the_scale_changes_no_list(run):
    few = SAMPLE.query("user <= 12")
    tiny, vast = (run(few.assign(rating=few["rating"] * unit))[1]["lists"] for unit in (1e-9, 1e30))
    pd.testing.assert_series_equal(tiny["Precision"], vast["Precision"], atol=0.01)


def test_a_refusals_option_can_be_pasted_into_a_shell(run):
    table = SAMPLE[:12].rename(columns={"rating": "Ann's $mark"}).assign(size=2)
    with pytest.raises(ValueError, match="Its first rows") as refusal:
        run(table, options="not_rated=0")
    offer = str(refusal.value).split("Pass ")[1].split("  or  ")[0]
    _, tables = run(table, options=shlex.split(offer)[2])
    assert tables["data"].loc["Ratings", "Value"] == 12


def test_hostile_text_stays_text_and_tiny_data_get_a_real_methods_lists(run):
    titles, ids = ["<script>", "=1+1", "$5 *off*"], ["--x9", "007", "#NULL!"]
    rated = pd.DataFrame({"who": ["-aB1", "@b", "=c"], "item": ids, "stars": [4, 5, 1]})
    pd.DataFrame({"item": ids, "title": titles, "<b>": list("xxy")}).to_csv("i.csv")
    Path("u.csv").write_text("who,age\n-aB1,20\n@b,30\n=c,40\nd,50\n")
    said, tables = run(rated, items="i.csv", users="u.csv")
    page = MarkdownIt().enable("table").render(said)
    for shown in ("&lt;script&gt;", "=1+1", "<span>$</span>5 *off*", "&lt;b&gt;"):
        assert f">{shown}</td>" in page
    assert "too little data" in said
    assert "Random" not in tables["written"].index
    _, *rows = openpyxl.load_workbook("recommendations.xlsx").active.iter_rows(max_col=3)
    assert {cell.data_type for row in rows for cell in row} == {"s"}
    written = [{cell.value for cell in column} for column in zip(*rows)]
    assert written == [set(rated["who"]), set(ids), set(titles)]
    with pytest.raises(ValueError, match=r"Choose an \.xlsx"):
        run(rated, output="lists.csv")


def test_a_second_run_keeps_the_first_ones_lists_and_names_its_own(run):
    run(SAMPLE[:60], length=1)
    assert "Saved recommendations-2.xlsx" in run(SAMPLE[:60], length=2)[0]
    first, second = (
        pd.read_excel(f"recommendations{n}.xlsx", engine="calamine") for n in ("", "-2")
    )
    assert 2 * len(first) == len(second)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ratings": "kept.csv", "output": "kept.csv"}, "one of the inputs"),
        ({"items": "kept.csv"}, "needs your ratings"),
        ({"options": 'users="kept.csv"'}, "options must look like"),
        ({"output": "kept.csv"}, "left alone"),
        ({"threshold": "6"}, "threshold must be a rating from 1 to 5"),
        ({"threshold": "high"}, "threshold must be a rating from 1 to 5"),
    ],
)
def test_a_bad_setting_is_refused_and_no_file_is_harmed(run, settings, message):
    Path("kept.csv").write_text(text := "1,1,4\n2,2,5\n")
    with pytest.raises(ValueError, match=message):
        run(**settings)
    assert Path("kept.csv").read_text() == text


def test_an_output_that_cannot_be_written_is_refused(run):
    with pytest.raises(OSError, match="Cannot write"):
        run(output="nowhere/lists.csv")
