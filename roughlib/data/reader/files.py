"""From a file to a table of cells, whatever its compression, encoding, separator and quotes."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from roughlib.data.reader import names
from roughlib.data.reader.refusals import LAYOUTS, Reading, Refusal, listed

MAX_BYTES = 2**30  # after unpacking
MAX_LONG_CELLS = 200_000_000  # of a text file with a row per rating
MAX_GRID_CELLS = 50_000_000  # of any other, which costs far more
MAX_COLUMNS = 20_000
HEAD = 200  # the rows that the separator and the header are judged by
QUOTES = ("doubled", "backslash", "text")
TOO_WIDE = f"Put quotes around any cell that holds the separator, or name separator=. {LAYOUTS}"
_UNPACK: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGE = (OSError, EOFError, RuntimeError, BadZipFile, zlib.error, lzma.LZMAError, CalamineError)
_OTHER_LAYOUT = rb"""(\xef\xbb\xbf)?[\s\[]*\{\s*["']|%%MatrixMarket|\d+:\r?\n"""


def grid(path: Path, table: str, form: Reading) -> tuple[pd.DataFrame, list[int]]:
    """The cells of the ratings', items' or users' file, and how many its first lines have."""
    try:
        data = _unpacked(path)
        if data.startswith((_ZIP, _XLS)):
            return _sheet(data, table, form["sheet"]), []
    except _DAMAGE as error:
        advice = "Unpack it with another program, or save or fetch it again."
        raise Refusal(f"it cannot be unpacked ({error}). {advice}") from None
    if re.match(_OTHER_LAYOUT, data):
        raise Refusal(f"JSON, Matrix Market and Netflix files are not read. {LAYOUTS}")
    allowed = [form["encoding"]] if form["encoding"] else ["utf-8", "windows-1252"]
    text = UnicodeDammit(data or b"\n", user_encodings=allowed)
    data, encoding = str(text.unicode_markup).encode(), text.original_encoding
    if len(text.tried_encodings) > len(allowed) or b"\0" in data:  # no text holds a zero byte
        advice = 'Name its encoding=, such as "utf-16-le". Parquet, tar and 7z are not read.'
        raise Refusal(f"it has zero bytes, or is not {' or '.join(allowed)} text. {advice}")
    del text  # which is as large as the file
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip(b"\n\x1a`")
    frame, widths = _delimited(data, table, form)
    frame.attrs["encoding"] = encoding
    return frame, widths


def _limit(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise Refusal(f"it is over the limit of {limit:,} {unit}. Use a sample of it.")


def _unpacked(path: Path) -> bytes:
    """The file's bytes, unpacked. Where a size is declared, it is checked first."""
    _limit(path.stat().st_size, MAX_BYTES, "bytes")
    data = path.read_bytes()
    for magic, unpack in _UNPACK.items():
        if data.startswith(magic):
            data = unpack(io.BytesIO(data)).read(MAX_BYTES + 1)
            _limit(len(data), MAX_BYTES, "bytes unpacked")
    for _ in range(2):  # a workbook is a zip, and may be in one
        if not data.startswith(_ZIP):
            break
        archive = ZipFile(io.BytesIO(data))
        _limit(sum(m.file_size for m in archive.infolist()), MAX_BYTES, "bytes unpacked")
        found = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX|\.DS_Store", n)]
        if {"[Content_Types].xml", "mimetype"} & set(found):  # a workbook
            for name in found:  # a stray cell far away makes a small file a vast grid
                top = archive.open(name).read(4096)
                if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)', top):
                    width = sum(26**n * (letter - 64) for n, letter in enumerate(corner[1][::-1]))
                    _limit(width * int(corner[2]), MAX_GRID_CELLS, "cells, empty ones included")
            break
        if len(found) != 1:
            raise Refusal(f"it holds {listed(found)}. Unpack it, and name one file.")
        data = archive.read(found[0])
    return data


def _sheet(data: bytes, table: str, asked: str | None) -> pd.DataFrame:
    """The sheet that was asked for, or is named after the table, or is the only visible table."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    named = [name for name in visible if names.is_a(name.lower().removesuffix("s"), table[:-1])]
    named = [name for name in named if names.key(name) == table] or named
    found = named or visible if asked is None else [n for n in book.sheet_names if n == asked]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of merged cells
        sheets = [book.get_sheet_by_name(name) for name in found]
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets[:1]  # notes are narrow
    if len(sheets) != 1:
        raise Refusal("cannot tell which sheet to read.", [{"sheet": {table: n}} for n in visible])
    rows = sheets[0].to_python(skip_empty_area=False) if sheets[0].width else []
    frame = pd.DataFrame(rows, dtype=object)
    frame.attrs["sheet"] = sheets[0].name
    return frame.mask(frame == "")


def _delimited(data: bytes, table: str, form: Reading) -> tuple[pd.DataFrame, list[int]]:
    comments = [*takewhile(re.compile(rb"[#%]+\s").match, io.BytesIO(data))]
    data = data[sum(map(len, comments)) :]
    separator = written = form["separator"] or _separator(data)
    quotes = form["quotes"]
    data = b"\n" * len(comments) + data  # so that the other lines keep their numbers
    if len(separator) > 1:  # the parsers take one character; of three colons, one ends a title
        data = data.replace(separator.encode(), b"\x1f").replace(b"\x1f:", b":\x1f")
        separator = "\x1f"
    if b'"' in data or max(map(len, io.BytesIO(data)), default=0) > csv.field_size_limit():
        data, quotes = _settle_quotes(data, separator, table, quotes)
    widths = [len(row) for row in islice(_rows(data, separator, quotes), HEAD)]
    width, is_long = max(widths, default=0), table == "ratings" and not form["wide"]
    _limit(width, MAX_COLUMNS, "columns")
    lines = data.count(b"\n") + 1  # a quoted cell may have several
    _limit(width * lines, MAX_LONG_CELLS if is_long else MAX_GRID_CELLS, "cells")
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if separator == " " else separator,
            names=range(width + 1),  # the spare column shows a row that is too long
            dtype=object,
            quoting=csv.QUOTE_NONE if quotes == "text" else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
        )
    except pd.errors.ParserError as error:
        raise Refusal(f"a row is too long. {TOO_WIDE} ({error})") from None
    frame.attrs = {"separator": written, "comments": b"".join(comments).decode()}
    return frame.rename_axis("line" if len(frame) == lines else "row"), widths


def _separator(data: bytes) -> str:
    """The separator that gives the most rows of one width, and leaves their first cell plain.

    `csv.Sniffer` knows neither `::` nor title lines, and takes the bars in `A|B` for separators.
    """
    top = [line.decode()[:100_000].replace("::", "\x1f") for line in islice(io.BytesIO(data), HEAD)]
    # A title has spaces too, so judge from the first line that looks like a row without them.
    cut = [re.split(r"[\t;,|\x1f]", line) for line in top[:10]]
    top = top[next((at for at, row in enumerate(cut) if len(row) > 2 or names.has_pair(row)), 0) :]

    def fit(separator: str) -> float:
        mark = separator.replace("::", "\x1f")
        rows = [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in top]
        rows = [row for row in rows if len(row) > 1]
        regular = max(Counter(map(len, rows)).values(), default=0)
        return regular + sum(not re.search("[\t;,|\x1f]", row[0]) for row in rows) / 2

    best = max(("::", "\t", ";", ",", "|", " "), key=fit)
    return best if fit(best) else ","


def _rows(data: bytes, mark: str, quotes: str | None) -> Iterator[list[str]]:
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    if mark == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    quote = None if quotes == "text" else '"'
    return csv.reader(lines, delimiter=mark, quotechar=quote, skipinitialspace=True, strict=True)


def _settle_quotes(data: bytes, mark: str, table: str, asked: Any) -> tuple[bytes, str]:
    """The first of `QUOTES` that fits the whole text. A CSV file is expected to quote properly."""
    for quotes in [asked] if asked else QUOTES[: 2 if mark in ",;" else 3]:
        text, at = data, 0
        if quotes == "backslash":
            text = re.sub(rb'\\["\\]', lambda pair: b'""' if pair[0] == b'\\"' else b"\\", data)
        try:
            for at, row in enumerate(_rows(text, mark, quotes), 1):
                if asked or "\n" not in "".join(row):
                    continue
                spanning = "".join(cell for cell in row if "\n" in cell)
                if spanning.replace(f"{mark} ", "").count(mark) >= len(row) - 1:  # prose has ", "
                    problem = f"a quote in row {at} runs over lines that look like rows."
                    raise Refusal(problem, [{"quotes": {table: q}} for q in ("text", quotes)])
            return text, quotes
        except csv.Error as error:
            problem = f"row {at + 1} has a stray quote or too long a cell ({error})."
    raise Refusal(problem, [] if "limit" in problem else [{"quotes": {table: "text"}}])
