"""Users and items as rows of numbers. The inner product of two rows is their similarity."""

from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.sparse import csr_array, hstack
from sklearn.utils.extmath import randomized_svd

from roughlib.data import attributes
from roughlib.matrices import with_values

SPLINES = BSpline(np.arange(-2, 7) / 4, np.eye(6), 2)  # six overlapping curves that span 0 to 1


class Coding:
    """Attributes as the models see them: a number as its percentile, the rest as indicators.

    Percentiles and levels are those of the training table. A flag has one indicator.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        numbers, flags = attributes.numbers(table), attributes.flags(table)
        self.numbers = {
            name: x.rank(pct=True).groupby(x).first()
            for name, x in numbers.astype(float).dropna(axis=1, how="all").items()
        }
        self.levels: dict[Any, dict[Any, int]] = {}  # the indicator of each level
        indicators = count()
        for name in table.columns.drop(numbers.columns):
            levels = [True] if name in flags else table[name].dropna().unique()
            self.levels[name] = dict(zip(levels, indicators))

    def percentiles(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each number's place among the training table's, from 0 to 1. Gaps stay gaps."""
        placed = {}
        for name, places in self.numbers.items():
            x = table[name].to_numpy(float, na_value=np.nan)
            placed[name] = np.where(np.isnan(x), np.nan, np.interp(x, places.index, places))
        return pd.DataFrame(placed, table.index)

    def indicators(self, table: pd.DataFrame) -> csr_array:
        """A column for each flag and level. A gap, or a level that training lacked, has no 1."""
        places = np.empty((len(table), len(self.levels)), int)
        for at, (name, levels) in enumerate(self.levels.items()):
            codes, values = table[name].factorize()  # a gap has the code -1
            places[:, at] = np.array([*(levels.get(value, -1) for value in values), -1])[codes]
        rows, which = np.nonzero(places >= 0)
        width = sum(map(len, self.levels.values()))
        return csr_array((np.ones(len(rows)), (rows, places[rows, which])), (len(table), width))


def splines(percentiles: pd.DataFrame) -> np.ndarray:
    """The heights of the `SPLINES` at each percentile, side by side. A gap is all zeros."""
    rows, numbers = percentiles.shape
    heights = np.nan_to_num(SPLINES(percentiles.to_numpy(float)))
    return heights.reshape(rows, numbers * len(SPLINES.c))


class Described:
    """A table of attributes as `points`, with at most `rank` columns and a typical length of 1.

    `counts` has each row's number of ratings. The average rating's row is at 0, and so is a gap.
    """

    def __init__(self, table: pd.DataFrame, counts: np.ndarray, rank: int) -> None:
        self.coding = Coding(table[counts > 0])
        self.names = table.columns
        owners = [name for name in self.coding.numbers for _ in SPLINES.c]
        owners += [name for name, levels in self.coding.levels.items() for _ in levels]
        self.owners = self.names.get_indexer(owners)  # the attribute that each column codes

        coded, known = self._coded(table)
        length = np.sqrt(counts @ coded.power(2).sum(axis=1) / counts.sum()) or 1
        self.axes = main_axes(coded[counts > 0], rank) / length
        self.averages = counts @ coded / (counts @ known)[self.owners].clip(1)
        self.centres = np.zeros((len(self.names), self.axes.shape[1]))  # a row per attribute
        np.add.at(self.centres, self.owners, self.averages[:, None] * self.axes)
        self.points = coded @ self.axes - known @ self.centres

    def _coded(self, table: pd.DataFrame) -> tuple[csr_array, np.ndarray]:
        curves = csr_array(splines(self.coding.percentiles(table)))
        coded = hstack([curves, self.coding.indicators(table)], "csr")
        return coded, table[self.names].notna().to_numpy(float)

    def code(self, table: pd.DataFrame) -> np.ndarray:
        """The points of other rows."""
        coded, known = self._coded(table)
        return coded @ self.axes - known @ self.centres

    def effects(self, row: pd.DataFrame, slopes: np.ndarray) -> pd.Series:
        """What each attribute in a table of one row adds to `code(row) @ slopes`."""
        coded, known = self._coded(row)
        centred = coded.toarray()[0] - known[0, self.owners] * self.averages
        effects = np.bincount(self.owners, centred * (self.axes @ slopes), len(self.names))
        return pd.Series(effects, self.names)


class Cosine:
    """At most `rank` features whose inner products are the cosines between rows of a matrix.

    A column is divided by its count to the power `rarity`. Each row is taken to have `shrinkage`
    more entries, shared with nobody, so that a short row is like no other. `floor` times the
    smallest eigenvalue that is kept counts as noise, and is taken off all of them.
    """

    def __init__(
        self, matrix: csr_array, rank: int, rarity: float, shrinkage: float, floor: float
    ) -> None:
        self.weights = (matrix.count_nonzero(axis=0) + 1.0) ** -rarity
        squares = (matrix.data * self.weights[matrix.indices]) ** 2
        self.extra = shrinkage * (squares[squares > 0].mean() if squares.any() else 1)
        rows = self._normalised(matrix)
        axes = main_axes(rows, rank)
        eigenvalues = np.sum((rows @ axes) ** 2, axis=0).clip(1e-12)
        self.axes = axes * np.sqrt(1 - min(floor, 1) * eigenvalues.min() / eigenvalues)

    def __call__(self, matrix: csr_array) -> np.ndarray:
        """The features of these rows, which may be new."""
        return self._normalised(matrix) @ self.axes

    def _normalised(self, matrix: csr_array) -> csr_array:
        values = matrix.data * self.weights[matrix.indices]
        lengths = np.sqrt(with_values(matrix, values**2).sum(axis=1) + self.extra)
        return with_values(matrix, values / lengths.repeat(np.diff(matrix.indptr)))


def main_axes(matrix: csr_array, rank: int) -> np.ndarray:
    """At most `rank` axes on which the rows keep most of their inner products."""
    if matrix.shape[1] <= rank:
        return np.eye(matrix.shape[1], dtype=np.float32)
    svd = randomized_svd(matrix, rank, n_iter=2, power_iteration_normalizer="LU", random_state=0)
    return np.ascontiguousarray(svd[2].T)
