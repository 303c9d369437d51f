"""What chapters hand to the explorers, and the programs that a page gets, without a browser."""

import ast
import json
import re
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import roughlib as rl
from _ext import explorers as extension
from _ext.explorers.views import covering, headline, readings, rules
from roughlib.book import explorers
from roughlib.evaluation.intervals import Interval

STUDENT = {"age": 24, "gender": "M", "occupation": "student"}


def texts(children):
    for child in filter(None, children):
        if isinstance(child, str):
            yield child
        else:
            yield from texts(child["children"] if isinstance(child, dict) else child)


def shown(module, packed, **changes):
    explorer = json.loads(packed)
    return "|".join(texts(module.view(explorer["data"], explorer["start"] | changes)))


@pytest.mark.parametrize("view", ["covering", "granules", "headline", "readings", "rules"])
def test_a_program_needs_no_library_and_defines_no_name_twice(view):
    tree = ast.parse(extension.program(f"{extension.VIEWS}.{view}") + extension.ENTRY)
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {node.module for node in imports} == {"browser", "javascript"}
    names = [node.name for node in tree.body if hasattr(node, "name")]
    for node in tree.body:
        for target in getattr(node, "targets", []):
            names += [ast.unparse(each) for each in getattr(target, "elts", [target])]
    assert Counter(names).most_common(1)[0][1] == 1, Counter(names).most_common(1)


def test_real_ratings_are_never_put_in_a_page(movielens):
    with pytest.raises(ValueError, match="publishes every rating"):
        explorers.covering(movielens, 3, 2, 3)


def errors(ks):
    """UBCF falls from 0.9 to 0.7, past CBCF at 0.8. In sample both are 0.2 lower."""
    rows = [("Published", "UBCF", 60, 0.6), ("Published", "CBCF", 60, 0.6)]
    for protocol, lower in [("In sample", 0.2), ("Five folds", 0)]:
        for k, ubcf in zip(ks, [0.9, 0.801, 0.7]):
            rows += [(protocol, "UBCF", k, ubcf - lower), (protocol, "CBCF", k, 0.8 - lower)]
    return pd.DataFrame(rows, columns=["protocol", "method", "k", "mae"])


def test_the_headline_says_what_its_numbers_say():
    packed = explorers.headline(errors([20, 60, 99]), everyone=99)
    assert "meets the published errors: the larger difference is 0.0010" in shown(headline, packed)
    hidden = shown(headline, packed, protocol="Five folds")
    assert "misses the published errors: the larger difference is 0.2010" in hidden
    assert "CBCF errs less from 20 to 60; UBCF at everyone." in hidden
    assert headline.crossings([0, 10], {"UBCF": [4, 0], "CBCF": [1, 1]}) == [(7.5, 1)]


def test_a_headline_without_the_papers_k_claims_no_match_and_no_crossing():
    text = shown(headline, explorers.headline(errors([30]), everyone=99))
    assert "CBCF errs less at 30." in text
    assert not any(phrase in text for phrase in ["published errors", "cross", "everyone"])


def test_readings_without_a_result_have_no_verdict():
    table = pd.DataFrame(
        [
            ("a", 0.5, Interval(2, 1, 3), True),
            ("a", 1.5, Interval(-2, -3, -1), False),
            ("b", 0.5, Interval(np.nan, np.nan, np.nan), False),
        ],
        columns=["x", "y", "gap", "wins"],
    )
    marks, claims = {"Ours": {"x": "a", "y": 0.5}}, {"It wins": ("gap", "wins")}
    packed = explorers.readings(table, marks, claims, {"gap": "+.0f"})
    assert "holds| |It wins|Change 1 choice, and it fails|gap|+2 (+1 to +3)" in shown(
        readings, packed
    )
    assert "fails| |It wins|Change 1 choice, and it holds|gap|−2 (−3 to −1)" in shown(
        readings, packed, y="1.5"
    )
    for y in ["0.5", "1.5"]:  # run with no result, and not run
        assert (
            "no result| |It wins|This interpretation leaves too little to judge.|gap|no result"
            in shown(readings, packed, x="b", y=y)
        )
    assert "no result" in shown(
        readings, explorers.readings(table[2:], {"B": {"x": "b"}}, claims, {"gap": "g"})
    )


def test_a_far_outlier_does_not_squash_the_other_readings():
    table = pd.DataFrame({"x": range(6), "error": [1, 2, 3, 4, 5, 1e6]})
    packed = explorers.readings(table, {"Ours": {"x": 2}}, {}, {"error": "g"}, {"error": 0})
    (axis,) = json.loads(packed)["data"]["axes"]
    assert axis["ends"] == ["0", "5 or more"]
    assert (axis["others"], axis["stars"], axis["published"]) == ([20, 40, 60, 80, 100], [0], "0")


def test_a_model_without_rules_says_so(movielens):
    model = rl.NRSTU(user_support=0.5).fit(movielens)
    assert "There is no positive rule" in shown(rules, explorers.rules(model, STUDENT))


def test_a_reason_covers_the_age_of_whoever_it_is_given_to(movielens):
    data = json.loads(explorers.rules(rl.NRSTU(confidence=0.45).fit(movielens), STUDENT))["data"]
    given = [
        (age, data["reasons"][str(rule)])
        for by_occupation in data["case_of"].values()
        for cases in by_occupation.values()
        for age, case in zip(data["ages"], cases)
        for rule, _ in data["cases"][case]["top"]
    ]
    assert given
    for age, reason in given:
        low, high = map(int, re.search(r"newcomers of (\d+) to (\d+)", reason).groups())
        assert low <= age <= high


def test_a_prediction_off_the_scale_widens_the_axis():
    fit = SimpleNamespace(ratings={"active": {1: 5}}, predict=lambda method, film: 7.8)
    table, *_ = covering.leak(fit, fit, 1, False)
    assert list(texts([table]))[:8] == [*"12345678"]
    assert f"left: {100 * (7.8 - 0.5) / 8:.2f}%" in json.dumps(table)


def test_text_cannot_leave_its_script():
    table = pd.DataFrame({"x": ["</script><!--"], "error": [1.0]})
    packed = explorers.readings(table, {"Ours": {"x": table.at[0, "x"]}}, {}, {"error": "g"})
    html = extension.around("", {"explorer": packed})
    assert (html.count("</script"), html.count("<!--")) == (1, 0)
