"""What rating will a user give? A few passes of ridge regression on pairs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit

from roughlib.kernels.features import Described, cosine, main_axes
from roughlib.kernels.pairs import Kernel, PairRidge, refilled
from roughlib.kernels.tables import Effects

# The weight of each term in a kernel: in the first pass, and in the later ones.
USER_TERMS = {
    "attributes": (0.03, 0.02),
    "constant": (0.09, 0.03),
    "rated": (0.8, 0.1),
    "liked": (0.15, 0.02),
    "residuals": (0, 0.08),
    "taste": (0, 0.04),
    "own": (0.55, 0.4),
}
ITEM_TERMS = {
    "attributes": (0.1, 0.05),
    "constant": (0.35, 0.2),
    "rated": (0.7, 0.2),
    "liked": (0.3, 0.09),
    "residuals": (0, 0.04),
    "taste": (0, 1.1),
    "own": (0.1, 0.5),
}
COLUMNS_PER_AXIS = 12
RARITY = 0.35  # of `cosine`
PRESUMED_USER, PRESUMED_ITEM = 10, 1  # an item that few have rated is seldom typical
PRESUMPTION_PENALTY = 5  # in rows
SOFTNESS = 0.3  # of the scale's ends, in standard deviations
STEADINESS = 60  # ratings of average noise that each user and item is taken to have besides
BIAS = 0.4  # the part of a mean rating that counts as taste


def _in_effect(counts: np.ndarray) -> float:
    """How many users or items there are in effect, when a few of them hold most of the ratings."""
    return float(1 / np.sum((counts / counts.sum()) ** 2))


class Side:
    """The users, or the items: the features of each term in their kernel."""

    def __init__(
        self, ratings: csr_array, table: pd.DataFrame, weights: Mapping[str, np.ndarray], rank: int
    ) -> None:
        self.rank, self.counts = rank, np.diff(ratings.indptr)
        self.shares = (self.counts / ratings.nnz).astype(np.float32)
        self.described = Described(table, self.counts, rank)

        # A row's features hold its own ratings. Where the columns are few, a pass would read each
        # rating off them and learn nothing of unknown ones. So such features are fewer and lighter.
        rows, columns = _in_effect(self.counts), _in_effect(np.bincount(ratings.indices))
        self.safe_rank = min(rank, int(columns / COLUMNS_PER_AXIS))
        width = (columns / rows) ** 0.5
        factors = {"liked": min(width, 1), "taste": min(width, 1), "residuals": min(width, 10)}
        self.weights = {name: factors.get(name, 1) * weight for name, weight in weights.items()}

        self.terms = {"constant": np.ones((len(table), 1)), "attributes": self.described.points}
        self.add_cosine("rated", refilled(ratings, np.ones(ratings.nnz)), RARITY)
        self.add_cosine("liked", refilled(ratings, ratings.data > 0), RARITY)

    def add_cosine(self, name: str, matrix: csr_array, rarity: float = 0) -> None:
        """Add a term for the cosine between the rows of `matrix`."""
        if self.safe_rank and self.weights[name].any():
            rows = cosine(matrix, rarity)
            self.terms[name] = rows @ main_axes(rows, self.safe_rank)

    def presume(self, worth: float) -> None:
        """Mix into each row's cosines those typical of its attributes, as `worth` ratings."""
        self.unknown = worth / (self.counts + worth)[:, None]
        x = np.hstack([self.terms["constant"], self.terms["attributes"]])
        seen = (1 - self.unknown) * x
        normal = seen.T @ seen + np.diag([0, *[PRESUMPTION_PENALTY] * (x.shape[1] - 1)])
        names = [name for name in ("rated", "liked") if name in self.terms]
        self.typical = {name: np.linalg.solve(normal, seen.T @ self.terms[name]) for name in names}
        for name, slopes in self.typical.items():
            self.terms[name] = self.terms[name] + self.unknown * (x @ slopes)

    def add_taste(self, mine: np.ndarray, theirs: np.ndarray, their_shares: np.ndarray) -> None:
        """Add a term for the covariance between the rows of the fit, `mine @ theirs.T`."""
        theirs = theirs - (1 - BIAS) * (their_shares @ theirs)
        variances, axes = np.linalg.eigh((theirs.T * their_shares) @ theirs)
        taste = (mine - self.shares @ mine) @ (axes * variances.clip(0) ** 0.5)
        self.terms["taste"] = taste @ self._main_axes(taste, self.safe_rank)

    def kernel(self, step: int) -> Kernel:
        """The weighted sum of the terms, on its `2 * rank` main axes."""
        roots = {name: self.weights[name][step] ** 0.5 for name in self.terms}
        features = np.hstack([roots[name] * self.terms[name] for name in roots], dtype=np.float32)
        axes = self._main_axes(features, 2 * self.rank)
        by_term = np.split(axes, np.cumsum([term.shape[1] for term in self.terms.values()]))
        self.axes = {name: root * part for (name, root), part in zip(roots.items(), by_term)}
        return Kernel(features @ axes, float(self.weights["own"][step]))

    def _main_axes(self, features: np.ndarray, rank: int) -> np.ndarray:
        axes = np.linalg.eigh((features.T * self.shares) @ features)[1]
        return axes[:, ::-1][:, : min(rank, len(features))]

    def noise(self, squares: csr_array) -> np.ndarray:
        """How large each row's squared errors are, where 1 is average."""
        return (squares.sum(axis=1) + STEADINESS) / (self.counts + STEADINESS)

    def effects(self, row: int, slopes: np.ndarray) -> pd.Series:
        """What each of a row's attributes adds to `features[row] @ slopes`."""
        presumed = sum(each[1:] @ self.axes[name] for name, each in self.typical.items())
        axes = self.axes["attributes"] + self.unknown[row] * presumed
        return self.described.effects(row, axes @ slopes)


