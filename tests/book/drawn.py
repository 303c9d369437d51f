"""Whether a figure's data holds the numbers that the figure draws."""

import csv
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.lines import AxLine
from matplotlib.patches import StepPatch

from roughlib.book import Chapter, to_csv

GUIDE = "guide"  # the `gid` of a line or band that leads the eye, and shows no result


def check_figures() -> None:
    """From now on in this process, a chapter's figure fails if its data lacks what it draws."""
    show = Chapter.figure

    def checked(chapter, name, figure, data, *arguments, **note):
        show(chapter, name, figure, data, *arguments, **note)
        lacking = absent(figure, to_csv(data))
        assert not lacking, f"The data of the figure {name} lacks {lacking[:10]}."

    Chapter.figure = checked


def absent(figure: Figure, data: str) -> list[float]:
    """The numbers that a drawn figure shows and the CSV `data` lacks, in the units of their axis.

    Zero, and places along an axis of names, are not results. Text and colours are not read.
    """
    known = _floats([cell for row in csv.reader(data.splitlines()) for cell in row])
    known = np.unique([-np.inf, 0, np.inf, *known[np.isfinite(known)]])
    parts = [np.ma.compressed(values) for axes in figure.axes for values in _numbers(axes)]
    drawn = np.unique(np.concatenate([[], *parts]))
    drawn = drawn[np.isfinite(drawn)]
    above = np.searchsorted(known, drawn)
    distance = np.minimum(known[above] - drawn, drawn - known[above - 1])
    return drawn[distance > 1e-6 * (2 + abs(drawn))].round(6).tolist()  # a CSV has six decimals


def _numbers(axes: Axes) -> Iterator[Any]:
    if axes.get_label() == "<colorbar>":
        return
    units = [_unit(axes.xaxis), _unit(axes.yaxis)]
    for points, transform in _points(axes):
        on_axis = transform.contains_branch_seperately(axes.transData)  # a rule spans the other
        yield from (points[:, i] * units[i] for i in (0, 1) if on_axis[i] and len(points))
    for bars in axes.containers:
        if isinstance(bars, BarContainer):
            along = int(bars.orientation == "vertical")
            grounded = [bar.xy[along] == 0 for bar in bars]  # others may mean a length, or two ends
            yield np.asarray(bars.datavalues, float)[grounded] * units[along]
    for steps in axes.patches:
        if isinstance(steps, StepPatch):
            yield steps.get_data()[0] * units[steps.orientation == "vertical"]


def _points(axes: Axes) -> Iterator[tuple[Any, Any]]:
    """The points of each line, scatter, error bar and band, with the transform that places them."""
    for line in axes.lines:
        if line.get_gid() != GUIDE and not isinstance(line, AxLine):
            yield line.get_xydata(), line.get_transform()
    for group in axes.collections:
        if group.get_gid() == GUIDE:
            continue
        if isinstance(group, PathCollection):
            yield group.get_offsets(), group.get_offset_transform()
        elif isinstance(group, LineCollection | PolyCollection):
            yield from ((path.vertices, group.get_transform()) for path in group.get_paths())


def _unit(axis: Axis) -> float:
    """What a reader takes 1 on this axis for: 100 if 0.5 is labelled 50%. NaN if it has names."""
    if axis.get_scale() != "linear":
        return 1
    places = np.asarray(axis.get_majorticklocs())
    labels = map(str, axis.get_major_formatter().format_ticks(list(places)))
    values = _floats([label.replace("−", "-").replace(",", "").rstrip("%") for label in labels])
    for unit in (1, 100):
        if len(places) and np.isclose(values, unit * places, rtol=0.05).mean() > 0.5:
            return unit
    return np.nan


def _floats(texts: list[str]) -> np.ndarray:
    return pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").to_numpy(float)
