"""Granules, approximations and rules, for a few users who are known by their age."""

from _ext.explorers.views.parts import (
    Element,
    bar,
    commas,
    dot,
    group,
    key,
    mark,
    percent,
    pill,
    row,
    says,
    slider,
    step,
    tag,
    track,
)
from roughlib.definitions.nrstu import (
    Id,
    Sets,
    granules,
    image,
    large_granules,
    lower,
    rules,
    upper,
)

PAIRS = {"passes": "a rule", "weak": "too little confidence", "rare": "too little support"}


def view(data: dict, state: dict) -> list[Element]:
    """The approximations of a set of films, and the rules."""
    R: Sets = {user: set(films) for user, films in data["R"].items()}
    n = granules(data["users"], state["radius"])
    return [approximations_step(data, n, R, state), rules_step(data, n, R, state)]


def approximations_step(data: dict, n: Sets, R: Sets, state: dict) -> Element:
    """Each user's granule, what it likes, and how that stands to the set Y."""
    films, ages = list(data["items"]), {u: data["users"][u]["age"] for u in n}
    Y = {film for film in films if state[f"Y {film}"]}
    surely, possibly = lower(Y, n, R), upper(Y, n, R)
    low, high = min(ages.values()), max(ages.values())
    years = state["radius"] * (high - low)
    places = {u: percent(ages[u], low, high) for u in n}
    rows = []
    for u in n:
        reach = bar("reach", *[percent(ages[u] + side, low, high) for side in (-years, years)])
        members = [mark("dot" + membership(v == u, v in n[u]), places[v]) for v in n]
        granule = tag("td", track(reach, members), tag("span.unseen", commas(sorted(n[u]))))
        region = "positive" if u in surely else "boundary" if u in possibly else "negative"
        verdict = tag("td", tag(f"span.chip.{region}", region))
        rows.append(row(u, granule, like_cells(films, Y, R[u], image(n[u], R)), verdict))
    axis = track([mark("tick", percent(age, low, high), f"{age:g}") for age in (low, high)])
    names = [tag("th.inside" if film in Y else "th", film, scope="col") for film in films]
    return step(
        "Who is the audience of Y?",
        "A user's granule is everyone of about their age. Widen it, and the answer blurs.",
        slider(state, "radius", "Radius", f"{state['radius']:g}", min=0, max=1, step=0.025),
        group("Films in Y", [pill("checkbox", f"Y {film}", "", film in Y, film) for film in films]),
        tag(
            "table.granules",
            row("Age", tag("th", axis, scope="col", aria_label="Granule"), names, tag("td")),
            rows,
            aria_label="Each user's granule, and the films that it likes",
        ),
        key(("own", "own age or like"), ("hollow.own", "a neighbour's"), ("inside", "Y")),
        says(
            f"Granules reach {years:g} years either way.",
            f"Lower approximation (the granule likes only Y): {commas(sorted(surely))}.",
            f"Upper (it likes some of Y): {commas(sorted(possibly))}.",
            "Users in both are positive, those in one are boundary, and the rest negative.",
        ),
    )


def membership(is_centre: bool, is_member: bool) -> str:
    """How a user looks in another's row."""
    return ".own" if is_centre else ".hollow.own" if is_member else ".distant"


def like_cells(films: list[Id], Y: set[Id], own: set[Id], shared: set[Id]) -> list[Element]:
    """The films that a user likes, and those that only a neighbour does."""
    cells = []
    for film in films:
        shown = dot("own", "likes") if film in own else dot("hollow.own", "a neighbour likes")
        cells.append(tag("td.inside" if film in Y else "td", shown if film in shared else None))
    return cells


def rules_step(data: dict, n: Sets, R: Sets, state: dict) -> Element:
    """The confidence of every pair of granules, and which pairs are rules."""
    radius, beta, least = state["radius"], state["confidence"], state["support"]
    n_films = granules(data["items"], radius)
    xs, ys = [large_granules(data[side], radius, least) for side in ("users", "items")]
    found = rules(xs, ys, R, beta)
    rows = []
    for x in n:
        cells = []
        for y, Y in n_films.items():
            look = "passes" if (x, y) in found else "weak" if x in xs and y in ys else "rare"
            share = f"{len(image(n[x], R) & Y)}/{len(Y)}"
            cells.append(tag(f"td.pair.{look}", share, tag("span.unseen", f" {PAIRS[look]}")))
        rows.append(tag("tr", granule_name(x, n, xs, "row"), cells))
    names = [granule_name(y, n_films, ys, "col") for y in n_films]
    words = f"Pairs with the support: {len(xs) * len(ys)}. Rules among them: {len(found)}."
    if found:
        x, y = min(found, key=lambda pair: (found[pair], pair))
        words += (
            f" One is n({x}) ⇒ n({y}): the granule of {commas(sorted(n[x]))} likes "
            f"{found[x, y]:.0%} of the films {commas(sorted(n_films[y]))}."
        )
    return step(
        "Which pairs are rules?",
        "Films have granules too, by their year. "
        "A cell is the share of one that a user's granule likes.",
        slider(state, "confidence", "Confidence, β", f"{beta:.0%}", min=0.05, max=1, step=0.05),
        slider(state, "support", "Support", f"{least:.0%}", min=0.05, max=1, step=0.05),
        tag("table.pairs", tag("tr", tag("td"), names), rows, aria_label="Confidences"),
        key(*PAIRS.items()),
        says(words),
    )


def granule_name(centre: Id, n: Sets, large: Sets, scope: str) -> Element:
    """A granule's name, above its members."""
    members = tag("small", " ".join(str(member) for member in sorted(n[centre])))
    return tag("th" if centre in large else "th.rare", f"n({centre})", members, scope=scope)
