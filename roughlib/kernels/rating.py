"""What rating will a user give? A few passes of kernel ridge regression on user-item pairs."""

from collections.abc import Mapping
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib.data.dataset import Dataset
from roughlib.kernels.features import Cosine, Described
from roughlib.kernels.pairs import Kernel, PairRidge, products
from roughlib.kernels.tables import Effects
from roughlib.matrices import marks, with_values
from roughlib.ties import DECIMALS

# On held-out training ratings, the search in benchmarks/kernel_cf_constants.py ends on these.
USER_TERMS = {
    "constant": 0.18,
    "attributes": 0.06,
    "rated": 0.55,
    "liked": 0.3,
    "residuals": 0.15,
    "taste": 0.04,
    "own": 0.88,
}
ITEM_TERMS = {
    "constant": 0.55,
    "attributes": 0.08,
    "rated": 0.8,
    "liked": 0.3,
    "residuals": 0.04,
    "taste": 0.75,
    "own": 0.3,
}
DECAY = 0.23  # the weight that the first pass's kernel keeps in the later ones
RARITY = 0.35  # of the cosines of what was rated and liked
SHRINKAGE = 11.0  # of every cosine, in ratings
FLOOR = 0.7  # of every cosine
PRIOR_PENALTY = 3.3  # of the regression from attributes to cosines, in rows
BIAS = 0.25  # the part of a row's mean prediction that counts as taste
COLUMNS_PER_AXIS = 6.0  # or a row's features could hold each of its ratings


class Side:
    """The kernel of the users, or of the items: a weighted sum of terms, on its main axes.

    `ratings` has a row for each of them. The methods without `learn` also take new rows.
    """

    def __init__(
        self, ratings: csr_array, table: pd.DataFrame, weights: Mapping[str, float], rank: int
    ) -> None:
        counts = np.diff(ratings.indptr)
        self.shares = (counts / ratings.nnz).astype(np.float32)
        self.rank, self.own = rank, weights["own"]

        # A row's features hold its own ratings. Where the columns are few, a pass would read each
        # rating off them and learn nothing of unknown ones. So such features are fewer and lighter.
        columns = _effective_number(np.bincount(ratings.indices))
        self.term_rank = int(np.clip(columns / COLUMNS_PER_AXIS, 1, rank))
        aspect = (columns / _effective_number(counts)) ** 0.5
        factors = {"liked": min(aspect, 1), "taste": min(aspect, 1), "residuals": min(aspect, 10)}
        self.roots = {name: (factors.get(name, 1) * w) ** 0.5 for name, w in weights.items()}

        self.described = Described(table if weights["attributes"] else table[[]], counts, rank)
        self.rated = Cosine(marks(ratings), self.term_rank, RARITY, SHRINKAGE, FLOOR)
        self.liked = Cosine(_liked(ratings), self.term_rank, RARITY, SHRINKAGE, FLOOR)
        self._learn_prior(ratings)
        terms = self.first_terms(ratings, self.described.points)
        self.axes = self._main_axes(terms, rank)
        self.kernel = Kernel(terms @ self.axes, self.own)
        self.tastes: list[tuple[np.ndarray, ...]] = []  # each later pass's mean, root and axes

    def first_terms(self, ratings: csr_array, points: np.ndarray) -> np.ndarray:
        """The terms of the first pass, for rows with these ratings and coded attributes."""
        constant = np.ones((len(points), 1))
        typical = np.hstack([constant, points]) @ self.prior
        cosines = self._cosines(ratings) + _prior_share(np.diff(ratings.indptr))[:, None] * typical
        terms = [self.roots["constant"] * constant, self.roots["attributes"] * points, cosines]
        return np.hstack(terms, dtype=np.float32)

    def _cosines(self, ratings: csr_array) -> np.ndarray:
        rated = self.roots["rated"] * self.rated(marks(ratings))
        liked = self.roots["liked"] * self.liked(_liked(ratings))
        return np.hstack([rated, liked])

    def _learn_prior(self, ratings: csr_array) -> None:
        """Regress the cosines on the attributes, to stand in for the ratings that a row lacks."""
        points = self.described.points
        seen = 1 - _prior_share(np.diff(ratings.indptr))
        x = seen[:, None] * np.hstack([np.ones((len(points), 1)), points])
        penalty = np.diag([0] + [PRIOR_PENALTY] * points.shape[1])
        self.prior = np.linalg.solve(x.T @ x + penalty, x.T @ self._cosines(ratings))

    def learn_residuals(self, residuals: csr_array) -> None:
        """Add the term for rows on which the first pass erred alike."""
        self.residuals = Cosine(residuals, self.term_rank, 0, SHRINKAGE, FLOOR)
        self.fixed = self.fixed_terms(self.kernel.features, residuals)

    def fixed_terms(self, first_features: np.ndarray, residuals: csr_array) -> np.ndarray:
        """The terms that all later passes share."""
        errors = self.roots["residuals"] * self.residuals(residuals)
        return np.hstack([DECAY**0.5 * first_features, errors])

    def learn_taste(self, mine: np.ndarray, theirs: np.ndarray, their_shares: np.ndarray) -> None:
        """Make the next kernel, with the covariance between the rows of `mine @ theirs.T`."""
        theirs = theirs - (1 - BIAS) * (their_shares @ theirs)
        variances, directions = np.linalg.eigh((theirs.T * their_shares) @ theirs)
        root = self.roots["taste"] * directions * variances.clip(0) ** 0.5
        mean = self.shares @ mine
        centred = mine - mean
        root = root @ self._main_axes(centred @ root, self.term_rank)
        terms = np.hstack([self.fixed, centred @ root])
        axes = self._main_axes(terms, self.rank)
        self.tastes.append((mean, root, axes))
        self.kernel = Kernel(terms @ axes, self.own)

    def _main_axes(self, features: np.ndarray, rank: int) -> np.ndarray:
        """As `features.main_axes`, exactly, with each row counted by its ratings."""
        axes = np.linalg.eigh((features.T * self.shares) @ features)[1]
        return axes[:, ::-1][:, : min(rank, len(features))].copy()

    def effects(self, row: pd.DataFrame, count: int, slopes: np.ndarray) -> pd.Series:
        """What each attribute of a row with `count` ratings adds to its `features @ slopes`."""
        if self.tastes:
            _, _, axes = self.tastes[-1]
            slopes = DECAY**0.5 * axes[: self.axes.shape[1]] @ slopes
        _, by_point, by_cosine = np.split(self.axes @ slopes, [1, len(self.prior)])
        by_prior = _prior_share(count) * self.prior[1:] @ by_cosine
        return self.described.effects(row, self.roots["attributes"] * by_point + by_prior)


