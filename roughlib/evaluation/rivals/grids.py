"""The values that each model's settings may take when `Tuned` is given no grid.

A subclass has the grids of its base. The settings are searched in the order given here.
"""

from functools import singledispatch
from typing import Any

import numpy as np

from roughlib.cbcf.decision_classes import TopAttributes, TopRated
from roughlib.cbcf.models import CBCF, UBCF
from roughlib.data import attributes
from roughlib.data.dataset import Dataset
from roughlib.evaluation.rivals import lists, outside, ratings
from roughlib.nrstu.baseline import Baseline
from roughlib.nrstu.rules import NRSTU, RSTU

Grids = dict[str, list]

WHOLE = [digit * 10**power for power in range(6) for digit in (1, 2, 5)]  # 1, 2, 5, 10, ...
PENALTIES = [value / 1000 for value in WHOLE[:9]] + WHOLE
SHRINKAGES = [0, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000]
POWERS = [step / 5 for step in range(16)]
RANKS = [1, 2, 4, 8, 16, 32, 64, 128, 256]


@singledispatch
def grids(model: Any, data: Dataset) -> Grids:
    """The values to try for each setting. A model with nothing to tune has none."""
    return {}


@grids.register(UBCF)
def _neighbourhood(model: UBCF | CBCF, data: Dataset) -> Grids:
    # The error keeps falling until k is a large share of the users, so the grid ends in tenths.
    tenths = [round(data.shape[0] * share / 10) for share in range(2, 11)]
    sizes = {k for k in (1, 5, 20, 50, 100, 200) if k < tenths[0]} | set(tenths) - {0}
    weighting = {"significance": WHOLE} if model.significance else {}
    return weighting | {"k": sorted(sizes)}


@grids.register
def _cbcf(model: CBCF, data: Dataset) -> Grids:
    flags = attributes.flags(data.items).shape[1]
    classes = [TopAttributes(l) for l in (2, 1) if l <= flags] + [TopRated(n) for n in (50, 20, 10)]
    reduction: Grids = {} if callable(model.decision_class) else {"decision_class": classes}
    reduction["threshold"] = np.unique(np.linspace(*data.scale, 5)).tolist()
    reduction["reduct"] = [3, 4, 5]
    return reduction | _neighbourhood(model, data)


@grids.register
def _baseline(model: Baseline, data: Dataset) -> Grids:
    return {"regularization": PENALTIES}


@grids.register
def _item_ratings(model: ratings.ItemRatings, data: Dataset) -> Grids:
    return {"k": _sizes(data.shape[1]), "shrink": SHRINKAGES, "damping": PENALTIES}


@grids.register
def _svdpp(model: ratings.SVDpp, data: Dataset) -> Grids:
    return {
        "regularization": [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1],
        "epochs": [5, 10, 20, 30, 40, 60, 90, 140, 200],
        "factors": [2, 5, 10, 20, 50, 100],
    }


@grids.register
def _bayesian_fm(model: outside.BayesianFM, data: Dataset) -> Grids:
    has_few_values = 2 <= len(np.unique(data.values)) <= outside.MAX_LEVELS
    kinds: Grids = {"ordinal": [False, True]} if has_few_values else {}
    return kinds | {"rank": [1, 3, 6, 12, 24, 48, 96]}


@grids.register
def _aim(model: lists.ListModel, data: Dataset) -> Grids:
    return {} if data.clicks or data.counts else {"likes": [0, 0.5, 0.75, 1]}


@grids.register
def _user_neighbours(model: lists.UserNeighbours, data: Dataset) -> Grids:
    return _aim(model, data) | {"k": _sizes(data.shape[0]), "shrink": SHRINKAGES}


@grids.register
def _item_neighbours(model: lists.ItemNeighbours, data: Dataset) -> Grids:
    return _aim(model, data) | {"k": _sizes(data.shape[1]), "shrink": SHRINKAGES}


@grids.register
def _rp3beta(model: lists.RP3beta, data: Dataset) -> Grids:
    return _aim(model, data) | {"beta": POWERS, "alpha": POWERS, "k": _sizes(data.shape[1])}


@grids.register
def _ease(model: lists.EASE, data: Dataset) -> Grids:
    return _aim(model, data) | {"penalty": WHOLE}


@grids.register
def _ials(model: outside.IALS, data: Dataset) -> Grids:
    return {"regularization": PENALTIES, "factors": RANKS, "alpha": PENALTIES} | _aim(model, data)


@grids.register
def _votes(model: lists.Votes, data: Dataset) -> Grids:
    inner = grids(model.model, data) | {"k": _sizes(data.shape[0])}
    return _nested("model", inner) | _aim(model, data)


@grids.register
def _hybrid(model: lists.Hybrid, data: Dataset) -> Grids:
    inner = grids(model.lists, data)
    inner.pop("likes", None)  # the rating model sees to that
    return {"power": [0, 0.25, 0.5, 1, 2, 4, 8]} | _nested("lists", inner)


@grids.register
def _rules(model: NRSTU | RSTU, data: Dataset) -> Grids:
    supports = [0.01, 0.02, 0.04, 0.06, 0.08, 0.1]
    confidences = [step / 10 for step in range(1, 10)]
    return {"confidence": confidences, "user_support": supports, "item_support": supports}


def _sizes(count: int) -> list[int]:
    """Numbers of neighbours, up to all `count` users or items."""
    return [k for k in WHOLE if k < count] + [count]


def _nested(name: str, inner: Grids) -> Grids:
    return {f"{name}__{setting}": values for setting, values in inner.items()}
