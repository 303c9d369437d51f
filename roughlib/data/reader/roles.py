"""Which column of the ratings is the user, the item, the rating and the time."""

from typing import Any

import pandas as pd

from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import LAYOUTS, Reading, Refusal, listed

_NUMBERS = r"(?i)\W?\d.{0,24}|true|false|yes|no"
_STARS = r"(?i)-?(\d|10|99)([.,]\d+)?|true|false|yes|no"
_NO_IDS = rf"(?i){cells.DATE}|-?\d+[.,]\d*[1-9]\d*|true|false|yes|no"
_SEVERAL = r"(?s).*([,;|]|\d \w*\d).*"
_UNIX_TIME = r"([6-9]\d{8}|[12]\d{9})(\d{3})*(\.\d+)?"  # from 1989, in seconds or a finer unit
_PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d(\d{4}|\d{6})?"  # such as 20230130


def choose(table: pd.DataFrame, given: Reading, clicks: bool) -> Reading:
    """The user's and the item's column and, unless the rows are clicks, the rating's."""
    chosen = {role: names.look_up(name, table) for role, name in given.items() if name is not None}
    if len(set(chosen.values())) < len(chosen):
        raise Refusal(f"one column cannot have two roles: {chosen}.")
    wanted = ["user", "item"] if clicks else ["user", "item", "rating"]
    wanted = [role for role in wanted if role not in chosen]
    if all(map(names.is_unnamed, table)):
        chosen = _by_position(table, chosen, wanted)
    else:
        for role in wanted:
            free = [name for name in _free(table, chosen) if not is_time(table[name])]
            find = {"user": _user, "item": _item, "rating": _rating}[role]
            if found := find(table, free, chosen):
                chosen[role] = only(role, found)
    is_bare = given["item"] is None and "rating" not in chosen
    users, items = table[chosen["user"]][:200], table[chosen["item"]]
    if is_bare and users.is_unique and cells.mostly(items, _SEVERAL):
        raise _unknown_layout(table, "it seems to have a line per user, with all their items.", [])
    return chosen


def only(role: str, found: list[Any]) -> Any:
    """The one column that was found for a role. Several are refused."""
    if len(found) > 1:
        problem = f"cannot tell which of {listed(found)} is the {role}."
        raise Refusal(problem, [{role: name} for name in found])
    return found[0]


def _free(table: pd.DataFrame, chosen: Reading) -> list[Any]:
    return [name for name in table if name not in chosen.values()]


def _unexplained(free: list[Any], *kinds: str) -> list[Any]:
    """The columns whose names are neither of these kinds nor of any that settles them."""
    known = ("explained", "everyone", "user", "item", "item_title", "title", *kinds)
    return [name for name in free if not names.is_a(name, *known)]


def _may_be_ids(table: pd.DataFrame, found: list[Any]) -> list[Any]:
    """The columns that are mostly filled, and not with dates, decimals or yes and no."""
    filled = [name for name in found if 2 * table[name].count() > len(table)]
    return [name for name in filled if not cells.mostly(table[name], _NO_IDS)]


def _user(table: pd.DataFrame, free: list[Any], chosen: Reading) -> list[Any]:
    """The columns that may be the user."""
    if found := names.find("user", free):
        stem = names.key(found[0])[:4]  # customer_name is no rival to customer_id
        people = [name for name in free if names.is_a(name, "user") and name not in found]
        people = [name for name in people if not names.key(name).startswith(stem)]
        return found if names.is_a(found[0], "sure_user") else people + found
    if found := names.find("weak_user", free):
        others = _may_be_ids(table, _unexplained(free, "weak_user", "category", *names.VALUES))
        return found + [name for name in others if not cells.mostly(table[name], _STARS)]
    problem = "no column's name says that it is the user."
    raise _unknown_layout(table, problem, [{"user": name} for name in free])


def _item(table: pd.DataFrame, free: list[Any], chosen: Reading) -> list[Any]:
    """The columns that may be the item, alone or with one that tells two of a title apart."""
    others = _may_be_ids(table, _unexplained(free, "qualifier", "weak_user", *names.VALUES))
    if found := names.find("item", free):
        others = []
    elif found := names.find("item_title", free):
        others = [name for name in others if names.is_id(name)]
    elif not (found := names.find("weak_item", free)):
        found = [name for name in free if not names.is_a(name, "no_item", "user", *names.VALUES)]
        if len(found) != 1:
            problem = "no column's name says that it is the item."
            raise _unknown_layout(table, problem, [{"item": name} for name in found])
    item = found[0]
    is_id = names.is_id(item) or names.is_a(item, "item_id")
    kinds = ["item"] if is_id else ["item", "item_title", "qualifier"]
    for name in free:
        if name not in found and names.is_a(name, *kinds) and _differs(table, name, item):
            others.append([item, name] if names.is_a(name, "qualifier") else name)
    return [name for name in others if name not in found] + found


