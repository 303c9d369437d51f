"""Step 1 of the paper's Algorithm 1: the granules that are large enough for a rule."""

from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from roughlib.data import attributes
from roughlib.model import TOLERANCE
from roughlib.nrstu.granules import MAX_CENTRES, Granules, in_common
from roughlib.nrstu.space import ANY, GAP, pooling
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
        self.sizes = self._sizes(self.centres)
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
        rows = np.zeros(len(self), int)
        for block, there in granules.around(self.centres, exact=True):
            rows[block] = granules.space.first_rows[there.argmax(axis=1)]
        names = pd.DataFrame({self.side: granules.table.index[rows]})
        if self.subsets:
            used = [compress(granules.space.names, centre != ANY) for centre in self.centres]
            names[f"{self.side}_attributes"] = [", ".join(map(str, each)) for each in used]
        return names

    def members(self) -> list[frozenset]:
        """The ids in each granule."""
        granules = self.granules
        masks = (mask for _, near in granules.around(self.centres) for mask in near)
        return [frozenset(granules.table.index[mask[granules.centre_of]]) for mask in masks]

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
        for block, near in granules.around(centres, len(granules.table)):
            members = near[:, granules.centre_of]
            words = in_common(granules.table, members)
            for name, inside, shared in zip(distinct[block], members, words):
                said[name] = np.flatnonzero(inside), shared
        return [said[name] for name in named]

    def _sizes(self, centres: np.ndarray) -> np.ndarray:
        sizes = np.zeros(len(centres), int)
        for block, near in self.granules.around(centres):
            sizes[block] = near @ self.granules.counts
        return sizes

    def _large(self, centres: np.ndarray) -> np.ndarray:
        supports = self._sizes(centres) / len(self.granules.table)
        return centres[supports >= self.support - TOLERANCE]

    def _partial_centres(self) -> np.ndarray:
        """The large granules that some of a row's attributes describe, as in Apriori.

        One more attribute can only shrink a granule, so only large ones are given another.
        """
        space, points = self.granules.space, self.granules.centres
        flags = attributes.flags(space.table).columns
        centres = np.full((1, len(space.names)), ANY)
        for column, name in enumerate(space.names):
            # A centre states no gap, and no absent flag.
            values, value_of = np.unique(points[:, column], return_inverse=True)
            stated = values == 1 if name in flags else values != GAP
            found = [centres]
            for block, there in self.granules.around(centres, exact=True):
                occurs = pooling(value_of)[stated] @ there.T  # some row at the centre has the value
                value, centre = occurs.nonzero()
                longer = centres[block][centre]
                longer[:, column] = values[stated][value]
                found.append(self._large(longer))
                if sum(map(len, found)) > MAX_CENTRES:
                    raise ValueError(
                        f"The {self.side}s' attributes describe more than {MAX_CENTRES:,} "
                        f"granules. Raise {self.side}_support, or drop a column."
                    )
            centres = np.vstack(found)
        return centres[1:]  # the first states nothing
