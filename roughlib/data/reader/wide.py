"""A table with a row per user and a column per item, turned into a row per rating."""

from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import names, parse, roles, scales, validate
from roughlib.data.reader.refusals import doubt, listed, refuse

LONG = {"user": "each row", "item": "each column", "rating": "each cell"}
_NOT_ITEMS = r"(your)?(age|gender|sex)|year|id|zip(code)?|total|count|sum|mean|average|unnamed1"


def melt(
    wide: pd.DataFrame, options: dict[str, Any], ignored: list[str]
) -> tuple[pd.DataFrame, dict[str, Any], list[str]]:
    """The long table, the options that read it, and notes on what was left out."""
    names.check_distinct(wide)
    markers = validate.markers(options.get("not_rated"))
    header, notes = not names.is_unnamed(wide.columns[0]), []
    key = _user_column(wide, options.get("user"))
    grid = wide if key is None else wide.drop(columns=key)
    if worded := [name for name in grid if header and _is_text(grid[name], markers)]:
        notes.append(f"Columns of text that were not used: {listed(worded)}.")
    found = {name: validate.values(grid[name], markers) for name in grid if name not in worded}
    values = pd.DataFrame(found, grid.index)
    if not values.count().any():
        raise ValueError("no column holds a rating. Write every rating as a plain number.")
    if options.get("scale") is None:
        _check_one_scale(values, markers, ignored)
    if key and not header and np.array_equal(parse.numbers(wide[key]), values.count(axis=1)):
        notes.append("The first column counts each user's ratings, so rows are numbered.")
        key = None
    users = np.arange(len(grid)) + 1 if key is None else _users(wide[key])
    items = values.columns if header else np.arange(values.shape[1]) + 1
    kept = values.notna().to_numpy(copy=True)
    kept[:1] = kept[:, :1] = True  # so that users and items with no rating are still known
    row, column = kept.nonzero()
    parts = pd.Categorical(users)[row], pd.Categorical(items)[column], values.to_numpy()[kept]
    long = pd.DataFrame(dict(zip(LONG.values(), parts)), wide.index[row])
    long.attrs = wide.attrs
    return long, options | LONG | {"not_rated": markers}, notes


def _user_column(wide: pd.DataFrame, asked: Any) -> Any:
    """The column that names the users, which is the first unless a name says otherwise."""
    if asked is not None:
        return None if asked == "row" else names.look_up(asked, wide)
    found = names.find([*names.USUAL["user"], "id|name"], wide)
    return roles.only("user", found) if found else wide.columns[0]


def _users(column: pd.Series) -> pd.Series:
    """The users' ids. One that is empty, repeated or a fraction is more likely a rating."""
    users = parse.text(column)
    bad = users.duplicated() | users.str.fullmatch(r"|-?\d+[.,]\d*[1-9]\d*")
    refuse(users, bad, "is not a new user's id. Does no column name them?", [{"user": "row"}])
    validate.ids(users)
    return users


def _is_text(column: pd.Series, markers: list[Any]) -> bool:
    """Whether a column has words and no number, as a survey's names and remarks do."""
    words = column[~parse.gaps(column) & ~column.isin(markers)]
    return len(words) > 0 and bool(np.isnan(parse.numbers(words)).all())


def _check_one_scale(values: pd.DataFrame, markers: list[Any], ignored: list[str]) -> None:
    """Doubt a filler for the gaps, and columns such as Age that hold something else."""
    tallied = scales.tally(values.to_numpy())
    filler, low, high = scales.plain([tallied.idxmax(), *tallied.index[[0, -1]]])
    if not markers and tallied.sum() == values.size and filler in (0, -1, 99, -99, 999):
        problem = f"no cell is empty, and the commonest is {filler}, which may mean not rated."
        raise doubt(problem, [{"not_rated": filler}, {"scale": (low, high)}])
    largest, typical, several = values.abs().max(), values.abs().median(), values.count() >= 5
    top = largest.quantile(0.5, "lower")  # of the scale, by most columns
    if 1 < top < 5:  # they may be items that nobody gave five stars
        top = 5
    too_high = (typical > 1.5 * top) & (several | (typical > 10))
    too_low = several & (largest < top / 4)
    other = too_high | too_low
    if 0 < len(scales.apart(tallied)) < 3:  # a marker such as 99, which the Dataset will name
        other[:] = False
    if odd := [name for name in values if other[name] or names.is_a(_NOT_ITEMS, name)]:
        problem = f"{listed(odd)} may hold something other than ratings of an item."
        raise doubt(problem, [{"ignore": ignored + odd}, {"scale": (low, high)}])
