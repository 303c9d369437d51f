"""Preference rules between user granules and item granules: NRSTU, and its forerunner RSTU."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.dataset import Dataset
from roughlib.model import TOLERANCE, Model, among, known_rows
from roughlib.nrstu.baseline import mapping
from roughlib.nrstu.granules import Bands, Granules
from roughlib.parallel import blocks

MAX_PAIRS = 50_000_000  # user granules times item granules: 800 MB of confidences
NO_RULE = -1.0
READINGS = {"union": "between them", "mean": "on average", "centre": "judging by the centre"}
AGE_GROUPS = (18, 25, 35, 45, 50, 56)  # those of MovieLens 1M
DECADES = tuple(range(1800, 2101, 10))


class _Side:
    """One side of the rules: the granules of the users, or of the items, that have the support."""

    def __init__(self, granules: Granules, support: float) -> None:
        supports = granules.sizes / len(granules.table)
        self.granules, self.chosen = granules, np.flatnonzero(supports >= support - TOLERANCE)
        self.sizes, self.supports = granules.sizes[self.chosen], supports[self.chosen]
        first = np.unique(granules.centre_of, return_index=True)[1]
        self.ids = granules.table.index[first[self.chosen]]

    def __len__(self) -> int:
        return len(self.chosen)

    def best(self, points: np.ndarray, confidences: np.ndarray) -> np.ndarray:
        """From a row per granule to a row per point: the best of the granules that hold it."""
        best = np.full((len(points), confidences.shape[1]), NO_RULE)
        useful = np.flatnonzero((confidences != NO_RULE).any(axis=1))
        for block in blocks(len(useful), len(points)):
            near = self.granules.near(self.granules.centres[self.chosen[useful[block]]], points)
            for granule, inside in zip(useful[block], near):
                best[inside] = np.maximum(best[inside], confidences[granule])
        return best


@dataclass(eq=False, repr=False)
class _Miner(Model):
    """Algorithms 1 and 2 of the NRSTU paper, for any kind of granule."""

    _: KW_ONLY
    user_support: float = 0.02
    item_support: float = 0.02
    confidence: float = 0.5
    mapping: str = "like"
    regularization: float = 5
    reading: str = "union"
    veto: bool = False

    def _granules(self, table: pd.DataFrame) -> Granules:
        raise NotImplementedError

    def _check(self) -> None:
        for name in ("user_support", "item_support", "confidence"):
            checks.number(name, getattr(self, name), 0, 1)
        checks.choice("mapping", self.mapping, ("like", "rated"))
        checks.choice("reading", self.reading, READINGS)
        checks.flag("veto", self.veto)

    def _learn(self, data: Dataset) -> None:
        if data.users.empty and data.items.empty:
            raise ValueError("Rules need attributes: give the Dataset a users or an items table.")
        self.user_granules_ = self._granules(data.users)
        self.item_granules_ = self._granules(data.items)
        self._users = _Side(self.user_granules_, self.user_support)
        self._items = _Side(self.item_granules_, self.item_support)
        if len(self._users) * len(self._items) > MAX_PAIRS:
            raise ValueError(
                f"{len(self._users):,} user granules and {len(self._items):,} item granules "
                f"make more than {MAX_PAIRS:,} possible rules. Raise the supports, or round the "
                "numeric attributes so that more users and items are identical."
            )
        self._rated = mapping(data, "rated")
        positive = mapping(data, self.mapping, self.regularization)
        self._confidences = {True: self._confidence(positive)}
        if self.mapping == "like":
            self._confidences[False] = self._confidence(self._rated > positive)

    def _confidence(self, mapped: csr_array) -> np.ndarray:
        """The confidence of n(x) => n(y), with a row per n(x) and a column per n(y)."""
        users, items = self.user_granules_, self.item_granules_
        by_centre = users.pooled(mapped)
        reached = np.empty((len(self._users), len(self._items)))
        for block, near in users.walk(self._users.chosen, width=mapped.shape[1]):
            # How far each item counts as part of R(n(x)), from 0 to 1.
            if self.reading == "union":
                reach = csr_array(near) @ by_centre > 0
            elif self.reading == "mean":
                reach = csr_array(near / self._users.sizes[block, None]) @ by_centre
            else:
                reach = (diags_array(1 / users.counts) @ by_centre)[self._users.chosen[block]]
            reach = items.pooled(reach.T).toarray()
            for part, inside in items.walk(self._items.chosen):
                reached[block, part] = (inside @ reach).T
        return reached / self._items.sizes

    def _passing(self, positive: bool, support: float = 0) -> np.ndarray:
        """The confidences of the rules with that much support, and `NO_RULE` everywhere else."""
        if positive not in self._confidences:  # "has rated" gives no negative rules
            return np.broadcast_to(NO_RULE, self._confidences[True].shape)
        confidence = self._confidences[positive]
        passes = confidence >= self.confidence - TOLERANCE
        passes &= np.outer(*(s.supports >= support - TOLERANCE for s in (self._users, self._items)))
        if positive and self.veto and False in self._confidences:
            passes &= confidence > self._confidences[False] + TOLERANCE
        return np.where(passes, confidence, NO_RULE)

    @property
    def rules_(self) -> pd.DataFrame:
        """A row per rule, positive ones first and the most confident first.

        `user` and `item` are ids at the centres of its two granules.
        """
        tables = [
            self._table(positive, *(self._passing(positive) != NO_RULE).nonzero())
            for positive in self._confidences
        ]
        return pd.concat(tables, ignore_index=True)

    def _table(self, positive: bool, x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
        """The rules from the user granules `x` to the item granules `y`, most confident first."""
        columns = {
            "user": self._users.ids[x],
            "user_support": self._users.supports[x],
            "item": self._items.ids[y],
            "item_support": self._items.supports[y],
            "confidence": self._confidences[positive][x, y],
            "positive": positive,
        }
        return pd.DataFrame(columns).sort_values("confidence", ascending=False, kind="stable")

    def sentences(self, rules: pd.DataFrame) -> list[str]:
        """Rows of `rules_` in words, each with the two most rated items of its granule."""
        data, users, items, said = self.data_, self.user_granules_, self.item_granules_, []
        ratings = pd.Series(np.bincount(data.columns, minlength=data.shape[1]), data.items.index)
        for rule in rules.itertuples():
            verb = "like" if rule.positive else "dislike"
            members = ratings.loc[items.members(rule.item)]
            examples = " and ".join(map(str, data.titles.loc[members.nlargest(2).index]))
            said.append(
                f"{len(users.members(rule.user)):,} users ({users.describe(rule.user)}) "
                f"{'have rated' if self.mapping == 'rated' else verb}, {READINGS[self.reading]}, "
                f"{rule.confidence:.0%} of {len(members):,} items ({items.describe(rule.item)}), "
                f"a group that includes {examples}."
            )
        return said

    def recommend(self, users: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
        """Every item that a positive rule gives each user, unranked: user, item.

        `users` and `items` are attribute tables, of new ids or known ones. A known user is never
        given an item that they have rated.
        """
        users = attributes.conform(users, self.data_.users)
        items = attributes.conform(items, self.data_.items)
        lists = []
        for block in blocks(len(users), max(len(items), len(self._items)), 2**24) or [slice(0)]:
            row, column = (self.strength(users.iloc[block], items) != NO_RULE).nonzero()
            lists.append(
                pd.DataFrame({"user": users.index[block][row], "item": items.index[column]})
            )
        return pd.concat(lists, ignore_index=True)

    def strength(
        self, users: pd.DataFrame, items: pd.DataFrame, positive: bool = True
    ) -> np.ndarray:
        """The confidence of the best rule that gives each user each item, or -1 if none does.

        With `positive=False`, that of the best negative rule that covers the pair.
        """
        return next(self._strengths(users, items, [0], positive))

    def _strengths(
        self,
        users: pd.DataFrame,
        items: pd.DataFrame,
        supports: Iterable[float],
        positive: bool = True,
    ) -> Iterator[np.ndarray]:
        """`strength` from the rules that have each of these supports."""
        data = self.data_
        users, items = attributes.conform(users, data.users), attributes.conform(items, data.items)
        user_points, rows = self.user_granules_.locate(users)
        item_points, columns = self.item_granules_.locate(items)
        rated = among(self._rated, known_rows(users, data.users), known_rows(items, data.items))
        for support in supports:
            by_user = self._users.best(user_points, self._passing(positive, support))
            by_both = self._items.best(item_points, by_user.T).T
            strength = by_both[:, columns][rows]
            strength[rated] = NO_RULE
            yield strength

    def __repr__(self) -> str:
        lines = [super().__repr__()]
        if "data_" in vars(self):
            positive, negative = self._passing(True), self._passing(False)
            counts = [np.count_nonzero(rules != NO_RULE) for rules in (positive, negative)]
            lines.append("{:,} positive and {:,} negative rules.".format(*counts))
            # Granules with the same members give the same sentence, so show one per confidence.
            confidences, first = np.unique(positive, return_index=True)
            top = self._table(True, *np.divmod(first[confidences >= 0][-3:], len(self._items)))
            lines += self.sentences(top) or ["No positive rule passes: lower the thresholds."]
        return "\n".join(lines)


@dataclass(eq=False, repr=False)
class NRSTU(_Miner):
    """Rules n(x) => n(y) between neighbourhood granules of users and of items.

    A rule needs n(x) to hold `user_support` of the users, n(y) to hold `item_support` of the
    items, and a confidence |R(n(x)) & n(y)| / |n(y)| of at least `confidence`.

    - `radius`: how far a granule reaches, in units of each number's range.
    - `mapping`: "like" mines positive and negative rules around the baseline, whose penalty is
      `regularization`. "rated" counts every rating as a like.
    - `reading`: R(n(x)) is the "union" of the members' likes. "mean" takes the members' mean
      share of n(y) as the confidence instead, and "centre" the centre's own share.
    - `veto`: drop each positive rule whose negative twin is at least as confident.

    More than 50 million pairs of granules with the support are refused.
    On MovieLens these rules recommend at about chance; `KernelRanker` does better.

    >>> model = rl.NRSTU(confidence=0.45).fit(rl.load_movielens())
    >>> int(model.rules_["positive"].sum())
    3744
    """

    radius: float = 0.15

    def _granules(self, table: pd.DataFrame) -> Granules:
        return Granules(table, self.radius)


@dataclass(eq=False, repr=False)
class RSTU(_Miner):
    """The rules that NRSTU improves on: equivalence granules, and "has rated" as the mapping.

    `bands` maps a numeric attribute to its cut points. Without an entry, `age` is cut into the
    groups of MovieLens 1M, `year` into decades, and any other number at its quartiles. The other
    settings are those of `NRSTU`.

    >>> model = rl.RSTU(bands={"age": [30, 50]}).fit(rl.load_movielens())
    >>> bool(model.rules_["positive"].all())
    True
    """

    bands: Bands | None = None
    _: KW_ONLY
    mapping: str = "rated"

    def _learn(self, data: Dataset) -> None:
        numeric = [*attributes.numbers(data.users), *attributes.numbers(data.items)]
        for name in self.bands or {}:
            checks.choice("A key of bands", name, numeric)
        super()._learn(data)

    def _granules(self, table: pd.DataFrame) -> Granules:
        given, usual, bands = self.bands or {}, {"age": AGE_GROUPS, "year": DECADES}, {}
        for name, column in attributes.numbers(table).items():
            quartiles = column.astype(float).quantile([0.25, 0.5, 0.75]).dropna()
            bands[name] = sorted(given.get(name, usual.get(str(name).lower(), quartiles)))
        return Granules(table, 0, bands)
