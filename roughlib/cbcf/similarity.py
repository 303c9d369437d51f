"""Similarities of users (the CBCF paper's equation 1), from sums over co-rated items."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from roughlib.compiling import Rows, compiled, rows_of
from roughlib.data.dataset import Dataset
from roughlib.matrices import divided, marks, with_values
from roughlib.parallel import blocks

POPULAR = 0.35  # for an item that this share of the users rated, a dense product is the quicker
TILE = 2048  # users whose sums are held at once
RESIDUE = 1e-12  # a deviation this small, relative to the ratings, is a rounding error
RowFunction = Callable[[Dataset, np.ndarray], np.ndarray]  # gives a row for each of these users


def rarest_first(matrix: csr_array, least: int = 0) -> tuple[Rows, np.ndarray]:
    """The columns that have at `least` so many cells, in order of how many, and that order."""
    by_column = matrix.tocsc()
    cells = np.diff(by_column.indptr)
    order = np.argsort(cells, kind="stable")[np.count_nonzero(cells < least) :]
    return rows_of(by_column[:, order].tocsr())._replace(width=len(cells)), order


def user_means(data: Dataset) -> np.ndarray:
    """Equation 2: each user's mean rating, or the mean of all ratings for a user who has none."""
    matrix = data.matrix
    counts = np.diff(matrix.indptr)
    return np.where(counts, matrix.sum(axis=1) / np.maximum(counts, 1), matrix.data.mean())


def deviations(ratings: np.ndarray, means: np.ndarray, data: Dataset) -> np.ndarray:
    """Ratings less their means, with 0 where only rounding keeps the two apart."""
    differences = ratings - means
    differences[abs(differences) <= RESIDUE * max(map(abs, data.scale))] = 0
    return differences


