"""The rating baseline, and the like, dislike and "has rated" mappings that rest on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import inv
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, cg

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.matrices import marks, with_values
from roughlib.model import TOLERANCE, RatingModel, locate_ratings, unit
from roughlib.parallel import blocks

MAX_SIDE = 20_000  # leave-one-out inverts a square matrix as wide as the smaller side


@dataclass(eq=False)
class Baseline(RatingModel):
    """The mean rating plus a user's bias plus an item's bias, never clipped.

    The biases minimise the squared error plus `regularization` times their own squares.

    - `epochs`: None solves for the minimum exactly. A number runs that many passes of the NRSTU
      paper's gradient descent, with the given `step` and a shuffle from `seed`.

    Learns `mean_`, `user_bias_`, `item_bias_`, and `losses_`: the objective after each pass, or
    at the exact minimum.

    >>> model = rl.Baseline().fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": ["active"], "item": [7]})).round(2)
    array([3.39])
    """

    regularization: float = 5
    epochs: int | None = None
    step: float = 0.003
    seed: int = 0

    def _check(self) -> None:
        checks.number("regularization", self.regularization, 0)
        checks.number("step", self.step, 1e-6, 0.1)
        if self.epochs is not None:
            checks.whole("epochs", self.epochs)

    def _learn(self, data: Dataset) -> None:
        self.mean_ = float(data.values.mean())
        target = with_values(data.matrix, data.matrix.data - self.mean_)
        self.losses_ = []
        for biases in self._descend(data) if self.epochs else [self._solve(target)]:
            users, items = np.split(biases, [len(data.users)])
            error = data.values - self.mean_ - users[data.rows] - items[data.columns]
            self.losses_.append(float(error @ error + self.regularization * biases @ biases))
        self.user_bias_ = pd.Series(users, data.users.index, name="bias")
        self.item_bias_ = pd.Series(items, data.items.index, name="bias")

    def _solve(self, target: csr_array) -> np.ndarray:
        """The users' biases and then the items', by conjugate gradients to machine precision."""
        by_user = marks(target)
        by_item = by_user.T
        counts = np.append(by_user.sum(axis=1), by_user.sum(axis=0)) + self.regularization
        sums = np.append(target.sum(axis=1), target.sum(axis=0))

        def normal(biases: np.ndarray) -> np.ndarray:
            users, items = biases[: target.shape[0]], biases[target.shape[0] :]
            return counts * biases + np.append(by_user @ items, by_item @ users)

        operator = LinearOperator((len(sums), len(sums)), normal, dtype=float)
        return cg(operator, sums, rtol=1e-13, M=diags_array(1 / np.maximum(counts, 1)))[0]

    def _descend(self, data: Dataset) -> Iterator[np.ndarray]:
        """The biases after each pass of stochastic gradient descent."""
        design = _design(data)
        target = data.values - self.mean_
        counts = design.sum(axis=0)
        # A batch adds up its ratings' steps, so it must be small enough for the heaviest rater.
        n = int(np.ceil(8 * self.step * (counts.max() + self.regularization)))
        order = np.random.default_rng(self.seed).permutation(len(target))
        batches = [(design[part], target[part]) for part in np.array_split(order, n)]
        biases = np.zeros(len(counts))
        for _ in range(self.epochs or 0):
            for x, y in batches:
                errors = y - x @ biases
                biases += self.step * (errors @ x - self.regularization / n * biases)
            yield biases

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.mean_ + self.user_bias_.to_numpy()[rows] + self.item_bias_.to_numpy()[columns]

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return self._predict(rows[:, None], np.arange(len(self.item_bias_)))

    def _residuals(self) -> csr_array:
        """The training ratings less their baselines."""
        ratings = self.data_.matrix
        return with_values(ratings, ratings.data - self._predict(*ratings.tocoo().coords))

    def predict_left_out(self, pairs: pd.DataFrame) -> np.ndarray | None:
        """Each of these training ratings' prediction without itself, or None: refit for each."""
        data = self.data_
        rows, columns, values = locate_ratings(data, pairs)
        if self.epochs or not self.regularization or min(data.shape) > MAX_SIDE:
            return None
        # The fit is linear in the ratings: first move the mean, then take the rating's own
        # leverage out, as in ridge regression.
        shift = (self.mean_ - values) / (len(data.values) - 1)
        rated = marks(data.matrix)
        ones = self._solve(rated)
        absorbed = ones[rows] + ones[len(data.users) + columns]
        fitted = self._predict(rows, columns) + shift * (1 - absorbed)
        leverage = _leverage(rated, rows, columns, self.regularization)
        return (fitted - leverage * values) / (1 - leverage)


def mapping(data: Dataset, kind: str = "like", regularization: float = 5) -> csr_array:
    """A users-by-items boolean matrix: who is mapped to what.

    `kind` is "like" (rated above the baseline), "dislike" (rated, but not above it) or "rated".
    Where the data are clicks, every one is a like.

    >>> int(rl.mapping(rl.load_toy(), "rated").sum())
    46
    """
    checks.choice("kind", kind, ("like", "dislike", "rated"))
    rated = marks(data.matrix) > 0
    if kind == "rated":
        return rated
    residuals = Baseline(regularization).fit(data)._residuals()
    liked = rated if data.clicks else residuals > TOLERANCE * unit(data)
    return liked if kind == "like" else rated > liked


def _design(data: Dataset) -> csr_array:
    """A row per rating, with a 1 for its user and a 1 for its item."""
    n = len(data.values)
    where = np.column_stack([data.rows, len(data.users) + data.columns]).ravel()
    return csr_array((np.ones(2 * n), where, np.arange(0, 2 * n + 1, 2)), (n, sum(data.shape)))


def _leverage(
    rated: csr_array, rows: np.ndarray, columns: np.ndarray, penalty: float
) -> np.ndarray:
    """The weight of each rating in its own baseline, by the smaller side's Schur complement."""
    if rated.shape[0] < rated.shape[1]:
        return _leverage(rated.T.tocsr(), columns, rows, penalty)
    own = 1 / (rated.sum(axis=1) + penalty)
    shares = diags_array(own) @ rated
    complement = diags_array(rated.sum(axis=0) + float(penalty)) - rated.T @ shares
    inverse = inv(complement.toarray())
    leverage = own[rows] + inverse.diagonal()[columns]
    for block in blocks(*rated.shape):
        through = shares[block] @ inverse
        here = (block.start <= rows) & (rows < block.stop)
        row = rows[here] - block.start
        leverage[here] += (shares[block] * through).sum(axis=1)[row]
        leverage[here] -= 2 * through[row, columns[here]]
    return leverage
