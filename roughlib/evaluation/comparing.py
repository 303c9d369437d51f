"""Several models on the same folds, for known users or for new ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.calls import check_detail, list_goal
from roughlib.evaluation.cold_folds import Fold, are_cold, check_folds
from roughlib.evaluation.comparison import rival_among, standings
from roughlib.evaluation.contract import Goal, has, require, require_lists, takes_tables
from roughlib.evaluation.engine import TUNING, score_all
from roughlib.evaluation.measures import COLD, ERRORS, LISTS
from roughlib.evaluation.splits import Ids, splits_of
from roughlib.model import Model
from roughlib.parallel import parallel_map


def compare(
    models: Mapping[str, Any],
    data: Dataset,
    folds: Any = 5,
    *,
    against: str | None = None,
    n: int | None = 10,
    threshold: float | None = None,
    measure: str | None = None,
    users: Ids = None,
    seed: int = 0,
    per_user: bool = False,
    per_rating: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The errors and the top-`n` lists of named models on the same folds: a row per model.

    A model is any object with `fit(data)` and `predict(pairs)` or `recommend(user_ids, n)`. Without
    `predict`, or on clicks or counts, its errors are NaN. Without `recommend`, its lists follow its
    predictions. `n=None` makes no lists. `folds`, `users` and the errors are as in `evaluate`, and
    every skipped rating costs the worst error.

    | Column | Meaning, averaged over users and then folds |
    |---|---|
    | `precision` | The share of the `n` places that hold a hit |
    | `recall` | The share of the user's hits that are in the list |
    | `ndcg` | The hits, each over log2(place + 1), as a share of the most possible |
    | `popularity`, `catalogue` | As in `evaluate_lists` |
    | `mae_gap`, `ndcg_gap`, ... | Its score less that of the model named `against`, or the first |
    | `users`, `ratings`, `hits`, `users_with_hits` | How many were judged, in all |

    A hit is a held-out rating of at least `threshold`, by default `default_hit(data)`. Recall and
    nDCG leave out users with no hit to find. Items with one `score` share their places, so that no
    model gains from how they are numbered; a list with no `score` is taken in its own order.

    `folds` may be `cold_start_folds(data)`. Then only lists are judged, and their `auc`. The folds
    say what is a hit, and the models and measures are those of `evaluate_ranking`.

    A `Tuned` model with no `measure` of its own searches twice: for the MAE, whose errors are
    shown, and for the nDCG, whose lists are. `measure` takes the place of one of the two.
    The result is a `Comparison`, with a `paired` interval for each gap. `per_user` gives a row per
    model, fold and user instead, and `per_rating` every prediction.

    >>> table = rl.compare({"UBCF": rl.UBCF(), "CBCF": rl.CBCF()}, rl.load_toy(), n=1)
    >>> table.index.tolist(), table.at["UBCF", "mae_gap"].mean
    (['UBCF', 'CBCF'], 0.0)
    """
    if not isinstance(models, Mapping) or not models:
        raise TypeError('models must map names to models, as in {"CBCF": rl.CBCF()}.')
    against = rival_among(list(models), against)
    check_detail(per_user, per_rating)
    checks.whole("seed", seed, 0)
    folds = [folds] if isinstance(folds, Fold) else folds
    if are_cold(folds):
        if threshold is not None or users is not None or per_rating:
            raise ValueError("Cold-start folds take no threshold, users or per_rating.")
        splits: Mapping = dict(enumerate(folds))
        goal = _cold_goal(models, data, folds, n)
        judged: tuple = COLD
    else:
        splits = splits_of(data, folds, seed, users)
        goal = list_goal(models, data, n, threshold)
        judged = (ERRORS if goal.errors else ()) + (LISTS if n else ())
    if measure is not None:
        checks.choice("measure, among those judged here,", measure, judged)
    rows = score_all(models, splits, goal._replace(measure=measure), None, n_jobs, per_rating)
    if per_user or per_rating:
        return rows.drop(columns=TUNING, errors="ignore")
    return standings(rows, against, seed)


