"""What to hold out for cold start: whole users, whole items, or both."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import Goal, fitted, require, require_lists, takes_tables
from roughlib.model import TOLERANCE, unit
from roughlib.nrstu.baseline import Baseline, mapping


@dataclass(frozen=True, eq=False)
class Fold:
    """One cold-start test: fit on `train`, then recommend `items` to `users`.

    `liked` and `rated` are the answers, as boolean matrices of those users by those items.
    """

    data: Dataset
    likes: csr_array
    new_users: np.ndarray
    new_items: np.ndarray
    new: str
    labels: str = "all"

    @property
    def train(self) -> Dataset:
        users, items = self.data.users.index, self.data.items.index
        return self.data.select(users=users[~self.new_users], items=items[~self.new_items])

    @property
    def declared(self) -> Dataset:
        """`train`, with the new users and items declared: their attributes, and no ratings."""
        return self.data.select(
            ~self.new_users[self.data.rows] & ~self.new_items[self.data.columns]
        )

    @property
    def users(self) -> pd.DataFrame:
        return self.data.users[_tested(self.new_users)]

    @property
    def items(self) -> pd.DataFrame:
        return self.data.items[_tested(self.new_items)]

    @cached_property
    def liked(self) -> csr_array:
        return self.likes[_tested(self.new_users)][:, _tested(self.new_items)]

    @cached_property
    def rated(self) -> csr_array:
        return mapping(self.data, "rated")[_tested(self.new_users)][:, _tested(self.new_items)]

    def fit(self, model: Any, goal: Goal | None = None) -> Any:
        """A fitted copy of the model. One that is asked about ids has to know the new ones."""
        require(model)
        require_lists(model, is_cold=True)
        goal = (goal or Goal())._replace(new=self.new, labels=self.labels)
        return fitted(model, self.train if takes_tables(model) else self.declared, goal=goal)


def cold_start_folds(
    data: Dataset,
    new: str = "user",
    folds: int = 10,
    seed: int = 0,
    regularization: float = 5,
    labels: str = "all",
) -> list[Fold]:
    """Folds in which the test users are `new` ("user"), the test items are ("item"), or "both".

    Each `Fold` has `train`, the attribute tables `users` and `items`, and the answers `liked`
    and `rated`. A test rating is a like if it is above a baseline, which `labels` chooses:

    - "all": one fitted to all ratings, which no model sees. It says best what a person liked.
    - "training": the fold's own, in which a new user or item has no bias. A generous new user
      then likes nearly everything. This gives the NRSTU paper's accuracy.

    >>> fold = rl.cold_start_folds(rl.load_movielens(), new="both")[0]
    >>> fold.train.shape, fold.liked.shape
    ((848, 1513), (95, 169))
    """
    checks.choice("new", new, ("user", "item", "both"))
    checks.choice("labels", labels, ("all", "training"))
    split = [new != "item", new != "user"]
    checks.whole("folds", folds, 2, min(n for n, is_split in zip(data.shape, split) if is_split))
    rng, likes = np.random.default_rng(seed), mapping(data, "like", regularization)
    user_fold, item_fold = (rng.permutation(n) % folds for n in data.shape)
    made = [
        Fold(data, likes, (user_fold == fold) & split[0], (item_fold == fold) & split[1], new)
        for fold in range(folds)
    ]
    if labels == "all" or data.clicks:  # every click is a like, whatever the baseline
        return made
    return [
        replace(fold, likes=_above_training_baseline(fold, regularization), labels=labels)
        for fold in made
    ]


def _above_training_baseline(fold: Fold, regularization: float) -> csr_array:
    """The fold's test ratings that are above the baseline of its training ratings."""
    data, baseline = fold.data, Baseline(regularization).fit(fold.declared)
    above = data.values - baseline.predict(data.ratings) > TOLERANCE * unit(data)
    liked = above & _tested(fold.new_users)[data.rows] & _tested(fold.new_items)[data.columns]
    return csr_array((liked[liked], (data.rows[liked], data.columns[liked])), data.shape)


def check_folds(folds: Any) -> None:
    """Refuse anything but a list of cold-start folds."""
    if not are_cold(folds):
        raise TypeError("folds must be a list from rl.cold_start_folds(data).")


def are_cold(folds: Any) -> bool:
    """Whether this is such a list."""
    return isinstance(folds, list | tuple) and len(folds) > 0 and isinstance(folds[0], Fold)


def _tested(new: np.ndarray) -> np.ndarray:
    """The new ones, or everyone on a side where none is new."""
    return new if new.any() else ~new
