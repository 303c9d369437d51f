"""From someone's DataFrames to the arrays of a Dataset."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.reader import catalogue, names, parse, refusals, roles, scales, times, validate

MAX_RATINGS = 100_000_000
SKIPPED = "Cells skipped as not rated"
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")


class Reading:
    """The tables, checked and numbered. The options are those of `Dataset`."""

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
