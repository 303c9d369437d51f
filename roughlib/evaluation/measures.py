"""The measures, user by user.

A new one is a column of `error_measures` and a name in `USER_ERRORS`, or a column of
`list_measures` and a name in `LISTS`. `compare` then gives its gap, and `Tuned` can tune for it.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib.evaluation.rankings import Ranking
from roughlib.model import Sweep

USER_ERRORS = ("mae", "rmse")
ERRORS = (*USER_ERRORS, "pooled_mae", "pooled_rmse")  # lower is better
LISTS = ("precision", "recall", "ndcg")  # higher is better
COLD = (*LISTS, "auc")  # on cold folds
AVERAGED = [*USER_ERRORS, "coverage", "candidates", "reduction_rate"]


def error_measures(
    ratings: pd.DataFrame, ks: list, results: Sweep, everyone: int, scale: tuple | None
) -> pd.DataFrame:
    """The CBCF paper's equations 8 to 11: a row per k and user, from `ratings` in user order.

    A rating with no prediction costs its distance from the farther end of the `scale`. With no
    scale it is not counted.
    """
    first = np.flatnonzero(~ratings["user"].duplicated())

    def by_user(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, first, axis=1).ravel()

    values = ratings["rating"].to_numpy()
    errors = results.predictions - values
    predicted = by_user(~np.isnan(errors))
    if scale is not None:
        worst = np.maximum(values - scale[0], scale[1] - values)
        errors = np.where(np.isnan(errors), worst, errors)
    counted = by_user(~np.isnan(errors))
    errors = np.nan_to_num(errors)
    candidates = results.candidates[:, first].ravel()
    return pd.DataFrame(
        {
            "k": np.repeat(ks, len(first)),
            "user": ratings["user"].array.take(np.tile(first, len(ks))),
            "ratings": by_user(np.ones(errors.shape, int)),
            "predicted": predicted,
            "counted": counted,
            "mae": _share(by_user(abs(errors)), counted),
            "rmse": np.sqrt(_share(by_user(errors**2), counted)),
            "coverage": results.coverage[:, first].ravel(),
            "candidates": candidates,
            "reduction_rate": 100 * (1 - _share(candidates, everyone - 1)),
        }
    )


def list_measures(
    rankings: Iterable[Ranking], n: int, hits: csr_array, raters: np.ndarray
) -> pd.DataFrame:
    """A row per row of `hits`, which marks what each user's top `n` should find.

    Each measure is its exact mean over all ways to break ties. That is easy as they add up over
    items: one that does not, such as "any hit", cannot be read off `found`, which is a mean too.
    `raters` counts each item's training ratings. With no hit to find, recall and nDCG are NaN.
    """
    users, items = hits.shape
    hit_rows, hit_columns = hits.nonzero()
    hit_cells = hit_rows.astype(np.int64) * items + hit_columns

    found, dcg, length, popularity = np.zeros((4, users))
    unlisted = np.ones(items)  # each item's chance of being in nobody's list
    for ranking in rankings:
        row, column = ranking.row, ranking.column
        chance, discount = places(ranking, min(n, items))
        is_hit = np.isin(row * items + column, hit_cells)
        found += np.bincount(row, chance * is_hit, users)
        dcg += np.bincount(row, discount * is_hit, users)
        length += np.bincount(row, chance, users)
        popularity += np.bincount(row, chance * raters[column], users)
        np.multiply.at(unlisted, column, 1 - chance)

    to_find = np.bincount(hit_rows, minlength=users)
    return pd.DataFrame(
        {
            "hits": to_find,
            "precision": found / n,
            "recall": _share(found, to_find),
            "ndcg": _share(dcg, _worth(min(n, items))[np.minimum(to_find, n)]),
            "popularity": _share(popularity, length),
            "catalogue": (1 - unlisted).mean(),
        }
    )


def places(ranking: Ranking, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's chance of being in the list, and its mean discount. Ties share their places."""
    worth = _worth(n)
    first = np.minimum(ranking.above, n)
    last = np.minimum(ranking.above + ranking.size, n)
    return (last - first) / ranking.size, (worth[last] - worth[first]) / ranking.size


def _worth(n: int) -> np.ndarray:
    """What a list is worth to nDCG if its first 0, 1, ..., `n` places hold hits."""
    return np.append(0, np.cumsum(1 / np.log2(np.arange(n) + 2)))


def auc(scores: np.ndarray, liked: csr_array, rated: csr_array) -> np.ndarray:
    """For each user, how often a liked item outranks one that they rated and did not like."""
    row, column = rated.nonzero()
    ranks = pd.Series(scores[row, column]).groupby(row).rank().to_numpy()
    likes = liked.sum(axis=1)
    rank_sums = np.bincount(row, ranks * liked.toarray()[row, column], len(likes))
    wins = rank_sums - likes * (likes + 1) / 2  # Mann and Whitney's U
    return _share(wins, likes * (rated.sum(axis=1) - likes))


def _share(part: np.ndarray, whole: np.ndarray | int) -> np.ndarray:
    """`part / whole`, and NaN of nothing."""
    return part / np.where(whole, whole, np.nan)


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """The table of `evaluate`, a row per k, from the rows that it gives with `per_user=True`.

    Each measure is averaged over a fold's users, and then over the folds.

    >>> rows = rl.evaluate(rl.UBCF(), rl.load_toy(), k=[2, 3], per_user=True)
    >>> rl.summarise(rows).equals(rl.evaluate(rl.UBCF(), rl.load_toy(), k=[2, 3]))
    True
    """
    if missing := {"k", "fold", "user", "ratings", "predicted", "counted", *AVERAGED} - set(rows):
        raise ValueError(f"rows lacks {sorted(missing)}: use rl.evaluate(..., per_user=True).")
    if "model" in rows and rows["model"].nunique() > 1:
        raise ValueError("These rows are of several models. Choose one, or use rl.standings(rows).")
    by_fold = rows.assign(
        absolute=rows["mae"] * rows["counted"],
        squared=rows["rmse"] ** 2 * rows["counted"],
        alone=rows["candidates"] == 0,
    ).groupby(["k", "fold"], dropna=False)
    sums = by_fold[["absolute", "squared", "alone", "predicted", "counted", "ratings"]].sum()
    folds = by_fold[AVERAGED].mean()
    folds["no_candidates"] = sums["alone"]
    folds["pooled_mae"] = sums["absolute"] / sums["counted"]
    folds["pooled_rmse"] = (sums["squared"] / sums["counted"]) ** 0.5
    folds["skipped"] = 100 * (1 - sums["predicted"] / sums["ratings"])
    table = folds.groupby("k", dropna=False).mean()
    by_k = rows.groupby("k", dropna=False)
    table["users"], table["ratings"] = by_k["user"].nunique(), by_k["ratings"].sum()
    return table.reset_index()
