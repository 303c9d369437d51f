"""What ratings must satisfy: real ids, finite values, and one rating for a pair."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import parse
from roughlib.data.reader.refusals import doubt, refuse

DUPLICATES = ("latest", "first", "last", "mean")
_NO_IDS = ["", "-", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!"]
_FOOTER = r"(?i)(grand )?totals?:?|sum|average|mean|# .*|\(\d+ rows\)"
_FLOAT = re.compile(r"\d{1,15}\.0+|\d(\.\d+)?[eE]\+\d+")  # 7 as pandas and NumPy may save it


def ids(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Which of the column's distinct ids each row has, and those ids as they were given."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    if found.dtype == int and "file" not in column.attrs:
        return codes, found
    words = [parse.clean(id_) for id_ in found.tolist()]
    missing = np.array([word in _NO_IDS for word in words], bool)
    refuse(column, missing[codes], "is not an id. Fill it in, or delete the row.")
    rounded = np.array([_is_rounded(word) for word in words], bool)
    refuse(column, rounded[codes], "is an id that was rounded. Export the ids as text.")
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
    parts = re.fullmatch(r"\d[.,]?(\d*)[eE]\+(\d+)", id_) if "+" in id_ else None
    if parts is None:
        return False
    decimals, exponent = len(parts[1]), int(parts[2])
    return exponent > 7 and exponent > min(decimals, 14)  # a float keeps 15 digits


def markers(not_rated: Any) -> list[Any]:
    """The option `not_rated` as a list."""
    if not_rated is None:
        return []
    several = isinstance(not_rated, list | tuple | set | np.ndarray)
    found = list(not_rated) if several else [not_rated]
    if not all(marker is None or np.isscalar(marker) for marker in found):
        raise ValueError(f"not_rated must be a number, a word or a list of them, not {not_rated}.")
    return found


def values(column: pd.Series, not_rated: Any) -> np.ndarray:
    """The ratings as floats. Unless `not_rated` is None, marked cells and gaps become NaN."""
    found = parse.numbers(column)
    words = [parse.clean(marker) for marker in markers(not_rated)]
    bad = ~np.isfinite(found)
    if bad.all():
        truths = parse.truths(column)
        if np.array_equal(np.isnan(truths), parse.gaps(column)):  # only yes and no, for 1 and 0
            found, bad = truths, np.isnan(truths)
    if not_rated is not None:
        found[bad | np.isin(found, [parse.number(word) for word in words])] = np.nan
        cells = column[bad]
        bad[bad] = ~parse.gaps(cells) & ~parse.text(cells).isin(words).to_numpy()
    if bad.any():
        _, odd = parse.distinct(column[bad])
        # Many words, or words with digits, are ratings: to skip them would be bad advice.
        if len(odd) > 3 or bad.all() or re.search(r"\d(?!!)|★", "".join(odd)):
            refuse(column, bad, "is not a finite number. Write every rating as a plain number.")
        refuse(column, bad, "is not a finite number. Correct or skip it.", skipping(not_rated, odd))
    return found


def skipping(not_rated: Any, more: Iterable[Any]) -> list[dict[str, Any]]:
    """The option that skips these markers too, if they are few."""
    skip = [*markers(not_rated), *more]
    if len(skip) > 12:
        return []
    return [{"not_rated": skip[0] if len(skip) == 1 else skip}]


def settle(
    users: np.ndarray, items: np.ndarray, ratings: np.ndarray, times: Any, rule: str
) -> tuple[np.ndarray, list[int]]:
    """The ratings with one left for each pair, and NaN for the others.

    If the rule cannot choose between two rows, their positions come with the ratings.
    """
    pairs, rated = users * (items.max() + 1) + items, ~np.isnan(ratings)
    ordered = pairs[rated]
    ordered.sort()  # far leaner than hashing every pair
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated) == 0:
        return ratings, []
    is_repeated = rated & pd.Series(pairs).isin(repeated).to_numpy()
    rows = pd.DataFrame({"pair": pairs, "rating": ratings}, copy=False)[is_repeated]
    if rule == "mean":
        rows["rating"] = rows.groupby("pair")["rating"].transform("mean")
    if rule in ("latest", "mean") and times is not None:
        latest = times[is_repeated].groupby(rows["pair"]).transform("max")
        rows = rows[~(times[is_repeated] < latest)]  # a row with no time stays
    if rule == "latest":
        rows = rows.drop_duplicates()
        unsettled = rows["pair"][rows["pair"].duplicated()]
        if len(unsettled):
            return ratings, rows.index[rows["pair"] == unsettled.iloc[0]][:2].tolist()
    kept = rows.drop_duplicates("pair", keep="last" if rule == "last" else "first")
    ratings = np.where(is_repeated, np.nan, ratings)
    ratings[kept.index] = kept["rating"]
    return ratings, []


def clash(user: pd.Series, item: pd.Series, ratings: np.ndarray, time_doubt: str) -> ValueError:
    """The error for two rows that give one pair different ratings."""
    place = user.index.name or "row"
    first, second = (f"{rating:g} ({place} {at})" for at, rating in zip(user.index, ratings))
    problem = (
        f"user {parse.clean(user.iloc[0])!r} rated item {parse.clean(item.iloc[0])!r} both {first} "
        f"and {second}, and times are equal, missing or ambiguous."
    )
    error = doubt(problem, [{"duplicates": rule} for rule in DUPLICATES[1:]])
    return ValueError(f"{error}\nAlso, {time_doubt}") if time_doubt else error
