"""Which column of the ratings is the user, the item, the rating and the time."""

import re
from typing import Any

import pandas as pd

from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import LAYOUTS, Options, Refusal, listed

_NOT_RATINGS = ("user", "item", "qualifier", "label", "number", "category", "list", "everyone")
_NOT_IDS = ("label", "number", "rating", "rating_if_alone", "count", "remark", "several")
_REPEATS = 20  # so many rows that repeat a value are no chance
_NUMBERS = r"(?i)\W?\d.{0,24}|true|false|yes|no"
_SEVERAL = r"(?s).*([,;|]|\d \w*\d).*"
_UNIX_TIME = r"([6-9]\d{8}|[12]\d{9})(\d{3})*(\.\d+)?"  # from 1989, in seconds or a finer unit


def choose(table: pd.DataFrame, given: Options, clicks: bool) -> Options:
    """The user's and the item's column and, unless the rows are clicks, the rating's."""
    chosen = {role: names.look_up(name, table) for role, name in given.items() if name is not None}
    if len(set(chosen.values())) < len(chosen):
        raise Refusal(f"one column cannot have two roles: {chosen}.")
    free = [name for name in table if name not in chosen.values()]
    pick = _by_position if all(map(names.is_unnamed, table)) else _by_name
    chosen = pick(table, chosen, free, clicks)
    users, items = table[chosen["user"]][:200], table[chosen["item"]]
    if (
        given["item"] is None
        and "rating" not in chosen
        and users.is_unique
        and cells.mostly(items, _SEVERAL)
    ):
        raise Refusal(f"it seems to have a line per user, with all their items. {LAYOUTS}")
    return chosen


def _by_name(table: pd.DataFrame, chosen: Options, free: list[Any], clicks: bool) -> Options:
    """With a header, each role goes to the column whose name fits it best."""
    free = [name for name in free if not is_time(table[name])]
    for role in [role for role in ("user", "item") if role not in chosen]:
        left = [name for name in free if not names.is_a(name, *_NOT_IDS)]
        found = names.find(role, free) or (left if role == "item" and len(left) == 1 else [])
        if not found:
            problem = f"no column's name says that it is the {role}. {LAYOUTS}"
            raise Refusal(problem, [{role: name} for name in left])
        chosen[role] = only(role, found)
        free.remove(chosen[role])
        rivals = _rival_items if role == "item" else _rival_users
        only(role, [*rivals(table, chosen[role], free), chosen[role]])
    if clicks or "rating" in chosen:
        return chosen
    rest = [name for name in free if not (names.is_id(name) or names.is_a(name, *_NOT_RATINGS))]
    numeric = [name for name in rest if cells.mostly(table[name], _NUMBERS)]
    if sure := names.find("rating", rest):
        name = only("rating", names.find("rival_rating", numeric) + sure)
        return _with_rating(table, chosen, name, numeric)
    belied = [name for name in free if _belies_its_name(table[name])]
    if len(numeric) == 1 and not belied and names.is_a(numeric[0], "rating_if_alone", "count"):
        return _with_rating(table, chosen, numeric[0], numeric)
    worded = [name for name in rest if table[name].count() and not _is_remark(table[name])]
    if unsure := numeric + belied or worded:
        problem = f"cannot tell whether a rating, which must be a number, is in {listed(unsure)}."
        offers = [{"rating": name} for name in numeric + belied]
        raise Refusal(problem, [*offers[:11], {"clicks": True}])
    return chosen


def _with_rating(table: pd.DataFrame, chosen: Options, name: Any, numeric: list[Any]) -> Options:
    """The roles with this rating, unless it follows from the user or the item, as a mean would."""
    is_plain = numeric == ["rating"]  # the library's own name, with no rival
    for role, key in () if is_plain else chosen.items():
        # The first rows settle nearly every table, which saves grouping all of it.
        is_fixed = not (_splits(table[:2000], key, name) or _splits(table, key, name))
        if is_fixed and table[key].duplicated().sum() >= _REPEATS and table[name].nunique() > 1:
            problem = f"{name!r} never differs for one {role}, so it may not be a rating."
            offers = [{"rating": each} for each in dict.fromkeys([*numeric[:10], name])]
            raise Refusal(problem, [*offers, {"clicks": True}])
    return chosen | {"rating": name}


