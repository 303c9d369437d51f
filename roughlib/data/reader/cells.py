"""What a column's cells say: text, ids, numbers or times. Each distinct cell is read once."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable, is_numeric_dtype

from roughlib.data.reader import names
from roughlib.data.reader.refusals import Refusal, refuse

GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-", "\\n"}
YES, NO = {"true", "yes", "y", "1", "1.0"}, {"false", "no", "n", "0", "0.0"}
DATE = r"(\d{1,4}|[A-Za-z]{3,9})[-/. ]+(\d\d?|[A-Za-z]{3,9})[-/., ]+\d{1,4}([T ]\d\d?:.*)?"
_UNITS = r" [a-z]+|g|(/| out of )\d+| ?(?i:[%€]|min\w*\.?|kg|[cm]m|ml|[gmt]b|usd|eur|gbp)"
AMOUNT = rf"[$€£¥]? ?[-+−]?[\d.,' ]*\d([eE][-+]?\d+)?({_UNITS})?"
_NO_IDS = {"", "-", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!"}
_FLOAT = re.compile(r"\d{1,15}\.0+|\d(\.\d+)?[eE]\+\d+")  # 7, as pandas and NumPy may save it
_ROUNDED = re.compile(r"\d[.,]?\d*[eE]\+(0[89]|[1-9]\d+)")  # a long id, as in 9.78044E+12
_NUMBER = r"[+-]?(?:[1-9]\d{{0,2}}(?:[{0} ']\d{{3}})+|\d+|(?=[{1}]\d))(?:[{1}]\d*)?(?:e[+-]?\d+)?"
_UNIT = re.compile(r"([$€£¥]?) ?([-+.,' \d]*\d) ?((?:(?:/|out of) ?\d+ ?)?[a-z%€★]*?)s?")
_DAYS = ["%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %m %y", "%m %d %y", "%y %m %d"]
_DAYS += ["%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%b %d, %Y", "%B %d, %Y", "%m %d, %Y"]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S%z", " %I:%M %p", " %I:%M:%S %p", ", %H:%M"]
_MARKS = ["/", "-", ".", " ", ""]
_FORMATS = [day.replace(" ", mark) + clock for day in _DAYS for mark in _MARKS for clock in _CLOCKS]
_FORMATS = ["ISO8601", *_FORMATS, "%m.%Y", "%a %b %d %H:%M:%S %z %Y", "%a, %d %b %Y %H:%M:%S%z"]
# Dates that would be out of order as numbers: 31012020, 310120, 12.2015 and 2015.12.
_NO_NUMBER = r"\d{3,4}(19|20)\d\d(\d{4}|\d{6})?|(0[1-9]|[12]\d|3[01]){2}\d\d"
_NO_NUMBER += r"|\d\d?\.(19|20)\d\d?|(19|20)\d\d\.\d\d?"


def clean(cell: Any) -> str:
    """A cell as text. A gap is empty, 7.0 is 7, and a Python list is `a|b`."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return f"{cell:.0f}" if -1e15 < cell < 1e15 else f"{cell:.14E}"  # a sheet keeps 15 digits
    if isinstance(cell, list | tuple | set | np.ndarray):
        return "|".join(map(clean, cell))
    return "" if pd.isna(cell) is True else str(cell)


def fold(word: str) -> str:
    """What different spellings of one word have in common."""
    return unicodedata.normalize("NFKC", word).casefold().removesuffix(".")


def distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Which of the column's distinct cells each row has, and those cells as text."""
    if column.dtype == object and "file" not in column.attrs and not all(map(is_hashable, column)):
        column = column.map(clean)  # it may hold lists and dictionaries, as from JSON
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    return codes, [clean(cell) for cell in cells.tolist()]


def text(column: pd.Series) -> pd.Series:
    """The column as text."""
    codes, words = distinct(column)
    return pd.Series(np.array(words, object)[codes], column.index, object, column.name)


def among(column: pd.Series, wanted: Iterable[Any]) -> np.ndarray:
    """Which cells are one of these words or markers, in any spelling."""
    codes, words = distinct(column)
    folded = {fold(clean(word)) for word in wanted}
    return np.array([fold(word) in folded for word in words], bool)[codes]


def mostly(column: pd.Series, pattern: str) -> bool:
    """Whether at least half of the first cells that hold something fit a pattern."""
    top = column[:200] if column[:200].count() > 20 else column.dropna()[:200]
    words = [word for word in map(clean, top.tolist()) if word.lower() not in GAPS]
    return 2 * len([*filter(re.compile(pattern).fullmatch, words)]) >= len(words) > 0


