"""Kernel ridge regression on user-item pairs, with a user kernel times an item kernel."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from roughlib.compiling import compiled

PRECISION = 2e-3  # of conjugate gradients
MAX_STEPS = 300


class Kernel(NamedTuple):
    """K = features @ features.T + own * identity. The square table itself is never made."""

    features: np.ndarray
    own: float


class PairRidge:
    """The f = Ku @ A @ Ki for which f + noise * A = targets, wherever there is a rating.

    A has a weight for each rating. The same f is a ridge regression on the kernels' features,
    which is far quicker to solve. With x for a user's features and y for an item's,

        f(u, i) = x[u] @ W @ y[i]  +  P[u] @ y[i]  +  x[u] @ Q[i]

    W is common to all, P[u] is the user's own, and Q[i] the item's. The product of the two
    identities touches one rating alone, so it counts as noise. f is `left @ right.T`.
    """

    def __init__(self, users: Kernel, items: Kernel, targets: csr_array, noise: np.ndarray):
        self.users, self.items, self.targets = users, items, targets
        self.rows, self.columns = targets.tocoo().coords
        self.trust = (1 / noise).astype(np.float32)
        self.weights = self._solve(self._gather(self.trust * targets.data))
        self.left, self.right = self._factors(self.weights)

    def __call__(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """f at these pairs."""
        return _products(self.left, self.right, rows, columns)

    def influence(self, row: int, column: int) -> np.ndarray:
        """The joint weights: f(row, column) is the sum of the targets times these."""
        pair = csr_array(([1], ([row], [column])), self.targets.shape, np.float32)
        factors = self._factors(self._solve(gather(pair, self.users, self.items)))
        return self.trust * _products(*factors, self.rows, self.columns)

    def slopes(self, row: int, column: int) -> tuple[np.ndarray, np.ndarray]:
        """How f(row, column) changes with the user's features, and with the item's."""
        W, P, Q = self._unpack(self.weights)
        return W @ self.items.features[column] + Q[column], self.users.features[row] @ W + P[row]

    def _unpack(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (users, x), (items, y) = self.users.features.shape, self.items.features.shape
        W, P, Q = np.split(weights, [x * y, x * y + users * y])
        P, Q = self.users.own**0.5 * P, self.items.own**0.5 * Q
        return W.reshape(x, y), P.reshape(users, y), Q.reshape(items, x)

    def _factors(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        W, P, Q = self._unpack(weights)
        x, y = self.users.features, self.items.features
        return np.hstack([x @ W + P, x]), np.hstack([y, Q])

    def _gather(self, values: np.ndarray) -> np.ndarray:
        return gather(refilled(self.targets, values), self.users, self.items)

    def _solve(self, right_side: np.ndarray) -> np.ndarray:
        """The ridge's normal equations, scaled to a diagonal of ones so that few steps do."""
        squares = (Kernel(k.features**2, k.own**2) for k in (self.users, self.items))
        scale = (1 + gather(refilled(self.targets, self.trust), *squares)) ** -0.5

        def normal(step: np.ndarray) -> np.ndarray:
            f = _products(*self._factors(scale * step), self.rows, self.columns)
            return scale * (scale * step + self._gather(self.trust * f))

        operator = LinearOperator((len(scale), len(scale)), normal, dtype=np.float32)
        return scale * cg(operator, scale * right_side, rtol=PRECISION, maxiter=MAX_STEPS)[0]


def refilled(matrix: csr_array, values: np.ndarray) -> csr_array:
    """A matrix with these values in the cells that `matrix` fills."""
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def gather(A: csr_array, users: Kernel, items: Kernel) -> np.ndarray:
    """The W, P and Q of Ku @ A @ Ki, as one vector."""
    by_user, by_item = A @ items.features, A.T @ users.features
    parts = users.features.T @ by_user, users.own**0.5 * by_user, items.own**0.5 * by_item
    return np.concatenate([part.ravel() for part in parts])


@compiled
def _products(
    left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """`left @ right.T` at these cells only."""
    products = np.empty(len(rows), left.dtype)
    for n in range(len(rows)):
        products[n] = np.dot(left[rows[n]], right[columns[n]])
    return products
