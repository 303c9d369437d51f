"""KernelCF's explanations, as a table of the largest effects."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from roughlib.data.dataset import Dataset


class Effects(NamedTuple):
    """What each training rating, each attribute of a user and each of an item adds to a result."""

    total: float
    ratings: np.ndarray
    user: pd.Series
    item: pd.Series
    newcomer: float = 0  # the bias of a user who has no ratings


def largest(data: Dataset, row: int, column: int, n: int, effects: Effects) -> pd.DataFrame:
    """The `n` largest effects of ratings and the `n` largest of attributes, and all the rest."""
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
    rows = _by_size(ratings + _by_size(facts)[:n])
    rest = effects.total - sum(each[-1] for each in rows)
    rows.append(("everything else", None, None, None, None, rest))
    columns = ["kind", "user", "item", "name", "value", "effect"]
    return pd.DataFrame(rows, columns=columns, dtype=object).astype({"effect": float})


def _by_size(rows: list[tuple]) -> list[tuple]:
    """The rows that have an effect, the largest first."""
    return sorted((each for each in rows if each[-1]), key=lambda each: -abs(each[-1]))
