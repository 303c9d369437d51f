"""A table with a row per user and a column per item, turned into a row per rating."""

from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import names, parse, roles, validate
from roughlib.data.reader.refusals import doubt, listed, refuse

LONG = {"user": "each row", "item": "each column", "rating": "each cell"}
_NOT_ITEMS = r"age|year|gender|sex|id|zip(code)?|total|count|sum|mean|average|unnamed1"


def melt(
    wide: pd.DataFrame, options: dict[str, Any], ignored: list[str]
) -> tuple[pd.DataFrame, dict[str, Any], list[str]]:
    """The long table, the options that read it, and notes on what was left out."""
    names.check_distinct(wide)
    key, markers = options.get("user"), validate.markers(options.get("not_rated"))
    header, notes = not names.is_unnamed(wide.columns[0]), []
    if key is None:
        key = roles.only("user", names.find([*names.USUAL["user"], "id|name"], wide) or [*wide][:1])
    key = [] if key == "row" else [names.look_up(key, wide)]
    grid = wide.drop(columns=key)
    if worded := [name for name in grid if header and _is_text(grid[name], markers)]:
        notes.append(f"Columns of text that were not used: {listed(worded)}.")
    found = {name: validate.values(grid[name], markers) for name in grid if name not in worded}
    values, users = pd.DataFrame(found, grid.index), pd.Series(np.arange(len(grid)) + 1)
    if options.get("scale") is None and values.count().any():
        _check_one_scale(values, markers, ignored)
    if key and not header and np.array_equal(parse.numbers(wide[key[0]]), values.count(axis=1)):
        notes.append("The first column counts each user's ratings, so rows are numbered.")
    elif key:
        users = parse.text(wide[key[0]])
        bad = users.duplicated() | users.str.fullmatch(r"|-?\d+[.,]\d*[1-9]\d*")
        refuse(users, bad, "is not a new user's id. Does no column name them?", [{"user": "row"}])
        validate.ids(users)
    items = values.columns if header else np.arange(values.shape[1]) + 1
    kept = values.notna().to_numpy(copy=True)
    kept[:1] = kept[:, :1] = True  # so that users and items with no rating are still known
    row, column = kept.nonzero()
    parts = pd.Categorical(users)[row], pd.Categorical(items)[column], values.to_numpy()[kept]
    long = pd.DataFrame(dict(zip(LONG.values(), parts)), wide.index[row])
    long.attrs = wide.attrs
    return long, options | LONG | {"not_rated": markers}, notes


def _is_text(column: pd.Series, markers: list[Any]) -> bool:
    """Whether a column has words and no number, as a survey's names and remarks do."""
    words = column[~parse.gaps(column) & ~column.isin(markers)]
    return len(words) > 0 and bool(np.isnan(parse.numbers(words)).all())


def _check_one_scale(values: pd.DataFrame, markers: list[Any], ignored: list[str]) -> None:
    """Doubt a filler for the gaps, and columns such as Age that hold something else."""
    levels, size, several = validate.tally(values.to_numpy()), values.abs(), values.count() >= 5
    filler, low, high = validate.plain([levels.idxmax(), *levels.index[[0, -1]]])
    if not markers and levels.sum() == values.size and filler in (0, -1, 99, -99, 999):
        problem = f"no cell is empty, and the commonest is {filler}, which may mean not rated."
        raise doubt(problem, [{"not_rated": filler}, {"scale": (low, high)}])
    top = size.max().quantile(0.5, "lower")  # of the scale, by most columns
    other = (size.median() > 1.5 * top) & (several | (size.median() > 10))
    other |= several & (size.max() < top / 4)
    if 0 < len(validate.apart(levels)) < 3:  # a marker such as 99, which the Dataset will name
        other[:] = False
    if odd := [name for name in values if other[name] or names.is_a(_NOT_ITEMS, name)]:
        problem = f"{listed(odd)} may hold something other than ratings of an item."
        raise doubt(problem, [{"ignore": ignored + odd}, {"scale": (low, high)}])
