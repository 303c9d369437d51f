"""From a file to a grid of cells, whatever its compression, encoding, separator and quotes."""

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
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from roughlib.data.reader import names, parse
from roughlib.data.reader.refusals import doubt, listed

MAX_BYTES = 2**30  # after unpacking
MAX_LONG_CELLS = 200_000_000  # of a text file with a row per rating
MAX_GRID_CELLS = 50_000_000  # of any other, which costs far more
MAX_COLUMNS = 20_000
MAX_CELL_LENGTH = 131_072  # the csv module's own limit
HEAD = 200  # the rows that the separator and the header are judged by
QUOTES = ("doubled", "backslash", "text")
QUOTE_IT = "Put quotes around any cell that holds the separator, or pass separator=."
_UNPACK: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UTF8_LETTER = re.compile(rb"\xc3[\xa0-\xbf]|\xe2\x80")  # how UTF-8 writes accents and quotes
_MARK = "\x1f"  # stands for "::", because the fast parsers take one character
Grid = tuple[pd.DataFrame, list[tuple[int, list[Any]]]]  # all cells, and the first rows, by line


def grid(path: Path, table: str, said: dict[str, Any]) -> Grid:
    """The cells of a file that holds the ratings, items or users. `said` has its options."""
    try:
        data = _unpacked(path)
        if data.startswith((_ZIP, _XLS)):
            return _sheet(data, table, said["sheet"])
    except (OSError, EOFError, BadZipFile, zlib.error, lzma.LZMAError, CalamineError) as error:
        raise ValueError(f"it cannot be unpacked ({error}). Save or fetch it again.") from None
    return _text(_utf8(data, table, said["encoding"]), table, said)


def _limit(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"it is over the limit of {limit:,} {unit}. Use a sample of it.")


def _unpacked(path: Path) -> bytes:
    """The file's bytes, unpacked. Where a size is declared, it is checked first."""
    _limit(path.stat().st_size, MAX_BYTES, "bytes")
    data = path.read_bytes()
    if data.startswith(_ZIP):
        archive = ZipFile(io.BytesIO(data))
        _limit(sum(m.file_size for m in archive.infolist()), MAX_BYTES, "bytes unpacked")
        found = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX|\.DS_Store", n)]
        if {"[Content_Types].xml", "mimetype"} & set(found):  # a workbook
            return data
        if len(found) != 1 or archive.getinfo(found[0]).flag_bits & 1:
            raise ValueError(f"it holds {listed(found)}. Unpack it, and name one file.")
        return archive.read(found[0])
    for magic, unpack in _UNPACK.items():
        if data.startswith(magic):
            data = unpack(io.BytesIO(data)).read(MAX_BYTES + 1)
            _limit(len(data), MAX_BYTES, "bytes unpacked")
    if re.match(rb'PAR1|[\s\[]*\{\s*["\']', data) or data[257:262] == b"ustar":
        raise ValueError("Parquet, JSON and tar files are not read. Give rl.Dataset a DataFrame.")
    return data


def _sheet(data: bytes, table: str, asked: str | None) -> Grid:
    """The sheet that was asked for, or is named after the table, or is the only visible table."""
    if data.startswith(_ZIP):  # a stray cell far away makes a small file a vast grid
        archive = ZipFile(io.BytesIO(data))
        for member in archive.infolist():
            _limit(member.file_size, MAX_BYTES, "bytes unpacked")  # it may be inside a zip
            top = archive.open(member).read(4096)
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)', top):
                width = 0
                for letter in corner[1]:  # columns are numbered A to Z, then AA
                    width = 26 * width + letter - ord("A") + 1
                _limit(width * int(corner[2]), MAX_GRID_CELLS, "cells, empty ones included")
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if asked is None:
        nouns = names.NOUNS.get(table.removesuffix("s"), "rating")
        found = names.find([f"({nouns})s?"], visible) or visible
    else:
        found = [name for name in book.sheet_names if name == asked]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of merged cells
        sheets = [book.get_sheet_by_name(name) for name in found]
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets[:1]  # notes are narrow
    if len(sheets) != 1:
        choices = [sheet.name for sheet in sheets] or visible
        raise doubt("cannot tell which sheet to read.", ({"sheet": {table: n}} for n in choices))
    rows = sheets[0].to_python(skip_empty_area=False) if sheets[0].width else []
    cells = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype=object)
    return cells.mask(cells == ""), list(enumerate(rows[:HEAD], 1))


def _utf8(data: bytes, table: str, encoding: str | None) -> bytes:
    """The text in UTF-8, with plain line ends."""
    allowed = [encoding] if encoding else ["utf-8", "windows-1252"]
    text = UnicodeDammit(data or b"\n", user_encodings=allowed)
    if len(text.tried_encodings) > len(allowed) or text.contains_replacement_characters:
        raise ValueError(f"it is not {' or '.join(allowed)} text. Name its encoding=.")
    if not encoding and text.original_encoding == "windows-1252" and _UTF8_LETTER.search(data):
        problem = "it mixes UTF-8 with another encoding. Save it again, or accept garbled letters."
        raise doubt(problem, [{"encoding": {table: "windows-1252"}}])
    data = str(text.unicode_markup).lstrip("\ufeff").encode().replace(b"\0", b"")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.rstrip(b"\n\x1a").removesuffix(b"```")  # the ends of DOS files and of pasted code


