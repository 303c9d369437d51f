"""The chapter on where the methods stand: its search, and the results that it stores."""

import numpy as np
import pandas as pd
import pytest

import roughlib as rl
from roughlib.book import contents, stored, studies, table_of

CHAPTER = contents.locate("standing")
STUDIES = [path.stem for path in sorted(studies.FOLDER.glob("standing-*.json"))]
CELLS = ["".join(cell["source"]) for cell in contents.code_cells(contents.read(CHAPTER))]
(MAIN_LOOP,) = [cell for cell in CELLS if cell.startswith("folds, choices = ")]
(EDGES,) = [cell for cell in CELLS if "def edge(" in cell]


@pytest.fixture
def names(movielens):
    """What the chapter has defined when it reaches its main loop, on a small sample."""
    defined = {}
    for cell in CELLS[: CELLS.index(MAIN_LOOP)]:
        if cell.startswith("chapter.check()"):
            defined.update(sets=["100k"], run=["rough"], sample=100)
        elif "%pip" not in cell:  # the cell for Colab
            exec(cell, defined)
    return defined


def test_a_climb_stops_with_a_rung_tried_on_each_side(names):
    climb, ladder = names["climb"], [1, 2, 5, 10, 20, 50]
    assert climb(lambda x: 1 + abs(x - 11), ladder, [2]) == (10, [1, 2, 5, 10, 20])
    assert climb(lambda x: 1 / x, ladder, [10]) == (50, [5, 10, 20, 50])
    assert climb(lambda x: 1 - x / 1e6, ladder, [5]) == (5, [2, 5, 10])  # too small a gain


def test_an_edge_is_told_from_a_natural_bound(names):
    exec(EDGES, names)
    edge, everyone = names["edge"], names["ALL"]
    assert edge("k", 20, [10, 20, 50]) == "inside"
    assert edge("k", everyone, [500, everyone]) == edge("shrink", 0, [0, 10]) == "bound"
    assert edge("penalty", 500, [200, 500]) == edge("step", 0.001, [0.001, 0.002]) == "edge"


def test_no_rating_reaches_the_search_for_its_own_fold(names):
    seen = []
    names["tuned"] = lambda name, train: (seen.append(train.ratings), [])
    names["tested"] = lambda name, models, ratings, test: (seen[-1], ratings.ratings[test])
    exec(MAIN_LOOP, names)
    held_out = pd.concat(test for _, test in names["folds"])
    assert held_out.sort_index().equals(names["beds"]["100k"][0].ratings)
    assert len(names["folds"]) == 5
    for searched, test in names["folds"]:
        assert len(searched) > 2 * len(test)
        assert searched.merge(test, on=["user", "item"]).empty


def test_the_search_scores_its_choice_as_the_library_does(names):
    data, ks = names["beds"]["100k"][0], [5, 20, 50]
    trial = names["partial"](names["losses_on"], "100k", data, names["held_out"]("100k", data))
    best, _ = names["search"](rl.CBCF(), {"reduct": [3, 4, 5], "k": ks}, trial)
    assert best == rl.Tuned(rl.CBCF(), reduct=[4, 3, 5], k=ks).fit(data).best_


def test_no_choice_is_at_an_edge():
    picks = pd.concat(stored(study, "record-picks").astype(str) for study in STUDIES)
    at_end = picks[(picks["chosen"] == picks["first"]) | (picks["chosen"] == picks["last"])]
    is_closed = at_end["setting"].str.endswith(("reduct", "threshold", "likes", "ordinal"))
    assert set(at_end["chosen"][~is_closed]) <= {"0", "0.0", "all", "all rated"}
    shown = table_of(CHAPTER, "choices")
    assert len(shown) > 40
    assert "EDGE" not in shown.to_csv()


def test_the_studies_of_a_data_set_can_be_paired():
    facts = pd.concat(stored(study, "record-facts") for study in STUDIES)
    assert facts.groupby("set")["protocol"].nunique().tolist() == [1] * 5
    users = {}
    for study in STUDIES:
        for name, rows in stored(study, "record-users").groupby("set"):
            for heading in rows.filter(like=": "):
                own = rows["user"][rows[heading].notna()].to_numpy()
                assert np.array_equal(own, users.setdefault((name, heading.split(":")[0]), own))


@pytest.mark.parametrize("table", ["all-errors", "all-lists"])
def test_every_method_has_a_score_on_every_data_set(table):
    scores = table_of(CHAPTER, table)
    assert scores.shape[1] == 1 + 5
    assert scores.notna().all().all()
