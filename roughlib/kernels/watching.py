"""Which items will a user watch? Kernel ridge regression on "has rated"."""

import numpy as np
import pandas as pd
from scipy.linalg import inv
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.linear_model import Ridge

from roughlib.kernels.features import Described, main_axes
from roughlib.kernels.tables import Effects

PENALTY = 5.3  # times the root of items per user: many users make a cosine more certain
RARITY = 0.25  # of `cosine`
ATTRIBUTES = 0.2  # the weight of the items' attributes, beside 1 for who rated them
DAMPING = 0.2  # an item's column is divided by its number of raters to this power
DOUBT = 10  # ratings that each row is taken to have besides, shared with nobody
TREND_RANK, TREND = 16, 0.2
COMPANY, GRANULE = 8, 4  # each counts as this many of the user's own ratings
GRANULE_PENALTY = 30  # in users
MAX_TABLE_SIDE = 8_000  # of the one square table. Past it, the lightest raters are left out of it


def cosine(matrix: csr_array, rarity: float) -> csr_array:
    """Rows whose inner products are cosines, in which rare columns and long rows count more."""
    matrix = matrix @ diags_array((matrix.count_nonzero(axis=0) + 1.0) ** -rarity)
    squares = matrix.power(2).sum(axis=1)
    typical = squares.sum() / matrix.nnz if squares.any() else 1
    return (diags_array((squares + DOUBT * typical) ** -0.5) @ matrix).astype(np.float32)


class Watching:
    """An item's score is a sum of four votes. The last two matter for users with few ratings.

    - Items: those that the user rated, with joint weights, `rated @ inv(K + penalty) @ K`.
    - Trends: the user's row of `rated`, on the main axes of all rows.
    - Company: what else the raters of the user's items rate, on the same axes.
    - Granule: what users with such attributes rate.
    """

    def __init__(self, rated: csr_array, users: Described, items: Described) -> None:
        self.rated, self.users = rated, users
        self.counts, self.raters = rated.sum(axis=1), rated.sum(axis=0)
        self.damping = (self.raters + 1) ** DAMPING
        self.trends = main_axes(cosine(rated, RARITY), TREND_RANK)
        self.together = (rated @ self.trends).T @ rated
        self.company = self.trends / np.maximum(self.counts @ rated, 1)[:, None]
        self._learn_items(items)
        self._learn_granules(items)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """These users' scores for every item."""
        rated, counts = self.rated[rows], np.maximum(self.counts[rows, None], 1)
        items = self._smooth(rated @ diags_array(1 / self.damping)) * self.damping
        trends = rated @ self.trends @ self.trends.T
        company = (rated @ self.company / counts) @ self.together
        granule = self.shares[0] + self.users.points[rows] @ self.shares[1:]
        return (items + TREND * trends + COMPANY * company).clip(0) + GRANULE * granule.clip(0)

    def effects(self, row: int, column: int, user: pd.DataFrame) -> Effects:
        """What the user's ratings and attributes add to an item's score."""
        item = csr_array(([self.damping[column]], ([0], [column])), (1, len(self.damping)))
        weights = self._smooth(item)[0] / self.damping + TREND * self.trends @ self.trends[column]
        weights += COMPANY * self.company @ self.together[:, column] / max(self.counts[row], 1)
        rows, columns = self.rated.tocoo().coords
        by_user = self.users.effects(user, GRANULE * self.shares[1:, column])
        return Effects(np.where(rows == row, weights[columns], 0), by_user, by_user[:0])

    def _learn_items(self, items: Described) -> None:
        """Invert K = Z @ Z.T, or Z.T @ Z if that is the smaller table."""
        Z = cosine(self.rated.T, RARITY).tocsr()
        if min(Z.shape) > MAX_TABLE_SIDE:
            Z = Z[:, np.argsort(-self.counts, kind="stable")[:MAX_TABLE_SIDE]]
        self.by_items = Z.shape[0] <= Z.shape[1]
        self.Z = hstack([Z, csr_array(ATTRIBUTES**0.5 * items.points)], "csr", np.float32)
        shape = np.count_nonzero(self.raters) / np.count_nonzero(self.counts)
        self.penalty = PENALTY * float(shape) ** 0.5
        table = (self.Z @ self.Z.T if self.by_items else self.Z.T @ self.Z).toarray()
        table[np.diag_indices_from(table)] += self.penalty
        self.inverse = np.ascontiguousarray(inv(table, overwrite_a=True))

    def _smooth(self, profiles: csr_array) -> np.ndarray:
        """`profiles @ inv(K + penalty) @ K`, in either of its two forms."""
        if self.by_items:
            return profiles - self.penalty * (profiles @ self.inverse)
        return (profiles @ self.Z).toarray() @ self.inverse @ self.Z.T

    def _learn_granules(self, items: Described) -> None:
        """Each item's share of all ratings, and that share's slopes in the users' attributes."""
        x, counts, seen = self.users.points, self.counts, self.raters > 0
        penalty = GRANULE_PENALTY * counts[counts > 0].mean() * np.eye(x.shape[1])
        slopes = np.linalg.solve((x.T * counts) @ x + penalty, x.T @ self.rated)
        self.shares = np.vstack([self.raters / self.rated.nnz, slopes])
        if items.points.size and not seen.all():  # a new item takes those of items like it
            alike = Ridge().fit(items.points[seen], self.shares.T[seen])
            self.shares[:, ~seen] = alike.predict(items.points[~seen]).T
