"""The simple, strong methods that any new one should be set against.

The list methods learn from X, which has a 1 for every rating, and so suit clicks too. They aim at
a target T. It is X, except that a rating below `threshold` counts only `1 - likes`.
"""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import inv
from scipy.sparse import csr_array, diags_array

from roughlib import checks
from roughlib.cbcf.prediction import votes_for_pairs
from roughlib.cbcf.similarity import marks, with_values
from roughlib.compiling import rows_of
from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import fitted, require
from roughlib.evaluation.rivals_weights import Cosines, divided, links, product, strongest
from roughlib.model import Model, RatingModel, best_unrated, locate, middle
from roughlib.nrstu.baseline import Baseline
from roughlib.parallel import blocks

MAX_SIDE = 20_000  # EASE inverts a square matrix as wide as the smaller side: 3.2 GB at this size


@dataclass(eq=False)
class ListModel(Model):
    """A model that ranks items, and predicts no rating."""

    _: KW_ONLY
    likes: float = 0
    threshold: float | None = None

    def recommend(self, user_ids: Iterable[Any], n: int = 10) -> pd.DataFrame:
        """Each user's `n` best unrated items, best first: user, item, score.

        A user for whom no item has a score, such as a new one, gets the most popular.
        """

        def scores(rows: np.ndarray) -> np.ndarray:
            table = np.array(self._scores(rows), float)
            table[~table.any(axis=1)] = self.popularity_
            return table

        return best_unrated(scores, self.data_, user_ids, n)

    def _check(self) -> None:
        checks.number("likes", self.likes, 0, 1)
        if self.threshold is not None:
            checks.number("threshold", self.threshold)

    def _learn(self, data: Dataset) -> None:
        threshold = middle(data) if self.threshold is None else self.threshold
        worth = np.where(data.matrix.data >= threshold, 1.0, 1.0 - self.likes)
        self.rated_, self.target_ = marks(data.matrix), with_values(data.matrix, worth)
        self.popularity_ = self.target_.sum(axis=0)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(eq=False)
class RandomItems(Model):
    """Unrated items drawn at random from `seed`: what a list scores by chance.

    >>> sorted(rl.RandomItems().fit(rl.load_toy()).recommend(["active"])["item"])
    [7, 8]
    """

    seed: int = 0

    def recommend(self, user_ids: Iterable[Any], n: int = 10) -> pd.DataFrame:
        """`n` unrated items for each user, whoever else is asked about: user, item, score."""

        def scores(rows: np.ndarray) -> np.ndarray:
            table = np.empty((len(rows), self.data_.shape[1]))
            for at, row in enumerate(rows):
                table[at] = np.random.default_rng([self.seed, row]).random(table.shape[1])
            return table

        return best_unrated(scores, self.data_, user_ids, n)

    def _check(self) -> None:
        checks.whole("seed", self.seed, 0)

    def _learn(self, data: Dataset) -> None:
        """There is nothing to learn."""


@dataclass(eq=False)
class MostPopular(ListModel):
    """The items with the most ratings, for everyone.

    This and the other list methods can aim at likes: a rating below `threshold`, by default the
    middle of the scale, counts only `1 - likes`. On clicks that changes nothing.

    >>> model = rl.MostPopular(likes=1, threshold=4).fit(rl.load_toy())
    >>> model.recommend(["active"])["score"].tolist()
    [2.0, 1.0]
    """

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return np.tile(self.popularity_, (len(rows), 1))


@dataclass(eq=False)
class Neighbours(ListModel):
    """Lists from the `k` nearest users or items, by a cosine with `shrink` added to its divisor."""

    k: int = 50
    shrink: float = 0

    def _check(self) -> None:
        super()._check()
        _check_neighbours(self)


@dataclass(eq=False)
class UserNeighbours(Neighbours):
    """The `k` most similar users vote for what they rated, each with their similarity.

    The similarity is the cosine of who rated what, with `shrink` added to its divisor.

    >>> rl.UserNeighbours(k=2).fit(rl.load_toy()).recommend(["active"])["item"].tolist()
    [7, 8]
    """

    def _learn(self, data: Dataset) -> None:
        super()._learn(data)
        self.cosines_ = Cosines(self.rated_, self.rated_, self.shrink)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return product(strongest(self.cosines_(rows), rows, self.k), self.target_)


@dataclass(eq=False)
class ItemNeighbours(Neighbours):
    """An item scores its similarities to those of its `k` most similar items that the user rated.

    The similarity is the cosine of who rated what, with `shrink` added to its divisor.

    >>> rl.ItemNeighbours(k=3).fit(rl.load_toy()).recommend(["active"])["item"].tolist()
    [7, 8]
    """

    k: int = 100

    def _learn(self, data: Dataset) -> None:
        super()._learn(data)
        cosines = Cosines(self.target_.T, self.rated_.T, self.shrink)
        self.weights_ = links(cosines, data.shape[1], self.k).T.tocsr()

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        return product(self.rated_[rows], self.weights_)


@dataclass(eq=False)
class RP3beta(ListModel):
    """A walk from the user to an item, to another of its raters, and on to another of their items.

    The chance of each step is raised to the power `alpha`, and the last item's is divided by its
    number of ratings to the power `beta` (Paudel and others, 2016). An item keeps its `k`
    strongest links. Scores are shares of the user's highest.

    >>> rl.RP3beta().fit(rl.load_toy()).recommend(["active"])["item"].tolist()
    [7, 8]
    """

    k: int = 200
    alpha: float = 0.8
    beta: float = 0.4

    def _check(self) -> None:
        super()._check()
        checks.whole("k", self.k)
        checks.number("alpha", self.alpha, 0, 5)
        checks.number("beta", self.beta, 0, 5)

    def _learn(self, data: Dataset) -> None:
        super()._learn(data)
        by_item, by_user = (np.maximum(self.rated_.sum(axis=side), 1) for side in (0, 1))
        to_user = (diags_array(by_item**-self.alpha) @ self.rated_.T).tocsr()
        to_item = diags_array(by_user**-self.alpha) @ self.target_
        to_item = to_item @ diags_array(by_item**-self.beta)
        self.weights_ = links(lambda items: product(to_user[items], to_item), len(by_item), self.k)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        scores = product(self.rated_[rows], self.weights_)
        return divided(scores, scores.max(axis=1, keepdims=True))