class Rating:
    """Predicts `ratings`, which have the mean 0 and the standard deviation 1."""

    def __init__(self, ratings: csr_array, users: Side, items: Side, noise: float, passes: int):
        self.users, self.items = users, items
        self.ends: tuple[float, float] | None = None
        users.presume(PRESUMED_USER)
        items.presume(PRESUMED_ITEM)
        f = PairRidge(users.kernel(0), items.kernel(0), ratings, np.full(ratings.nnz, noise))
        if passes > 1 and ratings.data.any():
            targets, noises = self._review(ratings, f)
            for _ in range(passes - 1):
                users.add_taste(f.left, f.right, items.shares)
                items.add_taste(f.right, f.left, users.shares)
                f = PairRidge(users.kernel(1), items.kernel(1), targets, noise * noises)
        self.f = f

    def _review(self, ratings: csr_array, f: PairRidge) -> tuple[csr_array, np.ndarray]:
        """Learn from the first pass who errs alike, and make the later ones' targets and noise."""
        users, items, fit = self.users, self.items, f(f.rows, f.columns)
        residuals = refilled(ratings, ratings.data - fit)
        users.add_cosine("residuals", residuals)
        items.add_cosine("residuals", residuals.T.tocsr())
        variance = np.mean(residuals.data**2)
        squares = residuals.power(2) / variance
        noises = variance * users.noise(squares)[f.rows] * items.noise(squares.T)[f.columns]

        # One Gauss-Newton step towards squeeze(f) = rating.
        low, high = self.ends = ratings.data.min(), ratings.data.max()
        fit = fit.clip(low, high)
        slope = expit((fit - low) / SOFTNESS) - expit((fit - high) / SOFTNESS)
        targets = fit + (ratings.data - self.squeeze(fit)) / slope
        return refilled(ratings, targets), noises / slope**2

    def squeeze(self, f: np.ndarray) -> np.ndarray:
        """f in the middle of the scale, bending to stay inside its ends."""
        if self.ends is None:
            return f
        above_low, above_high = (np.logaddexp(0, (f - end) / SOFTNESS) for end in self.ends)
        return self.ends[0] + SOFTNESS * (above_low - above_high)

    def effects(self, row: int, column: int, spread: float) -> Effects:
        """What makes up f(row, column), for ratings with this standard deviation."""
        f, users, items = self.f, self.users, self.items
        by_user, by_item = (spread * slopes.astype(float) for slopes in f.slopes(row, column))
        return Effects(
            spread * (f.influence(row, column) * f.targets.data).astype(float),
            users.effects(row, by_user),
            items.effects(column, by_item),
        )
