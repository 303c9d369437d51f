"""What UBCF and CBCF share: from similarities and candidates to neighbours and predictions."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.cbcf import leave_one_out
from roughlib.cbcf.prediction import bar, coverage, offsets, votes_for_all, votes_for_pairs
from roughlib.cbcf.similarity import Profiles, RowFunction, called
from roughlib.data.dataset import Dataset
from roughlib.model import RatingModel, Sweep, locate, overrides, user_blocks
from roughlib.parallel import spread
from roughlib.ties import BARRED, NOBODY, best_first

# These methods only report what a model does. To change it, pass a function.
INSTEAD = {
    "similarities": "similarity",
    "candidates": "prune",
    "neighbours": "prune",
    "neighbour_matrix": "prune",
    "class_of": "decision_class",
    "covering": "prune",
}


@dataclass(eq=False)
class Neighbourhood(RatingModel):
    """Prediction from the nearest candidates. A subclass says who the candidates are."""

    k: int = 60
    _: KW_ONLY
    per_item: bool = False
    similarity: str | RowFunction = "pearson"
    prune: RowFunction | None = None
    significance: int | None = None
    signed: bool = False
    fallback: str = "mean"
    n_jobs: int | None = None
    clip = True  # a field of each subclass, which gives it its own place among the arguments

    def similarities(self, user: Any) -> pd.Series:
        """The user's similarity to every other user, in id order."""
        values = self.profiles_.similarities(self.data_.user_rows([user]))
        values = bar(values, np.ones(values.shape, bool))[0]
        return pd.Series(values, self.data_.users.index, name="similarity").drop(user)

    def candidates(self, user: Any) -> pd.Index:
        """The ids of the users who may be this user's neighbours."""
        return self.data_.users.index[self._eligible(self.data_.user_rows([user]))[0]]

    def neighbours(self, user: Any) -> pd.Series:
        """The similarities of the `k` nearest candidates, nearest first.

        With `per_item`, each item has neighbours of its own, and these serve only as a guide.
        """
        return self._nearest(self._weights(self.data_.user_rows([user])))

    def neighbour_matrix(self, user_ids: Iterable[Any]) -> csr_array:
        """`neighbours` for many users: a sparse row of similarities each, over all users."""
        weights = self._weights(self.data_.user_rows(user_ids))
        nearest = best_first(weights, self.k)
        row, place = np.nonzero(nearest != NOBODY)
        cells = row, nearest[row, place]
        return csr_array((weights[cells], cells), weights.shape)

    def explain(self, user: Any, item: Any) -> pd.DataFrame:
        """The neighbours who voted on this prediction, nearest first.

        Each has a `similarity`, a `rating` of the item, a `mean` and a `vote`. The votes add up to
        the prediction, before any clipping, less the user's mean.
        """
        data = self.data_
        weights = self._weights(data.user_rows([user]))
        raters = self.profiles_.deviations_by_item[data.item_columns([item])].indices
        if self.per_item:
            weights[:, ~np.isin(np.arange(data.shape[0]), raters)] = BARRED
        table = self._nearest(weights).rename_axis("neighbour").to_frame()
        table = table[table.index.isin(data.users.index[raters])]
        rows, weight = data.user_rows(table.index), table["similarity"].to_numpy()
        rating = data.matrix[:, data.item_columns([item])].toarray()[rows, 0]
        mean, below = self.profiles_.means[rows], (weight if self.signed else abs(weight)).sum()
        vote = offsets(weight * (rating - mean), below, self.fallback)
        return table.assign(rating=rating, mean=mean, vote=vote)

    @cached_property
    def candidate_counts_(self) -> pd.Series:
        """How many candidates each user has."""
        users = self.data_.users.index
        rows = np.arange(len(users))
        counts = [self._eligible(rows[b]).sum(axis=1) for b in user_blocks(self.data_, len(rows))]
        return pd.Series(np.concatenate(counts), users, name="candidates")

    def sweep(self, pairs: pd.DataFrame, ks: list[int]) -> Sweep:
        """`predictions`, `coverage` and `candidates` for each k, from one pass of similarities."""
        return self._sweep(*locate(self.data_, pairs), ks, with_coverage=True)

    def predict_left_out(self, pairs: pd.DataFrame, ks: list[int] | None = None) -> Any:
        """Each of these training ratings' prediction without itself; with `ks`, a row per k.

        It is None where only refitting can tell: under a function of your own, or the cosine.
        """
        if self.similarity != "pearson" or any(map(callable, self._functions())):
            return None
        data, sizes = self.data_, ks or [self.k]
        rows, columns = locate(data, pairs)
        leave_one_out.check(data, rows, columns)

        def work(users: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
            own = [self._without(u, column[row == at], sizes) for at, u in enumerate(users)]
            return np.hstack(own)

        added = self._by_users(work, rows, columns, (len(sizes),), "Leaving one out")
        predictions = self._clipped(leave_one_out.means_without(data, rows, columns) + added)
        # The only rating at an end of the scale takes the clipping and the threshold with it.
        for end in self.scale_:
            here = data.matrix[rows, columns] == end
            if here.any() and np.count_nonzero(data.values == end) == 1:
                refitted = copy(self).fit(data.select(data.values != end))
                predictions[:, here] = refitted.sweep(pairs[here], sizes).predictions
        return predictions if ks else predictions[0]

    def _check(self) -> None:
        checks.whole("k", self.k)
        for name in ("per_item", "clip", "signed"):
            checks.flag(name, getattr(self, name))
        if not callable(self.similarity):
            checks.choice("similarity, if not a function,", self.similarity, ("pearson", "cosine"))
        if self.prune is not None and not callable(self.prune):
            raise ValueError(f"prune must be a function of (data, rows), not {self.prune!r}.")
        if self.significance is not None:
            checks.whole("significance", self.significance)
        checks.choice("fallback", self.fallback, ("mean", "skip"))
        for base in type(self).__mro__:
            for name in INSTEAD.keys() & vars(base).keys():
                if base.__module__.startswith("roughlib.") and overrides(self, name, base):
                    raise TypeError(
                        f"Overriding {name} would not change what {type(self).__name__} predicts. "
                        f"Pass {INSTEAD[name]}=f instead, where f(data, rows) gives a row per user."
                    )

    def _learn(self, data: Dataset) -> None:
        self.profiles_, self.scale_ = Profiles(data, self.similarity, self.significance), data.scale

    def _functions(self) -> list[Any]:
        """The settings that may be a user's own function."""
        return [self.similarity, self.prune]

    def _eligible(self, rows: np.ndarray) -> np.ndarray:
        """Who is a candidate for each of these users."""
        eligible = np.ones((len(rows), self.data_.shape[0]), bool)
        if self.prune is not None:
            eligible = called("prune", self.prune, self.data_, rows, eligible.shape[1], bool)
        eligible[np.arange(len(rows)), rows] = False
        return eligible

    def _eligible_without(self, row: int, out: np.ndarray) -> np.ndarray:
        """Who is a candidate for a user without each of their ratings at the places `out`."""
        return self._eligible(np.full(len(out), row))

    def _weights(self, rows: np.ndarray) -> np.ndarray:
        return bar(self.profiles_.similarities(rows), self._eligible(rows))

    def _nearest(self, weights: np.ndarray) -> pd.Series:
        (nearest,) = best_first(weights, self.k)
        nearest = nearest[nearest != NOBODY]
        return pd.Series(weights[0, nearest], self.data_.users.index[nearest], name="similarity")

    def _votes(self, weights: np.ndarray, order: np.ndarray, k: int) -> tuple[np.ndarray, ...]:
        by_user, items = self.profiles_.by_user, self.data_.shape[1]
        return votes_for_all(weights, np.ascontiguousarray(order), by_user, items, k, self.signed)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        weights, k = self._weights(rows), min(self.k, self.data_.shape[0])
        order = best_first(weights, self.data_.shape[0] if self.per_item else k)
        above, below, _ = self._votes(weights, order, k)
        return self.profiles_.means[rows, None] + offsets(above, below, self.fallback)

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._sweep(rows, columns, [self.k], with_coverage=False).predictions[0]

    def _sweep(
        self, rows: np.ndarray, columns: np.ndarray, ks: list[int], with_coverage: bool
    ) -> Sweep:
        data, profiles = self.data_, self.profiles_
        ks = [min(int(k), data.shape[0]) for k in ks]

        def work(users: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
            weights, result = self._weights(users), np.zeros((3, len(ks), len(row)))
            if not self.per_item:
                order = best_first(weights, max(ks))
            elif with_coverage:  # any candidate's rating counts, whatever k is
                votes = profiles.raters_among(weights != BARRED)
            for at, k in enumerate(ks):
                if self.per_item:
                    sums = votes_for_pairs(weights, row, column, profiles.by_item, k, self.signed)
                else:
                    above, below, votes = self._votes(weights, order[:, :k], k)
                    sums = above[row, column], below[row, column]
                result[0, at] = offsets(sums[0], sums[1], self.fallback)
                if with_coverage:
                    result[1, at] = coverage(votes, users, profiles.by_user)[row]
            if with_coverage:
                result[2] = np.count_nonzero(weights != BARRED, axis=1)[row]
            return result

        added, covered, candidates = self._by_users(work, rows, columns, (3, len(ks)), "Predicting")
        return Sweep(self._clipped(profiles.means[rows] + added), covered, candidates)

    def _without(self, row: int, asked: np.ndarray, ks: list[int]) -> np.ndarray:
        """For each k, what the neighbours add for each of the `asked` items, once it is unrated."""
        columns, ratings = self.profiles_.ratings(row)
        out, by_item = np.searchsorted(columns, asked), self.profiles_.deviations_by_item[columns]
        settings = {name: getattr(self, name) for name in ("per_item", "signed", "significance")}
        eligible = self._eligible_without(row, out)
        sums = leave_one_out.votes_without(
            self.data_, ratings, by_item, out, eligible, ks, **settings
        )
        return offsets(sums[0], sums[1], self.fallback)

    def _by_users(
        self, work: Callable, rows: np.ndarray, columns: np.ndarray, shape: tuple, label: str
    ) -> np.ndarray:
        """`work(users, row, column)` by blocks of users and their pairs. A pair gets `shape`."""
        order = np.argsort(rows, kind="stable")
        users, starts, row = np.unique(rows[order], return_index=True, return_inverse=True)
        starts, column = np.append(starts, len(rows)), columns[order].astype(np.int64)

        def one(block: slice) -> np.ndarray:
            pairs = slice(starts[block.start], starts[block.stop])
            return work(users[block], row[pairs] - block.start, column[pairs])

        result = np.empty((*shape, len(rows)))
        if parts := spread(one, user_blocks(self.data_, len(users)), self.n_jobs, label):
            result[..., order] = np.concatenate(parts, axis=-1)
        return result

    def _clipped(self, predictions: np.ndarray) -> np.ndarray:
        return predictions.clip(*self.scale_) if self.clip else predictions
