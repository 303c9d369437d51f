"""Judging ranked lists for users and items that a model has never seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.evaluation import cold_lists
from roughlib.evaluation.cold_folds import Fold, check_folds
from roughlib.evaluation.contract import has
from roughlib.evaluation.metrics import discounts
from roughlib.kernels.ranking import KernelRanker
from roughlib.parallel import blocks, parallel_map


def evaluate_ranking(
    model: Any,
    folds: list[Fold],
    n: int = 10,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Fit on each of the `cold_start_folds` and judge its lists: a row per fold, ranker and user.

    `model` is one model, a dict of them by name, or a function from the training data to fitted
    models by name. "Random" is always added, and a lone `KernelRanker` is reported as "Kernel
    granules", beside "Ignoring the user". A model is any object with `fit(data)` and one of:

    - `recommend(user_ids, n)`, best first, or else `predict(pairs)`. It is fitted on data that
      declare the new users and items, with their attributes and without their ratings.
    - `recommend(users, items, n)` or `scores(users, items)`, on tables of attributes. It is fitted
      on data without the new ones. The second parameter must be called `items`.
    - `recommend(users, items)` or `strength(users, items)`, unranked as in `NRSTU`. A list is then
      `n` items drawn from the recommendations.

    `recommend` is asked to rank every item. Those that it gives an equal `score` are tied.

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
    check_folds(folds)

    def judge(fold: Fold) -> pd.DataFrame:
        rankers = dict(_rankers(model, fold))
        if "Random" in rankers:
            raise ValueError('"Random" names the chance level here. Give your model another name.')
        rankers["Random"] = _Random()
        users, items, liked, rated = fold.users, fold.items, fold.liked, fold.rated
        tables = {}
        for name, ranker in rankers.items():
            parts, unlisted = [], np.ones(len(items))
            for block in blocks(len(users), fold.data.shape[1]):
                scores = cold_lists.scores(ranker, fold.data, users.iloc[block], items)
                listed, gains = cold_lists.places(scores, n)
                unlisted *= (1 - listed).prod(axis=0)
                parts.append(_measures(scores, listed, gains, liked[block], rated[block], n))
            table = pd.concat(parts).set_axis(users.index)
            tables[name] = table.assign(catalogue=1 - unlisted.mean())
        return pd.concat(tables)

    tables = dict(enumerate(parallel_map(judge, folds, n_jobs, "Folds")))
    return pd.concat(tables, names=["fold", "ranker", "user"]).reset_index()


class _Random:
    def scores(self, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
        return np.zeros((len(users), len(items)))  # chance ties all items


def _rankers(model: Any, fold: Fold) -> Mapping[str, Any]:
    """The fitted models, by name."""
    if isinstance(model, Mapping):
        return {name: fold.fit(each) for name, each in model.items()}
    if callable(model) and not has(model, "fit"):
        rankers = dict(model(fold.train))
        if by_id := [name for name in rankers if not cold_lists.takes_tables(rankers[name])]:
            again = model(fold.declared)
            rankers |= {name: again[name] for name in by_id}
        return rankers
    model = fold.fit(model)
    if isinstance(model, KernelRanker):
        return {"Kernel granules": model, "Ignoring the user": model.ignoring_the_user()}
    return {type(model).__name__: model}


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
    best = discounts(scores.shape[1])[np.clip(likes, 1, min(n, scores.shape[1]))]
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
