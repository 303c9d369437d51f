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
_FLAGS = r"(?i:[01]|true|false|.*\|.*)"
_CERTIFICATE = r"(TV-\w+|G|PG|R|NC|NR)\b.*"  # a film's "rating" may be PG-13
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
    titled = [name for name in asked if asked[name] == "title"]
    if side == "item":
        titled += _titles(table, [name for name in table if name not in asked and name != key])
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


def _titles(table: pd.DataFrame, free: list[Any]) -> list[Any]:
    """The columns named as a title or, with no header, a second column of text that varies."""
    if "column 2" in free:
        column = table["column 2"]
        is_text = not cells.mostly(column, f"{cells.AMOUNT}|{cells.DATE}|{_FLAGS}")
        return ["column 2"] if is_text and column.nunique() > 0.8 * column.count() else []
    named = [n for n in free if names.is_a(n, "title") and not cells.mostly(table[n], _FLAGS)]
    return names.find("title", free, 1) or names.find("title", named)


def _key(table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds) -> tuple[Any, pd.Index]:
    """The id column, or None for a DataFrame's index, and each row's id."""
    free = [name for name in table if name not in asked and table[name].dtype != bool]
    named = [name for name in asked if asked[name] == "id"] or _named_ids(table, free, rated, side)
    found = named or _unnamed_ids(table, free, rated, side)
    option = f"{side}_columns"
    offers = ({option: {**asked, n: "id"}} for n in free if rated.isin(table[n]).any())
    problem = (
        f"cannot tell which column holds the ratings' ids, such as {listed(rated[:3].tolist())}."
    )
    if not found:
        raise Refusal(problem, offers)
    column, *rivals = (
        table.index.to_series(name="(index)") if n is None else table[n] for n in found
    )
    codes, ids = cells.ids(column)
    held = rated.isin(ids).sum()
    problem += f" Column {column.name!r} has {listed(ids[:3].tolist())}."
    if held == 0 or any(rated.isin(rival).sum() > held for rival in rivals):
        raise Refusal(problem, offers)
    if not named and (twin := _twin(table, free, column, rated, held)) is not None:
        as_it_is = {twin: "number"} if found[0] is None else {found[0]: "id"}
        raise Refusal(problem, [{option: {**asked, **way}} for way in ({twin: "id"}, as_it_is)])
    if len(ids) < len(table):
        rows = table.apply(cells.text).assign(_=codes)
        differs = pd.Index(codes).duplicated() & ~rows.duplicated()
        refuse(column, differs, "already has a row, with other values. Keep one row per id.")
    return found[0], ids[codes]


def _twin(
    table: pd.DataFrame, free: list[Any], column: pd.Series, rated: pd.Index, held: int
) -> Any:
    """A column that holds as many rated ids, in other rows. `column` may only count the rows."""
    for name in free:
        other = table[name]
        if rated.isin(other).sum() < held or not other.is_unique:
            continue
        if (cells.text(other) != cells.text(column))[column.isin(rated)].any():
            return name
    return None


def _named_ids(table: pd.DataFrame, free: list[Any], rated: pd.Index, side: str) -> list[Any]:
    """The columns whose names say that they hold the ids, surest first. None is the index."""
    labels = {name: name for name in free}
    if "file" not in table.attrs and table.index.name and rated.isin(table.index).any():
        labels = {table.index.name: None} | labels
    found = [n for n in labels if names.key(n) == names.key(rated.name) and not names.is_unnamed(n)]
    found += names.find(side, labels, 4 if side == "user" else 3)  # but no title
    found += [name for name in labels if names.key(name) == "id"]
    return [labels[name] for name in found]


def _unnamed_ids(table: pd.DataFrame, free: list[Any], rated: pd.Index, side: str) -> list[Any]:
    """A DataFrame's index, unless it only numbers the rows. Otherwise the first column."""
    is_numbered = table.index.name is None and table.index.equals(pd.RangeIndex(len(table)))
    if "file" not in table.attrs and (not is_numbered or rated.isin(table.index).all() or not free):
        return [None]
    return [name for name in free[:1] + names.find(side, free) if not names.is_a(name, "number")]


def _sums_up_ratings(column: pd.Series) -> bool:
    """Whether a column is named as such a summary. But `likes` may list hobbies."""
    if not names.is_computed(column.name) or cells.mostly(column, _CERTIFICATE):
        return False
    return cells.mostly(column, r".*\d.*") or not attributes.has_lists(cells.text(column))


def _kind(column: pd.Series) -> str:
    """One of `attributes.KINDS`, or why the column is not used."""
    name, stated = column.name, str(column.name).partition(":")[2]  # RecBole states a type
    if _sums_up_ratings(column):
        return "not used: may be computed from the ratings"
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
    if not names.is_a(name, "number"):
        is_code |= stated == "token" or cells.mostly(words, r"0\d+")
    if is_code or not cells.mostly(words, cells.AMOUNT):
        is_label = len(words) > max(5, is_filled[codes].sum() / 2)
        return "not used: nearly all different" if is_label else "category"
    if isinstance(name, str) and names.is_unnamed(name) and cells.mostly(words, r"\d+"):
        raise Refusal(f"no header says whether {name!r} holds amounts or codes.")
    return "number"
