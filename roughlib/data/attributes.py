"""Attribute tables: each column is a number, a yes/no flag or a category."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_hashable, is_numeric_dtype

from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import Refusal, about, listed, refuse

KINDS = ("number", "flag", "category", "list", "year")
MAX_FLAGS = 200  # distinct entries in a list column: each becomes a column
_YEAR = r"(?<!\d)([12]\d{3})(?!\d)"


def flags(table: pd.DataFrame) -> pd.DataFrame:
    """The yes/no columns."""
    return table.select_dtypes(["bool", "boolean"])


def numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The numeric columns."""
    return table.select_dtypes("number")


def extend(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """The table with a row for each id. A new row has gaps, and its lists are empty."""
    if len(ids) > len(table):
        table = table.astype(dict.fromkeys(flags(table), "boolean"))
    table = table.reindex(ids)
    for flagged in json.loads(table.attrs.get("lists", "{}")).values():
        for name in flagged.values():
            table[name] = table[name].to_numpy(bool, na_value=False)
    return table


def with_row(table: pd.DataFrame, id_: Any, given: Mapping[str, Any]) -> pd.DataFrame:
    """The table with these attributes for one id. A new id gets the last row."""
    if unknown := [name for name in given if name not in table]:
        raise ValueError(f"There is no attribute {unknown[0]!r}, only {listed(table) or 'ids'}.")
    if not is_hashable(id_) or pd.isna(id_) is True:
        raise ValueError(f"{id_!r} is not an id.")
    if id_ not in table.index:
        if str(id_) in map(str, table.index.tolist()):
            raise ValueError(f"{id_!r} is a known id, written as another type. Write it alike.")
        table = extend(table, table.index.insert(len(table), id_))
    if not given:
        return table
    row = _recast(pd.DataFrame([given]), table[list(given)], None)
    order = np.arange(len(table))
    order[table.index.get_loc(id_)] = len(table)
    table = table.copy()
    for name in given:  # joined first, so that the column takes a type that holds the new value
        table[name] = pd.concat([table[name], row[name]]).array[order]
    return table


def conform(table: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """New users' or items' attributes, in the columns and kinds of a training table.

    `table` may be raw, with an id column, numbers as text and lists such as `Action|Comedy`.
    Extra columns are dropped, and so are list entries that the training table never had.
    """
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Give a DataFrame of attributes, not {type(table).__name__}.")
    side = like.index.name if like.index.name in ("user", "item") else None
    with about(f"The {side}s" if side else "The attributes"):
        if not _conforms(table, like):
            table = _recast(table, like, side)
        if not table.index.is_unique:
            twice = table.index[table.index.duplicated()].tolist()[0]
            raise ValueError(f"the id {twice!r} has more than one row. Keep one.")
    return table


def _conforms(table: pd.DataFrame, like: pd.DataFrame) -> bool:
    """Whether the table has the same columns and types, finite numbers and known categories."""
    if table is like:
        return True
    if not table.dtypes.equals(like.dtypes):
        return False
    for name, dtype in like.dtypes.items():
        if dtype.kind == "f" and np.isinf(table[name].to_numpy()).any():
            return False
        if dtype.kind == "O" and not table[name].isin(like[name].unique()).all():
            return False
    return True


def _recast(table: pd.DataFrame, like: pd.DataFrame, side: str | None) -> pd.DataFrame:
    if side and table.index.name is None:
        free = [name for name in table if name not in like]
        found = [name for name in free if names.key(name) == names.key(like.attrs.get("id", side))]
        found = found or names.find(side, free, 3) or [n for n in free if names.key(n) == "id"]
        if len(found) > 1:
            raise ValueError(f"cannot tell which of {listed(found)} is the id. Make it the index.")
        table = table.set_index(found) if found else table
    given = {names.key(name): column for name, column in table.items()}
    lists = json.loads(like.attrs.get("lists", "{}")) or {"genres": {n: n for n in flags(like)}}
    flagged: dict[Any, np.ndarray] = {}
    for name, words in lists.items():
        if names.key(name) in given:
            flagged |= as_flags(given[names.key(name)], words)
    parts = {}
    for name, known in like.items():
        column = table[name] if name in table else given.get(names.key(name))
        if name in flagged and name not in table:
            parts[name] = flagged[name]
        elif column is None:
            raise ValueError(
                f"there is no column {name!r}. The model knows {listed(like)}. "
                "Add it, with None where the value is unknown."
            )
        elif is_bool_dtype(known):
            parts[name] = convert(column, "flag")
        elif is_numeric_dtype(known):
            parts[name] = convert(column, "year" if has_years(column) else "number")
        else:
            parts[name] = convert(column, "category", known.dropna().unique())
    return pd.DataFrame(parts, table.index, like.columns)


def has_years(column: pd.Series) -> bool:
    """Whether a column holds dates whose years have four digits."""
    return cells.mostly(column, rf"(?=.*{_YEAR}){cells.DATE}")


def has_lists(words: pd.Series) -> bool:
    """Whether distinct cells hold lists. A comma may be in a name, so its entries must recur."""
    joined = "\n".join(words[:5000])
    if re.search(r"\||^\[", joined):
        return True
    if not re.search(r";|\D,|, ?[^\d ]", joined):
        return False
    return names.key(words.name) in ("genre", "tag") or entries(words).nunique() < len(words)


def convert(column: pd.Series, kind: str, known: Iterable[Any] = ()) -> Any:
    """A column's values as that kind. A category takes the spelling of a `known` level."""
    if kind == "category":
        words = cells.text(column)
        spelling = _spellings(words) | {cells.fold(cells.clean(k)): k for k in known} | {"": None}
        return words.map({w: spelling[cells.fold(w)] for w in words.unique()}).infer_objects().array
    if kind == "flag" and column.dtype == bool:
        return column.to_numpy()
    gap = cells.among(column, cells.GAPS)
    if kind == "flag":
        values = cells.truths(column)
        refuse(column, np.isnan(values) & ~gap, "is neither yes nor no. Correct it.")
        return pd.array(values, "boolean") if gap.any() else values.astype(bool)
    if kind == "year":
        values = cells.text(column).str.extract(_YEAR)[0].to_numpy(float, na_value=np.nan)
    else:
        values = cells.numbers(column)
    refuse(column, ~np.isfinite(values) & ~gap, f"is not a {kind}. Correct or empty it.")
    whole = (values == values.round()).all() and (abs(values) < 2**53).all()
    return values.astype(int) if whole and column.dtype.kind != "f" else values


def _spellings(words: pd.Series) -> dict[str, str]:
    """The commonest spelling of each word, by its folded form."""
    counts = Counter(words.tolist())
    commonest_last = sorted(counts, key=lambda word: (counts[word], -len(word), word))
    return {cells.fold(word): word for word in commonest_last}


def entries(column: pd.Series) -> pd.Series:
    """Every entry of every list, indexed by the position of its row."""
    words = cells.text(column).reset_index(drop=True)
    marks = " " if str(column.name).endswith(":token_seq") else "|;,"
    mark = next((mark for mark in marks if any(mark in word for word in words)), "|")
    found = words.str.split(mark, regex=False).explode().astype(object)
    found = found.map({entry: entry.strip(" []'\"") for entry in found.unique()})
    return found[~cells.among(found, cells.GAPS) & (found != "(no genres listed)")]


def flag_names(column: pd.Series, taken: set[Any]) -> dict[str, str]:
    """A name for each entry of a list column: the entry itself, unless that name is taken."""
    words = sorted(set(_spellings(entries(column)).values()))
    if len(words) > MAX_FLAGS:
        raise Refusal(f"column {column.name!r} lists over {MAX_FLAGS} different entries.")
    return {word: f"{column.name}: {word}" if word in taken else word for word in words}


def as_flags(column: pd.Series, flagged: Mapping[Any, Any]) -> dict[Any, np.ndarray]:
    """A list column as a flag for each entry in `flagged`, under the name that it maps to."""
    found = entries(column)
    place = {cells.fold(str(word)): at for at, word in enumerate(flagged)}
    codes, words = cells.distinct(found)
    at = np.array([place.get(cells.fold(word), -1) for word in words], int)[codes]
    has = np.zeros((len(flagged) + 1, len(column)), bool)  # the last row takes unknown entries
    has[at, found.index] = True
    return dict(zip(flagged.values(), has))
