"""The scorecard: every claim, with the verdict that its chapter computed."""

import html
from collections import Counter

from docutils.nodes import make_id

from _ext.site import Site
from roughlib.book import claims, results
from roughlib.book.claims import Claim, in_words
from roughlib.book.page import CACHED
from roughlib.book.text import plain

GROUPS = {
    claims.EMPIRICAL: "The paper's empirical claims",
    claims.CONSTRUCTION: "True by construction",
    claims.OURS: "Our own questions",
}


def verdict(site: Site, id_: str) -> str:
    """The verdict on one claim."""
    return _judged(site, id_)["verdict"]


def full(site: Site, paper: str) -> str:
    """A paper's claims in their groups, each group with its own tally."""
    own = [_judged(site, id_) for id_, claim in claims.claims().items() if claim["paper"] == paper]
    parts = []
    for group, heading in GROUPS.items():
        if rows := [row for row in own if row["group"] == group]:
            parts += [
                f"### {heading}",
                f"{len(rows)} in all ({_tally(rows)}).",
                *map(_folded, rows),
            ]
    return "\n\n".join(parts)


def _judged(site: Site, id_: str) -> Claim:
    """A claim, with what its chapter found."""
    claim = claims.claims()[id_]
    verdicts = results.record(site.output(claim["chapter"], "verdicts"))
    if id_ not in verdicts["judged"]:
        raise ValueError(f"{claim['chapter']} gives no result for the claim {id_}.")
    return claim | verdicts["judged"][id_] | {"stored": verdicts.get("stored")}


def _folded(row: Claim) -> str:
    """A line with the claim and its verdict, which opens on the detail."""
    published = plain(in_words(row, row["published"]))
    links = " · ".join(f"{{numref}}`{label}`" for label in _labels(row))
    return f"""<details class="claim">
<summary><span>{html.escape(row["claim"])}</span> {_badge(row["verdict"])}</summary>

- **The paper (Section {row["section"]}):** {published}
- **Ours:** {plain(row["ours"])} {CACHED if row["stored"] else ""}
- **The test:** {_tolerance(row)}. {plain(row.get("why", ""))}
- **Evidence:** {links}

</details>"""


def _tally(rows: list[Claim]) -> str:
    counts = Counter(row["verdict"] for row in rows)
    return "; ".join(f"{verdict}: {count}" for verdict, count in counts.most_common())


def _tolerance(claim: Claim) -> str:
    if isinstance(tolerance := claim["tolerance"], str):
        return plain(tolerance.rstrip("."))
    return f"±{tolerance:g}" + (f", or ±{claim['relative']:.0%}" if "relative" in claim else "")


def _labels(claim: Claim) -> list[str]:
    return [f"{chapter}-{name}" for chapter, name in claims.evidence(claim)]


def _badge(verdict: str) -> str:
    return f'<span class="verdict {make_id(verdict)}">{verdict}</span>'
