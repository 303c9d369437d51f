"""From someone's DataFrames to the parts of a Dataset: numbered ids, and one rating for a pair."""

import re
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd

from roughlib import checks
from roughlib.data import attributes
from roughlib.data.reader import catalogue, cells, names, ratings, roles
from roughlib.data.reader.refusals import Options, Refusal, about

MAX_RATINGS = 100_000_000
DUPLICATES = ("latest", "first", "last", "mean")
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
SKIPPED = "Cells skipped as not rated"


def read(table: pd.DataFrame, sides: dict[str, Any], said: Options) -> dict[str, Any]:
    """A Dataset's parts, from its ratings, its tables of each side and its options."""
    _check(said)
    notes: list[str] = []
    with _about(table, "ratings"):
        if not 0 < len(table) <= MAX_RATINGS:
            raise Refusal(f"there are {len(table):,} ratings; give 1 to {MAX_RATINGS:,}.")
        given = {role: said[role] for role in ("user", "item", "rating", "timestamp")}
        if isinstance(given["item"], list):
            table, given["item"] = _joined(table, given["item"])
        chosen = roles.choose(table, given, said["clicks"])
        rows, user_ids = cells.ids(table[chosen["user"]])
        columns, item_ids = cells.ids(table[chosen["item"]])
        values, counts = np.ones(len(table)), False
        if "rating" in chosen:
            values, counts = ratings.read(table[chosen["rating"]], said)
        else:
            notes.append("No column is a rating, so every row is a click.")
        times, doubt = _times(table, chosen, said)
        if doubt:
            notes.append(f"No times are kept: {doubt}")
        skipped = np.isnan(values).sum()
        are_clicks = np.fmin.reduce(values) == np.fmax.reduce(values)
        rule = said["duplicates"] or ("sum" if counts else "earliest" if are_clicks else "latest")
        if two := _merge(rows * len(item_ids) + columns, values, times, rule):
            raise _clash(table.iloc[two], chosen, values[two], doubt)
    merged = np.isnan(values).sum() - skipped
    kept = ~np.isnan(values) if skipped + merged else slice(None)  # a slice makes no copy
    undated = 0 if times is None else np.sum(~np.isfinite(times[kept]))
    tallies = {
        SKIPPED: skipped,
        f"Repeated ratings merged ({rule})": merged,
        "No times are kept, because some ratings have none": undated,
    }
    role_of = {name: role for role, name in chosen.items()}
    read_as = [("ratings", name, role_of.get(name, "not used")) for name in table]
    found, titles = {}, {}
    for side, ids in {"item": item_ids, "user": user_ids}.items():
        rated, asked = ids.rename(chosen[side]), said[f"{side}_columns"] or {}
        found[side] = pd.DataFrame(index=ids)
        if sides[side] is not None:
            with _about(sides[side], f"{side}s"):
                found[side], titles[side], kinds = catalogue.read(sides[side], rated, side, asked)
            read_as += [(f"{side}s", name, kind) for name, kind in kinds.items()]
        elif asked:
            raise ValueError(f"{side}_columns needs a table of {side}s.")
        everyone = _in_order(found[side].index.append(ids).unique()).rename(side)
        tallies[f"{side.title()}s with ratings but no attribute row"] = len(everyone) - len(
            found[side]
        )
        found[side] = attributes.extend(found[side], everyone)
    labels = found["item"].index.to_series(name="title").astype(str)
    if len(titles.get("item", [])):
        labels.update(titles["item"])
    values = values[kept]
    clicks = bool(values.min() == values.max())
    return {
        "rows": found["user"].index.get_indexer(user_ids)[rows[kept]],
        "columns": found["item"].index.get_indexer(item_ids)[columns[kept]],
        "values": values,
        "times": None if times is None or undated else times[kept],
        "users": found["user"],
        "items": found["item"],
        "titles": labels,
        "clicks": clicks,
        "counts": counts and not clicks,
        "notes": notes + [f"{what}: {count:,}." for what, count in tallies.items() if count],
        "_scale": None if said["scale"] is None else tuple(map(float, said["scale"])),
        "_read": read_as,
        "_labels": None if "file" in table.attrs else table.index[kept],
    }


