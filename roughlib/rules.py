"""Preference rules between user granules and item granules: NRSTU, and its forerunner RSTU."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from roughlib import attributes, checks
from roughlib.baseline import mapping
from roughlib.dataset import Dataset
from roughlib.granules import Bands, Granules
from roughlib.model import TOLERANCE, Model, already_rated
from roughlib.parallel import blocks

MAX_PAIRS = 50_000_000  # user granules times item granules: 800 MB of confidences
NO_RULE = -1.0
AGE_GROUPS = (18, 25, 35, 45, 50, 56)  # those of MovieLens 1M
DECADES = tuple(range(1800, 2101, 10))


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
        checks.choice("reading", self.reading, ("union", "mean", "centre"))
        checks.flag("veto", self.veto)

    def _learn(self, data: Dataset) -> None:
        if data.users.empty and data.items.empty:
            raise ValueError("Rules need attributes: give the Dataset a users or an items table.")
        self.user_granules_ = users = self._granules(data.users)
        self.item_granules_ = items = self._granules(data.items)
        self._sources = _supported(users, self.user_support).nonzero()[0]
        self._targets = _supported(items, self.item_support).nonzero()[0]
        if len(self._sources) * len(self._targets) > MAX_PAIRS:
            raise ValueError(
                f"{len(self._sources):,} user granules and {len(self._targets):,} item granules "
                f"make more than {MAX_PAIRS:,} possible rules. Raise the supports, or round the "
                "numeric attributes so that more users and items are identical."
            )
        positive = mapping(data, self.mapping, self.regularization)
        self._confidences = {True: self._confide(positive)}
        if self.mapping == "like":
            self._confidences[False] = self._confide(mapping(data, "rated") > positive)

    def _confide(self, mapped: csr_array) -> np.ndarray:
        """The confidence of n(x) => n(y), for every pair of supported granules."""
        users, items = self.user_granules_, self.item_granules_
        touches = users.pooled(mapped)
        confidence = np.empty((len(self._sources), len(self._targets)))
        for block, near in users.walk(self._sources, width=mapped.shape[1]):
            if self.reading == "union":
                reach = csr_array(near) @ touches > 0
            elif self.reading == "mean":
                reach = csr_array(near / users.sizes[self._sources[block], None]) @ touches
            else:
                reach = (diags_array(1 / users.counts) @ touches)[self._sources[block]]
            reach = items.pooled(reach.T).toarray()
            for part, inside in items.walk(self._targets):
                confidence[block, part] = (inside @ reach).T
        return confidence / items.sizes[self._targets]

    @property
    def rules_(self) -> pd.DataFrame:
        """A row per rule, positive ones first and the most confident first.

        `user` and `item` are ids at the centres of its two granules.
        """
        tables = []
        for positive in self._confidences if self.data_ else ():
            confidence = self._passing(positive)
            pairs = (confidence != NO_RULE).nonzero()
            table: dict[str, Any] = {}
            for side, granules, chosen, at in zip(("user", "item"), *zip(*self._sides()), pairs):
                first = np.unique(granules.centre_of, return_index=True)[1]
                table[side] = granules.table.index[first[chosen[at]]]
                table[f"{side}_support"] = granules.sizes[chosen[at]] / len(granules.table)
            rules = pd.DataFrame(table).assign(confidence=confidence[pairs], positive=positive)
            tables.append(rules.sort_values("confidence", ascending=False, kind="stable"))
        return pd.concat(tables, ignore_index=True)

    def sentences(self, rules: pd.DataFrame) -> list[str]:
        """Rows of `rules_` in words."""
        users, items, said = self.user_granules_, self.item_granules_, []
        for rule in rules.itertuples():
            verb = "have rated" if self.mapping == "rated" else ("dislike", "like")[rule.positive]
            between = "between them" if self.reading == "union" else "on average"
            if self.reading == "centre":
                between = "judging by the centre"
            said.append(
                f"The {len(users.members(rule.user))} users with {users.describe(rule.user)} "
                f"{verb}, {between}, {rule.confidence:.0%} of the {len(items.members(rule.item))} "
                f"items with {items.describe(rule.item)}, such as {self.data_.titles[rule.item]}."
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
        for block in blocks(len(users), len(items), 2**24) or [slice(0)]:
            row, column = (self.strength(users.iloc[block], items) != NO_RULE).nonzero()
            lists.append(
                pd.DataFrame({"user": users.index[block][row], "item": items.index[column]})
            )
        return pd.concat(lists, ignore_index=True)

    def strength(self, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
        """The confidence of the best rule that gives each user each item, or -1 if none does."""
        return self._strengths(users, items, [0])[0][0]

    def _strengths(
        self, users: pd.DataFrame, items: pd.DataFrame, supports: list[float]
    ) -> list[tuple[np.ndarray, dict[bool, np.ndarray]]]:
        """For each stricter support: `strength`, and the confidences of the rules that remain."""
        data, located = self.data_, []
        for (granules, chosen), table in zip(self._sides(), (users, items)):
            points, which = granules.locate(attributes.conform(table, granules.table))
            inside = [
                near.nonzero()[0]
                for block in blocks(len(chosen), len(points))
                for near in granules.near(granules.centres[chosen[block]], points)
            ]
            located.append((granules, chosen, inside, len(points), which))
        passing = {positive: self._passing(positive) for positive in self._confidences}
        rated, results = already_rated(data, users.index, items.index), []
        for support in supports:
            kept = [_supported(granules, support)[chosen] for granules, chosen, *_ in located]
            best = passing[True]
            for keep, (*_, inside, n_points, _) in zip(kept, located):  # users, then items
                best, of_granules = np.full((n_points, best.shape[1]), NO_RULE), best
                for granule in keep.nonzero()[0]:
                    members = inside[granule]
                    best[members] = np.maximum(best[members], of_granules[granule])
                best = best.T
            best = best[located[0][-1]][:, located[1][-1]]
            best[rated] = NO_RULE
            results.append((best, {sign: c[np.ix_(*kept)] for sign, c in passing.items()}))
        return results

    def _sides(self) -> list[tuple[Granules, np.ndarray]]:
        return [(self.user_granules_, self._sources), (self.item_granules_, self._targets)]

    def _passing(self, positive: bool) -> np.ndarray:
        """Confidences, with `NO_RULE` for every pair of granules that is not a rule."""
        confidence = self._confidences[positive]
        passes = confidence >= self.confidence - TOLERANCE
        if positive and self.veto and False in self._confidences:
            passes &= confidence > self._confidences[False] + TOLERANCE
        return np.where(passes, confidence, NO_RULE)

    def __repr__(self) -> str:
        settings = ", ".join(
            f"{name}={getattr(self, name)!r}" for name in self.__dataclass_fields__
        )
        lines = [f"{type(self).__name__}({settings})"]
        if "data_" in vars(self):
            rules = self.rules_
            positive = rules["positive"].sum()
            lines.append(f"{positive:,} positive and {len(rules) - positive:,} negative rules.")
            lines += self.sentences(rules.head(3)) or ["No rule passes: lower the thresholds."]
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


def _supported(granules: Granules, support: float) -> np.ndarray:
    return granules.sizes / len(granules.table) >= support - TOLERANCE
