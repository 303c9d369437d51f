"""Getting a ranking out of any fitted model, with its ties in view."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from roughlib.data.dataset import Dataset
from roughlib.evaluation.cold_folds import Fold
from roughlib.evaluation.contract import (
    answering,
    has,
    has_own_lists,
    is_ranked,
    takes_n,
    takes_tables,
)
from roughlib.model import TOLERANCE, best_unrated, order_of, predict_all, predictions_of, unit
from roughlib.nrstu.large import NO_RULE
from roughlib.parallel import blocks
from roughlib.ties import BARRED, DECIMALS

# These two change only the time taken, as a stock model's list is the start of its longer ones.
# A few more places cost less than asking again.
SPARE = 20
LONGER = 20


class Ranking(NamedTuple):
    """Users' lists, one after another and best first, with an entry for each listed item.

    An entry and its ties share `size` places, which follow the places of those `above` them.
    """

    row: np.ndarray
    column: np.ndarray
    above: np.ndarray
    size: np.ndarray

    def tied_rows(self, first: int, last: int) -> np.ndarray:
        """The rows in which one tie takes up every place from `first` to `last`."""
        return np.unique(self.row[(self.above < first) & (self.above + self.size >= last)])

    def without(self, rows: np.ndarray) -> "Ranking":
        kept = ~np.isin(self.row, rows)
        return Ranking(*(part[kept] for part in self))


def top_rankings(model: Any, train: Dataset, users: pd.Index, n: int) -> Iterator[Ranking]:
    """Each user's best `n` items, and all that tie with the last of them, a few users at a time.

    A model gives ties to the lower id, and ids often follow popularity. So where a tie runs on
    past the end of a list, we ask for a longer one.
    """
    model, items = answering(model), train.shape[1]
    rows = np.arange(len(users))  # the users whose lists are not yet settled
    if has_own_lists(model):
        # Anyone else's top n need not be the start of a longer list, so it stands unless tied.
        lists = lists_of(model, train, users, n)
        ranking = _read(model, lists, train, users)
        if "score" not in lists or n >= items:
            yield ranking
            return
        rows = _ask(model, train, users, rows, n + 1).tied_rows(n, n + 1)
        yield ranking.without(rows)

    length = n + SPARE
    while len(rows):
        tied: list[int] = []
        for block in blocks(len(rows), min(length, items)):
            ranking = _ask(model, train, users, rows[block], min(length, items))
            tied += ranking.tied_rows(n, length).tolist() if length < items else []
            yield ranking.without(np.array(tied))
        rows = np.array(tied)
        length *= LONGER


def lists_of(model: Any, train: Dataset, users: Any, n: int, among: Any = None) -> pd.DataFrame:
    """Any fitted model's top `n`: by `recommend`, or else by the predictions."""
    if not has(model, "recommend"):
        scores = partial(predict_all, model, train)
        return best_unrated(scores, train, users, n, among, unit(train), n_jobs=1)
    only = {} if among is None else {"among": among}
    if takes_n(model):
        return model.recommend(users, n=n, **only)
    return model.recommend(users, n, **only)


def _ask(model: Any, train: Dataset, users: pd.Index, rows: np.ndarray, n: int) -> Ranking:
    """The top `n` of the users in these `rows`."""
    lists = lists_of(model, train, users[rows], n)
    ranking = _read(model, lists, train, users[rows])
    return ranking._replace(row=rows[ranking.row])


def score_tables(model: Any, fold: Fold) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of a cold fold's users, each with a score for every one of the fold's items.

    Scores are equal where items tie, and -inf where an item is not listed.
    """
    model, users, items = answering(model), fold.users, fold.items
    for block in blocks(len(users), fold.data.shape[1]):
        table = _score_table(model, fold.data, users.iloc[block], items)
        yield block, np.where(np.isnan(table), BARRED, table.round(DECIMALS))


def _score_table(model: Any, data: Dataset, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
    """From the first of the contract's methods that the model has: lists come before scores."""
    by_ids = not takes_tables(model)
    if has_own_lists(model) or (by_ids and has(model, "recommend")):
        return _table_of_lists(model, data, users, items)
    if by_ids:
        pairs = pd.MultiIndex.from_product([users.index, items.index], names=["user", "item"])
        return predictions_of(model, pairs.to_frame()).reshape(len(users), -1) / unit(data)
    if has(model, "scores"):
        return _checked_table(model, "scores", users, items)
    return np.where(_checked_table(model, "strength", users, items) == NO_RULE, BARRED, 0)


