"""KernelCF: one model for ratings and lists, for known users, new ones and all between."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.kernels.pairs import refilled
from roughlib.kernels.rating import ITEM_TERMS, USER_TERMS, Rating, Side
from roughlib.kernels.tables import joined, largest
from roughlib.kernels.watching import Watching
from roughlib.model import DECIMALS, RatingModel, best_unrated, overrides, predict_all

MAX_RATINGS = 25_000_000
MAX_USERS_AND_ITEMS = 500_000
LIKE_WIDTH = 1.3  # in standard deviations: how gradually a higher prediction becomes a like


@dataclass(eq=False, repr=False)
class KernelCF(RatingModel):
    """Kernel ridge regression on user-item pairs, with a user kernel times an item kernel.

    Each kernel is a sum of terms: a `constant`, the `attributes`, the cosines of what was `rated`
    and of what was `liked` (rated above the mean), and the identity, `own`. Later passes add the
    cosine of the first one's `residuals` and the `taste` in the last one's predictions, and trust
    erratic users and items less. Ratings may be on any scale, or clicks. Users and items need no
    attributes, and no ratings.

    - `rank`: the most axes kept of a term. Time and memory grow in proportion. By default it is a
      fifth of the root of the number of ratings, from 16 to 128, and less past 65,000 users and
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
        if self.rank is not None:
            checks.whole("rank", self.rank, 1, 512)
        checks.number("noise", self.noise, 0.001, 1000)
        checks.whole("passes", self.passes, 1, 20)

    def _learn(self, data: Dataset) -> None:
        if len(data.values) > MAX_RATINGS or sum(data.shape) > MAX_USERS_AND_ITEMS:
            raise ValueError(
                f"KernelCF takes at most {MAX_RATINGS:,} ratings and {MAX_USERS_AND_ITEMS:,} users "
                f"and items together, not {len(data.values):,} and {sum(data.shape):,}. "
                "Take a part with data.select."
            )
        self.rank_ = self.rank or _default_rank(data)
        values = data.matrix.data
        varied = np.ptp(values) > 0  # or rounding residue would pass for a spread
        self.mean_ = float(values.mean() if varied else values[0])
        self.spread_ = float(values.std()) if varied else 0.0
        self.ratings_ = refilled(data.matrix, self._standardised(values).round(DECIMALS))
        with threadpool_limits(1):  # threads slow down products as small as these
            users = self._side(self.ratings_, data.users, USER_TERMS, "user_terms")
            items = self._side(self.ratings_.T.tocsr(), data.items, ITEM_TERMS, "item_terms")
            self.rating_ = Rating(self.ratings_, users, items, self.noise, self.passes)

    def _standardised(self, ratings: np.ndarray) -> np.ndarray:
        return (ratings - self.mean_) / (self.spread_ or np.inf)

    def _side(self, ratings: csr_array, table: pd.DataFrame, terms: Mapping, setting: str) -> Side:
        factors = {} if getattr(self, setting) is None else getattr(self, setting)
        if not isinstance(factors, Mapping):
            raise ValueError(f'{setting} must be like {{"attributes": 0}}, not {factors!r}.')
        for name, factor in factors.items():
            checks.choice(f"A term in {setting}", name, terms)
            checks.number(f"{setting}[{name!r}]", factor, 0, 1000)
        weights = {name: factors.get(name, 1) * np.array(each) for name, each in terms.items()}
        if not self.spread_:  # clicks have no rating to predict, so spare the work
            weights["rated"] = weights["liked"] = np.zeros(2)
        table = table if weights["attributes"].any() else table[[]]
        return Side(ratings, table, weights, self.rank_)

    @cached_property
    def watching_(self) -> Watching:
        """Only lists need it, so it is fitted when the first one is asked for."""
        rated = refilled(self.ratings_, np.ones(self.ratings_.nnz))
        return Watching(rated, self.rating_.users.described, self.rating_.items.described)

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        standard = self.rating_.squeeze(self.rating_.f(rows, columns)).astype(float)
        return np.clip(self.mean_ + self.spread_ * standard, *self.data_.scale)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        if overrides(self, "predict", RatingModel):
            standard = self._standardised(predict_all(self, self.data_, rows))
        else:
            standard = self.rating_.f.left[rows] @ self.rating_.f.right.T
        liking = ndtr(standard / LIKE_WIDTH) if self.spread_ else 1
        return (self.watching_(rows) * liking).astype(float)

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
        about = ("rating" if self.spread_ else "watching") if about is None else about
        checks.choice("about", about, ("rating", "watching"))
        if overrides(self, "predict" if about == "rating" else "recommend", KernelCF):
            raise TypeError(f"{type(self).__name__} has results of its own: override explain too.")
        data = self.data_
        (row,), (column,) = data.user_rows([user]), data.item_columns([item])
        with threadpool_limits(1):
            if about == "rating":
                effects = self.rating_.effects(row, column, self.spread_)
            else:
                effects = self.watching_.effects(row, column)
        return largest(data, row, column, n, effects)


def _default_rank(data: Dataset) -> int:
    affordable = 2**23 / sum(data.shape)  # a table of features then takes 32 MiB
    return int(np.clip(min(len(data.values) ** 0.5 / 5, affordable), 16, 128))
