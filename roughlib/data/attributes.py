"""Attribute tables: each column is a number, a yes/no flag or a category."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable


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
        raise ValueError(f"There is no attribute {unknown[0]!r}, only {list(table) or 'ids'}.")
    if not is_hashable(id_) or pd.isna(id_) is True:
        raise ValueError(f"{id_!r} is not an id.")
    if id_ not in table.index:
        if str(id_) in map(str, table.index.tolist()):
            raise ValueError(f"{id_!r} is a known id, written as another type. Write it alike.")
        table = extend(table, table.index.insert(len(table), id_))
    row = conform(pd.DataFrame([given], [id_]).rename_axis("id"), table[list(given)])
    table = table.copy()
    for name in given:  # joined first, so that the column takes a type that holds the new value
        table[name] = pd.concat([table[name].drop([id_]), row[name]])
    return table


def conform(table: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """New users' or items' attributes, in the columns and kinds of a training table.

    `table` may be raw, with an id column, numbers as text and lists such as `Action|Comedy`.
    Extra columns are dropped, and so are list entries that the training table never had.
    """
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Give a DataFrame of attributes, not {type(table).__name__}.")
    if table is not like and not _conforms(table, like):
        from roughlib.data.reader import catalogue  # here, so that a model loads no reader

        table = catalogue.recast(table, like)
    if not table.index.is_unique:
        twice = table.index[table.index.duplicated()].tolist()[0]
        raise ValueError(f"The id {twice!r} has more than one row of attributes. Keep one.")
    return table


def _conforms(table: pd.DataFrame, like: pd.DataFrame) -> bool:
    """Whether the table has the same columns and types, finite numbers and known categories."""
    if not table.dtypes.equals(like.dtypes) or np.isinf(numbers(table)).any(axis=None):
        return False
    categories = [name for name, dtype in like.dtypes.items() if dtype.kind == "O"]
    return all(table[name].isin(like[name].unique()).all() for name in categories)