class Profiles:
    """Every user's ratings less their mean, by user and by item, and the users' similarities."""

    def __init__(self, data: Dataset, similarity: str | RowFunction, significance: int | None):
        self.data = data
        self.similarity = similarity
        self.significance = significance
        self.means = user_means(data)
        matrix = data.matrix
        own_means = np.repeat(self.means, np.diff(matrix.indptr))
        by_user = with_values(matrix, deviations(matrix.data, own_means, data))
        by_item = by_user.T.tocsr()
        self.by_user = rows_of(by_user)
        self.by_item = rows_of(by_item)
        self._much_rated: dict[int, tuple[Rows, np.ndarray]] = {}
        if similarity == "pearson":
            self.co_rated = CoRated(by_item)
        elif similarity == "cosine":
            self.co_rated = CoRated(matrix.T.tocsr())
            self.lengths = np.sqrt((matrix * matrix).sum(axis=1))
        if significance:
            self.shared = CoRated(marks(by_item))

    def similarities(self, rows: np.ndarray) -> np.ndarray:
        """These users' similarities to every user."""
        if callable(self.similarity):
            users = self.data.users.index
            values = checked_call("similarity", self.similarity, self.data, rows, users, float)
        elif self.similarity == "cosine":
            products = self.co_rated.table(rows, correlate=False)  # unrated items count as 0
            values = divided(products, np.outer(self.lengths[rows], self.lengths)).clip(-1, 1)
        else:
            values = self.co_rated.table(rows, correlate=True)
        if self.significance:
            shared = self.shared.table(rows, correlate=False)
            return significant(values, shared, self.significance)
        return values

    def much_rated(self, k: int) -> tuple[Rows, np.ndarray]:
        """`by_user` for the items with more than k raters, as `votes_for_all` takes it."""
        if k not in self._much_rated:
            by_user = with_values(self.data.matrix, self.by_user.values)
            self._much_rated[k] = rarest_first(by_user, k + 1)
        return self._much_rated[k]

    def ratings(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """The columns that a user rated, and the ratings."""
        matrix = self.data.matrix
        own = slice(*matrix.indptr[row : row + 2])
        return matrix.indices[own], matrix.data[own]

    def raters(self, column: int) -> np.ndarray:
        """The rows of the users who rated an item."""
        return self.by_item.places[slice(*self.by_item.starts[column : column + 2])]


def checked_call(
    name: str, function: RowFunction, data: Dataset, rows: np.ndarray, ids: pd.Index, kind: type
) -> np.ndarray:
    """A checked copy of what a user's own function gives for these rows, with a column per id."""
    width = len(ids)
    given: Any = function(data, rows.copy()) if len(rows) else np.empty((0, width), kind)
    table = np.asarray(given.toarray() if issparse(given) else given)
    kinds = "b" if kind is bool else "biuf"
    if table.shape != (len(rows), width) or table.dtype.kind not in kinds:
        raise ValueError(
            f"{name} must give {len(rows):,} by {width:,} values of type {kind.__name__}, a row "
            f"for each of the rows. It gave the shape {table.shape} and the type {table.dtype}."
        )
    if isinstance(given, pd.DataFrame):
        orders = [data.users.index[rows], rows], [ids, range(width)]
        if any(map(_is_shuffled, given.axes, orders)):
            raise ValueError(f"{name} gave its rows or columns in another order than was asked.")
    if not np.isfinite(table).all():
        raise ValueError(f"{name} gave NaN or an infinity. Give 0 where it is undefined.")
    return np.array(table, kind, order="C")


def _is_shuffled(labels: pd.Index, orders: list) -> bool:
    """Whether these are the labels of one of the orders, but in none of them."""
    if labels.equals(pd.RangeIndex(len(labels))) or any(list(labels) == list(o) for o in orders):
        return False
    return any(set(labels) == set(order) for order in orders)


class CoRated:
    """Sums over the items that two users both rated, from a matrix of items by users.

    The few popular items go through dense products, and the long tail through a loop. The other
    users are taken a tile at a time, so that the sums stay in the processor's cache.
    """

    def __init__(self, by_item: csr_array) -> None:
        popular = np.diff(by_item.indptr) > POPULAR * by_item.shape[1]
        head = by_item[popular]
        values = head.toarray()
        self.factors = np.stack([values, marks(head).toarray(), values**2])  # y, 1 and y²
        tail = by_item[~popular]
        self.tail = rows_of(tail.T.tocsr())
        self.tiles = [(tile, rows_of(tail[:, tile])) for tile in blocks(tail.shape[1], 1, TILE)]

    def table(self, rows: np.ndarray, correlate: bool) -> np.ndarray:
        """Pearson's correlation of these users (x) with everyone (y), or else the sums of xy."""
        own = self.factors[:, :, rows][[0, 2, 1]].mT  # x, x² and 1
        table = np.empty((len(rows), self.factors.shape[2]))
        for tile, by_item in self.tiles:
            head = own @ self.factors[:, :, tile]
            _fill_tile(table, tile.start, head, rows, self.tail, by_item, correlate)
        return table


@compiled
def _fill_tile(
    table: np.ndarray,
    start: int,
    head: np.ndarray,
    rows: np.ndarray,
    by_user: Rows,
    by_item: Rows,
    correlate: bool,
) -> None:
    """The table's columns from `start`. `head` has the popular items' sums of xy, x² and y²."""
    for row, u in enumerate(rows):
        xy, xx, yy = head[0, row], head[1, row], head[2, row]
        for own in range(by_user.starts[u], by_user.starts[u + 1]):
            item = by_user.places[own]
            x = by_user.values[own]
            for theirs in range(by_item.starts[item], by_item.starts[item + 1]):
                v = by_item.places[theirs]
                y = by_item.values[theirs]
                xy[v] += x * y
                xx[v] += x * x
                yy[v] += y * y
        cells = table[row, start:]
        for v in range(by_item.width):
            cells[v] = pearson(xy[v], xx[v], yy[v]) if correlate else xy[v]


@compiled
def pearson(xy: float, xx: float, yy: float) -> float:
    """Equation 1 from its three sums, and 0 where it is undefined."""
    lengths = np.sqrt(xx * yy)
    return max(-1.0, min(1.0, xy / lengths)) if lengths > 0 else 0.0


def significant(similarities: np.ndarray, shared: np.ndarray, significance: int) -> np.ndarray:
    """Similarities, shrunk in proportion where fewer than `significance` items are shared."""
    return similarities * np.minimum(shared / significance, 1)
