"""Which column of the ratings is the user, the item, the rating and the time."""

from typing import Any

import pandas as pd

from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import LAYOUTS, Reading, Refusal, listed

_NUMBERS = r"(?i)\W?\d.{0,24}|true|false|yes|no"
_STARS = r"(?i)-?(\d|10|99)([.,]\d+)?|true|false|yes|no"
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


def _unexplained(table: pd.DataFrame, free: list[Any], *kinds: str) -> list[Any]:
    """The columns that hold something, and whose names are of no known kind, or of these."""
    known = ("explained", "everyone", "user", "item", "item_title", "title", *kinds)
    return [name for name in free if not names.is_a(name, *known) and table[name].count()]


def _user(table: pd.DataFrame, free: list[Any], chosen: Reading) -> list[Any]:
    """The columns that may be the user."""
    if found := names.find("user", free):
        stem = names.key(found[0])[:4]  # customer_name is no rival to customer_id
        people = [name for name in free if names.is_a(name, "user") and name not in found]
        people = [name for name in people if not names.key(name).startswith(stem)]
        return found if names.is_a(found[0], "sure_user") else people + found
    others = _unexplained(table, free, "weak_user", "rated_category", *names.VALUES)
    if found := names.find("weak_user", free):
        return found + [name for name in others if not cells.mostly(table[name], _STARS)]
    problem = "no column's name says that it is the user."
    raise _unknown_layout(table, problem, [{"user": name} for name in free])


def _item(table: pd.DataFrame, free: list[Any], chosen: Reading) -> list[Any]:
    """The columns that may be the item, alone or with one that tells two of a title apart."""
    others = _unexplained(table, free, "qualifier", "weak_user", *names.VALUES)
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
    """The column of the ratings, or none if the rows are clicks."""
    free = [name for name in free if table[name].count() and not _is_label(table[name])]
    numeric = [name for name in free if cells.mostly(table[name], _NUMBERS)]
    offers = [*({"rating": name} for name in numeric[:11]), {"clicks": True}]
    rivals = _unexplained(table, numeric, "rated_category", "qualifier")
    if found := names.find("rating", free) or names.find("score", set(free) - set(numeric)):
        found = names.find("rival_rating", numeric) + found
    elif len(rivals) == 1 and names.is_a(rivals[0], *names.VALUES):
        found = rivals
    name = only("rating", found) if found else None
    if found and table[name][:1000].nunique() == 1 == table[name].nunique():
        # One value makes clicks too, so no other column may tell the rows apart.
        free = [n for n in free if not names.is_a(n, "remark", "qualifier")]
        free = [n for n in free if cells.text(table[n]).nunique() > 1]
    elif found:
        for role in ("user", "item") if numeric != ["rating"] else ():
            if describes(table, name, chosen[role]):
                problem = f"{name!r} never differs for one {role}, so it may not be a rating."
                raise Refusal(problem, offers)
        return found
    if free:
        problem = f"cannot tell whether a rating, which must be a number, is in {listed(free)}."
        raise Refusal(problem, offers)
    return found


def _is_label(column: pd.Series) -> bool:
    """Whether a column is named as a label, and does not hold 0 to 10 over and over."""
    is_named = names.is_a(column.name, "label", *names.USERS, *names.ITEMS)
    return is_named and (not cells.mostly(column, _STARS) or column.is_unique)


def _differs(table: pd.DataFrame, name: Any, key: Any) -> bool:
    """Whether some rows with one `key` differ in the column `name`."""
    return (
        table.groupby([key, name], observed=True).ngroups
        > table[key][table[name].notna()].nunique()
    )


def describes(table: pd.DataFrame, name: Any, key: Any) -> bool:
    """Whether a column varies, but only with `key`, as a film's average does with the film."""
    top = table[:20_000]
    is_telling = top[key].duplicated().sum() >= 20 and top[name].nunique() > 1
    return is_telling and not _differs(top, name, key) and not _differs(table, name, key)


def _by_position(table: pd.DataFrame, chosen: Reading, wanted: list[str]) -> Reading:
    """With no header, the columns are user, item, rating and time. The last two may be missing."""
    free = _free(table, chosen)
    untimed = [name for name in free if not is_time(table[name])]
    sides = [role for role in wanted if role != "rating"]
    ids = chosen | dict(zip(sides, untimed))
    spare = untimed[len(sides) :]
    has_ids = len(untimed) >= len(sides)
    if has_ids and "rating" not in wanted:
        return ids
    numeric = [name for name in spare if cells.mostly(table[name], _NUMBERS)]
    is_in_order = untimed == free[: len(untimed)]
    if has_ids and is_in_order and len(spare) <= 1 and numeric == spare:
        return ids | dict(zip(["rating"], spare))
    offers = []
    if not is_in_order or not has_ids:  # an ISBN, or a long id, can look like a time
        offers += [chosen | dict(zip(wanted, free))] * (len(free) >= len(sides))
    has_lists = table.iloc[:, -1].isna().any() or (not numeric and table.iloc[:, 0].is_unique)
    if has_ids and not has_lists:
        offers += [*(ids | {"rating": name} for name in numeric[:5]), ids | {"clicks": True}]
    problem = "it has no header, and its columns are not user, item, rating and time."
    raise _unknown_layout(table, problem, offers)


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
    if names.is_a(name, "bare_date") and describes(table, name, chosen["item"]):
        problem = f"{name!r} never differs for one item, so it may be a date of release."
        raise Refusal(problem, [{"timestamp": name}])
    return name
