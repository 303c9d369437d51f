"""A researcher's own files, read into a Dataset."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.data.reader import header as headers
from roughlib.data.reader import names, unpack
from roughlib.data.reader.refusals import about, listed
from roughlib.data.reader.tables import PLAIN_INTEGER, SKIPPED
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
    - `header`, `separator`, `encoding`, `sheet`, `quotes`: override what is detected, for every
      file or for some, as in `encoding={"items": "cp1251"}`.
    - `options` are those of `Dataset`, such as `rating="Stars"` or `scale=(1, 5)`.

    >>> from roughlib.paths import ROOT
    >>> sample = ROOT / "data" / "sample"
    >>> data = rl.read_dataset(sample / "ratings.csv", users=sample / "users.csv")
    >>> data.shape, data.users.columns.tolist()
    ((150, 120), ['age', 'gender', 'occupation'])
    """
    checks.flag("wide", wide)
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    known = [*read_dataset.__kwdefaults__, *Dataset.__init__.__kwdefaults__]  # type: ignore[misc]
    for name in options:
        checks.choice("An option", name, known)
    layout = {
        "header": header,
        "separator": separator,
        "encoding": encoding,
        "sheet": sheet,
        "quotes": quotes,
        "wide": {"ratings": wide},
    }
    frames: dict[str, pd.DataFrame] = {}
    notes: list[str] = []
    for table, path in zip(TABLES, (ratings, items, users)):
        if path is not None or table == "ratings":
            frames[table], note = _table(path, table, _own(layout, table), options, frames)
            notes += note
    frame = frames["ratings"]
    with about(ratings, frame):
        frames["ratings"] = frame.drop(columns=[names.look_up(name, frame) for name in ignore])
        if wide:
            frames["ratings"], options, note = melt(frames["ratings"], options, ignore)
            notes += note
    data = Dataset(**frames, **options)
    for side in (data.items, data.users):
        odd = [id_ for id_ in side.index if not PLAIN_INTEGER.fullmatch(id_) or len(id_) > 18]
        if not odd:
            side.index = side.index.astype(int)
        elif len(odd) <= len(side) / 3:
            notes += [f"The {side.index.name} ids are kept as text because of {listed(odd[:3])}."]
    data.titles.index = data.items.index
    data.notes = notes + [note for note in data.notes if not (wide and note.startswith(SKIPPED))]
    return data


def _table(
    path: Any, role: str, said: dict[str, Any], options: Any, read: Any
) -> tuple[pd.DataFrame, list[str]]:
    """One file's table, as text, and any note on it."""
    if not isinstance(path, str | PathLike):
        raise TypeError(f"{role} must be a file's path. rl.Dataset takes DataFrames.")
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no {role} file at {path.absolute()}.")
    with about(path):
        cells, head = unpack.grid(path, role, said)
    top = cells[:4].dropna(axis=1, how="all").rename(columns=lambda at: f"column {at + 1}")
    with about(path, top):
        table, notes = headers.table((cells, head), role, said, options, read)
    table.attrs["file"] = str(path)
    return table, notes


def _own(layout: dict[str, Any], table: str) -> dict[str, Any]:
    """The values of these options for one table's file."""
    own = {}
    for name, value in layout.items():
        own[name] = value
        if isinstance(value, Mapping):
            for key in value:
                checks.choice(f"A key of {name}", key, TABLES)
            own[name] = value.get(table)
    checks.flag("header", False if own["header"] is None else own["header"])
    checks.choice("quotes", own["quotes"] or "text", unpack.QUOTES)
    return own
