"""Rivals that predict ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.cbcf.prediction import votes_for_all, votes_for_pairs
from roughlib.cbcf.similarity import rarest_first
from roughlib.compiling import Rows, compiled, rows_of
from roughlib.data.dataset import Dataset
from roughlib.evaluation.rivals.weights import Cosines, unit_rows
from roughlib.matrices import divided, marks, with_values
from roughlib.model import RatingModel, locate
from roughlib.nrstu.baseline import Baseline
from roughlib.parallel import blocks
from roughlib.ties import BARRED, best_first


@dataclass(eq=False)
class ItemRatings(RatingModel):
    """ItemKNN for ratings: the `Baseline`, corrected by the user's ratings of like items.

    A residual is a rating less its baseline. The similarity of two items is the cosine of their
    residuals, in standard deviations and with `shrink` added to its divisor, or 0 if that is
    negative. The correction is `sum(sim * residual) / (damping + sum(sim))` over the `k` most
    similar items that the user rated. Predictions stay within the scale.

    >>> model = rl.ItemRatings().fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": ["active"], "item": [7]})).round(1)
    array([3.3])
    """

    k: int = 40
    shrink: float = 100
    damping: float = 0.1
    _block = 2**24  # each call of `_scores` works out every similarity, so it serves many users

    def predict(self, pairs: pd.DataFrame) -> np.ndarray:
        """The predicted rating for each row of `pairs`, which has the columns user and item."""
        rows, columns = locate(self.data_, pairs)
        predictions = self.baseline_.predict(pairs)
        by_user = rows_of(self.residuals_)
        items, place = np.unique(columns, return_inverse=True)
        for block in blocks(len(items), self.data_.shape[1]):
            here = (block.start <= place) & (place < block.stop)
            weights = self._weights(items[block])
            # UBCF's per-item vote, with users and items in each other's place.
            asked = place[here] - block.start, rows[here]
            above, below = votes_for_pairs(weights, *asked, by_user, self.k, False)
            predictions[here] += divided(above, self.damping + below)
        return predictions.clip(*self.data_.scale)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        scores = self.baseline_._scores(rows)
        residuals = self.residuals_[rows]
        rated = np.unique(residuals.indices)
        by_item = rarest_first(residuals[:, rated].T.tocsr())
        items = np.arange(self.data_.shape[1])
        for block in blocks(len(items), max(len(items), len(rows))):
            weights = np.ascontiguousarray(self._weights(items[block])[:, rated])
            order = best_first(np.where(weights > 0, weights, BARRED), len(rated))
            above, below = votes_for_all(weights, order, *by_item, self.k, False)
            scores[:, block] += divided(above, self.damping + below).T
        return scores

    def _weights(self, items: np.ndarray) -> np.ndarray:
        """These items' similarities to every other item."""
        weights = self.cosines_(items).clip(min=0)
        weights[np.arange(len(items)), items] = 0
        return weights

    def _check(self) -> None:
        checks.whole("k", self.k)
        checks.number("shrink", self.shrink, 0)
        checks.number("damping", self.damping, 0)

    def _learn(self, data: Dataset) -> None:
        self.baseline_ = Baseline().fit(data)
        self.residuals_ = self.baseline_._residuals()
        by_item = self.residuals_.T / (self.residuals_.data.std() or 1)
        self.cosines_ = Cosines(by_item, by_item, self.shrink)


@dataclass(eq=False)
class SVDpp(RatingModel):
    """SVD++ (Koren, 2008): factors for users, for items, and for having rated an item.

    In standard deviations from the mean rating, it predicts `b(u) + b(i) + q(i) . (p(u) + z(u))`,
    where z(u) is the sum of y(j) over the n items j that the user rated, divided by √n. It makes
    `epochs` passes of stochastic gradient descent. Predictions stay within the scale.

    >>> model = rl.SVDpp().fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": ["active"], "item": [7]})).shape
    (1,)
    """

    factors: int = 20
    regularization: float = 0.1
    step: float = 0.007
    epochs: int = 60
    seed: int = 0

    def _check(self) -> None:
        checks.whole("factors", self.factors)
        checks.number("regularization", self.regularization, 0)
        checks.number("step", self.step, 1e-6, 0.1)
        checks.whole("epochs", self.epochs)
        checks.whole("seed", self.seed, 0)

    def _learn(self, data: Dataset) -> None:
        users, items = data.shape
        self.mean_ = data.matrix.data.mean()
        self.deviation_ = data.matrix.data.std() or 1
        standard = rows_of(
            with_values(data.matrix, (data.matrix.data - self.mean_) / self.deviation_)
        )
        rng = np.random.default_rng(self.seed)
        p, q, y = (rng.normal(0, 0.1, (count, self.factors)) for count in (users, items, items))
        # Nothing will correct the random start of a user or an item with no ratings.
        p[np.bincount(data.rows, minlength=users) == 0] = 0
        q[np.bincount(data.columns, minlength=items) == 0] = 0
        self.user_bias_, self.item_bias_ = np.zeros(users), np.zeros(items)
        rates = float(self.step), float(self.regularization)
        for _ in range(self.epochs):
            _descend(standard, self.user_bias_, self.item_bias_, p, q, y, *rates)
        if not np.isfinite(q).all():
            raise ValueError(f"SVD++ diverged with step={self.step}. Take a smaller step.")
        self.user_factors_ = p + unit_rows(marks(data.matrix)) @ y
        self.item_factors_ = q

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        standard = self.user_bias_[rows] + self.item_bias_[columns]
        for part in blocks(len(rows), self.factors):
            standard[part] += np.vecdot(
                self.user_factors_[rows[part]], self.item_factors_[columns[part]]
            )
        return (self.mean_ + self.deviation_ * standard).clip(*self.data_.scale)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        biases = self.user_bias_[rows, None] + self.item_bias_
        standard = biases + self.user_factors_[rows] @ self.item_factors_.T
        return self.mean_ + self.deviation_ * standard


@compiled
def _descend(
    ratings: Rows,
    user_bias: np.ndarray,
    item_bias: np.ndarray,
    p: np.ndarray,
    q: np.ndarray,
    y: np.ndarray,
    step: float,
    penalty: float,
) -> None:
    """One pass of SVD++, user by user.

    Each rating moves all of the user's y(j) alike. So it is enough to move z(u), and to bring the
    y(j) up to date after the user's last rating. The steps are the same, in linear time.
    """
    factors = range(p.shape[1])
    for u in range(len(p)):
        own = slice(ratings.starts[u], ratings.starts[u + 1])
        items = ratings.places[own]
        root = np.sqrt(len(items))
        z = np.zeros(p.shape[1])
        for j in items:
            for f in factors:
                z[f] += y[j, f] / root
        first_z = z.copy()

        for i, rating in zip(items, ratings.values[own]):
            error = rating - user_bias[u] - item_bias[i]
            for f in factors:
                error -= q[i, f] * (p[u, f] + z[f])
            user_bias[u] += step * (error - penalty * user_bias[u])
            item_bias[i] += step * (error - penalty * item_bias[i])
            for f in factors:
                old_q = q[i, f]
                q[i, f] += step * (error * (p[u, f] + z[f]) - penalty * old_q)
                p[u, f] += step * (error * old_q - penalty * p[u, f])
                z[f] += step * (error * old_q - penalty * z[f])

        decay = (1 - step * penalty) ** len(items)
        shift = (z - decay * first_z) / root
        for j in items:
            for f in factors:
                y[j, f] = decay * y[j, f] + shift[f]
