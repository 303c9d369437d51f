"""Ratings and attribute tables, checked once and numbered for the models."""

import html
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable
from scipy.sparse import coo_array, csr_array, vstack

from roughlib import checks
from roughlib.data.attributes import with_row


class Dataset:
    """Ratings, with optional attributes of the items and of the users.

    `ratings` has a row per rating, on any scale. `items` and `users` have a row per id, which is
    a column or the index. A column's name decides its role. A table that can be read in two ways
    is refused, with the option for each reading.

    - `user`, `item`, `rating`, `timestamp`: the names of those columns, if they are unusual.
      `item` may be a list, such as `["title", "year"]`.
    - `time_format`: how the dates are written, such as `"%d/%m/%Y"`.
    - `clicks`: every row counts as a 1, whatever the other columns hold. A count of 0 is refused.
    - `counts`: the values count something, such as plays, and have no scale. A 0 is no click.
    - `scale`: the lowest and the highest possible rating. One outside them is an error.
    - `not_rated`: skip the ratings that equal this marker, or one of a list, and empty ones.
    - `duplicates`: of a pair's differing ratings keep the "latest", which needs timestamps, the
      "first" or "last" row, or the "mean". By default the latest rating is kept, counts add up,
      and a click keeps its first time.
    - `item_columns`, `user_columns`: say what a column is, as in `{"zip": "category"}`. The
      choices are id, title, number, flag, category, list, year and ignore.

    The result has `ratings`, the attribute tables `items` and `users`, and the items' `titles`.
    `times` has a number per rating that grows with time, or is None. `clicks` says whether all
    ratings are the same, and `counts` whether they are counts. `print` shows what was read,
    `columns_read` what became of every column, and `notes` what was skipped or is missing.

    >>> ratings = pd.DataFrame({"User ID": ["007", "7"], "Film": [1, 2], "Stars": [4.5, 0]})
    >>> films = pd.DataFrame({"film": [1, 2], "genres": ["Action|Comedy", "Comedy"]})
    >>> data = rl.Dataset(ratings, items=films)
    >>> data.users.index.tolist(), data.items.columns.tolist()
    (['007', '7'], ['Action', 'Comedy'])
    """

    def __init__(
        self,
        ratings: pd.DataFrame,
        items: pd.DataFrame | None = None,
        users: pd.DataFrame | None = None,
        *,
        user: Any = None,
        item: Any = None,
        rating: Any = None,
        timestamp: Any = None,
        time_format: str | None = None,
        clicks: bool = False,
        counts: bool = False,
        scale: tuple[float, float] | None = None,
        not_rated: Any = None,
        duplicates: str | None = None,
        item_columns: Mapping[Any, str] | None = None,
        user_columns: Mapping[Any, str] | None = None,
    ) -> None:
        options = SimpleNamespace(**locals())
        from roughlib.data.reader import tables  # here, so that a model loads none of the reader

        self._set(**tables.read(ratings, items, users, options))

    @classmethod
    def from_arrays(cls, *parts: Any, **more: Any) -> Self:
        """A Dataset of `rows`, `columns`, `values`, `users` and `items`, none of them checked.

        `values[n]` is what the user in row `rows[n]` of `users` gave the item in row `columns[n]`
        of `items`. Those two tables are indexed by id, and a pair is rated at most once.
        """
        data = cls.__new__(cls)
        data._set(*parts, **more)
        return data.replace()  # which drops any count of 0

    def _set(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray,
        users: pd.DataFrame,
        items: pd.DataFrame,
        titles: pd.Series | None = None,
        times: np.ndarray | None = None,
        counts: bool = False,
        scale: tuple[float, float] | None = None,
        labels: pd.Index | None = None,
        notes: Iterable[str] = (),
        columns_read: Iterable[tuple[str, Any, str]] = (),
        read_with: str = "",
    ) -> None:
        self.rows, self.columns, self.values = rows, columns, values
        self.users, self.items = users, items
        self.titles = items.index.to_series(name="title").astype(str)  # for items with no title
        self.titles.update(pd.Series() if titles is None else titles)
        self.times = times
        self.clicks = bool(values.min() == values.max())
        self.counts = counts and not self.clicks
        self.notes = list(notes)
        self._scale = scale
        self._labels = labels  # the index of the DataFrame that the ratings came in
        self._columns_read = list(columns_read)
        self._read_with = read_with

    def replace(self, **parts: Any) -> Self:
        """A copy with these parts replaced, such as `values` or `users`. The rest is shared."""
        data = copy(self)
        for name in ("ratings", "matrix"):
            vars(data).pop(name, None)
        for name, part in parts.items():
            checks.choice("A part", name, vars(data))
            setattr(data, name, part)
        if data.counts and not data.values.all():  # a count of 0 is no click
            return data.select(data.values > 0)
        return data

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of users and of items."""
        return len(self.users), len(self.items)

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """A row per rating, in the order given: user, item, rating."""
        user, item = self.users.index[self.rows], self.items.index[self.columns]
        return pd.DataFrame({"user": user, "item": item, "rating": self.values})

    @cached_property
    def matrix(self) -> csr_array:
        """The users-by-items ratings. A stored 0 is a rating."""
        cells = coo_array((self.values, (self.rows, self.columns)), self.shape, float)
        cells.has_canonical_format = True  # no pair repeats, and the two conversions sort the rest
        return cells.tocsc().tocsr()

    @property
    def columns_read(self) -> pd.DataFrame:
        """A row per column that was given: its table, its name and what it was read as."""
        return pd.DataFrame(self._columns_read, columns=["table", "column", "read as"])

    @property
    def density(self) -> float:
        """The share of all user-item pairs that have a rating."""
        return len(self.values) / (self.shape[0] * self.shape[1])

    @property
    def graded(self) -> bool:
        """Whether the values are ratings, and so have errors. Clicks and counts are not."""
        return not (self.clicks or self.counts)

    @property
    def scale(self) -> tuple[float, float]:
        """The scale that was declared, or else the lowest and the highest rating."""
        return self._scale or (float(self.values.min()), float(self.values.max()))

    def user_rows(self, ids: Iterable[Any]) -> np.ndarray:
        """The matrix rows of these users. An unknown id is an error."""
        return _positions(self.users.index, ids, "user")

    def item_columns(self, ids: Iterable[Any]) -> np.ndarray:
        """The matrix columns of these items. An unknown id is an error."""
        return _positions(self.items.index, ids, "item")

    def aligned(self, values: Any, name: str = "values") -> np.ndarray:
        """An array with a value per rating. A Series is refused if its order is in doubt."""
        array = np.asarray(values)
        if array.shape != self.values.shape:
            raise ValueError(
                f"{name} must have {len(self.values):,} values, one per rating, "
                f"and not the shape {array.shape}."
            )
        if isinstance(values, pd.Series) and not self._is_in_order(values.index):
            raise ValueError(
                f"{name} is a Series whose index is not in the order of the ratings. Use "
                "reindex() to put it in that order, or to_numpy() if it is in that order already."
            )
        return array

    def _is_in_order(self, index: pd.Index) -> bool:
        """Whether a Series with this index means the same by position as by label."""
        if self._labels is None or self._labels.is_monotonic_increasing:
            return index.is_monotonic_increasing
        # After a sorted frame, 0, 1, 2... may be the labels of the frame before it was sorted.
        return index.equals(self._labels) or index.is_(self.ratings.index)

    def mask(self, values: Any, name: str = "The mask") -> np.ndarray:
        """Likewise, an array with True or False for each rating."""
        array = self.aligned(values, name)
        if array.dtype != bool:
            raise ValueError(f"{name} must be a mask of True and False, not of {array.dtype}.")
        return array

    def select(
        self,
        ratings: np.ndarray | None = None,
        *,
        users: Iterable[Any] | None = None,
        items: Iterable[Any] | None = None,
    ) -> Self:
        """A part of the data: the ratings under a boolean mask, these users, these items.

        Only `users` drops users and only `items` drops items, so the catalogue survives
        taking a subset of the users or of the ratings.
        """
        has_user = is_among(self.users.index, users, "user")
        has_item = is_among(self.items.index, items, "item")
        keep = has_user[self.rows] & has_item[self.columns]
        if ratings is not None:
            keep &= self.mask(ratings)
        kept = np.flatnonzero(keep)  # quicker to take by than the mask
        if not len(kept):
            raise ValueError("There are no ratings.")
        return self.replace(
            rows=(has_user.cumsum() - 1)[self.rows[kept]],
            columns=(has_item.cumsum() - 1)[self.columns[kept]],
            values=self.values[kept],
            times=None if self.times is None else self.times[kept],
            users=self.users[has_user],
            items=self.items[has_item],
            titles=self.titles[has_item],
            notes=[],
            _labels=None,
        )

    def as_clicks(self) -> Self:
        """The data with a 1 for every value above zero, as suits counts of plays."""
        part = self.select(self.values > 0)
        return part.replace(
            values=np.ones_like(part.values), clicks=True, counts=False, _scale=None
        )

    def with_user(
        self,
        user: Any,
        ratings: Mapping[Any, float] | None = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> Self:
        """The data with more of one user's ratings, which map items to values, or attributes.

        A new user gets the last row. A known user's new rating of an item replaces the old one,
        except that counts add up. A count of 0 is no click. New ratings are the latest.
        """
        columns, values = self._checked(_as_dict("ratings", ratings))
        users = with_row(self.users, user, _as_dict("attributes", attributes))
        row = users.index.get_loc(user)
        old = np.flatnonzero(self.rows == row)
        places = pd.Index(self.columns[old]).get_indexer(columns)
        is_new = places < 0
        again = old[places[~is_new]]
        data = self.replace(
            rows=np.append(self.rows, np.full(is_new.sum(), row)),
            columns=np.append(self.columns, columns[is_new]),
            values=np.append(self.values, values[is_new]),
            users=users,
            _labels=None,
        )
        data.values[again] = values[~is_new] + (self.values[again] if self.counts else 0)
        if self.times is not None:
            now = self.times.max()
            data.times = np.append(self.times, np.full(is_new.sum(), now))
            if self.graded:  # a click dates from its first time
                data.times[again] = now
        if "matrix" in vars(self):  # to replace one row is far quicker than to build it anew
            mine = np.append(old, np.arange(len(self.values), len(data.values)))
            cells = np.zeros_like(mine), data.columns[mine]
            own = csr_array((data.values[mine], cells), shape=(1, self.shape[1]))
            data.matrix = vstack([self.matrix[:row], own, self.matrix[row + 1 :]], "csr")
        return data

    def _checked(self, ratings: dict[Any, float]) -> tuple[np.ndarray, np.ndarray]:
        """The columns and the values of new ratings, which must be of the data's own kind."""
        low, high = self.scale if self.graded else (0, np.inf)
        for item, value in ratings.items():
            is_flag = isinstance(value, bool | np.bool_)
            checks.number(f"The rating of {item!r}", int(value) if is_flag else value, low, high)
        columns = self.item_columns(list(ratings))
        values = np.array(list(ratings.values()), float)
        if self.graded:
            return columns, values
        clicked = values > 0
        return columns[clicked], np.where(self.clicks, self.values[0], values[clicked])

    def __repr__(self) -> str:
        (users, items), (low, high) = self.shape, self.scale
        kind = "clicks" if self.clicks else "counts" if self.counts else "ratings"
        span = "" if self.clicks else f" from {low:g} to {high:g}"
        summary = (
            f"Dataset: {len(self.values):,} {kind}{span} by {users:,} users "
            f"of {items:,} items ({100 * self.density:.3g}% dense)"
        )
        return f"{summary}, read with {self._read_with}" if self._read_with else summary

    def _repr_html_(self) -> str:
        summary = html.escape(" ".join([f"{self!r}.", *self.notes]))
        columns = self.columns_read.to_html(index=False, max_rows=40, border=0)
        return f"<p>{summary}</p>{columns if self._columns_read else ''}"


