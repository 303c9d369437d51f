"""The distance between two users, or two items, by their attributes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib.data import attributes

UNSEEN, GAP = -1, -2  # the coordinates of a category that training never had, and of none
ANY = np.inf  # the coordinate of an attribute that is left out


class Space:
    """A training table's attributes as coordinates.

    A number differs by its difference over its range, a category or flag by 0 or 1, and a gap
    is at 0 from a gap and at 1 from anything else. Constant columns are left out.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        numbers = attributes.numbers(table).columns
        self.spans: dict[Any, float] = {}
        self.levels: dict[Any, dict[Any, int]] = {}  # each level's coordinate
        for name, column in table.items():
            codes, values = pd.factorize(column.values)
            if (codes == codes[:1]).all():
                continue
            if name in numbers:
                self.spans[name] = float(values.max()) - float(values.min()) or np.inf
            else:
                self.levels[name] = {level: at for at, level in enumerate(values)}
        self.names = [*self.spans, *self.levels]

    def points(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The distinct points of a table, and which of them each of its rows is."""
        columns = [
            table[name].to_numpy(float, na_value=np.nan) / s for name, s in self.spans.items()
        ]
        for name, levels in self.levels.items():
            codes, values = pd.factorize(table[name].values)  # a gap has the code -1
            columns.append(np.array([*(levels.get(v, UNSEEN) for v in values), GAP])[codes])
        which = np.zeros(len(table), int)
        for column in columns:
            codes, values = pd.factorize(column, use_na_sentinel=False)
            which = pd.factorize(which * len(values) + codes)[0]
        first = np.unique(which, return_index=True)[1]
        return np.array(columns, float).reshape(len(columns), len(table)).T[first], which

    def distances(
        self, a: np.ndarray, b: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Euclidean distances between points. `weights`, one per name, scale the squares.

        A coordinate of `a` that is `ANY` is at 0 from everything.
        """
        weights = np.ones(len(self.names)) if weights is None else weights
        n = len(self.spans)
        # Categories that differ, by one matrix product: `a` has a level, and `b` has not.
        has, has_not = [np.zeros((len(a), 0))], [np.zeros((len(b), 0))]
        for x, y, weight in zip(a.T[n:], b.T[n:], weights[n:]):
            levels = np.unique(x[x != ANY])
            has.append(x[:, None] == levels)
            has_not.append(weight * (y[:, None] != levels))
        squares = np.hstack(has) @ np.hstack(has_not).T
        for x, y, weight in zip(a.T[:n], b.T[:n], weights):
            gap = x[:, None] - y
            gap[np.isnan(x)] = ~np.isnan(y)
            gap[:, np.isnan(y)] = ~np.isnan(x)[:, None]
            gap[x == ANY] = 0
            squares += weight * np.square(gap, out=gap)
        return np.sqrt(squares, out=squares)


def pooling(centre_of: np.ndarray) -> csr_array:
    """The matrix that adds up a table's rows by centre."""
    n = len(centre_of)
    return csr_array((np.ones(n), (centre_of, np.arange(n))))