def _rating(table: pd.DataFrame, free: list[Any], chosen: Reading) -> list[Any]:
    """The column that may be the rating, or none if the rows are clicks."""
    free = [name for name in free if table[name].count() and not _is_label(table[name])]
    numeric = [name for name in free if cells.mostly(table[name], _NUMBERS)]
    offers = [*({"rating": name} for name in numeric[:11]), {"clicks": True}]
    unexplained = _unexplained(numeric, "category", "qualifier")
    if found := names.find("rating", free):
        found = names.find("rival_rating", numeric) + found
    elif len(unexplained) == 1 and names.is_a(unexplained[0], *names.VALUES):
        found = unexplained
    if found:
        name = only("rating", found)
        for role in ("user", "item"):
            if numeric != ["rating"] and _describes(table, name, chosen[role]):
                problem = f"{name!r} never differs for one {role}, so it may not be a rating."
                raise Refusal(problem, offers)
        if _varies(table[name]):
            return found
        # A rating of one value makes clicks too, so the real one must not be beside it.
        harmless = ("remark", "number", "qualifier", *names.USERS, *names.ITEMS)
        free = [n for n in free if not names.is_a(n, *harmless) and _varies(table[n])]
    if free:
        problem = f"cannot tell whether a rating, which must be a number, is in {listed(free)}."
        raise Refusal(problem, offers)
    return found


def _varies(column: pd.Series) -> bool:
    return len(cells.distinct(column[:100])[1]) > 1 or len(cells.distinct(column)[1]) > 1


def _is_label(column: pd.Series) -> bool:
    """Whether a column is named as a label, and does not hold 0 to 10 over and over."""
    is_named = names.is_a(column.name, "label", *names.USERS, *names.ITEMS)
    return is_named and (not cells.mostly(column, _STARS) or column.is_unique)


def _differs(table: pd.DataFrame, name: Any, key: Any) -> bool:
    """Whether some rows with one `key` differ in the column `name`."""
    return bool(table.groupby(key, observed=True)[name].nunique().max() > 1)


def _describes(table: pd.DataFrame, name: Any, key: Any) -> bool:
    """Whether a column varies, but only with `key`, as a film's average does with the film."""
    top = table[:100_000]
    is_telling = top[key].duplicated().sum() >= 20 and _varies(top[name])
    return is_telling and not _differs(top, name, key)


def _by_position(table: pd.DataFrame, chosen: Reading, wanted: list[str]) -> Reading:
    """With no header, the columns are user, item, rating and time. The last two may be missing."""
    free = _free(table, chosen)
    ids = dict(zip([role for role in wanted if role != "rating"], free))
    chosen = chosen | ids
    problem = "it has no header, and its columns are not user, item, rating and time."
    if not {"user", "item"} <= set(chosen):
        raise _unknown_layout(table, problem, [])
    spare = [name for name in free[len(ids) :] if not is_time(table[name])]
    numeric = [name for name in spare if cells.mostly(table[name], _NUMBERS)]
    # An ISBN can look like a time, but so does a time in the place of an id.
    if not any(is_time(table[name]) for name in ids.values()):
        if "rating" not in wanted or not spare:
            return chosen
        if spare == numeric == free[len(ids) :][:1]:
            return chosen | {"rating": spare[0]}
    offers = [*(chosen | {"rating": name} for name in numeric[:5]), chosen | {"clicks": True}]
    has_lists = table.iloc[:, -1].isna().any() or (not numeric and table.iloc[:, 0].is_unique)
    raise _unknown_layout(table, problem, [] if spare and has_lists else offers)


def _unknown_layout(table: pd.DataFrame, problem: str, offers: list[Reading]) -> Refusal:
    """The refusal of a table that may not have a row per rating."""
    if "file" not in table.attrs:
        advice = "A DataFrame needs a row per rating: melt() and reset_index() may give that."
        return Refusal(f"{problem} {advice}", offers)
    starred = [cells.mostly(table[name], _STARS) for name in table.columns[1:20]]
    wide: list[Reading] = [{"wide": True}] if sum(starred) > max(1, 0.7 * len(starred)) else []
    return Refusal(f"{problem} {LAYOUTS}", wide + offers)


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


def time_column(table: pd.DataFrame, chosen: Reading) -> Any:
    """The column that holds the times of the ratings, or None."""
    found = [name for name in _free(table, chosen) if is_time(table[name])]
    if not found:
        return None
    name = only("timestamp", names.find("time", found) or found)
    if names.is_a(name, "bare_date") and _describes(table, name, chosen["item"]):
        problem = f"{name!r} never differs for one item, so it may be a date of release."
        raise Refusal(problem, [{"timestamp": name}])
    return name
