"""A table of items or users: which column is its key, which its title, and what the others are."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.reader import names, parse, validate
from roughlib.data.reader.refusals import doubt, listed, refuse

_BAND_OR_CODE = r"0\d+|\d+\+|\d+ ?- ?\d+|[<>] ?\d+"  # 007, 56+, 25-34, <18
_CHOICES = ("id", "title", *attributes.KINDS, "ignore")
Kinds = Mapping[Any, str]


def read(
    table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds
) -> tuple[pd.DataFrame, pd.Series, dict[Any, str]]:
    """The attributes and the titles, by id, and what each column was read as.

    `rated` holds the ids in the ratings, under the name that their column has there.
    """
    for kind in asked.values():
        checks.choice(f"A kind in {side}_columns", kind, _CHOICES)
    asked = {names.look_up(name, table): kind for name, kind in asked.items()}
    key = _key(table, rated, side, asked)
    ids, title = _ids(table, key, rated, side), _title(table, side, asked, key)
    fixed = {name: kind.replace("ignore", "not used") for name, kind in asked.items()}
    fixed |= {title: "title", key: "id"}
    parts: dict[Any, Any] = {}
    lists = {}
    read_as = {"(index)": "id"} if key is None else {}
    for name, column in table.items():
        try:
            kind = fixed.get(name) or _kind(column, side)
            read_as[name] = kind
            if kind == "list":
                lists[str(name)] = attributes.flag_names(column, {*table, *parts})
                parts |= attributes.as_flags(column, lists[str(name)])
                read_as[name] = f"list, as {len(lists[str(name)])} flags"
            elif kind in attributes.KINDS:
                parts[name] = attributes.convert(column, kind)
        except ValueError as error:
            readings = ({f"{side}_columns": {**asked, name: k}} for k in ("category", "ignore"))
            raise doubt(f"{error} Or say what the column is.", readings) from None
    if unsure := [name for name in read_as if read_as[name] == "code or number"]:
        each = ({**asked, **dict.fromkeys(unsure, kind)} for kind in ("category", "number"))
        problem = f"no header says whether each of {listed(unsure)} holds codes or amounts."
        raise doubt(problem, ({f"{side}_columns": reading} for reading in each))
    found = pd.DataFrame(parts, ids)
    if key is not None:  # for `conform`; the lists as text, as pandas copies attrs at every step
        found.attrs["id"] = str(key)
    if lists:
        found.attrs["lists"] = json.dumps(lists)
    titles = pd.Series("", ids) if title is None else parse.text(table[title]).set_axis(ids)
    first = ~ids.duplicated()
    return found[first], titles[first & (titles != "")], read_as


def _key(table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds) -> Any:
    """The one column that holds the rated ids, or None for a DataFrame's index."""
    for name, kind in asked.items():
        if kind == "id":
            return name
    if table.index.name == side:
        return None
    free = [name for name in table if name not in asked]
    same = [] if names.is_unnamed(rated.name) else [re.escape(names.key(rated.name))]
    named = [name for name in free if names.find([*same, *names.USUAL[side][:2], "id"], [name])]
    by_index = _holds_ids(table.index, rated)
    wanted = {parse.clean(id_) for id_ in rated.tolist()}
    hits = {}  # how many of the rated ids each column holds
    for name in named if by_index else free:
        words = [] if table[name].dtype == bool else parse.text(table[name]).unique().tolist()
        if name in named or len(words) > len(table) / 2:
            hits[name] = len(wanted.intersection(validate.as_written(words)))
    most = max(hits.values(), default=0)
    if most == 0:
        return None if by_index or not free else (named or free)[0]
    best = [name for name in hits if hits[name] >= most / 2]
    surest = names.find(same, best) or [name for name in best if name in named] or best
    if all(hits[name] == most and table[name].equals(table[surest[0]]) for name in surest):
        return surest[0]
    readings = ({f"{side}_columns": {**asked, name: "id"}} for name in best)
    raise doubt(f"cannot tell which of {listed(best)} is the id.", readings)


def _holds_ids(index: pd.Index, rated: pd.Index) -> bool:
    """Whether an index holds rated ids. One that counts the rows from 0 may do so by chance."""
    found = rated.isin(index)
    if index.name is None and index.equals(pd.RangeIndex(len(index))) and 0 not in rated:
        return found.all()
    return found.any()


