"""The rules that fire for a new user, and the films that they give."""

from _ext.explorers.views.parts import (
    Element,
    bar,
    choice,
    key,
    menu,
    percent,
    row,
    says,
    slider,
    step,
    tag,
    track,
)


def view(data: dict, state: dict) -> list[Element]:
    """The user, their rules and their top 10. A case is shared by all with the same rules."""
    ages, by_occupation = data["ages"], data["case_of"][state["gender"]]
    by_age = [data["cases"][case] for case in by_occupation[state["occupation"]]]
    case = by_age[ages.index(state["age"])]
    served = [age for age, each in zip(ages, by_age) if each["fired"]]
    occupations = {
        name: name if any(data["cases"][c]["fired"] for c in set(cases)) else f"{name} (no rule)"
        for name, cases in by_occupation.items()
    }
    occupation = menu("occupation", occupations, state["occupation"], "Occupation")
    ends = [[percent(age + side, ages[0], ages[-1]) for side in (-0.5, 0.5)] for age in served]
    return [
        step(
            "Who has just signed up?",
            "Pick a new user, and see which of the real rules reach them.",
            choice(state, "gender", "Gender", list(data["case_of"])),
            tag("label.pills", tag("span", "Occupation"), occupation),
            slider(state, "age", "Age", str(state["age"]), min=ages[0], max=ages[-1]),
            tag("div.under-slider", track([bar("own", *pair) for pair in ends])),
            key(("own.square", "ages at which a rule fires")),
            says(fired_in_words(data, case, served)),
            fired(data, case) if case["fired"] else None,
        ),
        top(data, case),
    ]


def fired_in_words(data: dict, case: dict, served: list[int]) -> str:
    """How many rules fire, or why none does."""
    if not data["count"]:
        return "There is no positive rule at this chapter's settings."
    if case["fired"]:
        share = f"{case['fired']:,} of {data['count']:,}"
        return f"Rules that fire: {share}. Films that they give: {case['films']:,}."
    words = "No rule fires: this user is not within the radius of any rule's centre."
    return f"{words} Try {'an age that is marked' if served else 'another occupation or gender'}."


def fired(data: dict, case: dict) -> Element:
    """The rules that fire, by the kind of film that they give."""
    rows = []
    for kind, count, best in case["kinds"]:
        length = tag("td", track(bar("own", 0, 100 * best)))
        share = f"{round(100 * best)}%"  # Brython's ".0%" would round 62.5 up, unlike the reasons
        rows.append(row(kind, tag("td", f"{count:,}"), tag("td", share), length))
    names = [tag("th", "Rules", scope="col"), tag("th", "Best confidence", scope="col", colspan=2)]
    return tag("table.fired", row("Kind of film", names), rows, aria_label="Rules that fire")


def top(data: dict, case: dict) -> Element:
    """The list, with the rule that gives each run of films."""
    shown, place = [], 1
    for rule, films in case["top"]:
        titles = [tag("li", data["titles"][str(film)]) for film in films]
        shown += [
            tag("p.reason", "Because ", data["reasons"][str(rule)]),
            tag("ol", titles, start=place),
        ]
        place += len(films)
    return step(
        "The top 10.",
        "The paper's lists have no order. Ours go by the most confident rule, and then by "
        "a film's number of ratings, which flatters them.",
        shown or tag("p.reason", "No rule, so no film."),
    )
