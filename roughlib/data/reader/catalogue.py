"""A table of items or users: which column is its key, which its title, and what the others are."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from roughlib import checks
from roughlib.data.reader import cells, kinds, names
from roughlib.data.reader.refusals import Refusal, listed, refuse

_CHOICES = ("id", "title", *kinds.KINDS, "ignore")
_FLAGS = r"(?i:[01]|true|false|.*\|.*)"
Kinds = Mapping[Any, str]


def read(
    table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds
) -> tuple[pd.DataFrame, pd.Series, Kinds]:
    """The attributes and the titles, by id, and what each column was read as.

    `rated` holds the ids in the ratings, under the name that their column has there.
    """
    for kind in asked.values():
        checks.choice(f"A kind in {side}_columns", kind, _CHOICES)
    asked = {names.look_up(name, table): kind for name, kind in asked.items()}
    key, ids = _id_column(table, rated, side, asked)
    titled = [name for name in asked if asked[name] == "title"]
    if side == "item":
        titled += _titles(table, [name for name in table if name not in asked and name != key])
    settled = asked | dict.fromkeys(titled[:1], "title") | {key: "id"}
    read_as = {"(index)": "id"} if key is None else {}
    parts: dict[Any, Any] = {}
    lists = {}
    for name, column in table.items():
        kind = settled.get(name, "")
        try:
            kind = kind or kinds.kind_of(column)
            if kind == "list":
                lists[str(name)] = flags = kinds.flag_names(column, {*table, *parts})
                parts |= kinds.as_flags(column, flags)
                kind = f"list, as {len(flags)} flags"
            elif kind in kinds.KINDS:
                parts[name] = kinds.convert(column, kind)
        except Refusal as error:
            ways = {"": ["number", "category"], "list": []}.get(kind, ["category"])
            offers = [{f"{side}_columns": asked | {name: way}} for way in [*ways, "ignore"]]
            raise Refusal(error.problem, error.readings + offers) from None
        read_as[name] = kind.replace("ignore", "not used")
    found = pd.DataFrame(parts, ids)
    found.attrs = {"id": str(key or side), "lists": json.dumps(lists)}  # text, as pandas copies it
    titles = cells.text(table[titled[0]]).set_axis(ids) if titled else pd.Series("", ids)
    first = ~ids.duplicated()
    return found[first], titles[first & (titles != "")], read_as


def _titles(table: pd.DataFrame, free: list[Any]) -> list[Any]:
    """The columns named as a title or, with no header, a second column of text that varies."""
    if "column 2" in free:
        column = table["column 2"]
        is_text = not cells.mostly(column, f"{cells.AMOUNT}|{cells.DATE}|{_FLAGS}")
        return ["column 2"] if is_text and column.nunique() > 0.8 * column.count() else []
    named = [n for n in free if names.is_a(n, "title") and not cells.mostly(table[n], _FLAGS)]
    return names.find("sure_title", free) or names.find("title", named)


def _id_column(table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds) -> tuple[Any, Any]:
    """The id column, or None for a DataFrame's index, and each row's id."""
    free = [name for name in table if name not in asked and table[name].dtype != bool]
    stated = [name for name in asked if asked[name] == "id"]
    named = stated or _named_ids(table, free, rated, side)
    is_numbered = table.index.equals(pd.RangeIndex(len(table))) and not table.index.name
    has_index = "file" not in table.attrs and (not is_numbered or rated.isin(table.index).all())
    key = named[0] if named else None if has_index or not free else free[0]
    column = table.index.to_series(name="(index)") if key is None else table[key]
    codes, ids = cells.ids(column)
    held = {name: rated.isin(table[name]).sum() for name in free}
    own = rated.isin(ids).sum()
    rivals = [name for name in named if held.get(name, 0) > own]
    if not named:  # it may only count the rows, so no other column may fit as well
        words = cells.text(column)[column.isin(rated)]
        rivals = [name for name in free if held[name] >= own and table[name].is_unique]
        rivals = [n for n in rivals if (cells.text(table[n])[column.isin(rated)] != words).any()]
    if rivals or own == 0 or (not named and names.is_a(key, "number")):
        problem = f"cannot tell which column holds the ratings' ids, such as {_some(rated)}."
        ways = [{name: "id"} for name in free if held[name]]
        ways += [dict.fromkeys(rivals, "number")] if key is None and own else []
        offers = [{f"{side}_columns": {**asked, **way}} for way in ways]
        raise Refusal(f"{problem} Column {column.name!r} has {_some(ids)}.", offers)
    if len(ids) < len(table):
        rows = table.apply(cells.text).assign(_=codes)
        differs = pd.Index(codes).duplicated() & ~rows.duplicated()
        refuse(column, differs, "already has a row, with other values. Keep one row per id.")
    return key, ids[codes]


def _named_ids(table: pd.DataFrame, free: list[Any], rated: pd.Index, side: str) -> list[Any]:
    """The columns whose names say that they hold the ids, surest first. None is the index."""
    labels = {name: name for name in free}
    if "file" not in table.attrs and table.index.name and rated.isin(table.index).any():
        labels = {table.index.name: None} | labels
    return [labels[name] for name in names.id_columns(list(labels), side, rated.name)]


def _some(ids: pd.Index) -> str:
    return listed(ids[:3].tolist())