def _ids(table: pd.DataFrame, key: Any, rated: pd.Index, side: str) -> pd.Index:
    """Each row's id. Some must be rated, and rows that share an id must be equal."""
    column = table.index.to_series(name="(index)") if key is None else table[key]
    codes, ids = validate.ids(column)
    if not rated.isin(ids).any():
        raise ValueError(
            f"no id in column {column.name!r} ({listed(ids[:3].tolist())}) is in the ratings "
            f"({listed(rated[:3].tolist())}). Name the id column with "
            f'{side}_columns={{"...": "id"}}, or write the ids alike.'
        )
    if len(ids) < len(table):
        rows = pd.DataFrame({at: parse.text(table[name]).array for at, name in enumerate(table)})
        differs = pd.Index(codes).duplicated() & ~rows.assign(id=codes).duplicated()
        refuse(column, differs, "already has a row, with other values. Keep one row per id.")
    return ids[codes]


def _title(table: pd.DataFrame, side: str, asked: Kinds, key: Any) -> Any:
    """The column that labels the items, or None."""
    free = [name for name in table if side == "item" and name not in asked and name != key]
    found = [name for name in asked if asked[name] == "title"]
    named = names.find(names.USUAL["title"], free)  # but a genre may be called Game
    found += [name for name in named if np.isnan(parse.truths(table[name].dropna()[:100])).any()]
    if not found and "column 2" in free:  # where files with no header have it
        words = parse.text(table["column 2"])
        if words[words.str.fullmatch(r"[^|]*[^\W\d][^|]*")].nunique() > 0.7 * len(words):
            return "column 2"
    return found[0] if found else None


def _kind(column: pd.Series, side: str) -> str:
    """One of `attributes.KINDS`, or why the column is not used."""
    if column.dtype == bool:
        return "flag"
    name, stated = column.name, str(column.name).partition(":")[2]  # RecBole states a type
    cells = column if column.dtype.kind in "iuf" else parse.text(column)
    cells = cells[~parse.gaps(cells)]
    if cells.empty:
        return "not used: empty"
    if names.is_a(names.LABELS, name) or stated == "float_seq":
        return "not used: a label"
    words = parse.text(cells.drop_duplicates()[:5000])
    is_unnamed = names.is_a(r"column\d+", name)
    if stated not in ("float", "token_seq") and not np.isnan(parse.truths(words[:20])).any():
        return "flag"
    if attributes.has_years(words):
        return "year"
    if is_unnamed and words.str.fullmatch(r"\d{5}(-\d{4})?").mean() > 0.8:
        return "not used: like a postcode"
    if stated == "token_seq" or names.is_a(names.LISTS, name) or _is_list(words.tolist(), name):
        few = attributes.entries(cells.drop_duplicates()).nunique() <= attributes.MAX_FLAGS
        return "list" if few else f"not used: over {attributes.MAX_FLAGS} different entries"
    is_code = column.dtype == "category" or names.is_id(name) or names.is_a(names.CODES, name)
    is_code |= stated == "token" and not names.is_a("age|.*year", name)
    is_code |= words.str.fullmatch(_BAND_OR_CODE).any()
    if stated != "float" and (is_code or np.isfinite(parse.numbers(words[:1000])).mean() < 0.5):
        many = cells.nunique() > max(5, len(cells) / 2)
        return "not used: nearly all different" if many else "category"
    if is_unnamed and words.str.fullmatch(r"\d+").all():  # unless they are like ages or years
        values = cells.astype(float)
        are_ages = side == "user" and values.between(5, 120).all() and values.median() >= 18
        return "number" if are_ages or values.between(1800, 2100).all() else "code or number"
    return "number"


def _is_list(words: list[str], name: Any) -> bool:
    """Whether distinct cells hold lists. A comma may be part of a name, so it needs more proof."""
    for mark in "|;,":
        split = [word for word in words if mark in word and not parse.is_number(word)]
        if not split:
            continue
        if mark == "|" or split[0].startswith("[") or names.is_a("genre|tag", name):
            return True
        entries = {entry.strip(" []'\"") for word in words for entry in word.split(mark)}
        if len(entries) < len(words):  # they recur
            return True
    return False
