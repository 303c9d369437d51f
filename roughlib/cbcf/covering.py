"""Coverings, their three reducts, and the decision classes on which CBCF builds them."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from roughlib import checks
from roughlib.data.dataset import Dataset

Name = TypeVar("Name")
Members = TypeVar("Members", bound=Collection[Hashable])
NOBODY = -1


def reduct(sets: Mapping[Name, Members], definition: int = 4) -> dict[Name, Members]:
    """The named sets that remain under one of the CBCF paper's three reductions.

    - Definition 3 removes a set that is a union of other sets.
    - Definition 4, which CBCF uses, removes a set that is a proper subset of another.
    - Definition 5 removes a union of other sets only if none of its members is a set on its own,
      and the other sets that hold any one member cover it.

    Equal sets stay or go together, and empty sets always go.

    >>> sets = {"a": {1}, "b": {2}, "ab": {1, 2}}
    >>> [list(rl.reduct(sets, definition)) for definition in (3, 4, 5)]
    [['a', 'b'], ['ab'], ['a', 'b', 'ab']]
    """
    checks.whole("definition", definition, 3, 5)
    if not isinstance(sets, Mapping):
        raise TypeError(f"sets must map names to sets, not be a {type(sets).__name__}.")
    distinct = {frozenset(members) for members in sets.values()}
    holding: dict[Hashable, list[frozenset]] = {}
    for each in distinct:
        for x in each:
            holding.setdefault(x, []).append(each)

    def covered(whole: frozenset, x: Hashable) -> bool:
        """Whether the other sets that hold x cover `whole`."""
        rest = whole
        return any(not (rest := rest - other) for other in holding[x] if other != whole)

    def removed(whole: frozenset) -> bool:
        if definition == 4:
            return any(whole < other for other in min((holding[x] for x in whole), key=len))
        union = all(any(part < whole for part in holding[x]) for x in whole)
        if definition == 3 or not union:
            return union
        return all(frozenset([x]) not in distinct and covered(whole, x) for x in whole)

    kept = {each for each in distinct if each and not removed(each)}
    return {name: members for name, members in sets.items() if frozenset(members) in kept}


def survivors(
    sets: csc_array, active: ArrayLike, keep_empty: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Definition 4 on the rows of a 0/1 matrix, whichever one of the `active` rows is left out.

    Gives the rows that have no proper superset, or just one that is active, and beside each that
    superset or `NOBODY`. A row is in the reduct if this is `NOBODY` or the row left out.
    """
    column = np.arange(sets.shape[1], dtype=np.uint64)
    powers = np.zeros((len(column), len(column) // 64 + 1), np.uint64)
    powers[column, column // 64] = 1 << column % 64
    bits = sets @ powers  # a set is a few machine words
    sizes = np.bitwise_count(bits).sum(axis=1, dtype=np.int32)
    waiting = np.argsort(-sizes)[: np.count_nonzero(sizes)]
    owner = np.full(len(sizes), NOBODY, np.min_scalar_type(-len(sizes) - 1))
    removed, may_leave = np.zeros((2, len(sizes)), bool)
    may_leave[np.asarray(active)] = True
    # The largest sets go first, and remove most of the others before those are compared.
    step = 32
    while len(waiting):
        large = waiting[:step]
        small = waiting[sizes[waiting] < sizes[large[0]]]
        inside = sizes[large, None] > sizes[small]
        for word in bits.T:
            inside &= (~word[large, None] & word[small]) == 0
        found = inside.sum(axis=0, dtype=np.uint8)
        once = np.flatnonzero(found == 1)
        rows, supersets = small[once], large[inside.take(once, axis=1).argmax(axis=0)]
        removed[small] = found > 1
        removed[rows] = (owner[rows] != NOBODY) | ~may_leave[supersets]
        owner[rows] = supersets
        waiting, step = waiting[step:], min(2 * step, 128)
        waiting = waiting[~removed[waiting]]
    kept = np.flatnonzero(~removed & ((sizes > 0) | keep_empty))
    return kept.astype(owner.dtype), owner[kept]


def middle(data: Dataset) -> float:
    """The default threshold: the middle of the observed scale, free of rounding residue."""
    return float(f"{sum(data.scale) / 2:.12g}")


def yes_no(items: pd.DataFrame) -> np.ndarray:
    """The attributes that are flags (booleans, or zeros and ones), as a matrix. A gap is a no."""
    flags = [
        (column.dropna() == 1).reindex(items.index, fill_value=False).to_numpy(bool)
        for _, column in items.items()
        if column.notna().any() and set(column.dropna().unique()) <= {0, 1}
    ]
    return np.array(flags, bool).reshape(len(flags), len(items)).T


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

    def _describe(
        self, ratings: np.ndarray, columns: np.ndarray, flags: np.ndarray, threshold: float
    ) -> list[tuple[int, ...]]:
        """What fixes the class of each row of `ratings`, which has NaN for "not rated"."""
        if self.l > flags.shape[1]:
            raise ValueError(
                f"TopAttributes({self.l}) needs {self.l} yes/no item attributes, and the data has "
                f"{flags.shape[1]}. Lower l, or use decision_class=rl.TopRated(50)."
            )
        counts = (ratings >= threshold) @ flags[columns].astype(float)
        top = np.argsort(-counts, axis=1, kind="stable")[:, : self.l]
        return list(map(tuple, np.sort(top, axis=1).tolist()))

    def _items(self, description: tuple[int, ...], flags: np.ndarray) -> np.ndarray:
        inside = flags[:, description].all(axis=1)
        return np.flatnonzero(inside & (flags.sum(axis=1) == self.l) if self.exact else inside)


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

    def _describe(
        self, ratings: np.ndarray, columns: np.ndarray, flags: np.ndarray, threshold: float
    ) -> list[tuple[int, ...]]:
        best = columns[np.argsort(-ratings, axis=1, kind="stable")[:, : self.n]].tolist()
        counts = np.count_nonzero(~np.isnan(ratings), axis=1)
        return [tuple(sorted(top[:count])) for top, count in zip(best, counts)]

    def _items(self, description: tuple[int, ...], flags: np.ndarray) -> np.ndarray:
        return np.array(description, int)
