"""Kernel ridge regression on user-item pairs, with a user kernel times an item kernel."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from roughlib.compiling import compiled
from roughlib.matrices import marks, with_values

PRECISION = 1e-2  # of conjugate gradients
MAX_STEPS = 300
QUICK_STEPS = 8  # enough for the largest joint weights, to a few percent
QUICK_WORK = 3_000_000  # steps times ratings: small data gets more steps


class Kernel(NamedTuple):
    """K = features @ features.T + own * identity. The square table itself is never made."""

    features: np.ndarray
    own: float


class PairRidge(NamedTuple):
    """With x for a user's features and y for an item's,

        f(u, i) = x[u] @ W @ y[i]  +  P[u] @ y[i]  +  x[u] @ Q[i]  =  left[u] @ right[i]

    W is common to all, P[u] is the user's own, and Q[i] the item's. `fit` minimises

        sum of (rating - f)^2 / noise  +  |W|^2  +  |P|^2 / users.own  +  |Q|^2 / items.own

    which is kernel ridge regression with the product of the two kernels. The product of their
    identities touches one rating alone, so it is part of the noise.
    """

    users: Kernel
    items: Kernel
    noise: float

    def fit(self, ratings: csr_array) -> "Fit":
        """The best f for these ratings."""
        weights = self._solve(ratings, self._gather(ratings), MAX_STEPS)
        return Fit(self, self._unpack(weights)[0].copy(), *self._factors(weights))

    def joint_weights(self, ratings: csr_array, row: int, column: int) -> np.ndarray:
        """A weight per rating: the best f(row, column) is the sum of the ratings times these."""
        pair = csr_array(([1], ([row], [column])), ratings.shape, np.float32)
        steps = max(QUICK_STEPS, QUICK_WORK // ratings.nnz)
        weights = self._solve(ratings, self._gather(pair), min(steps, MAX_STEPS))
        return products(*self._factors(weights), *ratings.tocoo().coords)

    # The solver sees W, P / root(users.own) and Q / root(items.own) as one vector of weights,
    # which all have the same penalty.

    def _unpack(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        users, x_rank = self.users.features.shape
        items, y_rank = self.items.features.shape
        W, P, Q = np.split(weights, np.cumsum([x_rank * y_rank, users * y_rank]))
        return (
            W.reshape(x_rank, y_rank),
            P.reshape(users, y_rank) * self.users.own**0.5,
            Q.reshape(items, x_rank) * self.items.own**0.5,
        )

    def _factors(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        W, P, Q = self._unpack(weights)
        x, y = self.users.features, self.items.features
        return np.hstack([x @ W + P, x]), np.hstack([y, Q])

    def _gather(self, values: csr_array) -> np.ndarray:
        """The slope of the sum of `values` times f, in each weight."""
        x, y = self.users.features, self.items.features
        by_user = values @ y
        by_item = values.T @ x
        slopes = x.T @ by_user, self.users.own**0.5 * by_user, self.items.own**0.5 * by_item
        return np.concatenate([each.ravel() for each in slopes])

    def _solve(self, ratings: csr_array, right_side: np.ndarray, steps: int) -> np.ndarray:
        """Solve the normal equations, scaled to a diagonal of ones so that few steps do."""
        rows, columns = ratings.tocoo().coords
        users, items = (Kernel(k.features**2, k.own**2) for k in (self.users, self.items))
        squared = PairRidge(users, items, self.noise)
        diagonal = self.noise + squared._gather(marks(ratings))
        scale = diagonal**-0.5

        def normal(step: np.ndarray) -> np.ndarray:
            weights = scale * step
            f = products(*self._factors(weights), rows, columns)
            return scale * (self._gather(with_values(ratings, f)) + self.noise * weights)

        operator = LinearOperator((len(scale), len(scale)), normal, dtype=np.float32)
        return scale * cg(operator, scale * right_side, rtol=PRECISION, maxiter=steps)[0]


class Fit(NamedTuple):
    """A solved `PairRidge`: `left` is x @ W + P beside x, and `right` is y beside Q."""

    ridge: PairRidge
    W: np.ndarray
    left: np.ndarray
    right: np.ndarray

    def fold_in(self, x: np.ndarray, ratings: csr_array) -> np.ndarray:
        """The row of `left` for one user's features and ratings. Only their own P is solved for."""
        own = self.ridge.users.own
        y, Q = np.hsplit(self.right[ratings.indices].astype(float), [self.W.shape[1]])
        residuals = ratings.data - x[0] @ (self.W @ y.T + Q.T)
        normal = own * y.T @ y + self.ridge.noise * np.eye(y.shape[1])
        P = solve(normal, own * y.T @ residuals, assume_a="pos")
        return np.hstack([x @ self.W + P, x], dtype=np.float32)


@compiled
def products(
    left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """`left @ right.T` at these cells only."""
    found = np.empty(len(rows), left.dtype)
    for at in range(len(rows)):
        found[at] = left[rows[at]] @ right[columns[at]]
    return found
