"""A researcher's own files, read into a Dataset."""

import re
import warnings
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data import cells, columns, ratings
from roughlib.data.dataset import PLAIN_INTEGER, SKIPPED, Dataset
from roughlib.data.tables import QUOTE_IT, Table

File = str | PathLike[str]
Row = list[str]
TABLES = ("ratings", "items", "users")
_TIME = r"\d{9,}(\.\d*)?|\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b.*"
_FLOAT = re.compile(r"\d+\.0+|\d(\.\d+)?[eE]\+\d+")  # 7 as pandas and NumPy may save it
_FOOTER = r"(?i)(grand )?totals?:?|sum|average|mean|# .*|\(\d+ rows\)"


def read_dataset(
    ratings: File,
    items: File | None = None,
    users: File | None = None,
    *,
    wide: bool = False,
    header: bool | Mapping[str, bool] | None = None,
    separator: str | Mapping[str, str] | None = None,
    encoding: str | Mapping[str, str] | None = None,
    sheet: str | Mapping[str, str] | None = None,
    **options: Any,
) -> Dataset:
    """A `Dataset` from a file of ratings and, optionally, files of item and user attributes.

    A file is a spreadsheet, or text separated by commas, semicolons, tabs, bars, spaces or `::`,
    compressed or not, of at most 1 GiB unpacked. With no header, the ratings' columns are user,
    item, rating and timestamp, and all columns are called "column 1", "column 2" and so on.

    - `wide`: the ratings have a row per user and a column per item. Give `not_rated` too, unless
      the gaps are empty. `user="row"` numbers the users if no column names them.
    - `header`, `separator`, `encoding`, `sheet`: override what is detected, for every file or for
      some, as in `encoding={"items": "cp1251"}`.
    - `options` are those of `Dataset`, such as `rating="Stars"` or `duplicates="last"`.

    Ids stay text unless all of a side's ids are plain integers.

    >>> from roughlib.paths import ROOT
    >>> sample = ROOT / "data" / "sample"
    >>> data = rl.read_dataset(sample / "ratings.csv", users=sample / "users.csv")
    >>> data.shape, data.users.columns.tolist()
    ((150, 120), ['age', 'gender', 'occupation'])
    """
    checks.flag("wide", wide)
    known = [*read_dataset.__kwdefaults__, *Dataset.__init__.__kwdefaults__]  # type: ignore[misc]
    for name in options:
        checks.choice("An option", name, known)
    layout = {"separator": separator, "encoding": encoding, "sheet": sheet, "header": header}
    source = _File(ratings, "ratings", layout)
    with cells.named(source.path):
        frame = source.wide(options) if wide else source.long(options)
    frames, notes = {"ratings": frame}, source.notes
    for side, path in {"item": items, "user": users}.items():
        column = frame[options[side]]
        codes, rated = cells.distinct(column)
        rated, listed = _unfloated(rated), []
        if path is not None:
            other = _File(path, f"{side}s", layout)
            with cells.named(other.path):
                table, key = other.attributes(side, column.name, set(rated), options)
            listed, notes = _unfloated(cells.text(table[key]).tolist()), notes + other.notes
        odd = [id_ for id_ in rated + listed if not PLAIN_INTEGER.fullmatch(id_) or len(id_) > 18]
        if 0 < len(odd) <= len(rated + listed) / 4:
            notes.append(f"The {side} ids are kept as text because of {columns.listed(odd[:3])}.")
        plain = not odd
        frame[column.name] = pd.Index([int(i) if plain else i for i in rated]).take(codes)
        if path is not None:
            table[key] = [int(id_) if plain else id_ for id_ in listed]
            frames[f"{side}s"] = table
    data = Dataset(**frames, **options)
    data.notes = notes + [n for n in data.notes if not (wide and n.startswith(SKIPPED))]
    return data


