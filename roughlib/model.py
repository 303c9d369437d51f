"""What every model shares: the constructor stores, `fit` checks and learns."""

import math
from collections.abc import Callable, Iterable
from copy import copy, deepcopy
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

from roughlib import checks
from roughlib.data.dataset import Dataset
from roughlib.parallel import blocks, parallel_map
from roughlib.ties import BARRED, DECIMALS, NOBODY, best_first

TOLERANCE = 10.0**-DECIMALS  # rounding residue must not push a value across a threshold


class Model(BaseEstimator):
    """A dataclass of settings. What `fit` learns has a name that ends in `_`."""

    data_: Dataset
    _repr_html_ = _repr_mimebundle_ = None  # a notebook shows the words of `__repr__`

    def fit(self, data: Dataset) -> Self:
        """Check the settings, learn from `data` and return the model."""
        if not isinstance(data, Dataset):
            raise TypeError(f"fit takes a Dataset, not {type(data).__name__}: use rl.Dataset(...).")
        self._check()
        self._forget()
        self._learn(data)
        self.data_ = data
        return self

    def _check(self) -> None:
        """Refuse a bad setting."""

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _learn(self, data: Dataset) -> None:
        raise NotImplementedError

    def _keeps(self, *names: str) -> bool:
        """Whether these methods are still the library's, so that its shortcuts for them hold."""
        stock = next(each for each in type(self).__mro__ if each.__module__.startswith("roughlib."))
        return all(
            name not in vars(self) and getattr(type(self), name, None) is getattr(stock, name, None)
            for name in names
        )

    def __sklearn_clone__(self) -> Self:
        """All but what was learned. The usual clone would keep only the constructor's arguments."""
        model = copy(self)
        model._forget()
        return deepcopy(model)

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
        return self._predict(*locate(self.data_, pairs))

    def recommend(
        self, user_ids: Iterable[Any], n: int = 10, among: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """Each user's `n` best unrated items, best first: user, item, score.

        Only the items `among` are considered, if given. The score is the prediction before any
        clipping. Ties go to the lower item id.
        """
        scores = self._scores if self._keeps("predict") else partial(predict_all, self, self.data_)
        return best_unrated(scores, self.data_, user_ids, n, self.n_jobs, unit(self.data_), among)

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """These users' unclipped predictions for every item."""
        return predict_all(self, self.data_, rows)


class Sweep(NamedTuple):
    """A row per k and a column per pair: its prediction, and its user's coverage and candidates."""

    predictions: np.ndarray
    coverage: np.ndarray
    candidates: np.ndarray


def locate(data: Dataset, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The matrix rows and columns of a table of users and items."""
    if not isinstance(pairs, pd.DataFrame) or not {"user", "item"} <= set(pairs.columns):
        raise ValueError("pairs must be a DataFrame with the columns user and item.")
    return data.user_rows(pairs["user"]), data.item_columns(pairs["item"])


def unit(data: Dataset) -> float:
    """What ties between ratings are relative to: 1 on ordinary scales, else a power of 1,000."""
    size = max(map(abs, data.scale))
    return 1000.0 ** math.floor(math.log10(size) / 3) if size else 1.0


def default_hit(data: Dataset) -> float:
    """The lowest rating that is a hit, or relevant, unless you say: the middle of the scale.

    Counts, as of plays, have no middle: every one above zero is a hit, as a click would be.

    >>> rl.default_hit(rl.load_toy())
    3.0
    """
    if data.counts:
        return float(data.values.min(where=data.values > 0, initial=data.scale[1] or 1))
    return float(f"{sum(data.scale) / 2:.12g}")  # free of rounding residue


def user_blocks(data: Dataset, users: int) -> list[slice]:
    """Blocks of users: small enough for the cache, but with rows enough for quick products."""
    width = max(data.shape)
    return blocks(users, width, min(max(64 * width, 2**17), 2**23))


def predict_all(model: Any, data: Dataset, rows: np.ndarray) -> np.ndarray:
    """What a model's public `predict` gives these users for every item."""
    ids = pd.MultiIndex.from_product([data.users.index[rows], data.items.index])
    pairs = ids.to_frame(index=False, name=["user", "item"])
    return predictions_of(model, pairs).reshape(len(rows), data.shape[1])


def predictions_of(model: Any, pairs: pd.DataFrame) -> np.ndarray:
    """What anyone's `predict` gives for these pairs, checked. It never sees their ratings."""
    predictions = np.array(model.predict(pairs[["user", "item"]].reset_index(drop=True)), float)
    if predictions.shape not in [(len(pairs),), (len(pairs), 1)] or np.isinf(predictions).any():
        raise ValueError(
            f"{type(model).__name__}.predict must give a finite number, or NaN, for each of the "
            f"{len(pairs):,} pairs. It gave {predictions!r}, of shape {predictions.shape}."
        )
    return predictions.ravel()


def best_unrated(
    scores: Callable[[np.ndarray], np.ndarray],
    data: Dataset,
    user_ids: Iterable[Any],
    n: int,
    n_jobs: int | None = None,
    unit: float = 1,
    among: Iterable[Any] | None = None,
) -> pd.DataFrame:
    """Lists from `scores(rows)`, which gives those users a new array with a score for each item."""
    checks.whole("n", n)
    rows = pd.unique(data.user_rows(user_ids))
    others = np.full(data.shape[1], among is not None)
    if among is not None:
        others[data.item_columns(among)] = False

    def best(block: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        table = scores(rows[block])
        table[data.matrix[rows[block]].tocoo().coords] = BARRED
        table[:, np.flatnonzero(others)] = BARRED
        row, column = _best_cells(table / unit, n)
        return rows[block][row], column, table[row, column]

    tasks = user_blocks(data, len(rows)) or [slice(0)]
    row, column, score = map(
        np.concatenate, zip(*parallel_map(best, tasks, n_jobs, "Recommending"))
    )
    users, items = data.users.index, data.items.index
    return pd.DataFrame({"user": users[row], "item": items[column], "score": score})


def top_lists(scores: np.ndarray, n: int, users: pd.Index, items: pd.Index) -> pd.DataFrame:
    """The `n` best finite scores of each row as user, item, score."""
    row, column = _best_cells(scores, n)
    return pd.DataFrame({"user": users[row], "item": items[column], "score": scores[row, column]})


def _best_cells(scores: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `n` best finite scores, best first. Ties go to the earlier column."""
    columns = best_first(scores, n)
    row, place = np.nonzero(columns != NOBODY)
    return row, columns[row, place]


def only(items: pd.DataFrame, among: Iterable[Any] | None) -> pd.DataFrame:
    """The rows of a table of items whose ids are `among`, or all of them."""
    if among is None:
        return items
    ids = pd.Index([among] if np.isscalar(among) else among)
    if unknown := ids[~ids.isin(items.index)].tolist():
        raise ValueError(f"Unknown item {unknown[0]!r}: among must hold ids from the table.")
    return items[items.index.isin(ids)]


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
