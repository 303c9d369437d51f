"""What a column's cells say: text, numbers, yes or no, times. Each distinct cell is read once."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-", "\\n"}
TRUTHS = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}
_NUMBER = r"[+-]?(?:[1-9]\d{{0,2}}(?:[{0} ']\d{{3}})+|\d+|(?=[{1}]\d))(?:[{1}]\d*)?(?:e[+-]?\d+)?"
_UNIT = re.compile(r"([$€£¥]?) ?([-+.,' \d]*\d) ?([a-z%€]*)")


@contextmanager
def named(source: object) -> Iterator[None]:
    """Put the name of the file or table before any complaint about it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None


def refuse(column: pd.Series, bad: Any, problem: str) -> None:
    """Raise for the first `bad` cell, if there is one, with its place and its content."""
    if np.any(bad):
        at = int(np.argmax(bad))
        cell = clean(column.iloc[at])
        raise ValueError(
            f"{column.index.name or 'row'} {column.index[at]}, column {column.name!r}: "
            f"{repr(cell[:60]) if cell else 'an empty cell'} {problem}"
        )


def clean(cell: Any) -> str:
    """A cell as text. A gap is empty, and 7.0 is 7."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) is True else str(cell)


def fold(word: str) -> str:
    """What different spellings of one word have in common."""
    return unicodedata.normalize("NFKC", word).casefold().removesuffix(".")


def distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Which of the column's distinct cells each row has, and those cells as text."""
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    return codes, [clean(cell) for cell in cells.tolist()]


def text(column: pd.Series) -> pd.Series:
    """The column as text. A cell that holds a Python list becomes `a|b`."""
    if column.dtype == object:
        listed = list | tuple | set | np.ndarray
        column = column.map(lambda c: "|".join(map(clean, c)) if isinstance(c, listed) else c)
    codes, words = distinct(column)
    return pd.Series(np.array(words, object)[codes], column.index, object, column.name)


def number(word: str, point: str = ".") -> float:
    """The number that a word spells with this decimal mark, or NaN."""
    word, thousands = fold(word).replace("−", "-"), ",."[point == ","]
    if not re.fullmatch(_NUMBER.format(thousands, point), word):
        return np.nan
    return float(re.sub(f"[{thousands} ']", "", word).replace(",", "."))


def is_number(word: str) -> bool:
    """Whether a word is a number, with either decimal mark."""
    return not (np.isnan(number(word)) and np.isnan(number(word, ",")))


def numbers(column: pd.Series) -> np.ndarray:
    """The column as floats, with NaN for any cell that is not a number.

    The whole column settles whether a comma is the decimal mark. A unit that every cell has, as
    in `$5` or `90 min`, is dropped.
    """
    if is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan, copy=True)
    codes, words = distinct(column)
    try:
        return np.array([word.replace("_", "?") or "nan" for word in words], float)[codes]
    except ValueError:
        parts = {word: _UNIT.fullmatch(fold(word)) for word in words if fold(word) not in GAPS}
    if len({part and (part[1], part[3]) for part in parts.values()}) == 1:
        words = [part[2] if (part := parts.get(word)) else word for word in words]
    point, comma = (np.array([number(word, mark) for word in words]) for mark in ".,")
    by_point, by_comma = np.isnan(comma) > np.isnan(point), np.isnan(point) > np.isnan(comma)
    if by_point.any() == by_comma.any() and any("," in word for word in words):
        refuse(
            column,
            ((point < comma) | (point > comma))[codes],
            "is ambiguous: in this column a comma may mark decimals or thousands. Write the "
            "numbers with a decimal point and no thousands separator.",
        )
    return np.where(by_point | ~by_comma.any(), point, comma)[codes]


def gaps(column: pd.Series) -> np.ndarray:
    """Which cells are empty, or say that there is no value."""
    if is_numeric_dtype(column):
        return column.isna().to_numpy()
    codes, words = distinct(column)
    return np.array([fold(word) in GAPS for word in words], bool)[codes]


def truths(column: pd.Series) -> np.ndarray:
    """The column as 1 for yes and 0 for no, with NaN for any other cell."""
    codes, words = distinct(column)
    meaning = TRUTHS | {"1": 1, "1.0": 1, "0": 0, "0.0": 0}
    return np.array([meaning.get(fold(word), np.nan) for word in words], float)[codes]


def times(column: pd.Series) -> list[np.ndarray]:
    """Each way to read the column as times, since 01/02/2024 has two. NaN where it cannot be."""
    present = ~gaps(column)
    if (np.isnan(values := numbers(column)) != present).all():
        return [values]
    words = text(column)
    readings = [pd.to_datetime(words, format="ISO8601", utc=True, errors="coerce")]
    if (readings[0].isna() & present).any():
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about the order
            readings = [
                pd.to_datetime(words, dayfirst=dayfirst, utc=True, errors="coerce")
                for dayfirst in (False, True)
            ]
    most = max(reading.count() for reading in readings)
    epoch = pd.Timestamp(0, tz="UTC")
    return [(r - epoch).dt.total_seconds().to_numpy() for r in readings if r.count() == most]
