"""Ranked lists for new users and new items, from kernel granules."""

import math
from collections.abc import Iterable
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.dataset import Dataset, is_among
from roughlib.kernels.granules import KernelGranules, TunedGranules
from roughlib.model import Model, cells_of, known_rows
from roughlib.nrstu.baseline import mapping
from roughlib.parallel import blocks, one_blas_thread
from roughlib.ties import best_cells


class Ranker(Model):
    """A model that averages the like mapping over whichever side is new.

    A subclass says how: `_side` makes something with a `table` and a method `average`.
    """

    regularization: float
    _personal = True
    _withheld: tuple[str, ...] = ()

    def _side(self, table: pd.DataFrame, likes: csr_array) -> Any:
        raise NotImplementedError

    def _learn(self, data: Dataset) -> None:
        if data.users.empty and data.items.empty:
            raise ValueError(
                "Ranking needs attributes: give the Dataset a users or an items table."
            )
        # A row without ratings says nothing about its granule, and is as good as new.
        rows, columns = (np.flatnonzero(np.bincount(at)) for at in (data.rows, data.columns))
        self.likes_ = mapping(data, "like", self.regularization)[rows][:, columns].astype(float)
        self.rated_ = mapping(data, "rated")[rows][:, columns]
        with one_blas_thread():
            self._learn_users(data.users.iloc[rows])
            self.item_side_ = self._side(data.items.iloc[columns], self.likes_.T.tocsr())

    def _learn_users(self, table: pd.DataFrame) -> None:
        used = [name for name in table if self._personal and name not in self._withheld]
        self.user_side_ = self._side(table[used], self.likes_)

    def scores(self, users: pd.DataFrame, items: pd.DataFrame) -> np.ndarray:
        """The like rate of each user, in rows, for each item. It is -inf where they have rated."""
        users, items, rows, columns = self._locate(users, items)
        new_user = self._is_new(rows)
        new_item = columns < 0

        # Average over users like this one, unless no pair needs it.
        by_users = np.zeros((len(users), self.likes_.shape[1]))
        needed = new_user | (~new_item).any()
        if needed.any():
            by_users[needed] = self.user_side_.average(users[needed], self.likes_)

        # Average the user's likes, or a new user's rates, over items like this one.
        scores = np.zeros((len(users), len(items)))
        needed = new_item | (~new_user).any()
        if needed.any():
            profiles = np.where(new_user[:, None], by_users, self.likes_[rows].toarray())
            scores[:, needed] = self.item_side_.average(items[needed], profiles.T).T

        # A known item has the first for a new user, and the geometric mean for a known one.
        by_users = by_users[:, columns[~new_item]]
        both = np.sqrt(by_users.clip(0) * scores[:, ~new_item].clip(0))
        scores[:, ~new_item] = np.where(new_user[:, None], by_users, both)
        scores[cells_of(self.rated_, rows, columns)] = -np.inf
        return scores

    def recommend(
        self,
        users: pd.DataFrame,
        items: pd.DataFrame,
        n: int = 10,
        among: Iterable[Any] | None = None,
    ) -> pd.DataFrame:
        """Each user's `n` best items, best first: user, item, score.

        `users` and `items` are attribute tables, of new ids or known ones. A known user is never
        given an item that they have rated. Ties go to the earlier row of `items`. `among`
        keeps only the items with these ids.
        """
        checks.whole("n", n)
        users, items, _, _ = self._locate(users, items)
        items = items[is_among(items.index, among, "item")]
        lists = []
        for block in blocks(len(users), len(items) + self.data_.shape[1], 2**23) or [slice(0)]:
            some = users.iloc[block]
            scores = self.scores(some, items)
            row, column = best_cells(scores, n)
            best = {"user": some.index[row], "item": items.index[column]}
            lists.append(pd.DataFrame(best | {"score": scores[row, column]}))
        return pd.concat(lists, ignore_index=True)

    def _is_new(self, rows: np.ndarray) -> np.ndarray:
        """Who is judged by their granule. A user without a like would otherwise score all 0."""
        return (rows < 0) | (np.diff(self.likes_.indptr)[rows] == 0) | (not self._personal)

    def _locate(
        self, users: pd.DataFrame, items: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray, np.ndarray]:
        """The tables, checked, and where their ids are in the like mapping. New ones are at -1."""
        users = attributes.conform(users, self.user_side_.table)
        items = attributes.conform(items, self.data_.items)
        rows = known_rows(users, self.user_side_.table)
        return users, items, rows, known_rows(items, self.item_side_.table)