class Rating:
    """KernelCF's model of ratings that are not all the same. `factors` are for each side's terms.

    Inside it, a rating is measured in standard deviations from the mean, so any scale will do.
    """

    def __init__(
        self, data: Dataset, rank: int | None, noise: float, passes: int, factors: list
    ) -> None:
        self.data, rank = data, rank or _default_rank(data)
        self.mean, self.deviation = float(data.matrix.data.mean()), float(data.matrix.data.std())
        ratings = self._standardised(data.matrix)
        user_weights, item_weights = map(_weights, [USER_TERMS, ITEM_TERMS], factors)
        users = Side(ratings, data.users, user_weights, rank)
        items = Side(ratings.T.tocsr(), data.items, item_weights, rank)

        fit = PairRidge(users.kernel, items.kernel, float(noise)).fit(ratings)
        self.fits = [fit]
        if passes > 1:
            residuals = _residuals(ratings, fit.left, fit.right)
            users.learn_residuals(residuals)
            items.learn_residuals(residuals.T.tocsr())
            noise *= np.mean(residuals.data**2)
        for _ in range(passes - 1):
            users.learn_taste(fit.left, fit.right, items.shares)
            items.learn_taste(fit.right, fit.left, users.shares)
            fit = PairRidge(users.kernel, items.kernel, float(noise)).fit(ratings)
            self.fits.append(fit)
        self.users, self.items = users, items
        self.left, self.right = fit.left, fit.right
        self.newcomer_bias = self._newcomer_bias(ratings)
        self.biases = np.where(users.shares > 0, 0, self.newcomer_bias)

    def _standardised(self, ratings: csr_array) -> csr_array:
        standard = ((ratings.data - self.mean) / self.deviation).round(DECIMALS)
        return with_values(ratings, standard).astype("f")  # single precision is twice as quick

    def _newcomer_bias(self, ratings: csr_array) -> float:
        """The average user's mean error, had they rated nothing.

        The regression counts each rating once, but a newcomer is not likely to be a heavy rater.
        And what people choose to rate suits them, which a newcomer's features cannot show.
        """
        nothing = csr_array((1, ratings.shape[1]), dtype=np.float32)
        nobody = self._fold_in(nothing, np.zeros_like(self.users.described.points[:1]))
        errors = with_values(ratings, ratings.data - (self.right @ nobody[0])[ratings.indices])
        counts = np.diff(ratings.indptr)
        return float(np.mean(errors.sum(axis=1)[counts > 0] / counts[counts > 0]))

    def _fold_in(self, ratings: csr_array, points: np.ndarray) -> np.ndarray:
        """One user's row of `left`: they go through every pass, and all else stays as it is."""
        first, *later = self.fits
        features = self.users.first_terms(ratings, points) @ self.users.axes
        left = first.fold_in(features, ratings)
        if later:
            fixed = self.users.fixed_terms(features, _residuals(ratings, left, first.right))
        for (mean, root, axes), fit in zip(self.users.tastes, later):
            features = np.hstack([fixed, (left - mean) @ root]) @ axes
            left = fit.fold_in(features, ratings)
        return left

    def predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The predicted ratings of these pairs, inside the scale."""
        f = products(self.left, self.right, rows, columns) + self.biases[rows]
        return np.clip(self.mean + self.deviation * f, *self.data.scale)

    def table(self, rows: np.ndarray) -> np.ndarray:
        """These users' predictions for every item, unclipped and in standard deviations."""
        return self.left[rows] @ self.right.T + self.biases[rows, None].astype("f")

    def with_user(self, data: Dataset, row: int) -> Self:
        """A copy for `data`, in which one user has changed, or has been added as the last row."""
        ratings = self._standardised(data.matrix[[row]])
        left = self._fold_in(ratings, self.users.described.code(data.users.iloc[[row]]))
        bias = 0 if ratings.nnz else self.newcomer_bias
        model = copy(self)
        model.data = data
        model.left = np.vstack([self.left[:row], left, self.left[row + 1 :]])
        model.biases = np.hstack([self.biases[:row], bias, self.biases[row + 1 :]])
        return model

    def effects(self, row: int, column: int) -> Effects:
        """What makes up one prediction in the last pass, with its features held fixed."""
        data, fit = self.data, self.fits[-1]
        ratings = self._standardised(data.matrix)
        by_item, x = np.hsplit(self.left, [fit.W.shape[1]])
        y, Q = np.hsplit(self.right, [fit.W.shape[1]])
        ridge = fit.ridge._replace(users=Kernel(x.copy(), self.users.own))  # with users folded in
        weights = ridge.joint_weights(ratings, row, column).astype(float)
        by_user = fit.W @ y[column] + Q[column]
        user = self.users.effects(data.users.iloc[[row]], np.sum(data.rows == row), by_user)
        item = self.items.effects(
            data.items.iloc[[column]], np.sum(data.columns == column), by_item[row]
        )
        parts = weights * ratings.data, user, item, self.biases[row]
        (prediction,) = self.predict(np.array([row]), np.array([column]))
        return Effects(prediction - self.mean, *(self.deviation * each for each in parts))


def _weights(terms: Mapping[str, float], factors: Mapping[str, float] | None) -> dict[str, float]:
    return {name: float(weight * (factors or {}).get(name, 1)) for name, weight in terms.items()}


def _default_rank(data: Dataset) -> int:
    affordable = 2**23 / sum(data.shape)  # a table of features then takes 32 MiB
    return int(np.clip(min(len(data.values) ** 0.5 / 3.5, affordable), 16, 256))


def _effective_number(counts: np.ndarray) -> float:
    """How many users or items there are in effect, when a few of them hold most of the ratings."""
    return float(1 / np.sum((counts / counts.sum()) ** 2))


def _prior_share(counts: np.ndarray | int) -> np.ndarray:
    """How far a row with so many ratings is taken to be typical of its attributes."""
    return SHRINKAGE / (np.asarray(counts) + SHRINKAGE)


def _liked(ratings: csr_array) -> csr_array:
    return with_values(ratings, ratings.data > 0)


def _residuals(ratings: csr_array, left: np.ndarray, right: np.ndarray) -> csr_array:
    return with_values(ratings, ratings.data - products(left, right, *ratings.tocoo().coords))
