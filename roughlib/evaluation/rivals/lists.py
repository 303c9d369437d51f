"""Rivals that make lists.

They learn from X, which has a 1 for every rating, and so suit clicks too. They aim at a target T.
It is X, except that a rating below `threshold` counts only `1 - likes`.
"""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import inv
from scipy.sparse import csr_array, diags_array
from scipy.special import ndtr

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.evaluation.contract import Wrapper, answering, fitted, require
from roughlib.evaluation.rankings import lists_of
from roughlib.evaluation.rivals.weights import Cosines, links, pruned, strongest
from roughlib.matrices import divided, marks, product, with_values
from roughlib.model import Model, best_unrated, default_hit, predictions_of
from roughlib.parallel import blocks

SHORTLIST = 100  # the items that a hybrid ranks again
MAX_SIDE = 20_000  # EASE holds one square table as wide as the smaller side: 3.2 GB at this size
Ids = Iterable[Any] | None


@dataclass(eq=False)
class ListModel(Model):
    """A model that ranks items, and predicts no rating."""

    _: KW_ONLY
    likes: float = 0
    threshold: float | None = None

    def recommend(self, user_ids: Iterable[Any], n: int = 10, among: Ids = None) -> pd.DataFrame:
        """Each user's `n` best unrated items, best first: user, item, score.

        `among` names the only items that may be listed. A user for whom no item has a score, such
        as a new one, gets the most popular.
        """

        def scores(rows: np.ndarray) -> np.ndarray:
            table = np.array(self._scores(rows), float)
            table[~table.any(axis=1)] = self.popularity_
            return table

        return best_unrated(scores, self.data_, user_ids, n, among)

    def _check(self) -> None:
        checks.number("likes", self.likes, 0, 1)
        if self.threshold is not None:
            checks.number("threshold", self.threshold)

    def _learn(self, data: Dataset) -> None:
        self.threshold_ = default_hit(data) if self.threshold is None else self.threshold
        is_liked = data.matrix.data >= self.threshold_
        self.rated_ = marks(data.matrix)
        self.target_ = with_values(data.matrix, np.where(is_liked, 1.0, 1.0 - self.likes))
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

    def recommend(self, user_ids: Iterable[Any], n: int = 10, among: Ids = None) -> pd.DataFrame:
        """`n` unrated items for each user, whoever else is asked about: user, item, score."""

        def scores(rows: np.ndarray) -> np.ndarray:
            table = np.empty((len(rows), self.data_.shape[1]))
            for at, row in enumerate(rows):
                table[at] = np.random.default_rng([self.seed, row]).random(table.shape[1])
            return table

        return best_unrated(scores, self.data_, user_ids, n, among)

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
        checks.whole("k", self.k)
        checks.number("shrink", self.shrink, 0)


