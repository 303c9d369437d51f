"""Step 1 of the paper's Algorithm 1: the granules that are large enough for a rule."""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from roughlib.data import attributes
from roughlib.model import TOLERANCE
from roughlib.nrstu.granules import MAX_CENTRES, Granules, describer
from roughlib.nrstu.space import ANY, GAP
from roughlib.parallel import blocks

NO_RULE = -1.0


class LargeGranules:
    """One `side` of the rules, "user" or "item": its granules that have the support.

    With `subsets`, a centre is `ANY` in the attributes that it leaves out.
    """

    def __init__(self, side: str, granules: Granules, support: float, subsets: bool) -> None:
        self.side, self.granules, self.support, self.subsets = side, granules, support, subsets
        partial = subsets and granules.space.names
        self.centres = self._partial_centres() if partial else self._large(granules.centres)
        self.sizes = self._sizes(self.centres)
        self.supports = self.sizes / len(granules.table)

    def __len__(self) -> int:
        return len(self.centres)

    def walk(
        self, centres: np.ndarray, width: int = 0, exact: bool = False
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Blocks of `centres`, each with the training points that are near, or exactly there."""
        granules, points = self.granules, self.granules.centres
        for block in blocks(len(centres), max(width, len(points))):
            if exact:
                yield block, granules.space.distances(centres[block], points) == 0
            else:
                yield block, granules.near(centres[block], points)

    def best(self, points: np.ndarray, confidences: np.ndarray) -> np.ndarray:
        """From a row per granule to a row per point: the best of the granules that hold it."""
        best = np.full((len(points), confidences.shape[1]), NO_RULE)
        useful = np.flatnonzero((confidences != NO_RULE).any(axis=1))
        for block in blocks(len(useful), len(points)):
            near = self.granules.near(self.centres[useful[block]], points)
            for granule, inside in zip(useful[block], near):
                best[inside] = np.maximum(best[inside], confidences[granule])
        return best

    @cached_property
    def names(self) -> pd.DataFrame:
        """A row per granule: the first id at its centre, and the attributes that it uses."""
        granules, points = self.granules, np.zeros(len(self), int)
        for block, there in self.walk(self.centres, exact=True):
            points[block] = there.argmax(axis=1)
        first = np.unique(granules.centre_of, return_index=True)[1]
        names = pd.DataFrame({self.side: granules.table.index[first[points]]})
        if self.subsets:
            used = [compress(granules.space.names, centre != ANY) for centre in self.centres]
            names[f"{self.side}_attributes"] = [", ".join(map(str, each)) for each in used]
        return names

    def in_words(self, rules: pd.DataFrame) -> list[tuple[np.ndarray, str]]:
        """For each rule, the rows that are in its granule, and what they have in common."""
        places = {name: at for at, name in enumerate(self.names.itertuples(False, None))}
        named = list(rules[self.names.columns].itertuples(False, None))
        if unknown := set(named) - set(places):
            raise ValueError(
                f"No rule of this model is about the {self.side} {unknown.pop()[0]!r}."
            )
        distinct, said = list(set(named)), {}
        describe = describer(self.granules.table)
        for block, near in self.walk(self.centres[[places[name] for name in distinct]]):
            for name, points in zip(distinct[block], near):
                rows = np.flatnonzero(points[self.granules.centre_of])
                said[name] = rows, describe(rows)
        return [said[name] for name in named]

    def _sizes(self, centres: np.ndarray) -> np.ndarray:
        sizes = np.zeros(len(centres), int)
        for block, near in self.walk(centres):
            sizes[block] = near @ self.granules.counts
        return sizes

    def _large(self, centres: np.ndarray) -> np.ndarray:
        return centres[self._sizes(centres) / len(self.granules.table) >= self.support - TOLERANCE]

    def _partial_centres(self) -> np.ndarray:
        """The large granules that some of a row's attributes describe, as in Apriori.

        One more attribute can only shrink a granule, so only large ones are given another.
        """
        singles = self._large(self._singles())
        has = self.granules.space.distances(singles, self.granules.centres) == 0
        found, centres = [singles], singles
        while len(centres):
            longer = []
            for block, there in self.walk(centres, len(singles), exact=True):
                occurs = there.astype(float) @ has.T > 0
                later = _last(centres[block])[:, None] < _last(singles)  # each subset once
                old, new = (occurs & later).nonzero()
                longer.append(self._large(np.minimum(centres[block][old], singles[new])))
                if sum(map(len, found + longer)) > MAX_CENTRES:
                    raise ValueError(
                        f"The {self.side}s' attributes describe more than {MAX_CENTRES:,} "
                        f"granules. Raise {self.side}_support, or drop a column."
                    )
            centres = np.vstack(longer)
            found.append(centres)
        return np.vstack(found)

    def _singles(self) -> np.ndarray:
        """The centres that state one attribute. None states a gap, or that a flag is absent."""
        space, singles = self.granules.space, []
        flags = set(attributes.flags(space.table))
        for column, name in enumerate(space.names):
            for value in np.unique(self.granules.centres[:, column]):
                gap = np.isnan(value) if name in space.spans else value == GAP
                if not gap and (name not in flags or value == space.levels[name].get(True)):
                    singles.append(np.where(np.arange(len(space.names)) == column, value, ANY))
        return np.reshape(singles, (-1, len(space.names)))


def _last(centres: np.ndarray) -> np.ndarray:
    """The last column that each centre states."""
    return np.where(centres == ANY, 0, np.arange(centres.shape[1])).max(axis=1)
