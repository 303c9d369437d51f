"""Attribute tables: each column is a number, a yes/no flag or a category."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from roughlib.data import cells, columns

KINDS = ("number", "flag", "category", "list", "year")
MAX_FLAGS = 200  # distinct entries in a list column: each becomes a column
_CODE = r"0\d+|\d+\+|\d+ ?- ?\d+|[<>] ?\d+"
_YEAR = r"(?<!\d)([12]\d{3})(?!\d)"
_DATE = r"(\d{4}([-/.]\d\d?){2}|(\d\d?|[A-Za-z]{3,9})[-/. ]+\w{1,9}[-/., ]+\d{4})([T ]\d\d?:.*)?"


def flags(table: pd.DataFrame) -> pd.DataFrame:
    """The yes/no columns."""
    return table.select_dtypes(["bool", "boolean"])


def numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The numeric columns."""
    return table.select_dtypes("number")


def read(
    table: pd.DataFrame, asked: Mapping[Any, str], side: str
) -> tuple[pd.DataFrame, dict[Any, str]]:
    """The usable columns, converted, and what became of each column. `asked` overrides a kind."""
    parts: dict[Any, Any] = {}
    said, lists = {}, {}
    for name, column in table.items():
        column = column if is_numeric_dtype(column) else cells.text(column)
        try:
            kind = asked.get(name) or _kind(column, table[name].dtype == "category")
            said[name] = "not used" if kind == "ignore" else kind
            if kind == "list":
                entries = _entries(column)
                words = sorted(set(_spellings(entries).values()))
                if len(words) > MAX_FLAGS:
                    raise ValueError(f"column {name!r} lists over {MAX_FLAGS} different entries.")
                taken = {*table, *parts}
                lists[str(name)] = {w: f"{name}: {w}" if w in taken else w for w in words}
                parts |= _flags(entries, lists[str(name)], len(table))
                said[name] = f"list, as {len(words)} flags"
            elif kind in KINDS:
                parts[name] = _convert(column, kind)
        except ValueError as error:
            fix = f'{side}_columns={{{name!r}: "category"}} or "ignore"'
            raise ValueError(f"{error} Or say what the column is: {fix}.") from None
    result = pd.DataFrame(parts, table.index)
    if lists:  # for `conform`; as text, because pandas copies attrs at every step
        result.attrs["lists"] = json.dumps(lists)
    return result, said


