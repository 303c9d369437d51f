"""KernelCF: one model for ratings and lists, for known users, new ones and all between."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.kernels.features import Described, refilled
from roughlib.kernels.rating import Rating, check
from roughlib.kernels.tables import joined, largest
from roughlib.kernels.watching import Watching
from roughlib.model import RatingModel, best_unrated, overrides, predict_all

MAX_RATINGS = 25_000_000
MAX_USERS_AND_ITEMS = 500_000


@dataclass(eq=False, repr=False)
class KernelCF(RatingModel):
    """Kernel ridge regression on user-item pairs, with a user kernel times an item kernel.

    Each kernel is a sum of terms: a `constant`, the `attributes`, the cosines of what was `rated`
    and of what was `liked` (rated above the mean), and the identity, `own`. Later passes add the
    cosine of the first one's `residuals` and the `taste` in the last one's predictions.
    Ratings may be on any scale, or clicks. Users and items need no
    attributes, and no ratings.

    - `rank`: the most axes kept of a term. Time and memory grow in proportion. By default it is a
      root of the number of ratings over 3.5, from 16 to 256, and less past 32,000 users and
      items. With few items the users' terms keep fewer still, and the other way round.
    - `noise`: more makes the predictions more cautious.
    - `passes`: more can help where ratings have little noise.
    - `user_terms`, `item_terms`: factors for the terms' weights. `{"attributes": 0}` drops one.

    More than 25 million ratings, or 500,000 users and items together, are refused. The numbers
    are in single precision and the solver stops early, so another machine's predictions may
    differ in the third decimal.

    >>> model = rl.KernelCF().fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": ["active"], "item": [7]})).round()
    array([3.])
    >>> model.recommend(["active"])["item"].tolist()
    [7, 8]
    """

    _: KW_ONLY
    rank: int | None = None
    noise: float = 1
    passes: int = 3
    user_terms: Mapping[str, float] | None = None
    item_terms: Mapping[str, float] | None = None

    def _check(self) -> None:
        check(self.rank, self.noise, self.passes, self.user_terms, self.item_terms)

    def _learn(self, data: Dataset) -> None:
        if len(data.values) > MAX_RATINGS or sum(data.shape) > MAX_USERS_AND_ITEMS:
            raise ValueError(
                f"KernelCF takes at most {MAX_RATINGS:,} ratings and {MAX_USERS_AND_ITEMS:,} users "
                f"and items together, not {len(data.values):,} and {sum(data.shape):,}. "
                "Take a part with data.select."
            )
        self.rating_ = None
        if np.ptp(data.values) > 0:
            with threadpool_limits(1):
                settings = self.rank, self.noise, self.passes, self.user_terms, self.item_terms
                self.rating_ = Rating(data, *settings)

    @cached_property
    def watching_(self) -> Watching:
        """Only lists need it, so it is fitted when the first one is asked for."""
        data = self.data_
        rated = refilled(data.matrix, np.ones(len(data.values)))
        users = Described(data.users, rated.sum(axis=1), 64)
        return Watching(rated, users, Described(data.items, rated.sum(axis=0), 64))

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.rating_ is None:
            return np.full(len(rows), self.data_.values[0])
        return self.rating_.predict(rows, columns)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        if self.rating_ is None:
            return self.watching_(rows).astype(float)
        if overrides(self, "predict", RatingModel):
            predictions = predict_all(self, self.data_, rows)
        else:
            predictions = self.rating_.table(rows)
        return self.watching_(rows) * self.rating_.chance(predictions)

    def recommend(self, user_ids: Iterable[Any], n: int = 10) -> pd.DataFrame:
        """Each user's `n` best unrated items, best first: user, item, score.

        The score is a regression's estimate that the user watches the item, times the chance that
        they rate it above the mean. It orders one user's items, and is no calibrated probability.
        On clicks it is the first factor alone.
        """
        return best_unrated(self._scores, self.data_, user_ids, n)

    def with_user(
        self,
        user: Any,
        ratings: Mapping[Any, float] | None = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> Self:
        """A copy of the model, fitted again with one more user.

        `ratings` maps items to ratings. Either may be left out, and so may any attribute. For many
        newcomers, give them all rows in the Dataset's table of users, and fit once.

        >>> data = rl.load_movielens()
        >>> model = rl.KernelCF().fit(data).with_user("Sam", {50: 5}, {"age": 22})  # Star Wars
        >>> data.titles[model.recommend(["Sam"])["item"][0]]
        'Return of the Jedi (1983)'
        """
        return copy(self).fit(joined(self.data_, user, ratings, attributes))

    def explain(self, user: Any, item: Any, n: int = 5, about: str | None = None) -> pd.DataFrame:
        """The `n` ratings and the `n` attributes that count most, the largest `effect` first.

        The columns are kind, user, item, name, value and effect. `about` is one of:

        - "rating", the default. A rating's effect is its joint weight times its distance from the
          mean. All of them add up to the prediction's distance from the mean, before that is bent
          to stay inside the scale. It takes about a third as long as `fit`.
        - "watching", the default on clicks: what the user's own ratings add to that factor of the
          score in `recommend`.

        An attribute's effect is what it adds, as against an average value, with all that was
        learnt from the ratings held fixed.

        >>> why = rl.KernelCF().fit(rl.load_toy()).explain("active", 7, n=1)
        >>> sorted(why["kind"])
        ['item attribute', 'rating']
        """
        checks.whole("n", n)
        about = ("rating" if self.rating_ else "watching") if about is None else about
        checks.choice("about", about, ("rating", "watching"))
        if overrides(self, "predict" if about == "rating" else "recommend", KernelCF):
            raise TypeError(f"{type(self).__name__} has results of its own: override explain too.")
        data = self.data_
        (row,), (column,) = data.user_rows([user]), data.item_columns([item])
        with threadpool_limits(1):
            if about == "rating" and self.rating_:
                effects = self.rating_.effects(row, column)
            else:
                effects = self.watching_.effects(row, column, data.users.iloc[[row]])
        return largest(data, row, column, n, effects)
