"""The neighbours' votes (the CBCF paper's equations 3 and 4).

`weights` has a row per active user: everyone's similarity, or `BARRED` for those who may not be
neighbours. `by_user` and `by_item` hold the ratings less their users' means.
"""

from typing import NamedTuple

import numpy as np

from roughlib.cbcf.pairs import Pairs
from roughlib.cbcf.similarity import Profiles, Rows
from roughlib.compiling import compiled
from roughlib.model import TOLERANCE
from roughlib.ties import BARRED, NOBODY, best_first, highest

NOTHING = TOLERANCE / 2  # a weight, or a sum of weights, that rounds to 0


class Voting(NamedTuple):
    """How the votes are counted. `UBCF` describes each setting."""

    per_item: bool
    signed: bool
    fallback: str

    def offsets(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        """What the neighbours add to the user's mean, from the sums above and below the line."""
        undefined = np.full(above.shape, 0.0 if self.fallback == "mean" else np.nan)
        return np.divide(above, below, out=undefined, where=abs(below) > NOTHING)

    def for_all(self, profiles: Profiles, weights: np.ndarray, k: int) -> np.ndarray:
        """The offsets of every item."""
        users, items = profiles.data.shape
        k = min(k, users)
        order = best_first(weights, users if self.per_item else k)
        above, below, _ = votes_for_all(weights, order, profiles.by_user, items, k, self.signed)
        return self.offsets(above, below)

    def for_pairs(
        self, profiles: Profiles, weights: np.ndarray, block: Pairs, ks: list[int], cover: bool
    ) -> np.ndarray:
        """Each pair's offset for each k and, if asked to `cover`, its coverage and candidates."""
        users, row, column = block
        offsets, coverage, candidates = result = np.zeros((3, len(ks), len(row)))
        ks = [min(int(k), weights.shape[1]) for k in ks]
        if cover:
            candidates[:] = np.count_nonzero(weights != BARRED, axis=1)[row]
        if self.per_item:
            for at, k in enumerate(ks):
                sums = votes_for_pairs(weights, row, column, profiles.by_item, k, self.signed)
                offsets[at] = self.offsets(*sums)
            if cover:  # any candidate's rating counts, whatever k is
                votes = profiles.raters_among(weights != BARRED)
                coverage[:] = _coverage(votes, users, profiles.by_user)[row]
            return result

        order, items, asked = best_first(weights, max(ks)), profiles.data.shape[1], 0
        (above, below), votes = np.zeros((2, len(row))), np.zeros((len(users), items), np.int32)
        for at in np.argsort(ks):  # each k adds the votes of the neighbours that it brings
            further, asked = order[:, asked : ks[at]].copy(), ks[at]
            more = votes_for_all(weights, further, profiles.by_user, items, asked, self.signed)
            above, below = above + more[0][row, column], below + more[1][row, column]
            offsets[at] = self.offsets(above, below)
            if cover:
                votes += more[2]
                coverage[at] = _coverage(votes, users, profiles.by_user)[row]
        return result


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
def _coverage(votes: np.ndarray, users: np.ndarray, by_user: Rows) -> np.ndarray:
    """Equation 10: the percentage of each user's unrated items that got a vote."""
    percentages = np.empty(len(users))
    for row, u in enumerate(users):
        rated = by_user.places[by_user.starts[u] : by_user.starts[u + 1]]
        reached = np.count_nonzero(votes[row]) - np.count_nonzero(votes[row][rated])
        percentages[row] = 100 * reached / (votes.shape[1] - len(rated))  # NaN if there is none
    return percentages
