"""Users and items as rows of numbers. The inner product of two rows is their similarity."""

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.utils.extmath import randomized_svd

from roughlib.data import attributes

BUMPS = BSpline(np.arange(-2, 7) / 4, np.eye(6), 2)  # six overlapping curves that span 0 to 1
DOUBT = 10  # ratings that each row is taken to have besides, shared with nobody


def cosine(matrix: csr_array, rarity: float) -> csr_array:
    """Rows whose inner products are cosines, in which rare columns and long rows count more."""
    matrix = matrix @ diags_array((matrix.count_nonzero(axis=0) + 1.0) ** -rarity)
    squares = matrix.power(2).sum(axis=1)
    typical = squares.sum() / matrix.nnz if squares.any() else 1
    return (diags_array((squares + DOUBT * typical) ** -0.5) @ matrix).astype(np.float32)


def main_axes(matrix: csr_array, rank: int) -> np.ndarray:
    """At most `rank` axes on which the rows keep most of their inner products."""
    if matrix.shape[1] <= rank:
        return np.eye(matrix.shape[1], dtype=np.float32)
    return randomized_svd(matrix, rank, n_iter=4, random_state=0)[2].T


class Percentiles:
    """Places numbers among those of a training table, from 0 to 1. Gaps stay gaps."""

    def __init__(self, table: pd.DataFrame) -> None:
        numbers = attributes.numbers(table).astype(float).dropna(axis=1, how="all")
        self.places = {name: x.rank(pct=True).groupby(x).first() for name, x in numbers.items()}

    def __call__(self, table: pd.DataFrame) -> pd.DataFrame:
        placed = {}
        for name, places in self.places.items():
            x = table[name].astype(float).to_numpy()
            placed[name] = np.where(np.isnan(x), np.nan, np.interp(x, places.index, places))
        return pd.DataFrame(placed, table.index)


class Coding:
    """Attributes as columns: `BUMPS` over each number's percentile, and a mark for each level.

    A flag has one mark. A gap, or a level that the training table lacks, is all zeros.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        self.percentiles, flags = Percentiles(table), attributes.flags(table)
        self.levels = {
            name: pd.Index([True] if name in flags else column.dropna().unique(), object)
            for name, column in table.drop(columns=list(attributes.numbers(table))).items()
        }
        self.names = [name for name in self.percentiles.places for _ in BUMPS.c]
        self.names += [name for name, levels in self.levels.items() for _ in levels]

    def marks(self, table: pd.DataFrame) -> csr_array:
        """The columns of the flags and categories."""
        marks = [
            _one_hot(levels.get_indexer(table[name].astype(object)), len(levels))
            for name, levels in self.levels.items()
        ]
        return hstack([csr_array((len(table), 0)), *marks], "csr")


def curves(places: pd.DataFrame) -> np.ndarray:
    """The heights of the `BUMPS` at each percentile, side by side."""
    heights = np.nan_to_num(BUMPS(places.to_numpy(float)))
    return heights.reshape(len(places), places.shape[1] * len(BUMPS.c))


def _one_hot(places: np.ndarray, width: int) -> csr_array:
    """A row for each place, with a 1 there. The place -1 gives an empty row."""
    rows = np.flatnonzero(places >= 0)
    return csr_array((np.ones(len(rows)), (rows, places[rows])), (len(places), width))


class Described:
    """A table of attributes as `points`. The average rating's row is at 0, and so is a gap."""

    def __init__(self, table: pd.DataFrame, counts: np.ndarray, rank: int) -> None:
        coding = Coding(table[counts > 0])
        coded = hstack([csr_array(curves(coding.percentiles(table))), coding.marks(table)], "csr")
        length = np.sqrt(counts @ coded.power(2).sum(axis=1) / counts.sum()) or 1
        self.coded, self.axes = coded, main_axes(coded[counts > 0], rank) / length
        self.names, self.known = table.columns, table.notna().to_numpy(float)

        attribute = self.names.get_indexer(coding.names)  # of each column
        self.columns = _one_hot(attribute, len(self.names)).T
        totals = np.maximum(counts @ self.known, 1)
        self.averages = self.columns @ diags_array(counts @ coded / totals[attribute])
        self.points = coded @ self.axes - self.known @ (self.averages @ self.axes)

    def effects(self, row: int, slopes: np.ndarray) -> pd.Series:
        """What each of a row's attributes adds to `points[row] @ slopes`."""
        slopes = self.axes @ slopes
        own = self.columns @ (self.coded[[row]].toarray()[0] * slopes)
        return pd.Series(own - self.known[row] * (self.averages @ slopes), self.names)
