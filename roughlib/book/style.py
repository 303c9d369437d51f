"""One look for every figure: readable on a phone, in dark mode and without colour vision."""

from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from roughlib.evaluation.intervals import Interval

# The Okabe-Ito colours, with darker extras. Markers repeat what the colours say.
BLUE, RED, GREEN, PINK = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
AMBER, SKY, GREY, INDIGO, BROWN = "#E69F00", "#56B4E9", "#707070", "#332288", "#7A4B00"
METHODS = {
    "UBCF": (BLUE, "o"),
    "CBCF": (RED, "s"),
    "Heaviest raters": (AMBER, "^"),
    "Random candidates": (PINK, "v"),
    "Significance weighting": (SKY, "D"),
    "Per-item neighbours": (INDIGO, "P"),
    "Biases alone": (GREEN, "X"),
    "User's mean": (GREY, "p"),
    "KernelCF": (BROWN, "h"),
    "EASE": (INDIGO, "<"),
    "Most popular": (GREY, "d"),
    "UserKNN": (SKY, ">"),
    "ItemKNN for lists": (GREEN, "v"),
    "ItemKNN for ratings": (GREEN, "v"),
    "SVD++": (AMBER, "<"),
    "RP3beta": (PINK, "8"),
    "NRSTU": (RED, "s"),
    "RSTU": (BLUE, "o"),
    "Random": (GREY, "X"),
    "Kernel granules": (GREEN, "D"),
    "Crisp granules": (AMBER, "^"),
    "Ignoring the user": (PINK, "v"),
    "Supervised model": (INDIGO, "P"),
}
SETTINGS: Any = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, PINK, AMBER, SKY, INDIGO, BROWN]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "font.size": 11.5,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.markersize": 5,
    "savefig.dpi": 160,
    "savefig.facecolor": "white",
    "text.parse_math": False,  # a title such as "$5 *off*" is text
}


def panels(
    rows: int = 1, columns: int = 1, height: float = 3.6, **shared: Any
) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its axes. `shared` goes to matplotlib's `subplots`.

    From then on "C0" to "C7" are blue, red, green, pink, amber, sky, indigo and brown.
    """
    mpl.rcParams.update(SETTINGS)
    figure = Figure((6.4, height), SETTINGS["savefig.dpi"], layout="constrained")
    return figure, figure.subplots(rows, columns, **shared)


def look(method: str) -> dict[str, Any]:
    """A method's colour, marker and label, the same throughout the book."""
    colour, marker = METHODS[method]
    return {"color": colour, "marker": marker, "label": method}


def curves(axes: Axes, table: pd.DataFrame, x: str, y: str, **labels: Any) -> None:
    """A line for each value of the table's `method` column. `labels` go to `axes.set`."""
    for method, rows in table.groupby("method", sort=False):
        axes.plot(rows[x], rows[y], **look(method))
    axes.set(**labels)


def band(axes: Axes, x: Iterable[float], intervals: Iterable[Interval], **line: Any) -> None:
    """A line of differences inside its band of intervals, over a rule at zero."""
    x, (mean, low, high) = list(x), zip(*intervals)
    (drawn,) = axes.plot(x, mean, **line)
    axes.fill_between(x, low, high, color=drawn.get_color(), alpha=0.2, linewidth=0)
    axes.axhline(0, color="black", linewidth=1)


def legend(figure: Figure, columns: int = 3) -> None:
    """One legend above all panels, with each label once."""
    handles = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels())
    }
    figure.legend(
        handles.values(), handles, loc="outside upper center", ncols=columns, columnspacing=1.2
    )


def mark_published(axes: Axes, x: Any, y: Any, label: str = "Published") -> None:
    """Stars at a paper's values."""
    axes.plot(x, y, "*", ms=14, mfc="#ffffffa0", mec="black", label=label, zorder=5, clip_on=False)


def mark_chance(axes: Axes, level: float, vertical: bool = False, label: str = "Chance") -> None:
    """A dashed line at what guessing scores."""
    line = axes.axvline if vertical else axes.axhline
    line(level, color="black", linestyle="--", linewidth=1, label=label)