def extend(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """The table with a row for each id. A new row has gaps, and its lists are empty."""
    if len(ids) > len(table):
        table = table.astype(dict.fromkeys(flags(table), "boolean"))
    table = table.reindex(ids)
    for names in json.loads(table.attrs.get("lists", "{}")).values():
        for name in names.values():
            table[name] = table[name].to_numpy(bool, na_value=False)
    return table


def conform(table: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """New users' or items' attributes, in the columns and kinds of a training table.

    `table` may be raw, with an id column, numbers as text and lists such as `Action|Comedy`.
    Extra columns are dropped, and so are list entries that the training table never had.
    """
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Give a DataFrame of attributes, not {type(table).__name__}.")
    side = like.index.name if like.index.name in columns.NOUNS else None
    with cells.named(f"The {side}s" if side else "The attributes"):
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
    extra = [name for name in table if name not in like]
    if side and table.index.name is None:
        name = columns.id_column(extra, side, like.attrs.get("id", side))
        if name is not None and (name != "title" or like.attrs.get("id") == name):
            table = table.set_index(name)
    given = {columns.key(name): column for name, column in table.items()}
    lists = json.loads(like.attrs.get("lists", "{}")) or {"genres": {n: n for n in flags(like)}}
    listed: dict[Any, np.ndarray] = {}
    for name, words in lists.items():
        if columns.key(name) in given:
            listed |= _flags(_entries(given[columns.key(name)]), words, len(table))
    parts = {}
    for name, known in like.items():
        column = table[name] if name in table else given.get(columns.key(name))
        if name in listed and name not in table:
            parts[name] = listed[name]
        elif column is None:
            raise ValueError(
                f"there is no column {name!r}. The model knows {columns.listed(like)}. "
                "Add it, with None where the value is unknown."
            )
        elif is_bool_dtype(known):
            parts[name] = _convert(column, "flag")
        elif is_numeric_dtype(known):
            parts[name] = _convert(column, "year" if _dated(column) else "number")
        else:
            parts[name] = _convert(column, "category", known.dropna().unique())
    return pd.DataFrame(parts, table.index, like.columns)


def _kind(column: pd.Series, categorical: bool) -> str:
    """One of `KINDS`, or why the column is not used."""
    name, column = column.name, column[~cells.gaps(column)]
    if is_bool_dtype(column):
        return "flag"
    if column.empty:
        return "not used: empty"
    if columns.is_a(columns.LABELS, name):
        return "not used: a label"
    words = cells.text(column.drop_duplicates())
    if not np.isnan(cells.truths(words[:20])).any():
        return "flag"
    if _dated(words):
        return "year"
    if columns.is_unnamed(name) and words.str.fullmatch(r"\d{5}(-\d{4})?").mean() > 0.8:
        return "not used: like a postcode"
    if columns.is_a(columns.LISTS, name) or _is_list(words):
        few = _entries(words).nunique() <= MAX_FLAGS
        return "list" if few else f"not used: over {MAX_FLAGS} different entries"
    # Bands such as 25-34 and codes such as 007 are categories, even among plain numbers.
    coded = categorical or columns.is_code(name) or words[:5000].str.fullmatch(_CODE).any()
    if not coded and np.isfinite(cells.numbers(words[:1000])).mean() >= 0.5:
        return "number"
    return "not used: nearly all different" if len(words) > max(5, len(column) / 2) else "category"


def _dated(column: pd.Series) -> bool:
    words = cells.text(column[:1000])
    return words[~cells.gaps(words)].str.fullmatch(_DATE).mean() > 0.8


def _convert(column: pd.Series, kind: str, known: Iterable[Any] = ()) -> Any:
    """A column's values as that kind. A category takes the spelling of a `known` level."""
    if kind == "category":
        words = cells.text(column)
        spelling = _spellings(words) | {cells.fold(cells.clean(k)): k for k in known} | {"": None}
        return words.map({w: spelling[cells.fold(w)] for w in words.unique()}).infer_objects().array
    gap = cells.gaps(column)
    if kind == "flag":
        values = cells.truths(column)
        cells.refuse(column, np.isnan(values) & ~gap, "is neither yes nor no. Correct it.")
        return pd.array(values, "boolean") if gap.any() else values.astype(bool)
    if kind == "year":
        values = cells.text(column).str.extract(_YEAR)[0].to_numpy(float, na_value=np.nan)
    else:
        values = cells.numbers(column)
    cells.refuse(column, ~np.isfinite(values) & ~gap, f"is not a {kind}. Correct or empty it.")
    whole = (values == values.round()).all() and (abs(values) < 2**53).all()
    return values.astype(int) if whole and column.dtype.kind != "f" else values


def _spellings(words: pd.Series) -> dict[str, str]:
    """The commonest spelling of each word, by its folded form."""
    counts = Counter(words.tolist())
    return {
        cells.fold(word): word for word in sorted(counts, key=lambda w: (counts[w], -len(w), w))
    }


def _is_list(words: pd.Series) -> bool:
    """Whether distinct cells hold lists. A comma or semicolon counts only if entries recur."""
    some = words[:5000].tolist()
    for mark in "|;,":
        split = [word for word in some if mark in word and not cells.is_number(word)]
        entries = {entry.strip(" []'\"") for word in some for entry in word.split(mark)}
        if split and (mark == "|" or len(entries) < len(some) or split[0].startswith("[")):
            return True
    return False


def _entries(column: pd.Series) -> pd.Series:
    """Every entry of every list, indexed by the position of its row."""
    words = cells.text(column).reset_index(drop=True)
    mark = next((mark for mark in "|;," if any(mark in word for word in words)), "|")
    entries = words.str.split(mark, regex=False).explode().astype(object)
    entries = entries.map({e: re.sub(r"^[ \['\"]+|[ \]'\"]+$", "", e) for e in entries.unique()})
    return entries[~cells.gaps(entries) & (entries != "(no genres listed)")]


def _flags(entries: pd.Series, names: Mapping[Any, Any], rows: int) -> dict[Any, np.ndarray]:
    """A flag for each word in `names`, under the name that it maps to."""
    place = {cells.fold(str(word)): at for at, word in enumerate(names)}
    codes, words = cells.distinct(entries)
    at = np.array([place.get(cells.fold(word), -1) for word in words], int)[codes]
    has = np.zeros((len(names) + 1, rows), bool)  # the last row takes the unknown entries
    has[at, entries.index] = True
    return dict(zip(names.values(), has))
