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
    key, is_named = (stated[0], True) if stated else _likeliest(table, free, rated, side)
    column = table.index.to_series(name="(index)") if key is None else table[key]
    codes, ids = cells.ids(column)
    others = names.id_columns(free, side, rated.name) if is_named else free
    rivals = [] if stated else [n for n in others if _is_rival(table[n], column, rated, is_named)]
    if rivals or not rated.isin(ids).any():
        ways = [{name: "id"} for name in free if rated.isin(table[name]).any()]
        ways += [dict.fromkeys(rivals, "number")] if key is None and rivals else []
        wanted, held = listed(rated[:3].tolist()), listed(ids[:3].tolist())
        problem = f"cannot tell which column holds the ratings' ids, such as {wanted}."
        offers = [{f"{side}_columns": {**asked, **way}} for way in ways]
        raise Refusal(f"{problem} Column {column.name!r} has {held}.", offers)
    if len(ids) < len(table):
        rows = table.apply(cells.text).assign(_=codes)
        differs = pd.Index(codes).duplicated() & ~rows.duplicated()
        refuse(column, differs, "already has a row, with other values. Keep one row per id.")
    return key, ids[codes]


def _likeliest(
    table: pd.DataFrame, free: list[Any], rated: pd.Index, side: str
) -> tuple[Any, bool]:
    """The column best named as the id, or else the index or first column, and if it is so named."""
    index, is_frame = table.index, "file" not in table.attrs
    own = [index.name] if is_frame and index.name and rated.isin(index).any() else []
    if named := names.id_columns(own + free, side, rated.name):
        return None if named[0] in own else named[0], True
    only_counts = not index.name and index.equals(pd.RangeIndex(len(table)))
    if is_frame and (not only_counts or not free or rated.isin(index).all()):
        return None, False
    if not free or names.is_a(free[0], "number"):
        raise Refusal(f"cannot tell which column holds the ids. Call it 'id' in {side}_columns.")
    return free[0], False


def _is_rival(other: pd.Series, column: pd.Series, rated: pd.Index, is_named: bool) -> bool:
    """Whether another column holds more of the rated ids or, unless one is named, as many."""
    lead = rated.isin(other).sum() - rated.isin(column).sum()
    if is_named or lead < 0:
        return lead > 0
    differs = cells.text(other) != cells.text(column)
    return other.is_unique and differs[column.isin(rated)].any()