def _unfloated(ids: list[str]) -> list[str]:
    """Ids as written, unless every one is a whole number that was saved as a float."""
    if all(_FLOAT.fullmatch(id_) and float(id_) < 2**53 and float(id_) % 1 == 0 for id_ in ids):
        return [str(int(float(id_))) for id_ in ids]
    return [cells.fold(id_) if id_.isdecimal() else id_ for id_ in ids]  # full-width digits


class _File:
    """One file: where its table starts, what its columns are called, and its rows."""

    def __init__(self, path: File, role: str, layout: dict[str, Any]) -> None:
        if not isinstance(path, str | PathLike):
            raise TypeError(f"{role} must be a file's path. rl.Dataset takes DataFrames.")
        self.path, self.role = Path(path).expanduser(), role
        if not self.path.is_file():
            raise FileNotFoundError(f"There is no {role} file at {self.path.absolute()}.")
        own = {}
        for name, value in layout.items():
            for table in value if isinstance(value, Mapping) else ():
                checks.choice(f"A key of {name}", table, TABLES)
            own[name] = value.get(role) if isinstance(value, Mapping) else value
        self.header, self.notes = own.pop("header"), list[str]()
        checks.flag("header", False if self.header is None else self.header)
        with cells.named(self.path):
            self.table = Table(self.path, role, **own)

    def long(self, options: dict[str, Any]) -> pd.DataFrame:
        """A row per rating. The columns that were chosen are written into `options`."""
        given = {role: options.get(role) for role in ("user", "item", "rating", "timestamp")}

        def is_header(row: Row) -> bool:
            known = [
                [re.escape(columns.key(n))] if n else columns.NAMES[r] for r, n in given.items()
            ]
            return sum(bool(columns.find(patterns, row)) for patterns in known) > 1

        undecided = self.header is None
        self._locate(
            is_header,
            lambda row: any(map(cells.is_number, row[2:])),
            lambda row, _: not any(map(cells.is_number, row)),
        )
        first = [*filter(None, self.table.head.get(self.start, []))]
        if undecided and not self.header and first == [str(n) for n in range(max(3, len(first)))]:
            raise ValueError(  # pandas saves unnamed columns so
                f"{self.table.unit} {self.start} may be a rating or the columns' numbers. Pass "
                'header=False, or header=True with user="0", item="1", rating="2".'
            )
        if not self.header and not any(given[role] for role in ("user", "item", "rating")):
            given |= {role: given[role] or name for role, name in zip(given, self._usual_order())}
        options |= columns.roles(self.names, given)
        # As text, to keep ids as written. Read as categories, 007 would become 7.
        needed = [self.names.index(options[role]) for role in ("user", "item", "rating")]
        return self._read(dict.fromkeys(needed, object))

    def _usual_order(self) -> list[str]:
        """The user, item, rating and time columns of a file with no header, unless in doubt."""
        rows = [row for line, row in self.table.head.items() if line >= self.start and any(row)]
        top = pd.DataFrame([dict(zip(self.names, row)) for row in rows]).fillna("")
        top = top.loc[:, (top != "").any()]
        timed = [bool(re.fullmatch(_TIME, cell)) for cell in top.iloc[0]]
        doubt, used = len(timed) < 3 or timed[2], 4
        if len(timed) > 3 and not timed[3]:
            fourth = top.iloc[:, 3]
            if not fourth.map(cells.is_number).any():
                used = 3
            else:  # it may be a row per user, or follow a row number, or be a decimal's tail
                unique = len(top) > 3 and top.iloc[:, 0].is_unique
                doubt |= unique or len(timed) > 6 or (fourth == "").any()
                highest = top.apply(pd.to_numeric, errors="coerce").max()
                doubt |= (highest <= highest.iloc[2]).all()  # every column could be ratings
        if doubt:
            raise ValueError(
                f"there is no header, and {self.table.unit} {self.start} "
                f"({columns.listed(rows[0])}) is not clearly user, item, rating. Name the columns, "
                'as in user="column 1", item="column 2", rating="column 3". A file with a row per '
                "user needs wide=True."
            )
        return list(top)[:used]

    def wide(self, options: dict[str, Any]) -> pd.DataFrame:
        """A row per user, turned into a row per rating."""
        marker, key = options.pop("not_rated", None), options.get("user")
        user_names = [*columns.NAMES["user"], "id|name"]

        def is_header(row: Row) -> bool:
            return bool(key in row or columns.find(user_names, row))

        def guess(row: Row, _: list[Row]) -> bool:
            rest = [cell for cell in row[1:] if cell != cells.clean(marker)]
            if any(not cells.is_number(c) and cells.fold(c) not in cells.GAPS for c in rest):
                return True
            like_ids = len(set(rest)) == len(row) - 1 and all(map(str.isdigit, rest))
            if like_ids and row[0]:
                raise ValueError(
                    "its first row may be item ids or ratings. Pass header=True or False."
                )
            return like_ids

        self._locate(is_header, lambda row: any(map(cells.is_number, row[1:])), guess)
        frame = self._read(object)
        if not self.header:  # empty columns beside the table are not items
            filled = frame.columns[frame.count() > 0]
            frame = frame.loc[:, filled[0] : filled[-1]]
        if key != "row":
            named = columns.find(user_names, frame) if self.header else []
            key = columns.look_up(key or [*named, *frame][0], frame)
        grid = frame.drop(columns=key, errors="ignore")
        if self.header and (worded := [name for name in grid if _is_text(grid[name], marker)]):
            self.notes.append(f"Columns of text that were not used: {columns.listed(worded)}.")
            grid = grid.drop(columns=worded)
        values = np.empty(grid.shape)
        for at, name in enumerate(grid):
            values[:, at] = ratings.values(grid[name], "" if marker is None else marker)
        counts, usual = (~np.isnan(values)).sum(axis=1), pd.Series(values.ravel()).mode().tolist()
        if marker is None and counts.sum() == values.size and {0, -1, 99, -99, 999} & {*usual[:1]}:
            raise ValueError(
                f"no cell is empty, and the commonest is {usual[0]:g}. If that means not rated, "
                f'pass not_rated={usual[0]:g}; if not, not_rated="".'
            )
        users = pd.Series(np.arange(len(grid)) + 1)
        if key != "row" and not self.header and np.array_equal(cells.numbers(frame[key]), counts):
            self.notes.append("The first column counts each user's ratings, so rows are numbered.")
        elif key != "row":
            users, fix = cells.text(frame[key]), 'If no column names the users, pass user="row".'
            bad = users.duplicated() | users.str.fullmatch(r"|-?\d+[.,]\d*[1-9]\d*")
            cells.refuse(users, bad, f"is not a new user's id. {fix}")
            _refuse_footer(users)
        items = grid.columns if self.header else np.arange(grid.shape[1]) + 1
        names = {"user": "each row", "item": "each column", "rating": "each cell"}
        options |= names | {"not_rated": ""}
        kept = ~np.isnan(values)
        kept[:1] = kept[:, :1] = True  # so that users and items with no rating are still known
        row, column = kept.nonzero()
        parts = pd.Categorical(users)[row], pd.Categorical(items)[column], values[kept]
        long = pd.DataFrame(dict(zip(names.values(), parts)), frame.index[row])
        long.attrs = frame.attrs
        return long

    def attributes(
        self, side: str, rated_as: Any, rated: set[str], options: dict[str, Any]
    ) -> tuple[pd.DataFrame, str]:
        """A row per user or item, and its id column, which is also written into `options`."""
        asked = dict(options.get(f"{side}_columns") or {})
        key = next((name for name, kind in asked.items() if kind == "id"), None)

        def is_data(row: Row) -> bool:
            first = next(filter(None, row))
            return first in rated or cells.is_number(first)

        def guess(row: Row, below: list[Row]) -> bool:
            return not (is_data(row) or recurs(row, below) or any(map(cells.is_number, row)))

        def recurs(row: Row, below: list[Row]) -> bool:
            return any(a and a == b for other in below if other != row for a, b in zip(row, other))

        def is_header(row: Row) -> bool:
            known = key in row or columns.id_column(row, side, rated_as) is not None
            return known and not is_data(row) and not recurs(row, [*self.table.head.values()])

        self._locate(is_header, is_data, guess)
        frame = self._read(object)
        asked = {columns.look_up(name, frame): kind for name, kind in asked.items()}
        if key is None:
            key = columns.id_column([n for n in frame if n not in asked], side, rated_as)
        key = frame.count().astype(bool).idxmax() if key is None else columns.look_up(key, frame)
        ids = cells.text(frame[key])
        cells.refuse(ids, ids == key, "repeats the header. Delete the row.")
        _refuse_footer(ids[-1:][~ids[-1:].isin(rated)])
        options[f"{side}_columns"] = asked | {key: "id"}
        return frame, key

    def _locate(
        self,
        is_header: Callable[[Row], bool],
        is_data: Callable[[Row], bool],
        guess: Callable[[Row, list[Row]], bool],
    ) -> None:
        """Find the table's first row, below any titles, and name the columns.

        It is a header with known names if one comes before the data. Otherwise it is the first row
        of several cells, and `guess` says from it and the rows below whether it is a header.
        """
        rows = {line: row for line, row in self.table.head.items() if any(row)}
        full = [line for line, row in rows.items() if sum(map(bool, row)) > 1 or is_data(row)]
        start = next((line for line in full if not rows[line][0].startswith("# ")), min(rows))
        for line in full or rows:
            if self.header is not False and is_header(rows[line]):
                start, self.header = line, True
                break
            if line >= start and is_data(rows[line]):
                break
        if self.header is None:
            self.header = guess(rows[start], [row for line, row in rows.items() if line > start])
        if self.header and self.table.separator in " \t" and b'\n"1"' in self.table.data[:4096]:
            # R's write.table numbers the rows, and gives that column no place in the header.
            width = max((len(row) for n, row in rows.items() if n > start and row[-1]), default=0)
            rows[start] = [""] * (width - len(rows[start])) + rows[start]
        if start > min(rows):
            self.notes.append(f"The {self.role} start at {self.table.unit} {start} of their file.")
        names = dict(enumerate(rows[start] if self.header else []))
        blank = "unnamed" if self.header else "column"
        self.names = [names.get(at) or f"{blank} {at + 1}" for at in range(self.table.width(start))]
        self.start = (
            min((n for n in self.table.head if n > start), default=start + 1)
            if self.header
            else start
        )
        # A cell to the right of the table means that its row's cells have shifted.
        widths = [len(row) for line, row in rows.items() if line >= start]
        self.width = widths[0] if self.header else max(widths, key=widths.count)

    def _read(self, dtype: Any) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = self.table.body(self.start, len(self.names), dtype).set_axis(self.names, axis=1)
        if frame.empty:
            raise ValueError("it has a header but no rows. Export it again.")
        if not frame.columns.is_unique:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise ValueError(f"two columns are called {twice!r}. Rename one.")
        for name in self.names[self.width :]:
            cells.refuse(frame[name], frame[name].notna(), f"is beyond the last column. {QUOTE_IT}")
        blank = [n for n in frame if re.fullmatch(r"unnamed \d+", n) and frame[n].isna().all()]
        frame = frame.drop(columns=blank)
        frame.attrs["file"] = str(self.path)
        return frame


def _is_text(column: pd.Series, marker: Any) -> bool:
    """Whether a column has words and no number, as a survey's names and remarks do."""
    words = column.dropna().drop_duplicates()
    words = words[~cells.gaps(words) & (words != cells.clean(marker))]
    return len(words) > 0 and not any(map(cells.is_number, words))


def _refuse_footer(ids: pd.Series) -> None:
    cells.refuse(
        ids[-1:], ids[-1:].str.fullmatch(_FOOTER), "is a footer, not an id. Delete the row."
    )
