"""A researcher's own files, read into a Dataset."""

from collections.abc import Mapping, Sequence
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.data.reader import files, headers, names, tables
from roughlib.data.reader.ratings import markers
from roughlib.data.reader.refusals import Reading, Refusal, about, listed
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
    """One file's cells under their columns' names."""
    if not isinstance(path, str | PathLike):
        raise TypeError(f"{table} must be a file's path. rl.Dataset takes DataFrames.")
    if not (path := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"There is no {table} file at {path.absolute()}.")
    file = pd.DataFrame()
    file.attrs = {"file": str(path), "decimal": form["decimal"]}
    with about(table, file):
        grid, widths = files.grid(path, table, form)
    grid.attrs |= file.attrs
    return headers.below_header(grid, widths, table, form, named)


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
