"""Getting a ranking out of any fitted model, with its ties in view."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import has, is_ranked, keeps, takes_tables
from roughlib.model import TOLERANCE, best_unrated, predict_all, predictions_of, unit
from roughlib.nrstu.large import NO_RULE
from roughlib.parallel import blocks
from roughlib.ties import BARRED, DECIMALS

# These two change only the time taken: a few more places cost less than asking again.
SPARE = 20
LONGER = 20


class Ranking(NamedTuple):
    """Users' lists, one after another and best first. `tied` says "with the entry before"."""

    row: np.ndarray
    column: np.ndarray
    tied: np.ndarray


def top_rankings(model: Any, train: Dataset, users: pd.Index, n: int) -> Iterator[Ranking]:
    """Each user's best `n` items, and all that tie with the last of them, a few users at a time.

    A model gives ties to the lower id, and ids often follow popularity. So where a tie runs on
    past the end of a list, we ask for a longer one.
    """
    items = train.shape[1]

    def ask(rows: np.ndarray, length: int) -> Ranking:
        if has(model, "recommend"):
            lists = model.recommend(users[rows], length)
        else:
            scores = partial(predict_all, model, train)
            lists = best_unrated(scores, train, users[rows], length, 1, unit(train))
        ranking = _read(model, lists, train, users[rows])
        return ranking._replace(row=rows[ranking.row])

    def with_ties(rows: np.ndarray, length: int) -> Iterator[Ranking]:
        length = min(length, items)
        for block in blocks(len(rows), length):
            ranking = ask(rows[block], length)
            unsettled = _still_tied(ranking, n, length) if length < items else rows[:0]
            yield _without(ranking, unsettled)
            yield from with_ties(unsettled, LONGER * length)

    rows = np.arange(len(users))
    if has(model, "recommend") and not keeps(model, "recommend"):
        # Anyone else's top n need not be the start of a longer list, so it stands unless tied.
        lists = model.recommend(users, n)
        ranking = _read(model, lists, train, users)
        may_tie = "score" in lists and n < items
        rows = _still_tied(ask(rows, n + 1), n, n + 1) if may_tie else rows[:0]
        yield _without(ranking, rows)
    yield from with_ties(rows, n + SPARE)


def _still_tied(ranking: Ranking, n: int, length: int) -> np.ndarray:
    """The rows whose lists have one score from place `n` to place `length`."""
    row, group = ranking.row, np.cumsum(~ranking.tied)
    place = np.arange(len(row)) - np.searchsorted(row, row) + 1
    last = np.flatnonzero(place == length)
    return row[last[group[last] == group[last - (length - n)]]]


def _without(ranking: Ranking, rows: np.ndarray) -> Ranking:
    kept = ~np.isin(ranking.row, rows)
    return Ranking(*(part[kept] for part in ranking))


def score_table(model: Any, data: Dataset, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
    """A score for each user and item, equal where they tie and -inf where an item is not listed."""
    if not takes_tables(model):
        if has(model, "recommend"):
            lists = model.recommend(users.index.tolist(), data.shape[1])
            return _as_table(model, lists, data, users, items)
        pairs = pd.MultiIndex.from_product([users.index, items.index], names=["user", "item"])
        table = predictions_of(model, pairs.to_frame()).reshape(len(users), -1) / unit(data)
    elif has(model, "recommend") and not keeps(model, "recommend"):
        every = {"n": len(items)} if is_ranked(model) else {}
        return _as_table(model, model.recommend(users, items, **every), data, users, items)
    elif has(model, "scores"):
        table = _checked_table(model, "scores", users, items)
    else:
        table = np.where(_checked_table(model, "strength", users, items) == NO_RULE, BARRED, 0)
    return np.where(np.isnan(table), BARRED, table.round(DECIMALS))


def best_of(table: np.ndarray, n: int) -> Ranking:
    """Each row's best `n` scores, and all that tie with the last of them."""
    n = min(n, table.shape[1])
    cut = np.partition(table, -n, axis=1)[:, -n, None]
    row, column = np.nonzero((table >= cut) & (table > BARRED))
    order = np.lexsort((-table[row, column], row))
    row, column = row[order], column[order]
    return Ranking(row, column, _repeats(row) & _repeats(table[row, column]))


def _read(model: Any, lists: Any, data: Dataset, users: pd.Index) -> Ranking:
    """What `recommend` gave, checked. Items tie if they follow each other with one `score`."""
    name = f"{type(model).__name__}.recommend"
    if not isinstance(lists, pd.DataFrame) or not {"user", "item"} <= set(lists.columns):
        raise ValueError(f"{name} must give a DataFrame with the columns user and item.")
    row, column = users.get_indexer(lists["user"]), data.item_columns(lists["item"])
    if (row < 0).any():
        stranger = lists["user"].tolist()[row.argmin()]
        raise ValueError(f"{name} gave a list to user {stranger!r}, who was not asked about.")
    if pd.Index(row * data.shape[1] + column).has_duplicates:
        raise ValueError(f"{name} gave a user the same item twice.")
    order = np.argsort(row, kind="stable")
    tied = np.zeros(len(lists), bool)
    if "score" in lists:
        score = lists["score"].to_numpy(float)[order]
        tied[1:] = np.isclose(score[1:], score[:-1], rtol=TOLERANCE, atol=0)
        if keeps(model, "recommend") or not has(model, "recommend"):  # as the library sorted them
            tied |= _repeats((score / min(unit(data), 1)).round(DECIMALS))
    return Ranking(row[order], column[order], tied & _repeats(row[order]))


def _as_table(
    model: Any, lists: Any, data: Dataset, users: pd.DataFrame, items: pd.DataFrame
) -> np.ndarray:
    """Lists as scores, which fall by one at each entry that is not tied."""
    row, column, tied = _read(model, lists, data, users.index)
    table = np.full((len(users), data.shape[1]), BARRED)
    table[row, column] = -np.cumsum(~tied) if is_ranked(model) else 0
    return table[:, data.item_columns(items.index)]


def _checked_table(model: Any, name: str, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
    table = np.asarray(getattr(model, name)(users, items), float)
    if table.shape != (len(users), len(items)):
        raise ValueError(
            f"{type(model).__name__}.{name} must give a row for each of the {len(users):,} users "
            f"and a column for each of the {len(items):,} items, not the shape {table.shape}."
        )
    return table


def _repeats(values: np.ndarray) -> np.ndarray:
    """Which values equal the one before."""
    repeats = np.zeros(len(values), bool)
    repeats[1:] = values[1:] == values[:-1]
    return repeats
