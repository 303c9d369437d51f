"""Which column of the ratings is the user, the item, the rating and the time."""

from typing import Any

import pandas as pd

from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import LAYOUTS, Options, Refusal, listed

_NOT_RATINGS = ("user", "item", "qualifier", "label", "number", "category", "list", "everyone")
_NOT_IDS = ("label", "number", "rating", "rating_if_alone", "count", "remark", "several")
_REPEATS = 20  # so many rows that repeat a value are no chance
_NUMBERS = r"(?i)\W?\d.{0,24}|true|false|yes|no"
_STARS = r"(?i)-?(\d|10|99)([.,]\d+)?|true|false|yes|no"
_SEVERAL = r"(?s).*([,;|]|\d \w*\d).*"
_UNIX_TIME = r"([6-9]\d{8}|[12]\d{9})(\d{3})*(\.\d+)?"  # from 1989, in seconds or a finer unit
_PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d(\d{4}|\d{6})?"  # such as 20230130


def choose(table: pd.DataFrame, given: Options, clicks: bool) -> Options:
    """The user's and the item's column and, unless the rows are clicks, the rating's."""
    chosen = {role: names.look_up(name, table) for role, name in given.items() if name is not None}
    if len(set(chosen.values())) < len(chosen):
        raise Refusal(f"one column cannot have two roles: {chosen}.")
    free = [name for name in table if name not in chosen.values()]
    pick = _by_position if all(map(names.is_unnamed, table)) else _by_name
    chosen = pick(table, chosen, free, clicks)
    is_bare = given["item"] is None and "rating" not in chosen
    users, items = table[chosen["user"]][:200], table[chosen["item"]]
    if is_bare and users.is_unique and cells.mostly(items, _SEVERAL):
        raise _unknown_layout(table, "it seems to have a line per user, with all their items.", [])
    return chosen


def _by_name(table: pd.DataFrame, chosen: Options, free: list[Any], clicks: bool) -> Options:
    """With a header, each role goes to the column whose name fits it best."""
    free = [name for name in free if not is_time(table[name])]
    for role in [role for role in ("user", "item") if role not in chosen]:
        left = [name for name in free if not names.is_a(name, *_NOT_IDS)]
        found = names.find(role, free) or (left if role == "item" and len(left) == 1 else [])
        if not found:
            problem = f"no column's name says that it is the {role}."
            raise _unknown_layout(table, problem, [{role: name} for name in left])
        best = only(role, found)
        free.remove(best)
        rivals = _rival_items(table, best, free) if role == "item" else _rival_users(best, free)
        chosen[role] = only(role, [*rivals, best])
    if clicks or "rating" in chosen:
        return chosen
    return chosen | _rating(table, chosen, free)


def _rating(table: pd.DataFrame, ids: Options, free: list[Any]) -> Options:
    """The rating's column, or nothing if no column could be it."""
    rest = [name for name in free if not (names.is_id(name) or names.is_a(name, *_NOT_RATINGS))]
    numeric = [name for name in rest if cells.mostly(table[name], _NUMBERS)]
    possible = [name for name in free if name in numeric or _belies_its_name(table[name])]
    offers = [*({"rating": name} for name in possible[:11]), {"clicks": True}]
    worded = [name for name in rest if table[name].count() and not names.is_a(name, "comment")]
    is_alone = possible == numeric and len(numeric) == 1
    if sure := names.find("rating", rest):
        name = only("rating", names.find("rival_rating", numeric) + sure)
    elif is_alone and names.is_a(numeric[0], "rating_if_alone", "count"):
        name = numeric[0]
    elif unsure := possible or worded:
        problem = f"cannot tell whether a rating, which must be a number, is in {listed(unsure)}."
        raise Refusal(problem, offers)
    else:
        return {}
    if numeric != ["rating"]:  # the library's own name, with no rival, needs no check
        top = table[:100_000]
        for role, key in ids.items():
            is_telling = top[key].duplicated().sum() >= _REPEATS and top[name].nunique() > 1
            if is_telling and not _splits(top, key, name):
                problem = f"{name!r} never differs for one {role}, so it may not be a rating."
                raise Refusal(problem, offers)
    return {"rating": name}