def ids(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Which of the column's distinct ids each row has, and those ids as they were given."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    if found.dtype == int and "file" not in column.attrs:
        return codes, found
    words = [clean(id_) for id_ in found.tolist()]
    missing = np.array([word in _NO_IDS for word in words], bool)
    refuse(column, missing[codes], "is not an id. Fill it in, or delete all such rows.")
    rounded = np.array(["+" in word and bool(_ROUNDED.fullmatch(word)) for word in words], bool)
    refuse(column, rounded[codes], "is an id that was rounded. Export the ids as text.")
    if "file" not in column.attrs:  # pandas makes floats of a column that once had a gap
        whole = found.dtype.kind == "f" and (found % 1 == 0).all()
        return codes, found.astype(int) if whole else pd.Index(found.tolist(), tupleize_cols=False)
    if str(column.name) in words:
        refuse(column, column == column.name, "repeats the header. Delete or rename it.")
    is_footer = names.is_a(words[-1], "total") and codes.argmax() == len(codes) - 1
    refuse(column[-1:], is_footer, "is a footer, not an id. Delete the row.")
    if all(_FLOAT.fullmatch(word) and float(word) % 1 == 0 for word in words):
        words = [f"{float(word):.0f}" for word in words]
    same, found = pd.factorize(pd.Index([fold(w) if w.isdecimal() else w for w in words]))
    return same[codes], found


def number(word: str, point: str = ".") -> float:
    """The number that a word spells with this decimal mark, or NaN."""
    word, thousands = fold(word).replace("−", "-"), "," if point == "." else "."
    if not re.fullmatch(_NUMBER.format(thousands, point), word):
        return np.nan
    return float(re.sub(f"[{thousands} ']", "", word).replace(",", "."))


def is_number(word: str) -> bool:
    """Whether a word is a number, with either decimal mark."""
    return not (np.isnan(number(word)) and np.isnan(number(word, ",")))


def numbers(column: pd.Series) -> np.ndarray:
    """The column as floats, with NaN for any cell that is not a number.

    A unit that every cell has, as in `$5`, `4 stars` or `4/5`, is dropped.
    """
    if is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan, copy=True)
    codes, words = distinct(column)
    decimal = column.attrs.get("decimal")
    # A point is the decimal mark, unless 1.200 stands between semicolons or beside a 950.
    has_hundreds = any(len(word) == 3 and word.isdigit() for word in words)
    in_doubt = has_hundreds or column.attrs.get("separator") == ";"
    if not decimal and not (in_doubt and all(w[-4:-3] == "." for w in words if "." in w)):
        with suppress(ValueError):  # Python alone would read 1_0 as 10
            return np.array([word.replace("_", "?") or "nan" for word in words], float)[codes]
    parts = {word: _UNIT.fullmatch(fold(word)) for word in words if re.search(r"\d", word)}
    if len({part and part.group(1, 3) for part in parts.values()}) == 1:
        words = [part[2] if (part := parts.get(word)) else word for word in words]
    point, comma = (np.array([number(word, mark) for word in words]) for mark in ".,")
    needs_point = ~np.isnan(point) & np.isnan(comma)  # as 1.5 does
    needs_comma = ~np.isnan(comma) & np.isnan(point)  # as 1,5 does
    if not decimal and needs_point.any() == needs_comma.any():
        unsure = (comma < point) | (in_doubt & (point < comma))  # as 1,500 is
        problem = "is ambiguous: its mark may stand before decimals or between thousands."
        refuse(column, unsure[codes], problem, [{"decimal": "."}, {"decimal": ","}])
    by_comma = decimal == "," if decimal else needs_comma.any()
    return np.where(needs_comma | (by_comma & ~needs_point), comma, point)[codes]


def times(column: pd.Series, time_format: str | None) -> np.ndarray:
    """Numbers as they are, and dates in seconds. Dates must fit one format: 01/02/2024 fits two."""
    ways = {}
    if not (time_format or column.dtype.kind == "M" or mostly(column, _NO_NUMBER)):
        with suppress(ValueError, TypeError):
            ways = {"": (found := column.to_numpy(float, copy=True))}
        if not ways and mostly(column, r"\d+(,\d+)?"):  # the slow way knows gaps and commas
            found = numbers(column)
            ways = {"": found} if among(column[np.isnan(found)], GAPS).all() else {}
    if ways and (found > 1e11).any() and ((found > 1e9) & (found < 1e10)).any():
        raise Refusal(f"column {column.name!r} mixes seconds with smaller units.")
    ways = ways or _dates(column, [time_format] if time_format else _FORMATS)
    if not ways:
        raise Refusal(f"column {column.name!r} has unreadable times. Name their time_format=.")
    if len(ways) > 1:
        offers = [{"time_format": form} for form in ways]
        raise Refusal(f"column {column.name!r} has ambiguous times.", offers)
    return ways.popitem()[1]


def _dates(column: pd.Series, formats: list[str]) -> dict[str, np.ndarray]:
    """The seconds under each format that fits every cell, if they differ."""
    codes, words = distinct(column)
    words = [w.zfill(len(w) + len(w) % 2) if w.isdigit() else w for w in words]  # as 1012020 needs
    zoned = [word.replace(" UTC", "Z").replace(" GMT", "Z") for word in words]
    found = pd.Index(zoned, object).where([word.lower() not in GAPS for word in words])
    ways: dict[str, np.ndarray] = {}
    for form in formats:
        with suppress(ValueError):  # at the first cell that does not fit
            dates = pd.to_datetime(found, format=re.sub(" (UTC|GMT)$", "Z", form), utc=True)
            seconds = (dates - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy()[codes]
            if form == "ISO8601":
                return {form: seconds}
            if not any(np.array_equal(seconds, old, equal_nan=True) for old in ways.values()):
                ways[form] = seconds
    return ways
