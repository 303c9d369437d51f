"""From someone's DataFrames to the parts of a Dataset: numbered ids, and one rating for a pair."""

import re
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.reader import catalogue, cells, names, ratings, roles
from roughlib.data.reader.refusals import Reading, Refusal, about

MAX_RATINGS = 100_000_000
ROLES = ("user", "item", "rating", "timestamp")
DUPLICATES = ("latest", "first", "last", "mean")
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")


def _check(options: Any) -> None:
    """Refuse bad options, and make `scale` a pair of floats and `not_rated` a list."""
    checks.flag("clicks", options.clicks)
    checks.flag("counts", options.counts)
    if options.duplicates is not None:
        checks.choice("duplicates", options.duplicates, DUPLICATES)
    if options.clicks and (options.rating is not None or options.counts):
        raise ValueError("clicks=True takes no values, as rating=, counts= or wide= give.")
    if (scale := options.scale) is not None:
        if np.shape(scale) != (2,) or options.counts:
            raise ValueError(f"scale must be a pair such as (1, 5), and counts have none: {scale}.")
        checks.number("The bottom of the scale", scale[0])
        checks.number("The top of the scale", scale[1], scale[0])
        options.scale = tuple(map(float, scale))
    if options.not_rated is not None:
        options.not_rated = ratings.markers(options.not_rated)


def read(table: pd.DataFrame, items: Any, users: Any, options: Any) -> dict[str, Any]:
    """The parts of a Dataset, from its three tables. The last two may be None."""
    _check(options)
    for frame in (table, *(side for side in (items, users) if side is not None)):
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"Give a DataFrame, not {type(frame).__name__}, or use read_dataset.")
    notes = list(table.attrs.get("wide_notes", []))
    with about("ratings", table):
        if not 0 < len(table) <= MAX_RATINGS:
            raise Refusal(f"there are {len(table):,} ratings; give 1 to {MAX_RATINGS:,}.")
        given = {role: getattr(options, role) for role in ROLES}
        if isinstance(options.item, list):
            table, given["item"] = _joined(table, options.item)
        chosen = roles.choose(table, given, options.clicks)
        rows, user_ids = cells.ids(table[chosen["user"]])
        columns, item_ids = cells.ids(table[chosen["item"]])
        values, counts = np.ones(len(table)), False
        if "rating" in chosen:
            values, counts = ratings.read(table[chosen["rating"]], options)
        times, doubt = _times(table, chosen, options.time_format)
        if doubt:
            notes.append(f"No times are kept: {doubt}")
        skipped = np.isnan(values).sum()
        if skipped and "wide_layout" not in table.attrs:  # whose gaps need no word
            notes.append(f"Cells skipped as not rated: {skipped:,}.")
        are_clicks = np.fmin.reduce(values) == np.fmax.reduce(values)
        rule = options.duplicates or ("sum" if counts else "earliest" if are_clicks else "latest")
        if two := _merge(rows * len(item_ids) + columns, values, times, rule):
            raise _clash(table.iloc[two], chosen, values[two], doubt)
    dropped = np.isnan(values)
    if merged := dropped.sum() - skipped:
        notes.append(f"Repeated ratings merged ({rule}): {merged:,}.")
    kept = ~dropped if dropped.any() else slice(None)  # a slice makes no copy
    if times is not None and (undated := np.sum(~np.isfinite(times[kept]))):
        notes.append(f"No times are kept, because some ratings have none: {undated:,}.")
        times = None

    role_of = {name: role for role, name in chosen.items()}
    read_as = [("ratings", name, role_of.get(name, "not used")) for name in table]
    item_ids, user_ids = item_ids.rename(chosen["item"]), user_ids.rename(chosen["user"])
    items, titles = _side("item", items, item_ids, options.item_columns, notes, read_as)
    users, _ = _side("user", users, user_ids, options.user_columns, notes, read_as)
    named = ", ".join(f"{role}={chosen[role]!r}" for role in ROLES if role in chosen)
    return {
        "rows": users.index.get_indexer(user_ids)[rows[kept]],
        "columns": items.index.get_indexer(item_ids)[columns[kept]],
        "values": values[kept],
        "users": users,
        "items": items,
        "titles": titles,
        "times": None if times is None else times[kept],
        "counts": counts,
        "scale": options.scale,
        "labels": None if "file" in table.attrs else table.index[kept],
        "notes": notes,
        "columns_read": read_as,
        "read_with": table.attrs.get("wide_layout", named),
    }


