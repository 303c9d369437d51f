"""Ratings and attribute tables, checked once and numbered for the models."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.reader import catalogue, names, parse, refusals, roles, scales, times, validate

MAX_RATINGS = 100_000_000
SKIPPED = "Cells skipped as not rated"
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")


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
        checks.flag("clicks", clicks)
        checks.choice("duplicates", duplicates, validate.DUPLICATES)
        self.notes: list[str] = []
        with _about(ratings, "ratings"):
            if not 0 < len(ratings) <= MAX_RATINGS:
                raise ValueError(f"there are {len(ratings):,} ratings; give 1 to {MAX_RATINGS:,}.")
            if isinstance(item, list):
                ratings, item = _joined(ratings, item)
            given = {"user": user, "item": item, "rating": rating, "timestamp": timestamp}
            chosen = roles.choose(ratings, given, clicks)
            who, what = ratings[chosen["user"]], ratings[chosen["item"]]
            rows, user_ids = validate.ids(who)
            columns, item_ids = validate.ids(what)
            if "rating" in chosen:
                column = ratings[chosen["rating"]]
                values = validate.values(column, not_rated)
                self.counts = scales.check(column, values, scale, not_rated)
            else:
                values, self.counts = np.ones(len(ratings)), False
                self.notes.append("No column is a rating, so every row is a click.")
            others = ratings.drop(columns=list(chosen.values()))
            try:
                when, time_doubt = times.read(others, timestamp, time_format), ""
            except ValueError as error:  # most uses need no times, so this stops none of them
                when, time_doubt = None, str(error)
                self.notes.append(f"No times are kept: {time_doubt}")
            skipped = np.isnan(values).sum()
            values, two = validate.settle(rows, columns, values, when, duplicates)
            if two:
                raise validate.clash(who.iloc[two], what.iloc[two], values[two], time_doubt)
        merged = np.isnan(values).sum() - skipped
        self._note(skipped, SKIPPED)
        self._note(merged, f"Repeated ratings merged ({duplicates})")
        kept = ~np.isnan(values) if skipped + merged else slice(None)  # a slice makes no copy
        self.times: np.ndarray | None = None
        if when is not None:
            chosen["timestamp"] = when.name
            missing = (~np.isfinite(when[kept])).sum()
            self._note(missing, "No times are kept, because some ratings have none")
            self.times = None if missing else when.to_numpy()[kept]
        role_of = {name: role for role, name in chosen.items()}
        self._read = [("ratings", name, role_of.get(name, "not used")) for name in ratings]
        # Users and items are numbered in id order, so "the lower id wins" is "the lower number".
        user_ids.name, item_ids.name = chosen["user"], chosen["item"]
        self.items, titles = self._catalogue(items, item_ids, "item", item_columns)
        self.users, _ = self._catalogue(users, user_ids, "user", user_columns)
        self.titles = pd.Series(self.items.index.astype(str), self.items.index, name="title")
        if len(titles):
            self.titles.update(titles)
        rows = self.users.index.get_indexer(user_ids)[rows[kept]]
        columns = self.items.index.get_indexer(item_ids)[columns[kept]]
        self.rows, self.columns, self.values = rows, columns, values[kept]
        self.shape = len(self.users), len(self.items)
        self.clicks = bool(self.values.min() == self.values.max())
        self._scale = None if scale is None else (float(scale[0]), float(scale[1]))

    def _note(self, count: int, what: str) -> None:
        if count:
            self.notes.append(f"{what}: {count:,}.")

    def _catalogue(
        self, table: pd.DataFrame | None, rated: pd.Index, side: str, asked: Any
    ) -> tuple[pd.DataFrame, Any]:
        """One side's attributes, with a row for every id in id order, and the titles it has."""
        if table is None:
            if asked:
                raise ValueError(f"{side}_columns needs a table of {side}s.")
            return pd.DataFrame(index=_in_order(rated).rename(side)), []
        with _about(table, f"{side}s"):
            found, titles, read_as = catalogue.read(table, rated, side, asked or {})
        self._read += [(f"{side}s", name, kind) for name, kind in read_as.items()]
        everyone = _in_order(found.index.append(rated).unique()).rename(side)
        self._note(len(everyone) - len(found), f"{side.title()}s with ratings but no attribute row")
        return attributes.extend(found, everyone), titles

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
        part = object.__new__(type(self))
        part.rows = (has_user.cumsum() - 1)[self.rows[keep]]
        part.columns = (has_item.cumsum() - 1)[self.columns[keep]]
        part.values = self.values[keep]
        part.times = None if self.times is None else self.times[keep]
        part.users, part.items, part.notes = self.users[has_user], self.items[has_item], []
        part.clicks, part.counts, part._scale = self.clicks, self.counts, self._scale
        part.titles, part._read = self.titles[has_item], self._read
        part.shape = len(part.users), len(part.items)
        return part

    def as_clicks(self) -> Self:
        """The data with a 1 for every value above zero, as suits counts of plays."""
        part = self.select(self.values > 0)
        part.values, part._scale = np.ones(len(part.values)), None
        part.clicks, part.counts = True, False
        return part

    def __repr__(self) -> str:
        (users, items), (low, high) = self.shape, self.scale
        return (
            f"Dataset: {len(self.values):,} ratings from {low:g} to {high:g} by {users:,} users "
            f"of {items:,} items ({100 * self.density:.3g}% dense)"
        )

    def _repr_html_(self) -> str:
        summary = html.escape(" ".join([f"{self!r}.", *self.notes]))
        return f"<p>{summary}</p>{self.columns_read.to_html(index=False, max_rows=40, border=0)}"


@contextmanager
def _about(table: pd.DataFrame, role: str) -> Iterator[None]:
    """Check that this is a table, and name it in any complaint."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"{role} must be a DataFrame, not {type(table).__name__}. rl.read_dataset reads files."
        )
    with refusals.about(table.attrs.get("file", f"The {role}"), table):
        names.check_distinct(table)
        yield


def _joined(table: pd.DataFrame, parts: list[Any]) -> tuple[pd.DataFrame, str]:
    """The table with a column that joins several, and that column's name."""
    first, *more = [parse.text(table[names.look_up(part, table)]) for part in parts]
    name = " + ".join(map(str, parts))
    return table.assign(**{name: first.str.cat(more, sep=", ")}), name


def _in_order(ids: pd.Index) -> pd.Index:
    """Ids by value if all are plain integers, and otherwise as text."""
    if ids.dtype.kind in "iu":
        return ids.sort_values()
    words = [str(id_) for id_ in ids.tolist()]
    keys: list[Any] = list(map(int, words)) if all(map(PLAIN_INTEGER.fullmatch, words)) else words
    return ids[sorted(range(len(ids)), key=keys.__getitem__)]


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
