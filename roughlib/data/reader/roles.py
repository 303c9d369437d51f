"""Which column of the ratings is the user, the item, the rating and the time."""

from typing import Any

import pandas as pd

from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import LAYOUTS, Reading, Refusal, listed, refuse

_NUMBERS = r"(?i)\W?\d.{0,24}|true|false|yes|no"
_STARS = r"(?i)-?(\d|10|99)([.,]\d+)?|true|false|yes|no"
_NO_IDS = rf"{cells.DATE}|-?\d+[.,]\d*[1-9]\d*|(?i:true|false|yes|no)"
_SEVERAL = r"(?s).*([,;|]|\d \w*\d).*"
_UNIX_TIME = r"([6-9]\d{8}|[12]\d{9})(\d{3})*(\.\d+)?"  # from 1989, in seconds or a finer unit
_PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d(\d{4}|\d{6})?"  # such as 20230130


def choose(table: pd.DataFrame, given: Reading, clicks: bool) -> Reading:
    """The user's and the item's column and, unless the rows are clicks, the rating's."""
    chosen = {role: names.look_up(name, table) for role, name in given.items() if name is not None}
    if len(set(chosen.values())) < len(chosen):
        raise Refusal(f"one column cannot have two roles: {chosen}.")
    sides = [side for side in ("user", "item") if side not in chosen]
    needs_rating = not clicks and "rating" not in chosen
    if all(map(names.is_unnamed, table)):
        chosen = _by_position(table, chosen, sides, needs_rating)
    else:
        free = [name for name in table if name not in chosen.values() and not is_time(table[name])]
        for side in sides:
            chosen[side] = only(side, _candidates(table, free, side))
            free.remove(chosen[side])
        if needs_rating:
            chosen |= _rating(table, free, chosen)
    for name in names.find("count", table) if clicks else []:
        offers = [{"clicks": False, "rating": name}]
        refuse(table[name], cells.numbers(table[name]) == 0, "is no click. Drop it.", offers)
    is_bare = "item" in sides and "rating" not in chosen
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


def _candidates(table: pd.DataFrame, free: list[Any], side: str) -> list[Any]:
    """The columns that may be the user, or the item: those best named for it, and their rivals."""
    known = ["explained", "everyone", "several", "user", "weak_user", "item", "title"]
    known += [*names.VALUES, "category" if side == "user" else "qualifier"]
    unexplained = [name for name in free if not names.is_a(name, *known)]
    if found := names.find(side, free):
        # Beside a name such as `beer_name`, an id such as `brewery_id` may be the item.
        rivals = [n for n in unexplained if names.is_id(n) and names.is_a(found[0], "item_title")]
    elif found := names.find(f"weak_{side}", free):
        unexplained += names.find("weak_either", free) if side == "item" else []
        rivals = [n for n in unexplained if n not in found and _may_hold_ids(table[n], side)]
    elif side == "item" and len(unexplained) == 1:
        found, rivals = unexplained, []
    else:
        problem = f"no column's name says that it is the {side}. Name it with {side}=."
        raise _unknown_layout(table, problem, [{side: name} for name in unexplained])
    return _namesakes(table, free, side, found[0]) + rivals + found


def _may_hold_ids(column: pd.Series, side: str) -> bool:
    """Whether a column is mostly filled, and not with dates, decimals, or stars for a user."""
    no_ids = _NO_IDS if side == "item" else f"{_STARS}|{_NO_IDS}"
    return 2 * column.count() > len(column) and not cells.mostly(column, no_ids)


def _namesakes(table: pd.DataFrame, free: list[Any], side: str, best: Any) -> list[Any]:
    """The columns with a lesser name for the same role, if they do not just repeat the best."""
    others = [name for name in free if name not in names.find(side, free) and name != best]
    if side == "user":  # `customer` is a rival to `employee_id`, but not to `customer_id`
        people = [n for n in others if names.is_a(n, "user") and not names.is_a(best, "sure_user")]
        return [name for name in people if names.key(name)[:4] != names.key(best)[:4]]
    if names.is_id(best) or names.is_a(best, "item_id"):  # its titles may be misspelt
        others = [name for name in others if not names.is_a(name, "item_title", "qualifier")]
    others = [n for n in others if names.is_a(n, "item", "qualifier") and _differs(table, n, best)]
    return [[best, name] if names.is_a(name, "qualifier") else name for name in others]


