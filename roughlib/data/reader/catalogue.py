"""A table of items or users: which column is its key, which its title, and what the others are."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from roughlib import checks
from roughlib.data.attributes import flags
from roughlib.data.reader import cells, names
from roughlib.data.reader.refusals import Refusal, listed, refuse

KINDS = ("number", "flag", "category", "list", "year")
MAX_FLAGS = 200  # distinct entries in a list column: each becomes a column
_YEAR = r"(?<!\d)([12]\d{3})(?!\d)"
_CERTIFICATE = r"(TV-\w+|G|PG|R|NC|NR)\b.*"
_FLAGS = r"(?i:[01]|true|false|.*\|.*)"
Kinds = Mapping[Any, str]


def read(
    table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds
) -> tuple[pd.DataFrame, pd.Series, Kinds]:
    """The attributes and the titles, by id, and what each column was read as.

    `rated` holds the ids in the ratings, under the name that their column has there.
    """
    for kind in asked.values():
        checks.choice(f"A kind in {side}_columns", kind, ("id", "title", *KINDS, "ignore"))
    both = _with_index(table, rated)
    asked = {names.look_up(name, both): kind for name, kind in asked.items()}
    key, ids = _id_column(both, rated, side, asked)
    table = table if key in table else both
    titled = [name for name in table if asked.get(name) == "title"]
    if side == "item":
        titled += _titles(table, [name for name in table if name not in asked and name != key])
    settled = asked | dict.fromkeys(titled[:1], "title") | {key: "id"}
    read_as, lists = {}, {}
    parts: dict[Any, Any] = {}
    for name, column in table.items():
        kind = settled.get(name, "")
        try:
            kind = kind or _kind_of(column)
            if kind == "list":
                has = _as_flags(column)
                named = {w: f"{name}: {w}" if w in table or w in parts else w for w in has}
                parts |= {named[word]: has[word] for word in has}
                lists[str(name)], kind = named, f"list, as {len(named)} flags"
            elif kind in KINDS:
                parts[name] = _convert(column, kind)
        except Refusal as error:
            ways = {"": ["number", "category"], "list": []}.get(kind, ["category"])
            offers = [{f"{side}_columns": asked | {name: way}} for way in [*ways, "ignore"]]
            raise Refusal(error.problem, error.readings + offers) from None
        read_as[name] = kind.replace("ignore", "not used")
    found = pd.DataFrame(parts, ids)
    found.attrs["id"] = side if key == "(index)" else str(key)
    found.attrs["lists"] = json.dumps(lists)  # text, as pandas copies it
    titles = cells.text(table[titled[0]]).set_axis(ids) if titled else pd.Series("", ids)
    return found, titles[titles != ""], read_as


def _titles(table: pd.DataFrame, free: list[Any]) -> list[Any]:
    """The columns named as a title or, with no header, a second column of text that varies."""
    if "column 2" in free:
        column = table["column 2"]
        is_text = not cells.mostly(column, f"{cells.AMOUNT}|{cells.DATE}|{_FLAGS}")
        return ["column 2"] if is_text and column.nunique() > 0.8 * column.count() else []
    named = [n for n in free if names.is_a(n, "title") and not cells.mostly(table[n], _FLAGS)]
    return names.find("sure_title", free) or names.find("title", named)


def _with_index(table: pd.DataFrame, rated: pd.Index) -> pd.DataFrame:
    """The table with a DataFrame's index as its first column, if that may hold the ids."""
    index, is_held = table.index, rated.isin(table.index)
    only_counts = index.equals(pd.RangeIndex(len(table))) and not is_held.all()
    if "file" in table.attrs or (not is_held.any() if index.name else only_counts):
        return table
    name = index.name if index.name and index.name not in table else "(index)"
    return pd.concat([index.to_series(name=name), table], axis=1)