@dataclass(eq=False, repr=False)
class KernelRanker(Ranker):
    """Ranks items for new and known users by a weighted like rate in soft granules.

    The chapter on ranking for newcomers has the formulas. `fit` chooses a weight per attribute by
    leave-one-out, and past 1,000 different rows does so on a sample drawn with `seed`. Ranking
    takes time in proportion to the different rows asked about times those in the training data.

    - `radius`: tune nothing. Membership is exp(-(d / radius)^sharpness), with NRSTU's distance.
    - `sharpness` (2 unless given) and `shrinkage` (imaginary average members, 0 unless given) go
      with `radius`. `sharpness=math.inf` gives crisp granules. An empty one has the overall rate.
    - `regularization`: the penalty of the baseline that decides what is a like.

    A user or item with ratings keeps its own. Where both have some, the score is the geometric
    mean of treating each as new. A user who has liked nothing counts as new, and a side without
    attributes is one granule. In an unnamed index of integers, which may only number the rows, an
    id is a known one only if its attributes agree too.

    >>> data = rl.load_movielens()
    >>> new = pd.DataFrame({"age": [22], "gender": ["M"], "occupation": ["student"]}, ["Sam"])
    >>> best = rl.KernelRanker().fit(data).recommend(new, data.items, n=10)
    >>> data.titles[best["item"][0]]
    'Scream (1996)'
    """

    _: KW_ONLY
    radius: float | None = None
    sharpness: float | None = None
    shrinkage: float | None = None
    regularization: float = 5
    seed: int = 0

    def _check(self) -> None:
        checks.whole("seed", self.seed, 0)
        if self.radius is None and (self.sharpness, self.shrinkage) != (None, None):
            raise ValueError("sharpness and shrinkage need a radius. Without one, fit chooses.")
        for name in ("radius", "shrinkage"):
            if getattr(self, name) is not None:
                checks.number(name, getattr(self, name), 0)
        if self.sharpness not in (None, math.inf):
            checks.number("sharpness", self.sharpness, 0.1)

    def _side(self, table: pd.DataFrame, likes: csr_array) -> KernelGranules | TunedGranules:
        if self.radius is None:
            return TunedGranules(table, likes, self.seed)
        return KernelGranules(table, self.radius, self.sharpness or 2, self.shrinkage or 0)

    @property
    def weights_(self) -> pd.DataFrame:
        """A row per attribute that varies: side, attribute, weight, its granule's shrinkage."""
        rows = [
            (side, name, weight, part.shrinkage)
            for side, granules in {"user": self.user_side_, "item": self.item_side_}.items()
            for part in granules.parts
            for name, weight in zip(part.space.names, part.weights)
        ]
        return pd.DataFrame(rows, columns=["side", "attribute", "weight", "shrinkage"])

    def explain(self, users: pd.DataFrame, items: pd.DataFrame, n: int = 10) -> pd.DataFrame:
        """The lists of `recommend`, with a sentence for each recommendation in the column `why`.

        "Mostly" means over half of the weight in the granule. New items are named by a `title`
        column, if `items` has one.

        >>> data = rl.load_movielens()
        >>> rl.KernelRanker().fit(data).explain(data.users[:1].rename(str), data.items)["why"][0]
        'Users similar to this one (mostly age ...'
        """
        given = items
        users, items, rows, columns = self._locate(users, items)
        lists = self.recommend(users, items, n)
        new_user = self._is_new(rows)
        titles = self.data_.titles.reindex(items.index).to_numpy()
        titles = given["title"].to_numpy() if "title" in given else titles
        u, i = users.index.get_indexer(lists["user"]), items.index.get_indexer(lists["item"])
        people = _in_words(self.user_side_, users)
        things = _in_words(self.item_side_, items.iloc[i])
        alike = "in general" if self.user_side_.table.empty else "similar to this one"

        def why(user: int, item: int, thing: str, score: float) -> str:
            title = items.index[item] if pd.isna(titles[item]) else titles[item]
            peers = f"Users {alike}{people[user]} like"
            known_user, known_item = not new_user[user], columns[item] >= 0
            if known_user and known_item:
                claim = f"{peers} {title}, and this user likes items similar to it{thing},"
            else:
                what = title if known_item else f"items similar to {title}{thing}"
                claim = f"{'This user likes' if known_user else peers} {what}"
            return f"{claim} at an estimated rate of {score:.1%}."

        return lists.assign(why=[why(*row) for row in zip(u, i, things, lists["score"])])

    def without(self, *names: str) -> Self:
        """A copy of the fitted model that never uses these attributes of users, even if refitted.

        >>> model = rl.KernelRanker().fit(rl.load_movielens()).without("age", "gender")
        >>> model.weights_.query("side == 'user'")["attribute"].tolist()
        ['occupation']
        """
        model, table = copy(self), self.user_side_.table
        for name in names:
            if name not in table:
                raise ValueError(f"The users have no attribute {name!r}, only {list(table)}.")
        model._withheld += names
        model._learn_users(table)
        return model

    def ignoring_the_user(self) -> Self:
        """A copy of the fitted model with the same scores for everyone: the rival to beat.

        A known item scores by how many like it, and a new one by how many like similar items.

        >>> data = rl.load_movielens()
        >>> model = rl.KernelRanker().fit(data).ignoring_the_user()
        >>> model.recommend(data.users.rename(str), data.items)["item"].nunique()
        10
        """
        model = copy(self)
        model._personal = False
        model._learn_users(self.user_side_.table)
        return model

    def __repr__(self) -> str:
        lines = [super().__repr__()]
        if "data_" in vars(self):
            for side, rows in self.weights_.groupby("side", sort=False):
                heaviest = rows.nlargest(5, "weight").itertuples()
                weights = ", ".join(f"{row.attribute} {row.weight:,.1f}" for row in heaviest)
                lines.append(f"Heaviest {side} attributes: {weights}.")
        return "\n".join(lines)


def _in_words(granules: KernelGranules | TunedGranules, table: pd.DataFrame) -> list[str]:
    phrases = granules.describe(table, granules.table)
    return [f" (mostly {', '.join(each)})" if each else "" for each in phrases]