@dataclass(eq=False)
class UserNeighbours(Neighbours):
    """The `k` most similar users vote for what they rated, each with their similarity.

    The similarity is the cosine of who rated what, with `shrink` added to its divisor. All who tie
    with the k-th count too.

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

    The similarity and its ties are as in `UserNeighbours`.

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
    number of ratings to the power `beta` (Paudel and others, 2016). As in the published code,
    each item keeps its `k` strongest links, scaled to sum to 1, and then each item keeps the `k`
    strongest that lead to it. Scores are shares of the user's highest.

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
        raters = np.maximum(self.rated_.sum(axis=0), 1)
        ratings = np.maximum(self.rated_.sum(axis=1), 1)
        to_user = (diags_array(raters**-self.alpha) @ self.rated_.T).tocsr()
        to_item = diags_array(ratings**-self.alpha) @ self.target_ @ diags_array(raters**-self.beta)
        walks = links(lambda items: product(to_user[items], to_item), len(raters), self.k)
        shares = diags_array(divided(np.ones(len(raters)), walks.sum(axis=1))) @ walks
        self.weights_ = pruned(shares.T.tocsr(), self.k).T.tocsr()

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        scores = product(self.rated_[rows], self.weights_)
        return divided(scores, scores.max(axis=1, keepdims=True))


@dataclass(eq=False)
class EASE(ListModel):
    """A ridge regression of each item on all the others (Steck, 2019).

    The scores are X B, where B has a zero diagonal and minimises |T - X B|² + `penalty` |B|².
    X says who rated what, and T is X or, with `likes`, leans towards who liked what. It holds one
    square table over the users or the items, whichever are fewer, and refuses if both pass 20,000,
    where that table takes 3.2 GB.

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
        if data.shape[1] <= data.shape[0]:
            self._learn_by_items()
        else:
            self._learn_by_users()

    def _learn_by_items(self) -> None:
        """With P = (X'X + penalty)⁻¹ and D = X - T, B = I - P X'D - P diag(c).

        c makes the diagonal zero. B takes the place of P, a block of rows at a time.
        """
        X, D = self.rated_, self.rated_ - self.target_
        P = _ridge_inverse(X.T, self.penalty)
        D_by_item = D.T.tocsr()
        parts = blocks(len(P), max(X.shape), 2**19)
        diagonal = [np.vecdot(P[part], product(D_by_item[part], X)) for part in parts]
        c = (1 - np.concatenate(diagonal)) / P.diagonal()
        for part in parts:
            PXD = (D_by_item @ (X @ P[part].T)).T if D.nnz else 0
            P[part] = -PXD - P[part] * c
        np.fill_diagonal(P, 0)
        self.weights_ = P

    def _learn_by_users(self) -> None:
        """With Q = (X X' + penalty)⁻¹, X B = T - Q (penalty T + X diag(c)). B is never formed."""
        X, T = self.rated_, self.target_
        self.inverse_ = _ridge_inverse(X, self.penalty)
        on_target, on_rated = np.zeros((2, X.shape[1]))
        for part in blocks(X.shape[0], X.shape[1], 2**19):
            QX = self.inverse_[part] @ X
            on_target += (T[part] * QX).sum(axis=0)
            on_rated += (X[part] * QX).sum(axis=0)
        c = self.penalty * on_target / (1 - on_rated)
        self.weights_ = (self.penalty * T + X * c).tocsr()

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        users, items = self.rated_.shape
        if items <= users:
            return self.rated_[rows] @ self.weights_
        return self.target_[rows].toarray() - self.inverse_[rows] @ self.weights_


@dataclass(eq=False)
class Hybrid(Wrapper):
    """The score of a model of `lists`, times the chance of a like from a model of `ratings`.

    The first says what a user will rate, and the second whether they will like it. A like is a
    rating of at least `threshold`, by default the middle of the scale. Its chance is
    Φ((prediction - threshold) / the ratings' standard deviation), raised to the `power`. The first
    model's best 100 items are ranked again. In a longer list, the rest follow in its order.

    >>> model = rl.Hybrid(rl.EASE(), rl.Baseline(), threshold=4).fit(rl.load_toy())
    >>> model.recommend(["active"])["item"].tolist()
    [7, 8]
    """

    lists: Any
    ratings: Any
    power: float = 0.5
    threshold: float | None = None

    def recommend(self, user_ids: Iterable[Any], n: int = 10, among: Ids = None) -> pd.DataFrame:
        """Each user's `n` best unrated items, of those `among` if given: user, item, score."""
        checks.whole("n", n)
        table = lists_of(self.lists_, self.data_, user_ids, max(n, SHORTLIST), among)
        predictions = predictions_of(self.ratings_, table)
        chance = pd.Series(ndtr((predictions - self.threshold_) / self.deviation_), table.index)
        by_user = chance.groupby(table["user"])
        chance = chance.where(by_user.cumcount() < SHORTLIST, by_user.cummin())  # so none moves up
        # A score below 0 stays as it is, or a small chance would raise it.
        table["score"] *= np.where(table["score"] > 0, chance**self.power, 1)
        order = np.lexsort((-table["score"], pd.factorize(table["user"])[0]))
        return table.iloc[order].groupby("user").head(n).reset_index(drop=True)

    def _check(self) -> None:
        require(self.lists, "recommend")
        require(self.ratings, "predict")
        checks.number("power", self.power, 0)
        if self.threshold is not None:
            checks.number("threshold", self.threshold)

    def _learn(self, data: Dataset) -> None:
        self.lists_ = fitted(self.lists, data, goal=self._goal._replace(errors=False))
        self.ratings_ = fitted(self.ratings, data)
        self.threshold_ = default_hit(data) if self.threshold is None else self.threshold
        self.deviation_ = data.matrix.data.std() or 1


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
        self.model_ = answering(fitted(self.model, data))

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        weights = self.model_.neighbour_matrix(self.data_.users.index[rows])
        return product(weights.maximum(0), self.target_)


def _ridge_inverse(a: csr_array, penalty: float) -> np.ndarray:
    """(a a' + penalty)⁻¹, worked out in the memory of the product."""
    gram = product(a, a.T)
    gram[np.diag_indices_from(gram)] += penalty
    return inv(gram.T, overwrite_a=True, check_finite=False).T
