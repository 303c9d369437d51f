"""What to hold out from known users: folds, the official ones, a split by time."""

import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data.dataset import Dataset, check_dataset
from roughlib.evaluation.cold_folds import are_cold
from roughlib.paths import replacing

Ids = Iterable[Any] | None
OFFICIAL_ORDER = 0x75697D99  # the CRC-32 of the users and items of MovieLens 100K, line by line
# No fold is only for training, which scikit-learn marks with -1, or only for testing.
ROLES = re.compile(r"train|learn|(test|valid\D*|-1)$", re.IGNORECASE)


def rating_folds(data: Dataset, folds: int = 5, seed: int = 0) -> np.ndarray:
    """A fold, numbered from 0, for each rating, whatever the order of the rows.

    Each user's ratings are shuffled and dealt out in turn, so no fold takes all the ratings of a
    user who has more than one.

    >>> np.bincount(rl.rating_folds(rl.load_toy(), 2)).tolist()
    [23, 23]
    """
    checks.whole("folds", folds, 2, len(data.values))
    return _shuffled_places(data, seed) % folds


def official_folds(data: Dataset) -> np.ndarray:
    """The folds u1 to u5 of MovieLens 100K, numbered 0 to 4. Any other data is refused.

    >>> np.bincount(rl.official_folds(rl.load_movielens())).tolist()
    [20000, 20000, 20000, 20000, 20000]
    """
    if zlib.crc32(np.array([data.rows, data.columns], "<i4").tobytes()) != OFFICIAL_ORDER:
        raise ValueError(
            "Only all of MovieLens 100K, in its own order, has official folds. "
            "For other data, use rl.rating_folds(data)."
        )
    return np.arange(len(data.values)) // 20_000


@dataclass(frozen=True, eq=False)
class TimeSplit:
    """A test mask, and how many of its ratings have a user, an item, or either with no history."""

    test: np.ndarray = field(repr=False)
    held_out: int
    new_user: int
    new_item: int
    no_history: int

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.test, dtype, copy=copy)


def time_split(data: Dataset, share: float = 0.2) -> TimeSplit:
    """Hold out the latest `share` of the ratings. Those of one instant stay together.

    So where dates are coarse, it holds out less, or else the whole of the last date.
    Pass the result as `folds` or `test_mask`; the mask itself is its `test`. It counts the ratings
    `held_out`, those by a `new_user` or of a `new_item`, and those with `no_history` either way.

    >>> split = rl.time_split(rl.load_movielens())
    >>> split.no_history > split.held_out / 2
    True
    """
    checks.number("share", share, 0, 1)
    times = times_of(data, "A split by time")
    test = (times > np.quantile(times, 1 - share, method="lower")) | (times == times.max())
    if test.all():
        raise ValueError("All the ratings have the same time, so none is later.")
    user, item = (~np.isin(ids[test], ids[~test]) for ids in (data.rows, data.columns))
    return TimeSplit(test, *(int(mask.sum()) for mask in (test, user, item, user | item)))


def hide_all_but(data: Dataset, n: int, users: Ids = None, seed: int = 0) -> np.ndarray:
    """A test mask that leaves each of `users` (or everyone) only `n` known ratings, at random.

    Under one `seed`, the ratings known for a smaller `n` are among those known for a larger.

    >>> int(rl.hide_all_but(rl.load_toy(), 2, ["active"]).sum())
    4
    """
    checks.whole("n", n, 0)
    judged = ratings_by(data, users)
    return judged & (_shuffled_places(data, seed) - data.matrix.indptr[data.rows] >= n)


def save_folds(path: str | PathLike[str], data: Dataset, folds: Any) -> None:
    """Write folds or a test mask as JSON, with each rating's user and item but not the rating.

    >>> data = rl.load_toy()
    >>> rl.save_folds("folds.json", data, rl.rating_folds(data))
    """
    saved = {side: data.ratings[side].astype(str).tolist() for side in ("user", "item")}
    saved["fold"] = _labels(data, folds).tolist()
    with replacing(Path(path)) as draft:
        draft.write_text(json.dumps(saved), encoding="utf-8")


def load_folds(path: str | PathLike[str], data: Dataset) -> np.ndarray:
    """What `save_folds` wrote, in the order of `data`, which must hold the same users and items.

    >>> data = rl.load_toy()
    >>> rl.save_folds("folds.json", data, 2)
    >>> np.bincount(rl.load_folds("folds.json", data)).tolist()
    [23, 23]
    """
    try:
        saved = pd.DataFrame(json.loads(Path(path).read_bytes()))[["user", "item", "fold"]]
    except (ValueError, KeyError) as error:
        raise ValueError(f"{path} was not written by rl.save_folds ({error}).") from None
    found = data.ratings[["user", "item"]].astype(str).merge(saved, how="left")["fold"]
    if not len(saved) == len(found) == found.count() == len(data.values):
        raise ValueError(
            f"{path} has folds for {len(saved):,} ratings, and for {found.count():,} of this "
            f"data's {len(data.values):,}. Load the data that they were made for."
        )
    return np.array(found.tolist())


