"""A researcher's own files, read into a Dataset."""

import re
from collections.abc import Mapping, Sequence
from inspect import signature
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.data.reader import cells, files, names, tables
from roughlib.data.reader.ratings import markers
from roughlib.data.reader.refusals import Reading, Refusal, about, listed, refuse
from roughlib.data.reader.wide import melt

TABLES = ("ratings", "items", "users")


def read_dataset(
    ratings: str | PathLike[str],
    items: str | PathLike[str] | None = None,
    users: str | PathLike[str] | None = None,
    *,
    wide: bool = False,
    ignore: Sequence[str] = (),
    header: bool | Mapping[str, bool] | None = None,
    separator: str | Mapping[str, str] | None = None,
    decimal: str | Mapping[str, str] | None = None,
    encoding: str | Mapping[str, str] | None = None,
    sheet: str | Mapping[str, str] | None = None,
    quotes: str | Mapping[str, str] | None = None,
    **options: Any,
) -> Dataset:
    """A `Dataset` from a file of ratings and, optionally, files of item and user attributes.

    A file is a spreadsheet or delimited text, compressed or not. With no header, its columns are
    called "column 1", "column 2" and so on. Ids stay text unless all of a side's are integers.

    - `wide`: the ratings have a row per user and a column per item, except those in `ignore`.
      `user="row"` numbers the users if no column names them.
    - `header`, `separator`, `decimal`, `encoding`, `sheet`, `quotes`: override what is detected,
      for every file or for some, as in `encoding={"items": "cp1251"}`.
    - `options` are those of `Dataset`, such as `rating="Stars"` or `scale=(1, 5)`.

    >>> data = rl.read_dataset(**rl.sample_files())
    >>> data.shape, data.users.columns.tolist()
    ((150, 120), ['age', 'gender', 'occupation'])
    """
    checks.flag("wide", wide)
    ignore = [ignore] if isinstance(ignore, str) else ignore
    forms: Reading = {"header": header, "separator": separator, "decimal": decimal}
    forms |= {"encoding": encoding, "sheet": sheet, "quotes": quotes}
    for name in options:
        checks.choice("An option", name, ["wide", "ignore", *forms, *signature(Dataset).parameters])
    # A row that has one of these names is a header.
    named = [options.get(role) for role in tables.ROLES]
    named += [*(options.get("item_columns") or {}), *(options.get("user_columns") or {})]
    not_rated = markers(options.get("not_rated"))
    frames = {}
    try:
        for table, path in zip(TABLES, (ratings, items, users)):
            form = {name: _own(name, value, table) for name, value in forms.items()}
            form |= {"wide": wide and table == "ratings", "not_rated": not_rated}
            if path is not None or table == "ratings":
                frames[table] = _table(path, table, form, named)
                named += [name for name in frames["ratings"] if not names.is_unnamed(name)]
    except Refusal as refusal:  # an offer for one file keeps what was said of another
        for offer in refusal.readings:
            offer |= {n: forms[n] | offer[n] for n in offer if isinstance(forms[n], dict)}
        raise
    with about("ratings", long := frames["ratings"]):
        ignored = [names.look_up(name, long) for name in ignore]
        long = long.drop(columns=ignored)
        if wide:
            long, options = melt(long, options, ignored)
    data = Dataset(long, frames.get("items"), frames.get("users"), **options)
    for side in (data.items, data.users):
        side.index = _whole(side.index, data.notes)
    data.titles.index = data.items.index
    encodings = {table: frame.attrs.get("encoding", "utf-8") for table, frame in frames.items()}
    if unusual := {table: name for table, name in encodings.items() if name != "utf-8"}:
        data._read_with += f", encoding={unusual}"
    return data


