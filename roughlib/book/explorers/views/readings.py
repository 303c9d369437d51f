"""A paper's results and verdicts under any combination of its open choices."""

from roughlib.book.explorers.views.parts import (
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


def view(data: dict, state: dict) -> list[Element]:
    """The choices, and what they give. The state holds the chosen option of each choice."""
    result = result_of(data, state)
    starts = [
        tag(
            "button",
            name,
            type="button",
            data_sets=chosen,
            aria_pressed=str(chosen == state).lower(),
        )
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
            "Read the paper your way.",
            "Its text leaves each of these choices open.",
            group("Start from", starts),
            choices,
            key(("flips", "this one change would alter a verdict")),
        ),
        step(
            "What follows.",
            "Each number is shown among those of all the readings.",
            outcome(data, result),
        ),
    ]


def result_of(data: dict, chosen: dict) -> dict:
    """What a reading gives."""
    places = [str(options.index(chosen[name])) for name, options in data["choices"]]
    return data["results"].get(",".join(places), data["not_run"])


def flips(now: dict, then: dict) -> Element | None:
    """A flag for an option that leads to other verdicts."""
    if any({a, b} == {"holds", "fails"} for a, b in zip(now["verdicts"], then["verdicts"])):
        return tag("span.dot.flips", role="img", aria_label="would alter a verdict")
    return None


def outcome(data: dict, result: dict) -> list[object]:
    """Each verdict, and each number among those of all other readings."""
    verdicts, numbers = [], []
    for claim, verdict in zip(data["claims"], result["verdicts"]):
        chip = tag(f"span.chip.{verdict.replace(' ', '-')}", verdict)
        verdicts.append(tag("p.claim", chip, " ", tag("span", claim), role="status"))
    for axis, words, place in zip(data["axes"], result["words"], result["places"]):
        marks = [bar("others", other - 0.3, other + 0.3) for other in axis["others"]]
        marks += [mark("star", at) for at in axis["published"]]
        here = None if place is None else mark("dot.own", place)
        ends = tag("p.ends", [tag("span", end) for end in axis["ends"]], aria_hidden="true")
        value = tag("p.value", tag("span", axis["name"]), tag("b", words), role="status")
        numbers.append(tag("div.number", value, track(marks, here), ends))
    legend = key(("own", "this reading"), ("rule.others", "the others"), ("star", "published"))
    return [verdicts, numbers, legend]
