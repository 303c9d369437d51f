"""The neighbours' votes (the CBCF paper's equations 3 and 4), and their coverage (equation 10).

`weights` has a row per active user: everyone's similarity, or `BARRED` for those who may not be
neighbours. `by_user` and `by_item` hold the ratings less their users' means. An offset is what
the votes add to the active user's mean.
"""

from typing import NamedTuple

import numpy as np

from roughlib.cbcf.similarity import Profiles
from roughlib.compiling import Rows, compiled
from roughlib.ties import BARRED, DECIMALS, NOBODY, best_first, highest, highest_with_ties, key

NOTHING = 10.0**-DECIMALS / 2  # a weight, or a sum of weights, that rounds to 0
NUMERATOR, DENOMINATOR, VOTES = range(3)  # the columns of an item's sums


class Pairs(NamedTuple):
    """Pairs of a user and an item. The r-th user has the `items` from `starts[r]` to the next."""

    users: np.ndarray
    starts: np.ndarray
    items: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        """Each pair's r."""
        return np.repeat(np.arange(len(self.users)), np.diff(self.starts))


class Voting(NamedTuple):
    """How the votes are counted. `UBCF` describes each setting."""

    per_item: bool
    signed: bool
    fallback: str

    def offsets(self, numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
        """The fractions, or the fallback where one is undefined. It overwrites `numerators`."""
        undefined = 0.0 if self.fallback == "mean" else np.nan
        return _divide(numerators, denominators, undefined)

    def for_all(
        self, profiles: Profiles, weights: np.ndarray, rows: np.ndarray, k: int
    ) -> np.ndarray:
        """The offsets of every item, for the users in these `rows`."""
        users, items = profiles.data.shape
        if self.per_item:
            is_own = callable(profiles.similarity)  # it may be of any size
            order = best_first(weights, users) if is_own else _all_best_first(weights)
            sums = votes_for_all(weights, order, *profiles.much_rated(k), k, self.signed)
            _fill_in_rare(*sums, weights, profiles.by_item, k, self.signed)
            return self.offsets(*sums)
        starts = np.arange(len(rows) + 1) * items
        pairs = Pairs(rows, starts, np.tile(np.arange(items), len(rows)))
        offsets, _ = self.for_pairs(profiles, weights, pairs, np.array([k]), cover=False)
        return offsets.reshape(len(rows), items)

    def for_pairs(
        self, profiles: Profiles, weights: np.ndarray, pairs: Pairs, ks: np.ndarray, cover: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """For the rising `ks`: each pair's offset, and each user's coverage if it must `cover`."""
        by_user, by_item = profiles.by_user, profiles.by_item
        if not self.per_item:
            order = best_first(weights, ks[-1])
            *sums, coverage = _votes_for_each_k(weights, order, pairs, by_user, ks, self.signed)
            return self.offsets(*sums), coverage
        rows = pairs.rows
        each = [votes_for_pairs(weights, rows, pairs.items, by_item, k, self.signed) for k in ks]
        coverage = np.full((len(ks), len(pairs.users)), np.nan)
        if cover:  # any candidate's rating counts, whatever k is
            coverage[:] = _coverage_by_all(pairs.users, weights, by_user, by_item)
        return self.offsets(*np.stack(each, axis=1)), coverage


def _all_best_first(weights: np.ndarray) -> np.ndarray:
    """`best_first` for weights from -1 to 1. It is quicker to sort keys that carry their places."""
    barred = 2 * 10**DECIMALS  # after every other key
    keys = np.rint(weights * -(10.0**DECIMALS)).clip(max=barred).astype(np.int64)
    packed = (keys << 32) + np.arange(weights.shape[1])
    packed.sort()
    return np.where(packed < barred << 32, packed & (2**32 - 1), NOBODY)


@compiled
def as_weights(similarities: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """Turn the similarities into weights, in place."""
    for u in range(eligible.shape[0]):
        for v in range(eligible.shape[1]):
            weight = similarities[u, v] if abs(similarities[u, v]) > NOTHING else 0.0
            similarities[u, v] = weight if eligible[u, v] else BARRED
    return similarities


@compiled
def _divide(numerators: np.ndarray, denominators: np.ndarray, undefined: float) -> np.ndarray:
    for row in range(numerators.shape[0]):
        for at in range(numerators.shape[1]):
            fraction = numerators[row, at] / denominators[row, at]
            numerators[row, at] = fraction if abs(denominators[row, at]) > NOTHING else undefined
    return numerators


@compiled
def _votes_for_each_k(
    weights: np.ndarray,
    order: np.ndarray,
    pairs: Pairs,
    by_user: Rows,
    ks: np.ndarray,
    signed: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs' two sums, and the users' coverage, from the first k in `order` for rising `ks`."""
    numerators = np.empty((len(ks), len(pairs.items)))
    denominators = np.empty((len(ks), len(pairs.items)))
    coverage = np.empty((len(ks), len(order)))
    sums = np.empty((by_user.width, 2))
    for u in range(len(order)):
        sums.fill(0)
        reached = np.zeros(by_user.width, np.uint8)
        previous_k = 0
        for at, k in enumerate(ks):
            for v in order[u, previous_k:k]:
                if v == NOBODY:
                    break
                weight = weights[u, v]
                divisor = weight if signed else abs(weight)
                for rating in range(by_user.starts[v], by_user.starts[v + 1]):
                    item = by_user.places[rating]
                    sums[item, NUMERATOR] += weight * by_user.values[rating]
                    sums[item, DENOMINATOR] += divisor
                    reached[item] = 1
            previous_k = k
            coverage[at, u] = _coverage(reached, by_user, pairs.users[u])
            for pair in range(pairs.starts[u], pairs.starts[u + 1]):
                numerators[at, pair] = sums[pairs.items[pair], NUMERATOR]
                denominators[at, pair] = sums[pairs.items[pair], DENOMINATOR]
    return numerators, denominators, coverage


@compiled
def votes_for_all(
    weights: np.ndarray, order: np.ndarray, by_user: Rows, columns: np.ndarray, k: int, signed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The two sums of the items in `columns`, from the first k of their raters in `order`.

    `by_user` numbers them from the least rated up, and `columns` has their usual numbers.
    Much-rated items get their k votes early, and from then on are passed over.
    """
    numerators = np.empty((len(order), by_user.width))
    denominators = np.empty((len(order), by_user.width))
    sums = np.empty((len(columns), 3))
    for u in range(len(order)):
        sums.fill(0)
        last_open = len(columns) - 1
        for v in order[u]:
            if v == NOBODY:
                break
            while last_open >= 0 and sums[last_open, VOTES] >= k:
                last_open -= 1
            weight = weights[u, v]
            divisor = weight if signed else abs(weight)
            for rating in range(by_user.starts[v], by_user.starts[v + 1]):
                item = by_user.places[rating]
                if item > last_open:
                    break
                is_open = sums[item, VOTES] < k  # to multiply by it is quicker than an `if`
                vote = weight * by_user.values[rating]
                sums[item, NUMERATOR] += is_open * vote
                sums[item, DENOMINATOR] += is_open * divisor
                sums[item, VOTES] += 1
        for item, column in enumerate(columns):
            numerators[u, column] = sums[item, NUMERATOR]
            denominators[u, column] = sums[item, DENOMINATOR]
    return numerators, denominators


@compiled
def _fill_in_rare(
    numerators: np.ndarray,
    denominators: np.ndarray,
    weights: np.ndarray,
    by_item: Rows,
    k: int,
    signed: bool,
) -> None:
    """The sums of items with at most k raters. These all vote, for all active users at once."""
    by_voter = np.empty(weights.shape[::-1])
    for v in range(weights.shape[1]):
        for u in range(len(weights)):
            by_voter[v, u] = 0.0 if weights[u, v] == BARRED else weights[u, v]
    sums = np.empty((2, len(weights)))
    for item in range(numerators.shape[1]):
        if by_item.starts[item + 1] - by_item.starts[item] > k:
            continue
        sums.fill(0)
        for rating in range(by_item.starts[item], by_item.starts[item + 1]):
            v = by_item.places[rating]
            deviation = by_item.values[rating]
            for u in range(len(weights)):
                sums[NUMERATOR, u] += by_voter[v, u] * deviation
                sums[DENOMINATOR, u] += by_voter[v, u] if signed else abs(by_voter[v, u])
        for u in range(len(weights)):
            numerators[u, item] = sums[NUMERATOR, u]
            denominators[u, item] = sums[DENOMINATOR, u]


@compiled
def votes_for_pairs(
    weights: np.ndarray, users: np.ndarray, items: np.ndarray, by_item: Rows, k: int, signed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs' two sums, from each item's k nearest raters."""
    # Keys of half the width are twice as quick. They keep the order, but tie more often.
    rough = np.empty(weights.shape, np.float32)
    for u in range(weights.shape[0]):
        for v in range(weights.shape[1]):
            capped = max(-1e20, min(1e20, weights[u, v]))
            rough[u, v] = BARRED if weights[u, v] == BARRED else key(capped)
    numerators = np.empty(len(users))
    denominators = np.empty(len(users))
    keys = np.empty(weights.shape[1], np.float32)
    for pair, u in enumerate(users):
        ratings = slice(by_item.starts[items[pair]], by_item.starts[items[pair] + 1])
        raters = by_item.places[ratings]
        deviations = by_item.values[ratings]
        for at in range(len(raters)):
            keys[at] = rough[u, raters[at]]
        nearest = highest_with_ties(keys[: len(raters)], k)
        if len(nearest) > k:
            nearest = nearest[highest(weights[u][raters[nearest]], k)]
        numerator = denominator = 0.0
        for at in nearest:
            weight = weights[u, raters[at]]
            numerator += weight * deviations[at]
            denominator += weight if signed else abs(weight)
        numerators[pair] = numerator
        denominators[pair] = denominator
    return numerators, denominators


@compiled
def _coverage_by_all(
    users: np.ndarray, weights: np.ndarray, by_user: Rows, by_item: Rows
) -> np.ndarray:
    """Each user's coverage, if every candidate is a neighbour."""
    coverage = np.empty(len(users))
    for row, u in enumerate(users):
        reached = np.zeros(by_user.width, np.uint8)
        for item in range(by_user.width):
            for rating in range(by_item.starts[item], by_item.starts[item + 1]):
                if weights[row, by_item.places[rating]] != BARRED:
                    reached[item] = 1
                    break
        coverage[row] = _coverage(reached, by_user, u)
    return coverage


@compiled
def _coverage(reached: np.ndarray, by_user: Rows, u: int) -> float:
    """The percentage of a user's unrated items that are `reached`: NaN if there are none."""
    rated = by_user.places[by_user.starts[u] : by_user.starts[u + 1]]
    count = 0
    for item in range(len(reached)):
        count += int(reached[item])
    for item in rated:
        count -= int(reached[item])
    return 100 * count / (len(reached) - len(rated))
