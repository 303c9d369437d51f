"""The cosines and strongest links from which the simple rivals are built."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from roughlib.compiling import compiled
from roughlib.matrices import divided, product
from roughlib.model import TOLERANCE
from roughlib.parallel import blocks
from roughlib.ties import highest


class Cosines:
    """Called with some rows of `a`, it gives their shrunk cosines with every row of `b`."""

    def __init__(self, a: csr_array, b: csr_array, shrink: float) -> None:
        self.a, self.b, self.shrink = a.tocsr(), b.T.tocsr(), shrink
        self.lengths = [np.sqrt(each.power(2).sum(axis=1)) for each in (a, b)]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        divisors = np.outer(self.lengths[0][rows], self.lengths[1]) + self.shrink
        return divided(product(self.a[rows], self.b), divisors)


def unit_rows(marked: csr_array) -> csr_array:
    """A matrix of 0s and 1s, with each row scaled to the length 1."""
    return diags_array(np.maximum(marked.sum(axis=1), 1) ** -0.5) @ marked


def strongest(weights: np.ndarray, own: np.ndarray, k: int) -> csr_array:
    """Each row's `k` highest positive weights, other than in its `own` column, which it clears."""
    weights[np.arange(len(own)), own] = 0
    height, width = weights.shape
    cuts = _cuts(weights.ravel(), np.arange(height + 1) * width, k)
    cells = np.flatnonzero(weights >= cuts[:, None])
    starts = np.searchsorted(cells, np.arange(height + 1) * width)
    return csr_array((weights.ravel()[cells], cells % width, starts), weights.shape)


def links(weights_of: Callable[[np.ndarray], np.ndarray], items: int, k: int) -> csr_array:
    """A row per item, with the `k` strongest of the weights that `weights_of(items)` gives."""
    parts = (np.arange(items)[block] for block in blocks(items, items, 2**18))
    return vstack([strongest(weights_of(part), part, k) for part in parts], "csr")


def pruned(weights: csr_array, k: int) -> csr_array:
    """The `k` highest of each row of sparse weights."""
    cuts = _cuts(weights.data, weights.indptr.astype(np.int64), k)
    kept = weights.copy()
    kept.data[kept.data < np.repeat(cuts, np.diff(kept.indptr))] = 0
    kept.eliminate_zeros()
    return kept


@compiled
def _cuts(weights: np.ndarray, starts: np.ndarray, k: int) -> np.ndarray:
    """For each row, what its `k` highest positive weights reach.

    All that tie with the last of them reach it too. Ids often follow popularity, so a model would
    gain by giving such ties to the lower id.
    """
    cuts = np.full(len(starts) - 1, np.inf)
    for row in range(len(cuts)):
        own = weights[starts[row] : starts[row + 1]]
        positive = own[own > 0]
        if len(positive):
            shares = positive / positive.max()  # or small weights would all tie
            cuts[row] = positive[highest(shares, min(k, len(shares)))].min() * (1 - TOLERANCE)
    return cuts
