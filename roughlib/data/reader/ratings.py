"""What ratings must satisfy: they are finite numbers, on one scale or else counts."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import Reading, Refusal, refuse

MAX_MAGNITUDE = 1e50  # products of squared ratings must stay finite, and above zero


def read(column: pd.Series, options: Any) -> tuple[np.ndarray, bool]:
    """The ratings, with NaN for those that are skipped, and whether they are counts."""
    found = values(column, options.not_rated)
    are_counts = not options.scale and (options.counts or names.is_a(column.name, "count"))
    if are_counts:
        skip = skipping(options.not_rated, plain(np.unique(found[found < 0])))
        refuse(column, found < 0, "is no count. Skip it, or name the scale= of ratings.", skip)
        found[found == 0] = np.nan  # a count of 0 is no click
    if np.isnan(found).all():
        raise Refusal("there are no ratings, or every count is 0.")
    if not are_counts:
        _check_scale(column, found, options)
    return found, are_counts


def markers(not_rated: Any) -> list[Any]:
    """The option `not_rated` as a list."""
    return pd.Series([not_rated], dtype=object).explode().dropna().tolist()


def values(column: pd.Series, not_rated: list[Any] | None) -> np.ndarray:
    """The ratings as floats. Unless `not_rated` is None, marked cells and gaps become NaN."""
    found = cells.numbers(column)
    if np.isnan(found).all() and cells.among(column, cells.YES | cells.NO | cells.GAPS).all():
        found = np.where(cells.among(column, cells.GAPS), np.nan, cells.among(column, cells.YES))
    bad = ~np.isfinite(found)
    if not_rated is not None:
        found[bad | np.isin(found, [cells.number(cells.clean(m)) for m in not_rated])] = np.nan
        bad[bad] = ~cells.among(column[bad], [*cells.GAPS, *not_rated])
    words = cells.distinct(column[bad])[1]
    # Many words, or words with digits, are ratings: to skip them would be bad advice.
    is_worded = len(words) > 3 or bad.all() or re.search(r"\d(?!!)|[★☆⭐*]", "".join(words))
    is_heading = bad[0] and not bad[3:].any() and cells.fold(words[0]) not in cells.GAPS
    problem = "is not a finite number. Write a plain number, or delete a further header."
    refuse(column, bad, problem, [] if is_worded or is_heading else skipping(not_rated, words))
    return found


def _check_scale(column: pd.Series, found: np.ndarray, options: Any) -> None:
    """Refuse ratings outside a declared scale or, with none, those that leave it in doubt."""
    levels, sizes = np.unique(found[~np.isnan(found)], return_counts=True)
    ends = [levels[0], levels[-1], *(options.scale or ())]
    low, high = plain([min(ends), max(ends)])
    if max(-low, high) > MAX_MAGNITUDE or 0 < high - low < 1 / MAX_MAGNITUDE:
        limits = f"be within ±{MAX_MAGNITUDE:g}, and span at least {1 / MAX_MAGNITUDE:g}"
        raise Refusal(f"the ratings run from {low:g} to {high:g}. Rescale them to {limits}.")
    odd, problem, may_skip = _doubted(levels, sizes, names.is_unnamed(column.name))
    if scale := options.scale:  # which settles every doubt
        odd, problem, may_skip = levels[levels.clip(*scale) != levels], "is outside the scale", True
    offers = skipping(options.not_rated, plain(odd)) if may_skip else []
    offers.append({"scale": (low, high)})
    if low >= 0 and not options.scale and (high > 10 or not may_skip):
        offers.append({"counts": True})
    refuse(column, np.isin(found, odd), f"{problem}. Correct it, or say what it is.", offers)


def _doubted(levels: np.ndarray, sizes: np.ndarray, unnamed: bool) -> tuple[np.ndarray, str, bool]:
    """The values that may be no ratings, why, and whether they may mean "not rated"."""
    if levels[0] == 0 and len(levels) > 1 and sizes[0] > max(5, 1.5 * sizes[1] + 3):
        return levels[:1], "is far commoner than the next value up", True
    apart = _apart(levels)
    rest = ~np.isin(levels, apart)
    is_high = rest & (levels >= (levels[rest][0] + levels[rest][-1]) / 2)
    if sizes[is_high].sum() < sizes[rest].sum() / 10:
        return levels[is_high], "is one of very few that reach the middle of the scale", False
    if len(apart) or not unnamed:
        return apart, "stands apart from the rest", True
    return levels[levels > 100], "is high for a rating, and no header says what it is", False


def _apart(levels: np.ndarray) -> np.ndarray:
    """The values that may mean "not rated": those far off, or a few negative ones."""
    magnitudes = np.unique(abs(levels[levels != 0]))
    if len(magnitudes) > 1:
        at = np.diff(magnitudes).argmax()  # the widest gap
        below, above = magnitudes[at : at + 2]
        is_scale = at >= 3  # above four levels, a narrower gap tells, as that from 5 to 9
        if above > 5 * max(below, 2) or (is_scale and above >= 1.8 * max(below, 5)):
            is_low = abs(levels) < above
            is_odd = is_low if np.sum(~is_low) > 2 * np.sum(is_low) else ~is_low  # markers are few
            return np.union1d(levels[is_odd], _apart(levels[~is_odd]))
    negative = levels[levels < 0]
    are_codes = levels[0] in (-1, -9) or (len(negative) <= 3 and levels[0] % 1 == 0)
    is_lopsided = levels[0] != -levels[-1] and np.sum(levels >= 0) > 2
    return negative if are_codes and is_lopsided else levels[:0]


def skipping(not_rated: list[Any] | None, more: Iterable[Any]) -> list[Reading]:
    """The option that skips these markers too, if they are few."""
    skip = [*(not_rated or []), *more]
    return [{"not_rated": skip[0] if len(skip) == 1 else skip}] if len(skip) <= 12 else []


def plain(numbers: Iterable[float]) -> tuple[float, ...]:
    """Numbers as one would type them."""
    return tuple(int(n) if n % 1 == 0 and abs(n) < 1e15 else float(n) for n in numbers)