def _id_column(table: pd.DataFrame, rated: pd.Index, side: str, asked: Kinds) -> tuple[Any, Any]:
    """The column best named as the id, or else the first, and each row's id."""
    free = [name for name in table if name not in asked and table[name].dtype != bool]
    named = [n for n in asked if asked[n] == "id"] or names.id_columns(free, side, rated.name)
    if not named and (not free or names.is_a(free[0], "number")):
        raise Refusal(f"cannot tell which column holds the ids. Call it 'id' in {side}_columns.")
    column, *others = (table[name] for name in named or free)
    codes, ids = cells.ids(column)
    if not rated.isin(ids).any() or any(_is_rival(c, column, rated, bool(named)) for c in others):
        holders = [name for name in free if rated.isin(table[name]).any()]
        wanted, held = listed(rated[:3].tolist()), listed(ids[:3].tolist())
        problem = f"cannot tell which column holds the ratings' ids, such as {wanted}."
        offers = [{f"{side}_columns": {**asked, name: "id"}} for name in holders]
        raise Refusal(f"{problem} Column {column.name!r} has {held}.", offers)
    refuse(column, pd.Index(codes).duplicated(), "already has a row. Keep one row per id.")
    return column.name, ids


def _is_rival(other: pd.Series, column: pd.Series, rated: pd.Index, is_named: bool) -> bool:
    """Whether another column holds more of the rated ids or, unless one is named, as many."""
    lead = rated.isin(other).sum() - rated.isin(column).sum()
    if is_named or lead < 0:
        return lead > 0
    differs = cells.text(other) != cells.text(column)
    return other.is_unique and differs[column.isin(rated)].any()


def _kind_of(column: pd.Series) -> str:
    """One of `KINDS`, or why the column is not used."""
    name = column.name
    stated = str(name).partition(":")[2]  # RecBole states a type
    if _sums_up_ratings(column):
        return "not used: may be computed from the ratings"
    if column.dtype == bool:
        return "flag"
    if column.count() and (column.dtype.kind == "f" or stated == "float"):
        return "number"
    filled = cells.text(column[~cells.among(column, cells.GAPS)])
    words = filled.drop_duplicates()
    if words.empty or stated == "float_seq" or names.is_a(name, "label", "remark"):
        return "not used: empty" if words.empty else "not used: a label"
    if stated != "token_seq" and cells.among(words, cells.YES | cells.NO).all():
        return "flag"
    if _has_years(words):
        return "year"
    if stated == "token_seq" or names.is_a(name, "list") or _has_lists(words):
        is_short = _entries(words).nunique() <= MAX_FLAGS
        return "list" if is_short else f"not used: over {MAX_FLAGS} different entries"
    if stated == "token" and names.is_a(name, "number"):  # RecBole calls an age or a year a token
        return "number" if all(map(cells.is_number, words)) else "category"
    if _holds_codes(column, words) or stated == "token" or not cells.mostly(words, cells.AMOUNT):
        is_label = len(words) > max(5, len(filled) / 2)
        return "not used: nearly all different" if is_label else "category"
    if isinstance(name, str) and names.is_unnamed(name) and cells.mostly(words, r"\d+"):
        raise Refusal(f"no header says whether {name!r} holds amounts or codes.")
    return "number"


def _sums_up_ratings(column: pd.Series) -> bool:
    """Whether a column is named as such a summary. But `likes` may be hobbies, and `rating` PG."""
    if not names.is_computed(column.name) or cells.mostly(column, _CERTIFICATE):
        return False
    return cells.mostly(column, r".*\d.*") or not _has_lists(cells.text(column))


def _holds_codes(column: pd.Series, words: pd.Series) -> bool:
    """Whether a column's numbers are no amounts, as in `studioId`, or with a leading zero."""
    if column.dtype == "category" or names.is_id(column.name):
        return True
    is_padded = cells.mostly(words, r"0\d+") and not names.is_a(column.name, "number")
    return is_padded or names.is_a(column.name, "category")


def _has_years(column: pd.Series) -> bool:
    """Whether a column holds dates whose years have four digits."""
    return cells.mostly(column, rf"(?=.*{_YEAR}){cells.DATE}")


def _has_lists(words: pd.Series) -> bool:
    """Whether distinct cells hold lists. A comma may be in a name, so its entries must recur."""
    joined = "\n".join(words[:5000])
    if re.search(r"\||^\[", joined):
        return True
    if not re.search(r";|\D,|, ?[^\d ]", joined):
        return False
    return names.key(words.name) in ("genre", "tag") or _entries(words).nunique() < len(words)