def _table(path: Any, table: str, form: Reading, named: list[Any]) -> pd.DataFrame:
    """One file's cells under their columns' names, without titles, empty rows and margins."""
    if not isinstance(path, str | PathLike):
        raise TypeError(f"{table} must be a file's path. rl.Dataset takes DataFrames.")
    if not (path := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"There is no {table} file at {path.absolute()}.")
    file = pd.DataFrame()
    file.attrs = {"file": str(path), "decimal": form["decimal"]}
    with about(table, file):
        grid, widths = files.grid(path, table, form)
    grid.attrs |= file.attrs
    grid.index = pd.RangeIndex(1, len(grid) + 1, name=grid.index.name or "row")
    grid.columns = [f"column {at + 1}" for at in grid]
    if grid.iloc[:, :1].isna().any(axis=None):  # far quicker than a look at every column
        grid = grid.dropna(how="all")
    with about(table, grid[:4].dropna(axis=1, how="all")):
        start, has_header = _start(grid[:30], table, form, {names.key(n) for n in named if n})
        body = grid.loc[start + has_header :]
        if body.empty:
            raise Refusal("it has a header but no rows. Export it again.")
        width = widths[start - 1] if start <= len(widths) else body.shape[1]
        for _, column in body.iloc[:, width:].items():
            refuse(column, column.notna(), f"is beyond the last column. {files.TOO_WIDE}")
    heads = grid.loc[start].map(cells.clean) if has_header else pd.Series("", grid.columns)
    used = [name for name in body.columns[:width] if heads[name] or any(map(pd.notna, body[name]))]
    if has_header:
        return body[used].rename(columns=lambda n: heads[n] or n.replace("column", "unnamed"))
    body = body.loc[:, used[0] : used[-1]]
    # A public file's columns are known, and a comment may name another's.
    comments = grid.attrs.get("comments", "") if form["header"] is None else ""
    for line in [names.FILES.get(path.name, ""), *comments.splitlines()]:
        text = line.rpartition(": ")[2].strip("#% ")
        is_listed = re.search("[,;|\t]", text)
        words = re.split(r" *[,;|\t] *" if is_listed else r"[ :]+", text)
        are_names = names.has_pair(words) or (is_listed and _has_names(words, set(), False))
        if are_names and len(words) == body.shape[1]:
            body.columns = [name if name in named else word for name, word in zip(body, words)]
    return body


def _start(top: pd.DataFrame, table: str, form: Reading, named: set[str]) -> tuple[int, bool]:
    """The first row of the table, below any titles, and whether it is a header."""
    rows = {at: [*filter(None, map(cells.clean, row))] for at, row in top.iterrows()}
    rows = {at: row for at, row in rows.items() if row}
    # A title has one cell, unless every row has.
    rows = {at: row for at, row in rows.items() if len(row) > 1 or row[0].isdigit()} or rows
    if not rows:
        raise Refusal("it is empty. Export it again.")
    first = min(rows)
    widest = max(rows, key=lambda at: len(rows[at]))
    for at in [widest, *list(rows)[:2]] if form["header"] is not False else []:
        above = max((len(rows[n]) for n in rows if n < at), default=0)
        # Numbers may name a wide table's items. Any line above a header is narrower than it.
        may_hold_numbers = (form["wide"] or table != "ratings") and above <= 2
        if above < max(3, len(rows[at])) and _has_names(rows[at], named, may_hold_numbers):
            return at, True
    if form["header"] is not None:
        return first, form["header"]
    has_corner = pd.isna(top.loc[first].iloc[0]) and top.iloc[:, 0].notna().any()  # above an index
    has_header = _is_header(rows.pop(first), [*chain(*rows.values())], has_corner, form)
    if has_header is None:
        problem = f"{top.index.name} {first} may be a header or a row of data."
        raise Refusal(problem, [{"header": {table: answer}} for answer in (True, False)])
    return first, has_header


def _has_names(row: list[str], named: set[str], may_hold_numbers: bool) -> bool:
    """Whether a row begins with a known name, or has two."""
    is_known = [names.key(word) in named or names.is_a(word, *names.KNOWN) for word in row[:50]]
    if any(map(cells.is_number, row)):
        return is_known[0] and may_hold_numbers
    return is_known[0] or sum(is_known) > 1


def _is_header(row: list[str], below: list[str], has_corner: bool, form: Reading) -> bool | None:
    """Whether a first row with no known names is a header, or None if it could be either."""
    no_names = cells.GAPS | cells.YES | cells.NO | {cells.fold(str(m)) for m in form["not_rated"]}
    if form["wide"] and not all(cells.is_number(w) or cells.fold(w) in no_names for w in row[1:]):
        return True
    has_number = any(map(cells.is_number, row))
    is_numbered = len(set(row)) == len(row) and all(map(str.isdigit, row[1:]))
    if is_numbered and (form["wide"] or row[:3] == ["0", "1", "2"]):  # as pandas numbers columns
        return True if has_corner else None
    if has_corner and not has_number:
        return True
    return False if has_number or set(row) & set(below) else None


def _whole(ids: pd.Index, notes: list[str]) -> pd.Index:
    """A file's ids as integers, if all are. A note names the odd ones, if they are few."""
    odd = [id_ for id_ in ids if not tables.PLAIN_INTEGER.fullmatch(id_) or len(id_) > 18]
    if 0 < len(odd) <= len(ids) / 3:
        notes.append(f"The {ids.name} ids are kept as text because of {listed(odd[:3])}.")
    return ids if odd else ids.astype(int)


def _own(name: str, value: Any, table: str) -> Any:
    """An option's value for one table's file."""
    if isinstance(value, Mapping):
        for key in value:
            checks.choice(f"A key of {name}", key, TABLES)
        value = value.get(table)
    choices = {"header": (True, False), "quotes": files.QUOTES, "decimal": (".", ",")}
    if value is not None and value not in choices.get(name, [value]):
        raise ValueError(f"{name} must be one of {listed(choices[name])}, not {value!r}.")
    return value
