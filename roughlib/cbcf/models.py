"""User-based collaborative filtering (UBCF), and its covering-based form (CBCF)."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.cbcf.decision_classes import Key, TopAttributes, TopRated
from roughlib.cbcf.neighbourhood import Neighbourhood
from roughlib.cbcf.reduction import Reduct, Redundant, bitsets, kept_by, reduce
from roughlib.cbcf.similarity import RowFunction, checked_call
from roughlib.compiling import rows_of
from roughlib.data import attributes
from roughlib.data.dataset import Dataset
from roughlib.matrices import with_values
from roughlib.model import default_hit, user_blocks
from roughlib.own_functions import answers_of
from roughlib.parallel import blocks, parallel_map


@dataclass(eq=False)
class UBCF(Neighbourhood):
    """User-based collaborative filtering, by default as in the CBCF paper.

    The prediction is `mean(u) + sum(sim * (rating - mean(v))) / sum(|sim|)`, over those of the `k`
    most similar other users `v` who rated the item. `sim` is Pearson's over co-rated items,
    centred on each user's whole mean, and 0 where undefined. It ties at nine decimals, and the
    lower id wins. A user with no ratings has the mean of all ratings.

    - `per_item`: choose `k` among each item's raters, as most libraries do.
    - `significance`: multiply `sim` by `min(co-rated items / significance, 1)`.
    - `similarity`: "pearson", "cosine" (of whole rows, unrated being 0), or `f(data, rows)`, which
      gives each of those rows of `data.matrix` a number for every user.
    - `prune`: `g(data, rows)`, which gives booleans of that shape: who may be a neighbour.
    - `clip`: keep predictions within the scale. Lists rank on unclipped scores.
    - `signed`: divide by `sum(sim)` instead.
    - `fallback`: where the divisor is 0, predict the user's "mean", or "skip": NaN.
    - `n_jobs`: how many blocks of users joblib works on at once.

    `per_item=True` and `significance=50` each predict far better than the defaults.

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

    - `threshold`: the lowest relevant rating; by default the middle of the scale.
    - `decision_class`: by default `TopAttributes(2)` where items have yes/no attributes, or else
      `TopRated(50)`. Your own `h(data, rows)` gives each row a boolean for every item.
    - `reduct`: Definition 3, 4 or 5, or your own `f(K, others)` like `definitions.cbcf.immured`, as
      in `rl.reduct`. It is asked about a user's covering once, when their candidates are first
      needed. The time for all users grows with the cube of their number.
    - `keep_empty`: users whose set is empty stay candidates.

    The other settings are `UBCF`'s. Learns `threshold_`, `decision_class_`, and by user
    `candidate_counts_` and `class_sizes_`.

    >>> model = rl.CBCF(k=3, threshold=3).fit(rl.load_toy())
    >>> model.predict(pd.DataFrame({"user": "active", "item": [7, 8]})).round(3)
    array([3.284, 2.588])
    >>> model = rl.CBCF(reduct=lambda K, others: len(K) < 4).fit(rl.load_toy())
    >>> model.candidates("active").tolist()
    ['U1', 'U3']
    """

    threshold: float | None = None
    decision_class: TopAttributes | TopRated | RowFunction | None = None
    clip: bool = True
    _: KW_ONLY
    reduct: int | Redundant = 4
    keep_empty: bool = False

    def class_of(self, user: Any) -> pd.Index:
        """The ids of the items in the user's decision class."""
        (row,) = self.data_.user_rows([user])
        return self.data_.items.index[self._items(self.keys_[row])]

    def covering(self, user: Any) -> dict[Any, set]:
        """Each other user's relevant items inside this user's decision class, even if none."""
        (row,) = self.data_.user_rows([user])
        named = zip(self.data_.users.index, self._sets(self.keys_[row]))
        return {name: set(members) for name, members in named if name != user}

    @cached_property
    def class_sizes_(self) -> pd.Series:
        """How many items each user's decision class holds."""
        sizes = {key: len(self._items(key)) for key in set(self.keys_)}
        return pd.Series([sizes[key] for key in self.keys_], self.data_.users.index, name="items")

    def _check(self) -> None:
        super()._check()
        if not callable(self.reduct):
            checks.whole("reduct, if not a function,", self.reduct, 3, 5)
        checks.flag("keep_empty", self.keep_empty)
        if self.threshold is not None:
            checks.number("threshold", self.threshold)
        given = self.decision_class
        is_known = isinstance(given, TopAttributes | TopRated | None)
        if isinstance(given, type) or not (is_known or callable(given)):
            raise ValueError(
                "decision_class must be rl.TopAttributes(l), rl.TopRated(n) or a function of "
                f"(data, rows), not {given!r}."
            )

    def _learn(self, data: Dataset) -> None:
        super()._learn(data)
        self.flags_ = attributes.flags(data.items).to_numpy(bool, na_value=False)
        genres = self.flags_.shape[1]
        usual = TopAttributes(min(2, genres)) if genres else TopRated(50)
        self.decision_class_: Any = self.decision_class or usual
        self.threshold_ = default_hit(data) if self.threshold is None else self.threshold
        is_relevant = data.matrix.data >= self.threshold_
        self.relevant_ = (with_values(data.matrix, is_relevant) > 0).T.tocsr()
        self.relevant_by_item_ = rows_of(self.relevant_)

        rows = np.arange(data.shape[0])
        self.keys_: list[Key] = []
        for block in user_blocks(data, len(rows)):
            self.keys_ += self._keys(data, rows[block])
        if callable(self.reduct):
            self.answers_ = answers_of(self.reduct, self.relevant_by_item_, data.items.index)
            self._admit_by(self.reduct, 0, self.keys_[0])  # so that `fit` refuses a bad function
            return
        sharing: dict[Key, list[int]] = {}  # one reduction serves all who share a class
        for row, key in enumerate(self.keys_):
            sharing.setdefault(key, []).append(row)
        keys = list(sharing)
        reducts = parallel_map(
            lambda key: self._reduce(key, sharing[key]), keys, self.n_jobs, "Reducing"
        )
        self.reducts_ = dict(zip(keys, reducts))

    def _has_shortcut(self) -> bool:
        return super()._has_shortcut() and not callable(self.decision_class)

    def _keys(self, data: Dataset, rows: np.ndarray) -> list[Key]:
        """What fixes each of these users' decision classes."""
        if callable(self.decision_class_):
            own = checked_call(
                "decision_class", self.decision_class_, data, rows, data.items.index, bool
            )
            return [tuple(np.flatnonzero(items).tolist()) for items in own]
        part = data.matrix[rows].tocoo()
        columns = np.flatnonzero(np.bincount(part.col))
        ratings = np.full((len(rows), len(columns)), -np.inf)
        ratings[part.row, np.searchsorted(columns, part.col)] = part.data
        return self.decision_class_._keys(ratings, columns, self.flags_, self.threshold_)

    def _items(self, key: Key) -> np.ndarray:
        if callable(self.decision_class_):
            return np.array(key, int)
        return self.decision_class_._items(key, self.flags_)

    def _reduce(self, key: Key, active: list[int]) -> Reduct:
        bits = bitsets(self.relevant_by_item_, self._items(key))
        return reduce(bits, cast(int, self.reduct), active, self.keep_empty)

    def _sets(self, key: Key) -> list[frozenset]:
        """Equation 6: every user's relevant items inside this class, by id."""
        items = self._items(key)
        inside = self.relevant_[items].T.tocsr()
        ids = self.profiles_.data.items.index[items[inside.indices]].tolist()
        return [frozenset(ids[start:end]) for start, end in pairwise(inside.indptr.tolist())]

    def _admit(self, row: int, key: Key) -> np.ndarray:
        """A user's candidates in this class. The controls put other users in their place."""
        if callable(self.reduct):
            return self._admit_by(self.reduct, row, key)
        is_own = key == self.keys_[row]
        reduct = self.reducts_[key] if is_own else self._reduce(key, [row])
        return reduct.candidates(row, self.data_.shape[0])

    def _admit_by(self, redundant: Redundant, row: int, key: Key) -> np.ndarray:
        """Any one set may sway a function. So only users with one class and set share answers."""
        items = self._items(key)
        bits = bitsets(self.relevant_by_item_, items)
        question = items.tobytes(), bits[row].tobytes()
        if question not in self.answers_:
            sets = self._sets(key)
            kept = kept_by(redundant, sets[:row] + sets[row + 1 :])
            self.answers_[question] = np.array([K in kept for K in sets])
        mask = self.answers_[question].copy()
        mask[~bits.any(axis=1)] = self.keep_empty
        mask[row] = False
        return mask

    def _eligible(self, rows: np.ndarray) -> np.ndarray:
        eligible = super()._eligible(rows)
        for mask, row in zip(eligible, rows.tolist()):
            mask &= self._admit(row, self.keys_[row])
        return eligible

    def _eligible_without(self, row: int, out: np.ndarray) -> np.ndarray:
        columns, ratings = self.profiles_.ratings(row)
        keys = []
        for block in blocks(len(out), len(ratings)):
            rest = np.where(out[block, None] == np.arange(len(ratings)), -np.inf, ratings)
            keys += self.decision_class_._keys(rest, columns, self.flags_, self.threshold_)
        masks = {key: self._admit(row, key) for key in set(keys)}
        return np.array([masks[key] for key in keys])