def _splits(table: pd.DataFrame, key: Any, name: Any) -> bool:
    """Whether some rows with one `key` differ in the column `name`."""
    return table.groupby([key, name]).ngroups > table[key][table[name].notna()].nunique()


def _belies_its_name(column: pd.Series) -> bool:
    """Whether a column such as `score_code` holds 0 to 10 over and over, as ratings do."""
    is_named = names.is_id(column.name) or names.is_a(column.name, "label", "category", "everyone")
    return is_named and cells.mostly(column, _STARS) and not column.is_unique


def only(role: str, found: list[Any]) -> Any:
    """The one column that was found for a role. Several are refused."""
    if len(found) > 1:
        problem = f"cannot tell which of {listed(found)} is the {role}."
        raise Refusal(problem, [{role: name} for name in found])
    return found[0]


def _by_position(table: pd.DataFrame, chosen: Options, free: list[Any], clicks: bool) -> Options:
    """With no header, the columns are user, item, rating and time. The last two may be missing."""
    problem = "it has no header, and its columns are not user, item, rating and time."
    rest = [name for name in free if not is_time(table[name])]
    ids = [role for role in ("user", "item") if role not in chosen]
    # An ISBN, or a long id, can look like a time.
    in_order = chosen | dict(zip(ids if clicks or "rating" in chosen else [*ids, "rating"], free))
    as_ids = [in_order] if len(free) >= len(ids) and rest[: len(ids)] != free[: len(ids)] else []
    if len(rest) < len(ids):
        raise _unknown_layout(table, problem, as_ids)
    is_in_order = rest == free[: len(rest)] and len(rest) <= len(ids) + 1
    chosen, rest = chosen | dict(zip(ids, rest)), rest[len(ids) :]
    if clicks or "rating" in chosen:
        return chosen
    numeric = [name for name in rest if cells.mostly(table[name], _NUMBERS)]
    if is_in_order and numeric == rest:
        return chosen | dict(zip(["rating"], rest))
    offers = [*(chosen | {"rating": name} for name in numeric[:5]), chosen | {"clicks": True}]
    if table.iloc[:, -1].isna().any() or (not numeric and table[chosen["user"]].is_unique):
        offers = []  # it has a line per user
    raise _unknown_layout(table, problem, as_ids + offers)


def _unknown_layout(table: pd.DataFrame, problem: str, offers: list[Options]) -> Refusal:
    """The refusal of a table that may not have a row per rating."""
    if "file" not in table.attrs:
        advice = "A DataFrame needs a row per rating: melt() and reset_index() may give that."
        return Refusal(f"{problem} {advice}", offers)
    starred = [cells.mostly(table[name], _STARS) for name in table.columns[1:20]]
    wide: list[Options] = [{"wide": True}] if sum(starred) > max(1, 0.7 * len(starred)) else []
    return Refusal(f"{problem} {LAYOUTS}", wide + offers)


def _rival_users(user: Any, others: list[Any]) -> list[Any]:
    """The columns named for other people, as `customer` is beside `employee_id`."""
    if names.is_a(user, "sure_user"):
        return []
    people = [name for name in others if names.find("user", [name], 4)]
    return [name for name in people if names.key(name)[:4] != names.key(user)[:4]]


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
    written = f"{cells.DATE}|{_UNIX_TIME}"
    if column.name == "column 4":  # in any other unnamed column, 20230130 is more likely an id
        return cells.mostly(column, f"{written}|{_PACKED_DATE}")
    if names.is_unnamed(column.name):
        return cells.mostly(column, written)
    written += rf"|{_PACKED_DATE}|.*\d.*[^\d.,:].*\d.*"
    is_dated = names.is_a(column.name, "dated")
    return names.is_a(column.name, "time") and (is_dated or cells.mostly(column, written))


def time_column(table: pd.DataFrame) -> Any:
    """The column that holds the times, or None."""
    found = [name for name in table if is_time(table[name])]
    days = [n for n in found if "day" in names.key(n) and cells.mostly(table[n], r"[0-3]?\d")]
    if days and days == found:
        raise Refusal(f"{days[0]!r} may be the day of a week or month.", [{"timestamp": days[0]}])
    found = [name for name in found if name not in days]
    return only("timestamp", names.find("time", found) or found) if found else None
