"""A researcher's own files, read into a Dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.data.reader import files, headers, names, tables
from roughlib.data.reader.options import Options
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
    forms: Reading = {"header": header, "separator": separator, "decimal": decimal}
    forms |= {"encoding": encoding, "sheet": sheet, "quotes": quotes}
    known = ["wide", "ignore", *forms, *(option.name for option in fields(Options))]
    for name in options:
        checks.choice("An option", name, known)
    settings = Options(**options)
    paths = {
        table: path for table, path in zip(TABLES, (ratings, items, users)) if path is not None
    }
    # A row that has one of these names is a header.
    named = [settings.user, settings.item, settings.rating, settings.timestamp]
    named += [*(settings.item_columns or {}), *(settings.user_columns or {})]
    frames: dict[str, pd.DataFrame] = {}
    try:
        for table, path in paths.items():
            form = {name: _own(name, value, table) for name, value in forms.items()}
            form |= {"wide": wide and table == "ratings", "not_rated": settings.not_rated or []}
            frames[table] = _table(path, table, form, named)
            named += [name for name in frames["ratings"] if not names.is_unnamed(name)]
        parts = _parts(frames, wide, [ignore] if isinstance(ignore, str) else ignore, settings)
    except Refusal as refusal:
        for reading in refusal.readings:  # an offer for one file keeps what was said of another
            for name, value in reading.items():
                if isinstance(value, dict) and isinstance(forms.get(name), dict):
                    reading[name] = forms[name] | value
        raise
    return Dataset.from_arrays(**parts)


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


def _parts(
    frames: dict[str, pd.DataFrame], wide: bool, ignore: Sequence[str], options: Options
) -> dict[str, Any]:
    """The parts of a Dataset, with what only files need: whole ids, and how they were read."""
    table = frames["ratings"]
    notes: list[str] = []
    with about("ratings", table):
        ignored = [names.look_up(name, table) for name in ignore]
        table = table.drop(columns=ignored)
        if wide:
            table, options, notes, layout = melt(table, options, ignored)
    parts = tables.read(table, frames.get("items"), frames.get("users"), options)
    for side in (parts["items"], parts["users"]):
        odd = [
            id_ for id_ in side.index if not tables.PLAIN_INTEGER.fullmatch(id_) or len(id_) > 18
        ]
        if not odd:
            side.index = side.index.astype(int)
        elif len(odd) <= len(side) / 3:
            notes += [f"The {side.index.name} ids are kept as text because of {listed(odd[:3])}."]
    parts["titles"].index = parts["items"].index
    parts["notes"] = notes + [
        note for note in parts["notes"] if not (wide and tables.SKIPPED in note)
    ]
    if wide:
        parts["read_with"] = layout
    encodings = {table: frame.attrs.get("encoding", "utf-8") for table, frame in frames.items()}
    if unusual := {table: name for table, name in encodings.items() if name != "utf-8"}:
        parts["read_with"] += f", encoding={unusual}"
    return parts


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
