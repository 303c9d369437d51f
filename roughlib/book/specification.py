"""The specification curve: one claim under each interpretation (Simonsohn et al., 2020)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from roughlib.book.chapter import Chapter
from roughlib.book.style import BLUE, RED, legend, panels
from roughlib.evaluation.intervals import Interval, formatted

VERDICTS = {True: (BLUE, "o", "Holds"), False: (RED, "x", "Does not")}


def specification_curve(
    chapter: Chapter,
    name: str,
    readings: pd.DataFrame,
    choices: Sequence[str],
    value: str,
    holds: str,
    claim: str,
    marks: Mapping[str, Mapping[str, Any]] | None = None,
    lines: Mapping[str, float | Sequence[float]] | None = None,
    log_beyond: float | None = None,
    **note: Any,
) -> str:
    """Show every interpretation in order of `value`, above its choices. Return the tally in words.

    `choices`, `value` (numbers or intervals) and `holds` (booleans) name columns of `readings`, and
    `claim` opens the caption. `marks` points out up to three rows, as {"Ours": {choice: option}}.
    `lines` are levels, as {"Published": [45, 50]}. The scale is logarithmic past ±`log_beyond`.
    `note` goes to `Chapter.figure`.
    """
    rows = readings[[*choices, value, holds]].sort_values(value, kind="stable", ignore_index=True)
    options = {choice: list(readings[choice].unique()) for choice in choices}
    below = 0.21 * sum(1 + len(each) for each in options.values())
    figure, (top, bottom) = panels(2, height=3.3 + below, sharex=True, height_ratios=[2.4, below])
    _draw_values(top, rows[value], rows[holds])
    _draw_choices(bottom, rows, options, holds)
    rows["Marked"] = ""
    for (label, chosen), marker in zip((marks or {}).items(), "Ds^"):
        for place in rows.index[(rows[list(chosen)] == pd.Series(chosen)).all(axis=1)]:
            rows.loc[place, "Marked"] = label
            height = _means(rows[value])[place]
            top.plot(place, height, marker, ms=11, mfc="none", mec="black", mew=1.6, label=label)
            bottom.axvline(place, color="black", linewidth=0.7)
    for (label, levels), dashes in zip((lines or {}).items(), ["--", ":", "-."]):
        for number, level in enumerate(np.atleast_1d(levels), 1):
            top.axhline(level, color="black", linestyle=dashes, linewidth=1, label=label)
            rows[label if number == 1 else f"{label} {number}"] = level
    top.set_title(value, loc="left")
    if log_beyond:
        top.set_yscale("symlog", linthresh=log_beyond)
        top.yaxis.set_major_formatter(lambda x, _: formatted(x, "g"))
        top.autoscale_view()
    bottom.set(xticks=[], xlabel=f"The {len(rows):,} interpretations, in order")
    legend(figure)
    found = f"It holds in {rows[holds].sum():,} of {len(rows):,} interpretations."
    caption = (
        f"{claim} {found} Each column is one, with its result above and its choices below. "
        "At the right is how often the claim holds with each option."
    )
    chapter.figure(name, figure, rows, caption, f"A specification curve. {claim} {found}", **note)
    return found


def _means(values: pd.Series) -> pd.Series:
    return values.map(lambda value: value.mean if isinstance(value, Interval) else value)


def _draw_values(axes: Axes, values: pd.Series, holds: pd.Series) -> None:
    for verdict, (colour, marker, label) in VERDICTS.items():
        own = values[holds == verdict]
        axes.plot(own.index, _means(own), marker, color=colour, ms=4, label=label)
        if len(own) and isinstance(own.iloc[0], Interval):
            _, low, high = zip(*own)
            axes.vlines(own.index, low, high, color=colour, alpha=0.3, linewidth=1)


def _draw_choices(axes: Axes, rows: pd.DataFrame, options: dict[str, list], holds: str) -> None:
    """A row of ticks for each option, under its choice's name."""
    labels: list[str] = []
    ticks = []
    beside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center"}
    for choice, each in options.items():
        axes.text(0, len(labels), choice, weight="bold", backgroundcolor="white", **beside)
        labels.append("")
        for option in each:
            own, y = rows[rows[choice] == option], len(labels)
            ticks += [(x, y, verdict) for x, verdict in own[holds].items()]
            axes.text(1.01, y, f"{own[holds].mean():.0%}", **beside)
            labels.append(str(option))
    for verdict, own in pd.DataFrame(ticks, columns=["x", "y", "holds"]).groupby("holds"):
        axes.plot(own["x"], own["y"], "|", ms=8, mew=1.5, color=VERDICTS[verdict][0], zorder=4)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(False)
