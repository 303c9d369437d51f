"""The error of UBCF and CBCF against k, under each protocol."""

from _ext.explorers.views.parts import (
    Element,
    choice,
    key,
    percent,
    says,
    slider,
    step,
    tag,
)

METHODS = ["UBCF", "CBCF"]


def view(data: dict, state: dict) -> list[Element]:
    """The controls, the chart, and what it shows."""
    protocols, at = data["protocols"], state["k"]
    leaky, fair = list(protocols)[:2]
    shown = protocols[state["protocol"]]
    other = fair if state["protocol"] == leaky else leaky
    now, then = [
        " and ".join(f"{each['curves'][m][at]:.3f}" for m in METHODS)
        for each in (shown, protocols[other])
    ]
    sight, otherwise = ("visible", "hidden") if other == fair else ("hidden", "visible")
    return [
        step(
            "UBCF and CBCF on MovieLens 100K.",
            "Switch the protocol, then slide k to the right.",
            choice(state, "protocol", "Protocol", list(protocols)),
            slider(state, "k", "Neighbours, k", data["ks"][at], min=0, max=len(data["ks"]) - 1),
            key(*[(m, m) for m in METHODS], ("star", "published"), ("faint", other.lower())),
            chart(data, shown, protocols[other], at),
            says(
                f"With each rating {sight} while it is predicted, UBCF and CBCF err by {now}.",
                f"With it {otherwise} (the faint lines), they err by {then}.",
            ),
            says(against_the_paper(data, shown), who_leads(data["ks"], shown["curves"])),
        )
    ]


def against_the_paper(data: dict, shown: dict) -> str:
    """How near this protocol comes to the published errors."""
    at, published = data["published_at"], data["published"]
    if at is None:
        return ""
    gap = max(abs(shown["curves"][m][at] - published[m]) for m in METHODS)
    verdict = "meets" if gap < 0.005 else "misses"
    return (
        f"At the paper's k = {data['ks'][at]} this protocol {verdict} the published errors: "
        f"the larger difference is {gap:.4f}."
    )


def leaders(curves: dict) -> list[str]:
    """The method with the lower error at each k."""
    return [
        "UBCF" if u < c else "CBCF" if c < u else "Neither"
        for u, c in zip(curves["UBCF"], curves["CBCF"])
    ]


def who_leads(ks: list[str], curves: dict) -> str:
    """Each stretch of k in which one method has the lower error."""
    ahead = leaders(curves)
    starts = [i for i in range(len(ks)) if i == 0 or ahead[i] != ahead[i - 1]]
    stretches: list[str] = []
    for start, end in zip(starts, [*starts[1:], len(ks)]):
        span = f"from {ks[start]} to {ks[end - 1]}" if end - start > 1 else f"at {ks[start]}"
        stretches.append(f"{ahead[start]} {'' if stretches else 'errs less '}{span}")
    return f"{'; '.join(stretches)}."


def crossings(xs: list[float], curves: dict) -> list[tuple[float, float]]:
    """Where the two lines cross."""
    ubcf, found = curves["UBCF"], []
    gaps = [u - c for u, c in zip(ubcf, curves["CBCF"])]
    for i in range(len(xs) - 1):
        if gaps[i] * gaps[i + 1] < 0:
            t = gaps[i] / (gaps[i] - gaps[i + 1])
            found.append((xs[i] + t * (xs[i + 1] - xs[i]), ubcf[i] + t * (ubcf[i + 1] - ubcf[i])))
    return found


def chart(data: dict, shown: dict, other: dict, at: int) -> Element:
    """The curves of one protocol, over the faint ones of another."""
    xs, ticks, (low, high) = data["places"], data["ticks"], data["range"]

    def y(error: float) -> float:
        return 100 - percent(error, low, high)

    def line(look: str, errors: list[float]) -> Element:
        points = " L ".join(f"{x:.2f} {y(error):.2f}" for x, error in zip(xs, errors))
        return tag(f"path.{look}", d=f"M {points}")

    def point(look: str, x: float, error: float, words: str = "") -> Element:
        return tag(f"span.pin.{look}", words, style=f"left: {x:.2f}%; top: {y(error):.2f}%")

    lines = [line("grid", [tick] * len(xs)) for tick in ticks]
    lines += [line(f"faint.{m}", other["curves"][m]) for m in METHODS]
    lines += [line("level", [level] * len(xs)) for level in shown["levels"].values()]
    lines += [line(m, shown["curves"][m]) for m in METHODS]
    marks = [tag("span.pin.cursor", style=f"left: {xs[at]:.2f}%")]
    marks += [point("y-tick", 0, tick, f"{tick:.2f}") for tick in ticks]
    marks += [point("x-tick", xs[i], low, data["ks"][i]) for i in data["labelled"]]
    marks += [point("level", 100, level, name) for name, level in shown["levels"].items()]
    marks += [point("star", data["published_place"], data["published"][m]) for m in METHODS]
    marks += [point("crossing", *place, "they cross") for place in crossings(xs, shown["curves"])]
    marks += [point(f"dot.{m}", xs[at], shown["curves"][m][at]) for m in METHODS]
    return tag(
        "div.chart",
        tag("span.y-title", "Mean absolute error (lower is better)"),
        tag("svg", lines, viewBox="0 0 100 100", preserveAspectRatio="none"),
        marks,
        role="img",
        aria_label="Both methods' mean absolute error against the number of neighbours",
    )
