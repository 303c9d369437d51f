"""Which items will a user watch? Kernel ridge regression on "has rated"."""

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.linear_model import Ridge

from roughlib.kernels.features import Described, Effects, cosine, main_axes

PENALTY = 5.3  # times the root of items per user: many users make a cosine more certain
RARITY = 0.25
ATTRIBUTES = 0.2  # the weight of the items' attributes, beside 1 for who rated them
DAMPING = 0.2  # an item's column is divided by its number of raters to this power
TREND_RANK, TREND_WEIGHT = 16, 0.2
GRANULE = 7  # what a user's granule watches counts as this many ratings
GRANULE_PENALTY = 30  # in users
MAX_TABLE_SIDE = 8_000  # of the one square table. Past it, the lightest raters are left out of it


class Watching:
    """An item's score is the sum of three votes.

    - The items that the user rated, with joint weights: `rated @ inv(K + penalty) @ K`.
    - The trends that the user follows: their row of `rated`, on the main axes of all rows.
    - The user's granule: a ridge regression from their attributes to what they rate.
    """

    def __init__(self, rated: csr_array, users: Described, items: Described) -> None:
        self.rated, self.users = rated, users
        counts, raters = rated.sum(axis=1), rated.sum(axis=0)
        self.penalty = PENALTY * float(np.count_nonzero(raters) / np.count_nonzero(counts)) ** 0.5
        self.damping = (raters + 1) ** DAMPING
        self.trends = main_axes(cosine(rated, RARITY), TREND_RANK)

        Z = cosine(rated.T, RARITY).tocsr()  # K = Z @ Z.T
        if min(Z.shape) > MAX_TABLE_SIDE:
            Z = Z[:, np.argsort(-counts, kind="stable")[:MAX_TABLE_SIDE]]
        self.Z = hstack([Z, csr_array(ATTRIBUTES**0.5 * items.points)], "csr", np.float32)
        self.by_items = Z.shape[0] <= Z.shape[1]  # the square table takes the shorter side
        table = (self.Z @ self.Z.T if self.by_items else self.Z.T @ self.Z).toarray()
        table[np.diag_indices_from(table)] += self.penalty
        self.inverse = np.ascontiguousarray(inv(table, overwrite_a=True))

        # The share of a granule's ratings that each item gets: its popularity, then its slopes.
        x, penalty = users.points, GRANULE_PENALTY * counts[counts > 0].mean()
        slopes = np.linalg.solve((x.T * counts) @ x + penalty * np.eye(x.shape[1]), x.T @ rated)
        self.shares = np.vstack([raters / rated.nnz, slopes])
        if items.points.size and not raters.all():  # a new item takes those of items like it
            alike = Ridge().fit(items.points[raters > 0], self.shares.T[raters > 0])
            self.shares[:, raters == 0] = alike.predict(items.points[raters == 0]).T

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """These users' scores for every item."""
        rated = self.rated[rows]
        by_items = self._smooth(rated @ diags_array(1 / self.damping)) * self.damping
        by_trends = TREND_WEIGHT * rated @ self.trends @ self.trends.T
        by_granule = GRANULE * (self.shares[0] + self.users.points[rows] @ self.shares[1:])
        return (by_items + by_trends).clip(0) + by_granule.clip(0)

    def effects(self, row: int, column: int) -> Effects:
        """What the user's ratings and attributes add to an item's score."""
        item = csr_array(([self.damping[column]], ([0], [column])), (1, len(self.damping)))
        weights = self._smooth(item)[0] / self.damping
        weights += TREND_WEIGHT * self.trends @ self.trends[column]
        rows, columns = self.rated.tocoo().coords
        by_user = self.users.effects(row, GRANULE * self.shares[1:, column])
        return Effects(np.where(rows == row, weights[columns], 0), by_user, by_user[:0])

    def _smooth(self, profiles: csr_array) -> np.ndarray:
        """`profiles @ inv(K + penalty) @ K`, in either of its two forms."""
        if self.by_items:
            return profiles - self.penalty * (profiles @ self.inverse)
        return (profiles @ self.Z).toarray() @ self.inverse @ self.Z.T
