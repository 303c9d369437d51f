"""The distance between two users, or two items, by their attributes."""

from itertools import compress

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype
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

    The table's distinct points are the `centres`. `centre_of` gives each row's, `first_rows` and
    `counts` say which rows are at each, and `pool` adds up rows by centre.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        numbers = list(attributes.numbers(table))
        others = [name for name in table if name not in numbers]
        self.levels = {  # each level's coordinate
            name: {level: at for at, level in enumerate(table[name].dropna().unique())}
            for name in others
            if not is_bool_dtype(table[name])
        }
        coded = self._coded(table, numbers + others)
        varies = (coded != coded[:1]).any(axis=0)
        self.names = list(compress(numbers + others, varies))
        self.spans = [_span(coded[:, at]) for at in range(len(numbers)) if varies[at]]

        self.centres, self.centre_of = self._distinct(coded[:, varies])
        _, self.first_rows = np.unique(self.centre_of, return_index=True)
        self.counts = np.bincount(self.centre_of)
        self.pool = pooling(self.centre_of)

    def points(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The distinct points of a table, and which of them each of its rows is."""
        return self._distinct(self._coded(table, self.names))

    def _coded(self, table: pd.DataFrame, names: list) -> np.ndarray:
        """Numbers as they are, flags as 0 or 1, and each category as the place of its level."""
        coded = np.empty((len(table), len(names)))
        for at, name in enumerate(names):
            if name in self.levels:
                codes, values = pd.factorize(table[name])  # a gap has the code -1
                places = [self.levels[name].get(value, UNSEEN) for value in values.tolist()]
                coded[:, at] = np.array([*places, np.nan])[codes]
            else:
                coded[:, at] = table[name].to_numpy(float, na_value=np.nan)
        return np.where(np.isnan(coded), GAP, coded + 0.0)  # the sum turns -0.0 into 0.0

    def _distinct(self, coded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        point_of, _ = pd.factorize(np.array([row.tobytes() for row in coded], object))
        points = coded[np.unique(point_of, return_index=True)[1]]
        points[:, : len(self.spans)] /= self.spans
        return points, point_of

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


def _span(values: np.ndarray) -> float:
    """A number's range. With one value and gaps, it is so wide that only the gaps differ."""
    return np.ptp(values[values != GAP]) or np.finfo(float).max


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