def _convert(column: pd.Series, kind: str, known: Iterable[Any] = ()) -> Any:
    """A column's values as that kind. A category takes the spelling of a `known` level."""
    if kind == "category":
        return _spelt(cells.text(column), known).infer_objects().array
    gap = cells.among(column, cells.GAPS)
    if kind == "flag":
        is_yes, is_no = cells.among(column, cells.YES), cells.among(column, cells.NO)
        refuse(column, ~(is_yes | is_no | gap), "is neither yes nor no. Correct it.")
        return pd.arrays.BooleanArray(is_yes, gap) if gap.any() else is_yes
    if kind == "year":
        values = cells.text(column).str.extract(_YEAR)[0].to_numpy(float, na_value=np.nan)
    else:
        values = cells.numbers(column)
    refuse(column, ~np.isfinite(values) & ~gap, f"is not a {kind}. Correct or empty it.")
    whole = (values == values.round()).all() and (abs(values) < 2**53).all()
    return values.astype(int) if whole and column.dtype.kind != "f" else values


def _spelt(words: pd.Series, known: Iterable[Any]) -> pd.Series:
    """Each word in its `known` spelling, or else in its commonest. An empty one is a gap."""
    counts = Counter(words.tolist())
    commonest_last = sorted(counts, key=lambda word: (counts[word], -len(word), word))
    spelling = {cells.fold(cells.clean(word)): word for word in [*commonest_last, *known]}
    return words.map({word: spelling[cells.fold(word)] for word in counts if word})


def _entries(column: pd.Series) -> pd.Series:
    """Every entry of every list, indexed by the position of its row."""
    words = cells.text(column).reset_index(drop=True)
    marks = "|;, " if str(column.name).endswith(":token_seq") else "|;,"
    mark = next((mark for mark in marks if any(mark in word for word in words)), "|")
    found = words.str.split(mark, regex=False).explode().astype(object)
    found = found.map({entry: entry.strip(" []'\"") for entry in found.unique()})
    return found[~cells.among(found, cells.GAPS) & (found != "(no genres listed)")]


def _as_flags(column: pd.Series, known: Collection[Any] = ()) -> dict[Any, np.ndarray]:
    """A list column as a flag for each of its entries, or for each `known` one."""
    is_nested = cells.text(column).str.contains(r"""\{\s*["']|\[\s*[\[(]""")
    refuse(column, is_nested, "is JSON. Write its entries as Action|Comedy.")
    entries = _spelt(_entries(column), known)
    rows = entries.groupby(entries).groups
    if len(rows) > MAX_FLAGS and not known:
        raise Refusal(f"column {column.name!r} lists over {MAX_FLAGS} different entries.")
    return {word: np.isin(np.arange(len(column)), rows.get(word, [])) for word in known or rows}


def recast(table: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """A raw table in the columns and kinds of one that was read before."""
    side = like.index.name
    if side in ("user", "item") and table.index.name is None:
        free = [name for name in table if name not in like]
        found = names.id_columns(free, side, like.attrs.get("id", side))
        if len(set(found)) > 1 and names.key(found[0]) != names.key(like.attrs.get("id", side)):
            raise ValueError(f"Cannot tell which of {listed(found)} is the id. Make it the index.")
        table = table.set_index(found[0]) if found else table
    given = {names.key(name): column for name, column in table.items()}
    lists = json.loads(like.attrs.get("lists", "{}")) or {"genres": {n: n for n in flags(like)}}
    flagged: dict[Any, np.ndarray] = {}
    for name, words in lists.items():
        if names.key(name) in given:
            flagged |= zip(words.values(), _as_flags(given[names.key(name)], words).values())
    parts = {}
    for name, known in like.items():
        column = table[name] if name in table else given.get(names.key(name))
        if name in flagged and name not in table:
            parts[name] = flagged[name]
        elif column is None:
            raise ValueError(
                f"There is no column {name!r}. The model knows {listed(like)}. "
                "Add it, with None where the value is unknown."
            )
        elif is_bool_dtype(known):
            parts[name] = _convert(column, "flag")
        elif is_numeric_dtype(known):
            parts[name] = _convert(column, "year" if _has_years(column) else "number")
        else:
            parts[name] = _convert(column, "category", known.dropna().unique())
    return pd.DataFrame(parts, table.index, like.columns)
