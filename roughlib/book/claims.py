"""The claims, as `data/claims` states them, and the verdicts that results give.

A claim has a `chapter` that judges it, the paper's `section`, and the `claim` in our words. Its
`group` is "empirical" (the default), "construction" if it follows from the definitions, or "ours"
if the paper does not make it. `evidence` lists the tables and figures that hold its numbers: a
name in its own chapter, or "chapter/name". `published` holds named numbers (with an optional
`unit`) or a phrase. `tolerance` is an absolute difference or a test in words, and `why` defends it.
`when` lists the paper's settings. `checkable: false` marks a claim that our copy of the paper
cannot decide.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import yaml

from roughlib.paths import ROOT

REPLICATED, PARTLY, NOT_REPLICATED = "replicated", "partly", "not replicated"
HOLDS, DOES_NOT_HOLD = "holds", "does not hold"  # where there is no experiment to replicate
INCONCLUSIVE, NOT_CHECKABLE, DOES_NOT_APPLY = "inconclusive", "not checkable", "does not apply"
EMPIRICAL, CONSTRUCTION, OURS = "empirical", "construction", "ours"
Claim = dict[str, Any]


@cache
def claims() -> dict[str, Claim]:
    """Every claim by its id. `paper` is the name of the file that holds it."""
    return {
        id_: {"group": EMPIRICAL, "paper": path.stem} | claim
        for path in sorted((ROOT / "data" / "claims").glob("*.yml"))
        for id_, claim in yaml.safe_load(path.read_bytes()).items()
    }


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
        theirs = claim["published"]
        checks = [abs(ours[name] - theirs[name]) <= claim["tolerance"] for name in theirs]
        # One decimal more than the paper gives, so that a near miss shows as one.
        decimals = 1 + max(len(f"{value:g}".partition(".")[2]) for value in theirs.values())
        ours = in_words(claim, {name: ours[name] for name in theirs}, f",.{decimals}f")
    changed = [
        f"{name} {settings[name]}, not {value}"
        for name, value in claim.get("when", {}).items()
        if settings.get(name, value) != value
    ]
    if changed:
        return {"ours": f"run with {'; '.join(changed)}", "verdict": DOES_NOT_APPLY}
    if not claim.get("checkable", True):
        return {"ours": ours, "verdict": NOT_CHECKABLE}
    if verdict is not None:
        return {"ours": ours, "verdict": verdict}
    if not len(checks):
        raise ValueError(f"A claim in words needs checks: {claim['claim']}")
    empirical = claim.get("group", EMPIRICAL) == EMPIRICAL
    yes, no = (REPLICATED, NOT_REPLICATED) if empirical else (HOLDS, DOES_NOT_HOLD)
    return {"ours": ours, "verdict": yes if all(checks) else PARTLY if any(checks) else no}


def in_words(claim: Claim, value: Mapping[str, float] | float | str, spec: str = ",g") -> str:
    """A phrase as it is, or numbers with the claim's unit."""
    if isinstance(value, Mapping) and len(value) == 1:
        (value,) = value.values()
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {in_words(claim, each, spec)}" for name, each in value.items())
    return value if isinstance(value, str) else f"{value:{spec}}{claim.get('unit', '')}"
