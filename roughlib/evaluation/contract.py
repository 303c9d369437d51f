"""What evaluation asks of a model: a few public methods, and no base class.

| Method | Gives | Judged on |
|---|---|---|
| `fit(data)` | Nothing that is used | |
| `predict(pairs)` | A rating, or NaN, for each user and item | Any split |
| `recommend(user_ids, n)` | Lists, best first: user, item and, to show ties, score | Any split |
| `recommend(users, items, n)` | The same from attribute tables; with no `n`, sets | Cold folds |
| `scores(users, items)` | A score for each pair from those tables | Cold folds |
| `strength(users, items)` | The same, unranked: -1 where it is not recommended | Cold folds |

A model has `fit` and at least one of the others. Its lists are those of `recommend`, if it has
one, and an item that the user has already rated wastes its place. If it has `judged_by(goal)`,
that is called before `fit`, and returns the model to fit.

The library's own models have quicker ways to the same answers: `sweep`, `predict_left_out` and
`strengths`. One is taken only if the methods that it stands for are not overridden: `is_stock`.
"""

import inspect
from copy import deepcopy
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from roughlib.data.dataset import Dataset
from roughlib.model import Model, Sweep, predictions_of
from roughlib.parallel import parallel_map

BY_IDS = ("recommend", "predict")
BY_TABLES = ("scores", "strength")


class Goal(NamedTuple):
    """What a model is judged on."""

    measure: str | None = None  # the one that decides, if the call names one
    n: int | None = None  # the length of the lists, if any are judged
    hit: Any = None  # the lowest rating that a list should find
    errors: bool = True  # whether predicted ratings are judged
    new: str | None = None  # on cold folds: "user", "item" or "both"
    may_skip: bool = False  # whether `fallback="skip"` leaves ratings out, as in the CBCF paper


def has(model: Any, name: str) -> bool:
    """Whether the model has this method."""
    return callable(getattr(model, name, None))


def is_stock(model: Any, *names: str) -> bool:
    """Whether this is one of the library's models, with none of these methods overridden."""
    return isinstance(model, Model) and model._is_stock(*names)


def has_own_lists(model: Any) -> bool:
    """Whether the model has a `recommend` that is not the library's."""
    return has(model, "recommend") and not is_stock(model, "recommend")


def takes_tables(model: Any) -> bool:
    """Whether the model is asked about tables of attributes. Otherwise it is asked about ids."""
    second = _recommend_parameters(model)[1:2]
    if second in (["items"], ["n"]):
        return second == ["items"]
    return any(has(model, name) for name in BY_TABLES)


def is_ranked(model: Any) -> bool:
    """Whether the model puts items in order. Rules only recommend them or not."""
    return not takes_tables(model) or has(model, "scores") or takes_n(model)


def takes_n(model: Any) -> bool:
    """Whether its `recommend` can be told how long a list to give."""
    return "n" in _recommend_parameters(model)


def _recommend_parameters(model: Any) -> list[str]:
    """Only their names tell the two forms of `recommend` apart."""
    return list(inspect.signature(model.recommend).parameters) if has(model, "recommend") else []


def require(model: Any, *names: str) -> None:
    """Refuse a model with a bad setting, no `fit`, or none of these methods: by default, of all."""
    if isinstance(model, type):
        raise TypeError(f"Give a model, not its class: {model.__name__}().")
    for choices in (["fit"], names or BY_IDS + BY_TABLES):
        if not any(has(model, name) for name in choices):
            raise TypeError(f"{type(model).__name__} has no method {' or '.join(choices)}.")
    if isinstance(model, Model):
        model._check()


def fresh(model: Any, **settings: Any) -> Any:
    """A copy to fit, which shares nothing with the model, with these settings changed."""
    # Cloning anyone else's model would lose whatever it keeps outside its settings.
    model = clone(model) if isinstance(model, Model) else deepcopy(model)
    if not settings:
        return model
    if isinstance(model, Model) and settings.keys() <= vars(model).keys():
        for name, value in settings.items():  # a subclass's constructor need not take them all
            setattr(model, name, value)
        return model
    if has(model, "set_params"):
        return model.set_params(**settings)
    return _rebuilt(model, settings)


def _rebuilt(model: Any, settings: dict[str, Any]) -> Any:
    """A plain object made anew, as scikit-learn would: it may derive something from a setting."""
    names = list(inspect.signature(type(model)).parameters)
    for name in [*settings, *names]:
        if name not in names or not hasattr(model, name):
            raise ValueError(
                f"To change its settings, {type(model).__name__}'s constructor must take {name!r} "
                f"and keep it as self.{name}."
            )
    return type(model)(**{name: getattr(model, name) for name in names} | settings)


def fitted(model: Any, data: Dataset, n_jobs: int | None = None, goal: Goal | None = None) -> Any:
    """A fresh copy of the model, told its goal and fitted."""
    model = fresh(model)
    if n_jobs is not None and isinstance(model, Model) and hasattr(model, "n_jobs"):
        model.n_jobs = n_jobs
    if goal is not None and has(model, "judged_by"):
        model = model.judged_by(goal)
    model.fit(data)
    return model


def own_k(model: Any) -> Any:
    """The model's number of neighbours, or NaN if it has none."""
    k = getattr(model, "k", None)
    return k if isinstance(k, Integral) else np.nan


def sweeps(model: Any) -> bool:
    """Whether one fit of the model gives its predictions for every k."""
    return has(model, "sweep") and is_stock(model, "fit", "predict")


def blank(pairs: pd.DataFrame) -> Sweep:
    """The results of a model that predicts nothing, and has no neighbours."""
    return Sweep(*np.full((3, 1, len(pairs)), np.nan))


def sweep(model: Any, pairs: pd.DataFrame, ks: list) -> Sweep:
    """The predictions for each k, with coverage and candidates if the model has neighbours."""
    has_neighbours = isinstance(model, Model) and has(model, "sweep")
    results = model.sweep(pairs[["user", "item"]], ks) if has_neighbours else blank(pairs)
    if has_neighbours and is_stock(model, "predict"):
        return results
    return results._replace(predictions=predictions_of(model, pairs)[None])


def left_out(
    model: Any, data: Dataset, ratings: pd.DataFrame, ks: list, n_jobs: int | None
) -> np.ndarray:
    """For each k, each rating's prediction by the model as it would be without that rating."""
    if has(model, "predict_left_out") and is_stock(model, "fit", "predict"):
        sizes = [ks] if sweeps(model) else []
        known = model.predict_left_out(ratings[["user", "item"]], *sizes)
        if known is not None:
            return np.reshape(known, (len(ks), len(ratings)))

    def refit(place: int) -> np.ndarray:
        rest = data.select(np.arange(len(data.values)) != place)
        return sweep(fitted(model, rest), ratings.loc[[place]], ks).predictions

    places = ratings.index.tolist()
    return np.hstack(parallel_map(refit, places, n_jobs, "Refitting for each rating"))
