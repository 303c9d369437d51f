"""What ratings must satisfy: they are finite numbers, on one scale or else counts."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import Options, Refusal, listed, refuse

MAX_MAGNITUDE = 1e50  # products of squared ratings must stay finite, and above zero


def read(column: pd.Series, said: Options) -> tuple[np.ndarray, bool]:
    """The ratings, with NaN for those that are skipped, and whether they are counts."""
    found = values(column, said["not_rated"])
    levels, sizes = np.unique(found, return_counts=True)
    levels, sizes = levels[~np.isnan(levels)], sizes[~np.isnan(levels)]
    if len(levels) == 0:
        raise Refusal("there are no ratings.")
    scale = [] if said["scale"] is None else list(said["scale"])
    is_named = said["counts"] or names.is_a(column.name, "count")
    if not scale and (is_named or _has_tail(levels, sizes)):
        skip = skipping(said["not_rated"], plain(levels[levels < 0]))
        refuse(column, found < 0, "is no count.", [*skip, {"scale": plain(levels[[0, -1]])}])
        if levels[-1] == 0:
            raise Refusal("every count is 0, so there are no clicks.")
        return np.where(found > 0, found, np.nan), True  # a count of 0 is no click
    low, high = plain([min([levels[0], *scale]), max([levels[-1], *scale])])
    if max(-low, high) > MAX_MAGNITUDE or 0 < high - low < 1 / MAX_MAGNITUDE:
        limits = f"be within ±{MAX_MAGNITUDE:g}, and span at least {1 / MAX_MAGNITUDE:g}"
        raise Refusal(f"the ratings run from {low:g} to {high:g}. Rescale them to {limits}.")
    odd = levels[(levels < scale[0]) | (levels > scale[1])] if scale else _apart(levels, sizes)
    problem = "is outside the scale" if scale else "stands apart from the rest"
    problem += f". Correct {listed(plain(odd))}, or say whether to skip or to keep such values."
    keep: list[Options] = [{"scale": (low, high)}]
    if not scale and low >= 0 and high > 10:
        keep.append({"counts": True})
    refuse(column, np.isin(found, odd), problem, skipping(said["not_rated"], plain(odd)) + keep)
    if not scale and names.is_unnamed(column.name):
        refuse(column, found > 100, "is high for a rating, and no header says what it is.", keep)
    return found, False


def _has_tail(levels: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether ten different values are over ten times the median, zeros apart, as among counts."""
    total = np.cumsum(sizes * (levels > 0))
    median = levels[np.searchsorted(total, total[-1] / 2)]
    return bool(levels[0] >= 0 and np.sum(levels > 10 * median) >= 10)


def markers(not_rated: Any) -> list[Any]:
    """The option `not_rated` as a list."""
    found = list(not_rated) if pd.api.types.is_list_like(not_rated) else [not_rated]
    if not all(marker is None or np.isscalar(marker) for marker in found):
        raise Refusal(f"not_rated must be a number, a word or a list of them, not {not_rated}.")
    return [] if not_rated is None else found


def spellings(not_rated: Any) -> set[str]:
    """The markers as folded words, to compare with cells."""
    return {cells.fold(cells.clean(marker)) for marker in markers(not_rated)}


def skipping(not_rated: Any, more: Iterable[Any]) -> list[Options]:
    """The option that skips these markers too, if they are few."""
    skip = [*markers(not_rated), *more]
    return [{"not_rated": skip[0] if len(skip) == 1 else skip}] if len(skip) <= 12 else []


def plain(numbers: Iterable[float]) -> tuple[float, ...]:
    """Numbers as one would type them."""
    return tuple(int(n) if n % 1 == 0 and abs(n) < 1e15 else float(n) for n in numbers)


def values(column: pd.Series, not_rated: Any) -> np.ndarray:
    """The ratings as floats. Unless `not_rated` is None, marked cells and gaps become NaN."""
    found = cells.numbers(column)
    if np.isnan(found).all() and cells.among(column, cells.YES | cells.NO | cells.GAPS).all():
        found = cells.truths(column)
    bad = ~np.isfinite(found)
    if not_rated is not None:
        words = spellings(not_rated)
        found[bad | np.isin(found, [cells.number(word) for word in words])] = np.nan
        bad[bad] = ~cells.among(column[bad], cells.GAPS | words)
    odd = cells.distinct(column[bad])[1]
    # Many words, or words with digits, are ratings: to skip them would be bad advice.
    if len(odd) > 3 or bad.all() or re.search(r"\d(?!!)|★", "".join(odd)):
        refuse(column, bad, "is not a finite number. Write every rating as a plain number.")
    refuse(column, bad, "is not a finite number. Correct or skip it.", skipping(not_rated, odd))
    return found


def _apart(levels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The values that may mean "not rated": those far off, a few negative ones, or many zeros."""
    magnitudes = np.unique(abs(levels[levels != 0]))
    if len(magnitudes) > 1:
        at = np.diff(magnitudes).argmax()  # the widest gap
        below, above = magnitudes[at : at + 2]
        is_rare_nine = levels[-1] == 9 and 10 * sizes[-1] <= sizes.sum()
        is_scale = at >= 4 or is_rare_nine  # so that a narrower gap tells
        if above > 5 * max(below, 2) or (is_scale and above >= 1.8 * max(below, 5)):
            low = abs(levels) < above
            rest = ~low if np.sum(~low) > 2 * np.sum(low) else low  # markers are few
            return np.union1d(levels[~rest], _apart(levels[rest], sizes[rest]))
    negative = levels[levels < 0]
    are_few = 0 < len(negative) <= 3 and levels[0] % 1 == 0 and sizes.sum() >= 10
    are_codes = levels[0] in (-1, -9) or are_few
    if are_codes and levels[0] != -levels[-1] and np.sum(levels >= 0) > 2:
        return negative
    has_many_zeros = levels[0] == 0 and len(levels) > 2 and sizes[0] >= max(10, 2 * sizes[1:].max())
    return levels[: int(has_many_zeros)]
