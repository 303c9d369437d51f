"""The votes for a user's next items: a ridge regression in parts, and a prior."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import Ridge

from roughlib.kernels.features import refilled
from roughlib.kernels.item_ridge import ItemRidge

# benchmarks/kernel_cf_constants.py chooses these on held-out training clicks.
PRIOR = 10.0  # for a user with no clicks, the prior counts as this many
PRIOR_PENALTY = 30.0  # of the regression on the users' attributes, in users
SHORTLIST = 50  # items of each user, on whose order the corrections are judged

PROFILES = 3


class Corrections(NamedTuple):
    """What is learnt on held-out clicks. Each has a row per term of `_activity`."""

    votes: np.ndarray  # added to the weights of the votes
    boosts: np.ndarray  # the exponents of the items' traits


class Votes:
    """The regression and the prior on one table of clicks: all that the corrections weigh.

    `ratings` has an entry for each click: its rating, in deviations from the mean, or else 0.
    `users` and `items` are their coded attributes. A vote is one of a user's profiles through one
    of the regression's filters, or the prior, which comes last.
    """

    def __init__(self, ratings: csr_array, users: np.ndarray, items: np.ndarray, rank: int) -> None:
        clicks = refilled(ratings, np.ones(ratings.nnz))
        self.ridge = ItemRidge(clicks, items, rank)
        self.shares = _shares(clicks, users, items).astype("f")
        self.plain = np.zeros(PROFILES * len(self.ridge.slopes) + 1, "f")  # the weights to correct
        self.plain[[0, -1]] = 1

        counts, leverages = self.ridge.counts, self.ridge.leverages
        popularity = np.log(counts) - np.average(np.log(counts), weights=counts)
        self.plain_boost = 1 / (self.ridge.damping * (1 - leverages))
        traits = [popularity / 3, (popularity / 3) ** 2, -np.log(1 - leverages)]
        self.traits = np.array(traits, "f")

    def profiles(self, ratings: csr_array) -> list[csr_array]:
        """Three views of users' rows: the clicks, those on rare items, and the ratings."""
        damping = self.ridge.damping[ratings.indices]
        views = [damping, 2 * damping**2, damping * ratings.data]
        return [refilled(ratings, view) for view in views]

    def prior(self, ratings: csr_array, users: np.ndarray) -> np.ndarray:
        """The vote for what users with such attributes click."""
        shares = self.shares[0] + users.astype("f") @ self.shares[1:]
        return _prior_weights(ratings)[:, None] * self.ridge.damping * shares

    def scores(self, ratings: csr_array, users: np.ndarray, by: Corrections | None) -> np.ndarray:
        """These users' scores for every item."""
        weights, boosts = self.weighed(ratings, by)
        by_filter = weights[:, :-1].reshape(len(users), PROFILES, len(self.ridge.slopes))
        votes = self.ridge.blend(self.profiles(ratings), by_filter)
        return boosts * (votes + weights[:, -1:] * self.prior(ratings, users))

    def weighed(self, ratings: csr_array, by: Corrections | None) -> tuple[np.ndarray, np.ndarray]:
        """These users' weights for the votes, and their boosts for the items."""
        activity = activity_terms(ratings)
        if by is None:
            return np.tile(self.plain, (len(activity), 1)), self.plain_boost[None]
        boosts = self.plain_boost * np.exp(activity @ by.boosts @ self.traits)
        return self.plain + activity @ by.votes, boosts

    def effects(
        self, ratings: csr_array, item: int, by: Corrections | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each item adds to one user's score for `item`, and its slopes in attributes."""
        (weights,), (boosts,) = self.weighed(ratings, by)
        by_profile = self.ridge.column(item) @ weights[:-1].reshape(PROFILES, -1).T
        profiles = vstack(self.profiles(ratings)).toarray()
        by_item = np.sum(profiles.T * by_profile, axis=1, dtype=float)
        prior = weights[-1] * _prior_weights(ratings) * self.ridge.damping[item]
        slopes = prior * self.shares[1:, item]
        return boosts[item] * by_item, boosts[item] * slopes

    def shortlists(self, ratings: csr_array, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns of each user's best items before any correction, and the votes for them."""
        scores = self.scores(ratings, users, None)
        scores[ratings.tocoo().coords] = -np.inf
        length = min(int(SHORTLIST), scores.shape[1])
        columns = np.argpartition(scores, -length)[:, -length:].copy()
        votes = [self.ridge.each_filter(profile, columns) for profile in self.profiles(ratings)]
        votes.append(np.take_along_axis(self.prior(ratings, users), columns, axis=1))
        return columns, np.dstack(votes)


def activity_terms(ratings: csr_array) -> np.ndarray:
    """The terms by which a user's corrections vary with their clicks. With none, there is none."""
    counts = np.diff(ratings.indptr)
    n = counts.clip(1)
    terms = np.column_stack([np.ones(len(n)), np.log(n / 20) / 2, 2 / n**0.5 - 0.5])
    return np.where(counts[:, None] > 0, terms, 0).astype("f")


def _prior_weights(ratings: csr_array) -> np.ndarray:
    """The prior fades as a user's own clicks grow in number."""
    return PRIOR / np.sqrt(1 + np.diff(ratings.indptr), dtype="f")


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
