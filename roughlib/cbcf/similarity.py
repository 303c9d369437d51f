"""Pearson similarity (the CBCF paper's equation 1) by matrix products, and its ranking."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, safely_cast_index_arrays

from roughlib.data.dataset import Dataset
from roughlib.model import DECIMALS

POPULAR = 0.15  # for an item that this share of the users rated, a dense product is the quicker
MEETINGS = 2**17  # the terms that `sparse_sums` holds at once, which should fit a processor's cache
RESIDUE = 1e-12  # a deviation this small, relative to the ratings, is a rounding error
BARRED = -(2**31)  # the rank of someone who may not be a neighbour
PLACE = 2**32 - 1  # the lower half of a rank key


class Profiles:
    """Every user's ratings as deviations from their own mean, by user and by item.

    For similarities, the few popular items are held densely and the long tail sparsely.
    """

    def __init__(self, data: Dataset) -> None:
        matrix = data.matrix
        self.means, self.residue = user_means(data), RESIDUE * max(map(abs, data.scale))
        deviations = matrix.data - np.repeat(self.means, np.diff(matrix.indptr))
        deviations[abs(deviations) <= self.residue] = 0
        self.by_user = with_values(matrix, deviations)
        self.by_item = self.by_user.T.tocsr()
        popular = np.diff(self.by_item.indptr) > POPULAR * data.shape[0]
        head = self.by_item[popular]
        self.rated = with_values(head, np.ones(head.nnz)).toarray()
        self.deviations = head.toarray()
        self.squares = self.deviations**2
        self.tail_by_item = self.by_item[~popular]
        self.tail = self.tail_by_item.T.tocsr()

    def similarities(self, rows: np.ndarray, significance: int | None) -> np.ndarray:
        """These users' similarities to every user."""
        terms: list[tuple[np.ndarray, np.ndarray, Callable]] = [
            (self.deviations, self.deviations, np.multiply),
            (self.squares, self.rated, lambda own, _: own**2),
            (self.rated, self.squares, lambda _, theirs: theirs**2),
            (self.rated, self.rated, lambda own, _: np.ones(len(own))),
        ]
        terms = terms[: 4 if significance else 3]
        sums = sparse_sums(self.tail[rows], self.tail_by_item, *(term for _, _, term in terms))
        for total, (own, theirs, _) in zip(sums, terms):
            total += own[:, rows].T @ theirs
        return pearson(sums[0], sums[1], sums[2], sums[3] / significance if significance else None)


def sparse_sums(left: csr_array, right: csr_array, *terms: Callable) -> np.ndarray:
    """For each term, the dense product `left @ right` with `term(x, y)` in the place of `x * y`.

    The pairs of stored cells that meet are found once for all the terms. Making a sparse array
    dense then adds up those that share a place.
    """
    sums = np.empty((len(terms), left.shape[0], right.shape[1]))
    counts = np.diff(right.indptr)[left.indices]
    before = np.append(0, counts.cumsum())[left.indptr]  # the pairs before each row
    cuts = np.flatnonzero(np.diff(before[:-1] // MEETINGS, prepend=-1))
    for start, stop in pairwise([*cuts, left.shape[0]]):
        cells = slice(left.indptr[start], left.indptr[stop])
        x, y = np.repeat(left.data[cells], counts[cells]), right[left.indices[cells]]
        starts = (before[start : stop + 1] - before[start]).astype(y.indptr.dtype)
        pairs = csr_array((x, y.indices, starts), (stop - start, right.shape[1]))
        for total, term in zip(sums[:, start:stop], terms):
            pairs.data = term(x, y.data)
            pairs.toarray(out=total)
    return sums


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
    narrow = safely_cast_index_arrays(matrix, np.int32)  # less to copy, so quicker
    return csr_array((values, *narrow), matrix.shape)
