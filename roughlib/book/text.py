"""Numbers as words, and other people's text kept as text, in Markdown and in CSV."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from roughlib.evaluation.intervals import Interval, formatted
from roughlib.paths import replacing

Formats = str | Mapping[str, str]  # a format for all decimals, or one for each column


def plain(text: object) -> str:
    """Markdown that shows `text` exactly as it is, on one line."""
    escaped = re.sub(r"[\\`*_{}\[\]<>#|~&!=]|^[-+%:]", r"\\\g<0>", " ".join(str(text).split()))
    # JupyterLab looks for maths after it has removed backslashes, but never across elements.
    return escaped.replace("$", r"<span>\$</span>")


def compare(interval: Interval, below: str, above: str, unclear: str) -> str:
    """The words for an interval that is below zero, above it, or on both sides."""
    return {-1: below, 1: above, 0: unclear}[interval.sign]


def listed(things: Iterable[object], empty: str = "none") -> str:
    """Things as in a sentence: "a, b and c"."""
    *rest, last = [str(thing) for thing in things] or [empty]
    return f"{', '.join(rest)} and {last}" if rest else last


def pipe_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Iterable[bool] = ()
) -> str:
    """A Markdown table of cells that are Markdown already. `right` marks right-aligned columns."""
    sides = ["right" if flag else "left" for flag in right]
    return tabulate(rows, header, "pipe", disable_numparse=True, colalign=sides or None)


def cells(
    frame: pd.DataFrame, formats: Formats, words: Callable[[Any], str] = str
) -> tuple[list[str], list[list[str]], list[bool]]:
    """A table's header and rows as text, and which columns hold numbers. `words` prints others."""
    frame = flat(frame)
    specs = [formats if isinstance(formats, str) else formats.get(n, ".3f") for n in frame]
    header = [" ".join(map(str, n)).strip() if isinstance(n, tuple) else n for n in frame]
    rows = [
        [_cell(value, spec, words) for value, spec in zip(row, specs)]
        for row in frame.itertuples(index=False)
    ]
    numeric = [any(map(_is_number, column)) for _, column in frame.items()]
    return [words(name) for name in header], rows, numeric


def to_csv(frame: pd.DataFrame, path: str | Path | None = None) -> str:
    """A table as CSV with six decimals, written to `path` if one is given.

    Text that a spreadsheet would run as a formula gets an apostrophe in front, and an interval
    becomes three columns.

    >>> from roughlib.book import to_csv
    >>> to_csv(pd.DataFrame({"title": ["=1+1"], "score": [0.5]})).splitlines()
    ['title,score', "'=1+1,0.500000"]
    """
    columns: dict[object, pd.Series] = {}
    for name, column in flat(frame).items():
        if column.dtype == object and any(isinstance(cell, Interval) for cell in column):
            ends = [cell if isinstance(cell, Interval) else (np.nan,) * 3 for cell in column]
            ends_named = [str(name), f"{name}, low", f"{name}, high"]
            columns |= dict(pd.DataFrame(ends, column.index, ends_named).items())
        else:
            columns[name] = column if column.dtype.kind in "biuf" else column.map(_inert)
    table = pd.DataFrame(columns).rename(columns=_inert)
    text: str = table.to_csv(index=False, float_format="%.6f", lineterminator="\n")
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
    return text


def flat(frame: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """The table with its index as columns, unless the index only counts the rows."""
    frame = pd.DataFrame(frame)
    if frame.index.names == [None]:
        counts = frame.index.dtype.kind == "i"
        return frame.reset_index(drop=True) if counts else frame.reset_index(names="")
    return frame.reset_index()


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Interval) and not isinstance(value, bool)


def _cell(value: Any, spec: str, words: Callable[[Any], str]) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value.mean if isinstance(value, Interval) else value) is True:
        return "–"
    if isinstance(value, Integral):
        return f"{value:,}" if abs(int(value)) > 9999 else str(value)
    if isinstance(value, Interval):
        return format(value, "+" + spec.lstrip("+")).replace(" to ", "\xa0to\xa0")  # unbroken
    return formatted(value, spec) if _is_number(value) else words(value)


def _inert(cell: object) -> object:
    if isinstance(cell, float):  # among text, where the CSV writer would not round it
        return cell if pd.isna(cell) else f"{cell:.6f}"
    if isinstance(cell, str) and re.match(r"\s*([=@]|[-+](?![\d.]+%?$))", cell):
        return "'" + cell
    return cell
