"""The CBCF paper's measures (equations 8 to 11) and those of lists: by user, then averaged."""

import numpy as np
import pandas as pd

from roughlib.data.dataset import Dataset
from roughlib.model import Sweep

AVERAGED = ["mae", "rmse", "coverage", "candidates", "reduction_rate"]


def user_errors(
    ratings: pd.DataFrame, ks: list, results: Sweep, users: int, per_rating: bool = False
) -> pd.DataFrame:
    """A row per k and user (or rating), from `ratings` in user order. NaN is a skipped rating."""
    if per_rating:
        tables = [ratings.assign(k=k, prediction=p) for k, p in zip(ks, results.predictions)]
        return pd.concat(tables)[["k", "user", "item", "rating", "prediction"]]
    first = np.flatnonzero(~ratings["user"].duplicated())

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, first, axis=1).ravel()

    errors = results.predictions - ratings["rating"].to_numpy()
    made = ~np.isnan(errors)
    errors, predicted = np.where(made, errors, 0), total(made.astype(int))
    divisor, candidates = (
        np.where(predicted, predicted, np.nan),
        results.candidates[:, first].ravel(),
    )
    return pd.DataFrame(
        {
            "k": np.repeat(ks, len(first)),
            "user": ratings["user"].array.take(np.tile(first, len(ks))),
            "ratings": total(np.ones(errors.shape, int)),
            "predicted": predicted,
            "mae": total(abs(errors)) / divisor,
            "rmse": np.sqrt(total(errors**2) / divisor),
            "coverage": results.coverage[:, first].ravel(),
            "candidates": candidates,
            "reduction_rate": 100 * (1 - candidates / (users - 1 or np.nan)),
        }
    )


def list_measures(
    lists: pd.DataFrame, n: int, ratings: pd.DataFrame, threshold: float, train: Dataset
) -> pd.DataFrame:
    """A row per user of the held-out `ratings`. Recall and nDCG are NaN with no hit to find."""
    users = pd.Index(ratings["user"].unique(), name="user")
    liked = ratings[ratings["rating"] >= threshold]
    row, column = users.get_indexer(lists["user"]), train.item_columns(lists["item"])
    liker, width = users.get_indexer(liked["user"]), train.shape[1]
    hit = np.isin(row * width + column, liker * width + train.item_columns(liked["item"]))
    place = lists.groupby("user").cumcount().to_numpy()
    raters = np.bincount(train.columns, minlength=width)[column]

    def total(values: np.ndarray | None) -> pd.Series:
        return pd.Series(np.bincount(row, values, len(users)), users, float)

    likes, worth = np.bincount(liker, minlength=len(users)), discounts(min(n, width))
    return pd.DataFrame(
        {
            "precision": total(hit) / n,
            "recall": total(hit) / likes,
            "ndcg": total(np.where(hit, np.diff(worth)[place], 0)) / worth[np.minimum(likes, n)],
            "popularity": total(raters) / total(None),
            "catalogue": len(np.unique(column)) / width,
        }
    )


def discounts(places: int) -> np.ndarray:
    """What a list is worth to nDCG if its first 0, 1, 2, ... places hold hits."""
    return np.append(0, np.cumsum(1 / np.log2(np.arange(places) + 2)))


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """The table of `evaluate`, a row per k, from the rows that it gives with `per_user=True`.

    Each measure is averaged over a fold's users, and then over the folds.

    >>> rows = rl.evaluate(rl.UBCF(), rl.load_toy(), k=[2, 3], per_user=True)
    >>> rl.summarise(rows).equals(rl.evaluate(rl.UBCF(), rl.load_toy(), k=[2, 3]))
    True
    """
    if missing := {"k", "fold", "ratings", "predicted", *AVERAGED} - set(rows):
        raise ValueError(f"rows lacks {sorted(missing)}: use rl.evaluate(..., per_user=True).")
    by_fold = rows.assign(
        absolute=rows["mae"] * rows["predicted"],
        squared=rows["rmse"] ** 2 * rows["predicted"],
        alone=rows["candidates"] == 0,
    ).groupby(["k", "fold"], dropna=False)
    sums = by_fold[["absolute", "squared", "alone", "predicted", "ratings"]].sum()
    folds = by_fold[AVERAGED].mean()
    folds["no_candidates"] = sums["alone"]
    folds["pooled_mae"] = sums["absolute"] / sums["predicted"]
    folds["pooled_rmse"] = (sums["squared"] / sums["predicted"]) ** 0.5
    folds["skipped"] = 100 * (1 - sums["predicted"] / sums["ratings"])
    return folds.groupby("k", dropna=False).mean().reset_index()
