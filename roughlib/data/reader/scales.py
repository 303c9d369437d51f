"""Whether the ratings are on one scale, or are counts, which have none."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data.reader import names, validate
from roughlib.data.reader.refusals import listed, refuse

MAX_MAGNITUDE = 1e50  # products of squared ratings must stay finite, and above zero
ENOUGH = 10  # ratings, to show how far a scale reaches


def check(column: pd.Series, ratings: np.ndarray, scale: Any, not_rated: Any) -> bool:
    """Refuse ratings outside the declared `scale` or, with none, ratings that stand `apart`.

    The result says whether they are counts.
    """
    tallied = tally(ratings)
    if tallied.empty:
        raise ValueError("There are no ratings.")
    low, high = tallied.index[[0, -1]]
    are_counts = low >= 0 and names.is_a(names.COUNTS, column.name)
    if scale is None:
        odd = [] if are_counts else apart(tallied)
    else:
        if np.shape(scale) != (2,):
            raise ValueError(f"scale must be the lowest and the highest rating, not {scale!r}.")
        checks.number("The bottom of the scale", scale[0])
        checks.number("The top of the scale", scale[1], scale[0])
        odd = [level for level in tallied.index if not scale[0] <= level <= scale[1]]
        low, high = min(low, scale[0]), max(high, scale[1])
    if odd:
        problem = "stands apart from the rest" if scale is None else "is outside the scale"
        problem += f". Correct {listed(plain(odd))}, or say whether to skip or to keep such values."
        readings = [*validate.skipping(not_rated, plain(odd)), {"scale": plain([low, high])}]
        refuse(column, np.isin(ratings, odd), problem, readings)
    if max(-low, high) > MAX_MAGNITUDE or 0 < high - low < 1 / MAX_MAGNITUDE:
        limits = f"be within ±{MAX_MAGNITUDE:g}, and span at least {1 / MAX_MAGNITUDE:g}"
        raise ValueError(f"the ratings run from {low:g} to {high:g}. Rescale them to {limits}.")
    return bool(scale is None and low < high and (are_counts or _is_long_tailed(tallied)))


def tally(ratings: np.ndarray) -> pd.Series:
    """How often each value occurs, in the order of the values."""
    levels, counts = np.unique(ratings, return_counts=True)
    return pd.Series(counts, levels)[~np.isnan(levels)]


def plain(numbers: Iterable[float]) -> tuple[float, ...]:
    """Numbers as one would type them."""
    return tuple(int(n) if n % 1 == 0 and abs(n) < 1e15 else float(n) for n in numbers)


def apart(tallied: pd.Series) -> list[float]:
    """The values that seem not to be on the scale of the rest, as a 99 or a -1 among 1 to 10."""
    levels, counts = tallied.index.to_numpy(), tallied.to_numpy()
    if len(levels) < 3:
        return []
    on = _on_scale(levels, counts)
    low, high = levels[on][[0, -1]]
    if counts.sum() < ENOUGH:  # so few may well be far apart, but not tenfold
        on |= abs(levels) < 10 * max(-low, high, 1)
    if _is_long_tailed(tallied[on & (levels >= 0)]):
        on |= levels > high  # counts have no top
    # A poor rating may be rare, but it is no marker. Out of 100, a 0 or a 4 may well be a slip.
    if high <= 100:
        on |= (levels >= (0 if high <= 10 else 10)) & (levels < low)
    negative, rest = levels[levels < 0], levels[levels >= 0]
    are_few = len(negative) <= 3 and len(rest) > max(2, len(negative))
    is_telling = counts.sum() >= ENOUGH or list(negative) == [-1]
    if are_few and is_telling and np.all(negative % 1 == 0) and levels[0] != -high:
        on &= levels >= 0  # they are markers, and not the lower half of a symmetric scale
    on |= (levels % 1 != 0) & (counts > counts.sum() / 50)  # markers are whole, and slips are rare
    return list(levels[~on])


def _on_scale(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The middle values, which take in any other that is nearer to them than they span."""
    usual = levels[counts > 1]  # slips of the finger seldom recur
    if len(usual) < 3 or counts[counts > 1].sum() < 0.9 * counts.sum():
        usual = levels
    middle = np.median(usual)
    on = abs(levels - middle) <= 3.5 * np.median(abs(usual - middle))
    while True:
        low, high = levels[on][[0, -1]]
        near = (levels > low - (high - low)) & (levels < high + (high - low))
        if near.sum() <= on.sum():
            return on
        on = near


def _is_long_tailed(tallied: pd.Series) -> bool:
    """Whether the values are like counts of plays: mostly small, with a few far larger."""
    levels, counts = tallied.index.to_numpy(), tallied.to_numpy()
    if counts.sum() < ENOUGH or levels[0] < 0:
        return False
    top, counts = levels[-1], np.where(levels > 0, counts, 0)
    small, large = counts[levels < top / 5].sum(), counts[levels >= top / 2].sum()
    return small > counts.sum() / 2 and large < counts.sum() / 5
