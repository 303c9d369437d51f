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

TUNING = ["settings", "tuned_for", "at_edge", "list_settings"]  # the columns that a search adds


def score_all(
    models: Mapping[str, Any],
    splits: Mapping[Any, Split | Fold],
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
        model = split.fit(model, goal)
        return _with_searches(_cold_rows(model, split, goal.n or 10), [model])
    if ks and not contract.sweeps(model):
        tables = [score(fresh(model, k=k), split, goal, None, n_jobs, per_rating) for k in ks]
        return pd.concat(tables, ignore_index=True)

    train, ratings = split.train, split.ratings
    goal = goal._replace(errors=goal.errors and has(model, "predict"))
    fits = [fitted(model, train, n_jobs, goal)]
    results = contract.sweep(fits[0], ratings, ks) if goal.errors else contract.blank(ratings)
    if split.left_out:  # coverage and candidates stay those of the full fit
        results = results._replace(predictions=_left_out(fits[0], split, ks, n_jobs))
    sizes = ks or [contract.own_k(model)]
    if per_rating:
        tables = [ratings.assign(k=k, prediction=p) for k, p in zip(sizes, results.predictions)]
        return pd.concat(tables)[["k", "user", "item", "rating", "prediction"]]

    counts_skipped = goal.errors and not (goal.may_skip and contract.skips(fits[0]))
    scale = split.data.scale if counts_skipped else None
    rows = measures.error_measures(ratings, sizes, results, train.shape[0], scale)
    if goal.n is not None:
        for_lists = goal._replace(errors=False)
        if _searched(fits[0]) and not fits[0].suits(for_lists):  # good errors can mean poor lists
            fits.append(fitted(model, train, n_jobs, for_lists))
        rankings = top_rankings(fits[-1], train, pd.Index(rows["user"]), goal.n)
        raters = np.bincount(train.columns, minlength=train.shape[1])
        rows = rows.join(measures.list_measures(rankings, goal.n, split.hits(goal.hit), raters))
    return _with_searches(rows, fits)


def _cold_rows(model: Any, fold: Fold, n: int) -> pd.DataFrame:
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
    rows.insert(0, "user", fold.users.index)
    return rows.assign(auc=auc, ratings=fold.rated.sum(axis=1))


def _left_out(model: Any, split: Split, ks: list[int] | None, n_jobs: int | None) -> np.ndarray:
    """For each k, each rating's prediction by the model as it would be without that rating."""
    data, ratings = split.data, split.ratings
    if has(model, "predict_left_out") and is_stock(model, "fit", "predict"):
        known = model.predict_left_out(ratings[["user", "item"]], *([ks] if ks else []))
        if known is not None:
            return np.atleast_2d(known)

    def refit(place: int) -> np.ndarray:
        rest = data.select(np.arange(len(data.values)) != place)
        return contract.sweep(fitted(model, rest), ratings.loc[[place]], ks).predictions

    return np.hstack(parallel_map(refit, ratings.index.tolist(), n_jobs, "Refitting each rating"))


def _searched(model: Any) -> bool:
    return is_stock(model) and has(model, "report")


def _with_searches(rows: pd.DataFrame, fits: list) -> pd.DataFrame:
    """Add what a `Tuned` reports of its search, and of a second one for its lists."""
    if not _searched(fits[0]):
        return rows
    report = fits[0].report()
    if len(fits) > 1:
        second = fits[1].report()
        report["list_settings"] = second["settings"]
        report["at_edge"] += [f"{each} for lists" for each in second["at_edge"]]
    return rows.assign(**{name: [value] * len(rows) for name, value in report.items()})
