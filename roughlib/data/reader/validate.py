"""What ratings must satisfy: real ids, finite values on one scale, and one rating for a pair."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data.reader import names, parse
from roughlib.data.reader.refusals import doubt, listed, refuse

DUPLICATES = ("latest", "first", "last", "mean")
MAX_MAGNITUDE = 1e50  # products of squared ratings must stay finite, and above zero
_NO_IDS = ["", "-", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!"]
_FOOTER = r"(?i)(grand )?totals?:?|sum|average|mean|# .*|\(\d+ rows\)"
_FLOAT = re.compile(r"\d{1,15}\.0+|\d(\.\d+)?[eE]\+\d+")  # 7 as pandas and NumPy may save it


def ids(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Which of the column's distinct ids each row has, and those ids as they were given."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    if found.dtype == int and "file" not in column.attrs:
        return codes, found
    words = [*map(parse.clean, found.tolist())]
    for bad, problem in (
        ([word in _NO_IDS for word in words], "is not an id. Fill it in, or delete the row."),
        ([*map(_is_rounded, words)], "is an id that was rounded. Export the ids as text."),
    ):
        refuse(column, any(bad) and np.array(bad)[codes], problem)
    if "file" not in column.attrs:  # pandas makes floats of a column that once had a gap
        whole = found.dtype.kind == "f" and (found % 1 == 0).all()
        return codes, found.astype(int) if whole else pd.Index(found.tolist(), tupleize_cols=False)
    if str(column.name) in words:
        refuse(column, column == column.name, "repeats the header. Delete or rename it.")
    is_footer = re.fullmatch(_FOOTER, words[-1]) and codes.argmax() == len(codes) - 1
    refuse(column[-1:], is_footer, "is a footer, not an id. Delete the row.")
    same, found = pd.factorize(pd.Index(as_written(words)))
    return same[codes], found


def as_written(words: list[str]) -> list[str]:
    """A file's ids, changed only if every one is a whole number that was saved as a float."""
    if all(_FLOAT.fullmatch(word) and float(word) % 1 == 0 for word in words):
        return [f"{float(word):.0f}" for word in words]
    return [parse.fold(word) if word.isdecimal() else word for word in words]  # full-width digits


def _is_rounded(id_: str) -> bool:
    """Whether an id is a long number that has lost its last digits, as 9.78044E+12 has."""
    parts = "+" in id_ and re.fullmatch(r"\d[.,]?(\d*)[eE]\+(\d+)", id_)
    return bool(parts and int(parts[2]) > max(7, min(len(parts[1]), 14)))


def markers(not_rated: Any) -> list[Any]:
    """The option `not_rated` as a list."""
    several = isinstance(not_rated, list | tuple | set | np.ndarray)
    found = [] if not_rated is None else list(not_rated) if several else [not_rated]
    if not all(marker is None or np.isscalar(marker) for marker in found):
        raise ValueError(f"not_rated must be a number, a word or a list of them, not {not_rated}.")
    return found


def values(column: pd.Series, not_rated: Any) -> np.ndarray:
    """The ratings as floats. Unless `not_rated` is None, marked cells and gaps become NaN."""
    found, words = parse.numbers(column), [*map(parse.clean, markers(not_rated))]
    bad = ~np.isfinite(found)
    if not_rated is not None:
        odd = column[bad]
        found[bad | np.isin(found, [parse.number(word) for word in words])] = np.nan
        bad[bad] = ~parse.gaps(odd) & ~parse.text(odd).isin(words).to_numpy()
    odd = parse.distinct(column[bad])[1] if bad.any() else []
    # Many words, or words with digits, are ratings: to skip them would be bad advice.
    if len(odd) > 3 or bad.all() or re.search(r"\d(?!!)|★", "".join(odd)):
        refuse(column, bad, "is not a finite number. Write every rating as a plain number.")
    refuse(column, bad, "is not a finite number. Correct or skip it.", _skipping(not_rated, odd))
    return found


def _skipping(not_rated: Any, more: Iterable[Any]) -> list[dict[str, Any]]:
    """The option that skips these markers too, if they are few."""
    skip = [*markers(not_rated), *more]
    return [{"not_rated": skip[0] if len(skip) == 1 else skip}] if len(skip) <= 12 else []


def check_scale(column: pd.Series, ratings: np.ndarray, scale: Any, not_rated: Any) -> bool:
    """Refuse ratings outside the declared `scale` or, with none, ratings that stand `apart`.

    The result says whether they are counts, which have no scale.
    """
    levels = tally(ratings)
    if levels.empty:
        raise ValueError("There are no ratings.")
    low, high = levels.index[[0, -1]]
    are_counts = low >= 0 and names.is_a(names.COUNTS, column.name)
    if scale is None:
        odd, problem = plain([] if are_counts else apart(levels)), "stands apart from the rest"
    else:
        if np.shape(scale) != (2,):
            raise ValueError(f"scale must be the lowest and the highest rating, not {scale!r}.")
        checks.number("The bottom of the scale", scale[0])
        checks.number("The top of the scale", scale[1], scale[0])
        odd = plain(level for level in levels.index if not scale[0] <= level <= scale[1])
        low, high, problem = min(low, scale[0]), max(high, scale[1]), "is outside the scale"
    if odd:
        problem += f". Correct {listed(odd)}, or say whether to skip or to keep such values."
        readings = [*_skipping(not_rated, odd), {"scale": plain([low, high])}]
        refuse(column, np.isin(ratings, odd), problem, readings)
    if max(-low, high) > MAX_MAGNITUDE or 0 < high - low < 1 / MAX_MAGNITUDE:
        limits = f"be within ±{MAX_MAGNITUDE:g}, and span at least {1 / MAX_MAGNITUDE:g}"
        raise ValueError(f"the ratings run from {low:g} to {high:g}. Rescale them to {limits}.")
    return bool(scale is None and low < high and (are_counts or _is_long_tailed(levels)))


