"""The scorecard: every claim, with the verdict that its chapter computed."""

from collections import Counter

from roughlib.book import claims, results
from roughlib.book.claims import Claim, in_words
from roughlib.book.site import Site
from roughlib.book.text import pipe_table, plain

HEADINGS = {
    claims.REPLICATED: "Cite it for this",
    claims.PARTLY: "Cite this with care",
    claims.NOT_REPLICATED: "We could not confirm this",
    claims.NOT_CHECKABLE: "Our copy lacks the numbers",
    claims.DOES_NOT_APPLY: "This build used other parameters",
}


def brief(site: Site, paper: str) -> str:
    """A paper's main claims grouped by verdict, each a link to its evidence, and a tally of all."""
    rows, parts = _judged(site, paper), []
    tally = Counter(row["verdict"] for row in rows)
    total = ", ".join(f"{tally[verdict]} {verdict}" for verdict in HEADINGS if tally[verdict])
    footer = f"[All {len(rows)} claims](/chapters/scorecard.md): {total}."
    rows = [row for row in rows if row.get("headline")]
    for verdict, heading in HEADINGS.items():
        if lines := [f"- {_evidence(r, r['claim'])}" for r in rows if r["verdict"] == verdict]:
            parts += [f"{_badge(verdict)} **{heading}**", "{.claims}\n" + "\n".join(lines)]
    return "\n\n".join([*parts, footer])


def full(site: Site, paper: str) -> str:
    """A paper's claims as a table."""
    cells = [
        [
            f"**{plain(row['claim'])}**<br>Section {row['section']} · {_evidence(row, 'Evidence')}",
            f"*Published:* {plain(in_words(row, row['published']))}<br>"
            f"*Ours:* {plain(row['ours'])}",
            f"*Tolerance:* {_tolerance(row)}. {plain(row.get('why', ''))}",
            _badge(row["verdict"]),
        ]
        for row in _judged(site, paper)
    ]
    return "{.scorecard}\n" + pipe_table(["Claim", "Result", "Test", "Verdict"], cells)


def _judged(site: Site, paper: str) -> list[Claim]:
    return [
        claim
        | results.record(results.find(site.notebooks[claim["chapter"]], "verdicts"))["judged"][id_]
        for id_, claim in claims.claims().items()
        if claim["paper"] == paper
    ]


def _tolerance(claim: Claim) -> str:
    tolerance = claim.get("tolerance", "none")
    return plain(tolerance.rstrip(".")) if isinstance(tolerance, str) else f"±{tolerance:g}"


def _evidence(claim: Claim, words: str) -> str:
    return f"[{plain(words)}](#{claim['chapter']}-{claim['evidence']})"


def _badge(verdict: str) -> str:
    return f'<span class="verdict {verdict.replace(" ", "-")}">{verdict}</span>'
