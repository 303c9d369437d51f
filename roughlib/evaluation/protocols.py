"""Ways to judge a model: in sample, leaving one out, or on held-out ratings."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import fitted, fresh, require, shortcut
from roughlib.evaluation.metrics import list_measures, summarise, user_errors
from roughlib.evaluation.splits import Ids, one_test, ratings_by, tests_of
from roughlib.evaluation.trials import in_order, left_out, lists_of, sweep
from roughlib.model import middle
from roughlib.parallel import parallel_map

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

    What does not apply to a model is NaN. With `per_user`, there is a row per fold, k and user
    instead, for `paired` and `summarise`. With `per_rating`, there is a row per fold, k and
    rating, with its `prediction`.

    >>> rl.evaluate(rl.UBCF(), rl.load_toy(), "leave_one_out", k=[2, 3])["k"].tolist()
    [2, 3]
    """
    checks.choice("protocol", protocol, ("kfold", "leave_one_out", "in_sample"))
    check_detail(per_user, per_rating)
    require(model, "predict")
    variants, judged = _variants(model, k), ratings_by(data, users)
    if protocol == "leave_one_out" and len(data.values) < 2:
        raise ValueError("Leave-one-out needs at least two ratings.")
    tests = tests_of(data, folds, seed, users) if protocol == "kfold" else {0: (None, judged)}

    def judge(fold: Any) -> pd.DataFrame:
        held_out, test = tests[fold]
        train = data if held_out is None else data.select(~held_out)
        ratings, tables = in_order(data, test), []
        for variant, ks in variants:
            trained = fitted(variant, train, n_jobs)
            results = sweep(trained, ratings, ks)
            if protocol == "leave_one_out":
                results = results._replace(predictions=left_out(trained, data, ratings, ks, n_jobs))
            tables.append(user_errors(ratings, ks, results, data.shape[0], per_rating))
        return pd.concat(tables, ignore_index=True)

    rows = pd.concat(
        dict(zip(tests, parallel_map(judge, list(tests), n_jobs, "Folds"))), names=["fold"]
    )
    rows = rows.reset_index("fold").reset_index(drop=True)
    return rows if per_user or per_rating else summarise(rows)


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
    checks.flag("per_user", per_user)
    held_out, _ = one_test(data, test_mask, users)
    rows = evaluate(model, data, "kfold", k, users, folds=held_out, per_user=True, n_jobs=n_jobs)
    return rows.assign(fold=0) if per_user else summarise(rows)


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
      rating of at least `threshold`, by default the middle of the scale.
    - `popularity`: the mean number of training ratings of the items in a list.
    - `catalogue`: the share of all items that are in somebody's list.

    The result is one row of means or, with `per_user`, a row per user, in which `catalogue`
    is the same throughout. The model needs `recommend(user_ids, n)`, or else is ranked by its
    `predict`. `compare` adds recall and nDCG.

    >>> data = rl.load_toy()
    >>> list(rl.evaluate_lists(rl.UBCF(), data, rl.rating_folds(data) == 0, n=1))
    ['precision', 'popularity', 'catalogue']
    """
    checks.whole("n", n)
    checks.flag("per_user", per_user)
    require(model, "recommend", "predict")
    held_out, test = one_test(data, test_mask, users)
    train, ratings = data.select(~held_out), in_order(data, test)
    lists = lists_of(fitted(model, train, n_jobs), train, ratings, n)
    table = list_measures(lists, n, ratings, hit_threshold(data, threshold), train)
    table = table[["precision", "popularity", "catalogue"]]
    return table.reset_index() if per_user else table.mean().to_frame().T


def hit_threshold(data: Dataset, threshold: float | None) -> float:
    """The lowest rating that counts as a hit."""
    threshold = middle(data) if threshold is None else threshold
    checks.number("threshold", threshold)
    return threshold


def check_detail(per_user: bool, per_rating: bool) -> None:
    """Refuse anything but one of the two, or neither."""
    checks.flag("per_user", per_user)
    checks.flag("per_rating", per_rating)
    if per_user and per_rating:
        raise ValueError("Ask for per_user or per_rating, not both.")


def own_k(model: Any) -> Any:
    """The model's number of neighbours, or NaN if it has none."""
    k = getattr(model, "k", None)
    return k if isinstance(k, Integral) else np.nan


def _variants(model: Any, k: Sizes) -> list[tuple[Any, list]]:
    """The models to fit, each with the rising neighbourhood sizes that it answers for."""
    if k is None:
        return [(model, [own_k(model)])]
    if not hasattr(model, "k"):
        raise ValueError(f"{type(model).__name__} has no neighbours: leave k out.")
    ks = list(k) if isinstance(k, Iterable) else [k]
    if not ks:
        raise ValueError("Give at least one k.")
    for each in ks:
        checks.whole("k", each)
    if shortcut(model, "sweep", ["fit", "predict"]):
        return [(model, sorted(set(ks)))]
    return [(fresh(model, k=each), [each]) for each in sorted(set(ks))]
