"""Preference rules between user granules and item granules: NRSTU, and its forerunner RSTU."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.dataset import Dataset, is_among
from roughlib.matrices import product
from roughlib.model import TOLERANCE, Model, cells_of, known_rows
from roughlib.nrstu.baseline import mapping
from roughlib.nrstu.granules import Bands, Granules
from roughlib.nrstu.large import NO_RULE, LargeGranules
from roughlib.nrstu.own import OwnGranules, confidences_by
from roughlib.parallel import blocks

MAX_PAIRS = 50_000_000  # user granules times item granules: 800 MB of confidences
READINGS = {  # the definitions of confidence, and how a sentence says each
    "union": "between them",
    "mean": "on average",
    "centre": "judging by the centre",
    "rate": "where they gave a rating",
}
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
    reading: str | Callable[..., float] = "union"
    veto: bool = False
    subsets: bool = False

    def _granules(self, table: pd.DataFrame) -> Granules:
        raise NotImplementedError

    def _check(self) -> None:
        for name in ("user_support", "item_support", "confidence"):
            checks.number(name, getattr(self, name), 0, 1)
        checks.choice("mapping", self.mapping, ("like", "rated"))
        if not callable(self.reading):
            checks.choice("reading, if not a function,", self.reading, READINGS)
        checks.flag("veto", self.veto)
        checks.flag("subsets", self.subsets)
        if self.reading == "rate" and self.mapping == "rated":
            raise ValueError('reading="rate" needs mapping="like", or every confidence is 1.')
        if not self._is_stock("rules_"):
            raise TypeError("rules_ only lists the rules. To change them, pass reading=.")

    def _learn(self, data: Dataset) -> None:
        if data.users.empty and data.items.empty:
            raise ValueError("Rules need attributes: give the Dataset a users or an items table.")
        if self.reading == "rate" and data.clicks:
            raise ValueError('reading="rate" needs ratings: on clicks, every confidence is 1.')
        self.user_granules_ = self._granules(data.users)
        self.item_granules_ = self._granules(data.items)
        users = LargeGranules("user", self.user_granules_, self.user_support, self.subsets)
        items = LargeGranules("item", self.item_granules_, self.item_support, self.subsets)
        if len(users) * len(items) > MAX_PAIRS:
            raise ValueError(
                f"{len(users):,} user granules and {len(items):,} item granules make more than "
                f"{MAX_PAIRS:,} possible rules. Raise the supports, or round the numeric "
                "attributes so that more users and items are identical."
            )
        self.large_users_, self.large_items_ = users, items
        self.rated_ = mapping(data, "rated")
        if self.mapping == "rated":
            self.mined_ = {True: self._mine(data, self.rated_)}
            return
        likes = mapping(data, "like", self.regularization)
        liked = self._mine(data, likes)
        disliked = self._mine(data, self.rated_ > likes)
        if self.reading == "rate":
            rated = liked + disliked
            rated[rated == 0] = 1  # a block without ratings has no confidence of either sign
            liked, disliked = liked / rated, disliked / rated
        self.mined_ = {True: liked, False: disliked}

    def _mine(self, data: Dataset, mapped: csr_array) -> np.ndarray:
        """The confidences, with a row per n(x) and a column per n(y). For "rate", mere counts."""
        if callable(self.reading):
            return confidences_by(self.reading, self.large_users_, self.large_items_, data, mapped)
        users, items = self.user_granules_, self.item_granules_
        by_centre = users.space.pool @ mapped
        only_centre = self.reading == "centre"
        shared = np.empty((len(self.large_users_), len(self.large_items_)))
        judges = np.ones((len(shared), 1))
        for xs, members in users.around(self.large_users_.centres, mapped.shape[1], only_centre):
            image = product(csr_array(members, dtype=float), by_centre)  # the members per item
            if self.reading == "union":
                image = image > 0  # one member is enough
            else:
                judges[xs, 0] = members @ users.counts
            image = items.space.pool @ image.T
            for ys, inside in items.around(self.large_items_.centres):
                shared[xs, ys] = (inside @ image).T
        return shared if self.reading == "rate" else shared / (judges * self.large_items_.sizes)

    def confidences(self, positive: bool = True, support: float = 0) -> np.ndarray:
        """The rules of one sign, with a row per user granule and a column per item granule.

        A cell is the rule's confidence, or -1 if there is no rule with at least that `support`.
        `rules_`, `strength` and `recommend` all rest on it.
        """
        if positive not in self.mined_:  # "has rated" gives no negative rules
            return np.full_like(self.mined_[True], NO_RULE)
        confidence = self.mined_[positive]
        passes = confidence >= self.confidence - TOLERANCE
        passes[self.large_users_.supports < support - TOLERANCE, :] = False
        passes[:, self.large_items_.supports < support - TOLERANCE] = False
        if positive and self.veto and False in self.mined_:
            passes &= confidence > self.mined_[False] + TOLERANCE
        return np.where(passes, confidence, NO_RULE)

    def _rules(self, positive: bool, support: float = 0) -> np.ndarray:
        """`confidences`, checked, since a subclass may choose other rules there."""
        table = np.asarray(self.confidences(positive, support))
        is_valid = (table == NO_RULE) | ((table >= 0) & (table <= 1 + TOLERANCE))
        if table.shape != self.mined_[True].shape or not is_valid.all():
            raise ValueError(
                f"{type(self).__name__}.confidences must give a number from 0 to 1, or -1 for no "
                f"rule, in the shape {self.mined_[True].shape}. It gave the shape {table.shape}, "
                f"with these out of range: {table[~is_valid][:3].tolist()}."
            )
        return table

    @property
    def rules_(self) -> pd.DataFrame:
        """A row per rule, positive ones first and the most confident first.

        `user` and `item` are ids at the centres of its two granules. With `subsets`,
        `user_attributes` and `item_attributes` name the attributes that these use.
        """
        tables = [self._table(sign, self._rules(sign)) for sign in (True, False)]
        return pd.concat(tables, ignore_index=True)

    def _table(self, positive: bool, confidences: np.ndarray) -> pd.DataFrame:
        x, y = (confidences != NO_RULE).nonzero()
        users = self.large_users_.names.assign(user_support=self.large_users_.supports).take(x)
        items = self.large_items_.names.assign(item_support=self.large_items_.supports).take(y)
        table = users.reset_index(drop=True).join(items.reset_index(drop=True))
        table = table.assign(confidence=confidences[x, y], positive=positive)
        return table.sort_values("confidence", ascending=False, kind="stable")

    def sentences(self, rules: pd.DataFrame) -> list[str]:
        """Rows of `rules_` in words, each with the two most rated items of its granule."""
        data = self.data_
        ratings = np.bincount(data.columns, minlength=data.shape[1])
        titles = np.asarray(data.titles)
        like = "have rated" if self.mapping == "rated" else "like"
        sides = self.large_users_.in_words(rules), self.large_items_.in_words(rules)
        how = "by your confidence" if callable(self.reading) else READINGS[self.reading]
        said = []
        for rule, (users, who), (items, what) in zip(rules.itertuples(), *sides):
            verb = like if rule.positive else "dislike"
            most_rated = items[np.argsort(-ratings[items], kind="stable")[:2]]
            examples = " and ".join(str(titles[item]) for item in most_rated)
            said.append(
                f"{len(users):,} users ({who}) {verb}, {how}, "
                f"{rule.confidence:.0%} of {len(items):,} items ({what}), "
                f"a group that includes {examples}."
            )
        return said

    def recommend(
        self, users: pd.DataFrame, items: pd.DataFrame, among: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """Every item that a positive rule gives each user, unranked: user, item.

        `users` and `items` are attribute tables, of new ids or known ones. Only the items `among`
        are considered, if given. A known user is never given an item that they have rated.
        """
        users = attributes.conform(users, self.data_.users)
        items = attributes.conform(items, self.data_.items)
        items = items[is_among(items.index, among, "item")]
        width = max(len(items), len(self.large_items_))
        lists = []
        for block in blocks(len(users), width, 2**24) or [slice(0)]:
            some = users.iloc[block]
            row, column = np.nonzero(self.strength(some, items) != NO_RULE)
            lists.append(pd.DataFrame({"user": some.index[row], "item": items.index[column]}))
        return pd.concat(lists, ignore_index=True)

    def strength(
        self, users: pd.DataFrame, items: pd.DataFrame, positive: bool = True
    ) -> np.ndarray:
        """The confidence of the best rule that gives each user each item, or -1 if none does.

        With `positive=False`, that of the best negative rule that covers the pair.
        """
        return next(self.strengths(users, items, [0], positive))

    def strengths(
        self,
        users: pd.DataFrame,
        items: pd.DataFrame,
        supports: Iterable[float],
        positive: bool = True,
    ) -> Iterator[np.ndarray]:
        """`strength` from the rules that have each of these supports, without mining again."""
        data = self.data_
        users = attributes.conform(users, data.users)
        items = attributes.conform(items, data.items)
        user_points, rows = self.user_granules_.locate(users)
        item_points, columns = self.item_granules_.locate(items)
        rated = cells_of(self.rated_, known_rows(users, data.users), known_rows(items, data.items))
        for support in supports:
            by_user = self.large_users_.best(user_points, self._rules(positive, support))
            by_both = self.large_items_.best(item_points, by_user.T).T
            strength = by_both[:, columns][rows]
            strength[rated] = NO_RULE
            yield strength

    def __repr__(self) -> str:
        lines = [super().__repr__()]
        if "data_" in vars(self):
            positive, negative = self._rules(True), self._rules(False)
            counts = [np.count_nonzero(rules != NO_RULE) for rules in (positive, negative)]
            lines.append("{:,} positive and {:,} negative rules.".format(*counts))
            # Granules with the same members give the same sentence, so show one per confidence.
            best = np.unique(positive, return_index=True)[1][-3:]
            shown = np.full_like(positive, NO_RULE)
            shown.flat[best] = positive.flat[best]
            top = self._table(True, shown)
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
    - `reading`: the definition of confidence. R(n(x)) is the "union" of the members' likes. "mean"
      takes the members' mean share of n(y) instead, and "centre" the centre's own share. "rate" is
      the share of likes among all the ratings that n(x) gave to n(y). Your own `f(granule, Y, R)`,
      like `definitions.nrstu.confidence`, gives a number from 0 to 1. `R` holds each user's likes,
      or dislikes for negative rules. A parameter called `rated` gets all that each user rated.
    - `neighbourhood`: your own `f(x, among, table, radius)`, like that in `definitions.nrstu`. It
      gives the ids `among` training rows or new ones that are in the granule of the row `x`.
      Identical rows must be in or out together. With `subsets`, `x` has only some attributes, and
      a granule that lacks the support is given no more.
    - `veto`: drop each positive rule whose negative twin is at least as confident.
    - `subsets`: a granule may use only some of the attributes, as "men" or "comedies of about
      1995" do. None states a gap or the absence of a flag. This is our reconstruction of Min and
      Zhu's granules, which go with `reading="mean"` and a confidence of about 0.15.

    More than 50 million pairs of granules with the support are refused.
    On MovieLens the paper's rules recommend at or near chance; `KernelRanker` does better.

    >>> model = rl.NRSTU(confidence=0.45).fit(rl.load_movielens())
    >>> int(model.rules_["positive"].sum())
    3744
    >>> from roughlib.definitions.nrstu import confidence
    >>> rl.NRSTU(confidence=0.45, reading=confidence).fit(model.data_).rules_.equals(model.rules_)
    True
    """

    radius: float = 0.15
    _: KW_ONLY
    neighbourhood: Callable[..., set] | None = None

    def _granules(self, table: pd.DataFrame) -> Granules:
        if self.neighbourhood is None:
            return Granules(table, self.radius)
        return OwnGranules(table, self.radius, self.neighbourhood)


@dataclass(eq=False, repr=False)
class RSTU(_Miner):
    """The rules that NRSTU improves on: equivalence granules, and "has rated" as the mapping.

    `bands` maps a numeric attribute to its cut points. Without an entry, `age` is cut into the
    groups of MovieLens 1M, `year` into decades, and any other number at its quartiles. The other
    settings, but for `radius` and `neighbourhood`, are those of `NRSTU`.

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
        usual = {"age": AGE_GROUPS, "year": DECADES}
        bands = {}
        for name, column in attributes.numbers(table).items():
            if self.bands and name in self.bands:
                cuts = self.bands[name]
            elif str(name).lower() in usual:
                cuts = usual[str(name).lower()]
            else:
                cuts = column.astype(float).quantile([0.25, 0.5, 0.75]).dropna()
            bands[name] = sorted(cuts)
        return Granules(table, 0, bands)
