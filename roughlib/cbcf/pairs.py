"""Pairs of a user and an item, grouped so that each user's similarities are computed once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roughlib.data.dataset import Dataset
from roughlib.model import user_blocks
from roughlib.parallel import parallel_map


class Pairs(NamedTuple):
    """A block of `users`. Each of their pairs has a `row` among them, and an item's `column`."""

    users: np.ndarray
    row: np.ndarray
    column: np.ndarray


def by_users(
    work: Callable[[Pairs], np.ndarray],
    data: Dataset,
    rows: np.ndarray,
    columns: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """`work` on each block. Its last axis is the pairs, which come back in the order given."""
    order = np.argsort(rows, kind="stable")
    users, starts, row = np.unique(rows[order], return_index=True, return_inverse=True)
    starts, column = np.append(starts, len(rows)), columns[order].astype(np.int64)

    def one(block: slice) -> np.ndarray:
        pairs = slice(starts[block.start], starts[block.stop])
        return work(Pairs(users[block], row[pairs] - block.start, column[pairs]))

    parts = parallel_map(one, user_blocks(data, len(users)) or [slice(0, 0)], n_jobs, "Predicting")
    return np.concatenate(parts, axis=-1)[..., np.argsort(order)]
