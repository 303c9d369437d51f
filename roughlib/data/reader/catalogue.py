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
    both = _with_index(table, rated)
    asked = {names.look_up(name, both): kind for name, kind in asked.items()}
    key, ids = _id_column(both, rated, side, asked)
    table = table if key in table else both
    titled = [name for name in table if asked.get(name) == "title"]
    if side == "item":
        titled += _titles(table, [name for name in table if name not in asked and name != key])
    settled = asked | dict.fromkeys(titled[:1], "title") | {key: "id"}
    read_as, lists = {}, {}
    parts: dict[Any, Any] = {}
    for name, column in table.items():
        kind = settled.get(name, "")
        try:
            kind = kind or kinds.kind_of(column)
            if kind == "list":
                flags = kinds.as_flags(column)
                named = {w: f"{name}: {w}" if w in table or w in parts else w for w in flags}
                parts |= {named[word]: flags[word] for word in flags}
                lists[str(name)], kind = named, f"list, as {len(flags)} flags"
            elif kind in kinds.KINDS:
                parts[name] = kinds.convert(column, kind)
        except Refusal as error:
            ways = {"": ["number", "category"], "list": []}.get(kind, ["category"])
            offers = [{f"{side}_columns": asked | {name: way}} for way in [*ways, "ignore"]]
            raise Refusal(error.problem, error.readings + offers) from None
        read_as[name] = kind.replace("ignore", "not used")
    found = pd.DataFrame(parts, ids)
    found.attrs = {"id": str(key), "lists": json.dumps(lists)}  # text, as pandas copies it
    titles = cells.text(table[titled[0]]).set_axis(ids) if titled else pd.Series("", ids)
    return found, titles[titles != ""], read_as


def _titles(table: pd.DataFrame, free: list[Any]) -> list[Any]:
    """The columns named as a title or, with no header, a second column of text that varies."""
    if "column 2" in free:
        column = table["column 2"]
        is_text = not cells.mostly(column, f"{cells.AMOUNT}|{cells.DATE}|{_FLAGS}")
        return ["column 2"] if is_text and column.nunique() > 0.8 * column.count() else []
    named = [n for n in free if names.is_a(n, "title") and not cells.mostly(table[n], _FLAGS)]
    return names.find("sure_title", free) or names.find("title", named)


def _with_index(table: pd.DataFrame, rated: pd.Index) -> pd.DataFrame:
    """The table with a DataFrame's index as its first column, if that may hold the ids."""
    index, is_held = table.index, rated.isin(table.index)
    only_counts = not index.name and index.equals(pd.RangeIndex(len(table)))
    if "file" in table.attrs or not (is_held.all() if only_counts else is_held.any()):
        return table
    name = index.name if index.name and index.name not in table else "(index)"
    return pd.concat([index.to_series(name=name), table], axis=1)


def _id_column(table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds) -> tuple[Any, Any]:
    """The column best named as the id, or else the first, and each row's id."""
    free = [name for name in table if name not in asked and table[name].dtype != bool]
    named = [n for n in asked if asked[n] == "id"] or names.id_columns(free, side, rated.name)
    if not named and (not free or names.is_a(free[0], "number")):
        raise Refusal(f"cannot tell which column holds the ids. Call it 'id' in {side}_columns.")
    column, *others = (table[name] for name in named or free)
    codes, ids = cells.ids(column)
    if not rated.isin(ids).any() or any(_is_rival(c, column, rated, bool(named)) for c in others):
        holders = [name for name in free if rated.isin(table[name]).any()]
        wanted, held = listed(rated[:3].tolist()), listed(ids[:3].tolist())
        problem = f"cannot tell which column holds the ratings' ids, such as {wanted}."
        offers = [{f"{side}_columns": {**asked, name: "id"}} for name in holders]
        raise Refusal(f"{problem} Column {column.name!r} has {held}.", offers)
    refuse(column, pd.Index(codes).duplicated(), "already has a row. Keep one row per id.")
    return column.name, ids


def _is_rival(other: pd.Series, column: pd.Series, rated: pd.Index, is_named: bool) -> bool:
    """Whether another column holds more of the rated ids or, unless one is named, as many."""
    lead = rated.isin(other).sum() - rated.isin(column).sum()
    if is_named or lead < 0:
        return lead > 0
    differs = cells.text(other) != cells.text(column)
    return other.is_unique and differs[column.isin(rated)].any()
