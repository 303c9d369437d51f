"""From a file to rows of cells, whatever its compression, encoding and separator."""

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

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from roughlib.data import cells, columns

MAX_BYTES = 2**30  # after unpacking
MAX_FILE_CELLS = 200_000_000
MAX_GRID = 50_000_000  # cells of a sheet or a table that is held as text, which costs far more
MAX_COLUMNS = 20_000
SEPARATORS = ("::", "\t", ";", ",", "|", " ")
HEAD = 200  # the rows that the separator and the header are judged by
QUOTE_IT = "Put quotes around any cell that holds the separator, or pass separator=."
_UNPACK: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MARK = "\x1f"  # stands for "::", because the fast parsers take one character


class Table:
    """A text file or a sheet. `head` has its first rows by line number, and `body` reads it all."""

    def __init__(
        self, path: Path, role: str, separator: str | None, encoding: str | None, sheet: str | None
    ) -> None:
        try:
            data = _unpacked(path)
            self.unit = "row" if data.startswith((_ZIP, _XLS)) else "line"
            if self.unit == "row":
                data, separator, encoding = _sheet(data, role, sheet), ",", "utf_8"
        except (OSError, EOFError, BadZipFile, zlib.error, lzma.LZMAError, CalamineError) as error:
            raise ValueError(f"it cannot be unpacked ({error}). Save or fetch it again.") from None
        self.data = _utf8(data, encoding)
        self.separator = separator or _separator(list(islice(self._lines(), HEAD)))
        if len(self.separator) > 1:
            self.data = self.data.replace(self.separator.encode(), _MARK.encode())
            if self.separator == "::":  # of three colons, the first ends a title
                self.data = self.data.replace(f"{_MARK}:".encode(), f":{_MARK}".encode())
            self.separator = _MARK
        self.quoting: Any = csv.QUOTE_MINIMAL
        self.starts = self._starts() if b'"' in self.data else None
        rows = islice(_rows(self._lines(), self.separator, quoting=self.quoting), HEAD)
        self.head = {line: [cells.clean(cell) for cell in row] for line, row in rows}
        for row in self.head.values():
            if self.separator == " " and row[:1] == ["#"]:  # a comment's mark is not a cell
                row[:2] = [" ".join(row[:2])]
        if not any(map(any, self.head.values())):
            raise ValueError("it is empty. Export it again.")

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8")

    def _starts(self) -> np.ndarray | None:
        """The line on which each row starts. An unclosed quote would swallow rows, so be strict."""
        try:
            rows = _rows(self._lines(), self.separator, strict=True)
            return np.fromiter((line for line, _ in rows), int)
        except ValueError:
            if self.separator in ",;":
                raise
            self.quoting = csv.QUOTE_NONE  # with other separators, quotes are often just text
            return None

    def width(self, start: int) -> int:
        """How many cells the rows from that line on have."""
        return max((len(row) for line, row in self.head.items() if line >= start), default=0)

    def body(self, start: int, width: int, dtype: Any) -> pd.DataFrame:
        """The rows from that line on, indexed by line. Rows with nothing in them are dropped."""
        _limit(width, MAX_COLUMNS, "columns")
        most = MAX_GRID if dtype is object else MAX_FILE_CELLS
        _limit(width * self.data.count(b"\n"), most, "cells")
        stream = io.BytesIO(self.data)
        for _ in range(start - 1):
            stream.readline()
        try:
            frame = pd.read_csv(
                stream,
                sep=r"\s+" if self.separator == " " else self.separator,
                names=range(width),
                dtype=dtype,
                quoting=self.quoting,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
            )
        except pd.errors.ParserError:
            rows = _rows(self._lines(), self.separator, quoting=self.quoting)
            line = next((line for line, row in rows if line >= start and len(row) > width), start)
            raise ValueError(f"line {line} has more than {width} cells. {QUOTE_IT}") from None
        lines = np.arange(start, start + len(frame)) if self.starts is None else self.starts
        frame.index = pd.Index(lines[lines >= start][: len(frame)], name=self.unit)
        return frame.dropna(how="all")


