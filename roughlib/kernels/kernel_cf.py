"""KernelCF: one model for ratings and lists, for known users, new ones and all between."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.kernels import rating
from roughlib.kernels.tables import Effects, largest
from roughlib.kernels.watching import Watching
from roughlib.model import RatingModel, best_unrated, predict_all
from roughlib.parallel import one_blas_thread

MAX_RATINGS = 25_000_000
MAX_USERS_AND_ITEMS = 500_000
LIKING = 0.75  # the power of the chance of a like: see benchmarks/kernel_cf_constants.py


@dataclass(eq=False, repr=False)
class KernelCF(RatingModel):
    """Predicts ratings and makes lists, from ratings on any scale, clicks or counts.

    Ratings come from ridge regression with fixed defaults, on a user kernel times an item kernel.
    Each is a sum of the terms `constant`, `attributes`, `rated`, `liked`, `own` and, after the
    first pass, `residuals` and `taste`. Lists come from a regression on who rated what, which
    learns its weights from the training data. Users and items need no attributes, and no ratings.

    - `rank`: the most axes kept of a kernel. By default it suits the size of the data.
    - `noise`: more makes the predicted ratings more cautious.
    - `passes`: more can help where ratings have little noise.
    - `user_terms`, `item_terms`: factors for the terms' weights. `{"attributes": 0}` drops one.

    A setting that would have no effect is refused: on clicks, all but `rank` and the attributes'
    factors. So are more than 25 million ratings, or 500,000 users and items together. A pickle
    can be read by the version of roughlib that made it. Random draws follow the order of the ids:
    renumbering the items changes about 5% of the top 10s on MovieLens 100K. On the book's small
    sample it changes 10% to 15%, and a prediction by up to 0.3 stars.

    >>> model = rl.KernelCF().fit(rl.load_toy())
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
        for setting in "user_terms", "item_terms":
            factors = getattr(self, setting)
            if not isinstance(factors, Mapping | None):
                raise ValueError(f'{setting} must be like {{"attributes": 0}}, not {factors!r}.')
            for name, factor in (factors or {}).items():
                checks.choice(f"A term in {setting}", name, rating.USER_TERMS)
                checks.number(f"{setting}[{name!r}]", factor, 0, 1000)

    def _learn(self, data: Dataset) -> None:
        if len(data.values) > MAX_RATINGS or sum(data.shape) > MAX_USERS_AND_ITEMS:
            raise ValueError(
                f"KernelCF takes at most {MAX_RATINGS:,} ratings and {MAX_USERS_AND_ITEMS:,} users "
                f"and items together, not {len(data.values):,} and {sum(data.shape):,}. "
                "Take a part with data.select."
            )
        varied = bool(np.ptp(data.values))
        self._refuse_idle_settings(data, varied)
        settings = self.rank, self.noise, self.passes, [self.user_terms, self.item_terms]
        with one_blas_thread():
            self.rating_ = rating.Rating(data, *settings) if varied else None

    def _refuse_idle_settings(self, data: Dataset, varied: bool) -> None:
        unrated = "on clicks, or ratings that are all the same"
        for name in ("noise", "passes"):
            if not varied and getattr(self, name) != getattr(KernelCF, name):
                raise ValueError(f"{name} has no effect {unrated}. Leave it out.")
        for name, table in [("user_terms", data.users), ("item_terms", data.items)]:
            for term, factor in (getattr(self, name) or {}).items():
                if term == "attributes":
                    is_idle, when = table.columns.empty, "without attributes"
                elif varied:
                    is_idle = term in ("residuals", "taste") and self.passes == 1
                    when = "with one pass"
                else:
                    is_idle, when = True, unrated
                if is_idle and factor != 1:
                    raise ValueError(f"{name}[{term!r}] has no effect {when}. Leave it out.")

    @cached_property
    def watching_(self) -> Watching:
        """Only lists need it, so it is fitted when the first one is asked for."""
        factors = [(each or {}).get("attributes", 1) for each in (self.user_terms, self.item_terms)]
        with one_blas_thread():
            return Watching(self.data_, self.rank, *factors)

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.rating_ is None:
            return np.full(len(rows), self.data_.values[0], float)
        return self.rating_.predict(rows, columns)

    def _list_scores(self, watching: Watching, rows: np.ndarray) -> np.ndarray:
        scores = watching(self.data_, rows).astype(float)
        if self.rating_ is None or self.data_.counts:
            return scores
        if self._is_stock("predict"):
            f = self.rating_.table(rows)
        else:
            f = (predict_all(self, self.data_, rows) - self.rating_.mean) / self.rating_.deviation
        liking = ndtr(f) ** LIKING  # roughly, the chance of a rating above the mean
        return np.where(scores > 0, scores * liking, scores)  # a dislike must not lift a score

    def recommend(
        self, user_ids: Iterable[Any], n: int = 10, among: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """Each user's `n` best unrated items, of all or of those `among`: user, item, score.

        The score joins the estimate that the user watches the item with the chance that they rate
        it above the mean. On clicks and counts it is the first alone. It is no probability.
        """
        scores = partial(self._list_scores, self.watching_)
        return best_unrated(scores, self.data_, user_ids, n, among, block=2**21)

    def with_user(
        self,
        user: Any,
        ratings: Mapping[Any, float] | None = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> Self:
        """A copy of the model with a new user, or with more about a known one.

        `ratings` maps items to ratings. Other users learn from them only after
        `model.fit(model.data_)`. The first call, like the first `recommend`, fits the lists' half
        of the model, which takes seconds on a million ratings. Later calls take milliseconds.

        >>> model = rl.KernelCF().fit(rl.load_movielens())
        >>> model.with_user("Sam", {50: 5}, {"age": 22}).recommend(["Sam"], 1)["item"].item()
        181
        """
        model = copy(self)
        model.data_ = self.data_.with_user(user, ratings, attributes)
        model.watching_ = self.watching_
        if self.rating_ is not None:
            (row,) = model.data_.user_rows([user])
            with one_blas_thread():
                model.rating_ = self.rating_.with_user(model.data_, row)
        return model

    def explain(self, user: Any, item: Any, n: int = 5, about: str | None = None) -> pd.DataFrame:
        """The `n` ratings and the `n` attributes that count most, then "everything else".

        The columns are kind, user, item, name, value and effect. An attribute's effect is against
        an average value. The effects add up to what the table is `about`:

        - "rating", the default: the prediction less the mean rating. A rating's effect is its joint
          weight times its distance from the mean. A user with none has a bias, "no ratings".
        - "watching", the default on clicks and counts, where it is the score in `recommend`. On
          ratings it is that score's first factor. Only the user's own ratings are named.

        >>> rl.KernelCF().fit(rl.load_toy()).explain("active", 7, n=1)["kind"].tolist()
        ['rating', 'item attribute', 'everything else']
        """
        checks.whole("n", n)
        if about is None:
            about = "watching" if self.rating_ is None or self.data_.counts else "rating"
        checks.choice("about", about, ("rating", "watching"))
        if not self._is_stock("predict" if about == "rating" else "recommend"):
            raise TypeError(f"{type(self).__name__} has results of its own: override explain too.")
        data = self.data_
        (row,), (column,) = data.user_rows([user]), data.item_columns([item])
        with one_blas_thread():
            if about == "watching":
                effects = self.watching_.effects(data, row, column)
            elif self.rating_ is not None:
                effects = self.rating_.effects(row, column)
            else:  # every prediction is the same, so nothing has an effect
                effects = Effects(0, np.zeros(0), pd.Series(), pd.Series())
        return largest(data, row, column, n, effects)
