"""A ratings table's checks: every row has ids and a finite rating, and a pair is rated once."""

from typing import Any

import numpy as np
import pandas as pd

from roughlib.data import cells

DUPLICATES = ("latest", "first", "last", "mean")


def ids(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Which of the column's distinct ids each row has, and those ids as they were given."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    found = pd.Index(found.tolist(), tupleize_cols=False)
    blank = found.isna() | found.isin(["", "-", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!"])
    if blank.any():
        cells.refuse(column, blank[codes], "is not an id. Fill it in, or delete the row.")
    if found.dtype.kind == "f" and (found % 1 == 0).all() and (abs(found) < 2**53).all():
        found = found.astype(int)  # pandas makes floats of a column that once had a gap
    return codes, found


def values(column: pd.Series, not_rated: Any = None) -> np.ndarray:
    """The ratings as floats. With a `not_rated` marker, it and any gap become NaN."""
    found = cells.numbers(column)
    bad = ~np.isfinite(found)
    if not_rated is not None:
        marker = cells.clean(not_rated)
        found[found == cells.number(marker)] = np.nan
        odd = column[bad]
        bad[bad] = ~cells.gaps(odd) & (cells.text(odd) != marker).to_numpy()
    if bad.any():
        marker = cells.clean(column.iloc[bad.argmax()])[:60]
        fix = f"Correct it, or pass not_rated={marker!r} to skip such cells."
        cells.refuse(column, bad, f"is not a finite number. {fix}")
    return np.where(np.isinf(found), np.nan, found) if not_rated is not None else found


def settle(
    table: pd.DataFrame, roles: dict[str, Any], pairs: np.ndarray, ratings: np.ndarray, rule: str
) -> None:
    """Leave one rating of each pair in `ratings`, and make the others NaN."""
    ordered = pairs[~np.isnan(ratings)]
    ordered.sort()  # far leaner than hashing every pair
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return
    at = np.flatnonzero(pd.Series(pairs).isin(repeated) & ~np.isnan(ratings))
    rows = pd.DataFrame({"pair": pairs[at], "rating": ratings[at]}, at)
    if rule == "mean":
        rows["rating"] = rows.groupby("pair")["rating"].transform("mean")
    elif rule == "latest":
        clash = rows[rows.groupby("pair")["rating"].transform("nunique") > 1]
        rows.loc[clash.index, "rating"] = _latest(table, roles, clash)
    kept = rows.drop_duplicates("pair", keep="last" if rule == "last" else "first")
    ratings[at] = np.nan
    ratings[kept.index] = kept["rating"]


def _latest(table: pd.DataFrame, roles: dict[str, Any], clash: pd.DataFrame) -> pd.Series:
    """For each row, its pair's latest rating, which must be the same however the times are read."""
    pair, rating = clash["pair"], clash["rating"]
    latest, why = rating, "there is no timestamp"
    if "timestamp" in roles and len(clash):
        why = f"column {roles['timestamp']!r} has equal, missing or ambiguous times (01/02/2024)"
        possible = np.zeros(len(clash), bool)
        for times in cells.times(table[roles["timestamp"]].iloc[clash.index]):
            newest = pd.Series(times, clash.index).groupby(pair).transform("max")
            possible |= ~(times < newest.to_numpy())
        latest = rating.where(possible)
    unsettled = latest.groupby(pair).transform("nunique") > 1
    if unsettled.any():
        both = latest[pair == pair[unsettled].iloc[0]].dropna().drop_duplicates()[:2]
        user, item = (cells.clean(table[roles[r]].iloc[both.index[0]]) for r in ("user", "item"))
        first, second = (
            f"{value:g} ({table.index.name or 'row'} {table.index[at]})"
            for at, value in both.items()
        )
        raise ValueError(
            f"user {user!r} rated item {item!r} both {first} and {second}, and {why}. "
            'Settle it with duplicates="first", "last" or "mean".'
        )
    return latest.groupby(pair).transform("first")
