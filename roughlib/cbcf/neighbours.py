"""User-based collaborative filtering (UBCF), and its covering-based form (CBCF)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.cbcf.covering import NOBODY, TopAttributes, TopRated, middle, survivors, yes_no
from roughlib.cbcf.prediction import Neighbourhood
from roughlib.cbcf.similarity import with_values
from roughlib.data.dataset import Dataset
from roughlib.parallel import blocks, spread


@dataclass(eq=False)
class UBCF(Neighbourhood):
    """User-based collaborative filtering, by default as in the CBCF paper.

    The similarity of two users is Pearson's over their co-rated items, centred on each user's
    mean over all their ratings, and 0 where it is undefined. The neighbours are the `k` most
    similar other users; similarities equal to nine decimals tie, and the lower id wins. The
    prediction is `mean(u) + sum(sim * (rating - mean(v))) / sum(|sim|)` over the neighbours `v`
    who rated the item. A user with no ratings has the mean of all ratings.

    - `per_item`: choose the neighbours for each item among its raters, as most libraries do.
    - `clip`: keep predictions within the observed scale. Lists rank on unclipped scores.
    - `significance`: multiply similarities by `min(co-rated items, significance) / significance`.
    - `signed`: divide by the sum of the similarities, not of their absolute values.
    - `fallback`: where that divisor is 0, as when no neighbour rated the item, "mean" predicts
      the user's mean. "skip" predicts NaN, and errors and lists leave the item out.
    - `n_jobs`: how many blocks of users joblib works on at once.

    On unseen ratings, `per_item=True` and `significance=50` each predict far better than the
    defaults.

    >>> model = rl.UBCF(k=3).fit(rl.load_toy())
    >>> model.neighbours("active").round(3).to_dict()
    {'U2': 0.886, 'U1': 0.809, 'U3': 0.452}
    """

    per_item: bool = False
    clip: bool = True


@dataclass(eq=False)
class CBCF(Neighbourhood):
    """Covering-based collaborative filtering: `UBCF` among the users whom a reduction keeps.

    Each other user has a set: their relevant items inside the active user's decision class.
    The candidates are those whose set is neither empty nor a proper subset of another's. With no
    candidate, every prediction is the fallback.

    - `threshold`: the lowest relevant rating. The default is the middle of the observed scale.
    - `decision_class`: the default is `TopAttributes(2)` where items have yes/no attributes, and
      `TopRated(50)` otherwise.
    - `keep_empty`: users whose set is empty stay candidates.

    The other settings are those of `UBCF`; `per_item=True` and `significance=50` predict better
    here too. Learns `threshold_`, `decision_class_`, and by user `candidate_counts_` and
    `class_sizes_`.

    >>> model = rl.CBCF(k=3, threshold=3).fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": "active", "item": [7, 8]})).round(3)
    array([3.284, 2.588])
    """

    threshold: float | None = None
    decision_class: TopAttributes | TopRated | None = None
    clip: bool = True
    keep_empty: bool = field(default=False, kw_only=True)

    def class_of(self, user: Any) -> pd.Index:
        """The ids of the items in the user's decision class."""
        description = self.classes_[self.data_.user_rows([user])[0]]
        return self.data_.items.index[self.decision_class_._items(description, self.flags_)]

    def covering(self, user: Any) -> dict[Any, set]:
        """Each other user's relevant items inside this user's decision class, even if none."""
        items = self.class_of(user)
        sets = self.relevant_[:, self.data_.item_columns(items)].tocsr()
        members = np.split(items.to_numpy()[sets.indices], sets.indptr[1:-1])
        named = zip(self.data_.users.index, members)
        return {name: set(each.tolist()) for name, each in named if name != user}

    def _check(self) -> None:
        super()._check()
        checks.flag("keep_empty", self.keep_empty)
        if self.threshold is not None:
            checks.number("threshold", self.threshold)
        if not isinstance(self.decision_class, TopAttributes | TopRated | None):
            raise ValueError(
                "decision_class must be rl.TopAttributes(l) or rl.TopRated(n), "
                f"not {self.decision_class!r}."
            )

    def _learn(self, data: Dataset) -> None:
        matrix, flags = data.matrix, yes_no(data.items)
        usual = TopAttributes(min(2, flags.shape[1])) if flags.size else TopRated(50)
        self.flags_, self.decision_class_ = flags, self.decision_class or usual
        self.threshold_ = middle(data) if self.threshold is None else self.threshold
        relevant = with_values(matrix, (matrix.data >= self.threshold_).astype(np.uint64))
        self.relevant_ = relevant.tocsc()
        self.relevant_.eliminate_zeros()

        self.classes_ = []
        for block in blocks(data.shape[0], 1, 128):
            part = matrix[block].tocoo()
            columns, column = np.unique(part.col, return_inverse=True)
            ratings = np.full((part.shape[0], len(columns)), np.nan)
            ratings[part.row, column] = part.data
            self.classes_ += self._describe(ratings, columns)
        distinct: dict[
            tuple[int, ...], list[int]
        ] = {}  # one reduction serves all who share a class
        for row, each in enumerate(self.classes_):
            distinct.setdefault(each, []).append(row)
        tasks = list(distinct.items())
        reducts = spread(lambda task: self._reduce(*task), tasks, self.n_jobs, "Reducing")
        self.reducts_ = dict(zip(distinct, reducts))

        super()._learn(data)
        sizes = {each: len(self.decision_class_._items(each, flags)) for each in distinct}
        self.class_sizes_ = pd.Series(map(sizes.get, self.classes_), data.users.index, name="items")
        self.candidate_counts_[:] = [
            len(_reduct_for(row, *self.reducts_[each])) for row, each in enumerate(self.classes_)
        ]

    def _describe(self, ratings: np.ndarray, columns: np.ndarray) -> list[tuple[int, ...]]:
        return self.decision_class_._describe(ratings, columns, self.flags_, self.threshold_)

    def _reduce(self, description: tuple[int, ...], active: Any) -> tuple[np.ndarray, np.ndarray]:
        items = self.decision_class_._items(description, self.flags_)
        return survivors(self.relevant_[:, items], active, self.keep_empty)

    def _admit(self, row: int, reduct: np.ndarray) -> np.ndarray:
        """A user's candidates, given the reduct. The controls put other users in its place."""
        return reduct

    def _mask(self, rows: Sequence[int], reducts: Sequence[tuple]) -> np.ndarray:
        eligible = np.zeros((len(rows), self.data_.shape[0]), bool)
        for mask, row, each in zip(eligible, rows, reducts):
            mask[self._admit(row, _reduct_for(row, *each))] = True
        return eligible

    def _eligible(self, rows: np.ndarray) -> np.ndarray:
        return self._mask(rows.tolist(), [self.reducts_[self.classes_[row]] for row in rows])

    def _eligible_without(self, row: int, known: dict) -> np.ndarray:
        columns, values = self._ratings(row)
        classes, place = [], np.arange(len(values))
        for block in blocks(len(values), len(values)):
            classes += self._describe(
                np.where(place[block, None] == place, np.nan, values), columns
            )
        number = {each: i for i, each in enumerate(dict.fromkeys(classes))}
        if isinstance(self.decision_class_, TopRated):  # nearly every class is the user's alone
            reducts = [self._reduce(each, [row]) for each in number]
        else:
            everyone = np.arange(self.data_.shape[0])
            known.update(
                {each: self._reduce(each, everyone) for each in number if each not in known}
            )
            reducts = [known[each] for each in number]
        return self._mask([row] * len(number), reducts)[[number[each] for each in classes]]


def _reduct_for(row: int, kept: np.ndarray, superset: np.ndarray) -> np.ndarray:
    """The reduct of everyone but the active user, from what `survivors` gives."""
    return kept[((superset == NOBODY) | (superset == row)) & (kept != row)]
