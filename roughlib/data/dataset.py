"""Ratings and attribute tables, checked once and numbered for the models."""

import html
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable
from scipy.sparse import csr_array

from roughlib import checks
from roughlib.data import attributes, cells, columns
from roughlib.data import ratings as rated

MAX_RATINGS = 100_000_000
SKIPPED = "Cells skipped as not rated"
SIDES = ("user", "item")
ROLES = ("id", "title", *attributes.KINDS, "ignore")
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")


class Dataset:
    """Ratings, with optional attributes of the items and of the users.

    `ratings` has a row per rating, on any scale. `items` and `users` have a row per id, which is
    a column or the index. Columns are recognised by their names and contents.

    - `user`, `item`, `rating`, `timestamp`: the names of those columns, if they are unusual.
    - `item_columns`, `user_columns`: say what a column is, as in `{"zip": "category"}`. The
      choices are id, title, number, flag, category, list, year and ignore.
    - `not_rated`: skip the ratings that equal this marker, and empty ones.
    - `duplicates`: of a pair's differing ratings keep the "latest", which needs timestamps, the
      "first" or "last" row, or the "mean".

    The result has `ratings`, the attribute tables `items` and `users`, and the items' `titles`.
    `times` has a number per rating that grows with time, or is None.
    `columns_read` says which column became what, and `notes` what was skipped or is missing.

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
        item_columns: Mapping[Any, str] | None = None,
        user_columns: Mapping[Any, str] | None = None,
        not_rated: float | str | None = None,
        duplicates: str = "latest",
    ) -> None:
        checks.choice("duplicates", duplicates, rated.DUPLICATES)
        source = _source(ratings, "ratings")
        with cells.named(source):
            if not 0 < len(ratings) <= MAX_RATINGS:
                raise ValueError(f"there are {len(ratings):,} ratings; give 1 to {MAX_RATINGS:,}.")
            given = {"user": user, "item": item, "rating": rating, "timestamp": timestamp}
            roles = columns.roles(ratings, given)
            (rows, user_ids), (cols, item_ids) = (rated.ids(ratings[roles[s]]) for s in SIDES)
            values = rated.values(ratings[roles["rating"]], not_rated)
            skipped = np.isnan(values).sum()
            rated.settle(ratings, roles, rows * len(item_ids) + cols, values, duplicates)
            timed = "timestamp" in roles
            readings = cells.times(ratings[roles["timestamp"]]) if timed else []
        keep = ~np.isnan(values)
        self.notes: list[str] = []
        times = readings[0][keep] if readings else None
        if not all(np.array_equal(readings[0][keep], other[keep]) for other in readings):
            self.notes.append("The times are not used: some are missing, unreadable or ambiguous.")
            times = None
        self._note(skipped, SKIPPED)
        self._note((~keep).sum() - skipped, f"Repeated ratings merged ({duplicates})")
        role_of = {name: role for role, name in roles.items()}
        self._read = [("ratings", name, role_of.get(name, "not used")) for name in ratings]
        items, titles = self._catalogue(items, item_ids.rename(roles["item"]), "item", item_columns)
        users, _ = self._catalogue(users, user_ids.rename(roles["user"]), "user", user_columns)
        if not keep.all():
            rows, cols, values = rows[keep], cols[keep], values[keep]
        rows = users.index.get_indexer(user_ids)[rows]
        cols = items.index.get_indexer(item_ids)[cols]
        with cells.named(source):
            self._store(rows, cols, values, times, users, items, titles)

    def _note(self, count: int, what: str) -> None:
        if count:
            self.notes.append(f"{what}: {count:,}.")

    def _catalogue(
        self, table: pd.DataFrame | None, seen: pd.Index, side: str, asked: Mapping[Any, str] | None
    ) -> tuple[pd.DataFrame, pd.Series]:
        """One side's attributes and titles, with a row for every id, in id order."""
        if table is None:
            if asked:
                raise ValueError(f"{side}_columns needs a table of {side}s.")
            ids = _in_order(seen).rename(side)
            return pd.DataFrame(index=ids), pd.Series(ids.astype(str), ids, name="title")
        with cells.named(_source(table, f"{side}s")):
            kinds = {columns.look_up(name, table): kind for name, kind in (asked or {}).items()}
            for kind in kinds.values():
                checks.choice(f"A kind in {side}_columns", kind, ROLES)
            key, ids = _ids(table, seen, side, kinds)
            title = _title(table.drop(columns=[key], errors="ignore"), side, kinds)
            others = [name for name in table if name not in (key, title)]
            found, said = attributes.read(table[others], kinds, side)
        said |= {key: "id", title: "title"}
        self._read += [(f"{side}s", "(index)", "id")] * (key is None)
        self._read += [(f"{side}s", name, said[name]) for name in table]
        self._note((~seen.isin(ids)).sum(), f"{side.title()}s with ratings but no attribute row")
        first = ~ids.duplicated()
        everyone = _in_order(ids.append(seen).unique()).rename(side)
        found = attributes.extend(found.set_axis(ids)[first], everyone)
        if key is not None:
            found.attrs["id"] = str(key)
        titles = pd.Series(everyone.astype(str), everyone, name="title")
        if title is not None:
            written = cells.text(table[title]).set_axis(ids)[first]
            titles.update(written[written != ""])
        return found, titles

    def _store(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray,
        times: np.ndarray | None,
        users: pd.DataFrame,
        items: pd.DataFrame,
        titles: pd.Series,
    ) -> None:
        if not len(values):
            raise ValueError("There are no ratings.")
        # Users and items are numbered in id order, so "the lower id wins" is "the lower number".
        self.rows, self.columns, self.values, self.times = rows, columns, values, times
        self.users, self.items, self.titles = users, items, titles
        self.shape = len(users), len(items)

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
        """The lowest and the highest rating."""
        return float(self.values.min()), float(self.values.max())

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
        part = object.__new__(type(self))
        part._read, part.notes = self._read, []
        part._store(
            (has_user.cumsum() - 1)[self.rows[keep]],
            (has_item.cumsum() - 1)[self.columns[keep]],
            self.values[keep],
            None if self.times is None else self.times[keep],
            self.users[has_user],
            self.items[has_item],
            self.titles[has_item],
        )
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


