"""Prediction from neighbours (the CBCF paper's equations 3 and 4), a block of users at a time."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.cbcf.leave_one_out import MAX_CELLS, means_without, similarities_without
from roughlib.cbcf.similarity import BARRED, Profiles, nearest, rank, sparse_sums, with_values
from roughlib.data.dataset import Dataset
from roughlib.model import TOLERANCE, RatingModel
from roughlib.parallel import blocks, spread


@dataclass(eq=False)
class Neighbourhood(RatingModel):
    """Prediction from the nearest candidates. A subclass says who the candidates are."""

    k: int = 60
    _: KW_ONLY
    per_item: bool = False
    significance: int | None = None
    signed: bool = False
    fallback: str = "mean"
    n_jobs: int | None = None
    clip = True  # a field of each subclass, which gives it its own place among the arguments

    def similarities(self, user: Any) -> pd.Series:
        """The user's similarity to every other user, in id order."""
        rows = self.data_.user_rows([user])
        values = self.profiles_.similarities(rows, self.significance)[0]
        rank(values, np.ones(len(values), bool))  # rounding residue becomes 0
        return pd.Series(values + 0.0, self.data_.users.index, name="similarity").drop(user)

    def candidates(self, user: Any) -> pd.Index:
        """The ids of the users who may be this user's neighbours."""
        return self.data_.users.index[self._eligible(self.data_.user_rows([user]))[0]]

    def neighbours(self, user: Any) -> pd.Series:
        """The similarities of the `k` nearest candidates, nearest first.

        With `per_item`, each item has neighbours of its own, and these serve only as a guide.
        """
        pool = self.similarities(user).loc[self.candidates(user)]
        return pool.iloc[nearest(rank(np.array(pool), np.ones(len(pool), bool)), self.k)]

    def _check(self) -> None:
        checks.whole("k", self.k)
        for name in ("per_item", "clip", "signed"):
            checks.flag(name, getattr(self, name))
        if self.significance is not None:
            checks.whole("significance", self.significance)
        checks.choice("fallback", self.fallback, ("mean", "skip"))

    def _learn(self, data: Dataset) -> None:
        self.profiles_, self.scale_ = Profiles(data), data.scale
        self.candidate_counts_ = pd.Series(data.shape[0] - 1, data.users.index, name="candidates")

    def _eligible(self, rows: np.ndarray) -> np.ndarray:
        """Who is a candidate for each of these users."""
        return rows[:, None] != np.arange(self.data_.shape[0])

    def _eligible_without(self, row: int, known: dict) -> np.ndarray:
        """Who is a candidate for a user without each rating in turn. `known` is for reuse."""
        return self._eligible(np.full(len(self._ratings(row)[0]), row))

    def _ratings(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        matrix = self.data_.matrix
        own = slice(*matrix.indptr[row : row + 2])
        return matrix.indices[own], matrix.data[own]

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._trial(rows, columns, [self.k], coverage=False)[0][0]

    def _left_out(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._trial_left_out(rows, columns, values, [self.k])[0]

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        weights, keys = self._ranked(rows, self._eligible(rows))
        if self.per_item:
            column = np.arange(self.data_.shape[1])
            row = np.repeat(np.arange(len(rows))[:, None], len(column), axis=1)
            above, below = self._item_sums(weights, keys, row, column, [self.k])[:, 0]
        else:
            above, below = next(self._user_sums(weights, nearest(keys, self.k), [self.k]))
        return self.profiles_.means[rows, None] + self._offsets(above, below)

    def _trial(
        self, rows: np.ndarray, columns: np.ndarray, ks: Sequence[int], coverage: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each of the rising `ks`: these pairs' predictions, and their users' coverage."""

        def work(users: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            eligible, row = self._eligible(users), np.searchsorted(users, rows[pairs])
            (weights, keys), column = self._ranked(users, eligible), columns[pairs]
            if self.per_item:
                sums = self._item_sums(weights, keys, row[None], column, ks)[:, :, 0]
                covered = [self._coverage(users, self._votes(eligible))] if coverage else []
                return self._offsets(*sums), np.tile(np.ravel(covered), (len(ks), 1))
            at_pairs, covered, chosen = [], [], nearest(keys, ks[-1])
            for sums in self._user_sums(weights, chosen, ks, eligible if coverage else None):
                at_pairs.append(self._offsets(*sums[:2, row, column]))
                covered.append(self._coverage(users, sums[2]) if coverage else np.empty(0))
            return np.array(at_pairs), np.array(covered)

        offsets, covered = self._by_users(work, rows, len(ks), "Predicting")
        return self._clipped(self.profiles_.means[rows] + offsets), covered

    def _trial_left_out(
        self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, ks: Sequence[int]
    ) -> np.ndarray:
        """For each of the rising `ks`: each training rating's prediction without itself."""
        data = self.data_
        known: dict = {}
        if np.diff(data.matrix.indptr)[rows].max(initial=0) * data.shape[0] > MAX_CELLS:
            raise ValueError(
                "Leave-one-out needs a user's ratings times the number of users to be at most "
                f'{MAX_CELLS:,}. Choose lighter users, or protocol="kfold".'
            )

        def work(users: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            asked = np.split(columns[pairs], np.searchsorted(rows[pairs], users[1:]))
            offsets = np.hstack([self._without(*each, ks, known) for each in zip(users, asked)])
            return offsets, offsets[:, :0]

        offsets, _ = self._by_users(work, rows, len(ks), "Leaving one out")
        predictions = self._clipped(means_without(data, rows, values) + offsets)
        # The only rating at an end of the scale takes the clipping and the threshold with it.
        for end in self.scale_:
            if np.count_nonzero(data.values == end) == 1 and (here := values == end).any():
                refitted = copy(self).fit(data.select(data.values != end))
                predictions[:, here] = refitted._trial(rows[here], columns[here], ks, False)[0]
        return predictions

    def _by_users(
        self, work: Callable, rows: np.ndarray, height: int, label: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """`work(users, their pairs)` by blocks. It gives a column per pair, and one per user."""
        order = np.argsort(rows, kind="stable")
        users, starts = np.unique(rows[order], return_index=True)
        starts = np.append(starts, len(rows))
        tasks = [
            (users[block], order[starts[block.start] : starts[block.stop]])
            for block in self._blocks(len(users))
        ]
        done = spread(lambda task: work(*task), tasks, self.n_jobs, label)
        by_pair = np.empty((height, len(rows)))
        for (_, pairs), (result, _) in zip(tasks, done):
            by_pair[:, pairs] = result
        return by_pair, np.hstack([by_pair[:, :0], *(by_user for _, by_user in done)])

    def _ranked(self, rows: np.ndarray, eligible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = self.profiles_.similarities(rows, self.significance)
        return weights, rank(weights, eligible)

    def _user_sums(
        self, weights: np.ndarray, chosen: np.ndarray, ks: Sequence[int], eligible: Any = None
    ) -> Iterator[np.ndarray]:
        """For each k and every item, the sums above and below the line in equation 3.

        Given who is `eligible`, a third sum counts the neighbours who rated the item.
        """
        terms: list[Callable] = [
            np.multiply,
            lambda weight, _: weight if self.signed else abs(weight),
        ]
        terms += [] if eligible is None else [lambda weight, _: np.ones(len(weight))]
        row, sums = np.arange(len(chosen))[:, None], np.zeros(1)
        for start, stop in pairwise([0, *ks]):
            added = chosen[:, start:stop]
            real = np.ones(added.shape, bool) if eligible is None else eligible[row, added]
            starts = np.append(0, real.sum(axis=1).cumsum())
            added = csr_array((weights[row, added][real], added[real], starts), weights.shape)
            sums = sparse_sums(added, self.profiles_.by_user, *terms) + sums
            yield sums

    def _item_sums(
        self,
        weights: np.ndarray,
        keys: np.ndarray,
        rows: np.ndarray,
        columns: np.ndarray,
        ks: Sequence[int],
    ) -> np.ndarray:
        """The two sums for each k, from each item's own nearest raters.

        `rows` is a table, with one column of users for each of the items in `columns`.
        """
        by_item, sums = self.profiles_.by_item, np.zeros((2, len(ks), *rows.shape))
        counts = np.diff(by_item.indptr)[columns]
        # Items with about as many raters share a table, padded to the longest.
        sizes = np.ceil(4 * np.log2(counts + 1))
        for size in np.unique(sizes[counts > 0]):
            group = np.flatnonzero(sizes == size)
            place = np.arange(counts[group].max())
            for block in blocks(len(group), len(rows) * len(place), 2**16):
                items = group[block]
                start, count = by_item.indptr[columns[items], None], counts[items, None]
                row = rows[:, items, None] * weights.shape[1]
                chosen, raters = place, by_item.indices.take(start + place, mode="clip")
                if len(place) > ks[0]:
                    theirs = keys.take(row + raters)
                    np.copyto(theirs, BARRED << 32, where=place >= count)
                    chosen = nearest(theirs, ks[-1], ordered=len(ks) > 1)
                cells = start + chosen
                weight = weights.take(row + by_item.indices.take(cells, mode="clip"))
                weight *= chosen < count
                sums[..., items] = self._sums(weight, by_item.data.take(cells, mode="clip"), ks)
        return sums

    def _without(self, row: int, asked: np.ndarray, ks: Sequence[int], known: dict) -> np.ndarray:
        """For each k, the offsets of a user's ratings of `asked`, each left out in turn."""
        columns, eligible = self._ratings(row)[0], self._eligible_without(row, known)
        others = np.union1d(np.flatnonzero(eligible.any(axis=0)), [row])
        eligible, sums = eligible.take(others, axis=1), np.empty((2, len(ks), len(columns)))
        for batch, weights, deviations, rated in similarities_without(
            self.profiles_, row, columns, others, self.significance
        ):
            keys = rank(weights, eligible[batch] & (rated > 0 if self.per_item else True))
            chosen = nearest(keys, ks[-1]) + len(others) * np.arange(len(keys))[:, None]
            weight = weights.take(chosen) * rated.take(chosen)
            sums[..., batch] = self._sums(weight, deviations.take(chosen), ks)
        return self._offsets(*sums[..., np.searchsorted(columns, asked)])

    def _sums(self, weights: np.ndarray, deviations: np.ndarray, ks: Sequence[int]) -> np.ndarray:
        """The two sums over the first k neighbours in each row, for each k."""
        first = (np.arange(weights.shape[-1]) < np.array(ks)[:, None]).astype(float)
        terms = weights * deviations, weights if self.signed else abs(weights)
        sums = [first @ each.reshape(-1, each.shape[-1]).T for each in terms]
        return np.reshape(sums, (2, len(ks), *weights.shape[:-1]))

    def _offsets(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        """What the neighbours add to the user's mean."""
        offsets = np.full(above.shape, 0.0 if self.fallback == "mean" else np.nan)
        return np.divide(above, below, out=offsets, where=abs(below) > TOLERANCE / 2)

    def _clipped(self, predictions: np.ndarray) -> np.ndarray:
        return predictions.clip(*self.scale_) if self.clip else predictions

    def _votes(self, eligible: np.ndarray) -> np.ndarray:
        """How many of each user's candidates rated each item."""
        by_item = self.profiles_.by_item
        return (with_values(by_item, np.ones(by_item.nnz, np.float32)) @ eligible.T).T

    def _coverage(self, rows: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """The percentage of each user's unrated items that have a neighbour's vote."""
        own, voted = self.data_.matrix[rows], votes > 0
        counts = np.diff(own.indptr)
        voted[np.repeat(np.arange(len(rows)), counts), own.indices] = False
        unrated = np.where(counts < own.shape[1], own.shape[1] - counts, np.nan)
        return 100 * np.count_nonzero(voted, axis=1) / unrated
