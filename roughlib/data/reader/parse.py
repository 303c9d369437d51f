"""What a column's cells say: text, numbers, yes or no, dates. Each distinct cell is read once."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from roughlib.data.reader.refusals import refuse

GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-", "\\n"}
TRUTHS = dict.fromkeys(["true", "yes", "y", "1", "1.0"], 1)
TRUTHS |= dict.fromkeys(["false", "no", "n", "0", "0.0"], 0)
DATE = r"(\d{1,4}|[A-Za-z]{3,9})[-/. ]+\w{1,9}[-/., ]+\d{1,4}([T ]\d\d?:.*)?"
_NUMBER = r"[+-]?(?:[1-9]\d{{0,2}}(?:[{0} ']\d{{3}})+|\d+|(?=[{1}]\d))(?:[{1}]\d*)?(?:e[+-]?\d+)?"
_UNIT = re.compile(r"([$€£¥]?) ?([-+.,' \d]*\d) ?((?:(?:/|out of) ?\d+ ?)?[a-z%€★]*?)s?")


def clean(cell: Any) -> str:
    """A cell as text. A gap is empty, and 7.0 is 7."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return f"{cell:.0f}" if -1e15 < cell < 1e15 else f"{cell:.14E}"  # a sheet keeps 15 digits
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
        column = column.map(_flat)
    codes, words = distinct(column)
    return pd.Series(np.array(words, object)[codes], column.index, object, column.name)


def _flat(cell: Any) -> Any:
    if isinstance(cell, list | tuple | set | np.ndarray):
        return "|".join(map(clean, cell))
    return str(cell) if isinstance(cell, dict) else cell


def number(word: str, point: str = ".") -> float:
    """The number that a word spells with this decimal mark, or NaN."""
    word, thousands = fold(word).replace("−", "-"), "," if point == "." else "."
    if not re.fullmatch(_NUMBER.format(thousands, point), word):
        return np.nan
    return float(re.sub(f"[{thousands} ']", "", word).replace(",", "."))


def any_number(word: str) -> float:
    """The number that a word spells with either decimal mark, or NaN."""
    return np.fmax(number(word), number(word, ","))


def is_number(word: str) -> bool:
    """Whether a word is a number, with either decimal mark."""
    return not np.isnan(any_number(word))


def numeric(table: pd.DataFrame) -> list[Any]:
    """The columns in which one of the first cells starts as a number does, or is true or false."""
    start = r"(?i)\W?\d|(true|false|yes|no)$"
    return [name for name in table if text(table[name][:200]).str.match(start).any()]


def numbers(column: pd.Series) -> np.ndarray:
    """The column as floats, with NaN for any cell that is not a number.

    The whole column settles whether a comma is the decimal mark. A unit that every cell has, as
    in `$5`, `4 stars` or `4/5`, is dropped.
    """
    if is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan, copy=True)
    codes, words = distinct(column)
    with suppress(ValueError):  # Python alone would read 1_0 as 10
        return np.array([word.replace("_", "?") or "nan" for word in words], float)[codes]
    words = _without_unit(words)
    point = np.array([number(word, ".") for word in words])
    comma = np.array([number(word, ",") for word in words])
    needs_point = ~np.isnan(point) & np.isnan(comma)  # as 1.5 does
    needs_comma = ~np.isnan(comma) & np.isnan(point)  # as 1,5 does
    if needs_point.any() == needs_comma.any() and any("," in word for word in words):
        refuse(
            column,
            ((point < comma) | (point > comma))[codes],  # as for 1,500
            "is ambiguous: in this column a comma may mark decimals or thousands. Write the "
            "numbers with a decimal point and no thousands separator.",
        )
    return np.where(needs_point, point, comma)[codes] if needs_comma.any() else point[codes]


def _without_unit(words: list[str]) -> list[str]:
    """The words without their unit, if all that have a digit have the same one."""
    amounts, units = {}, set()
    for word in words:
        if parts := _UNIT.fullmatch(fold(word)):
            currency, amounts[word], unit = parts.groups()
            units.add((currency, unit))
        elif re.search(r"\d", word):
            return words
    return [amounts.get(word, word) for word in words] if len(units) == 1 else words


def gaps(column: pd.Series) -> np.ndarray:
    """Which cells are empty, or say that there is no value."""
    if is_numeric_dtype(column):
        return column.isna().to_numpy()
    codes, words = distinct(column)
    return np.array([fold(word) in GAPS for word in words], bool)[codes]


def truths(column: pd.Series) -> np.ndarray:
    """The column as 1 for yes and 0 for no, with NaN for any other cell."""
    codes, words = distinct(column)
    return np.array([TRUTHS.get(fold(word), np.nan) for word in words], float)[codes]


def is_dated(column: pd.Series) -> bool:
    """Whether the column's cells are mostly dates."""
    words = text(column.dropna()[:200])
    return words[~gaps(words)].str.fullmatch(DATE).mean() > 0.8
