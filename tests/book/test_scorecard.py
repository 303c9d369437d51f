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
CLAIM |= {"tolerance": "it never falls"}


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


def test_a_claims_settings_are_parameters_of_its_chapter():
    for claim in claims.claims().values():
        declared = contents.parameters(contents.read(contents.locate(claim["chapter"])))
        assert set(claim.get("when", {})) <= set(declared)


@pytest.fixture
def typed(monkeypatch, tmp_path):
    """Judges Table 4 after a reader's edit to a copy of the real file. The values are stand-ins."""
    text = (claims.ROOT / "data/claims/cbcf.yml").read_text("utf-8")
    (tmp_path / "data/claims").mkdir(parents=True)
    monkeypatch.setattr(claims, "ROOT", tmp_path)
    entry = text[text.index("cbcf-class-sizes:") : text.index("cbcf-example:")]
    ours = {"l = 1": 1000.0, "l = 2": 100.0, "l = 3": 10.0, "l = 4": 1.0, "l = 5": 0.1}

    def judged(old, new):
        (tmp_path / "data/claims/cbcf.yml").write_text(re.sub(old, new, entry), "utf-8")
        claim = claims.claims.__wrapped__()["cbcf-class-sizes"]
        theirs = claims.in_words(claim, claim["published"])
        return theirs, *claims.judge(claim, ours, [], {"threshold": 3}).values()

    return judged


def test_a_claim_is_judged_once_its_blanks_are_filled(typed):
    theirs, ours, verdict = typed("^$", "")
    assert (theirs, verdict) == ("not available to us", "not checkable")
    assert ours.startswith("l = 1: 1,000.00; l = 2: 100.00")
    assert typed("l = 1:", "l = 1: 1040") == ("l = 1: 1,040", "l = 1: 1,000.0", "replicated")
    assert typed("l = 5:", "l = 5: 0")[2] == "replicated"
    assert typed("l = 2:", "l = 2: 110")[2] == "not replicated"
    assert typed(r"(l = \d:)", r"\1 10")[2] == "partly"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("l = 1:", "l = 1: 583,3", "published 'l = 1' must be a number, not '583,3'"),
        ("l = 1:", "l = 1: 48%", "must be a number, not '48%'"),
        ("l = 1:", "l = 1: .nan", "must be a number"),
        ("l = 1:", "l=1: 5", "must be one of l = 1, .*, not 'l=1'"),
        ("l = 1:", "l = 1:5", "not valid YAML"),
        ("l = 1:", "l = 2: 5", "'l = 2' appears twice"),
        ("  l = 5:", "l = 5: 5", "a field must be one of .*, not 'l = 5'"),
        ("  published", "  publised", "not 'publised'"),
        ("(?s)published.*l = 5:", "published: [9, 8]", "a line for each number"),
        ("(?s)published.*l = 5:", "published: 9 8", "a number for each of l = 1, l = 2"),
        ("(?s)published.*l = 5:", "published:", "published is missing"),
        ("tolerance: 0.5", "tolerance: 5%", "a tolerance must be a number"),
    ],
)
def test_a_mistyped_entry_is_refused_by_name(typed, old, new, message):
    with pytest.raises(ValueError, match=rf"cbcf\.yml(.|\n)*{message}"):
        typed(old, new)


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
    """The decimals, percentages and counts over ten in a text, without their signs."""
    return set(re.findall(r"\d+\.\d+|\d+(?=%)|(?<!of )\b\d\d+", text.replace(",", "")))


def agree(a, b):
    """Whether two printed numbers can be roundings of one."""
    decimals = min(len(each.partition(".")[2]) for each in (a, b))
    return abs(float(a) - float(b)) <= 0.51 * 10**-decimals


@pytest.mark.parametrize("id_", claims.claims())
def test_a_claims_first_link_shows_the_numbers_that_it_quotes(id_):
    def result(chapter, name):
        return results.find(contents.read(contents.locate(chapter)), name)

    claim = claims.claims()[id_]
    quoted = results.record(result(claim["chapter"], "verdicts"))["judged"][id_]["ours"]
    first = result(*claims.evidence(claim)[0])
    shown = numbers_in(results.record(first)["caption"] + results.content(first))
    assert [n for n in numbers_in(quoted) if not any(agree(n, each) for each in shown)] == []
