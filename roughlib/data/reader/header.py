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
    cells, top = grid
    cleaned = {line: [parse.clean(cell) for cell in row] for line, row in top}
    head = {line: row for line, row in cleaned.items() if any(row)}
    if not head:
        raise ValueError("it is empty. Export it again.")
    ratings = read.get("ratings", pd.DataFrame())
    said = [options.get(name) for name in ("user", "item", "rating", "timestamp")]
    said += [*(options.get(f"{role.removesuffix('s')}_columns") or {}), *ratings]
    header, start = layout["header"], _first_full(head)
    if header is not False:
        named = _named_row(head, start, {names.key(name) for name in said if name})
        if named is not None:
            header, start = True, named
    first, *below = (row for line, row in head.items() if line >= start)
    if header is None and layout["wide"]:
        header = _names_items(first, validate.markers(options.get("not_rated")))
    elif header is None:  # a row that starts with a rated id is data
        header = False if ratings.eq(first[0]).any(axis=None) else _names(first, below)
    if header is None:
        problem = f"{cells.index.name} {start} may be a header or a row of data."
        raise doubt(problem, ({"header": {role: answer}} for answer in (True, False)))
    notes = [f"The {role} start at {cells.index.name} {start} of their file."]
    width = len(first) if header else mode(len(row) for row in [first, *below])
    body = _body(cells.loc[start + 1 if header else start :], first if header else [], width)
    return body, notes if start > min(head) else []


def _body(body: pd.DataFrame, header: Row, width: int) -> pd.DataFrame:
    """The rows under their columns' names, without empty rows and margins."""
    if body[0].isna().any():  # far quicker than a look at every column
        body = body.dropna(how="all")
    if body.empty:
        raise ValueError("it has a header but no rows. Export it again.")
    given, blank = dict(enumerate(header)), "unnamed" if header else "column"
    body.columns = [given.get(at) or f"{blank} {at + 1}" for at in body]
    for _, column in body.iloc[:, width:].items():  # its row's cells have shifted
        refuse(column, column.notna(), f"is beyond the last column. {QUOTE_IT}")
    used = [at for at in range(width) if given.get(at) or any(map(pd.notna, body.iloc[:, at]))]
    return body.iloc[:, used if header else slice(used[0], used[-1] + 1)]


def _is_full(row: Row) -> bool:
    """Whether a row is more than a title."""
    return len([cell for cell in row if cell]) > 1 or is_number(row[0])


def _first_full(head: dict[int, Row]) -> int:
    """The first line that is neither a title nor a comment."""
    lines = [line for line, row in head.items() if _is_full(row) and not row[0].startswith("# ")]
    return min(lines or head)


def _named_row(head: dict[int, Row], start: int, said: set[str]) -> int | None:
    """The line above the data that has the most known names of columns, if one has enough."""
    full = {line: row for line, row in head.items() if _is_full(row)}

    def is_known(word: str) -> bool:
        return not is_number(word) and (names.key(word) in said or names.is_a(_KNOWN, word))

    merit = {}
    for line, row in (full or head).items():
        words = [cell for cell in row if cell]
        known = [word for word in words if is_known(word)]
        only_words = line == start and not any(map(is_number, words))
        is_likely = is_known(words[0]) or len(known) > 1 or (only_words and known)
        if len(known) > 2 or (is_likely and not _recurs(row, list(full.values()))):
            merit[line] = len(known), len(words)
        if line >= start and any(map(is_number, [words[0], *words[2:]])):  # the data has begun
            break
    return max(merit, key=lambda line: merit[line], default=None)


def _recurs(row: Row, rows: list[Row]) -> bool:
    """Whether one of a row's words is also in its column of a different row, as no name is."""
    words = [(at, cell) for at, cell in enumerate(row) if cell and not is_number(cell)]
    return any(other[at : at + 1] == [cell] for other in rows if other != row for at, cell in words)


def _names(first: Row, below: list[Row]) -> bool | None:
    """Whether a first row of unknown words is a header. None if it may be either."""
    if [cell for cell in first if cell][:3] == ["0", "1", "2"]:  # as pandas saves unnamed columns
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
