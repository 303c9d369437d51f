"""The n highest scores, for neighbours and for lists. Of equal scores, the earlier one wins."""

import numpy as np

from roughlib.compiling import compiled

DECIMALS = 9  # similarities and scores that agree this far are tied
BARRED = -np.inf  # the score of what may not be chosen
NOBODY = -1  # fills a row that has too few to choose from


def best_first(scores: np.ndarray, n: int) -> np.ndarray:
    """The columns of each row's `n` highest finite scores, from the highest down."""
    columns = np.full((len(scores), min(n, scores.shape[1])), NOBODY)
    keys = np.full(columns.shape, BARRED)
    _fill_with_highest(columns, keys, np.ascontiguousarray(scores, float))
    order = np.argsort(-keys, axis=1)
    _put_ties_in_order(order, columns, keys)
    return order


def best_cells(scores: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The same as rows and columns, one row after another."""
    columns = best_first(scores, n)
    row, place = np.nonzero(columns != NOBODY)
    return row, columns[row, place]


@compiled
def key(score: float) -> float:
    """A whole number that is the same for scores that tie. NaN and the infinities are barred."""
    return np.rint(score * 10.0**DECIMALS) if abs(score) < 1e290 else BARRED


@compiled
def highest(scores: np.ndarray, n: int) -> np.ndarray:
    """The places of the `n` highest finite scores, in the order of the places."""
    keys = np.empty(len(scores))
    for place in range(len(scores)):
        keys[place] = key(scores[place])
    places = highest_with_ties(keys, n)
    if len(places) <= n:
        return places
    lowest = np.inf
    for place in places:
        lowest = keys[place] if keys[place] < lowest else lowest
    room = n - _count_from(keys, np.nextafter(lowest, np.inf))  # for those who tie at the cut
    found = 0
    for place in places:
        if keys[place] > lowest or room > 0:
            places[found] = place
            found += 1
        if keys[place] == lowest:
            room -= 1
    return places[:n]


@compiled
def highest_with_ties(keys: np.ndarray, n: int) -> np.ndarray:
    """The places of the `n` highest keys that are not barred, and of any that tie with the last."""
    cut = _cut(keys, n)
    places = np.empty(len(keys), np.uint32)
    found = np.uint64(0)
    for place in range(len(keys)):
        places[found] = place  # it stays only if it counts, which is quicker than an `if`
        found += np.uint64(keys[place] >= cut)
    return places[:found]


@compiled
def _cut(keys: np.ndarray, n: int) -> float:
    """A number that the `n` highest keys reach, and no others but their ties.

    It halves a range that holds the cut. Counting is so quick that this beats sorting.
    """
    least = np.finfo(keys.dtype).min
    if _count_from(keys, least) <= n:
        return least
    high = 2.0**30  # above the key of any correlation
    low = -high
    while _count_from(keys, low) < n:
        low *= 2
    while _count_from(keys, high) >= n:
        high *= 2
    while True:
        middle = np.floor((low + high) / 2)
        count = _count_from(keys, middle)
        if count == n:
            return keys.dtype.type(middle)
        if not low < middle < high:
            return keys.dtype.type(low)
        if count > n:
            low = middle
        else:
            high = middle


@compiled
def _count_from(keys: np.ndarray, cut: float) -> np.int32:
    least = keys.dtype.type(cut)
    count = np.int32(0)  # narrow numbers are counted more at a time
    for place in range(len(keys)):
        count = np.int32(count + (keys[place] >= least))
    return count


@compiled
def _fill_with_highest(columns: np.ndarray, keys: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(columns) if columns.size else 0):
        places = highest(scores[row], columns.shape[1])
        for at in range(len(places)):
            columns[row, at] = places[at]
            keys[row, at] = key(scores[row, places[at]])


@compiled
def _put_ties_in_order(order: np.ndarray, columns: np.ndarray, keys: np.ndarray) -> None:
    """Turn the keys' `order` into columns, with ties as they came. A stable sort is far slower."""
    rows, n = order.shape
    first = np.empty(n, np.uint32)  # for each column, the first rank of its tie
    free = np.empty(n, np.uint32)  # for each tie, the next rank to give out
    for row in range(rows):
        start = 0
        previous = np.inf
        for rank in range(n):
            at = order[row, rank]
            start = start if keys[row, at] == previous else rank
            previous = keys[row, at]
            first[at] = start
            free[rank] = rank
        for at in range(n):
            order[row, free[first[at]]] = columns[row, at]
            free[first[at]] += 1
