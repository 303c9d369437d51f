"""Simple rivals that show what the covering itself contributes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.cbcf.decision_classes import Key
from roughlib.cbcf.leave_one_out import means_without
from roughlib.cbcf.models import CBCF
from roughlib.cbcf.similarity import user_means
from roughlib.data.dataset import Dataset
from roughlib.model import RatingModel, locate_ratings


@dataclass(eq=False)
class UserMean(RatingModel):
    """The user's mean rating for every item, or the mean of all ratings if they have none.

    >>> model = rl.UserMean().fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": ["active"], "item": [7]})).round(3)
    array([3.167])
    """

    def _learn(self, data: Dataset) -> None:
        self.means_ = user_means(data)

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.means_[rows]

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return np.repeat(self.means_[rows, None], self.data_.shape[1], axis=1)

    def predict_left_out(self, pairs: pd.DataFrame) -> np.ndarray:
        """Each of these training ratings' prediction without itself."""
        rows, _, values = locate_ratings(self.data_, pairs)
        return means_without(self.data_, rows, values)


@dataclass(eq=False)
class RandomCandidates(CBCF):
    """`CBCF` with as many candidates for each user, but drawn at random from `seed`.

    >>> len(rl.RandomCandidates(seed=1).fit(rl.load_toy()).candidates("active"))
    3
    """

    seed: int = field(default=0, kw_only=True)

    def _check(self) -> None:
        super()._check()
        checks.whole("seed", self.seed, 0)

    def _admit(self, row: int, key: Key) -> np.ndarray:
        mask, rng = super()._admit(row, key), np.random.default_rng([self.seed, row])
        drawn = rng.choice(len(mask) - 1, np.count_nonzero(mask), replace=False, shuffle=False)
        mask[:] = False
        mask[np.where(drawn < row, drawn, drawn + 1)] = True  # never the user themself
        return mask


@dataclass(eq=False)
class HeaviestRaters(CBCF):
    """`CBCF` with as many candidates for each user, but those with the most ratings.

    Ties go to the lower id.

    >>> rl.HeaviestRaters().fit(rl.load_toy()).candidates("active").tolist()
    ['U1', 'U2', 'U3']
    """

    def _learn(self, data: Dataset) -> None:
        super()._learn(data)
        heaviest_first = np.argsort(-np.diff(data.matrix.indptr), kind="stable")
        self.ranks_ = np.argsort(heaviest_first)

    def _admit(self, row: int, key: Key) -> np.ndarray:
        count = np.count_nonzero(super()._admit(row, key))
        mask = self.ranks_ < (count + 1 if self.ranks_[row] < count else count)
        mask[row] = False
        return mask