def _source(table: pd.DataFrame, role: str) -> str:
    """What to call a table in an error."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"{role} must be a DataFrame, not {type(table).__name__}. rl.read_dataset reads files."
        )
    source = table.attrs.get("file", f"The {role}")
    if not table.columns.is_unique:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{source}: two columns are called {twice!r}. Rename one.")
    return source


def _ids(
    table: pd.DataFrame, seen: pd.Index, side: str, kinds: dict[Any, str]
) -> tuple[Any, pd.Index]:
    """An attribute table's id column (None for the index) and its ids, which must meet `seen`."""
    key, index = next((name for name in kinds if kinds[name] == "id"), None), table.index
    counter = index.name is None and index.equals(pd.RangeIndex(len(table)))
    if key is None and index.name != side:
        free = [name for name in table if name not in kinds]
        key = columns.id_column(free, side, seen.name)
        if key is not None and not counter and not seen.isin(table[key]).any():
            key = None if seen.isin(index).any() else key
    fix = f'Name the id column with {side}_columns={{"...": "id"}}'
    if key is None and counter and not (0 in seen or seen.isin(index).all()):
        raise ValueError(f"none of {columns.listed(table)} is clearly the id. {fix}.")
    column = index.to_series(name="(index)") if key is None else table[key]
    codes, ids = rated.ids(column)
    if not seen.isin(ids).any():
        raise ValueError(
            f"no id in column {column.name!r} ({columns.listed(ids[:3].tolist())}) is in the "
            f"ratings ({columns.listed(seen[:3].tolist())}). {fix}, or write the ids alike."
        )
    if len(ids) < len(table):
        rows = pd.DataFrame({at: cells.text(table[n]).array for at, n in enumerate(table)})
        differs = pd.Index(codes).duplicated() & ~rows.assign(id=codes).duplicated()
        cells.refuse(column, differs, "already has a row, with other values. Keep one row per id.")
    return key, ids[codes]


def _title(table: pd.DataFrame, side: str, kinds: dict[Any, str]) -> Any:
    """The column that labels the items, or None."""
    found, free = [n for n in kinds if kinds[n] == "title"], [n for n in table if n not in kinds]
    if side == "item":
        named = columns.find(columns.NAMES["title"], free)  # but a genre may be called Game
        found += [n for n in named if np.isnan(cells.truths(cells.text(table[n][:100]))).any()]
        if not found and "column 2" in free:  # where files with no header have it
            words = cells.text(table["column 2"])
            worded = words.str.contains(r"[^\W\d]") & ~words.str.contains("|", regex=False)
            found += ["column 2"] * (words[worded].nunique() > 0.7 * len(words))
    return found[0] if found else None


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
