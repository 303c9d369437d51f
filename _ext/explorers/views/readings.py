"""A paper's results and verdicts under any combination of its open choices.

The state holds the chosen option of each choice. A result's key is the places of its options.
"""

from _ext.explorers.views.parts import (
    Element,
    bar,
    group,
    key,
    mark,
    pill,
    step,
    tag,
    track,
)

OPPOSITE = {"holds": "fails", "fails": "holds"}


def view(data: dict, state: dict) -> list[Element]:
    """The choices, and what they give."""
    result = result_of(data, state)
    starts = [
        tag("button", name, type="button", data_sets=chosen, aria_pressed=chosen == state)
        for name, chosen in data["marks"]
    ]
    choices = []
    for name, options in data["choices"]:
        pills = []
        for option in options:
            flag = flips(result, result_of(data, state | {name: option}))
            pills.append(pill("radio", name, option, option == state[name], option, flag))
        choices.append(group(name, pills))
    return [
        step(
            "Interpret the paper your way.",
            "Its text leaves these choices open. A dot marks an option that would turn a verdict.",
            group("Start from", starts),
            choices,
        ),
        step(
            "What follows.",
            "",
            [claim(data, state, i, verdict) for i, verdict in enumerate(result["verdicts"])],
            [number(*each) for each in zip(data["axes"], result["words"], result["places"])],
            key(
                ("own", "this interpretation"), ("rule.others", "the others"), ("star", "published")
            ),
        ),
    ]


def places_of(data: dict, chosen: dict) -> list[str]:
    """Which option of each choice was taken."""
    return [str(options.index(chosen[name])) for name, options in data["choices"]]


def result_of(data: dict, chosen: dict) -> dict:
    """What an interpretation gives."""
    return data["results"].get(",".join(places_of(data, chosen)), data["not_run"])


def flips(now: dict, then: dict) -> Element | None:
    """A flag for an option that leads to other verdicts."""
    if any(OPPOSITE.get(a) == b for a, b in zip(now["verdicts"], then["verdicts"])):
        return tag("span.dot.flips", role="img", aria_label="would turn a verdict")
    return None


def claim(data: dict, state: dict, i: int, verdict: str) -> Element:
    """A claim's verdict, and the shortest way to the opposite one."""
    chip = tag(f"span.chip.{verdict.replace(' ', '-')}", verdict)
    if verdict not in OPPOSITE:
        way = tag("small", "This interpretation leaves too little to judge.")
    elif chosen := nearest(data, state, i, OPPOSITE[verdict]):
        changes = len([name for name in chosen if chosen[name] != state[name]])
        words = f"Change {changes} {'choice' if changes == 1 else 'choices'}"
        way = tag("button", f"{words}, and it {OPPOSITE[verdict]}", type="button", data_sets=chosen)
    else:
        way = tag("small", f"It {OPPOSITE[verdict]} in no interpretation.")
    return tag("div.claim", tag("p", chip, " ", tag("span", data["claims"][i]), role="status"), way)


def nearest(data: dict, state: dict, i: int, verdict: str) -> dict | None:
    """The interpretation with that verdict on claim i which differs in the fewest choices."""
    here = places_of(data, state)
    found = [
        at.split(",") for at, each in data["results"].items() if each["verdicts"][i] == verdict
    ]
    if not found:
        return None
    best = min(found, key=lambda there: len([a for a, b in zip(here, there) if a != b]))
    return {name: options[int(at)] for (name, options), at in zip(data["choices"], best)}


def number(axis: dict, words: str, place: float | None) -> Element:
    """A number, among those of all the other interpretations."""
    marks = [bar("others", other - 0.3, other + 0.3) for other in axis["others"]]
    marks += [mark("star", at) for at in axis["stars"]]
    low, high = [tag("span", end, aria_hidden="true") for end in axis["ends"]]
    published = tag("span", f"published: {axis['published']}") if axis["stars"] else None
    return tag(
        "div.number",
        tag("p.value", tag("span", axis["name"]), tag("b", words), role="status"),
        track(marks, None if place is None else mark("dot.own", place)),
        tag("p.ends", low, published, high),
    )
