"""Means and similarities as they would be without one rating, from updated sums."""

from collections.abc import Iterator

import numpy as np

from roughlib.cbcf.similarity import Profiles, pearson, user_means, with_values
from roughlib.data.dataset import Dataset
from roughlib.parallel import blocks

BATCH = 48  # ratings left out at a time
MAX_CELLS = 10**8  # one user's ratings times all users


def means_without(data: Dataset, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of each of these users without their rating in `values`."""
    others, means = np.diff(data.matrix.indptr)[rows] - 1, user_means(data)[rows]
    overall = (data.matrix.data.sum() - values) / (len(data.values) - 1)
    return np.where(others, means + (means - values) / np.maximum(others, 1), overall)


def similarities_without(
    profiles: Profiles, row: int, columns: np.ndarray, others: np.ndarray, significance: int | None
) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
    """A user's similarities to `others` (which include the user), without each rating in turn.

    `columns` are all the user's items. For a batch of them at a time, it yields the batch and
    three tables of items by others: the similarities, the deviations, and who rated the item.

    Deleting a rating shifts all the user's deviations alike. Sums over the items outside the batch
    are updated for that shift, and the terms inside it are added afresh. Subtracting the deleted
    term would be shorter, but loses the digits on which ties depend.
    """
    ratings = profiles.by_item[columns]
    deviations = ratings.toarray().take(others, axis=1)
    rated = with_values(ratings, np.ones(ratings.nnz)).toarray().take(others, axis=1)
    squares, own = deviations**2, deviations[:, np.searchsorted(others, row)]

    for batch in blocks(len(columns), 1, BATCH):
        shift = own[batch, None] / max(len(columns) - 1, 1)
        one, kept = np.ones_like(shift), 1 - np.eye(len(shift))
        shifted = own[batch] + shift
        shifted *= kept * (abs(shifted) > profiles.residue)
        outside = np.vander(own, 3, increasing=True).T  # the deviations to the power 0, 1 and 2
        outside[:, batch] = 0

        def total(table: np.ndarray, *weights: np.ndarray) -> np.ndarray:
            """A sum over items: weights for those in the batch, then for each outside power."""
            powers = outside[: len(weights) - 1] @ table  # noqa: B023
            return np.hstack(weights) @ np.vstack([table[batch], powers])  # noqa: B023

        products = total(deviations, shifted, shift, one)
        own_squares = total(rated, shifted**2, shift**2, 2 * shift, one)
        real = own_squares > 1e-14 * len(columns) * shift**2  # not what is left of a cancellation
        products *= real
        own_squares *= real
        support = total(rated, kept, one) / significance if significance else None
        similarities = pearson(products, own_squares, total(squares, kept, one), support)
        yield batch, similarities, deviations[batch], rated[batch]
