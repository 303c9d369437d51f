"""A table of items or users: which column is its key, which its title, and what the others are."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import Refusal, listed, refuse

_CHOICES = ("id", "title", *attributes.KINDS, "ignore")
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
    key, ids = _key(table, rated, side, asked)
    free = [name for name in table if side == "item" and name not in asked and name != key]
    named = [name for name in free if names.is_a(name, "title") or name == "column 2"]
    free = [name for name in named if not cells.mostly(table[name], r"(?i)[01]|true|false|.*\|.*")]
    titled = [name for name in asked if asked[name] == "title"] + names.find("title", free)
    titled += [n for n in free if n == "column 2" and not cells.mostly(table[n], r"[\d.,]+")]
    kinds = asked | dict.fromkeys(titled[:1], "title") | {"(index)" if key is None else key: "id"}
    parts: dict[Any, Any] = {}
    lists = {}
    for name, column in table.items():
        try:
            kinds[name] = kind = kinds.get(name) or _kind(column)
            if kind == "list":
                lists[str(name)] = attributes.flag_names(column, {*table, *parts})
                parts |= attributes.as_flags(column, lists[str(name)])
                kinds[name] = f"list, as {len(lists[str(name)])} flags"
            elif kind in attributes.KINDS:
                parts[name] = attributes.convert(column, kind)
        except Refusal as error:
            ways = ["number"] * names.is_unnamed(name) + ["category", "ignore"]
            offers = [{f"{side}_columns": asked | {name: way}} for way in ways]
            raise Refusal(error.problem, error.readings + offers) from None
    found = pd.DataFrame(parts, ids)
    found.attrs = {"id": str(key or side), "lists": json.dumps(lists)}  # text, as pandas copies it
    titles = cells.text(table[titled[0]]).set_axis(ids) if titled else pd.Series("", ids)
    first = ~ids.duplicated()
    read_as = {n: kinds[n].replace("ignore", "not used") for n in ["(index)", *table] if n in kinds}
    return found[first], titles[first & (titles != "")], read_as


def _key(table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds) -> tuple[Any, pd.Index]:
    """The id column, or None for a DataFrame's index, and each row's id."""
    free = [name for name in table if name not in asked and table[name].dtype != bool]
    named = [n for n in free if names.key(n) == names.key(rated.name) and not names.is_unnamed(n)]
    named += names.find(side, free, 4 if side == "user" else 3)  # but no title
    named += [name for name in free if names.key(name) == "id"]
    is_numbered = table.index.name is None and table.index.equals(pd.RangeIndex(len(table)))
    if "file" not in table.attrs and (not is_numbered or rated.isin(table.index).all() or not free):
        named = [None] if table.index.name == side else named or [None]
    unnamed = [name for name in free[:1] + names.find(side, free) if not names.is_a(name, "number")]
    found = [name for name in asked if asked[name] == "id"] or named or unnamed
    offers = ({f"{side}_columns": {**asked, n: "id"}} for n in free if rated.isin(table[n]).any())
    problem = (
        f"cannot tell which column holds the ratings' ids, such as {listed(rated[:3].tolist())}."
    )
    if not found:
        raise Refusal(problem, offers)
    key, *rivals = found
    column = table.index.to_series(name="(index)") if key is None else table[key]
    codes, ids = cells.ids(column)
    held = rated.isin(ids).sum()
    if held == 0 or any(rated.isin(table[name]).sum() > held for name in rivals):
        raise Refusal(f"{problem} Column {column.name!r} has {listed(ids[:3].tolist())}.", offers)
    if len(ids) < len(table):
        rows = table.apply(cells.text).assign(_=codes)
        differs = pd.Index(codes).duplicated() & ~rows.duplicated()
        refuse(column, differs, "already has a row, with other values. Keep one row per id.")
    return key, ids[codes]


def _kind(column: pd.Series) -> str:
    """One of `attributes.KINDS`, or why the column is not used."""
    name, stated = column.name, str(column.name).partition(":")[2]  # RecBole states a type
    if column.dtype == bool:
        return "flag"
    if column.count() and (column.dtype.kind == "f" or stated == "float"):
        return "number"
    codes, found = cells.distinct(column)
    is_filled = np.array([cells.fold(word) not in cells.GAPS for word in found])
    words = pd.Series(found, dtype=object, name=name)[is_filled]
    if words.empty or stated == "float_seq" or names.is_a(name, "label", "remark"):
        return "not used: empty" if words.empty else "not used: a label"
    if stated != "token_seq" and set(map(cells.fold, words)) <= cells.YES | cells.NO:
        return "flag"
    if attributes.has_years(words):
        return "year"
    if stated == "token_seq" or names.is_a(name, "list") or attributes.has_lists(words):
        is_short = attributes.entries(words).nunique() <= attributes.MAX_FLAGS
        return "list" if is_short else f"not used: over {attributes.MAX_FLAGS} different entries"
    is_code = column.dtype == "category" or names.is_id(name) or names.is_a(name, "category")
    is_code |= stated == "token" and not names.is_a(name, "number")
    if is_code or not cells.mostly(words, cells.AMOUNT):
        is_label = len(words) > max(5, is_filled[codes].sum() / 2)
        return "not used: nearly all different" if is_label else "category"
    if isinstance(name, str) and names.is_unnamed(name) and cells.mostly(words, r"\d+"):
        raise Refusal(f"no header says whether {name!r} holds amounts or codes.")
    return "number"