def _text(data: bytes, table: str, said: dict[str, Any]) -> Grid:
    separator, quotes = said["separator"] or _separator(data), said["quotes"]
    if separator == " ":  # a comment's mark is not a cell
        data = re.sub(rb"\A(# .*\n)+", lambda top: top[0].replace(b"# ", "#\xa0".encode()), data)
    elif len(separator) > 1:  # of three colons, the first ends a title
        data = data.replace(separator.encode(), b"\x1f").replace(b"\x1f:", b":\x1f")
        separator = _MARK
    starts, ends = None, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    if b'"' in data or np.diff(ends, prepend=0, append=len(data)).max() > MAX_CELL_LENGTH:
        data, quotes, starts = _settle_quotes(data, separator, table, quotes)
    head = list(islice(_rows(data, separator, quotes), HEAD))
    # R's write.table numbers the rows, and gives that column no place in the header.
    if separator in " \t" and re.match(rb'.*\n"1"\s', data) and len(head[0][1]) < len(head[-1][1]):
        data, head[0] = f'""{separator}'.encode() + data, (1, ["", *head[0][1]])
    width = max((len(row) for _, row in head), default=0)
    _limit(width, MAX_COLUMNS, "columns")
    is_long = table == "ratings" and not said["wide"]
    _limit(width * len(ends), MAX_LONG_CELLS if is_long else MAX_GRID_CELLS, "cells")
    try:
        cells = pd.read_csv(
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
        line = next((n for n, row in _rows(data, separator, quotes) if len(row) > width), error)
        raise ValueError(f"line {line} has more than {width} cells. {QUOTE_IT}") from None
    lines = range(1, len(cells) + 1) if starts is None else starts[: len(cells)]
    return cells.set_axis(pd.Index(lines, name="line")), head


def _separator(data: bytes) -> str:
    """The separator that gives the most rows of one width, and leaves their first cell plain.

    `csv.Sniffer` knows neither `::` nor title lines, and takes the bars in `A|B` for separators.
    """
    top = [line.decode()[:100_000].replace("::", _MARK) for line in islice(io.BytesIO(data), HEAD)]

    def fit(separator: str) -> float:
        mark = separator.replace("::", _MARK)
        rows = [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in top]
        rows = [row for row in rows if len(row) > 1]
        regular = max(Counter(map(len, rows)).values(), default=0)
        return regular + sum(not re.search(f"[\t;,|{_MARK}]", row[0]) for row in rows) / 2

    best = max(("::", "\t", ";", ",", "|", " "), key=fit)
    return best if fit(best) else ","


def _rows(data: bytes, mark: str, quotes: str | None) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of the line on which it starts."""
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    if mark == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    quote, line = None if quotes == "text" else '"', 1
    rows = csv.reader(lines, delimiter=mark, quotechar=quote, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            yield line, row
            line = rows.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line} has a stray quote or too long a cell ({error}).") from None


def _settle_quotes(
    data: bytes, separator: str, table: str, asked: str | None
) -> tuple[bytes, str, list[int]]:
    """The first of `QUOTES` that fits the whole text, and the line on which each row starts."""
    usual = QUOTES[:2] if separator in ",;" else QUOTES  # a CSV file is expected to quote properly
    for quotes in [asked] if asked else usual:
        text, starts, swallowing = data, [], None
        if quotes == "backslash":
            text = re.sub(rb'\\["\\]', lambda pair: b'""' if pair[0] == b'\\"' else b"\\", data)
        try:
            for line, row in _rows(text, separator, quotes):
                starts.append(line)
                if not swallowing and "\n" in "".join(row) and _swallows_rows(row, separator):
                    swallowing = f"a quote on line {line} runs over lines that look like rows."
        except csv.Error as error:
            problem = str(error)
            continue
        if swallowing and not asked:
            raise doubt(swallowing, ({"quotes": {table: way}} for way in ("text", quotes)))
        return text, quotes, starts
    raise doubt(problem, [] if "limit" in problem else [{"quotes": {table: "text"}}])


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether several of a row's lines are each as wide as it is, with numbers where it has."""
    numeric = [at for at, cell in enumerate(row) if parse.is_number(cell)]

    def is_row(line: str) -> bool:
        cells = [cell.strip('" ') for cell in line.split(separator)]
        return len(cells) >= len(row) and all(parse.is_number(cells[at]) for at in numeric)

    lines = separator.join(row).split("\n")
    return len([line for line in lines if is_row(line)]) > 1
