"""The two ways in which the CBCF paper chooses the items that its covering is about.

`_keys` gives each row of `ratings` (those `columns`, with -inf for "not rated") a short key,
so that users with one class can share one reduction. `_items` turns a key into the class.
"""

from dataclasses import dataclass

import numpy as np

from roughlib import checks
from roughlib.ties import NOBODY, best_first

Key = tuple[int, ...]


@dataclass(frozen=True)
class TopAttributes:
    """The decision class of the items that have a user's `l` favourite yes/no attributes.

    The favourites are the most frequent among the user's relevant items; ties go to the earlier
    column. With `exact`, an item of the class may have no other attribute.

    >>> model = rl.CBCF(decision_class=rl.TopAttributes(2)).fit(rl.load_toy())
    >>> model.class_of("active").tolist()
    [2, 3, 4, 5, 6]
    """

    l: int = 2
    exact: bool = False

    def __post_init__(self) -> None:
        checks.whole("l", self.l)
        checks.flag("exact", self.exact)

    def _keys(
        self, ratings: np.ndarray, columns: np.ndarray, flags: np.ndarray, threshold: float
    ) -> list[Key]:
        if self.l > flags.shape[1]:
            raise ValueError(
                f"TopAttributes({self.l}) needs {self.l} yes/no item attributes, and the data has "
                f"{flags.shape[1]}. Lower l, or use decision_class=rl.TopRated(50)."
            )
        counts = (ratings >= threshold) @ flags[columns].astype(float)
        top = best_first(counts, self.l)
        return list(map(tuple, np.sort(top, axis=1).tolist()))

    def _items(self, key: Key, flags: np.ndarray) -> np.ndarray:
        inside = flags[:, key].all(axis=1)
        if self.exact:
            inside &= flags.sum(axis=1) == self.l
        return np.flatnonzero(inside)


@dataclass(frozen=True)
class TopRated:
    """The decision class of a user's `n` best-rated items, or all that they rated if fewer.

    Ties go to the lower item id. It needs no item attributes.

    >>> rl.CBCF(decision_class=rl.TopRated(3)).fit(rl.load_toy()).class_of("active").tolist()
    [2, 4, 6]
    """

    n: int = 50

    def __post_init__(self) -> None:
        checks.whole("n", self.n)

    def _keys(
        self, ratings: np.ndarray, columns: np.ndarray, flags: np.ndarray, threshold: float
    ) -> list[Key]:
        size = abs(ratings[np.isfinite(ratings)]).max(initial=0) or 1  # ties, on any scale
        best = best_first(ratings / size, self.n)
        return [tuple(np.sort(columns[top[top != NOBODY]]).tolist()) for top in best]

    def _items(self, key: Key, flags: np.ndarray) -> np.ndarray:
        return np.array(key, int)
