import re
from itertools import product
from types import SimpleNamespace

import pandas as pd
import pytest

from _ext import scorecard
from roughlib.book import claims, contents, results, specification_curve
from roughlib.book.results import KEY
from roughlib.evaluation.intervals import Interval

CLAIM = {"chapter": "c", "section": "5", "published": "rises", "evidence": ["a", "other/b"]}


@pytest.fixture
def site(monkeypatch):
    """One claim of each group. All three pass their test."""
    stated = {
        group: CLAIM | {"group": group, "paper": "p", "claim": f"<{group}>"}
        for group in scorecard.GROUPS
    }
    monkeypatch.setattr(claims, "claims", lambda: stated)
    judged = {id_: claims.judge(claim, "it does", [True], {}) for id_, claim in stated.items()}
    output = {"metadata": {KEY: {"name": "verdicts", "judged": judged}}}
    return SimpleNamespace(output=lambda chapter, name: output)


def test_a_page_can_ask_for_a_claims_verdict(site):
    assert [scorecard.verdict(site, id_) for id_ in ("empirical", "ours")] == [
        "replicated",
        "holds",
    ]


def test_each_group_has_its_own_tally_and_each_claim_all_its_links(site):
    full = scorecard.full(site, "p")
    assert (full.count("(replicated: 1)"), full.count("(holds: 1)")) == (1, 2)
    assert full.count("{numref}`c-a` · {numref}`other-b`") == 3
    assert "&lt;ours&gt;" in full


def test_doubt_outranks_the_checks_but_not_other_settings():
    claim = CLAIM | {"when": {"l": 2}}
    assert claims.judge(claim, "", [True], {"l": 2}, "inconclusive")["verdict"] == "inconclusive"
    assert claims.judge(claim, "", [True], {"l": 3}, "inconclusive")["verdict"] == "does not apply"


def test_every_stated_claim_is_in_a_known_group():
    assert {claim["group"] for claim in claims.claims().values()} <= set(scorecard.GROUPS)


@pytest.fixture
def readings():
    return pd.DataFrame(product("xy", "uv", "pq"), columns=["A", "B", "C"])


def test_the_curve_keeps_what_it_draws(readings):
    readings["gain"] = [Interval(x, x - 1, x + 1) for x in range(8, 0, -1)]
    readings["holds"] = readings.A == "x"
    shown = []
    chapter = SimpleNamespace(figure=lambda name, figure, data, *_: shown.append(data))
    marks, lines = {"Ours": {"A": "x", "B": "u", "C": "q"}}, {"Published": [4, 5]}
    found = specification_curve(chapter, "n", readings, "ABC", "gain", "holds", "", marks, lines)
    assert found == "It holds in 4 of 8 interpretations."
    (data,) = shown
    assert [gain.mean for gain in data.gain] == [*range(1, 9)]
    assert data.index[data.Marked == "Ours"].tolist() == [6]
    assert data[["Published", "Published 2"]].iloc[0].tolist() == [4, 5]


def numbers_in(text):
    """The decimals and percentages of a text, without their signs."""
    return set(re.findall(r"\d+\.\d+|\d+(?=%)", text))


@pytest.mark.parametrize("id_", claims.claims())
def test_a_claims_links_land_on_the_numbers_that_it_quotes(id_):
    def result(chapter, name):
        return results.find(contents.read(contents.locate(chapter)), name)

    claim = claims.claims()[id_]
    quoted = results.record(result(claim["chapter"], "verdicts"))["judged"][id_]["ours"]
    outputs = [result(*place) for place in claims.evidence(claim)]
    shown = " ".join(results.record(o)["caption"] + results.content(o) for o in outputs)
    drawn = numbers_in(" ".join(results.record(o)["csv"] for o in outputs))
    for number in numbers_in(quoted) - numbers_in(shown):
        assert number in {f"{float(x):.{len(number.partition('.')[2])}f}" for x in drawn}
