"""The distance between two users, or two items, by their attributes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib.compiling import compiled
from roughlib.data import attributes

UNSEEN = -1  # the coordinate of a category that training never had
GAP = -np.inf  # the coordinate of a missing value
ANY = np.inf  # the coordinate of an attribute that is left out


class Space:
    """A training table's attributes as coordinates: first the numbers, then the categories.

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
                span = float(values.max()) - float(values.min())
                self.spans[name] = span or np.inf  # one value and gaps: only the gaps differ
            else:
                self.levels[name] = {level: at for at, level in enumerate(values)}
        self.names = [*self.spans, *self.levels]

    def points(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The distinct points of a table, and which of them each of its rows is."""
        coordinates = np.empty((len(table), len(self.names)))
        point_of = np.zeros(len(table), int)
        for at, name in enumerate(self.names):
            codes, values = pd.factorize(table[name].values)  # a gap has the code -1
            coordinates[:, at] = np.append(self._coordinates(name, values), GAP)[codes]
            # Rows share a point if they did so far, and also share this value.
            point_of, _ = pd.factorize(point_of * (len(values) + 1) + codes)
        _, first_rows = np.unique(point_of, return_index=True)
        return coordinates[first_rows], point_of

    def _coordinates(self, name: Any, values: Any) -> np.ndarray:
        if name in self.spans:
            return np.asarray(values, float) / self.spans[name]
        return np.array([self.levels[name].get(value, UNSEEN) for value in values])

    def distances(
        self, a: np.ndarray, b: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Euclidean distances between points. `weights`, one per name, scale the squares.

        A coordinate of `a` that is `ANY` is at 0 from everything.
        """
        weights = np.ones(len(self.names)) if weights is None else weights
        # One layout and one type, so that the loop is compiled once.
        arrays = [np.ascontiguousarray(each, float) for each in (a, b.T, weights)]
        return _distances(*arrays, len(self.spans))


@compiled
def _distances(
    points: np.ndarray, columns: np.ndarray, weights: np.ndarray, numbers: int
) -> np.ndarray:
    """From each of `points` to each point of `columns`, which has a row per attribute."""
    distances = np.zeros((len(points), columns.shape[1]))
    for i, point in enumerate(points):
        squares = distances[i]
        for k, x in enumerate(point):
            column, weight = columns[k], weights[k]
            if x == ANY:
                continue
            if k < numbers and x != GAP:
                for j in range(len(column)):
                    squares[j] += weight if column[j] == GAP else weight * (x - column[j]) ** 2
            else:
                for j in range(len(column)):
                    squares[j] += weight if column[j] != x else 0.0
        np.sqrt(squares, squares)
    return distances


def pooling(centre_of: np.ndarray) -> csr_array:
    """The matrix that adds up a table's rows by centre."""
    n = len(centre_of)
    centres = centre_of.max(initial=-1) + 1
    return csr_array((np.ones(n), (centre_of, np.arange(n))), (centres, n))
