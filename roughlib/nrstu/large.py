"""Step 1 of the paper's Algorithm 1: the granules that are large enough for a rule."""

from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from roughlib.data import attributes
from roughlib.model import TOLERANCE
from roughlib.nrstu.granules import MAX_CENTRES, Granules, in_common
from roughlib.nrstu.space import ANY, GAP
from roughlib.parallel import blocks

NO_RULE = -1.0


class LargeGranules:
    """One `side` of the rules, "user" or "item": its granules that have the support.

    With `subsets`, a centre is `ANY` in the attributes that it leaves out.
    """

    def __init__(self, side: str, granules: Granules, support: float, subsets: bool) -> None:
        self.side = side
        self.granules = granules
        self.support = support
        self.subsets = subsets
        if subsets and granules.space.names:
            self.centres = self._partial_centres()
        else:
            self.centres = self._large(granules.centres)
        self.sizes = granules.sizes_around(self.centres)
        self.supports = self.sizes / len(granules.table)

    def __len__(self) -> int:
        return len(self.centres)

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
        granules = self.granules
        _, first_rows = np.unique(granules.centre_of, return_index=True)
        rows = np.zeros(len(self), int)
        for block, there in granules.walk(self.centres, exact=True):
            rows[block] = first_rows[there.argmax(axis=1)]
        names = pd.DataFrame({self.side: granules.table.index[rows]})
        if self.subsets:
            used = [compress(granules.space.names, centre != ANY) for centre in self.centres]
            names[f"{self.side}_attributes"] = [", ".join(map(str, each)) for each in used]
        return names

    def in_words(self, rules: pd.DataFrame) -> list[tuple[np.ndarray, str]]:
        """For each rule, the rows that are in its granule, and what they have in common."""
        granules = self.granules
        places = {name: at for at, name in enumerate(self.names.itertuples(False, None))}
        named = list(rules[self.names.columns].itertuples(False, None))
        distinct = list(set(named))
        for name in distinct:
            if name not in places:
                raise ValueError(f"No rule of this model is about the {self.side} {name[0]!r}.")
        centres = self.centres[[places[name] for name in distinct]]
        said = {}
        for block, near in granules.walk(centres, len(granules.table)):
            members = near[:, granules.centre_of]
            words = in_common(granules.table, members)
            for name, inside, shared in zip(distinct[block], members, words):
                said[name] = np.flatnonzero(inside), shared
        return [said[name] for name in named]

    def _large(self, centres: np.ndarray) -> np.ndarray:
        supports = self.granules.sizes_around(centres) / len(self.granules.table)
        return centres[supports >= self.support - TOLERANCE]

    def _partial_centres(self) -> np.ndarray:
        """The large granules that some of a row's attributes describe, as in Apriori.

        One more attribute can only shrink a granule, so only large ones are given another.
        """
        granules = self.granules
        singles = self._large(self._singles())
        has_single = granules.space.distances(singles, granules.centres) == 0
        found = [singles]
        centres = singles
        while len(centres):
            longer = []
            for block, there in granules.walk(centres, len(singles), exact=True):
                occurs = there.astype(float) @ has_single.T > 0  # some row has both
                later = _last(centres[block])[:, None] < _last(singles)  # each subset once
                old, new = (occurs & later).nonzero()
                joined = np.minimum(centres[block][old], singles[new])  # ANY is the largest
                longer.append(self._large(joined))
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
        space = self.granules.space
        flags = attributes.flags(space.table).columns
        singles = []
        for column, name in enumerate(space.names):
            values = np.unique(self.granules.centres[:, column])
            if name in flags:
                values = values[values == space.levels[name].get(True)]
            for value in values[values != GAP]:
                single = np.full(len(space.names), ANY)
                single[column] = value
                singles.append(single)
        return np.reshape(singles, (-1, len(space.names)))


def _last(centres: np.ndarray) -> np.ndarray:
    """The last column that each centre states."""
    return np.where(centres == ANY, 0, np.arange(centres.shape[1])).max(axis=1)
