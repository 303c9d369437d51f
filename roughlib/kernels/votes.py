"""The votes for a user's next items: a ridge regression in parts, and a prior."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge

from roughlib.kernels.item_ridge import ItemRidge
from roughlib.matrices import with_values

# benchmarks/kernel_cf_constants.py tests these on held-out training clicks.
PRIOR = 10.0  # for a user with no clicks, the prior counts as this many
PRIOR_PENALTY = 30.0  # of the regression on the users' attributes, in users
SHORTLIST = 50  # items of each user, on whose order the corrections are judged


class Votes:
    """Scores from one table of clicks. `users` and `items` are their coded attributes.

    A vote is one of two views of a user's clicks through one of the regression's filters, or the
    prior, which comes last. An item's score is a weighted sum of the votes, times its boost. The
    `corrections` have a row for each term of `activity`, and a column for each weight and trait.
    """

    def __init__(
        self,
        clicks: csr_array,
        users: np.ndarray,
        items: np.ndarray,
        rank: int,
        corrections: np.ndarray | None = None,
        rarest: float = -np.inf,
    ) -> None:
        self.ridge = ItemRidge(clicks, items, rank)
        self.shares = _shares(clicks, users, items).astype("f")
        self.plain_weights = np.zeros(2 * len(self.ridge.slopes) + 1, "f")
        self.plain_weights[[0, -1]] = 1

        counts, leverages = self.ridge.counts, self.ridge.leverages
        # A new item's prior is that of a usual item, and so is its popularity.
        logs = np.log(np.where(clicks.sum(axis=0) > 0, counts, counts.mean()))
        popularity = (logs - np.average(np.log(counts), weights=counts)) / 3
        popularity = popularity.clip(rarest)  # below what was learnt on, its square would run away
        self.plain_boosts = 1 / (self.ridge.damping * (1 - leverages))
        self.traits = np.array([popularity, popularity**2, -np.log(1 - leverages)], "f")
        none = np.zeros((3, len(self.plain_weights) + len(self.traits)), "f")
        self.corrections = none if corrections is None else corrections

    def views(self, clicks: csr_array) -> list[csr_array]:
        """Users' clicks as the regression sees them, and again with rare items counting more."""
        damping = self.ridge.damping[clicks.indices]
        return [with_values(clicks, damping), with_values(clicks, 2 * damping**2)]

    def prior(self, clicks: csr_array, users: np.ndarray) -> np.ndarray:
        """The vote for what users with such attributes click. It fades as their own clicks grow."""
        shares = self.shares[0] + users.astype("f") @ self.shares[1:]
        return PRIOR / np.sqrt(1 + clicks.sum(axis=1))[:, None] * self.ridge.damping * shares

    def weights_and_boosts(self, clicks: csr_array) -> tuple[np.ndarray, np.ndarray]:
        """These users' weights for the votes, and their boosts for the items."""
        terms = activity(clicks)
        to_weights, to_boosts = np.hsplit(self.corrections, [len(self.plain_weights)])
        boosts = self.plain_boosts * np.exp(terms @ to_boosts @ self.traits)
        return self.plain_weights + terms @ to_weights, boosts

    def scores(self, clicks: csr_array, users: np.ndarray) -> np.ndarray:
        """These users' scores for every item."""
        weights, boosts = self.weights_and_boosts(clicks)
        votes = self.ridge.blend(self.views(clicks), np.hsplit(weights[:, :-1], 2))
        return boosts * (votes + weights[:, -1:] * self.prior(clicks, users))

    def shortlists(self, clicks: csr_array, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns of each user's best new items, and every vote for them."""
        scores = self.scores(clicks, users)
        scores[clicks.nonzero()] = -np.inf
        length = min(int(SHORTLIST), scores.shape[1])
        columns = np.argpartition(scores, -length)[:, -length:].copy()
        votes = [self.ridge.each_filter(view, columns) for view in self.views(clicks)]
        votes.append(np.take_along_axis(self.prior(clicks, users), columns, axis=1))
        return columns, np.dstack(votes)

    def effects(self, clicks: csr_array, item: int) -> tuple[np.ndarray, np.ndarray]:
        """What each click of one user adds to an item's score, and its slopes in attributes."""
        (weights,), (boosts,) = self.weights_and_boosts(clicks)
        alone = csr_array(([1], ([0], [item])), clicks.shape, "f")
        (filters,) = self.ridge.each_filter(alone, clicks.indices[None])  # they are symmetric
        by_view = zip(self.views(clicks), np.split(weights[:-1], 2))
        by_click = sum(view.data * (filters @ w) for view, w in by_view)
        prior = weights[-1] * PRIOR / np.sqrt(1 + clicks.nnz) * self.ridge.damping[item]
        return boosts[item] * by_click, boosts[item] * prior * self.shares[1:, item]


def activity(clicks: csr_array) -> np.ndarray:
    """1, log n and 1 / √n for a user with n clicks, scaled to be about 0 at 20. With none, 0s."""
    counts = np.diff(clicks.indptr)
    n = counts.clip(1)
    terms = np.column_stack([np.ones(len(n)), np.log(n / 20) / 2, 2 / n**0.5 - 0.5])
    return np.where(counts[:, None] > 0, terms, 0).astype("f")


def _shares(clicks: csr_array, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Each item's share of all clicks, and below it the share's slopes in users' attributes."""
    counts, seen = clicks.sum(axis=1), clicks.sum(axis=0) > 0
    penalty = PRIOR_PENALTY * counts[counts > 0].mean() * np.eye(users.shape[1])
    slopes = np.linalg.solve((users.T * counts) @ users + penalty, users.T @ clicks)
    shares = np.vstack([clicks.sum(axis=0) / clicks.nnz, slopes])
    if items.size and not seen.all():  # a new item takes those of items like it
        alike = Ridge().fit(items[seen], shares.T[seen])
        shares[:, ~seen] = alike.predict(items[~seen]).reshape(-1, len(shares)).T
    return shares
