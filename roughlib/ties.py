"""The n highest scores, for neighbours and for lists. Of equal scores, the earlier one wins."""

import numpy as np

from roughlib.compiling import compiled

DECIMALS = 9  # similarities and scores that agree this far are tied
BARRED = -np.inf  # the score of what may not be chosen
NOBODY = -1  # fills a row that has too few to choose from


def best_first(scores: np.ndarray, n: int) -> np.ndarray:
    """The columns of each row's `n` highest finite scores, from the highest down."""
    columns = _highest_by_row(np.ascontiguousarray(scores, float), min(n, scores.shape[1]))
    chosen = np.where(columns == NOBODY, BARRED, np.take_along_axis(scores, columns, axis=1))
    order = np.argsort(-chosen.round(DECIMALS), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)


@compiled
def highest(scores: np.ndarray, n: int) -> np.ndarray:
    """The places of the `n` highest finite scores, in the order of the places."""
    rounded = np.empty(len(scores))
    for place in range(len(scores)):
        score = scores[place]
        rounded[place] = np.rint(score * 10.0**DECIMALS) if abs(score) < 1e290 else BARRED
    cut = _cut(rounded, n)
    ties = n - _count_from(rounded, np.nextafter(cut, np.inf))  # the room left for those at the cut
    chosen, found = np.empty(min(n, len(scores)), np.int64), 0
    for place in range(len(scores)):
        if rounded[place] > cut or (rounded[place] == cut and ties > 0):
            chosen[found] = place
            found += 1
            if rounded[place] == cut:
                ties -= 1
    return chosen[:found]


@compiled
def _cut(rounded: np.ndarray, n: int) -> float:
    """A number that the `n` highest reach, and no others but their ties.

    It halves a range that holds the cut. Counting is so quick that this beats sorting.
    """
    low, high = -(2.0**30), 2.0**30  # wide enough for any correlation
    if _count_from(rounded, -1e308) <= n:
        return -1e308
    while _count_from(rounded, low) < n:
        low *= 2
    while _count_from(rounded, high) >= n:
        high *= 2
    while True:
        middle = np.floor((low + high) / 2)
        reach = _count_from(rounded, middle)
        if reach == n or middle in (low, high):
            return middle if reach >= n else low
        if reach > n:
            low = middle
        else:
            high = middle


@compiled
def _count_from(rounded: np.ndarray, cut: float) -> int:
    count = 0
    for place in range(len(rounded)):
        if rounded[place] >= cut:
            count += 1
    return count


@compiled
def _highest_by_row(scores: np.ndarray, n: int) -> np.ndarray:
    columns = np.full((len(scores), n), NOBODY)
    for row in range(len(scores) if n else 0):
        for at, column in enumerate(highest(scores[row], n)):
            columns[row, at] = column
    return columns
