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
one, and an item that the user has already rated wastes its place.

The library's own models have quicker ways to the same answers: `sweep`, `predict_left_out` and
`strengths`. One is taken only if the methods that it stands for are not overridden: `is_stock`.
"""

import inspect
from copy import deepcopy
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from roughlib.data.dataset import Dataset
from roughlib.model import Model, Sweep, predictions_of

BY_IDS = ("recommend", "predict")
BY_TABLES = ("scores", "strength")


class Goal(NamedTuple):
    """What a model is judged on."""

    measure: str | None = None  # the one that decides, if the call names one
    n: int | None = None  # the length of the lists, if any are judged
    hit: Any = None  # the lowest rating that a list should find
    errors: bool = True  # whether predicted ratings are judged
    new: str | None = None  # on cold folds: "user", "item" or "both"
    labels: str = "all"  # and which baseline says what is a like there
    may_skip: bool = False  # whether `fallback="skip"` leaves ratings out, as in the CBCF paper


class Wrapper(Model):
    """A model around others. It is told its goal before `fit`, since they may tune for it."""

    _goal = Goal()

    def judged_by(self, goal: Goal) -> Self:
        self._goal = goal
        return self


def has(model: Any, name: str) -> bool:
    """Whether the model has this method."""
    return callable(getattr(model, name, None))


def is_stock(model: Any, *names: str) -> bool:
    """Whether this is one of the library's models, with none of these methods overridden."""
    return isinstance(model, Model) and model._is_stock(*names)


def answering(model: Any) -> Any:
    """The model that gives the answers. One that passes every question on names it, as `chosen`."""
    while is_stock(model, *BY_IDS, *BY_TABLES) and has(model, "chosen"):
        model = model.chosen()
    return model


def has_own_lists(model: Any) -> bool:
    """Whether the model has a `recommend` that is not the library's."""
    return has(model, "recommend") and not is_stock(model, "recommend")


def takes_tables(model: Any) -> bool:
    """Whether the model is asked about tables of attributes. Otherwise it is asked about ids."""
    if has(answering(model), "recommend"):
        return _after_users(model)[:1] == ["items"]
    return any(has(answering(model), name) for name in BY_TABLES)


def takes_n(model: Any) -> bool:
    """Whether its `recommend` can be told how long a list to give."""
    return "n" in _after_users(model)


def is_ranked(model: Any) -> bool:
    """Whether the model puts items in order. Rules only recommend them or not."""
    return not takes_tables(model) or has(answering(model), "scores") or takes_n(model)


def _after_users(model: Any) -> list[str]:
    """The parameters of `recommend` after the first. Only their names tell its forms apart."""
    model = answering(model)
    if not has(model, "recommend"):
        return []
    parameters = inspect.signature(model.recommend).parameters
    for base in type(model).__mro__:  # *args and **kwargs stand for the overridden method's own
        is_open = any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values())
        if is_open and "recommend" in vars(base):
            parameters = inspect.signature(partial(vars(base)["recommend"], model)).parameters
    return list(parameters)[1:]


def require(model: Any, *names: str) -> None:
    """Refuse a model with a bad setting, no `fit`, or none of these methods: by default, of all."""
    if isinstance(model, type):
        raise TypeError(f"Give a model, not its class: {model.__name__}().")
    if isinstance(model, Model):
        model._check()
    for owner, choices in [(model, ["fit"]), (answering(model), names or BY_IDS + BY_TABLES)]:
        if not any(has(owner, name) for name in choices):
            raise TypeError(f"{type(owner).__name__} has no method {' or '.join(choices)}.")


def require_lists(model: Any, is_cold: bool) -> None:
    """Refuse a `recommend` whose names leave a doubt about how to call it."""
    model = answering(model)
    names = _after_users(model)
    match names:
        case _ if not has(model, "recommend"):
            is_clear = True
        case ["n", *_]:
            is_clear = True
        case ["items", *rest]:
            is_clear = is_cold and ("n" in rest or rest in ([], ["among"]))
        case _:  # for known users, a lone parameter can only be the length
            is_clear = not is_cold and names[1:] in ([], ["among"])
    if not is_clear:
        raise TypeError(
            f"{type(model).__name__}.recommend takes {', '.join(['the users', *names])}. Name its "
            "parameters (user_ids, n). On rl.cold_start_folds, as in rl.evaluate_ranking, they may "
            "also be (users, items, n), or (users, items) for unranked sets."
        )