@dataclass(frozen=True, eq=False)
class Split:
    """One test on known users: fit without the ratings `held_out`, and judge those `judged`.

    With none held out the test is in sample, unless each is `left_out` in its turn.
    """

    data: Dataset
    held_out: np.ndarray | None
    judged: np.ndarray
    left_out: bool = False

    @property
    def train(self) -> Dataset:
        return self.data if self.held_out is None else self.data.select(~self.held_out)

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """Those to judge, by user and item, so that no sum depends on the order of the rows."""
        data, chosen = self.data, np.flatnonzero(self.judged)
        cells = np.ravel_multi_index((data.rows[chosen], data.columns[chosen]), data.shape)
        return data.ratings.iloc[chosen[np.argsort(cells)]]

    def hits(self, threshold: float) -> csr_array:
        """The judged ratings of at least `threshold`, with a row for each judged user."""
        data = self.data
        is_hit = self.judged & (data.values >= threshold)
        hits = csr_array((is_hit[is_hit], (data.rows[is_hit], data.columns[is_hit])), data.shape)
        return hits[np.flatnonzero(np.bincount(data.rows[self.judged]))]


def splits_of(data: Dataset, folds: Any, seed: int = 0, users: Ids = None) -> dict[Any, Split]:
    """A split for each fold that has ratings by `users`. A mask is one fold."""
    judged, labels = ratings_by(data, users), _labels(data, folds, seed)
    if labels.dtype == bool:
        return {True: _holding_out(data, labels, judged)}
    if np.ndim(folds) > 0:
        _refuse_roles(labels, data.times)
    names = np.unique(labels[judged]).tolist()
    return {name: _holding_out(data, labels == name, judged) for name in names}


def one_split(data: Dataset, test_mask: Any, users: Ids = None) -> Split:
    """The split that holds out the ratings under a mask, and judges those by `users`."""
    judged = ratings_by(data, users)
    return _holding_out(data, data.mask(test_mask, "test_mask"), judged)


def _holding_out(data: Dataset, test: np.ndarray, judged: np.ndarray) -> Split:
    if test.all() or not (test & judged).any():
        raise ValueError("test_mask must leave some ratings to learn from, and some to judge.")
    return Split(data, test, test & judged)


def ratings_by(data: Dataset, users: Ids) -> np.ndarray:
    """Which ratings belong to `users`."""
    check_dataset(data)
    if users is None:
        return np.ones(len(data.values), bool)
    if not (judged := np.isin(data.rows, data.user_rows(users))).any():
        raise ValueError("These users have no ratings.")
    return judged


def times_of(data: Dataset, what: str) -> np.ndarray:
    """The times of the ratings, which `what` cannot do without."""
    if data.times is None or np.isnan(data.times).any():
        raise ValueError(
            f"{what} needs a time for every rating, in a form that has one reading, such as "
            '2024-02-01. Name its column with timestamp="...".'
        )
    return data.times


def check_reached(name: str, hit: float | None, data: Dataset) -> None:
    """Refuse a level for hits that leaves nothing to find."""
    if hit is not None and hit > data.values.max():
        raise ValueError(f"No rating reaches {name}={hit}. Lower it, or leave it out.")


def _labels(data: Dataset, folds: Any, seed: int = 0) -> np.ndarray:
    if np.ndim(folds) == 0:
        return rating_folds(data, folds, seed)
    if are_cold(folds):
        raise TypeError("These are cold-start folds: judge them by rl.compare.")
    labels = data.aligned(folds, "folds")
    if pd.isna(labels).any() or (labels == labels[0]).all():
        raise ValueError(
            "folds must have a label for each rating, and at least two different ones."
        )
    return labels.astype(bool) if infer_dtype(labels) == "boolean" else labels


def _refuse_roles(labels: np.ndarray, times: np.ndarray | None) -> None:
    """Refuse labels that may mark one split, since as folds the test part would train too."""
    sizes = pd.Series(labels).value_counts()
    names = sizes.index.tolist()
    two_words = len(names) == 2 and isinstance(names[0], str)
    named_parts = any(ROLES.match(str(name).strip()) for name in names)
    # A split has few parts, while a few users' share of five true folds can be quite uneven.
    one_is_larger = sizes.iloc[0] > (1.5 if len(names) < 5 else 4) * sizes.iloc[1] + 1
    if two_words or named_parts or one_is_larger or _are_periods(labels, times):
        raise ValueError(
            f"The labels {names[:5]} look like the parts of one split, and not like folds, each of "
            "which is held out in turn. Give the test ratings as a mask, as in folds=(labels == "
            "...), and drop any later part with data.select. If they are folds, run each so."
        )


def _are_periods(labels: np.ndarray, times: np.ndarray | None) -> bool:
    """Whether each label's ratings all come before the next one's."""
    if times is None or not np.ptp(times) > 0:
        return False
    spans = pd.Series(times).groupby(labels).agg(["min", "max"]).sort_values(["min", "max"])
    return spans.stack().is_monotonic_increasing


def _shuffled_places(data: Dataset, seed: int) -> np.ndarray:
    """Each rating's place when they are sorted by user, and shuffled within each user."""
    checks.whole("seed", seed, 0)
    order = np.argsort(np.ravel_multi_index((data.rows, data.columns), data.shape))
    draw = np.random.default_rng(seed).permutation(len(order))
    order = order[np.argsort(data.rows[order].astype(np.int64) * len(order) + draw)]
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
