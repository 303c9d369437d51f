"""What a column is for, judging by its name."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from roughlib.data.cells import fold

NOUNS = {
    "user": "user|customer|member|person|reviewer|rater|reader|viewer|visitor|respondent|"
    "participant|subject|client|account|profile",
    "item": "item|movie|film|product|book|song|track|joke|game|anime|show|video|article|recipe|"
    "business|restaurant|place|course",
}
_ID = "(id|no|nr|number|key|code|idx|index)"
# For each role, patterns from the surest to the least sure.
NAMES = {
    "user": [f"({NOUNS['user']}){_ID}|id({NOUNS['user']})|uid", NOUNS["user"], "username"],
    "item": [
        f"({NOUNS['item']}){_ID}|id({NOUNS['item']})|iid",
        f"{NOUNS['item']}|isbn|asin|sku",
        f"({NOUNS['item']})?title|({NOUNS['item']})name",
    ],
    "rating": [
        f"(user|my|your|star|review|{NOUNS['item']})?ratings?(value)?",
        "(user|my|review)?score|stars?|overall|grade|vote|rate",
        "value|preference",
    ],
    "timestamp": [
        "(unix|review|rating)*(timestamp|time|date|datetime)|ts|(rated|created)(at|on)|daterated"
    ],
    "title": [f"({NOUNS['item']})?title", f"({NOUNS['item']})?name|label", NOUNS["item"]],
}
LABELS = (  # these single out a person or a thing, however often a value recurs
    r".*(zip|postal|post)code|zip|plz|.*(url|email|phone)|address|description|isbn\d*|"
    r"(remark|comment|note)s?|"
    r"(first|last|sur|full|user)?name|(imdb|tmdb)?id|index|unnamed\d*|"
)
CODES = "occupation|gender|sex|category|genre|type|country|region"  # their numbers have no order
LISTS = "genres|tags|categories|keywords|interests"


def key(name: Any) -> str:
    """A name without its case, punctuation, bracketed remark or RecBole type."""
    return re.sub(r"\(.*\)|:(token|float)\w*|[\W_]", "", fold(str(name)))


def is_a(pattern: str, name: Any) -> bool:
    """Whether a column's name fits a pattern."""
    return bool(re.fullmatch(pattern, key(name)))


def is_code(name: Any) -> bool:
    """Whether a name, such as `directorId`, says that the column's numbers are only labels."""
    return is_a(CODES, name) or bool(re.search(r"(?i:[\W_](id|code))$|[a-z]I[dD]$", str(name)))


def is_unnamed(name: Any) -> bool:
    """Whether this is the name that a file with no header gives a column."""
    return is_a(r"column\d+", name)


def find(patterns: Iterable[str], names: Iterable[Any]) -> list[Any]:
    """The names that fit the first pattern that any fits."""
    names = list(names)
    return next(filter(None, ([n for n in names if is_a(p, n)] for p in patterns)), [])


def look_up(wanted: Any, names: Iterable[Any]) -> Any:
    """The column that someone has named outright."""
    names = list(names)
    found = [wanted] if wanted in names else [name for name in names if key(name) == key(wanted)]
    if len(found) != 1:
        raise ValueError(f"there is no column {wanted!r}. The columns are {listed(names)}.")
    return found[0]


def listed(names: Iterable[Any]) -> str:
    """A few names, for a message."""
    words = [repr(name)[:40] for name in names]
    return ", ".join(words[:12]) + ", ..." * (len(words) > 12)


def roles(names: Iterable[Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The user, item, rating and, if there is one, timestamp column of a ratings table."""
    names = list(names)
    chosen = {role: look_up(name, names) for role, name in given.items() if name is not None}
    if not chosen and names in ([0, 1, 2], [0, 1, 2, 3]):  # a DataFrame that never had a header
        return dict(zip(given, names))
    if len(set(chosen.values())) < len(chosen):
        raise ValueError(f"one column cannot have two roles: {chosen}.")
    for role in ("user", "rating", "timestamp", "item"):
        if role in chosen:
            continue
        free = [name for name in names if name not in chosen.values()]
        found = find(NAMES[role], free)
        if role == "item" and not found:  # anything can be rated, so take what is left
            free = [name for name in free if not is_a(LABELS, name)]
            found = [name for name in free if is_code(name) or len(free) == 1]
        if len(found) == 1:
            chosen[role] = found[0]
        elif role != "timestamp":
            raise ValueError(
                f"cannot tell which of {listed(found or names)} is the {role} column. Name it "
                f'with {role}="...". A file with a row per user needs wide=True.'
            )
    return chosen


def id_column(names: Iterable[Any], side: str, rated_as: Any) -> Any:
    """The id column of a users' or items' table, or None. `rated_as` is its name in the ratings."""
    surest, *others = NAMES[side]
    same = [] if is_unnamed(rated_as) or rated_as == side else [re.escape(key(rated_as))]
    found = find([*same, surest, side, "id", *others], names)
    if len(found) > 1:
        raise ValueError(
            f"cannot tell which of {listed(found)} is the id. Name it with "
            f'{side}_columns={{{found[0]!r}: "id"}}.'
        )
    return found[0] if found else None