def _check(said: Options) -> None:
    checks.flag("clicks", said["clicks"])
    checks.flag("counts", said["counts"])
    if said["duplicates"] is not None:
        checks.choice("duplicates", said["duplicates"], DUPLICATES)
    if said["clicks"] and (said["rating"] is not None or said["counts"]):
        raise ValueError("clicks=True takes no values, as rating=, counts= or wide= would give.")
    if (scale := said["scale"]) is not None:
        if np.shape(scale) != (2,):
            raise ValueError(f"scale must be the lowest and the highest rating, not {scale!r}.")
        checks.number("The bottom of the scale", scale[0])
        checks.number("The top of the scale", scale[1], scale[0])


def _about(table: pd.DataFrame, role: str) -> AbstractContextManager[None]:
    """Check that this is a table, and name it in any complaint."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"{role} must be a DataFrame, not {type(table).__name__}. rl.read_dataset reads files."
        )
    return about(table.attrs.get("file", f"The {role}"), table)


def _joined(table: pd.DataFrame, parts: list[Any]) -> tuple[pd.DataFrame, str]:
    """The table with a column that joins several, and that column's name."""
    first, *more = [cells.text(table[names.look_up(part, table)]) for part in parts]
    name = " + ".join(map(str, parts))
    return table.assign(**{name: first.str.cat(more, sep=", ")}), name


def _times(table: pd.DataFrame, chosen: Options, said: Options) -> tuple[Any, Refusal | None]:
    """The times, or the doubt about them. Most uses need none, so only a named column must read."""
    try:
        others = table.drop(columns=list(chosen.values()))
        name = chosen["timestamp"] if "timestamp" in chosen else roles.time_column(others)
        if name is None:
            return None, None
        times = cells.times(table[name], said["time_format"])
    except Refusal as doubt:
        if "timestamp" in chosen:
            raise
        return None, doubt
    chosen["timestamp"] = name
    return times, None


def _merge(pairs: np.ndarray, values: np.ndarray, times: np.ndarray | None, rule: str) -> list[int]:
    """Leave one value for each pair, and NaN in place of the others.

    If the rule cannot choose between two rows, the result has their positions.
    """
    rated = ~np.isnan(values)
    ordered = pairs[rated]
    ordered.sort()  # far leaner than hashing every pair
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated) == 0:
        return []
    at = np.flatnonzero(rated & pd.Series(pairs).isin(repeated))
    when = np.nan if times is None else times[at]
    rows = pd.DataFrame({"pair": pairs[at], "value": values[at], "time": when}, at)
    if rule in ("mean", "sum"):  # sorted, so that rounding does not depend on the order of the rows
        rows["value"] = rows.sort_values("value").groupby("pair")["value"].transform(rule)
    if rule not in ("first", "last"):  # a click or a count dates from its first time
        end = "min" if rule in ("earliest", "sum") else "max"
        best = rows.groupby("pair")["time"].transform(end)
        rows = rows[(rows["time"] == best) | rows["time"].isna()]
        rows = rows.sort_values("time", kind="stable").drop_duplicates(["pair", "value"])
        if (twice := rows["pair"].duplicated()).any():
            return sorted(rows.index[rows["pair"] == rows["pair"][twice].iloc[0]])[:2]
    rows = rows.drop_duplicates("pair", keep="last" if rule == "last" else "first")
    values[at] = np.nan
    values[rows.index] = rows["value"]
    return []


def _clash(two: pd.DataFrame, chosen: Options, values: Any, doubt: Refusal | None) -> Refusal:
    """The refusal of two rows that give one pair different ratings."""
    user, item = (cells.clean(two[chosen[side]].iloc[0]) for side in ("user", "item"))
    first, second = (f"{v:g} ({two.index.name or 'row'} {at})" for at, v in zip(two.index, values))
    problem = f"user {user!r} rated item {item!r} both {first} and {second}, and times are equal, "
    problem += f"missing or ambiguous: {doubt.problem}" if doubt else "missing or ambiguous."
    rules = [{"duplicates": rule} for rule in DUPLICATES[1:]]
    return Refusal(problem, (doubt.readings if doubt else []) + rules)


def _in_order(ids: pd.Index) -> pd.Index:
    """Ids by value if all are plain integers, and otherwise as text. Ties go to the lower id."""
    if ids.dtype.kind in "iu":
        return ids.sort_values()
    words = [str(id_) for id_ in ids.tolist()]
    keys: list[Any] = list(map(int, words)) if all(map(PLAIN_INTEGER.fullmatch, words)) else words
    return ids[sorted(range(len(ids)), key=keys.__getitem__)]