@dataclass(eq=False)
class EASE(ListModel):
    """A ridge regression of each item on all the others (Steck, 2019).

    The scores are X B, where B has a zero diagonal and minimises |T - X B|² + `penalty` |B|².
    X says who rated what, and T is X or, with `likes`, leans towards who liked what. It inverts
    a matrix over the users or the items, whichever are fewer, and refuses if both pass 20,000.

    >>> model = rl.EASE(likes=0.8, threshold=4).fit(rl.load_toy())
    >>> model.recommend(["active"])["item"].tolist()
    [7, 8]
    """

    penalty: float = 300

    def _check(self) -> None:
        super()._check()
        checks.number("penalty", self.penalty, 0.001)

    def _learn(self, data: Dataset) -> None:
        if min(data.shape) > MAX_SIDE:
            raise ValueError(
                f"EASE needs at most {MAX_SIDE:,} users or at most as many items, and there are "
                f"{data.shape[0]:,} and {data.shape[1]:,}. Keep the most rated items, with "
                "data.select(items=...), or use rl.ItemNeighbours."
            )
        super()._learn(data)
        X, T = self.rated_, self.target_
        if data.shape[1] <= data.shape[0]:
            P = _ridge_inverse(X.T, self.penalty)
            self.weights_ = P @ product(X.T, T)
            self.weights_ -= P * (self.weights_.diagonal() / P.diagonal())
            return
        # The same by way of the users: with Q = (X X' + penalty)⁻¹, X P is Q X.
        self.inverse_ = _ridge_inverse(X, self.penalty)
        on_target, on_rated = np.zeros((2, data.shape[1]))
        for block in blocks(*data.shape):
            XP = self.inverse_[block] @ X
            on_target += (T[block] * XP).sum(axis=0)
            on_rated += (X[block] * XP).sum(axis=0)
        # Taking `own_` times X P away is what makes the diagonal of B zero.
        self.own_ = self.penalty * on_target / (1 - on_rated)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        X, T = self.rated_, self.target_
        if X.shape[1] <= X.shape[0]:
            return X[rows] @ self.weights_
        return T[rows].toarray() - self.inverse_[rows] @ (self.penalty * T + X * self.own_)


@dataclass(eq=False)
class Votes(ListModel):
    """Lists from the neighbours of a `UBCF` or `CBCF`: each votes for what they rated.

    A vote weighs the neighbour's similarity, or nothing if that is negative. Unlike a predicted
    rating, the sum grows with the number of voters. Tune the model's settings as `model__k`.

    >>> rl.Votes(rl.CBCF(k=3)).fit(rl.load_toy()).recommend(["active"])["item"].tolist()
    [7, 8]
    """

    model: Any

    def _check(self) -> None:
        super()._check()
        require(self.model, "neighbour_matrix")

    def _learn(self, data: Dataset) -> None:
        super()._learn(data)
        self.model_ = fitted(self.model, data)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        weights = self.model_.neighbour_matrix(self.data_.users.index[rows])
        return product(weights.maximum(0), self.target_)


@dataclass(eq=False)
class ItemRatings(RatingModel):
    """Item neighbours for ratings: the `Baseline`, corrected by the user's ratings of like items.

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

    def predict(self, pairs: pd.DataFrame) -> np.ndarray:
        """The predicted rating for each row of `pairs`, which has the columns user and item."""
        rows, columns = locate(self.data_, pairs)
        predictions, by_user = self.baseline_.predict(pairs), rows_of(self.residuals_)
        items, place = np.unique(columns, return_inverse=True)
        for block in blocks(len(items), self.data_.shape[1]):
            here = (block.start <= place) & (place < block.stop)
            weights = self.cosines_(items[block]).clip(min=0)
            weights[np.arange(len(weights)), items[block]] = 0
            # UBCF's per-item vote, with users and items in each other's place.
            asked = place[here] - block.start, rows[here]
            above, below = votes_for_pairs(weights, *asked, by_user, self.k, False)
            predictions[here] += divided(above, self.damping + below)
        return predictions.clip(*self.data_.scale)

    def _check(self) -> None:
        _check_neighbours(self)
        checks.number("damping", self.damping, 0)

    def _learn(self, data: Dataset) -> None:
        self.baseline_ = Baseline().fit(data)
        residuals = data.values - self.baseline_.predict(data.ratings)
        self.residuals_ = csr_array((residuals, (data.rows, data.columns)), data.shape)
        by_item = self.residuals_.T / (residuals.std() or 1)
        self.cosines_ = Cosines(by_item, by_item, self.shrink)


def _check_neighbours(model: Neighbours | ItemRatings) -> None:
    checks.whole("k", model.k)
    checks.number("shrink", model.shrink, 0)


def _ridge_inverse(a: csr_array, penalty: float) -> np.ndarray:
    """(a a' + penalty)⁻¹, worked out in the memory of the product."""
    gram = product(a, a.T)
    gram[np.diag_indices_from(gram)] += penalty
    return inv(gram.T, overwrite_a=True).T