def _table_of_lists(
    model: Any, data: Dataset, users: pd.DataFrame, items: pd.DataFrame
) -> np.ndarray:
    """Scores that put the items in the order of `recommend`, which is asked for all of them."""
    if not takes_tables(model):
        lists = lists_of(model, data, users.index.tolist(), data.shape[1])
    elif takes_n(model):
        lists = model.recommend(users, items, n=len(items))
    else:
        lists = model.recommend(users, items)
    ranking = _read(model, lists, data, users.index)
    if not is_ranked(model) and "score" in lists and lists["score"].nunique() > 1:
        raise TypeError(
            f"{type(model).__name__}.recommend gives scores, but takes no n. To be judged in their "
            "order, take (users, items, n). To be judged as unranked sets, leave out score."
        )
    table = np.full((len(users), data.shape[1]), BARRED)
    table[ranking.row, ranking.column] = -ranking.above if is_ranked(model) else 0
    return table[:, data.item_columns(items.index)]


def best_of(table: np.ndarray, n: int) -> Ranking:
    """Each row's best `n` scores, and all that tie with the last of them."""
    n = min(n, table.shape[1])
    cut = np.partition(table, -n, axis=1)[:, -n, None]
    row, column = np.nonzero((table >= cut) & (table > BARRED))
    order = np.lexsort((-table[row, column], row))
    row, column = row[order], column[order]
    return _ranking(row, column, _repeats(table[row, column]))


def _read(model: Any, lists: Any, data: Dataset, users: pd.Index) -> Ranking:
    """What `recommend` gave, checked. Items tie if they follow each other with one `score`."""
    name = f"{type(model).__name__}.recommend"
    if not isinstance(lists, pd.DataFrame) or not {"user", "item"} <= set(lists.columns):
        raise ValueError(f"{name} must give a DataFrame with the columns user and item.")
    row, column = users.get_indexer(lists["user"]), data.item_columns(lists["item"])
    if (row < 0).any():
        stranger = lists["user"].tolist()[row.argmin()]
        raise ValueError(f"{name} gave a list to user {stranger!r}, who was not asked about.")
    if pd.Index(row * data.shape[1] + column).has_duplicates and is_ranked(model):
        raise ValueError(f"{name} gave a user the same item twice.")
    order = np.argsort(row, kind="stable")
    tied = np.zeros(len(lists), bool)
    if "score" in lists:
        score = lists["score"].to_numpy(float)[order]
        tied[1:] = np.isclose(score[1:], score[:-1], rtol=TOLERANCE, atol=0)
        if not has_own_lists(model):  # as the library sorted them
            tied |= _repeats((score / min(unit(data), 1)).round(DECIMALS))
        elif _is_unsorted(score, row[order]):
            raise ValueError(
                f"{name} gave scores that both rise and fall along its lists. Sort them best "
                "first or, to be judged in this order, leave out score."
            )
    return _ranking(row[order], column[order], tied)


def _is_unsorted(score: np.ndarray, row: np.ndarray) -> bool:
    """Whether the scores contradict the lists' order. Ranks and distances rise all the way."""
    steps = pd.Series(score).diff()[1:].to_numpy()[_repeats(row)[1:]]
    residue = 1e-6 * abs(score[np.isfinite(score)]).max(initial=0)
    return bool((steps > residue).any() and (steps < -residue).any())


def _ranking(row: np.ndarray, column: np.ndarray, tied: np.ndarray) -> Ranking:
    """From entries in order, and whether each has the score of the one before."""
    starts = np.flatnonzero(~(tied & _repeats(row)))  # of each tie, or lone entry
    sizes = np.diff(starts, append=len(row))
    above = starts - np.searchsorted(row, row[starts])
    return Ranking(row, column, np.repeat(above, sizes), np.repeat(sizes, sizes))


def _checked_table(model: Any, name: str, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
    table = getattr(model, name)(users, items)
    if isinstance(table, pd.DataFrame):  # by label, where its labels are the ids
        rows, columns = order_of(table.index, users.index), order_of(table.columns, items.index)
        table = table.iloc[rows, columns]
    if name == "strength" and np.asarray(table).dtype == bool:
        table = np.where(table, 1, NO_RULE)
    table = np.asarray(table, float)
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
