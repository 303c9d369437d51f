"""An ordinary supervised model on the same attributes, as a rival for the kernel granules."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.preprocessing import SplineTransformer

from roughlib.data import attributes
from roughlib.kernels.granules import Percentiles
from roughlib.kernels.ranking import Ranker

PENALTIES = (3, 10, 30, 100)
MAX_CELLS = 50_000_000  # in the like mapping or the features, which scikit-learn needs dense
SPLINES = SplineTransformer(n_knots=5, degree=2).fit([[0], [1]])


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
    def __init__(self, table: pd.DataFrame, likes: csr_array) -> None:
        self.table, self.percentiles = table, Percentiles(table)
        self.flags = list(attributes.flags(table))
        others = table.drop(columns=[*self.flags, *attributes.numbers(table)])
        self.levels = {name: pd.Index(column.dropna().unique()) for name, column in others.items()}
        if len(table) * max(likes.shape[1], self._features(table[:1]).shape[1]) > MAX_CELLS:
            raise ValueError(
                f"RidgeRanker would need a table of over {MAX_CELLS:,} numbers. Use KernelRanker."
            )
        self.features, self.penalty = self._features(table), PENALTIES[-1]
        if len(table) > 1:
            self.penalty = RidgeCV(PENALTIES).fit(self.features, likes.toarray()).alpha_

    def _features(self, table: pd.DataFrame) -> np.ndarray:
        def with_ones(columns: list[np.ndarray]) -> np.ndarray:
            return np.column_stack([np.ones(len(table)), *columns])

        places = self.percentiles(table).fillna(0.5).to_numpy()
        curves = with_ones([SPLINES.transform(x[:, None]) for x in places.T])
        marks = [table[self.flags].to_numpy(float, na_value=0)]
        for name, levels in self.levels.items():
            marks.append(levels.get_indexer(table[name])[:, None] == np.arange(len(levels)))
        return (curves[:, :, None] * with_ones(marks)[:, None]).reshape(len(table), -1)

    def average(self, table: pd.DataFrame, values: Any) -> np.ndarray:
        """`values`, which has a row per training row, predicted for each row of `table`."""
        if not len(table) or not values.shape[1]:
            return np.empty((len(table), values.shape[1]))
        values = values.toarray() if issparse(values) else values
        fitted = Ridge(self.penalty).fit(self.features, values)
        return fitted.predict(self._features(table)).reshape(len(table), -1)
