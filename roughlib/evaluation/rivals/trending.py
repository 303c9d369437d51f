"""Any model's lists, brought up to date."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import Wrapper, fitted, require, require_lists
from roughlib.evaluation.rankings import lists_of
from roughlib.evaluation.rivals.lists import Ids, ranked_again
from roughlib.evaluation.splits import times_of

SHORTLIST = 300  # the items that are ranked again


@dataclass(eq=False)
class Trending(Wrapper):
    """The score of any `model`, times each item's trend to the `power`. It needs dated ratings.

    A rating's age is the share of all ratings that came after it, and its weight halves with each
    `half_life` of age. With m items,

        trend = (the item's share of that weight + 1/m) / (its share of the ratings + 1/m).

    The model's best 300 items are ranked again. In a longer list, the rest follow in its order.
    `Tuned` chooses both settings on the latest fifth of the training ratings, from one fit of the
    model. Around `MostPopular` it gives what was popular lately.

    >>> data = rl.load_movielens()
    >>> best = rl.Trending(rl.MostPopular()).fit(data).recommend([1], n=1)
    >>> data.titles[best["item"]].item()
    'Titanic (1997)'
    """

    model: Any
    half_life: float = 0.05
    power: float = 1

    def recommend(self, user_ids: Iterable[Any], n: int = 10, among: Ids = None) -> pd.DataFrame:
        """Each user's `n` best unrated items, of those `among` if given: user, item, score."""
        checks.whole("n", n)
        table = lists_of(self.model_, self.data_, user_ids, max(n, SHORTLIST), among)
        if "score" not in table:
            raise ValueError(f"{type(self.model).__name__}'s lists have no score.")
        trend = self.trend_[self.data_.item_columns(table["item"])]
        return ranked_again(table, trend**self.power, SHORTLIST, n)

    def _check(self) -> None:
        require(self.model, "recommend", "predict")
        require_lists(self.model, is_cold=False)
        checks.number("half_life", self.half_life, 1e-6)
        checks.number("power", self.power, 0, 10)

    def _learn(self, data: Dataset) -> None:
        ratings, items = len(data.values), data.shape[1]
        age = 1 - rankdata(times_of(data, "Trending"), "max") / ratings
        weight = 0.5 ** (age / self.half_life)
        lately = np.bincount(data.columns, weight, items) / weight.sum()
        overall = np.bincount(data.columns, minlength=items) / ratings
        self.trend_ = (lately + 1 / items) / (overall + 1 / items)
        self.model_ = fitted(self.model, data, goal=self._goal._replace(errors=False))
