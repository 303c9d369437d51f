"""Similarities of users (the CBCF paper's equation 1), from sums over co-rated items."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from roughlib.compiling import Rows, add_three, compiled, rows_of
from roughlib.data.dataset import Dataset
from roughlib.parallel import blocks

POPULAR = 0.3  # for an item that this share of the users rated, a dense product is the quicker
TILE = 8192  # users whose sums are held at once
RESIDUE = 1e-12  # a deviation this small, relative to the ratings, is a rounding error
RowFunction = Callable[[Dataset, np.ndarray], np.ndarray]  # gives a row for each of these users


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """The same cells with other values. A 0 stays stored, so it still marks a rating."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def marks(matrix: csr_array) -> csr_array:
    """A 1 for every rating."""
    return with_values(matrix, np.ones(matrix.nnz))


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
            users = self.data.shape[0]
            values = checked_call("similarity", self.similarity, self.data, rows, users, float)
        elif self.similarity == "cosine":
            values = cosine(self.co_rated.products(rows), self.lengths, rows)
        else:
            values = self.co_rated.table(rows, pearson)
        if self.significance:
            return significant(values, self.shared.products(rows), self.significance)
        return values

    @cached_property
    def rarest_first(self) -> tuple[Rows, np.ndarray]:
        """`by_user` with its items in order of how many rated them, and that order."""
        order = np.argsort(np.diff(self.by_item.starts), kind="stable")
        by_user = with_values(self.data.matrix, self.by_user.values)
        return rows_of(by_user.tocsc()[:, order].tocsr()), order

    def ratings(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """The columns that a user rated, and the ratings."""
        matrix = self.data.matrix
        own = slice(*matrix.indptr[row : row + 2])
        return matrix.indices[own], matrix.data[own]

    def raters(self, column: int) -> np.ndarray:
        """The rows of the users who rated an item."""
        return self.by_item.places[slice(*self.by_item.starts[column : column + 2])]


def checked_call(
    name: str, function: RowFunction, data: Dataset, rows: np.ndarray, width: int, kind: type
) -> np.ndarray:
    """A checked copy of what a user's own function gives for these rows."""
    given: Any = function(data, rows.copy()) if len(rows) else np.empty((0, width), kind)
    table = np.asarray(given.toarray() if issparse(given) else given)
    kinds = "b" if kind is bool else "biuf"
    if table.shape != (len(rows), width) or table.dtype.kind not in kinds:
        raise ValueError(
            f"{name} must give {len(rows):,} by {width:,} values of type {kind.__name__}, a row "
            f"for each of the rows. It gave the shape {table.shape} and the type {table.dtype}."
        )
    if not np.isfinite(table).all():
        raise ValueError(f"{name} gave NaN or an infinity. Give 0 where it is undefined.")
    return np.array(table, kind, order="C")


class CoRated:
    """Sums over the items that two users both rated, from a matrix of items by users.

    The few popular items go through dense products, and the long tail through a loop. The other
    users are taken a tile at a time, so that the sums stay in the processor's cache.
    """

    def __init__(self, by_item: csr_array) -> None:
        popular = np.diff(by_item.indptr) > POPULAR * by_item.shape[1]
        head = by_item[popular]
        self.values = head.toarray()
        self.squares = self.values**2
        self.rated = marks(head).toarray()
        tail = by_item[~popular]
        self.tail = rows_of(tail.T.tocsr())
        self.tiles = [(tile, rows_of(tail[:, tile])) for tile in blocks(tail.shape[1], 1, TILE)]

    def table(self, rows: np.ndarray, formula: Callable) -> np.ndarray:
        """`formula` of the sums of xy, x² and y², where x is from these users and y from anyone."""
        table = np.empty((len(rows), self.values.shape[1]))
        for tile, by_item in self.tiles:
            xy = self.values[:, rows].T @ self.values[:, tile]
            xx = self.squares[:, rows].T @ self.rated[:, tile]
            yy = self.rated[:, rows].T @ self.squares[:, tile]
            _add_co_rated(rows, self.tail, by_item, xy, xx, yy)
            table[:, tile] = formula(xy, xx, yy)
        return table

    def products(self, rows: np.ndarray) -> np.ndarray:
        """The sums of xy alone."""
        return self.table(rows, lambda xy, xx, yy: xy)


@compiled
def _add_co_rated(
    rows: np.ndarray, by_user: Rows, by_item: Rows, xy: np.ndarray, xx: np.ndarray, yy: np.ndarray
) -> None:
    """Add the terms of the items in the long tail to the three sums."""
    sums = np.empty((xy.shape[1], 4))
    for row, u in enumerate(rows):
        sums.fill(0)
        for own in range(by_user.starts[u], by_user.starts[u + 1]):
            item = by_user.places[own]
            x = by_user.values[own]
            for theirs in range(by_item.starts[item], by_item.starts[item + 1]):
                y = by_item.values[theirs]
                add_three(sums, by_item.places[theirs], x * y, x * x, y * y)
        for v in range(len(sums)):
            xy[row, v] += sums[v, 0]
            xx[row, v] += sums[v, 1]
            yy[row, v] += sums[v, 2]


@compiled
def pearson(xy: np.ndarray, xx: np.ndarray, yy: np.ndarray) -> np.ndarray:
    """Equation 1 from its three sums, and 0 where it is undefined. It takes the place of `xy`."""
    for u in range(xy.shape[0]):
        for v in range(xy.shape[1]):
            lengths = np.sqrt(xx[u, v] * yy[u, v])
            xy[u, v] = max(-1.0, min(1.0, xy[u, v] / lengths)) if lengths > 0 else 0.0
    return xy


def cosine(xy: np.ndarray, lengths: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The cosine of whole rows of ratings, in which an unrated item counts as 0."""
    both = np.outer(lengths[rows], lengths)
    return np.divide(xy, both, out=np.zeros_like(xy), where=both > 0).clip(-1, 1)


def significant(similarities: np.ndarray, shared: np.ndarray, significance: int) -> np.ndarray:
    """Similarities, shrunk in proportion where fewer than `significance` items are shared."""
    return similarities * np.minimum(shared / significance, 1)
