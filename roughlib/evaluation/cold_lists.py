"""What any fitted model lists for the users of a cold-start fold, by its public methods alone."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import has, shortcut
from roughlib.evaluation.metrics import discounts
from roughlib.model import predictions_of, unit
from roughlib.nrstu.large import NO_RULE
from roughlib.ties import DECIMALS

METHODS = ("recommend", "predict", "scores", "strength")


def takes_tables(model: Any) -> bool:
    """Whether the model is asked about tables of attributes. Otherwise it is asked about ids."""
    second = _parameters(model)[1:2]
    if second in (["items"], ["n"]):
        return second == ["items"]
    return has(model, "scores") or has(model, "strength")


def is_ranked(model: Any) -> bool:
    """Whether the model puts items in order. Rules only recommend them or not."""
    return not takes_tables(model) or has(model, "scores") or "n" in _parameters(model)


def scores(model: Any, data: Dataset, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
    """A score for each user and item, equal where they tie and -inf where an item is not listed."""
    if not any(has(model, name) for name in METHODS):
        raise TypeError(f"{type(model).__name__} has no method {' or '.join(METHODS)}.")
    if not takes_tables(model):
        if has(model, "recommend"):
            lists = model.recommend(users.index.tolist(), data.shape[1])
            return _from_lists(model, lists, data, users, items)
        pairs = pd.MultiIndex.from_product([users.index, items.index], names=["user", "item"])
        table = predictions_of(model, pairs.to_frame()).reshape(len(users), -1) / unit(data)
    elif shortcut(model, "scores", ["recommend"]):
        table = _checked(model, "scores", users, items)
    elif shortcut(model, "strength", ["recommend"]):
        table = np.where(_checked(model, "strength", users, items) == NO_RULE, -np.inf, 0)
    else:
        every = {"n": len(items)} if "n" in _parameters(model) else {}
        return _from_lists(model, model.recommend(users, items, **every), data, users, items)
    return np.where(np.isnan(table), -np.inf, table.round(DECIMALS))


def places(scores: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each item's chance of being among its row's best `n`, and its mean discount there."""
    n = min(n, scores.shape[1])
    cut = np.partition(scores, -n, axis=1)[:, -n, None]
    row, column = ((scores >= cut) & (scores > -np.inf)).nonzero()
    by_user = pd.Series(scores[row, column]).groupby(row)
    first, last = (by_user.rank(end, ascending=False).to_numpy(int) for end in ("min", "max"))
    tied, last, worth = last - first + 1, np.minimum(last, n), discounts(n)
    listed, gains = np.zeros((2, *scores.shape))
    listed[row, column] = (last - first + 1) / tied
    gains[row, column] = (worth[last] - worth[first - 1]) / tied
    return listed, gains


def _parameters(model: Any) -> list[str]:
    """Those of `recommend`, or of the one that it overrides if it takes only `*args`."""
    owners: list[Any] = [model, *(super(each, model) for each in type(model).__mro__)]
    for owner in owners:
        if has(owner, "recommend"):
            given = inspect.signature(owner.recommend).parameters
            if not any(each.kind is each.VAR_POSITIONAL for each in given.values()):
                return list(given)
    return []


def _checked(model: Any, name: str, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
    table = np.asarray(getattr(model, name)(users, items), float)
    if table.shape != (len(users), len(items)):
        raise ValueError(
            f"{type(model).__name__}.{name} must give a row for each of the {len(users):,} users "
            f"and a column for each of the {len(items):,} items, not the shape {table.shape}."
        )
    return table


def _from_lists(
    model: Any, lists: Any, data: Dataset, users: pd.DataFrame, items: pd.DataFrame
) -> np.ndarray:
    """Lists as scores. Items tie if they are unranked, or follow each other with one `score`."""
    name = f"{type(model).__name__}.recommend"
    if not isinstance(lists, pd.DataFrame) or not {"user", "item"} <= set(lists.columns):
        raise ValueError(f"{name} must give a DataFrame with the columns user and item.")
    rows = users.index.get_indexer(lists["user"])
    if (rows < 0).any():
        raise ValueError(
            f"{name} gave a list to user {lists['user'].tolist()[rows.argmin()]!r}, unasked."
        )
    order = np.argsort(rows, kind="stable")
    rows, columns = rows[order], data.item_columns(lists["item"])[order]
    steps = np.full(len(lists), is_ranked(model))
    if "score" in lists:
        score = lists["score"].to_numpy(float)[order]
        steps[1:] &= ~np.isclose(score[1:], score[:-1], rtol=10.0**-DECIMALS, atol=0)
    table = np.full((len(users), data.shape[1]), -np.inf)
    np.maximum.at(table, (rows, columns), -np.cumsum(steps, dtype=float))  # a repeat counts once
    return table[:, data.item_columns(items.index)]
