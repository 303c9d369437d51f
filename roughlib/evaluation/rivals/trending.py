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
from roughlib.evaluation.rivals.lists import Ids
from roughlib.evaluation.splits import times_of
from roughlib.matrices import divided
from roughlib.model import best_unrated

SHORTLIST = 300  # the items that the model is asked for


@dataclass(eq=False)
class Trending(Wrapper):
    """The scores of any `model`, times each item's trend. It needs dated ratings.

        score = (own · trend^power)^(1 - mix) · lately^mix,  where trend = lately / ever

    - ever: the item's number of ratings.
    - lately: the same, but a rating's weight halves with each `half_life` of age, and the weights
      average 1. Its age is the share of all ratings that came later, so time needs no unit.
    - own: the model's score, scaled so that the user's best 300 add up to those items' ratings.
      Any other item has its own number of ratings, up to the lowest of those scores.

    The mean number of ratings per item is added to all three, so that one rating makes no trend.
    A list's scores are first raised until none is negative. If it has none, or they rise along it,
    they are 1 / place.

    With `power=0` and no `mix`, the lists are the model's. Around `MostPopular()`, or with `mix=1`,
    they are the control "popular lately" (Ji and others, 2020). `Tuned` chooses the three settings
    on the latest fifth of the training ratings, from one fit of the model, and tries it alone too.
    It makes only lists: ask `model_` for ratings, and for a newcomer fit it on `data.with_user`.

    >>> data = rl.load_movielens()
    >>> best = rl.Trending(rl.MostPopular()).fit(data).recommend([1], n=1)
    >>> data.titles[best["item"]].item()
    'Titanic (1997)'
    """

    model: Any
    half_life: float = 0.02
    power: float = 1
    mix: float = 0

    def recommend(self, user_ids: Iterable[Any], n: int = 10, among: Ids = None) -> pd.DataFrame:
        """Each user's `n` best unrated items, of those `among` if given: user, item, score."""
        data, rest = self.data_, 1 - self.mix
        if self.power == self.mix == 0:
            return lists_of(self.model_, data, user_ids, n, among)
        prior = self.ever_.mean()
        ever, lately = self.ever_ + prior, self.lately_ + prior
        boost = (lately / ever) ** (self.power * rest) * lately**self.mix

        def scores(rows: np.ndarray) -> np.ndarray:
            users = data.users.index[rows]
            lists = lists_of(self.model_, data, users, SHORTLIST)
            row, column = users.get_indexer(lists["user"]), data.item_columns(lists["item"])
            own = _shares(lists, row) * np.bincount(row, self.ever_[column])[row] + prior
            lowest = np.full(len(rows), np.inf)
            np.minimum.at(lowest, row, own)
            table = np.minimum.outer(lowest**rest, ever**rest)
            table[row, column] = own**rest
            return table * boost

        return best_unrated(scores, data, user_ids, n, among, block=2**20)

    def _check(self) -> None:
        require(self.model, "recommend", "predict")
        require_lists(self.model, is_cold=False)
        checks.number("half_life", self.half_life, 1e-6)
        checks.number("power", self.power, 0, 10)
        checks.number("mix", self.mix, 0, 1)

    def _learn(self, data: Dataset) -> None:
        age = 1 - rankdata(times_of(data, "Trending"), "max") / len(data.values)
        weights = 0.5 ** (age / self.half_life)
        self.ever_ = np.bincount(data.columns, minlength=data.shape[1])
        self.lately_ = np.bincount(data.columns, weights / weights.mean(), data.shape[1])
        self.model_ = fitted(self.model, data, goal=self._goal._replace(errors=False))


def _shares(lists: pd.DataFrame, row: np.ndarray) -> np.ndarray:
    """Each entry's share of its list's scores."""
    score = lists["score"].to_numpy(float) if "score" in lists else np.full(len(row), np.nan)
    by_user = pd.Series(score).groupby(row)
    falls = by_user.transform("first") >= by_user.transform("last")  # ranks and distances rise
    raised = score - by_user.transform("min").clip(upper=0)
    score = np.where(falls, raised, 1 / (by_user.cumcount() + 1))
    return divided(score, np.bincount(row, score)[row])