def check_dataset(data: Any) -> None:
    """Refuse anything else, such as a DataFrame."""
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset, not {type(data).__name__}: use rl.Dataset(...).")


def _as_dict(name: str, given: Any) -> dict[Any, Any]:
    if not isinstance(given, Mapping | pd.Series | None):
        raise TypeError(f"{name} must be a dict, not {type(given).__name__}.")
    return {} if given is None else dict(given)


def _positions(known: pd.Index, ids: Iterable[Any], kind: str) -> np.ndarray:
    asked = pd.Index([ids] if np.isscalar(ids) else ids)
    if asked.dtype == object and not all(map(is_hashable, asked)):
        raise ValueError(f"Give one {kind} id here, not a list.")
    positions = known.get_indexer(asked)
    if (positions < 0).any():
        hint = "".join(f" The data's ids look like {first!r}." for first in known[:1].tolist())
        raise ValueError(f"Unknown {kind} {asked[positions < 0].tolist()[0]!r}.{hint}")
    return positions


def is_among(known: pd.Index, ids: Iterable[Any] | None, kind: str) -> np.ndarray:
    """Which of the known users or items have these ids. None stands for all."""
    chosen = np.full(len(known), ids is None)
    if ids is not None:
        chosen[_positions(known, ids, kind)] = True
    return chosen
