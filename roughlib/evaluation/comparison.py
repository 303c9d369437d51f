"""Several models on the same folds, in one table."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import fitted, has, require
from roughlib.evaluation.intervals import paired
from roughlib.evaluation.metrics import list_measures, summarise, user_errors
from roughlib.evaluation.protocols import check_detail, hit_threshold, own_k
from roughlib.evaluation.splits import Ids, tests_of
from roughlib.evaluation.trials import in_order, lists_of, sweep
from roughlib.model import Sweep
from roughlib.parallel import parallel_map

ERRORS = ["mae", "rmse", "pooled_mae", "pooled_rmse", "skipped", "coverage", "candidates"]
LISTS = ["precision", "recall", "ndcg", "popularity", "catalogue"]
PAIRED = ["mae", "rmse", "precision", "recall", "ndcg"]


def compare(
    models: Mapping[str, Any],
    data: Dataset,
    folds: Any = 5,
    *,
    against: str | None = None,
    n: int | None = 10,
    threshold: float | None = None,
    users: Ids = None,
    seed: int = 0,
    per_user: bool = False,
    per_rating: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The errors and the top-`n` lists of named models on the same folds: a row per model.

    A model is any object with `fit(data)` and `predict(pairs)` or `recommend(user_ids, n)`. Without
    `predict`, or on clicks, its errors are NaN. Without `recommend`, its lists follow its
    predictions. `n=None` makes no lists. `folds`, `users` and the errors are as in `evaluate`.

    | Column | Meaning, averaged over users and then folds |
    |---|---|
    | `precision` | The share of the `n` places that hold a hit |
    | `recall` | The share of the user's hits that are in the list |
    | `ndcg` | The hits, each over log2(place + 1), as a share of the most possible |
    | `popularity`, `catalogue` | As in `evaluate_lists` |
    | `mae_gap`, `ndcg_gap`, ... | The model less the one named `against`, `paired` over users |

    A hit is a held-out rating of at least `threshold`, by default the middle of the scale. The
    first three leave out users with no hit to find. `against` is the first model unless named.
    `per_user` gives a row per model, fold and user instead, and `per_rating` every prediction.

    >>> table = rl.compare({"UBCF": rl.UBCF(), "CBCF": rl.CBCF()}, rl.load_toy(), n=1)
    >>> table.index.tolist(), table.at["UBCF", "mae_gap"].mean
    (['UBCF', 'CBCF'], 0.0)
    """
    if not isinstance(models, Mapping) or not models:
        raise TypeError('models must map names to models, as in {"CBCF": rl.CBCF()}.')
    against = next(iter(models)) if against is None else against
    if against not in models:
        raise ValueError(f"against must be one of {list(models)}, not {against!r}.")
    check_detail(per_user, per_rating)
    if n is not None:
        checks.whole("n", n)
    for model in models.values():
        require(model, "predict", *([] if n is None else ["recommend"]))
    tests, hit = tests_of(data, folds, seed, users), hit_threshold(data, threshold)

    def judge(task: tuple) -> pd.DataFrame:
        name, fold = task
        held_out, test = tests[fold]
        train, ratings = data.select(~held_out), in_order(data, test)
        model = fitted(models[name], train, n_jobs)
        ks, results = [own_k(model)], Sweep(*np.full((3, 1, len(ratings)), np.nan))
        if not data.clicks and has(model, "predict"):
            results = sweep(model, ratings, ks)
        rows = user_errors(ratings, ks, results, data.shape[0], per_rating)
        if n is None or per_rating:
            return rows
        measures = list_measures(lists_of(model, train, ratings, n), n, ratings, hit, train)
        measures["precision"] = measures["precision"].where(measures["recall"].notna())
        return rows.join(measures, on="user")

    tasks = list(product(models, tests))
    tables = zip(tasks, parallel_map(judge, tasks, n_jobs, "Comparing"))
    rows = pd.concat([table.assign(model=name, fold=fold) for (name, fold), table in tables])
    rows = rows.set_index(["model", "fold"]).reset_index()
    return rows if per_user or per_rating else standings(rows, against, seed)


def standings(rows: pd.DataFrame, against: str, seed: int = 0) -> pd.DataFrame:
    """The table of `compare`, from the rows that it gives with `per_user=True`."""
    own, table = dict(list(rows.groupby("model", sort=False))), {}
    for name, each in own.items():
        errors = summarise(each).iloc[0][ERRORS]
        lists = each.groupby("fold")[[column for column in LISTS if column in each]].mean().mean()
        gaps = {f"{m}_gap": paired(each, own[against], seed, m) for m in PAIRED if m in each}
        table[name] = {**errors, **lists, **gaps}
    return pd.DataFrame(table.values(), pd.Index(list(table), name="model"))
