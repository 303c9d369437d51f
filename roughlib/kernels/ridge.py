"""An ordinary supervised model on the same attributes, as a rival for the kernel granules."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib.kernels.features import Coding, splines
from roughlib.kernels.ranking import Ranker

PENALTIES = (3, 10, 30, 100)
MAX_DENSE_CELLS = 50_000_000  # in a table of features, or of their slopes


@dataclass(eq=False)
class RidgeRanker(Ranker):
    """Ranks by ridge regression: from a user's attributes to their likes, and likewise for items.

    The features are splines of each number's percentile, an indicator for each flag and level, and
    the products of splines and indicators. The penalty is chosen by leaving one out. The rest is
    as in `KernelRanker`. Over 50 million pairs of a feature and a user or item are refused.

    >>> data = rl.load_movielens()
    >>> len(rl.RidgeRanker().fit(data).recommend(data.users[:2], data.items, n=3))
    6
    """

    regularization: float = 5

    def _side(self, table: pd.DataFrame, likes: csr_array) -> "_Regression":
        return _Regression(table, likes)


class _Regression:
    """Ridge regression from a table's attributes. One decomposition serves every target."""

    def __init__(self, table: pd.DataFrame, likes: csr_array) -> None:
        self.table, self.coding = table, Coding(table)
        if max(likes.shape) * self._features(table[:1]).shape[1] > MAX_DENSE_CELLS:
            raise ValueError(
                f"RidgeRanker would need over {MAX_DENSE_CELLS:,} numbers. Use KernelRanker."
            )
        features = self._features(table)
        self.centre = features.mean(axis=0)
        self.U, self.s, self.Vt = np.linalg.svd(features - self.centre, full_matrices=False)
        self.penalty = self._best_penalty(likes) if len(table) > 1 else PENALTIES[-1]

    def _features(self, table: pd.DataFrame) -> np.ndarray:
        ones = np.ones((len(table), 1))
        numbers = np.hstack([ones, splines(self.coding.percentiles(table).fillna(0.5))])
        levels = np.hstack([ones, self.coding.indicators(table).toarray()])
        products = numbers[:, :, None] * levels[:, None]
        return products.reshape(len(table), numbers.shape[1] * levels.shape[1])

    def _best_penalty(self, likes: csr_array) -> float:
        """By leave-one-out. It needs only inner products, so the likes stay sparse."""
        mean = likes.mean(axis=0)
        squares = likes.sum(axis=1) - 2 * (likes @ mean) + mean @ mean  # of each centred row
        projected = self.U.T @ likes - np.outer(self.U.sum(axis=0), mean)
        agreement = likes @ projected.T - projected @ mean
        gram = projected @ projected.T

        def left_out_error(penalty: float) -> float:
            smoother = self.U * (self.s**2 / (self.s**2 + penalty))
            errors = squares + np.vecdot(smoother, smoother @ gram - 2 * agreement)
            leverage = np.vecdot(smoother, self.U) + 1 / len(smoother)
            return np.sum(errors / (1 - leverage) ** 2)

        return min(PENALTIES, key=left_out_error)

    def average(self, table: pd.DataFrame, values: Any) -> np.ndarray:
        """`values`, which has a row per training row, predicted for each row of `table`."""
        points = (self._features(table) - self.centre) @ self.Vt.T
        slopes = (self.U * (self.s / (self.s**2 + self.penalty))).T @ values
        return values.sum(axis=0) / len(self.table) + points @ slopes
