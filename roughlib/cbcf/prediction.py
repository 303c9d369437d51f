"""The neighbours' votes (the CBCF paper's equations 3 and 4).

`weights` has a row per active user: everyone's similarity, or `BARRED` for those who may not be
neighbours. `by_user` and `by_item` hold the ratings less their users' means.
"""

import numpy as np

from roughlib.cbcf.similarity import Rows
from roughlib.compiling import compiled
from roughlib.model import TOLERANCE
from roughlib.ties import BARRED, NOBODY, highest

NOTHING = TOLERANCE / 2  # a weight, or a sum of weights, that rounds to 0


@compiled
def bar(similarities: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """The weights, in the place of the similarities."""
    for u in range(eligible.shape[0]):
        for v in range(eligible.shape[1]):
            weight = similarities[u, v] if abs(similarities[u, v]) > NOTHING else 0.0
            similarities[u, v] = weight if eligible[u, v] else BARRED
    return similarities


@compiled
def votes_for_all(
    weights: np.ndarray, order: np.ndarray, by_user: Rows, items: int, k: int, signed: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Walk the users in `order`, and let each item take its first k votes.

    Gives the sums above and below the line, and the number of raters met, for every item.
    """
    above, below = np.zeros((len(order), items)), np.zeros((len(order), items))
    votes = np.zeros((len(order), items), np.int32)
    for u in range(len(order)):
        for v in order[u]:
            if v == NOBODY:
                break
            weight = weights[u, v]
            size = weight if signed else abs(weight)
            for rating in range(by_user.starts[v], by_user.starts[v + 1]):
                item = by_user.places[rating]
                room = min(max(k - votes[u, item], 0), 1)  # 1, then 0: twice as quick as an `if`
                above[u, item] += room * weight * by_user.values[rating]
                below[u, item] += room * size
                votes[u, item] += 1
    return above, below, votes


@compiled
def votes_for_pairs(
    weights: np.ndarray, users: np.ndarray, items: np.ndarray, by_item: Rows, k: int, signed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The same two sums for just these pairs, from each item's k nearest raters."""
    above, below = np.zeros(len(users)), np.zeros(len(users))
    for pair in range(len(users)):
        ratings = slice(by_item.starts[items[pair]], by_item.starts[items[pair] + 1])
        theirs, deviations = weights[users[pair]][by_item.places[ratings]], by_item.values[ratings]
        for rater in highest(theirs, k):
            above[pair] += theirs[rater] * deviations[rater]
            below[pair] += theirs[rater] if signed else abs(theirs[rater])
    return above, below


@compiled
def coverage(votes: np.ndarray, users: np.ndarray, by_user: Rows) -> np.ndarray:
    """Equation 10: the percentage of each user's unrated items that got a vote."""
    percentages = np.empty(len(users))
    for row, u in enumerate(users):
        rated = by_user.places[by_user.starts[u] : by_user.starts[u + 1]]
        reached = np.count_nonzero(votes[row]) - np.count_nonzero(votes[row][rated])
        percentages[row] = 100 * reached / (votes.shape[1] - len(rated))  # NaN if there is none
    return percentages


def offsets(above: np.ndarray, below: np.ndarray, fallback: str) -> np.ndarray:
    """What the neighbours add to the user's mean."""
    undefined = np.full(above.shape, 0.0 if fallback == "mean" else np.nan)
    return np.divide(above, below, out=undefined, where=abs(below) > NOTHING)
