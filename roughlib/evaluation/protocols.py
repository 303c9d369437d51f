"""Ways to judge a rating model: in sample, leaving one out, or on held-out ratings."""

from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.cbcf.covering import middle
from roughlib.cbcf.prediction import Neighbourhood
from roughlib.data.dataset import Dataset
from roughlib.evaluation.metrics import summarise, user_errors
from roughlib.model import RatingModel
from roughlib.parallel import spread

Sizes = int | Iterable[int] | None
Ids = Iterable[Any] | None


def evaluate(
    model: RatingModel,
    data: Dataset,
    protocol: str = "kfold",
    k: Sizes = None,
    users: Ids = None,
    *,
    folds: int | np.ndarray = 5,
    seed: int = 0,
    per_user: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """A rating model's errors: a row per neighbourhood size `k`, or one for the model as it is.

    - "kfold" holds out each fold in turn. `folds` is a number, for `rating_folds` with `seed`,
      or a label for each rating.
    - "leave_one_out" predicts each rating exactly as if it had been deleted and the model
      refitted. Coverage and candidates are those of the full fit.
    - "in_sample" predicts ratings that the model can see, and so flatters it.

    Only the ratings of `users` are judged, if given. `model` itself is left as it was.

    | Column | Meaning, averaged over folds |
    |---|---|
    | `mae`, `rmse` | The mean of the users' own errors |
    | `coverage` | The percentage of a user's unrated items that a neighbour rated |
    | `candidates`, `reduction_rate` | The other users kept, and the percentage removed |
    | `no_candidates` | How many users are left with none |
    | `pooled_mae`, `pooled_rmse` | The errors over all ratings, as libraries report them |
    | `skipped` | The percentage of ratings with no prediction |

    What does not apply to a model is NaN. With `per_user`, there is a row per fold, k and user
    instead, for `paired` and `summarise`.

    >>> rl.evaluate(rl.UBCF(), rl.load_toy(), "leave_one_out", k=[2, 3])["k"].tolist()
    [2, 3]
    """
    checks.choice("protocol", protocol, ("kfold", "leave_one_out", "in_sample"))
    checks.flag("per_user", per_user)
    ks, judged = _sizes(model, k), _judged(data, users)
    if protocol != "kfold":
        leave_out = protocol == "leave_one_out"
        if leave_out and len(data.values) < 2:
            raise ValueError("Leave-one-out needs at least two ratings.")
        rows = _judge(_fitted(model, data, n_jobs), data, judged, ks, leave_out=leave_out)
        return rows if per_user else summarise(rows)

    labels = rating_folds(data, folds, seed) if np.ndim(folds) == 0 else np.asarray(folds)  # type: ignore[arg-type]
    if labels.shape != data.values.shape or pd.isna(labels).any() or (labels == labels[0]).all():
        raise ValueError(
            f"folds must be a number, or a label for each of the {len(data.values):,} ratings "
            "with at least two different labels."
        )

    def judge(fold: Any) -> pd.DataFrame:
        test = labels == fold
        fitted = _fitted(model, data.select(~test), n_jobs)
        return _judge(fitted, data, test & judged, ks, fold)

    tables = spread(judge, np.unique(labels[judged]).tolist(), n_jobs, "Folds")
    rows = pd.concat(tables, ignore_index=True)
    return rows if per_user else summarise(rows)


def evaluate_split(
    model: RatingModel,
    data: Dataset,
    test_mask: np.ndarray,
    k: Sizes = None,
    users: Ids = None,
    *,
    per_user: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """`evaluate` on one split: the ratings under the boolean `test_mask` are held out.

    >>> data = rl.load_toy()
    >>> rl.evaluate_split(rl.UBCF(), data, rl.rating_folds(data) == 0)["k"].tolist()
    [60]
    """
    checks.flag("per_user", per_user)
    ks, (train, test) = _sizes(model, k), _split(data, test_mask, users)
    rows = _judge(_fitted(model, train, n_jobs), data, test, ks)
    return rows if per_user else summarise(rows)


def evaluate_lists(
    model: RatingModel,
    data: Dataset,
    test_mask: np.ndarray,
    n: int = 10,
    users: Ids = None,
    *,
    threshold: float | None = None,
    per_user: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Judge the top-`n` lists of the users who have ratings under `test_mask`, which are held out.

    - `precision`: the share of the `n` places taken by an item that the user gave a held-out
      rating of at least `threshold`, by default the middle of the scale.
    - `popularity`: the mean number of training ratings of the items in a list.
    - `catalogue`: the share of all items that are in somebody's list.

    The result is one row of means or, with `per_user`, a row per user, in which `catalogue`
    is the same throughout.

    >>> data = rl.load_toy()
    >>> list(rl.evaluate_lists(rl.UBCF(), data, rl.rating_folds(data) == 0, n=1))
    ['precision', 'popularity', 'catalogue']
    """
    checks.whole("n", n)
    checks.flag("per_user", per_user)
    train, test = _split(data, test_mask, users)
    threshold = middle(data) if threshold is None else threshold
    checks.number("threshold", threshold)
    ids = data.users.index[np.unique(data.rows[test])].rename("user")
    lists = _fitted(model, train, n_jobs).recommend(ids, n)
    rows, columns = data.user_rows(lists["user"]), data.item_columns(lists["item"])
    liked = test & (data.values >= threshold)
    cells = np.ravel_multi_index((data.rows[liked], data.columns[liked]), data.shape)
    by_user = lists.assign(
        hit=np.isin(np.ravel_multi_index((rows, columns), data.shape), cells),
        raters=np.bincount(train.columns, minlength=data.shape[1])[columns],
    ).groupby("user")
    table = pd.DataFrame(index=ids).assign(
        precision=by_user["hit"].sum().reindex(ids, fill_value=0) / n,
        popularity=by_user["raters"].mean(),
        catalogue=len(np.unique(columns)) / data.shape[1],
    )
    return table.reset_index() if per_user else table.mean().to_frame().T


def rating_folds(data: Dataset, folds: int = 5, seed: int = 0) -> np.ndarray:
    """A fold, numbered from 0, for each rating, whatever the order of the rows.

    Each user's ratings are shuffled and dealt out in turn, so no fold takes all the ratings of a
    user who has more than one.

    >>> np.bincount(rl.rating_folds(rl.load_toy(), 2)).tolist()
    [23, 23]
    """
    checks.whole("folds", folds, 2, len(data.values))
    return _shuffled_places(data, seed) % folds


def hide_all_but(data: Dataset, n: int, users: Ids = None, seed: int = 0) -> np.ndarray:
    """A test mask that leaves each of `users` (or everyone) only `n` known ratings, at random.

    Under one `seed`, the ratings known for a smaller `n` are among those known for a larger.

    >>> int(rl.hide_all_but(rl.load_toy(), 2, ["active"]).sum())
    4
    """
    checks.whole("n", n, 0)
    judged = _judged(data, users)
    return judged & (_shuffled_places(data, seed) - data.matrix.indptr[data.rows] >= n)


def _shuffled_places(data: Dataset, seed: int) -> np.ndarray:
    """Each rating's place when they are sorted by user, and shuffled within each user."""
    checks.whole("seed", seed, 0)
    order = np.argsort(np.ravel_multi_index((data.rows, data.columns), data.shape))
    draw = np.random.default_rng(seed).permutation(len(order))
    order = order[np.argsort(data.rows[order].astype(np.int64) * len(order) + draw)]
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def _sizes(model: RatingModel, k: Sizes) -> list:
    """The neighbourhood sizes to try, rising. A model without neighbours has one: NaN."""
    if not isinstance(model, Neighbourhood):
        if k is not None:
            raise ValueError(f"{type(model).__name__} has no neighbours: leave k out.")
        return [np.nan]
    ks = list(k) if isinstance(k, Iterable) else [model.k if k is None else k]
    if not ks:
        raise ValueError("Give at least one k.")
    for each in ks:
        checks.whole("k", each)
    return sorted(set(ks))


def _judged(data: Dataset, users: Ids) -> np.ndarray:
    """Which ratings belong to `users`."""
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset, not {type(data).__name__}: use rl.Dataset(...).")
    if users is None:
        return np.ones(len(data.values), bool)
    if not (judged := np.isin(data.rows, data.user_rows(users))).any():
        raise ValueError("These users have no ratings.")
    return judged


def _split(data: Dataset, test_mask: np.ndarray, users: Ids) -> tuple[Dataset, np.ndarray]:
    """The training data, and which ratings to judge."""
    judged, test = _judged(data, users), np.asarray(test_mask)
    if test.dtype != bool or test.shape != judged.shape:
        raise ValueError(f"test_mask must be True or False for each of {len(judged):,} ratings.")
    if test.all() or not (test & judged).any():
        raise ValueError("test_mask must leave some ratings to learn from, and some to judge.")
    return data.select(~test), test & judged


def _fitted(model: RatingModel, data: Dataset, n_jobs: int | None) -> RatingModel:
    """A copy of the model, fitted."""
    if not isinstance(model, RatingModel):
        raise TypeError(f"model must predict ratings, as rl.UBCF() does, not be {model!r}.")
    model = copy(model)
    if n_jobs is not None:
        model.n_jobs = n_jobs
    return model.fit(data)


def _judge(
    model: RatingModel,
    data: Dataset,
    test: np.ndarray,
    ks: list,
    fold: Any = 0,
    leave_out: bool = False,
) -> pd.DataFrame:
    """A row per k and user, on the ratings under `test`."""
    chosen = np.flatnonzero(test)  # sorted, so that sums do not depend on the order of the rows
    chosen = chosen[np.argsort(data.rows[chosen] * np.int64(data.shape[1]) + data.columns[chosen])]
    rows, columns, values = data.rows[chosen], data.columns[chosen], data.values[chosen]
    users, user = np.unique(rows, return_inverse=True)
    if isinstance(model, Neighbourhood):
        left_out = model._trial_left_out(rows, columns, values, ks) if leave_out else None
        predictions, coverage = model._trial(rows, columns, ks)
        predictions = predictions if left_out is None else left_out
        candidates = model.candidate_counts_.to_numpy()[users]
    else:
        one = model._left_out(rows, columns, values) if leave_out else model._predict(rows, columns)
        predictions, coverage = one[None], np.full((1, len(users)), np.nan)
        candidates = coverage[0]
    numbers = np.arange(len(ks))[:, None] * len(users) + user
    others = data.shape[0] - 1 or np.nan
    return pd.DataFrame(
        {
            "fold": fold,
            "k": np.repeat(ks, len(users)),
            "user": data.users.index[np.tile(users, len(ks))],
            **user_errors(numbers.ravel(), (predictions - values).ravel()),
            "coverage": coverage.ravel(),
            "candidates": np.tile(candidates, len(ks)),
            "reduction_rate": np.tile(100 * (1 - candidates / others), len(ks)),
        }
    )