def fresh(model: Any, /, **settings: Any) -> Any:
    """A copy to fit, which shares nothing with the model, with these settings changed.

    `a__b` is the setting `b` of the model, or function, that is the setting `a`.
    """
    # Cloning anyone else's model would lose whatever it keeps outside its settings.
    model = clone(model) if isinstance(model, Model) else deepcopy(model)
    if not settings:
        return model
    if has(model, "set_params") and not isinstance(model, Model):
        return model.set_params(**settings)

    own = {name: value for name, value in settings.items() if "__" not in name}
    for name in [name for name in settings if name not in own]:
        part, setting = name.split("__", 1)
        before = own.get(part, getattr(model, part, None))
        if isinstance(before, str | Integral | None):
            raise ValueError(f"{name} cannot be set: {part} is {before!r}, which has no settings.")
        own[part] = fresh(before, **{setting: settings[name]})

    if not isinstance(model, Model):
        return _rebuilt(model, own)
    own = _derived(model, own) | own
    for name in own.keys() & vars(model).keys():  # a subclass's constructor need not take them all
        setattr(model, name, own.pop(name))
    return model.set_params(**own)


def _derived(model: Model, settings: dict[str, Any]) -> dict[str, Any]:
    """What a subclass's constructor would change for these settings. The rest stays as it is."""
    kind, names = type(model), inspect.signature(type(model)).parameters
    now = {name: value for name, value in vars(model).items() if name in names}
    changes = {name: value for name, value in settings.items() if name in now}
    if kind is model._stock() or not changes:
        return {}
    before, after = vars(kind(**now)), vars(kind(**now | changes))
    return {name: after[name] for name in before if repr(after[name]) != repr(before[name])}


def _rebuilt(thing: Any, settings: dict[str, Any]) -> Any:
    """A function with other defaults, or an object made anew, as it may derive from a setting."""
    if inspect.isroutine(thing) or isinstance(thing, partial):
        if unknown := settings.keys() - inspect.signature(thing).parameters.keys():
            raise ValueError(f"{thing!r} has no parameter {unknown.pop()!r}.")
        return partial(thing, **settings)
    names = list(inspect.signature(type(thing)).parameters)
    for name in [*settings, *names]:
        if name not in names or not hasattr(thing, name):
            raise ValueError(
                f"To change its settings, {type(thing).__name__}'s constructor must take {name!r} "
                f"and keep it as self.{name}."
            )
    return type(thing)(**{name: getattr(thing, name) for name in names} | settings)


def fitted(model: Any, data: Dataset, n_jobs: int | None = None, goal: Goal | None = None) -> Any:
    """A fresh copy of the model, told its goal and fitted."""
    model = fresh(model)
    if n_jobs is not None and isinstance(model, Model) and hasattr(model, "n_jobs"):
        model.n_jobs = n_jobs
    if goal is not None and isinstance(model, Wrapper):
        model.judged_by(goal)
    model.fit(data)
    return model


def own_k(model: Any) -> Any:
    """The model's number of neighbours, or NaN if it has none."""
    k = getattr(model, "k", None)
    return k if isinstance(k, Integral) else np.nan


def skips(model: Any) -> bool:
    """Whether the model asks that ratings with no prediction be left out, as in the CBCF paper."""
    return getattr(answering(model), "fallback", None) == "skip"


def sweeps(model: Any) -> bool:
    """Whether one fit of the model gives its predictions for every k."""
    return has(model, "sweep") and is_stock(model, "fit", "predict")


def blank(pairs: pd.DataFrame) -> Sweep:
    """The results of a model that predicts nothing, and has no neighbours."""
    return Sweep(*np.full((3, 1, len(pairs)), np.nan))


def sweep(model: Any, pairs: pd.DataFrame, ks: list[int] | None) -> Sweep:
    """The predictions for each k, or its own, with coverage and candidates if it has neighbours."""
    model = answering(model)
    results = blank(pairs)
    if isinstance(model, Model) and has(model, "sweep"):
        results = model.sweep(pairs[["user", "item"]], ks or [model.k])
        if is_stock(model, "predict"):
            return results
    return results._replace(predictions=predictions_of(model, pairs)[None])
