"""What every model shares: the constructor stores, `fit` checks and learns."""

import math
from collections.abc import Callable, Iterable
from copy import copy, deepcopy
from functools import partial
from inspect import getattr_static
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

from roughlib import checks
from roughlib.data.dataset import Dataset, check_dataset, is_among
from roughlib.matrices import marks
from roughlib.parallel import blocks, parallel_map
from roughlib.ties import BARRED, DECIMALS, best_cells

TOLERANCE = 10.0**-DECIMALS  # rounding residue must not push a value across a threshold


class Model(BaseEstimator):
    """A dataclass of settings, with `_check` and `_learn`. What it learns ends in `_`."""

    data_: Dataset
    _repr_html_ = _repr_mimebundle_ = None  # a notebook shows the words of `__repr__`

    def fit(self, data: Dataset) -> Self:
        """Check the settings, learn from `data` and return the model."""
        check_dataset(data)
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

    def _stock(self) -> type:
        """The library's class that this is, or is a subclass of."""
        return next(each for each in type(self).__mro__ if each.__module__.startswith("roughlib."))

    def _is_stock(self, *names: str) -> bool:
        """Whether these methods are still the library's, so that its shortcuts for them hold."""
        stock = self._stock()
        return all(
            name not in vars(self)
            and getattr_static(type(self), name, None) is getattr_static(stock, name, None)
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
    """A model that predicts ratings, by `_predict`, and recommends by them."""

    n_jobs: int | None = None
    _block = 0  # the fewest scores that `_scores` is worth calling for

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
        data = self.data_
        scores: Callable = partial(predict_all, self, data)
        block = 0
        if self._is_stock("predict"):
            scores, block = self._scores, self._block
        return best_unrated(scores, data, user_ids, n, among, unit(data), self.n_jobs, block)

    def _predict(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """These users' unclipped predictions for every item."""
        return predict_all(self, self.data_, rows)


class Sweep(NamedTuple):
    """A row per k and a column per pair. `coverage` and `candidates` are those of its user."""

    predictions: np.ndarray
    coverage: np.ndarray
    candidates: np.ndarray


def locate(data: Dataset, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The matrix rows and columns of a table of users and items."""
    if not isinstance(pairs, pd.DataFrame) or not {"user", "item"} <= set(pairs.columns):
        raise ValueError("pairs must be a DataFrame with the columns user and item.")
    return data.user_rows(pairs["user"]), data.item_columns(pairs["item"])


def locate_ratings(data: Dataset, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same for pairs whose ratings are to be left out, and those ratings."""
    rows, columns = locate(data, pairs)
    if pairs.empty:  # SciPy gives no cells as a sparse array
        return rows, columns, np.empty(0)
    if not marks(data.matrix)[rows, columns].all():
        raise ValueError("Only a rating that is in the training data can be left out.")
    return rows, columns, data.matrix[rows, columns]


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


def user_blocks(data: Dataset, users: int, least: int = 0) -> list[slice]:
    """Blocks of users: small enough for the cache, but with rows enough for quick products."""
    width = max(data.shape)
    cells = min(max(64 * width, 2**17), 2**23)
    return blocks(users, width, max(cells, least)) or [slice(0, 0)]


def predict_all(model: Any, data: Dataset, rows: np.ndarray) -> np.ndarray:
    """What a model's public `predict` gives these users for every item."""
    ids = pd.MultiIndex.from_product([data.users.index[rows], data.items.index])
    pairs = ids.to_frame(index=False, name=["user", "item"])
    return predictions_of(model, pairs).reshape(len(rows), data.shape[1])


def predictions_of(model: Any, pairs: pd.DataFrame) -> np.ndarray:
    """What anyone's `predict` gives for these pairs, checked. It never sees their ratings."""
    pairs = pairs[["user", "item"]].reset_index(drop=True)
    predictions = model.predict(given := pairs.copy())
    if isinstance(predictions, pd.Series | pd.DataFrame):
        predictions = predictions.iloc[_order_of_pairs(model, predictions.index, pairs)]
    elif not given.index.is_monotonic_increasing:
        raise ValueError(f"{type(model).__name__}.predict sorted its pairs. Keep their order.")
    predictions = np.array(predictions, float)
    if predictions.shape not in [(len(pairs),), (len(pairs), 1)] or np.isinf(predictions).any():
        raise ValueError(
            f"{type(model).__name__}.predict must give a finite number, or NaN, for each of the "
            f"{len(pairs):,} pairs. It gave {predictions!r}, of shape {predictions.shape}."
        )
    return predictions.ravel()


def order_of(labels: pd.Index, asked: pd.Index) -> np.ndarray | slice:
    """How to put labelled answers in the order `asked`. Other labels say nothing of the order."""
    if labels.dtype != asked.dtype:  # ids may come back as text
        labels, asked = labels.astype(str), asked.astype(str)
    if len(labels) == len(asked) and asked.isin(labels).all():
        return labels.get_indexer(asked)
    return slice(None)


def _order_of_pairs(model: Any, index: pd.Index, pairs: pd.DataFrame) -> np.ndarray | slice:
    """The same for predictions, which may be labelled by the pairs' rows, users or items."""
    ids = [pd.Index(pairs[side]) for side in pairs]
    labels = index.get_level_values(-1)  # groupby puts its keys in front
    if not any(map(labels.equals, ids)) and pairs.index.isin(labels).all():
        return order_of(labels, pairs.index)
    for labels in map(index.get_level_values, range(index.nlevels)):
        if not any(map(labels.equals, ids)) and {*labels} in [{*each} for each in ids]:
            raise ValueError(
                f"{type(model).__name__}.predict gave its users or items in another order. Keep "
                "the order of the pairs, or their index."
            )
    return slice(None)


def best_unrated(
    scores: Callable[[np.ndarray], np.ndarray],
    data: Dataset,
    user_ids: Iterable[Any],
    n: int,
    among: Iterable[Any] | None = None,
    unit: float = 1,
    n_jobs: int | None = None,
    block: int = 0,
) -> pd.DataFrame:
    """Lists from `scores(rows)`, which gives those users a new array with a score for each item."""
    checks.whole("n", n)
    rows = pd.unique(data.user_rows(user_ids))
    others = np.flatnonzero(~is_among(data.items.index, among, "item"))

    def best(part: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        table = scores(rows[part])
        table[data.matrix[rows[part]].tocoo().coords] = BARRED
        table[:, others] = BARRED
        row, column = best_cells(table / unit, n)
        return rows[part][row], column, table[row, column]

    found = parallel_map(best, user_blocks(data, len(rows), block), n_jobs, "Recommending")
    row, column, score = map(np.concatenate, zip(*found))
    users, items = data.users.index, data.items.index
    return pd.DataFrame({"user": users[row], "item": items[column], "score": score})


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


def cells_of(matrix: csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A boolean matrix at these rows and columns. It is False wherever either is -1, or new."""
    return matrix[rows][:, columns].toarray() & np.outer(rows >= 0, columns >= 0)