def _side(
    side: str, table: Any, rated: pd.Index, asked: Any, notes: list[str], read_as: list[Any]
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The attributes and titles of all users or all items, with or without ratings, in order."""
    found, titles = pd.DataFrame(index=rated), None
    if table is not None:
        with about(f"{side}s", table):
            found, titles, kinds = catalogue.read(table, rated, side, asked or {})
        read_as += [(f"{side}s", name, kind) for name, kind in kinds.items()]
    elif asked:
        raise ValueError(f"{side}_columns needs a table of {side}s.")
    ids = _in_order(found.index.append(rated).unique()).rename(side)
    if missing := len(ids) - len(found):
        notes.append(f"{side.title()}s with ratings but no attribute row: {missing:,}.")
    return attributes.extend(found, ids), titles


def _joined(table: pd.DataFrame, parts: list[Any]) -> tuple[pd.DataFrame, str]:
    """The table with a column that joins several, and that column's name."""
    first, *more = [cells.text(table[names.look_up(part, table)]) for part in parts]
    name = " + ".join(map(str, parts))
    return table.assign(**{name: first.str.cat(more, sep=", ")}), name


def _times(table: pd.DataFrame, chosen: Reading, form: str | None) -> tuple[Any, Refusal | None]:
    """The times, or the doubt about them. Most uses need none, so only a named column must read."""
    if "timestamp" in chosen:
        return cells.times(table[chosen["timestamp"]], form), None
    try:
        if (name := roles.time_column(table, chosen)) is None:
            return None, None
        times = cells.times(table[name], form)
    except Refusal as doubt:
        return None, doubt
    chosen["timestamp"] = name
    return times, None


def _merge(pairs: np.ndarray, values: np.ndarray, times: np.ndarray | None, rule: str) -> list[int]:
    """Leave one value for each pair, and NaN in place of the others.

    If the rule cannot choose between two rows, the result has their positions.
    """
    rated = ~np.isnan(values)
    found, sizes = np.unique(pairs[rated], return_counts=True)  # far leaner than hashing every pair
    at = np.flatnonzero(rated & pd.Series(pairs).isin(found[sizes > 1]))
    when = np.nan if times is None else times[at]
    rows = pd.DataFrame({"pair": pairs[at], "value": values[at], "time": when}, at)
    if rule in ("mean", "sum"):  # sorted, so that rounding does not depend on the order of the rows
        rows["value"] = rows.sort_values("value").groupby("pair")["value"].transform(rule)
    if rule not in ("first", "last"):  # a click or a count dates from its first time
        end = "min" if rule in ("earliest", "sum") else "max"
        best = rows.groupby("pair")["time"].transform(end)
        rows = rows[(rows["time"] == best) | rows["time"].isna()]
        rows = rows.sort_values("time", kind="stable").drop_duplicates(["pair", "value"])
        if (twice := rows["pair"].duplicated()).any():
            return sorted(rows.index[rows["pair"] == rows["pair"][twice].iloc[0]])[:2]
    rows = rows.drop_duplicates("pair", keep="last" if rule == "last" else "first")
    values[at] = np.nan
    values[rows.index] = rows["value"]
    return []


def _clash(two: pd.DataFrame, chosen: Reading, values: Any, doubt: Refusal | None) -> Refusal:
    """The refusal of two rows that give one pair different ratings."""
    user, item = (cells.clean(two[chosen[side]].iloc[0]) for side in ("user", "item"))
    first, second = (f"{v:g} ({two.index.name or 'row'} {at})" for at, v in zip(two.index, values))
    problem = f"user {user!r} rated item {item!r} both {first} and {second}, and times are equal, "
    problem += f"missing or ambiguous: {doubt.problem}" if doubt else "missing or ambiguous."
    rules = [{"duplicates": rule} for rule in DUPLICATES[1:]]
    return Refusal(problem, (doubt.readings if doubt else []) + rules)


def _in_order(ids: pd.Index) -> pd.Index:
    """Ids by value if all are plain integers, and otherwise as text. Ties go to the lower id."""
    if ids.dtype.kind in "iu":
        return ids.sort_values()
    words = [str(id_) for id_ in ids.tolist()]
    keys: list[Any] = list(map(int, words)) if all(map(PLAIN_INTEGER.fullmatch, words)) else words
    return ids[sorted(range(len(ids)), key=keys.__getitem__)]
