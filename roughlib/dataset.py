"""Ratings and attribute tables, checked once and numbered for the models."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array


class Dataset:
    """Ratings, with optional attributes of the items and of the users."""

    def __init__(
        self,
        ratings: pd.DataFrame,
        items: pd.DataFrame | None = None,
        users: pd.DataFrame | None = None,
    ) -> None:
        users, items = _catalogue(ratings["user"], users), _catalogue(ratings["item"], items)
        titles = items.pop("title") if "title" in items else pd.Series(index=items.index, dtype=str)
        rows, columns = (
            users.index.get_indexer(ratings["user"]),
            items.index.get_indexer(ratings["item"]),
        )
        self._store(rows, columns, ratings["rating"].to_numpy(float), users, items, titles)

    def _store(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray,
        users: pd.DataFrame,
        items: pd.DataFrame,
        titles: pd.Series,
    ) -> None:
        if not len(values):
            raise ValueError("There are no ratings.")
        # Users and items are numbered in id order, so "the lower id wins" is "the lower number".
        self.rows, self.columns, self.values = rows, columns, values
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
            keep &= np.asarray(ratings)
        part = object.__new__(type(self))
        part._store(
            (has_user.cumsum() - 1)[self.rows[keep]],
            (has_item.cumsum() - 1)[self.columns[keep]],
            self.values[keep],
            self.users[has_user],
            self.items[has_item],
            self.titles[has_item],
        )
        return part

    def __repr__(self) -> str:
        (users, items), (low, high) = self.shape, self.scale
        return (
            f"Dataset: {len(self.values):,} ratings from {low:g} to {high:g} by {users:,} users "
            f"of {items:,} items ({len(self.values) / (users * items):.1%} dense)"
        )


def _catalogue(rated: pd.Series, table: pd.DataFrame | None) -> pd.DataFrame:
    """The attribute table with a row for every id, in id order."""
    table = pd.DataFrame(index=pd.Index(rated.unique())) if table is None else table
    ids = table.index.append(pd.Index(rated.unique())).unique()
    plain = all(re.fullmatch(r"0|-?[1-9]\d*", str(id_)) for id_ in ids)
    return table.reindex(pd.Index(sorted(ids, key=int if plain else str), name=rated.name))


def _positions(known: pd.Index, ids: Iterable[Any], kind: str) -> np.ndarray:
    ids = pd.Index([ids] if np.isscalar(ids) else ids)
    positions = known.get_indexer(ids)
    if (positions < 0).any():
        unknown, example = ids[positions < 0].tolist()[0], known[:1].tolist()[0]
        raise ValueError(f"Unknown {kind} {unknown!r}. The data's ids look like {example!r}.")
    return positions


def _chosen(known: pd.Index, ids: Iterable[Any] | None, kind: str) -> np.ndarray:
    chosen = np.full(len(known), ids is None)
    if ids is not None:
        chosen[_positions(known, ids, kind)] = True
    return chosen
