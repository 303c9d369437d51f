"""Judging ranked lists for users and items that a model has never seen."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.cold_start import Fold
from roughlib.kernels.ranking import KernelRanker, Ranker
from roughlib.model import DECIMALS, Model
from roughlib.nrstu.rules import NO_RULE, NRSTU, RSTU
from roughlib.parallel import blocks, spread


def evaluate_ranking(
    model: Model | Callable[[Dataset], Mapping[str, Model]],
    folds: list[Fold],
    n: int = 10,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Fit on each of the `cold_start_folds` and judge its lists: a row per fold, ranker and user.

    A `KernelRanker` is reported as "Kernel granules", beside "Ignoring the user". To compare other
    rankers, pass a function from the training data to fitted models by name. `NRSTU` and `RSTU`
    give `n` items drawn from their recommendations. "Random" is always added.

    - `precision`: the share of the `n` places that hold an item the user likes.
    - `ndcg`: the likes in the list, each over log2(place + 1), as a share of the most possible.
      Both are 0 for a user who likes nothing or gets nothing, so every test user counts.
    - `auc`: among the items that the user rated, how often a liked one outranks a disliked one.
      Chance is 0.5. It is NaN for a user without both kinds.
    - `catalogue`: the share of the fold's items that are in somebody's list.

    Each is its exact mean over all ways to break ties, user by user. Ids often follow popularity,
    so giving ties to the lower id would leak the answer.

    >>> folds = rl.cold_start_folds(rl.load_movielens())
    >>> result = rl.evaluate_ranking(rl.KernelRanker(), folds[:2])
    >>> result.groupby("ranker")["precision"].mean().idxmax()
    'Kernel granules'
    """
    checks.whole("n", n)
    if not isinstance(folds, list | tuple) or not folds or not isinstance(folds[0], Fold):
        raise TypeError("folds must be a list from rl.cold_start_folds(data).")

    def judge(fold: Fold) -> pd.DataFrame:
        rankers = {**_fitted(model, fold.train), "Random": None}
        users, items, liked, rated = fold.users, fold.items, fold.liked, fold.rated
        tables = {}
        for name, ranker in rankers.items():
            parts, unlisted = [], np.ones(len(items))
            for block in blocks(len(users), fold.data.shape[1]):
                scores = _scores(ranker, users.iloc[block], items).round(DECIMALS)
                listed, gains = _places(scores, n)
                unlisted *= (1 - listed).prod(axis=0)
                parts.append(_measures(scores, listed, gains, liked[block], rated[block], n))
            table = pd.concat(parts).set_axis(users.index)
            tables[name] = table.assign(catalogue=1 - unlisted.mean())
        return pd.concat(tables)

    tables = dict(enumerate(spread(judge, folds, n_jobs, "Folds")))
    return pd.concat(tables, names=["fold", "ranker", "user"]).reset_index()


def _fitted(model: Any, train: Dataset) -> Mapping[str, Model]:
    if isinstance(model, type):
        raise TypeError(f"Give a model, not its class: {model.__name__}().")
    if callable(model):
        return model(train)
    if not isinstance(model, Ranker | NRSTU | RSTU):
        raise TypeError(f"{type(model).__name__} cannot rank from attributes: use KernelRanker.")
    model = copy(model).fit(train)
    if isinstance(model, KernelRanker):
        return {"Kernel granules": model, "Ignoring the user": model.ignoring_the_user()}
    return {type(model).__name__: model}


def _scores(ranker: Any, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
    """Chance ties all items, and rules tie all that they recommend."""
    if ranker is None:
        return np.zeros((len(users), len(items)))
    if isinstance(ranker, NRSTU | RSTU):
        return np.where(ranker.strength(users, items) == NO_RULE, -np.inf, 0)
    return ranker.scores(users, items)


def _discounts(places: int) -> np.ndarray:
    """What a list is worth if its first 0, 1, 2, ... places hold likes."""
    return np.append(0, np.cumsum(1 / np.log2(np.arange(places) + 2)))


def _places(scores: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each item's chance of being in its row's list, and its mean discount there."""
    n = min(n, scores.shape[1])
    cut = np.partition(scores, -n, axis=1)[:, -n, None]
    row, column = ((scores >= cut) & (scores > -np.inf)).nonzero()
    by_user = pd.Series(scores[row, column]).groupby(row)
    first, last = (by_user.rank(end, ascending=False).to_numpy(int) for end in ("min", "max"))
    tied, last, worth = last - first + 1, np.minimum(last, n), _discounts(n)
    listed, gains = np.zeros((2, *scores.shape))
    listed[row, column] = (last - first + 1) / tied
    gains[row, column] = (worth[last] - worth[first - 1]) / tied
    return listed, gains


def _measures(
    scores: np.ndarray,
    listed: np.ndarray,
    gains: np.ndarray,
    liked: csr_array,
    rated: csr_array,
    n: int,
) -> pd.DataFrame:
    """Precision, nDCG and AUC for a block of users."""
    likes = liked.sum(axis=1)
    best = _discounts(scores.shape[1])[np.clip(likes, 1, min(n, scores.shape[1]))]
    row, column = rated.nonzero()
    ranks = pd.Series(scores[row, column]).groupby(row).rank().to_numpy()
    wins = np.bincount(row, ranks * liked.toarray()[row, column], len(likes))
    pairs = likes * (rated.sum(axis=1) - likes)
    return pd.DataFrame(
        {
            "precision": (liked * listed).sum(axis=1) / n,
            "ndcg": (liked * gains).sum(axis=1) / best,
            "auc": (wins - likes * (likes + 1) / 2) / np.where(pairs, pairs, np.nan),
        }
    )
