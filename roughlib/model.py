"""What every model shares: the constructor stores, `fit` checks and learns."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.parallel import blocks, spread

DECIMALS = 9  # similarities and scores that agree this far are tied
TOLERANCE = 10.0**-DECIMALS  # rounding residue must not push a value across a threshold


class Model:
    """A dataclass of settings. What `fit` learns has a name that ends in `_`."""

    data_: Dataset

    def fit(self, data: Dataset) -> Self:
        """Check the settings, learn from `data` and return the model."""
        if not isinstance(data, Dataset):
            raise TypeError(f"fit takes a Dataset, not {type(data).__name__}: use rl.Dataset(...).")
        self._check()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._learn(data)
        self.data_ = data
        return self

    def _check(self) -> None:
        """Refuse a bad setting."""

    def _learn(self, data: Dataset) -> None:
        raise NotImplementedError

    def __repr__(self) -> str:
        names = getattr(self, "__dataclass_fields__", ())
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"

    def __getattr__(self, name: str) -> Any:
        unfitted = name.endswith("_") and not name.startswith("_") and "data_" not in vars(self)
        problem = "is not fitted: call fit(data) first" if unfitted else f"has no {name!r}"
        raise AttributeError(f"{type(self).__name__} {problem}.")


class RatingModel(Model):
    """A model that predicts ratings, and recommends by them."""

    n_jobs: int | None = None

    def predict(self, pairs: pd.DataFrame) -> np.ndarray:
        """The predicted rating for each row of `pairs`, which has the columns user and item."""
        if not isinstance(pairs, pd.DataFrame) or not {"user", "item"} <= set(pairs.columns):
            raise ValueError("pairs must be a DataFrame with the columns user and item.")
        data = self.data_
        return self._predict(data.user_rows(pairs["user"]), data.item_columns(pairs["item"]))

    def recommend(self, user_ids: Iterable[Any], n: int = 10) -> pd.DataFrame:
        """Each user's `n` best unrated items, best first: user, item, score.

        The score is the prediction before any clipping. Ties go to the lower item id.
        """
        checks.whole("n", n)
        data = self.data_
        rows = pd.unique(data.user_rows(user_ids))

        def best(block: slice) -> pd.DataFrame:
            scores, rated = self._scores(rows[block]), data.matrix[rows[block]].tocoo()
            scores[rated.coords] = -np.inf
            return top_lists(scores, n, data.users.index[rows[block]], data.items.index)

        tasks = self._blocks(len(rows)) or [slice(0)]
        return pd.concat(spread(best, tasks, self.n_jobs, "Recommending"), ignore_index=True)

    def _blocks(self, users: int) -> list[slice]:
        """Blocks of users: small enough for the cache, but with rows enough for quick products."""
        width = max(self.data_.shape)
        return blocks(users, width, min(max(32 * width, 2**18), 2**22))

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """These users' unclipped predictions for every item."""
        raise NotImplementedError

    def _left_out(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Predictions for training ratings, each as if that one rating had never existed."""
        raise NotImplementedError


def top_lists(scores: np.ndarray, n: int, users: pd.Index, items: pd.Index) -> pd.DataFrame:
    """The `n` best finite scores of each row as user, item, score. Ties: the earlier column."""
    rounded = np.where(np.isfinite(scores), scores.round(DECIMALS), -np.inf)
    n = min(n, scores.shape[1])
    cut = np.partition(rounded, -n, axis=1)[:, -n, None] if n else np.inf
    row, column = ((rounded >= cut) & (rounded > -np.inf)).nonzero()
    order = np.lexsort((-rounded[row, column], row))
    order = order[np.arange(len(row)) - np.searchsorted(row, row) < n]
    row, column = row[order], column[order]
    return pd.DataFrame({"user": users[row], "item": items[column], "score": scores[row, column]})


def known_rows(table: pd.DataFrame, training: pd.DataFrame) -> np.ndarray:
    """Each row's place in a training table of users or items, or -1 if it is new."""
    rows = training.index.get_indexer(table.index)
    if table.index.dtype.kind == "i" and table.index.name is None:
        # pandas numbers a table that has no ids. Its row 1 is user 1 only if it describes them.
        given, known = (
            each.to_numpy(object, na_value=None) for each in (table, training[table.columns])
        )
        rows = np.where((given == known[rows]).all(axis=1), rows, -1)
    return rows


def among(matrix: csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A boolean matrix at these rows and columns. It is False wherever either is -1, or new."""
    return matrix[rows][:, columns].toarray() & np.outer(rows >= 0, columns >= 0)
