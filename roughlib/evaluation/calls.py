"""The documented ways to judge one model. Each is a view of the engine's rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import Goal, has, require, require_lists
from roughlib.evaluation.engine import TUNING, score, score_all
from roughlib.evaluation.measures import summarise
from roughlib.evaluation.splits import Ids, Split, check_reached, one_split, ratings_by, splits_of
from roughlib.model import default_hit

Sizes = int | Iterable[int] | None


def evaluate(
    model: Any,
    data: Dataset,
    protocol: str = "kfold",
    k: Sizes = None,
    users: Ids = None,
    *,
    folds: Any = 5,
    seed: int = 0,
    per_user: bool = False,
    per_rating: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """A rating model's errors: a row per neighbourhood size `k`, or one for the model as it is.

    The model is any object with `fit(data)` and `predict(pairs)`.

    - "kfold" holds out each fold in turn. `folds` is a number, for `rating_folds` with `seed`,
      a label for each rating, or a boolean mask of the one fold to hold out.
    - "leave_one_out" predicts each rating exactly as if it had been deleted and the model
      refitted. Without a shortcut, it does refit for each rating. Coverage and candidates are
      those of the full fit.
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
    | `users`, `ratings` | How many were judged, in all |

    A skipped rating costs the worst error that the scale allows, so skipping never pays. Only
    `fallback="skip"`, the CBCF paper's way of scoring, leaves such ratings out here.

    What does not apply to a model is NaN. With `per_user`, there is a row per fold, k and user
    instead, for `paired` and `summarise`. With `per_rating`, there is a row per fold, k and
    rating, with its `prediction`.

    >>> rl.evaluate(rl.UBCF(), rl.load_toy(), "leave_one_out", k=[2, 3])["k"].tolist()
    [2, 3]
    """
    checks.choice("protocol", protocol, ("kfold", "leave_one_out", "in_sample"))
    if protocol == "kfold":
        splits = splits_of(data, folds, seed, users)
    else:
        splits = {0: Split(data, None, ratings_by(data, users), protocol == "leave_one_out")}
    if protocol == "leave_one_out" and len(data.values) < 2:
        raise ValueError("Leave-one-out needs at least two ratings.")
    return _errors(model, splits, k, per_user, per_rating, n_jobs)


def evaluate_split(
    model: Any,
    data: Dataset,
    test_mask: Any,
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
    return _errors(model, {0: one_split(data, test_mask, users)}, k, per_user, False, n_jobs)


def evaluate_lists(
    model: Any,
    data: Dataset,
    test_mask: Any,
    n: int = 10,
    users: Ids = None,
    *,
    threshold: float | None = None,
    per_user: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Judge the top-`n` lists of the users who have ratings under `test_mask`, which are held out.

    - `precision`: the share of the `n` places taken by an item that the user gave a held-out
      rating of at least `threshold`, by default `default_hit(data)`.
    - `popularity`: the mean number of training ratings of the items in a list.
    - `catalogue`: the share of all items that are in somebody's list.
    - `users`, `ratings`, `hits`: how many were judged, and how many hits there were to find.

    The result is one row of means or, with `per_user`, a row per user, in which `catalogue`
    is the same throughout. The model needs `recommend(user_ids, n)`, or else is ranked by its
    `predict`. Ties are shared as in `compare`, which adds recall and nDCG.

    >>> data = rl.load_toy()
    >>> list(rl.evaluate_lists(rl.UBCF(), data, rl.rating_folds(data) == 0, n=1))
    ['precision', 'popularity', 'catalogue', 'users', 'ratings', 'hits']
    """
    checks.whole("n", n)
    checks.flag("per_user", per_user)
    split = one_split(data, test_mask, users)
    goal = list_goal({type(model).__name__: model}, data, n, threshold)
    rows = score(model, split, goal._replace(measure="precision", errors=False), n_jobs=n_jobs)
    measures, counts = ["precision", "popularity", "catalogue"], ["ratings", "hits"]
    if per_user:
        return rows[["user", *measures, *counts]]
    return pd.DataFrame([{**rows[measures].mean(), "users": len(rows), **rows[counts].sum()}])


def list_goal(
    models: Mapping[str, Any], data: Dataset, n: int | None, threshold: float | None
) -> Goal:
    """The goal of a call on known users, once its arguments and all its models are checked."""
    hit = default_hit(data) if threshold is None else threshold
    checks.number("threshold", hit)
    if n is not None:
        checks.whole("n", n)
        check_reached("threshold", threshold, data)
    elif not data.graded:
        raise ValueError("Clicks and counts have no errors, so n=None leaves nothing to judge.")
    for name, model in models.items():
        require(model, "predict", "recommend")
        if n is None and not has(model, "predict"):
            raise TypeError(f"{name} has no method predict, so n=None leaves nothing to judge.")
        if n is not None:
            require_lists(model, is_cold=False)
    return Goal(n=n, hit=hit, errors=data.graded)


def check_detail(per_user: bool, per_rating: bool) -> None:
    """Refuse anything but one of the two, or neither."""
    checks.flag("per_user", per_user)
    checks.flag("per_rating", per_rating)
    if per_user and per_rating:
        raise ValueError("Ask for per_user or per_rating, not both.")


def _errors(
    model: Any, splits: dict, k: Sizes, per_user: bool, per_rating: bool, n_jobs: int | None
) -> pd.DataFrame:
    """The table of `evaluate` on these splits."""
    check_detail(per_user, per_rating)
    require(model, "predict")
    rows = score_all({"": model}, splits, Goal(may_skip=True), _sizes(model, k), n_jobs, per_rating)
    rows = rows.drop(columns=["model", *TUNING], errors="ignore")
    return rows if per_user or per_rating else summarise(rows)


def _sizes(model: Any, k: Sizes) -> list[int] | None:
    """The neighbourhood sizes asked for, checked and rising."""
    if k is None:
        return None
    if not hasattr(model, "k"):
        raise ValueError(f"{type(model).__name__} has no neighbours: leave k out.")
    ks = list(k) if isinstance(k, Iterable) else [k]
    if not ks:
        raise ValueError("Give at least one k.")
    for each in ks:
        checks.whole("k", each)
    return sorted(set(ks))
