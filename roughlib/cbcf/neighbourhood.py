"""What UBCF and CBCF share: from similarities and candidates to neighbours and predictions."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.cbcf.leave_one_out import check_left_out, means_without, offsets_without
from roughlib.cbcf.prediction import Pairs, Voting, as_weights
from roughlib.cbcf.similarity import Profiles, RowFunction, checked_call
from roughlib.data.dataset import Dataset
from roughlib.model import RatingModel, Sweep, locate, locate_ratings, user_blocks
from roughlib.parallel import parallel_map
from roughlib.ties import BARRED, best_cells

REPORTS = "similarities", "candidates", "neighbours", "neighbour_matrix", "class_of", "covering"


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
        values = as_weights(values, np.ones(values.shape, bool))[0]
        return pd.Series(values, self.data_.users.index, name="similarity").drop(user)

    def candidates(self, user: Any) -> pd.Index:
        """The ids of the users who may be this user's neighbours."""
        return self.data_.users.index[self._eligible(self.data_.user_rows([user]))[0]]

    def neighbours(self, user: Any) -> pd.Series:
        """The similarities of the `k` nearest candidates. With `per_item`, only a guide."""
        weights = self._weights(self.data_.user_rows([user]))
        _, nearest = best_cells(weights, self.k)
        return pd.Series(weights[0, nearest], self.data_.users.index[nearest], name="similarity")

    def neighbour_matrix(self, user_ids: Iterable[Any]) -> csr_array:
        """`neighbours` for many users: a sparse row of similarities each, over all users."""
        weights = self._weights(self.data_.user_rows(user_ids))
        cells = best_cells(weights, self.k)
        return csr_array((weights[cells], cells), weights.shape)

    def explain(self, user: Any, item: Any) -> pd.DataFrame:
        """The voters on this prediction, nearest first: `similarity`, `rating`, `mean`, `vote`.

        The user's mean plus the votes is the unclipped prediction.
        """
        data = self.data_
        weights = self._weights(data.user_rows([user]))
        (column,) = data.item_columns([item])
        has_rated = np.zeros(data.shape[0], bool)
        has_rated[self.profiles_.raters(column)] = True
        if self.per_item:
            weights[:, ~has_rated] = BARRED
        _, nearest = best_cells(weights, self.k)
        voters = nearest[has_rated[nearest]]
        similarity = weights[0, voters]
        rating = data.matrix[:, [column]].toarray()[voters, 0]
        mean = self.profiles_.means[voters]
        divisor = (similarity if self.signed else abs(similarity)).sum()
        numerators = (similarity * (rating - mean))[None]
        (vote,) = self._voting.offsets(numerators, np.full(numerators.shape, divisor))
        table = {"similarity": similarity, "rating": rating, "mean": mean, "vote": vote}
        return pd.DataFrame(table, data.users.index[voters].rename("neighbour"))

    @cached_property
    def candidate_counts_(self) -> pd.Series:
        """How many candidates each user has."""
        users = self.data_.users.index
        rows = np.arange(len(users))
        counts = [self._eligible(rows[b]).sum(axis=1) for b in user_blocks(self.data_, len(rows))]
        return pd.Series(np.concatenate(counts), users, name="candidates")

    def sweep(self, pairs: pd.DataFrame, ks: list[int]) -> Sweep:
        """`predictions`, `coverage` and `candidates` for each k, from one pass of similarities."""
        return self._sweep(*locate(self.data_, pairs), ks, cover=True)

    def predict_left_out(self, pairs: pd.DataFrame, ks: list[int] | None = None) -> Any:
        """Each of these training ratings' prediction without itself; with `ks`, a row per k.

        It is None where only refitting can tell: under a function of your own, or the cosine.
        """
        if not self._has_shortcut():
            return None
        data = self.data_
        sizes = ks or [self.k]
        rows, columns, values = locate_ratings(data, pairs)
        check_left_out(data, rows)
        (offsets,) = self._in_blocks(partial(self._offsets_without, sizes), rows, columns)
        predictions = self._clipped(means_without(data, rows, values) + offsets)
        # The only rating at an end of the scale takes the clipping and the threshold with it.
        for end in self.scale_:
            here = values == end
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
        if not self._is_stock(*REPORTS):
            raise TypeError(
                f"{type(self).__name__} overrides one of {', '.join(REPORTS)}, which only report. "
                "To change what it predicts, pass similarity=, prune=, reduct= or decision_class=."
            )

    def _learn(self, data: Dataset) -> None:
        self.profiles_ = Profiles(data, self.similarity, self.significance)
        self.scale_ = data.scale

    def _has_shortcut(self) -> bool:
        """Whether we know how one rating moves the similarities and the candidates."""
        return self.similarity == "pearson" and self.prune is None

    def _eligible(self, rows: np.ndarray) -> np.ndarray:
        """Who is a candidate for each of these users."""
        users = self.data_.users.index
        if self.prune is None:
            eligible = np.ones((len(rows), len(users)), bool)
        else:
            eligible = checked_call("prune", self.prune, self.data_, rows, users, bool)
        eligible[np.arange(len(rows)), rows] = False
        return eligible

    def _eligible_without(self, row: int, out: np.ndarray) -> np.ndarray:
        """Who is a candidate for a user without each of their ratings at the places `out`."""
        return self._eligible(np.full(len(out), row))

    def _weights(self, rows: np.ndarray) -> np.ndarray:
        return as_weights(self.profiles_.similarities(rows), self._eligible(rows))

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        k = min(int(self.k), self.data_.shape[0])
        offsets = self._voting.for_all(self.profiles_, self._weights(rows), rows, k)
        offsets += self.profiles_.means[rows, None]
        return offsets

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._sweep(rows, columns, [self.k], cover=False).predictions[0]

    def _sweep(self, rows: np.ndarray, columns: np.ndarray, ks: list[int], cover: bool) -> Sweep:
        users = self.data_.shape[0]
        rising, place = np.unique([min(int(k), users) for k in ks], return_inverse=True)
        voting = self._voting

        def work(pairs: Pairs) -> list[np.ndarray]:
            weights = self._weights(pairs.users)
            offsets, coverage = voting.for_pairs(self.profiles_, weights, pairs, rising, cover)
            counts = [np.count_nonzero(row) for row in weights != BARRED]  # quicker than a sum
            user = pairs.rows
            candidates = np.tile(np.array(counts, float)[user], (len(ks), 1))
            return [offsets[place], coverage[place][:, user], candidates]

        offsets, coverage, candidates = self._in_blocks(work, rows, columns)
        return Sweep(self._clipped(self.profiles_.means[rows] + offsets), coverage, candidates)

    def _offsets_without(self, ks: list[int], pairs: Pairs) -> list[np.ndarray]:
        offsets = np.empty((len(ks), len(pairs.items)))
        for at, user in enumerate(pairs.users):
            own = slice(pairs.starts[at], pairs.starts[at + 1])
            columns, _ = self.profiles_.ratings(user)
            out = np.searchsorted(columns, pairs.items[own])
            eligible = self._eligible_without(user, out)
            offsets[:, own] = offsets_without(self.profiles_, user, out, eligible, ks, self._voting)
        return [offsets]

    def _in_blocks(
        self, work: Callable[[Pairs], list], rows: np.ndarray, columns: np.ndarray
    ) -> list[np.ndarray]:
        """`work` on blocks of users, so that each one's similarities are computed once.

        Each of its results has a column per pair, and they come back in the order given.
        """
        order = np.argsort(rows, kind="stable")
        users, starts = np.unique(rows[order], return_index=True)
        starts = np.append(starts, len(rows))
        items = columns[order].astype(np.int64)

        def one(block: slice) -> list:
            own = starts[block.start : block.stop + 1]
            return work(Pairs(users[block], own - own[0], items[own[0] : own[-1]]))

        parts = parallel_map(one, user_blocks(self.data_, len(users)), self.n_jobs, "Predicting")
        as_given = np.argsort(order)
        return [np.hstack(each).take(as_given, axis=1) for each in zip(*parts)]

    @property
    def _voting(self) -> Voting:
        return Voting(self.per_item, self.signed, self.fallback)

    def _clipped(self, predictions: np.ndarray) -> np.ndarray:
        return predictions.clip(*self.scale_) if self.clip else predictions
