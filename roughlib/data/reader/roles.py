"""Which column of the ratings is the user, the item, the rating and the time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import names, parse
from roughlib.data.reader.names import USUAL, find, is_a, is_id
from roughlib.data.reader.refusals import doubt, listed

_WIDE = "A file with a row per user needs wide=True."
_OTHER_DATES = r".*(release|publi|birth|join|regist|since).*"


def choose(table: pd.DataFrame, given: dict[str, Any], clicks: bool) -> dict[str, Any]:
    """The user's and the item's column and, unless the rows are mere clicks, the rating's."""
    chosen = {role: names.look_up(name, table) for role, name in given.items() if name is not None}
    if len(set(chosen.values())) < len(chosen):
        raise ValueError(f"one column cannot have two roles: {chosen}.")
    if clicks and "rating" in chosen:
        raise ValueError("clicks=True takes no ratings, as rating= or wide=True would give.")
    wanted = ["user", "item"] if clicks else ["user", "item", "rating"]
    free = [name for name in table if name not in chosen.values()]
    if chosen.keys().isdisjoint(wanted) and all(map(names.is_unnamed, table)):
        return dict(zip(wanted, _by_position(table[free], clicks)))
    for role in wanted:
        if role not in chosen and (found := find(USUAL[role], free)):
            chosen[role] = only(role, found)
            free.remove(chosen[role])
    if "user" not in chosen:
        only("user", [], free)
    spare = [name for name in free if not (is_a(names.LABELS, name) or is_time(table[name]))]
    if "item" not in chosen:  # anything can be rated, so take what is left
        chosen["item"] = only("item", [*filter(is_id, spare)] or spare, free)
        spare.remove(chosen["item"])
    if given["item"] is None and (rivals := _rival_items(table, chosen["item"], spare)):
        only("item", [*rivals, chosen["item"]])
    spare = [name for name in spare if not (is_id(name) or is_a(".*(name|title)", name))]
    if "rating" in wanted and "rating" not in chosen and spare:
        readings = [*({"rating": name} for name in _numeric(table[spare])[:11]), {"clicks": True}]
        raise doubt(f"cannot tell whether one of {listed(spare)} is the rating column.", readings)
    return {role: chosen[role] for role in wanted if role in chosen}


def only(role: str, found: list[Any], others: Sequence[Any] = ()) -> Any:
    """The one column that was found for a role. Otherwise those found, or `others`, are offered."""
    if len(found) == 1:
        return found[0]
    problem = f"cannot tell which of {listed(found or others) or 'them'} is the {role} column."
    raise doubt(
        problem if found else f"{problem} {_WIDE}", ({role: name} for name in found or others)
    )


def _by_position(table: pd.DataFrame, clicks: bool) -> list[Any]:
    """With no header, the columns are user, item, rating and time. Any other layout is in doubt."""
    top = table[:200].dropna(axis=1, how="all")
    if len(filled := [name for name in top if not parse.is_dated(top[name])]) < 2:
        raise ValueError("it needs a column of users and one of items. Name its separator=.")
    rest = [name for name in filled[2:] if not is_time(top[name])]
    numeric, highest = _numeric(top[rest]), top[filled].apply(pd.to_numeric, errors="coerce").max()
    swapped = rest and highest[filled[1]] <= 10 and highest[rest[0]] > 100  # rating before item?
    is_usual = top.shape[1] <= 4 and numeric and numeric == rest[:1] and not swapped
    if clicks or is_usual or top.shape[1] == 2:
        return filled[:2] + rest
    orders = [[*filled[:2], rating] for rating in numeric[:5]]
    if swapped:
        orders.append([filled[0], rest[0], filled[1]])
    if table[filled[0]].is_unique:  # it may only number the rows
        orders += [[*filled[1:3], rating] for rating in numeric[:5] if rating != filled[2]]
    readings = [dict(zip(("user", "item", "rating"), order)) for order in orders]
    problem = "there is no header, and the columns are not clearly user, item, rating and time."
    raise doubt(f"{problem} {_WIDE}", [*readings, {"clicks": True}])


def _rival_items(table: pd.DataFrame, item: Any, spare: list[Any]) -> list[Any]:
    """The columns that tell apart what `item` lumps together, such as two films of one title."""

    def settles(name: Any, other: Any) -> bool:
        return len(table[[name, other]].drop_duplicates()) == table[name].nunique(dropna=False)

    rivals, is_title = [], not (is_id(item) or is_a("item|isbn|asin|sku", item))
    for name in spare:
        is_named = find(USUAL["item"][:2], [name])
        if (is_title or is_named or is_id(name)) and not settles(item, name):
            # A column with a new value in every row, such as a serial number, names no items.
            most = max(len(table), 2 * table[item].nunique()) if is_title else len(table)
            if is_a("(release)?year", name):
                rivals.append([item, name])
            elif is_named or (table[name].nunique() < most and settles(name, item)):
                rivals.append(name)
    return rivals


def _numeric(table: pd.DataFrame) -> list[Any]:
    """The columns in which one of the first cells starts as a number does."""
    return [name for name in table if parse.text(table[name][:200]).str.match(r"\W?\d").any()]


def is_time(column: pd.Series) -> bool:
    """Whether a column holds points in time. Durations and times of day are not."""
    name, words = column.name, parse.text(column[:200].dropna())
    values = pd.Series([np.fmax(parse.number(word), parse.number(word, ",")) for word in words])
    if values.isna().all():
        return parse.is_dated(words)
    if is_a("(unix)?timestamp|ts", name):
        return True
    if is_a(".*(date|day).*", name) and values.between(1e4, 1e5).all():
        return True  # days, as a spreadsheet counts them
    seconds, days = values > 1e8, values.between(1900_00_00, 2100_00_00)
    is_named = names.is_unnamed(name) or is_a(".*(time|date|day|ed|at|when).*", name)
    return is_named and max(seconds.mean(), days.mean()) > 0.9


def times(table: pd.DataFrame, timestamp: Any, time_format: str | None) -> pd.Series | None:
    """The times in the column `timestamp`, or in the only one that clearly holds them."""
    if timestamp is None:
        usual = find([USUAL["timestamp"][0]], table)
        found = [name for name in table if is_time(table[name]) and not is_a(_OTHER_DATES, name)]
        if not found and all(map(names.is_unnamed, usual)):
            return None
        if len(found) != 1 or found[0] not in usual:
            readings = ({"timestamp": name} for name in found or _numeric(table[usual]))
            raise doubt(f"cannot tell whether {listed(found or usual)} is the time.", readings)
        timestamp = found[0]
    column = table[names.look_up(timestamp, table)]
    ways = parse.times(column, time_format)
    if len(ways) != 1:
        problem = f"column {column.name!r} has {'ambiguous' if ways else 'unreadable'} times."
        raise doubt(problem, ({"time_format": form} for form in ways))
    moments = pd.Series(*ways.values(), name=column.name, copy=False)
    if moments.max() > 1e11 and moments.between(1e9, 1e10).any():
        raise ValueError(f"column {column.name!r} mixes seconds with smaller units.")
    return moments
