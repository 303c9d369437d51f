"""Pearson similarity (the CBCF paper's equation 1) by matrix products, and its ranking."""

import numpy as np
from scipy.sparse import csr_array

from roughlib.dataset import Dataset
from roughlib.model import DECIMALS

POPULAR = 0.04  # for an item that this share of the users rated, a dense product is the quicker
DENSE_CELLS = 2**25  # the most numbers in a dense part
RESIDUE = 1e-12  # a deviation this small, relative to the ratings, is a rounding error
BARRED = -(2**31)  # the rank of someone who may not be a neighbour
PLACE = 2**32 - 1  # the lower half of a rank key


class Split:
    """A users-by-items matrix, dense for the popular items and sparse for the long tail."""

    def __init__(self, matrix: csr_array, popular: np.ndarray) -> None:
        self.popular, self.dense = popular, matrix[:, popular].toarray()
        self.tail = matrix.copy()
        self.tail.data[np.isin(matrix.indices, popular, kind="table")] = 0
        self.tail.eliminate_zeros()
        self.tail_by_item = self.tail.T.tocsr()

    def inner(self, rows: np.ndarray, other: "Split") -> np.ndarray:
        """The inner products of these rows with every row of `other`."""
        products = self.dense[rows] @ other.dense.T
        if self.tail.nnz:
            products += (self.tail[rows] @ other.tail_by_item).toarray()
        return products

    def weighted(self, weights: csr_array) -> np.ndarray:
        """`weights` times the matrix."""
        sums = (weights @ self.tail).toarray()
        sums[:, self.popular] = weights @ self.dense
        return sums


class Profiles:
    """Every user's ratings as deviations from their own mean."""

    def __init__(self, data: Dataset) -> None:
        matrix = data.matrix
        self.means, self.residue = user_means(data), RESIDUE * max(map(abs, data.scale))
        deviations = matrix.data - np.repeat(self.means, np.diff(matrix.indptr))
        deviations[abs(deviations) <= self.residue] = 0
        self.by_item = with_values(matrix, deviations).T.tocsr()
        raters = np.diff(self.by_item.indptr)
        popular = np.argsort(-raters, kind="stable")[: DENSE_CELLS // data.shape[0]]
        popular = np.sort(popular[raters[popular] > POPULAR * data.shape[0]])
        self.deviations, self.squares, self.rated = (
            Split(with_values(matrix, values), popular)
            for values in (deviations, deviations**2, np.ones(matrix.nnz))
        )

    def similarities(self, rows: np.ndarray, significance: int | None) -> np.ndarray:
        """These users' similarities to every user."""
        return pearson(
            self.deviations.inner(rows, self.deviations),
            self.squares.inner(rows, self.rated),
            self.rated.inner(rows, self.squares),
            self.rated.inner(rows, self.rated) / significance if significance else None,
        )


def pearson(
    products: np.ndarray, own: np.ndarray, theirs: np.ndarray, support: np.ndarray | None
) -> np.ndarray:
    """Equation 1 from its three sums over co-rated items, which it overwrites.

    The result shrinks in proportion where `support` is below 1.
    """
    own *= theirs
    own += np.finfo(float).tiny  # where a sum of squares is 0, so is the sum of products
    products /= np.sqrt(own, out=own)
    if support is not None:
        products *= np.minimum(support, 1)
    return products.clip(-1, 1, out=products)


def rank(similarities: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """Rank keys: integers whose upper half is the rounded similarity, or `BARRED`.

    It also sets to 0 the similarities that are barred or round to 0, so that they weigh nothing.
    """
    keys = np.rint(similarities * 10.0**DECIMALS).astype(np.int64)
    similarities *= eligible & (keys != 0)
    keys -= BARRED
    keys *= eligible
    keys += BARRED
    keys <<= 32
    return keys


def nearest(keys: np.ndarray, k: int, ordered: bool = True) -> np.ndarray:
    """Where the `k` highest rank keys of each row are. Ties go to the earlier place.

    The place is written into the key's lower half, as partitioning plain integers is several
    times quicker than `argpartition`. This overwrites `keys`.
    """
    keys |= PLACE - np.arange(keys.shape[-1])
    if k < keys.shape[-1]:
        keys.partition(-k)
        keys = keys[..., -k:]
    if ordered:
        keys = np.sort(keys)[..., ::-1]
    return ~keys & PLACE


def user_means(data: Dataset) -> np.ndarray:
    """Each user's mean rating, or the mean of all ratings for a user who has none."""
    matrix = data.matrix
    counts = np.diff(matrix.indptr)
    return np.where(counts, matrix.sum(axis=1) / np.maximum(counts, 1), matrix.data.mean())


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """The same cells with other values. A 0 stays stored, so it still marks a rating."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
