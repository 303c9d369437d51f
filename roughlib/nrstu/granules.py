"""The granules of an attribute table, and the approximations that they give."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data import attributes
from roughlib.model import TOLERANCE
from roughlib.nrstu.space import Space
from roughlib.parallel import blocks

Bands = Mapping[str, Sequence[float]]
MAX_CENTRES = 100_000  # every centre is compared with every other, which then takes minutes


class Granules:
    """The granule n(x) of every row x of an attribute table: all rows within `radius` of it.

    Rows with identical attributes are one centre, and so give one granule. `bands` maps a
    numeric column to its cut points; with a radius of 0, granules are then equivalence classes.
    A table with more than 100,000 different rows is refused.

    >>> people = pd.DataFrame({"age": [20, 24, 60]}, index=["a", "b", "c"])
    >>> rl.Granules(people, radius=0.15).members("a")
    ['a', 'b']
    """

    def __init__(self, table: pd.DataFrame, radius: float = 0.15, bands: Bands | None = None):
        checks.number("radius", radius, 0)
        self.table, self.radius, self.bands = table, radius, bands or {}
        self.space = Space(self._banded(table))
        self.centres, self.centre_of = self.space.centres, self.space.centre_of
        if len(self.centres) > MAX_CENTRES:
            raise ValueError(
                f"{len(self.centres):,} different rows of attributes are more than the "
                f"{MAX_CENTRES:,} allowed. Round the numeric attributes, or drop a column."
            )
        self.counts = self.space.counts

    def members(self, id_: Any) -> list[Any]:
        """The ids in the granule of `id_`."""
        return self.table.index[self._inside(id_)].tolist()

    def describe(self, id_: Any) -> str:
        """What the members of that granule have in common, in words."""
        return in_common(self.table, self._inside(id_)[None])[0]

    def _inside(self, id_: Any) -> np.ndarray:
        if id_ not in self.table.index:
            raise ValueError(f"Unknown id {id_!r}: it is not in the granules' table.")
        centre = self.centre_of[self.table.index.get_loc(id_)]
        return self._members(self.centres[[centre]])[0, self.centre_of]

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many rows each centre's granule holds."""
        return np.concatenate([near @ self.counts for _, near in self.around(self.centres)])

    @property
    def uncertainty(self) -> float:
        """Neighbourhood entropy in bits: -log2(|n(x)| / |U|), averaged over x."""
        return float(np.log2(len(self.table) / self.sizes[self.centre_of]).mean())

    def near(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Which points of `b` are within the radius of each point of `a`."""
        reach = self.radius + TOLERANCE if self.radius else 0
        return self.space.distances(a, b) <= reach

    def locate(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The distinct points of any table, and which of them each row is."""
        return self.space.points(self._banded(table))

    def around(
        self, points: np.ndarray, width: int = 0, exact: bool = False
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Blocks of `points`, each with the centres that are near them, or exactly there.

        `width` is the row length of what the caller will make from a block.
        """
        for block in blocks(len(points), max(width, len(self.centres))):
            if exact:
                yield block, self.space.distances(points[block], self.centres) == 0
            else:
                yield block, self._members(points[block])

    def _members(self, points: np.ndarray) -> np.ndarray:
        return self.near(points, self.centres)

    def _banded(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.copy(deep=False)
        for name, cuts in self.bands.items():
            values = table[name].to_numpy(float, na_value=np.nan)
            bins = np.where(np.isnan(values), -1, np.digitize(values, cuts))
            table[name] = pd.Categorical.from_codes(bins, range(len(cuts) + 1))
        return table

    def __repr__(self) -> str:
        return (
            f"{len(self.centres):,} granules of radius {self.radius:g} on {len(self.table):,} rows"
        )


def describe(table: pd.DataFrame, weights: np.ndarray, over: float = 0.5) -> list[list[str]]:
    """For each granule, phrases that are true of `over` this share of its weight.

    `weights` has a row per granule, which adds up to 1 at most, and a column per row of `table`.
    """
    flags = set(attributes.flags(table))
    numbers = set(attributes.numbers(table))
    granule, member = weights.nonzero()
    weight = weights[granule, member]
    phrases: list[list[str]] = [[] for _ in weights]
    for name, column in table.items():
        codes, levels = pd.factorize(column.values, sort=name in numbers)
        values = levels.tolist()
        if not values:
            continue
        # Each granule's weight on each value. A gap has the code -1, so it comes first and is cut.
        width = len(values) + 1
        held = np.bincount(granule * width + codes[member] + 1, weight, len(weights) * width)
        held = held.reshape(-1, width)[:, 1:]
        if name in numbers:
            for at, low, high in _ranges(held, over):
                ends = dict.fromkeys(f"{values[end]:.10g}" for end in (low, high))
                phrases[at].append(f"{name} {' to '.join(ends)}")
            continue
        for at, code in np.argwhere(held > over + TOLERANCE).tolist():
            if name not in flags:
                phrases[at].append(f"{name} {values[code]}")
            elif values[code]:
                phrases[at].append(str(name))
    return phrases


def _ranges(held: np.ndarray, over: float) -> list[list[int]]:
    """Each row that has enough weight, and the narrowest middle range of columns that holds it."""
    spare = (held.sum(axis=1, keepdims=True) - over) / 2 - TOLERANCE  # to leave out at each end
    low = np.argmax(held.cumsum(axis=1) > spare, axis=1)
    from_top = np.argmax(held[:, ::-1].cumsum(axis=1) > spare, axis=1)
    ranges = np.column_stack([np.arange(len(held)), low, held.shape[1] - 1 - from_top])
    return ranges[spare[:, 0] > 0].tolist()


def in_common(table: pd.DataFrame, members: np.ndarray) -> list[str]:
    """What is true of all the rows of `table` that each row of `members` marks."""
    weights = members / members.sum(axis=1, keepdims=True)
    everyone = 1 - 0.5 / len(table)  # any one member weighs more than this leaves out
    return [", ".join(each) or "no shared attribute" for each in describe(table, weights, everyone)]


def approximations(
    granules: Granules, mapping: Any, target: Any, beta: float = 0.5, alpha: float = 0
) -> pd.DataFrame:
    """For every x, how R(n(x)), all that its granule is mapped to, stands to a set of items Y.

    `mapping` is a boolean matrix with a row per x, and `target` marks its columns that are in Y.
    The result has the `share` of Y that R(n(x)) holds, and a boolean column for each of:

    - `lower`, the positive region: R(n(x)) is inside Y.
    - `upper`: R(n(x)) meets Y.
    - `boundary` and `negative`: in the upper but not the lower; outside the upper.
    - `parametric_lower` and `parametric_upper`: the share is at least `beta`; above `alpha`.

    The identity as `mapping` gives the approximations on one universe, and a radius of 0 gives
    the classical ones.

    >>> granules = rl.Granules(pd.DataFrame({"age": [20, 24, 60]}))
    >>> rl.approximations(granules, [[1, 0], [0, 1], [0, 1]], [False, True])["lower"].tolist()
    [False, False, True]
    """
    checks.number("beta", beta, 0, 1)
    checks.number("alpha", alpha, 0, beta)
    mapping, target = csr_array(mapping), np.asarray(target)
    if target.dtype != bool or mapping.shape != (len(granules.table), len(target)):
        raise ValueError(
            f"mapping needs {len(granules.table)} rows, and target one True or False per column."
        )
    by_centre = granules.space.pool @ mapping
    sides = np.column_stack([target, ~target]).astype(int)
    counts = np.empty((len(granules.centres), 2))
    for block, near in granules.around(granules.centres, len(target)):
        image = csr_array(near) @ by_centre > 0
        counts[block] = image @ sides
    inside, outside = counts[granules.centre_of].T
    share = inside / max(1, target.sum())
    return pd.DataFrame(
        {
            "share": share,
            "lower": outside == 0,
            "upper": inside > 0,
            "boundary": (inside > 0) & (outside > 0),
            "negative": inside == 0,
            "parametric_lower": share >= beta - TOLERANCE,
            "parametric_upper": share > alpha + TOLERANCE,
        },
        index=granules.table.index,
    )
