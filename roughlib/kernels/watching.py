"""Which items will a user watch? Kernel ridge regression on "has rated"."""

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array, diags_array, hstack

from roughlib.kernels.features import Described, Effects, cosine

PENALTY = 9
RARITY = 0.25
ATTRIBUTES = 0.3  # the weight of the items' attributes, beside 1 for who rated them
DAMPING = 0.2  # an item's column is divided by its number of raters to this power
GRANULE = 5, 0.1  # the user's granule counts as so many ratings, and so many more for each rating
GRANULE_PENALTY = 30  # in users
MAX_TABLE_SIDE = 8_000  # of the one square table. Past it, the lightest raters are left out of it


class Watching:
    """Scores an item by what else the user has rated, and by what their granule watches.

    With K = Z @ Z.T for the items' kernel, the first part is `rated @ inv(K + PENALTY) @ K`.
    """

    def __init__(self, rated: csr_array, users: Described, items: Described) -> None:
        self.rated, self.users = rated, users
        self.counts, raters = rated.sum(axis=1), rated.sum(axis=0)
        self.damping = (raters + 1) ** DAMPING

        Z = cosine(rated.T, RARITY).tocsr()
        if min(Z.shape) > MAX_TABLE_SIDE:
            Z = Z[:, np.argsort(-self.counts, kind="stable")[:MAX_TABLE_SIDE]]
        self.Z = hstack([Z, csr_array(ATTRIBUTES**0.5 * items.points)], "csr", np.float32)
        self.by_items = Z.shape[0] <= Z.shape[1]  # the square table takes the shorter side
        table = (self.Z @ self.Z.T if self.by_items else self.Z.T @ self.Z).toarray()
        table[np.diag_indices_from(table)] += PENALTY
        self.inverse = np.ascontiguousarray(inv(table, overwrite_a=True))

        # The share of a user's ratings that goes to each item, by ridge regression on attributes.
        x, penalty = users.points, GRANULE_PENALTY * self.counts[self.counts > 0].mean()
        normal = (x.T * self.counts) @ x + penalty * np.eye(x.shape[1])
        self.popularity, self.slopes = raters / rated.nnz, np.linalg.solve(normal, x.T @ rated)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """These users' scores for every item."""
        granule = self.popularity + self.users.points[rows] @ self.slopes
        from_ratings = self._smooth(self.rated[rows] @ diags_array(1 / self.damping)) * self.damping
        return from_ratings.clip(0) + self._strength(rows)[:, None] * granule.clip(0)

    def effects(self, row: int, column: int) -> Effects:
        """What the user's ratings and attributes add to an item's score."""
        item = csr_array(([self.damping[column]], ([0], [column])), (1, len(self.damping)))
        rows, columns = self.rated.tocoo().coords
        weights = self._smooth(item)[0] / self.damping
        by_user = self.users.effects(row, self._strength(row) * self.slopes[:, column])
        return Effects(np.where(rows == row, weights[columns], 0), by_user, by_user[:0])

    def _strength(self, rows: np.ndarray | int) -> np.ndarray:
        return GRANULE[0] + GRANULE[1] * self.counts[rows]

    def _smooth(self, profiles: csr_array) -> np.ndarray:
        """`profiles @ inv(K + PENALTY) @ K`, in either of its two forms."""
        if self.by_items:
            return profiles - PENALTY * (profiles @ self.inverse)
        return (profiles @ self.Z).toarray() @ self.inverse @ self.Z.T