def _limit(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"it is over the limit of {limit:,} {unit}. Use a sample of it.")


def _unpacked(path: Path) -> bytes:
    """The file's bytes, unpacked. Where a size is declared, it is checked first."""
    _limit(path.stat().st_size, MAX_BYTES, "bytes")
    data = path.read_bytes()
    if data.startswith(_ZIP):
        with ZipFile(io.BytesIO(data)) as archive:
            _limit(sum(m.file_size for m in archive.infolist()), MAX_BYTES, "bytes unpacked")
            names = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX|\.DS_Store", n)]
            if {"[Content_Types].xml", "mimetype"} & set(names):  # a workbook
                return data
            if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
                raise ValueError(f"it holds {columns.listed(names)}. Unpack it, and name one file.")
            return archive.read(names[0])
    for magic, unpack in _UNPACK.items():
        if data.startswith(magic):
            with unpack(io.BytesIO(data)) as stream:
                data = stream.read(MAX_BYTES + 1)
            _limit(len(data), MAX_BYTES, "bytes unpacked")
    if re.match(rb'PAR1|[\s\[]*\{\s*"', data) or data[257:262] == b"ustar":
        raise ValueError("Parquet, JSON and tar files are not read. Give rl.Dataset a DataFrame.")
    return data


def _sheet(data: bytes, role: str, name: str | None) -> bytes:
    """One sheet as CSV, with a line per row, so that it is read as any text is."""
    if data.startswith(_ZIP):  # a stray cell far away makes a small file a vast grid
        with ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                _limit(member.file_size, MAX_BYTES, "bytes unpacked")  # it may be inside a zip
                top = archive.open(member).read(4096)
                if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)', top):
                    width = sum((c - 64) * 26**i for i, c in enumerate(corner[1][::-1]))
                    _limit(width * int(corner[2]), MAX_GRID, "cells, empty ones included")
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    nouns = columns.NOUNS.get(role.removesuffix("s"), "rating")
    names = columns.find([f"({nouns})s?", ".*"], book.sheet_names)
    names = names if name is None else [n for n in book.sheet_names if n == name]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of merged cells
        sheets = [book.get_sheet_by_name(n) for n in names]
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets[:1]  # notes are narrow
    if len(sheets) != 1:
        raise ValueError(
            f"its sheets are {columns.listed(book.sheet_names)}. "
            f'Choose one with sheet={{"{role}": "..."}}.'
        )
    out = io.StringIO()
    rows = sheets[0].to_python(skip_empty_area=False) if sheets[0].width else []
    csv.writer(out).writerows([" ".join(cells.clean(c).splitlines()) for c in row] for row in rows)
    return out.getvalue().encode()


def _utf8(data: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8, with plain line ends."""
    # A free guess among all code pages takes Western text for Central European.
    allowed = [encoding] if encoding else ["ascii", "utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=1).best()
    if match is None:
        raise ValueError(
            f"it is not {' or '.join(allowed)} text. Name its encoding= if it is text."
        )
    data = str(match).lstrip("\ufeff").encode().replace(b"\0", b"")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip(b"\n\x1a").removesuffix(b"```")


def _rows(lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of the line on which it starts."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect), 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"line {line} has a stray quote or too long a cell ({error}). Write a quote inside a "
            'cell as "", and put quotes around that cell.'
        ) from None


def _separator(lines: list[str]) -> str:
    """The separator that gives the most rows of one width, and leaves their first cell plain.

    `csv.Sniffer` knows neither `::` nor title lines, and takes the bars in `A|B` for separators.
    """

    def fit(separator: str) -> float:
        marked = (line[:100_000].replace("::", _MARK) for line in lines if separator in line)
        rows = [row for _, row in _rows(marked, separator.replace("::", _MARK)) if len(row) > 1]
        regular = max(Counter(map(len, rows)).values(), default=0)
        return regular + sum(not re.search(f"[\t;,|{_MARK}]", row[0]) for row in rows) / 2

    best = max(SEPARATORS, key=fit)
    return best if fit(best) else ","
