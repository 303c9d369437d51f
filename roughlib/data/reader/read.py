"""A researcher's own files, read into a Dataset."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.data.reader import files, names
from roughlib.data.reader.cells import GAPS, NO, YES, clean, fold, is_number
from roughlib.data.reader.ratings import spellings
from roughlib.data.reader.refusals import Options, Refusal, about, listed, refuse
from roughlib.data.reader.wide import melt
from roughlib.data.tables import PLAIN_INTEGER, SKIPPED

TABLES = ("ratings", "items", "users")
KNOWN = ("user", "item", "rating", "count", "time", "label", "number", "category", "list")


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
    known = [*read_dataset.__kwdefaults__, *Dataset.__init__.__kwdefaults__]  # type: ignore[misc]
    for name in options:
        checks.choice("An option", name, known)
    forms: Options = {
        "header": header,
        "separator": separator,
        "decimal": decimal,
        "encoding": encoding,
    }
    forms |= {"sheet": sheet, "quotes": quotes, "wide": {"ratings": wide}}
    forms["markers"] = spellings(options.get("not_rated"))
    named = [options.get(role) for role in ("user", "item", "rating", "timestamp")]
    named += [*(options.get("item_columns") or {}), *(options.get("user_columns") or {})]
    try:
        frames = {"ratings": _table(ratings, "ratings", forms, named)}
        rated = [name for name in frames["ratings"] if not names.is_unnamed(name)]
        for table, path in {"items": items, "users": users}.items():
            if path is not None:
                frames[table] = _table(path, table, forms, named + rated)
    except Refusal as refusal:  # what is offered for one file must keep what was said of another
        for reading in refusal.readings:
            reading |= {n: forms[n] | v for n, v in reading.items() if isinstance(forms[n], dict)}
        raise
    notes: list[str] = []
    ignore = [ignore] if isinstance(ignore, str) else ignore
    with about(ratings, frame := frames["ratings"]):
        ignore = [names.look_up(name, frame) for name in ignore]
        frames["ratings"] = frame.drop(columns=ignore)
        if wide:
            frames["ratings"], options, notes = melt(frames["ratings"], options, ignore)
    data = Dataset(**frames, **options)
    for side in (data.items, data.users):
        odd = [id_ for id_ in side.index if not PLAIN_INTEGER.fullmatch(id_) or len(id_) > 18]
        if not odd:
            side.index = side.index.astype(int)
        elif len(odd) <= len(side) / 3:
            notes += [f"The {side.index.name} ids are kept as text because of {listed(odd[:3])}."]
    data.titles.index = data.items.index
    data.notes = notes + [note for note in data.notes if not (wide and SKIPPED in note)]
    return data


def _table(path: Any, table: str, forms: Options, named: list[Any]) -> pd.DataFrame:
    """One file's cells under their columns' names, without titles, empty rows and margins."""
    if not isinstance(path, str | PathLike):
        raise TypeError(f"{table} must be a file's path. rl.Dataset takes DataFrames.")
    if not (path := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"There is no {table} file at {path.absolute()}.")
    said = {name: _own(name, value, table) for name, value in forms.items()}
    with about(path):
        grid, widths = files.grid(path, table, said)
    grid.index = pd.RangeIndex(1, len(grid) + 1, name=grid.index.name or "row")
    grid.columns = [f"column {at + 1}" for at in grid]
    if grid.iloc[:, :1].isna().any(axis=None):  # far quicker than a look at every column
        grid = grid.dropna(how="all")
    with about(path, grid[:4].dropna(axis=1, how="all")):
        start, header = _start(grid[:30], table, said, {names.key(n) for n in named if n})
        if (body := grid.loc[start + header :]).empty:
            raise Refusal("it has a header but no rows. Export it again.")
        width = widths[start - 1] if start <= len(widths) else body.shape[1]
        for _, column in body.iloc[:, width:].items():
            refuse(column, column.notna(), f"is beyond the last column. {files.TOO_WIDE}")
    given = grid.loc[start].map(clean) if header else pd.Series("", grid.columns)
    used = [name for name in body.columns[:width] if given[name] or any(map(pd.notna, body[name]))]
    body = body[used] if header else body.loc[:, used[0] : used[-1]]
    if not header and len(layout := names.FILES.get(path.name, "").split()) == body.shape[1]:
        given[body.columns] = [n if n in named else known for n, known in zip(body, layout)]
    body.columns = [given[n] or (n.replace("column", "unnamed") if header else n) for n in body]
    body.attrs |= {"file": str(path), "decimal": said["decimal"]}
    return body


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


def _start(top: pd.DataFrame, table: str, said: Options, named: set[str]) -> tuple[int, bool]:
    """The first row of the table, below any titles, and whether it is a header."""
    rows = {at: [*filter(None, map(clean, row))] for at, row in zip(top.index, top.to_numpy())}
    full = [at for at, row in rows.items() if len(row) > 1 or "".join(row).isdigit()]
    if not (full := full or [at for at in rows if rows[at]]):
        raise Refusal("it is empty. Export it again.")
    for at in [at for at in full if len(rows[at]) > 2][:1] + full[:2]:  # a title may have two cells
        is_known = [names.key(w) in named or names.is_a(w, *KNOWN) for w in rows[at][:50]]
        if any(map(is_number, rows[at])):  # as where numbers name the items
            is_header = is_known[0] and (said["wide"] or table != "ratings")
        else:
            is_header = is_known[0] or sum(is_known) > 1
        if is_header and said["header"] is not False and (at == full[0] or len(rows[full[0]]) < 3):
            return at, True
    start = full[0]
    first, below = rows[start], [cell for at in full[1:] for cell in rows[at]]
    if said["header"] is not None:
        return start, said["header"]
    no_names = GAPS | YES | NO | said["markers"]
    if said["wide"] and not all(is_number(w) or fold(w) in no_names for w in first[1:]):
        return start, True
    has_number = any(map(is_number, first))
    is_numbered = len(set(first)) == len(first) and all(map(str.isdigit, first[1:]))
    may_be_labels = is_numbered and (said["wide"] or first[:3] == ["0", "1", "2"])
    has_corner = pd.isna(top.loc[start].iloc[0]) and top.iloc[:, 0].notna().any()  # above an index
    if has_corner and (may_be_labels or not has_number):
        return start, True
    if not may_be_labels and (has_number or set(first) & set(below)):
        return start, False
    problem = f"{top.index.name} {start} may be a header or a row of data."
    raise Refusal(problem, [{"header": {table: answer}} for answer in (True, False)])