def _rating(table: pd.DataFrame, free: list[Any], ids: Reading) -> Reading:
    """The rating's column, or nothing if the rows are clicks."""
    free = [name for name in free if not _is_label(table[name])]
    numeric = [name for name in free if cells.mostly(table[name], _NUMBERS)]
    offers = [*({"rating": name} for name in numeric[:11]), {"clicks": True}]
    found = _rating_candidates(table, free, numeric)
    chosen = {"rating": only("rating", found)} if found else {}
    if name := chosen.get("rating"):
        for side in ("user", "item"):
            if numeric != ["rating"] and _describes(table, name, ids[side]):
                problem = f"{name!r} never differs for one {side}, so it may not be a rating."
                raise Refusal(problem, offers)
        if _varies(table[name]):
            return chosen
        # A rating of one value makes clicks too, so the real one must not stand beside it.
        harmless = ("remark", "number", "qualifier", *names.USERS, *names.ITEMS)
        free = [n for n in free if not names.is_a(n, *harmless) and _varies(table[n])]
    if free:
        problem = f"cannot tell whether a rating, which must be a number, is in {listed(free)}."
        raise Refusal(problem, offers)
    return chosen


def _rating_candidates(table: pd.DataFrame, free: list[Any], numeric: list[Any]) -> list[Any]:
    """The columns best named for the rating, and their rivals."""
    known = ("explained", "everyone", "category", "qualifier", *names.USERS, *names.ITEMS)
    unexplained = [name for name in numeric if not names.is_a(name, *known)]
    if found := names.find("rating", free):
        rivals = names.find("rival_rating", numeric)
    elif found := names.find("score", free):  # which may be that of a quiz
        rivals = [name for name in unexplained if cells.mostly(table[name], _STARS)]
        rivals += names.find("rival_rating", free)
    else:
        is_alone = len(unexplained) == 1 and names.is_a(unexplained[0], *names.VALUES)
        return unexplained if is_alone else []
    return list(dict.fromkeys(rivals + found))


def _varies(column: pd.Series) -> bool:
    return len(cells.distinct(column)[1]) > 1


def _is_label(column: pd.Series) -> bool:
    """Whether a column is named as a comment or a label, and its cells are unlike ratings."""
    if names.is_a(column.name, "comment"):
        return not cells.mostly(column, _NUMBERS)
    is_named = names.is_a(column.name, "label", *names.USERS, *names.ITEMS)
    return is_named and (not cells.mostly(column, _STARS) or column.is_unique)


def _differs(table: pd.DataFrame, name: Any, key: Any) -> bool:
    """Whether some rows with one `key` differ in the column `name`."""
    return bool(table.groupby(key, observed=True)[name].nunique().max() > 1)


def _describes(table: pd.DataFrame, name: Any, key: Any) -> bool:
    """Whether a column varies, but only with `key`, as a film's average does with the film."""
    top = table[:100_000]
    is_telling = top[key].dropna().duplicated().sum() >= 20 and _varies(top[name])
    return is_telling and not _differs(top, name, key)


def _by_position(table: pd.DataFrame, chosen: Reading, sides: list[str], rated: bool) -> Reading:
    """With no header, the columns are user, item, rating and time. The last two may be missing."""
    free = [name for name in table if name not in chosen.values()]
    ids, rest = free[: len(sides)], free[len(sides) :]
    problem = "it has no header, and its columns are not user, item, rating and time."
    if len(ids) < len(sides):
        raise _unknown_layout(table, problem, [])
    chosen = chosen | dict(zip(sides, ids))
    spare = [name for name in rest if not is_time(table[name])]
    numeric = [name for name in spare if cells.mostly(table[name], _NUMBERS)]
    if not any(is_time(table[name]) for name in ids):  # an ISBN looks like a time, so it must ask
        if not rated or not spare:
            return chosen
        if spare == numeric == rest[:1]:
            return chosen | {"rating": spare[0]}
    offers = [*(chosen | {"rating": name} for name in numeric[:5]), chosen | {"clicks": True}]
    has_lists = table.iloc[:, -1].isna().any() or (not numeric and table.iloc[:, 0].is_unique)
    raise _unknown_layout(table, problem, [] if spare and has_lists else offers)


def _unknown_layout(table: pd.DataFrame, problem: str, offers: list[Reading]) -> Refusal:
    """The refusal of a table that may not have a row per rating."""
    starred = [cells.mostly(table[name], _STARS) for name in table.columns[1:20]]
    if "file" in table.attrs and sum(starred) > max(1, 0.7 * len(starred)):
        offers = [{"wide": True}, *offers]
    return Refusal(f"{problem} {LAYOUTS}", offers)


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
    found = [name for name in table if name not in chosen.values() and is_time(table[name])]
    name = only("timestamp", names.find("time", found) or found or [None])
    if names.is_a(name, "bare_date") and _describes(table, name, chosen["item"]):
        problem = f"{name!r} never differs for one item, so it may be a date of release."
        raise Refusal(problem, [{"timestamp": name}])
    return name
