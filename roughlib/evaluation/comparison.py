"""Several models on the same folds, in one table."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import pandas as pd

from roughlib.data.dataset import Dataset
from roughlib.evaluation.engine import check_detail, list_goal, score, stacked
from roughlib.evaluation.intervals import paired
from roughlib.evaluation.measures import ERRORS, LISTS, summarise
from roughlib.evaluation.splits import Ids, splits_of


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
    splits = splits_of(data, folds, seed, users)
    goal = list_goal(models.values(), data, n, threshold)

    def judge(task: tuple) -> pd.DataFrame:
        name, fold = task
        rows = score(models[name], splits[fold], goal, n_jobs=n_jobs, per_rating=per_rating)
        if "precision" in rows:
            rows["precision"] = rows["precision"].where(rows["recall"].notna())
        return rows

    rows = stacked(judge, list(product(models, splits)), ["model", "fold"], n_jobs)
    return rows if per_user or per_rating else standings(rows, against, seed)


def standings(rows: pd.DataFrame, against: str, seed: int = 0) -> pd.DataFrame:
    """The table of `compare`, from the rows that it gives with `per_user=True`."""
    own = dict(list(rows.groupby("model", sort=False)))
    of_lists = [name for name in (*LISTS, "popularity", "catalogue") if name in rows]
    by_user = [name for name in (*ERRORS, *LISTS) if name in rows]
    table = {}
    for name, each in own.items():
        errors = summarise(each).iloc[0][[*ERRORS, "skipped", "coverage", "candidates"]]
        lists = each.groupby("fold")[of_lists].mean().mean()
        gaps = {f"{m}_gap": paired(each, own[against], seed, m) for m in by_user}
        table[name] = {**errors, **lists, **gaps}
    return pd.DataFrame(table.values(), pd.Index(list(table), name="model"))
