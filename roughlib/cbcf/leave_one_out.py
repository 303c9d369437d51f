"""A user's means and votes as they would be without each of their ratings in turn."""

import numpy as np

from roughlib.cbcf.prediction import Voting, bar
from roughlib.cbcf.similarity import Profiles, deviations, marks, pearson, significant, user_means
from roughlib.data.dataset import Dataset
from roughlib.parallel import blocks
from roughlib.ties import NOBODY, best_first

MAX_MEETINGS = 10**8  # one user's ratings times all users


def check_left_out(data: Dataset, rows: np.ndarray, columns: np.ndarray) -> None:
    """Refuse pairs that have no rating to leave out, or that would not fit in memory."""
    if not marks(data.matrix)[rows, columns].all():
        raise ValueError("Only a rating that is in the training data can be left out.")
    if np.diff(data.matrix.indptr)[rows].max(initial=0) * data.shape[0] > MAX_MEETINGS:
        raise ValueError(
            "Leave-one-out needs a user's ratings times the number of users to be at most "
            f'{MAX_MEETINGS:,}. Choose lighter users, or protocol="kfold".'
        )


def means_without(data: Dataset, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The mean of each of these users without their rating of that item."""
    values = data.matrix[rows, columns]
    others, means = np.diff(data.matrix.indptr)[rows] - 1, user_means(data)[rows]
    overall = (data.matrix.data.sum() - values) / (len(data.values) - 1)
    return np.where(others, means + (means - values) / np.maximum(others, 1), overall)


def offsets_without(
    profiles: Profiles, row: int, out: np.ndarray, eligible: np.ndarray, ks: list, voting: Voting
) -> np.ndarray:
    """For each k, what the neighbours add for each of a user's ratings, once it is left out.

    `out` has the places of those ratings among the user's own, and `eligible` the user's
    candidates without each. Nobody else's mean or rating changes.
    """
    (columns, ratings), others = profiles.ratings(row), np.flatnonzero(eligible.any(axis=0))
    by_item, (above, below) = profiles.deviations_by_item[columns], np.zeros((2, len(ks), len(out)))
    if not len(others):
        return voting.offsets(above, below)
    y, rated = (table.toarray().take(others, axis=1) for table in (by_item, marks(by_item)))
    squares, eligible = y**2, eligible.take(others, axis=1)
    for block in blocks(len(out), max(y.shape)):
        # A row for each rating left out: the user as they would then be.
        kept = np.where(out[block, None] == np.arange(len(ratings)), 0.0, 1.0)
        means = kept @ ratings / max(len(ratings) - 1, 1)
        x = np.where(kept, deviations(ratings, means[:, None], profiles.data), 0)
        similarities = pearson(x @ y, x**2 @ rated, kept @ squares)
        if profiles.significance:
            similarities = significant(similarities, kept @ rated, profiles.significance)
        has_rated, may_vote = rated[out[block]] > 0, eligible[block]
        weights = bar(similarities, may_vote & has_rated if voting.per_item else may_vote)

        nearest, each = best_first(weights, max(ks)), np.arange(len(weights))[:, None]
        weight = np.where(has_rated[each, nearest] & (nearest != NOBODY), weights[each, nearest], 0)
        last = [min(k, nearest.shape[1]) - 1 for k in ks]
        above[:, block] = (weight * y[out[block, None], nearest]).cumsum(axis=1)[:, last].T
        below[:, block] = (weight if voting.signed else abs(weight)).cumsum(axis=1)[:, last].T
    return voting.offsets(above, below)
