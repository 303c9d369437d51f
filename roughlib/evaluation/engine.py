"""The one engine: fit a model on a split, warm or cold, and measure it user by user.

`contract` says what a model is, `splits` what is held out, and `measures` what is measured. Every
documented call is a view of the rows that `score` gives.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation import contract, measures
from roughlib.evaluation.contract import Goal, fitted, fresh, has, keeps, require, takes_tables
from roughlib.evaluation.rankings import Ranking, best_of, score_table, top_rankings
from roughlib.evaluation.splits import Fold, Split
from roughlib.model import Sweep, default_hit
from roughlib.parallel import blocks, parallel_map


def score(
    model: Any,
    split: Split | Fold,
    goal: Goal,
    ks: list[int] | None = None,
    n_jobs: int | None = None,
    per_rating: bool = False,
) -> pd.DataFrame:
    """Fit a copy of the model and judge it: a row per user, or rating, and for each of `ks`."""
    if isinstance(split, Fold):
        return score_cold(split.fit(model, goal), split, goal.n or 10)
    if ks and not contract.sweeps(model):
        tables = [score(fresh(model, k=k), split, goal, None, n_jobs, per_rating) for k in ks]
        return pd.concat(tables, ignore_index=True)

    train, ratings = split.train, split.ratings
    model = fitted(model, train, n_jobs, goal)
    ks = ks or [contract.own_k(model)]
    results = Sweep(*np.full((3, 1, len(ratings)), np.nan))
    scale = (np.nan, np.nan)  # so that a rating with no prediction is not counted
    if goal.errors and has(model, "predict"):
        results = contract.sweep(model, ratings, ks)
        scale = scale if goal.omit_skipped else split.data.scale
    if split.left_out:
        results = results._replace(predictions=contract.left_out(model, train, ratings, ks, n_jobs))
    if per_rating:
        tables = [ratings.assign(k=k, prediction=p) for k, p in zip(ks, results.predictions)]
        return pd.concat(tables)[["k", "user", "item", "rating", "prediction"]]

    rows = measures.error_measures(ratings, ks, results, train.shape[0], scale)
    if keeps(model) and hasattr(model, "best_"):
        rows["settings"] = [model.best_] * len(rows)
    if goal.n is None:
        return rows
    rankings = top_rankings(model, train, pd.Index(rows["user"]), goal.n)
    hits = split.hits(default_hit(split.data) if goal.hit is None else goal.hit)
    raters = np.bincount(train.columns, minlength=train.shape[1])
    return rows.join(measures.list_measures(rankings, goal.n, hits, raters))


def score_cold(model: Any, fold: Fold, n: int) -> pd.DataFrame:
    """Judge a fitted model on a cold fold: a row per user. AUC needs every item's score."""
    users, items = fold.users, fold.items
    auc = np.empty(len(users))

    def rankings() -> Iterator[Ranking]:
        for block in blocks(len(users), fold.data.shape[1]):
            table = score_table(model, fold.data, users.iloc[block], items)
            auc[block] = measures.auc(table, fold.liked[block], fold.rated[block])
            ranking = best_of(table, n)
            yield ranking._replace(row=ranking.row + block.start)

    rows = measures.list_measures(rankings(), n, fold.liked, np.zeros(len(items)))
    rows = rows.drop(columns="popularity").fillna(0)  # here every test user counts
    return rows.assign(user=users.index, auc=auc, ratings=fold.rated.sum(axis=1))


def trial(model: Any, split: Split | Fold, goal: Goal, ks: list[int] | None = None) -> pd.Series:
    """The mean of the goal's measure, for a tuner: one number, or one for each of `ks`."""
    if goal.measure in measures.ERRORS:
        rows = score(model, split, goal._replace(n=None, errors=True, omit_skipped=False), ks)
        return measures.summarise(rows.assign(fold=0)).set_index("k")[goal.measure]
    rows = score(model, split, goal._replace(errors=False))
    return pd.Series([rows[goal.measure].mean()])


def stacked(
    judge: Callable[[Any], pd.DataFrame], tasks: list, names: list[str], n_jobs: int | None
) -> pd.DataFrame:
    """Every task's rows in one table, whose first columns, `names`, say which task it was."""
    tables = parallel_map(judge, tasks, n_jobs, "Judging")
    for task, table in zip(tasks, tables):
        for place, label in enumerate(task if len(names) > 1 else [task]):
            table.insert(place, names[place], label)
    return pd.concat(tables, ignore_index=True)


def list_goal(models: Iterable[Any], data: Dataset, n: int | None, threshold: float | None) -> Goal:
    """The goal of a call on known users, once its arguments and all its models are checked."""
    hit = default_hit(data) if threshold is None else threshold
    checks.number("threshold", hit)
    if n is not None:
        checks.whole("n", n)
    for model in models:
        if has(model, "recommend") and n is not None and takes_tables(model):
            name = type(model).__name__
            raise TypeError(f"{name} recommends from attributes: judge it by rl.evaluate_ranking.")
        require(model, "predict", *([] if n is None else ["recommend"]))
    return Goal(n=n, hit=hit, errors=not (data.clicks or data.counts))


def check_detail(per_user: bool, per_rating: bool) -> None:
    """Refuse anything but one of the two, or neither."""
    checks.flag("per_user", per_user)
    checks.flag("per_rating", per_rating)
    if per_user and per_rating:
        raise ValueError("Ask for per_user or per_rating, not both.")
