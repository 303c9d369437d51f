"""The values that each model's settings may take when `Tuned` is given no grid.

A subclass has the grids of its base. The settings are searched in the order given here.
"""

from typing import Any

import numpy as np

from roughlib.cbcf.decision_classes import TopAttributes, TopRated
from roughlib.cbcf.models import CBCF, UBCF
from roughlib.data import attributes
from roughlib.data.dataset import Dataset
from roughlib.evaluation.rivals import lists, outside, ratings, trending
from roughlib.nrstu.baseline import Baseline
from roughlib.nrstu.rules import NRSTU, RSTU

Grids = dict[str, list]

WHOLE = [digit * 10**power for power in range(6) for digit in (1, 2, 5)]  # 1, 2, 5, 10, ...
PENALTIES = [value / 1000 for value in WHOLE[:9]] + WHOLE
SHRINKAGES = [0, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000]
POWERS = [step / 5 for step in range(16)]
STARTS = {"likes": 0.5, "mix": 0.5}  # not the model's own 0, where the others would suit one aim


def grids(model: Any, data: Dataset) -> Grids:
    """The values to try for each setting that is still at its default."""
    usual = _usual(model, data)
    return {name: usual[name] for name in usual if not _is_set(model, name)}


def can_go_on(name: str, end: float) -> bool:
    """Whether there are values past this end of one of these grids. Some span all that there is."""
    return end != 0 and name.split("__")[-1] not in ("k", "likes", "reduct", "threshold")


def _is_set(model: Any, name: str) -> bool:
    """Whether a setting differs from the library's default, as a subclass's own default does."""
    if "__" in name:
        part, setting = name.split("__", 1)
        return _is_set(getattr(model, part), setting)
    return getattr(model, name) != getattr(model._stock(), name)


def _usual(model: Any, data: Dataset) -> Grids:
    users, items = data.shape
    likes: Grids = {"likes": [0, 0.5, 0.75, 1]} if data.graded else {}
    match model:
        case UBCF():
            return _neighbourhood(users)
        case CBCF():
            return _reduction(data) | _neighbourhood(users)
        case Baseline():
            return {"regularization": PENALTIES}
        case ratings.ItemRatings():
            return {"k": _sizes(items), "shrink": SHRINKAGES, "damping": PENALTIES}
        case ratings.SVDpp():
            return {
                "regularization": [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1],
                "epochs": [5, 10, 20, 30, 40, 60, 90, 140, 200],
                "factors": [2, 5, 10, 20, 50, 100],
            }
        case outside.BayesianFM():
            has_few_values = 2 <= len(np.unique(data.values)) <= outside.MAX_LEVELS
            kinds: Grids = {"ordinal": [False, True]} if has_few_values else {}
            return kinds | {"rank": [1, 3, 6, 12, 24, 48, 96]}
        case lists.MostPopular():
            return likes
        case lists.UserNeighbours():
            return {"k": _sizes(users), "shrink": SHRINKAGES, **likes}
        case lists.ItemNeighbours():
            return {"k": _sizes(items), "shrink": SHRINKAGES, **likes}
        case lists.RP3beta():
            return {"beta": POWERS, "alpha": POWERS, "k": _sizes(items), **likes}
        case lists.EASE():
            return {"penalty": WHOLE, **likes}
        case outside.IALS():
            factors = [2**power for power in range(9)]
            return {"regularization": PENALTIES, "factors": factors, "alpha": PENALTIES, **likes}
        case lists.Votes():
            inner = grids(model.model, data)
            if "k" in inner:
                inner["k"] = _sizes(users)
            return _nested("model", inner) | likes
        case lists.Hybrid():
            inner = grids(model.lists, data)
            inner.pop("likes", None)  # the rating model sees to that
            return {"power": [0, 0.25, 0.5, 1, 2, 4, 8]} | _nested("lists", inner)
        case trending.Trending():
            # A power above 1, or a shorter half-life, won one period only to lose the next.
            half_lives = [0.01, 0.02, 0.05, 0.1, 0.3]
            return {"mix": [0, 0.25, 0.5, 0.75], "half_life": half_lives, "power": [0, 0.5, 1]}
        case NRSTU() | RSTU():
            supports = [0.01, 0.02, 0.04, 0.06, 0.08, 0.1]
            confidences = [step / 10 for step in range(1, 10)]
            return {"confidence": confidences, "user_support": supports, "item_support": supports}
    return {}


def _neighbourhood(users: int) -> Grids:
    # The error keeps falling until k is a large share of the users, so the grid ends in tenths.
    tenths = [round(users * share / 10) for share in range(2, 11)]
    sizes = {k for k in (1, 5, 20, 50, 100, 200) if k < tenths[0]} | set(tenths)
    return {"k": sorted(sizes - {0})}


def _reduction(data: Dataset) -> Grids:
    flags = attributes.flags(data.items).shape[1]
    classes = [TopAttributes(l) for l in (2, 1) if l <= flags] + [TopRated(n) for n in (50, 20, 10)]
    thresholds = np.unique(np.linspace(*data.scale, 5)).tolist()
    return {"decision_class": classes, "threshold": thresholds, "reduct": [3, 4, 5]}


def _sizes(count: int) -> list[int]:
    """Numbers of neighbours, up to all `count` users or items."""
    return [k for k in WHOLE if k < count] + [count]


def _nested(name: str, inner: Grids) -> Grids:
    return {f"{name}__{setting}": values for setting, values in inner.items()}
