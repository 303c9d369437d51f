"""Which column of the ratings is the user, the item and the rating."""

from typing import Any

import pandas as pd
from pandas.api.types import is_hashable

from roughlib.data.reader import names, parse
from roughlib.data.reader.names import USUAL, find, is_a, is_id
from roughlib.data.reader.refusals import doubt, listed
from roughlib.data.reader.times import is_time

_WIDE = "A file with a row per user needs wide=True."
_RESHAPE = "Ids in the index need reset_index(), and a row per user needs melt()."
_QUALIFIERS = "(release)?year|(author|artist|director)(s|name)?"  # they tell like titles apart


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
    hint = _WIDE if "file" in table.attrs else _RESHAPE
    if "user" not in chosen:
        raise _which("user", free, hint)
    free = [name for name in free if not (_is_nested(table[name]) or is_time(table[name]))]
    if "item" not in chosen:  # anything can be rated, so take what is left
        found = _possible_items(table, free)
        if len(found) != 1:
            raise _which("item", found or free, hint)
        chosen["item"] = found[0]
        free.remove(found[0])
    spare = [name for name in free if not is_a(names.LABELS, name)]
    if given["item"] is None:
        only("item", [*_rival_items(table, chosen["user"], chosen["item"], spare), chosen["item"]])
    spare = [name for name in spare if not (is_id(name) or is_a(".*(name|title)", name))]
    if "rating" in wanted and "rating" not in chosen and spare:
        readings = [{"rating": name} for name in parse.numeric(table[spare])[:11]]
        problem = f"cannot tell whether a rating, which must be a number, is in {listed(spare)}."
        raise doubt(problem, [*readings, {"clicks": True}])
    return {role: chosen[role] for role in wanted if role in chosen}


def only(role: str, found: list[Any]) -> Any:
    """The one column that was found for a role. Several are refused."""
    if len(found) != 1:
        raise _which(role, found)
    return found[0]


def _which(role: str, columns: list[Any], hint: str = "") -> ValueError:
    problem = f"cannot tell which of {listed(columns) or 'them'} is the {role} column. {hint}"
    return doubt(problem.strip(), [{role: name} for name in columns])


def _by_position(table: pd.DataFrame, clicks: bool) -> list[Any]:
    """With no header, the columns are user, item, rating and time. Any other layout is in doubt."""
    top = table[:200].dropna(axis=1, how="all")
    undated = [name for name in top if not parse.is_dated(top[name])]
    if len(undated) < 2:
        raise ValueError("it needs a column of users and one of items. Name its separator=.")
    first, second, *rest = undated
    if clicks or top.shape[1] == 2:
        return [first, second]
    rest = [name for name in rest if not is_time(top[name])]
    numeric = parse.numeric(top[rest])
    orders = [(first, second, rating) for rating in numeric[:5]]
    highest = top[undated].apply(pd.to_numeric, errors="coerce").max()
    if rest and highest[second] <= 10 and highest[rest[0]] > 100:  # the rating may come second
        orders.append((first, rest[0], second))
    if top.shape[1] <= 4 and len(orders) == 1 and numeric == rest[:1]:
        return list(orders[0])
    if table[first].is_unique:  # it may only number the rows
        orders += [(second, rest[0], rating) for rating in numeric[:5] if rating != rest[0]]
    readings = [dict(zip(("user", "item", "rating"), order)) for order in orders]
    problem = "there is no header, and the columns are not clearly user, item, rating and time."
    raise doubt(f"{problem} {_WIDE}", [*readings, {"clicks": True}])


def _possible_items(table: pd.DataFrame, free: list[Any]) -> list[Any]:
    """The columns that could be the item, when none has an item's usual name."""
    left = [name for name in free if is_a("name", name) or not is_a(names.LABELS, name)]
    left = [name for name in left if not is_a(".*year", name)]
    ids = [name for name in left if is_id(name)]
    if not ids:
        qualifiers = find([_QUALIFIERS], free)
        pairs = [[name, other] for name in left for other in qualifiers if name not in qualifiers]
        return [pair for pair in pairs if not _settles(table, *pair)] + left

    def describes(name: Any, id_: Any) -> bool:
        if table[id_].is_unique:  # it may only number the rows, so its cells prove nothing
            return is_a(".*(name|title)", name)
        return _settles(table, id_, name)

    worded = [name for name in left if name not in ids and not parse.numeric(table[[name]])]
    return ids + [name for name in worded if not any(describes(name, id_) for id_ in ids)]


def _rival_items(table: pd.DataFrame, user: Any, item: Any, spare: list[Any]) -> list[Any]:
    """The columns that tell apart what `item` lumps together, such as two films of one title."""
    is_title = not (is_id(item) or is_a("item|isbn|asin|sku", item))
    rivals: list[Any] = []
    for name in spare:
        is_named = bool(find(USUAL["item"][:2], [name]))
        may_be_item = is_title or is_named or is_id(name) or not parse.numeric(table[[name]])
        if not may_be_item or _settles(table, item, name):
            continue
        if is_title and is_a(_QUALIFIERS, name):
            rivals.append([item, name])
        elif is_named:
            rivals.append(name)
        elif _settles(table, name, item):
            # Users share an item, unlike a review or its number. Few titles are used twice.
            is_shared = not _settles(table, name, user)
            if is_shared or (is_title and table[name].nunique() < 2 * table[item].nunique()):
                rivals.append(name)
    return rivals


def _is_nested(column: pd.Series) -> bool:
    """Whether a column holds lists or dictionaries, as one from JSON may."""
    return column.dtype == object and not all(map(is_hashable, column.dropna()[:200]))


def _settles(table: pd.DataFrame, name: Any, other: Any) -> bool:
    """Whether rows that agree in the column `name` always agree in the `other`."""
    return len(table[[name, other]].drop_duplicates()) == table[name].nunique(dropna=False)
