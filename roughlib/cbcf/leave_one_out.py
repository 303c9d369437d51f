"""A user's means and votes as they would be without each of their ratings in turn."""

import numpy as np
from scipy.sparse import csr_array

from roughlib.cbcf.prediction import bar
from roughlib.cbcf.similarity import deviations, marks, pearson, significant, user_means
from roughlib.data.dataset import Dataset
from roughlib.parallel import blocks
from roughlib.ties import NOBODY, best_first

MAX_MEETINGS = 10**8  # one user's ratings times all users


def check(data: Dataset, rows: np.ndarray, columns: np.ndarray) -> None:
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


def votes_without(
    data: Dataset,
    ratings: np.ndarray,
    by_item: csr_array,
    out: np.ndarray,
    eligible: np.ndarray,
    ks: list[int],
    *,
    per_item: bool,
    signed: bool,
    significance: int | None,
) -> np.ndarray:
    """The sums above and below the line in equation 3, for each k and each rating left `out`.

    `by_item` has everyone's deviations on the items of the user's `ratings`, and `eligible` has
    the user's candidates without each rating in `out`. Nobody else's mean or rating changes.
    """
    sums, others = np.zeros((2, len(ks), len(out))), np.flatnonzero(eligible.any(axis=0))
    if not len(others):
        return sums
    y, rated = (table.toarray().take(others, axis=1) for table in (by_item, marks(by_item)))
    squares, eligible = y**2, eligible.take(others, axis=1)
    for block in blocks(len(out), max(y.shape)):
        # A row for each rating left out: the user as they would then be.
        kept = np.where(out[block, None] == np.arange(len(ratings)), 0.0, 1.0)
        means = kept @ ratings / max(len(ratings) - 1, 1)
        x = np.where(kept, deviations(ratings, means[:, None], data), 0)
        similarities = pearson(x @ y, x**2 @ rated, kept @ squares)
        if significance:
            similarities = significant(similarities, kept @ rated, significance)
        can_vote = rated[out[block]] > 0
        weights = bar(similarities, eligible[block] & can_vote if per_item else eligible[block])

        nearest, row = best_first(weights, max(ks)), np.arange(len(weights))[:, None]
        weight = np.where(can_vote[row, nearest] & (nearest != NOBODY), weights[row, nearest], 0)
        terms = weight * y[out[block, None], nearest], weight if signed else abs(weight)
        last = [min(k, nearest.shape[1]) - 1 for k in ks]
        sums[:, :, block] = [term.cumsum(axis=1)[:, last].T for term in terms]
    return sums