def tally(ratings: np.ndarray) -> pd.Series:
    """How often each value occurs, in the order of the values."""
    levels, counts = np.unique(ratings, return_counts=True)
    return pd.Series(counts, levels)[~np.isnan(levels)]


def plain(numbers: Iterable[float]) -> tuple[float, ...]:
    """Numbers as one would type them."""
    return tuple(int(n) if n % 1 == 0 and abs(n) < 1e15 else float(n) for n in numbers)


def apart(tallied: pd.Series) -> list[float]:
    """The values that seem not to be on the scale of the rest, such as a 99 or a -1 among 1 to 10.

    The scale starts as the middle of the distinct values, and takes in any value that is nearer
    to it than it is long. Ten ratings are needed to judge.
    """
    levels, counts = tallied.index.to_numpy(), tallied.to_numpy()
    if counts.sum() < 10 or len(levels) < 3:
        return []
    usual = levels[counts > 1]  # slips of the finger seldom recur
    if len(usual) < 3 or counts[counts > 1].sum() < 0.9 * counts.sum():
        usual = levels
    middle = np.median(usual)
    on = abs(levels - middle) <= 3.5 * np.median(abs(usual - middle))
    while True:
        low, high = levels[on][[0, -1]]
        near = (levels > low - (high - low)) & (levels < high + (high - low))
        if near.sum() <= on.sum():
            break
        on = near
    if _is_long_tailed(tallied[on & (levels >= 0)]):
        on |= levels > high  # counts have no top
    if high <= 10:
        on |= (levels >= 0) & (levels < low)  # one star may be rare, but it is no marker
    negative = levels[levels < 0]
    if len(negative) <= 2 < len(levels) - len(negative) and (negative % 1 == 0).all():
        on &= (levels >= 0) | (levels[0] == -high)  # unless the scale is symmetric
    on |= (levels % 1 != 0) & (counts > counts.sum() / 50)  # markers are whole, and slips are rare
    return list(levels[~on])


def _is_long_tailed(tallied: pd.Series) -> bool:
    """Whether the values are like counts of plays: mostly small, with a few far larger."""
    levels, counts = tallied.index.to_numpy(), tallied.to_numpy()
    if counts.sum() < 10 or levels[0] < 0:
        return False
    top, counts = levels[-1], np.where(levels > 0, counts, 0)
    small, large = counts[levels < top / 5].sum(), counts[levels >= top / 2].sum()
    return small > counts.sum() / 2 and large < counts.sum() / 5


def settle(
    named: Any, users: np.ndarray, items: np.ndarray, ratings: np.ndarray, times: Any, rule: str
) -> np.ndarray:
    """The ratings with one left for each pair, and NaN for the others.

    `named` is the user's and the item's column. `times` is a Series, None, or a doubt in words.
    """
    pairs = users * (items.max() + 1) + items
    ordered = pairs[~np.isnan(ratings)]
    ordered.sort()  # far leaner than hashing every pair
    if not len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        return ratings
    is_repeated = pd.Series(pairs).isin(repeated).to_numpy() & ~np.isnan(ratings)
    rows = pd.DataFrame({"pair": pairs, "rating": ratings}, copy=False)[is_repeated]
    rows["time"] = times if isinstance(times, pd.Series) else np.nan
    if rule == "mean":
        rows["rating"] = rows.groupby("pair")["rating"].transform("mean")
    if rule in ("latest", "mean"):
        rows = rows[~(rows["time"] < rows.groupby("pair")["time"].transform("max"))]
        rows = rows.drop_duplicates(["pair", "rating"])
        if len(twice := rows["pair"][rows["pair"].duplicated()]):
            both, lines = rows["rating"][rows["pair"] == twice.iloc[0]][:2], named[0].index
            user, item = (parse.clean(column.iloc[both.index[0]]) for column in named)
            first, second = (f"{r:g} ({lines.name or 'row'} {lines[at]})" for at, r in both.items())
            problem = f"user {user!r} rated item {item!r} both {first} and {second}, and times are"
            readings = [{"duplicates": other} for other in DUPLICATES[1:]]
            refusal = doubt(f"{problem} equal, missing or ambiguous.", readings)
            raise ValueError(f"{refusal}\nAlso, {times}") if isinstance(times, str) else refusal
    kept = rows.drop_duplicates("pair", keep="last" if rule == "last" else "first")
    ratings = np.where(is_repeated, np.nan, ratings)
    ratings[kept.index] = kept["rating"]
    return ratings
