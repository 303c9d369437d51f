"""What a column's name says about it."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from roughlib.data.reader import parse
from roughlib.data.reader.refusals import listed

NOUNS = {
    "user": "user|customer|member|person|reviewer|rater|reader|viewer|visitor|respondent|"
    "participant|subject|client|account|profile",
    "item": "item|movie|film|product|book|song|track|joke|game|anime|show|video|article|recipe|"
    "business|restaurant|place|course",
}
_USER, _ITEM, _ID = NOUNS["user"], NOUNS["item"], "(id|no|nr|number|key|code|idx|index)"
COUNTS = r"(num|total)?(play|listen|click|view|visit|purchase)(s|counts?)|counts?|quantity|weight"
USUAL = {  # for each role, patterns from the surest to the least sure
    "user": [f"({_USER}){_ID}|id({_USER})|uid", _USER, "(user|profile)name"],
    "item": [
        f"({_ITEM}){_ID}|id({_ITEM})|iid",
        f"{_ITEM}|isbn|asin|sku",
        f"({_ITEM})?title|({_ITEM})name",
    ],
    "rating": [
        f"(user|my|your|star|review|{_ITEM})?(ratings?(value)?|score)|stars?|overall|grade",
        "vote|rate|value|preference",
        COUNTS,
    ],
    "timestamp": [
        "(unix|utc|review|rating|rated|event|order|invoice|watch|created|updated)*"
        r"(timestamp|datetime|time|date|day|ts|at|on)(rated|utc|m?s)?|(column)?\d+"
    ],
    "title": [f"({_ITEM})?title", f"({_ITEM})?name|label", _ITEM],
}
LABELS = (  # these single out a person, a thing or a row, however often a value recurs
    r".*(zip|postal|post)code|zip|plz|.*(url|email|phone)|address|description|isbn\d*|"
    r"(remark|comment|note|review)s?|(review)?text|(review|rating|row|imdb|tmdb)?id|"
    r"(first|last|sur|full|user)?name|index|unnamed\d*|"
)
CODES = (  # their numbers have no order
    "occupation|job|profession|gender|sex|category|genre|type|country|region|state|city|"
    "language|brand"
)
LISTS = "genres|tags|categories|keywords|interests"


def key(name: Any) -> str:
    """A name without its case, punctuation, bracketed remark or RecBole type."""
    return re.sub(r"\(.*\)|:(token|float)\w*|[\W_]", "", parse.fold(str(name)))


def is_a(pattern: str, name: Any) -> bool:
    """Whether a column's name fits a pattern."""
    return bool(re.fullmatch(pattern, key(name)))


def is_id(name: Any) -> bool:
    """Whether a name, such as `directorId`, says that the column holds ids."""
    return bool(re.search(r"((?i:(\b|_)(id|code)|_\w{3,}id)|[a-z]I[dD])(:token)?$", str(name)))


def is_unnamed(name: Any) -> bool:
    """Whether this is the name that a table with no header gives a column."""
    return isinstance(name, Integral) or is_a(r"column\d+", name)


def find(patterns: Iterable[str], names: Iterable[Any]) -> list[Any]:
    """The names that fit the first pattern that any fits."""
    names = list(names)
    for pattern in patterns:
        if found := [name for name in names if is_a(pattern, name)]:
            return found
    return []


def look_up(wanted: Any, names: Iterable[Any]) -> Any:
    """The column that someone has named outright."""
    names = list(names)
    found = [wanted] if wanted in names else [name for name in names if key(name) == key(wanted)]
    if len(found) != 1:
        raise ValueError(f"there is no column {wanted!r}. The columns are {listed(names)}.")
    return found[0]


def check_distinct(table: Any) -> None:
    """Refuse a table in which two columns have one name."""
    if twice := list(table.columns[table.columns.duplicated()]):
        raise ValueError(f"two columns are called {twice[0]!r}. Rename one.")
