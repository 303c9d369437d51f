"""Where a file's table begins, and whether its first row is a header."""

from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from roughlib.data.reader import cells, files, names
from roughlib.data.reader.refusals import Reading, Refusal, about, refuse


def below_header(
    grid: pd.DataFrame, widths: list[int], table: str, form: Reading, named: list[Any]
) -> pd.DataFrame:
    """The cells under their columns' names, without titles, empty rows and margins."""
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
    layout = names.FILES.get(Path(grid.attrs["file"]).name, "").split()
    if len(layout) == body.shape[1]:
        body.columns = [name if name in named else known for name, known in zip(body, layout)]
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
