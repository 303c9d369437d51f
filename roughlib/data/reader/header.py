"""Where in a grid of cells the table starts, and whether its first row names the columns."""

from collections.abc import Mapping
from statistics import mode
from typing import Any

import pandas as pd

from roughlib.data.reader import names, parse, validate
from roughlib.data.reader.parse import is_number
from roughlib.data.reader.refusals import doubt, refuse
from roughlib.data.reader.unpack import QUOTE_IT, Grid

Row = list[str]
_KNOWN = "|".join([*map("|".join, names.USUAL.values()), names.LISTS, names.CODES, "id|age|year"])


def table(
    grid: Grid, role: str, layout: Any, options: Any, read: Mapping[str, Any]
) -> tuple[pd.DataFrame, list[str]]:
    """The table below any titles, with a note if there were some. `read` has the earlier tables."""
    (cells, top), header = grid, layout["header"]
    head = {line: row for line, raw in top if any(row := [*map(parse.clean, raw)])}
    if not head:
        raise ValueError("it is empty. Export it again.")
    ratings = read.get("ratings", pd.DataFrame())
    said = [options.get(name) for name in ("user", "item", "rating", "timestamp")]
    said += [*(options.get(f"{role[:-1]}_columns") or {}), *ratings]
    start, is_named = _start(head, {*map(names.key, filter(None, said))}, header is not False)
    first, *below = (row for line, row in head.items() if line >= start)
    if header is None and is_named:
        header = True
    elif header is None and layout["wide"]:
        header = _names_items(first, validate.markers(options.get("not_rated")))
    elif header is None:  # a row that starts with a rated id is data
        header = False if ratings.eq(first[0]).any(axis=None) else _names(first, below)
    if header is None:
        problem = f"{cells.index.name} {start} may be a header or a row of data."
        raise doubt(problem, ({"header": {role: answer}} for answer in (True, False)))

    body = cells.loc[start + 1 if header else start :]
    if body[0].isna().any():  # far quicker than a look at every column
        body = body.dropna(how="all")
    if body.empty:
        raise ValueError("it has a header but no rows. Export it again.")
    width = len(first) if header else mode(map(len, [first, *below]))
    given = dict(enumerate(first if header else []))
    blank = "unnamed" if header else "column"
    body.columns = [given.get(at) or f"{blank} {at + 1}" for at in body]
    for _, column in body.iloc[:, width:].items():  # its row's cells have shifted
        refuse(column, column.notna(), f"is beyond the last column. {QUOTE_IT}")
    used = [at for at in range(width) if given.get(at) or any(map(pd.notna, body.iloc[:, at]))]
    note = f"The {role} start at {cells.index.name} {start} of their file."
    body = body.iloc[:, used if header else slice(used[0], used[-1] + 1)]
    return body, [note] if start > min(head) else []


def _start(head: dict[int, Row], said: set[str], look: bool) -> tuple[int, bool]:
    """The row above the data with the most known names, if any, or else the first full row."""
    full = {n: row for n, row in head.items() if sum(map(bool, row)) > 1 or is_number(row[0])}
    start = next((line for line, row in full.items() if not row[0].startswith("# ")), min(head))
    merit = {}
    for line, row in (full or head).items():
        words = [*filter(None, row)]
        known = [names.key(word) in said or names.is_a(_KNOWN, word) for word in words]
        known = [is_known and not is_number(word) for is_known, word in zip(known, words)]
        only_words = line == start and not any(map(is_number, words))
        is_likely = known[0] or sum(known) > 1 or (only_words and any(known))
        if look and (sum(known) > 2 or (is_likely and not _recurs(row, [*full.values()]))):
            merit[line] = sum(known), len(words)
        if line >= start and any(map(is_number, [words[0], *words[2:]])):  # the data has begun
            break
    return max(merit, key=merit.__getitem__, default=start), bool(merit)


def _recurs(row: Row, rows: list[Row]) -> bool:
    """Whether one of a row's words is also in its column of a different row, as no name is."""
    words = [(at, cell) for at, cell in enumerate(row) if cell and not is_number(cell)]
    return any(other[at : at + 1] == [cell] for other in rows if other != row for at, cell in words)


def _names(first: Row, below: list[Row]) -> bool | None:
    """Whether a first row of unknown words is a header. None if it may be either."""
    if [*filter(None, first)][:3] == ["0", "1", "2"]:  # as pandas saves unnamed columns
        return None
    if any(map(is_number, first)) or _recurs(first, below):
        return False
    above_numbers = 2 * sum(any(map(is_number, row)) for row in below) > len(below)
    return True if above_numbers else None


def _names_items(first: Row, markers: list[Any]) -> bool | None:
    """Likewise for a row per user, whose header may hold nothing but numbers."""
    rest = [cell for cell in first[1:] if cell not in map(parse.clean, markers)]
    if any(not is_number(cell) and parse.fold(cell) not in parse.GAPS for cell in rest):
        return True
    if len(set(rest)) < len(first) - 1 or not all(map(str.isdigit, rest)):
        return False
    return None if first[0] else True