def evaluate_ranking(
    model: Any, folds: list[Fold], n: int = 10, n_jobs: int | None = None
) -> pd.DataFrame:
    """`compare` on `cold_start_folds`, with "Random" added: a row per fold, ranker and user.

    `model` is one model, a dict of them by name, or a function from the training data to fitted
    models by name. A model is any object with `fit(data)` and one of these, by these names:

    - `recommend(user_ids, n)`, best first, or else `predict(pairs)`. It is fitted on data that
      declare the new users and items, with their attributes and without their ratings.
    - `recommend(users, items, n)` or `scores(users, items)`, on tables of attributes. It is fitted
      on data without the new ones.
    - `recommend(users, items)` or `strength(users, items)`, unranked as in `NRSTU`. A list is then
      `n` items drawn from the recommendations.

    `recommend` is asked to rank every item. Those that it gives an equal `score` are tied.

    - `precision`: the share of the `n` places that hold an item the user likes.
    - `ndcg`: the likes in the list, each over log2(place + 1), as a share of the most possible.
      Both are 0 for a user who likes nothing or gets nothing, so every test user counts.
    - `auc`: among the items that the user rated, how often a liked one outranks a disliked one.
      Chance is 0.5. It is NaN for a user without both kinds.
    - `catalogue`: the share of the fold's items that are in somebody's list.
    - `ratings`: how many of the user's ratings were held out.

    Each is its exact mean over all ways to break ties, user by user. Ids often follow popularity,
    so giving ties to the lower id would leak the answer.

    >>> folds = rl.cold_start_folds(rl.load_movielens())
    >>> result = rl.evaluate_ranking(rl.KernelRanker(), folds[:2])
    >>> result.groupby("ranker")["precision"].mean().idxmax()
    'KernelRanker'
    """
    check_folds(folds)

    def judge(fold: Fold) -> pd.DataFrame:
        rankers = _by_name(model, fold)
        if "Random" in rankers:
            raise ValueError('"Random" names the chance level here. Give your model another name.')
        rows = compare({**rankers, "Random": _Chance()}, fold.data, fold, n=n, per_user=True)
        return rows.drop(columns="fold").rename(columns={"model": "ranker"})

    tables = parallel_map(judge, folds, n_jobs, "Judging")
    rows = pd.concat(dict(enumerate(tables)), names=["fold"]).reset_index()
    return rows[["fold", "ranker", "user", "precision", "ndcg", "auc", "catalogue", "ratings"]]


def _cold_goal(models: Mapping[str, Any], data: Dataset, folds: list[Fold], n: int | None) -> Goal:
    """The goal of a call on new users or items, once its arguments and models are checked."""
    checks.whole("n", n)
    for fold in folds:
        if fold.data is not data and not fold.data.ratings.equals(getattr(data, "ratings", None)):
            raise ValueError("These cold-start folds were made from other data.")
    for model in models.values():
        require(model)
        require_lists(model, is_cold=True)
    return Goal(n=n, errors=False)


def _by_name(model: Any, fold: Fold) -> Mapping[str, Any]:
    """The models that `evaluate_ranking` was given, for this fold."""
    if isinstance(model, Mapping):
        return model
    if has(model, "fit") or not callable(model):
        return {type(model).__name__: model}
    rankers = dict(model(fold.train))
    if by_ids := [name for name in rankers if not takes_tables(rankers[name])]:
        again = model(fold.declared)
        rankers |= {name: again[name] for name in by_ids}
    return {name: _Fitted(each) for name, each in rankers.items()}


class _Fitted(Model):
    """Stands for a model that has been fitted already."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, data: Dataset) -> Any:
        return self

    def chosen(self) -> Any:
        return self.model

    def __sklearn_clone__(self) -> Any:
        return self


class _Chance:
    """Ties all items, so that its measures are exactly those of chance."""

    def fit(self, data: Dataset) -> None: ...

    def scores(self, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
        return np.zeros((len(users), len(items)))
