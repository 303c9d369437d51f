"""The claims of `data/claims`, whose README explains the fields, and their verdicts."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import yaml

from roughlib.book.contents import read_yaml
from roughlib.checks import choice, number
from roughlib.paths import ROOT

REPLICATED, PARTLY, NOT_REPLICATED = "replicated", "partly", "not replicated"
HOLDS, DOES_NOT_HOLD = "holds", "does not hold"  # where there is no experiment to replicate
INCONCLUSIVE, NOT_CHECKABLE, DOES_NOT_APPLY = "inconclusive", "not checkable", "does not apply"
EMPIRICAL, CONSTRUCTION, OURS = "empirical", "construction", "ours"
NEEDED = ["chapter", "section", "claim", "published", "tolerance", "evidence"]
FIELDS = [*NEEDED, "group", "unit", "relative", "why", "when", "checkable"]
Claim = dict[str, Any]


@cache
def claims() -> dict[str, Claim]:
    """Every claim by its id. `paper` is the name of the file that holds it."""
    found = {}
    for path in sorted((ROOT / "data" / "claims").glob("*.yml")):
        read_yaml(path)  # refuses a slip of syntax, or a key that is typed twice
        for id_, claim in yaml.safe_load(path.read_bytes()).items():
            where = f"In data/claims/{path.name}, {id_}:"
            _check(claim, where)
            found[id_] = {"group": EMPIRICAL, "paper": path.stem, "where": where} | claim
    return found


def _check(claim: Any, where: str) -> None:
    """Refuse a mistyped entry."""
    for field in claim if isinstance(claim, dict) else [claim]:
        choice(f"{where} a field", field, FIELDS)
    if missing := [field for field in NEEDED if claim.get(field) is None]:
        raise ValueError(f"{where} {missing[0]} is missing.")
    if isinstance(claim["published"], dict):
        for name, value in _known(claim["published"]).items():
            number(f"{where} the published {name!r}", value)
    elif not isinstance(claim["published"], str):
        raise ValueError(f"{where} published takes a line for each number, as `name: number`.")


def published(id_: str) -> Any:
    """What the paper reports for a claim: named numbers, or a phrase."""
    return claims()[id_]["published"]


def tolerance(id_: str) -> Any:
    """How far a result may be from a claim's published numbers, and still match them."""
    return claims()[id_]["tolerance"]


def evidence(claim: Claim) -> list[tuple[str, str]]:
    """The chapter and the name of each result that a claim rests on."""
    names = [claim["evidence"]] if isinstance(claim["evidence"], str) else claim["evidence"]
    places = [name.rpartition("/") for name in names]
    return [(chapter or claim["chapter"], name) for chapter, _, name in places]


def judge(
    claim: Claim,
    ours: Mapping[str, float] | str,
    checks: Sequence[bool],
    settings: Mapping[str, Any],
    verdict: str | None = None,
) -> dict[str, str]:
    """Our result in words, and its verdict. Numbers are checked against the claim's tolerance."""
    if not isinstance(ours, str):
        ours, checks = _compare(claim, ours)
    ours = re.sub(r"\bnan\b%?", "undefined", ours)  # as when no rule passes the thresholds
    changed = [
        f"{name} {settings[name]}, not {value}"
        for name, value in claim.get("when", {}).items()
        if settings.get(name, value) != value
    ]
    if changed:
        return {"ours": f"run with {'; '.join(changed)}", "verdict": DOES_NOT_APPLY}
    if not claim.get("checkable", True) or not _known(claim["published"]):
        return {"ours": ours, "verdict": NOT_CHECKABLE}
    if verdict is not None:
        return {"ours": ours, "verdict": verdict}
    if not len(checks):
        raise ValueError(f"A claim in words needs checks: {claim['claim']}")
    empirical = claim.get("group", EMPIRICAL) == EMPIRICAL
    yes, no = (REPLICATED, NOT_REPLICATED) if empirical else (HOLDS, DOES_NOT_HOLD)
    return {"ours": ours, "verdict": yes if all(checks) else PARTLY if any(checks) else no}


def _compare(claim: Claim, ours: Mapping[str, float]) -> tuple[str, list[bool]]:
    """Our numbers in words, and whether each published one is matched."""
    where, theirs = claim.get("where"), claim["published"]
    if not isinstance(theirs, dict):
        raise ValueError(f"{where} give published as a number for each of {', '.join(ours)}.")
    for name in theirs:
        choice(f"{where} a name under published", name, ours)
    margins = {"abs_tol": claim["tolerance"], "rel_tol": claim.get("relative", 0)}
    for margin in margins.values():
        number(f"{where} a tolerance", margin, 0)
    known = _known(theirs)
    # One decimal more than the paper gives, so that a near miss shows as one.
    decimals = 1 + max((len(f"{x:g}".partition(".")[2]) for x in known.values()), default=1)
    words = in_words(claim, {name: ours[name] for name in known or theirs}, f",.{decimals}f")
    return words, [math.isclose(ours[name], known[name], **margins) for name in known]


def _known(value: Any) -> Any:
    """Named numbers without the blanks, which stand for those that we lack."""
    return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value


def in_words(claim: Claim, value: Mapping[str, float] | str, spec: str = ",g") -> str:
    """A phrase as it is, or numbers with the claim's unit."""
    if isinstance(value, str):
        return value
    label = "{}: " if len(claim["published"]) > 1 else ""
    unit = claim.get("unit", "")
    words = [f"{label.format(name)}{x:{spec}}{unit}" for name, x in _known(value).items()]
    return "; ".join(words) or "not available to us"
