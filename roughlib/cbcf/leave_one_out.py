"""A user's means and votes as they would be without each of their ratings in turn."""

import numpy as np

from roughlib.cbcf.prediction import Voting, as_weights
from roughlib.cbcf.similarity import Profiles, deviations, pearson, significant, user_means
from roughlib.compiling import Rows, compiled
from roughlib.data.dataset import Dataset
from roughlib.parallel import blocks
from roughlib.ties import NOBODY, best_first

MAX_CELLS = 10**8  # one user's ratings times all users
LOSS = 1e-3  # a difference that is a smaller share of its sum has lost too many digits


def check_left_out(data: Dataset, rows: np.ndarray) -> None:
    """Refuse users whose ratings would not fit in memory."""
    if np.diff(data.matrix.indptr)[rows].max(initial=0) * data.shape[0] > MAX_CELLS:
        raise ValueError(
            "Leave-one-out needs a user's ratings times the number of users to be at most "
            f'{MAX_CELLS:,}. Choose lighter users, or protocol="kfold".'
        )


def means_without(data: Dataset, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of each of these users without one rating, of that value."""
    means = user_means(data)[rows]
    others = np.diff(data.matrix.indptr)[rows] - 1
    overall = (data.matrix.data.sum() - values) / (len(data.values) - 1)
    return np.where(others, means + (means - values) / np.maximum(others, 1), overall)


def offsets_without(
    profiles: Profiles, row: int, out: np.ndarray, eligible: np.ndarray, ks: list, voting: Voting
) -> np.ndarray:
    """For each k, what the neighbours add for each of a user's ratings, once it is left out.

    `out` has the places of those ratings among the user's own, and `eligible` the user's
    candidates without each. Nobody else's mean or rating changes.
    """
    columns, ratings = profiles.ratings(row)
    candidates = np.flatnonzero(eligible.any(axis=0))
    numerators = np.zeros((len(ks), len(out)))
    denominators = np.zeros((len(ks), len(out)))
    if not len(candidates):
        return voting.offsets(numerators, denominators)
    y, rated = _dense(profiles.by_item, columns, candidates)
    yy = np.einsum("iv,iv->v", y, y)
    for block in blocks(len(out), max(y.shape)):
        # The user's new mean, and so their deviations x, depend only on the value that goes.
        places = out[block]
        values, value_of = np.unique(ratings[places], return_inverse=True)
        means = (ratings.sum() - values) / max(len(ratings) - 1, 1)
        x = deviations(ratings, means[:, None], profiles.data)
        similarities = _pearson_without(places, value_of, x, y, rated, x @ y, x**2 @ rated, yy)
        if profiles.significance:
            shared = rated.sum(axis=0) - rated[places]
            similarities = significant(similarities, shared, profiles.significance)
        may_vote = eligible[block].take(candidates, axis=1)
        if voting.per_item:
            may_vote &= rated[places] > 0
        weights = as_weights(similarities, may_vote)

        nearest = best_first(weights, max(ks))
        sums = _running_votes(weights, nearest, places, y, rated, voting.signed)
        last = [min(k, nearest.shape[1]) - 1 for k in ks]
        numerators[:, block], denominators[:, block] = sums[:, :, last].mT
    return voting.offsets(numerators, denominators)


@compiled
def _dense(by_item: Rows, items: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For these items and the chosen users: the deviations, and a 1 for every rating."""
    column_of = np.full(by_item.width, NOBODY)
    for column, v in enumerate(chosen):
        column_of[v] = column
    y = np.zeros((len(items), len(chosen)))
    rated = np.zeros((len(items), len(chosen)))
    for row, item in enumerate(items):
        for rating in range(by_item.starts[item], by_item.starts[item + 1]):
            column = column_of[by_item.places[rating]]
            if column != NOBODY:
                y[row, column] = by_item.values[rating]
                rated[row, column] = 1
    return y, rated


@compiled
def _pearson_without(
    places: np.ndarray,
    value_of: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    rated: np.ndarray,
    xy: np.ndarray,
    xx: np.ndarray,
    yy: np.ndarray,
) -> np.ndarray:
    """Equation 1 with the term of each of the `places` taken out of its three sums.

    `x`, `xy` and `xx` have a row for each value that is left out, and `value_of` says which.
    """
    similarities = np.empty((len(places), len(yy)))
    is_inexact = np.empty(len(yy), np.bool_)
    for row, out in enumerate(places):
        value = value_of[row]
        own = x[value, out]
        for v in range(len(yy)):
            rest_xy = xy[value, v] - own * y[out, v]
            rest_xx = xx[value, v] - own * own * rated[out, v]
            rest_yy = yy[v] - y[out, v] * y[out, v]
            similarities[row, v] = pearson(rest_xy, rest_xx, rest_yy)
            is_inexact[v] = (rest_xx < LOSS * xx[value, v]) | (rest_yy < LOSS * yy[v])
        for v in range(len(yy)):
            if is_inexact[v]:
                similarities[row, v] = _pearson_afresh(x[value], y[:, v], rated[:, v], out)
    return similarities


@compiled
def _pearson_afresh(x: np.ndarray, y: np.ndarray, rated: np.ndarray, out: int) -> float:
    """Equation 1 over the items that both users rated, but for the one at `out`."""
    xy = xx = yy = 0.0
    for item in range(len(x)):
        if rated[item] and item != out:
            xy += x[item] * y[item]
            xx += x[item] * x[item]
            yy += y[item] * y[item]
    return pearson(xy, xx, yy)


@compiled
def _running_votes(
    weights: np.ndarray,
    nearest: np.ndarray,
    places: np.ndarray,
    y: np.ndarray,
    rated: np.ndarray,
    signed: bool,
) -> np.ndarray:
    """Each row's numerator and denominator after its first neighbour, its second, and so on."""
    sums = np.empty((2, *nearest.shape))
    for row, item in enumerate(places):
        numerator = denominator = 0.0
        for rank, v in enumerate(nearest[row]):
            weight = 0.0 if v == NOBODY else weights[row, v] * rated[item, v]
            numerator += weight * y[item, v]
            denominator += weight if signed else abs(weight)
            sums[0, row, rank] = numerator
            sums[1, row, rank] = denominator
    return sums
