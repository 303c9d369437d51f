"""The tables around KernelCF: a newcomer going in, and an explanation coming out."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from roughlib.data import attributes
from roughlib.data.dataset import Dataset


class Effects(NamedTuple):
    """What each training rating, each attribute of a user and each of an item adds to a result."""

    ratings: np.ndarray
    user: pd.Series
    item: pd.Series


def joined(
    data: Dataset, user: Any, ratings: Mapping[Any, float] | None, facts: Mapping[str, Any] | None
) -> Dataset:
    """The data with one more user, who has these ratings and these attributes."""
    ratings, facts = _as_dict("ratings", ratings), _as_dict("attributes", facts)
    if user in data.users.index:
        raise ValueError(f"User {user!r} is in the data already. Give the newcomer another id.")
    if unknown := [name for name in facts if name not in data.users]:
        raise ValueError(f"The users have no attribute {unknown[0]!r}, only {list(data.users)}.")
    row = pd.DataFrame({name: [facts.get(name)] for name in data.users}, [user])
    users = pd.concat([data.users, attributes.conform(row, data.users)]).rename_axis("user")
    items = data.items.index[data.item_columns(list(ratings))]
    new = pd.DataFrame({"user": user, "item": items, "rating": list(ratings.values())})
    low, high = data.scale
    if data.counts:  # which have no highest value
        high = max([high, *ratings.values()])
    return Dataset(
        pd.concat([data.ratings, new], ignore_index=True) if ratings else data.ratings,
        data.items.assign(title=data.titles),
        users,
        item_columns=_kinds(data.items) | {"title": "title"},
        user_columns=_kinds(data.users),
        clicks=data.clicks,
        scale=(low, high) if low < high and not data.clicks else None,
    )


def _as_dict(name: str, given: Any) -> dict:
    if not isinstance(given, Mapping | pd.Series | None):
        raise TypeError(f"{name} must be a dict, not {type(given).__name__}.")
    return {} if given is None else dict(given)


def _kinds(table: pd.DataFrame) -> dict[Any, str]:
    """What each attribute is, so that none is read afresh as something else."""
    kinds = dict.fromkeys(table, "category") | dict.fromkeys(attributes.flags(table), "flag")
    return kinds | dict.fromkeys(attributes.numbers(table), "number")


def largest(data: Dataset, row: int, column: int, n: int, effects: Effects) -> pd.DataFrame:
    """The `n` largest effects of ratings and the `n` largest of attributes, by name."""
    users, items, matrix = data.users, data.items, data.matrix.tocoo()
    top = np.argsort(-abs(effects.ratings), kind="stable")[:n]
    found = matrix.row[top], matrix.col[top], matrix.data[top], effects.ratings[top]
    ratings = [
        ("rating", users.index[u], items.index[i], data.titles.iloc[i], value, effect)
        for u, i, value, effect in zip(*found)
    ]
    facts = [
        ("user attribute", users.index[row], None, name, users[name].iloc[row], effect)
        for name, effect in effects.user.items()
    ] + [
        ("item attribute", None, items.index[column], name, items[name].iloc[column], effect)
        for name, effect in effects.item.items()
    ]
    rows = sorted(ratings + sorted(facts, key=_size, reverse=True)[:n], key=_size, reverse=True)
    columns = ["kind", "user", "item", "name", "value", "effect"]
    table = pd.DataFrame([each for each in rows if _size(each)], columns=columns, dtype=object)
    return table.astype({"effect": float})


def _size(row: tuple) -> float:
    return abs(row[-1])
