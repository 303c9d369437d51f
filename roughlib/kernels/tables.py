"""KernelCF's explanations, as a table of the largest effects."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from roughlib.data.dataset import Dataset


class Effects(NamedTuple):
    """What each training rating, each attribute of a user and each of an item adds to a result."""

    ratings: np.ndarray
    user: pd.Series
    item: pd.Series
    newcomer: float = 0  # the bias of a user who has no ratings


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
    ratings.append(("no ratings", users.index[row], None, None, None, effects.newcomer))
    rows = sorted(ratings + sorted(facts, key=_size, reverse=True)[:n], key=_size, reverse=True)
    columns = ["kind", "user", "item", "name", "value", "effect"]
    table = pd.DataFrame([each for each in rows if _size(each)], columns=columns, dtype=object)
    return table.astype({"effect": float})


def _size(row: tuple) -> float:
    return abs(row[-1])