def _splits(table: pd.DataFrame, key: Any, name: Any) -> bool:
    """Whether some rows with one `key` differ in the column `name`."""
    return table.groupby([key, name]).ngroups > table[key][table[name].notna()].nunique()


def _is_remark(column: pd.Series) -> bool:
    """Whether a column is free text. A review that has only a few wordings is a rating in words."""
    is_graded = names.is_a(column.name, "rating_if_alone") and 1 < column.nunique() <= 11
    return names.is_a(column.name, "remark") and not (is_graded and column.count() > _REPEATS)


def _belies_its_name(column: pd.Series) -> bool:
    """Whether a column such as `index` or `type` holds what ratings do: 0 to 10, over and over."""
    is_named = names.is_a(column.name, "label", "category", "everyone")
    return is_named and cells.mostly(column, r"\d([.,]\d+)?|10") and not column.is_unique


def only(role: str, found: list[Any]) -> Any:
    """The one column that was found for a role. Several are refused."""
    if len(found) > 1:
        problem = f"cannot tell which of {listed(found)} is the {role}."
        raise Refusal(problem, [{role: name} for name in found])
    return found[0]


def _by_position(table: pd.DataFrame, chosen: Options, free: list[Any], clicks: bool) -> Options:
    """With no header, the columns are user, item, rating and time. The last two may be missing."""
    rest = [name for name in free if not is_time(table[name])]
    ids = [role for role in ("user", "item") if role not in chosen]
    if len(rest) < len(ids):
        raise Refusal(f"it has no header, and no columns of users and items. {LAYOUTS}")
    is_in_order = rest == free[: len(rest)] and len(rest) <= len(ids) + 1
    chosen, rest = chosen | dict(zip(ids, rest)), rest[len(ids) :]
    if clicks or "rating" in chosen:
        return chosen
    numeric = [name for name in rest if cells.mostly(table[name], _NUMBERS)]
    if is_in_order and numeric == rest:
        return chosen | dict(zip(["rating"], rest))
    offers = [*(chosen | {"rating": name} for name in numeric[:5]), {"clicks": True}]
    if table.iloc[:, -1].isna().any() or (not numeric and table[chosen["user"]].is_unique):
        offers = []  # it has a line per user, which no option reads
    problem = f"it has no header, and its columns are not user, item, rating and time. {LAYOUTS}"
    raise Refusal(problem, offers)


def _rival_users(table: pd.DataFrame, user: Any, others: list[Any]) -> list[Any]:
    """The columns of other people who could be the user, as a passenger is beside a driver."""
    if names.key(user).startswith(("user", "review")):
        return []
    return [name for name in others if names.find("user", [name], 4) and _splits(table, user, name)]


def _rival_items(table: pd.DataFrame, item: Any, others: list[Any]) -> list[Any]:
    """The columns that could be the item too, or that tell apart two items of one title."""
    is_id = names.is_id(item) or names.find("item", [item], 2) or names.key(item) == "item"
    is_title = not (is_id or names.find("item", [item], 3))
    rivals: list[Any] = []
    for name in others:
        qualifies = not is_id and names.is_a(name, "qualifier")
        if qualifies or names.find("item", [name], 3 if is_id else 4):
            if _splits(table, item, name):
                rivals.append([item, name] if qualifies else name)
        elif names.is_id(name) and is_title and not names.is_a(name, *_NOT_RATINGS):
            rivals.append(name)
    return rivals


def is_time(column: pd.Series) -> bool:
    """Whether a column is named as a time, or not at all, and holds times and not durations."""
    if names.is_unnamed(column.name):
        return cells.mostly(column, f"{cells.DATE}|{_UNIX_TIME}")
    if not names.is_a(column.name, "time"):
        return False
    is_dated = names.find("time", [column.name], 1) or re.search("(?i)dat|day", str(column.name))
    return bool(is_dated) or cells.mostly(
        column, rf"{_UNIX_TIME}|.*\d.*[^\d.,:].*\d.*|{cells.DATE}"
    )


def time_column(table: pd.DataFrame) -> Any:
    """The column that holds the times, or None."""
    found = [name for name in table if is_time(table[name])]
    return only("timestamp", names.find("time", found) or found) if found else None
