"""What a column's name says about it. The words are in names.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from roughlib.data.reader.refusals import Refusal, listed

_LISTS = tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))
_WORDS = {kind: unicodedata.normalize("NFKD", w).split() for kind, w in _LISTS["words"].items()}
FILES = _LISTS["files"]
USERS = ("user", "weak_user")
ITEMS = ("item", "weak_item")
VALUES = ("rating", "weak_rating", "count")
KNOWN = (*USERS, *ITEMS, "rating", "score", "count", "time", "label", "number", "category", "list")


@cache
def _patterns(kind: str) -> list[str]:
    patterns = _LISTS["patterns"].get(kind, [f"<{kind}>"])
    return [re.sub(r"<(\w+)>", lambda m: f"({'|'.join(_WORDS[m[1]])})", p) for p in patterns]


def key(name: Any) -> str:
    """A name without its case, accents, punctuation, bracketed remark or RecBole type."""
    word = unicodedata.normalize("NFKD", str(name)).casefold()
    return re.sub(r"(?<=.)\(.*\)|:(token|float)\w*|[\W_]", "", word)


def find(kind: str, names: Iterable[Any]) -> list[Any]:
    """The names that fit the first pattern of this kind that any fits."""
    keys = {name: key(name) for name in names}
    if kind in ("time", "rating"):  # `date (release)` is no `date`, but `date (UTC)` is
        remarks = {name: re.findall(r"\((\D+)\)", str(name)) for name in keys}
        keys = {n: keys[n] for n in keys if not remarks[n] or find("aside", remarks[n])}
    for pattern in _patterns(kind):
        if found := [name for name in keys if re.fullmatch(pattern, keys[name])]:
            return found
    return []


def is_a(name: Any, *kinds: str) -> bool:
    """Whether a name is of one of these kinds."""
    return any(find(kind, [name]) for kind in kinds)


def has_pair(names: list[str]) -> bool:
    """Whether one of these names is a user's, and one an item's."""
    return any(is_a(n, *USERS) for n in names) and any(is_a(n, *ITEMS) for n in names)


def is_id(name: Any) -> bool:
    """Whether a name, such as `directorId`, says that the column holds ids."""
    is_suffixed = re.search(r"((?i:(\b|_)(id|code))|[a-z]I[dD])(:token)?$", str(name))
    return bool(is_suffixed) or is_a(name, "ids")


def id_columns(names: list[Any], side: str, known: Any) -> list[Any]:
    """The names that a table of users or items may give to its ids, surest first."""
    same = [name for name in names if key(name) == key(known) and not is_unnamed(name)]
    sure = [name for name in find(side, names) if not is_a(name, "item_title")]
    return same + sure + [name for name in names if key(name) == "id"]


def is_computed(name: Any) -> bool:
    """Whether a name, such as `avgRating` or `n_votes`, says that it sums up the ratings."""
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", str(name))
    return (bool(find("computed", words)) or is_a(name, "summary")) and not find("unrated", words)


def is_unnamed(name: Any) -> bool:
    """Whether this is the name that a table with no header gives a column."""
    return isinstance(name, Integral) or bool(re.fullmatch(r"column \d+", str(name)))


def look_up(wanted: Any, names: Collection[Any]) -> Any:
    """The column that someone has named outright."""
    found = [wanted] if wanted in names else [name for name in names if key(name) == key(wanted)]
    if len(found) != 1:
        raise Refusal(f"there is no column {wanted!r}. The columns are {listed(names)}.")
    return found[0]
