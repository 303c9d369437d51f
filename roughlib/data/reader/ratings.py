"""What ratings must satisfy: they are finite numbers, on one scale or else counts."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import cells
from roughlib.data.reader.refusals import Reading, Refusal, listed, refuse

MAX_MAGNITUDE = 1e50  # products of squared ratings must stay finite, and above zero


def values(column: pd.Series, not_rated: list[Any] | None) -> np.ndarray:
    """The ratings as floats. Unless `not_rated` is None, marked cells and gaps become NaN."""
    found = cells.numbers(column)
    if np.isnan(found).all() and cells.among(column, cells.YES | cells.NO | cells.GAPS).all():
        found = cells.truths(column)
    bad = ~np.isfinite(found)
    if not_rated is not None:
        markers = cells.folded(not_rated)
        found[bad | np.isin(found, [cells.number(word) for word in markers])] = np.nan
        bad[bad] = ~cells.among(column[bad], cells.GAPS | markers)
    words = cells.distinct(column[bad])[1]
    problem = "is not a finite number."
    # Many words, or words with digits, are ratings: to skip them would be bad advice.
    is_worded = len(words) > 3 or bad.all() or re.search(r"\d(?!!)|[★☆⭐*]", "".join(words))
    if bad[0] and not bad[3:].any() and cells.fold(words[0]) not in cells.GAPS and not bad.all():
        refuse(column, bad, f"{problem} If it is in a further header row, delete that row.")
    if is_worded:
        refuse(column, bad, f"{problem} Write every rating as a plain number.")
    refuse(column, bad, f"{problem} Correct or skip it.", skipping(not_rated, words))
    return found


def check_scale(column: pd.Series, found: np.ndarray, scale: Any, not_rated: Any) -> None:
    """Refuse ratings outside a declared scale or, with none, those that leave it in doubt."""
    levels, sizes = np.unique(found[~np.isnan(found)], return_counts=True)
    low, high = plain([min([levels[0], *(scale or ())]), max([levels[-1], *(scale or ())])])
    if max(-low, high) > MAX_MAGNITUDE or 0 < high - low < 1 / MAX_MAGNITUDE:
        limits = f"be within ±{MAX_MAGNITUDE:g}, and span at least {1 / MAX_MAGNITUDE:g}"
        raise Refusal(f"the ratings run from {low:g} to {high:g}. Rescale them to {limits}.")
    keep: list[Reading] = [{"scale": (low, high)}]
    if scale:
        odd, problem = levels[(levels < scale[0]) | (levels > scale[1])], "is outside the scale."
    else:
        odd, problem = _doubted(levels, sizes)
        keep += [{"counts": True}] if low >= 0 and (high > 10 or "counts" in problem) else []
    skip = skipping(not_rated, plain(odd)) if len(odd) <= 4 or low < 0 else []
    problem += f" Correct {listed(plain(odd))}, or say whether to skip or to keep such values."
    refuse(column, np.isin(found, odd), problem, skip + keep)


def _doubted(levels: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, str]:
    """The values that may be no ratings, and why. `sizes` says how common each level is."""
    if len(markers := _markers(levels)):
        return markers, "stands apart from the rest."
    zero = np.flatnonzero(levels[:-1] == 0)
    if (sizes[zero] > 1.5 * sizes[zero + 1] + 3).any():
        return levels[zero], "is far commoner than the next value up, and may mean not rated."
    is_high = levels >= (levels[0] + levels[-1]) / 2
    if sizes[is_high].sum() < sizes.sum() / 10:
        problem = "is one of the few values that reach the middle of the scale, as among counts."
        return levels[is_high], problem
    return levels[:0], ""


def _markers(levels: np.ndarray) -> np.ndarray:
    """The values that may mean "not rated": those far off, or a few negative ones."""
    magnitudes = np.unique(abs(levels[levels != 0]))
    if len(magnitudes) > 1:
        at = np.diff(magnitudes).argmax()  # the widest gap
        below, above = magnitudes[at : at + 2]
        is_scale = at >= 3  # above four levels, a narrower gap tells, as that from 5 to 9
        if above > 5 * max(below, 2) or (is_scale and above >= 1.8 * max(below, 5)):
            is_far = abs(levels) >= above
            return np.union1d(levels[is_far], _markers(levels[~is_far]))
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
