"""The one engine: fit a model on a split, warm or cold, and measure it user by user."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from roughlib.evaluation import contract, measures
from roughlib.evaluation.cold_folds import Fold
from roughlib.evaluation.contract import Goal, fitted, fresh, has, is_stock
from roughlib.evaluation.rankings import Ranking, best_of, score_tables, top_rankings
from roughlib.evaluation.splits import Split
from roughlib.parallel import parallel_map

TUNING = ["settings", "tuned_for"]  # the columns that a tuned model adds


def score_all(
    models: Mapping[str, Any],
    splits: Mapping[Any, Split],
    goal: Goal,
    ks: list[int] | None,
    n_jobs: int | None,
    per_rating: bool,
) -> pd.DataFrame:
    """Every model's `score` on every split, in one table that begins with `model` and `fold`."""

    def judge(task: tuple) -> pd.DataFrame:
        name, fold = task
        rows = score(models[name], splits[fold], goal, ks, n_jobs, per_rating)
        rows.insert(0, "model", name)
        rows.insert(1, "fold", fold)
        return rows

    tables = parallel_map(judge, list(product(models, splits)), n_jobs, "Judging")
    return pd.concat(tables, ignore_index=True)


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
    has_errors = goal.errors and has(model, "predict")
    results = contract.sweep(model, ratings, ks) if has_errors else contract.blank(ratings)
    if split.left_out:  # coverage and candidates stay those of the full fit
        results = results._replace(predictions=contract.left_out(model, train, ratings, ks, n_jobs))
    if per_rating:
        tables = [ratings.assign(k=k, prediction=p) for k, p in zip(ks, results.predictions)]
        return pd.concat(tables)[["k", "user", "item", "rating", "prediction"]]

    skips = goal.may_skip and getattr(model, "fallback", None) == "skip"
    scale = split.data.scale if has_errors and not skips else None
    rows = measures.error_measures(ratings, ks, results, train.shape[0], scale)
    if is_stock(model) and hasattr(model, "measure_"):
        rows["settings"] = [model.best_] * len(rows)
        rows["tuned_for"] = model.measure_ if model.best_ else None
    if goal.n is None:
        return rows
    rankings = top_rankings(model, train, pd.Index(rows["user"]), goal.n)
    hits = split.hits(goal.hit)
    raters = np.bincount(train.columns, minlength=train.shape[1])
    return rows.join(measures.list_measures(rankings, goal.n, hits, raters))


def score_cold(model: Any, fold: Fold, n: int) -> pd.DataFrame:
    """Judge a fitted model on a cold fold: a row per user. AUC needs every item's score."""
    users, items = fold.rated.shape
    auc = np.empty(users)

    def rankings() -> Iterator[Ranking]:
        for block, table in score_tables(model, fold):
            auc[block] = measures.auc(table, fold.liked[block], fold.rated[block])
            ranking = best_of(table, n)
            yield ranking._replace(row=ranking.row + block.start)

    rows = measures.list_measures(rankings(), n, fold.liked, np.zeros(items))
    rows = rows.drop(columns="popularity").fillna(0)  # here every test user counts
    return rows.assign(user=fold.users.index, auc=auc, ratings=fold.rated.sum(axis=1))
