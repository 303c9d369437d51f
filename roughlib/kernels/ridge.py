"""An ordinary supervised model on the same attributes, as a rival for the kernel granules."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib.kernels.features import Coding, curves
from roughlib.kernels.ranking import Ranker

PENALTIES = (3, 10, 30, 100)
MAX_DENSE_CELLS = 50_000_000  # in the like mapping or the features


@dataclass(eq=False)
class RidgeRanker(Ranker):
    """Ranks by ridge regression: from a user's attributes to their likes, and likewise for items.

    The features are splines of each number's percentile, an indicator for each flag and level, and
    the products of splines and indicators. The penalty is chosen by leaving one out. Known users
    and items keep their own ratings, and `recommend` works as in `KernelRanker`. More than 50
    million pairs of a user and an item, or of a row and a feature, are refused.

    >>> data = rl.load_movielens()
    >>> len(rl.RidgeRanker().fit(data).recommend(data.users[:2], data.items, n=3))
    6
    """

    regularization: float = 5

    def _side(self, table: pd.DataFrame, likes: csr_array) -> "_Regression":
        return _Regression(table, likes)


class _Regression:
    """One decomposition of the features serves every penalty and every target."""

    def __init__(self, table: pd.DataFrame, likes: csr_array) -> None:
        self.table, self.coding = table, Coding(table)
        if len(table) * max(likes.shape[1], self._features(table[:1]).shape[1]) > MAX_DENSE_CELLS:
            raise ValueError(
                f"RidgeRanker would need over {MAX_DENSE_CELLS:,} numbers. Use KernelRanker."
            )
        features = self._features(table)
        self.centre = features.mean(axis=0)
        self.U, self.s, self.Vt = np.linalg.svd(features - self.centre, full_matrices=False)
        self.penalty = self._best_penalty(likes) if len(table) > 1 else PENALTIES[-1]

    def _features(self, table: pd.DataFrame) -> np.ndarray:
        ones = np.ones((len(table), 1))
        bumps = np.hstack([ones, curves(self.coding.percentiles(table).fillna(0.5))])
        marks = np.hstack([ones, self.coding.marks(table).toarray()])
        return (bumps[:, :, None] * marks[:, None]).reshape(-1, bumps.shape[1] * marks.shape[1])

    def _best_penalty(self, likes: csr_array) -> float:
        centred, projected = likes.toarray() - likes.mean(axis=0), self.U.T @ likes

        def left_out_error(penalty: float) -> float:
            smoother = self.U * (self.s**2 / (self.s**2 + penalty))
            leverage = np.vecdot(smoother, self.U) + 1 / len(smoother)
            residuals = centred - smoother @ projected
            return np.sum(np.vecdot(residuals, residuals) / (1 - leverage) ** 2)

        return min(PENALTIES, key=left_out_error)

    def average(self, table: pd.DataFrame, values: Any) -> np.ndarray:
        """`values`, which has a row per training row, predicted for each row of `table`."""
        points = (self._features(table) - self.centre) @ self.Vt.T
        slopes = (self.U * (self.s / (self.s**2 + self.penalty))).T @ values
        return values.sum(axis=0) / len(self.table) + points @ slopes
