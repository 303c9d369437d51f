"""Ratings and attribute tables, checked once and numbered for the models."""

import html
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data.attributes import with_row
from roughlib.data.reader.tables import Reading


class Dataset:
    """Ratings, with optional attributes of the items and of the users.

    `ratings` has a row per rating, on any scale. `items` and `users` have a row per id, which is
    a column or the index. A table that can be read in two ways is refused, with the option for
    each reading.

    - `user`, `item`, `rating`, `timestamp`: the names of those columns, if they are unusual.
      `item` may be a list, such as `["title", "year"]`.
    - `time_format`: how the dates are written, such as `"%d/%m/%Y"`.
    - `clicks`: every row counts as a 1, as it does when there is no rating column.
    - `scale`: the lowest and the highest possible rating. One outside them is an error.
    - `not_rated`: skip the ratings that equal this marker, or one of a list, and empty ones.
    - `duplicates`: of a pair's differing ratings keep the "latest", which needs timestamps, the
      "first" or "last" row, or the "mean".
    - `item_columns`, `user_columns`: say what a column is, as in `{"zip": "category"}`. The
      choices are id, title, number, flag, category, list, year and ignore.

    The result has `ratings`, the attribute tables `items` and `users`, and the items' `titles`.
    `times` has a number per rating that grows with time, or is None. `clicks` says whether all
    ratings are the same, and `counts` whether they are counts, as of plays. `columns_read` says
    which column became what, and `notes` what was skipped or is missing.

    >>> ratings = pd.DataFrame({"User ID": ["007", "7"], "Film": [1, 2], "Stars": [4.5, 0]})
    >>> films = pd.DataFrame({"film": [1, 2], "genres": ["Action|Comedy", "Comedy"]})
    >>> data = rl.Dataset(ratings, items=films)
    >>> data.users.index.tolist(), data.items.columns.tolist()
    (['007', '7'], ['Action', 'Comedy'])
    """

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    times: np.ndarray | None
    users: pd.DataFrame
    items: pd.DataFrame
    titles: pd.Series
    clicks: bool
    counts: bool
    notes: list[str]
    _scale: tuple[float, float] | None
    _read: list[tuple[str, Any, str]]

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
        scale: tuple[float, float] | None = None,
        not_rated: Any = None,
        duplicates: str = "latest",
        item_columns: Mapping[Any, str] | None = None,
        user_columns: Mapping[Any, str] | None = None,
    ) -> None:
        reading = Reading(
            ratings,
            items,
            users,
            user=user,
            item=item,
            rating=rating,
            timestamp=timestamp,
            time_format=time_format,
            clicks=clicks,
            scale=scale,
            not_rated=not_rated,
            duplicates=duplicates,
            item_columns=item_columns,
            user_columns=user_columns,
        )
        vars(self).update(vars(reading))

    @classmethod
    def from_arrays(
        cls,
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray,
        users: pd.DataFrame,
        items: pd.DataFrame,
        *,
        titles: pd.Series | None = None,
        times: np.ndarray | None = None,
        scale: tuple[float, float] | None = None,
        counts: bool = False,
    ) -> Self:
        """A Dataset of ratings that are already numbered. Nothing is read, and nothing checked.

        `values[n]` is what the user in row `rows[n]` of `users` gave the item in row `columns[n]`
        of `items`. Those two tables are indexed by id, and a pair is rated at most once.
        """
        data = cls.__new__(cls)
        data.rows, data.columns, data.values = rows, columns, values
        data.users, data.items = users, items
        data.titles = items.index.to_series(name="title").astype(str) if titles is None else titles
        data.times = times
        data.clicks = bool(values.min() == values.max())
        data.counts = counts
        data.notes = []
        data._scale = scale
        data._read = []
        return data

    def replace(self, **parts: Any) -> Self:
        """A copy with these parts replaced, such as `values` or `users`. The rest is shared."""
        data = copy(self)
        for name in ("ratings", "matrix"):
            vars(data).pop(name, None)
        for name, part in parts.items():
            checks.choice("A part", name, vars(data))
            setattr(data, name, part)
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
        return csr_array((self.values, (self.rows, self.columns)), shape=self.shape)

    @property
    def columns_read(self) -> pd.DataFrame:
        """A row per column that was given: its table, its name and what it was read as."""
        return pd.DataFrame(self._read, columns=["table", "column", "read as"])

    @property
    def density(self) -> float:
        """The share of all user-item pairs that have a rating."""
        return len(self.values) / (self.shape[0] * self.shape[1])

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
        has_user = _chosen(self.users.index, users, "user")
        has_item = _chosen(self.items.index, items, "item")
        keep = has_user[self.rows] & has_item[self.columns]
        if ratings is not None:
            mask = np.asarray(ratings)
            if mask.dtype != bool or mask.shape != keep.shape:
                raise ValueError(
                    f"ratings must be a mask of {len(keep):,} True or False values, one per "
                    f"rating, not {mask.dtype} values of shape {mask.shape}."
                )
            if isinstance(ratings, pd.Series) and not ratings.index.is_monotonic_increasing:
                raise ValueError("The mask is not in the order of the ratings: use sort_index().")
            keep &= mask
        if not keep.any():
            raise ValueError("There are no ratings.")
        return self.replace(
            rows=(has_user.cumsum() - 1)[self.rows[keep]],
            columns=(has_item.cumsum() - 1)[self.columns[keep]],
            values=self.values[keep],
            times=None if self.times is None else self.times[keep],
            users=self.users[has_user],
            items=self.items[has_item],
            titles=self.titles[has_item],
            notes=[],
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
        except that counts add up. Among clicks, a 0 is no click. New ratings are the latest.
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
        )
        data.values[again] = values[~is_new] + (self.values[again] if self.counts else 0)
        if self.times is not None:
            now = self.times.max()
            data.times = np.append(self.times, np.full(is_new.sum(), now))
            if not (self.clicks or self.counts):  # a click dates from its first time
                data.times[again] = now
        return data

    def _checked(self, ratings: dict[Any, float]) -> tuple[np.ndarray, np.ndarray]:
        """The columns and the values of new ratings, which must be of the data's own kind."""
        low, high = (0, np.inf) if self.clicks or self.counts else self.scale
        for item, value in ratings.items():
            is_flag = isinstance(value, bool | np.bool_)
            checks.number(f"The rating of {item!r}", int(value) if is_flag else value, low, high)
        columns = self.item_columns(list(ratings))
        values = np.array(list(ratings.values()), float)
        if self.clicks:
            return columns[values > 0], np.full(np.count_nonzero(values), self.values[0])
        return columns, values

    def __repr__(self) -> str:
        (users, items), (low, high) = self.shape, self.scale
        return (
            f"Dataset: {len(self.values):,} ratings from {low:g} to {high:g} by {users:,} users "
            f"of {items:,} items ({100 * self.density:.3g}% dense)"
        )

    def _repr_html_(self) -> str:
        summary = html.escape(" ".join([f"{self!r}.", *self.notes]))
        return f"<p>{summary}</p>{self.columns_read.to_html(index=False, max_rows=40, border=0)}"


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
        unknown, example = asked[positions < 0].tolist()[0], known[:1].tolist()[0]
        raise ValueError(f"Unknown {kind} {unknown!r}. The data's ids look like {example!r}.")
    return positions


def _chosen(known: pd.Index, ids: Iterable[Any] | None, kind: str) -> np.ndarray:
    chosen = np.full(len(known), ids is None)
    if ids is not None:
        chosen[_positions(known, ids, kind)] = True
    return chosen
