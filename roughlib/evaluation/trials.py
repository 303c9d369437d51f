"""Getting predictions and lists out of a fitted model, by its shortcuts where they hold."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.dataset import Dataset
from roughlib.evaluation.cold_lists import takes_tables
from roughlib.evaluation.contract import fitted, has, shortcut
from roughlib.model import Sweep, best_unrated, predict_all, predictions_of, unit
from roughlib.parallel import parallel_map


def in_order(data: Dataset, test: np.ndarray) -> pd.DataFrame:
    """The ratings under a mask by user and item, so that no sum depends on the order of rows."""
    chosen = np.flatnonzero(test)
    cells = data.rows[chosen] * np.int64(data.shape[1]) + data.columns[chosen]
    return data.ratings.iloc[chosen[np.argsort(cells)]]


def sweep(model: Any, ratings: pd.DataFrame, ks: list) -> Sweep:
    """The predictions for each k, with coverage and candidates if the model has neighbours."""
    unknown = np.full((len(ks), len(ratings)), np.nan)
    results = Sweep(unknown, unknown, unknown)
    if shortcut(model, "sweep", []):
        results = model.sweep(ratings[["user", "item"]], ks)
    if shortcut(model, "sweep", ["predict"]):
        return results
    return results._replace(predictions=predictions_of(model, ratings)[None])


def left_out(
    model: Any, data: Dataset, ratings: pd.DataFrame, ks: list, n_jobs: int | None
) -> np.ndarray:
    """For each k, each rating's prediction by the model as it would be without that rating."""
    if shortcut(model, "predict_left_out", ["fit", "predict"]):
        sizes = [ks] if shortcut(model, "sweep", []) else []
        if (known := model.predict_left_out(ratings[["user", "item"]], *sizes)) is not None:
            return np.reshape(known, (len(ks), len(ratings)))

    def refit(place: int) -> np.ndarray:
        rest = data.select(np.arange(len(data.values)) != place)
        return sweep(fitted(model, rest), ratings.loc[[place]], ks).predictions

    return np.hstack(
        parallel_map(refit, ratings.index.tolist(), n_jobs, "Refitting for each rating")
    )


def lists_of(model: Any, train: Dataset, ratings: pd.DataFrame, n: int) -> pd.DataFrame:
    """A top `n` for each user of the `ratings`: the model's own, or its best predictions."""
    users, name = pd.Index(ratings["user"].unique(), name="user"), type(model).__name__
    if not has(model, "recommend"):
        return best_unrated(partial(predict_all, model, train), train, users, n, 1, unit(train))
    if takes_tables(model):
        raise TypeError(f"{name} recommends from attributes: judge it with rl.evaluate_ranking.")
    lists = model.recommend(users, n)
    if not isinstance(lists, pd.DataFrame) or not {"user", "item"} <= set(lists):
        raise ValueError(f"{name}.recommend must give a DataFrame with the columns user and item.")
    if not lists["user"].isin(users).all():
        raise ValueError(f"{name}.recommend gave a list to a user who was not asked about.")
    if lists.duplicated(["user", "item"]).any():
        raise ValueError(f"{name}.recommend gave a user the same item twice.")
    return lists.groupby("user").head(n)
