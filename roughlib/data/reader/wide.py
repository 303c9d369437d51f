"""A table with a row per user and a column per item, turned into a row per rating."""

from typing import Any

import numpy as np
import pandas as pd

from roughlib.data.reader import cells, names, ratings, roles
from roughlib.data.reader.refusals import Reading, Refusal, listed, refuse

_NOT_ITEMS = ("number", "category", "label", "statistic")


def melt(wide: pd.DataFrame, options: Reading, ignored: list[str]) -> tuple[pd.DataFrame, Reading]:
    """The long table and the options that read it. Its `attrs` say what was read and left out."""
    markers = ratings.markers(options.get("not_rated"))
    has_header = not names.is_unnamed(wide.columns[0])
    side, across = ("item", "user") if options.get("item") else ("user", "item")
    key = options.get(side) or _user_column(wide)
    labels = pd.Series(range(1, len(wide) + 1), wide.index)
    if key != "row":
        labels = cells.text(wide.pop(names.look_up(key, wide)))
    totals = _totals(wide, labels)
    bare = [name for name in wide if np.isnan(cells.numbers(wide[name])).all()]
    text = [name for name in bare if not cells.among(wide[name], [*cells.GAPS, *markers]).all()]
    wide = wide.loc[~labels.isin(totals), ~wide.columns.isin(totals + text)]
    notes = [f"Left out as totals or text: {listed(totals + text)}."] if totals + text else []
    if wide.empty or (text and not has_header) or wide.shape[1] == 1 < len(text):
        raise Refusal("a column holds no rating. Write every rating as a plain number.")
    values, labels = wide.apply(ratings.values, not_rated=markers), labels[wide.index]
    if options.get("scale") is None:
        _check(values, ignored, markers, options.get("counts", False))
    if not has_header and np.array_equal(cells.numbers(labels), values.count(axis=1)):
        notes.append("The first column counts each user's ratings, so rows are numbered.")
        labels = pd.Series(range(1, len(labels) + 1))
    bad = labels.duplicated() | labels.astype(str).str.fullmatch(r"|-?\d+[.,]\d*[1-9]\d*")
    refuse(labels, bad, f"is not a new {side}'s id. Does no column name them?", [{side: "row"}])
    kept = values.notna().to_numpy(copy=True)
    kept[:1] = kept[:, :1] = True  # so that users and items with no rating are still known
    row, column = kept.nonzero()
    heads = list(values.columns if has_header else range(1, values.shape[1] + 1))
    long = {"each row": pd.Categorical(labels)[row], "each column": pd.Categorical(heads)[column]}
    table = pd.DataFrame(long | {"each cell": values.to_numpy()[kept]}, wide.index[row])
    # A survey's other questions come before or after its items, so both ends are shown.
    ends = listed(heads) if len(heads) <= 8 else f"{listed(heads[:4])}, ..., {listed(heads[-4:])}"
    layout = f"wide=True, {side}={key!r}, and the {across}s {ends}"
    table.attrs = wide.attrs | {"wide_layout": layout, "wide_notes": notes}
    named = {side: "each row", across: "each column", "rating": "each cell"}
    return table, options | named | {"not_rated": markers}


def _totals(wide: pd.DataFrame, labels: pd.Series) -> list[Any]:
    """The names of the columns, and of the first or last rows, that sum up the others."""
    edges = dict.fromkeys([*labels[:1], *labels[-3:], *wide])
    totals = [name for name in edges if names.is_a(name, "total")]
    footer = labels[-3:][labels[-3:].isin(totals).cummax()]  # above a total, Max is a person
    return totals + [name for name in footer if names.is_a(name, "statistic")]


def _user_column(wide: pd.DataFrame) -> Any:
    """The first column, times apart. A later `Driver` may be a film, but a `user_id` is not."""
    first = next((name for name in wide if not names.is_a(name, "time")), wide.columns[0])
    people = [name for name in wide if names.is_a(name, *names.USERS)]
    later = [] if first in people else people
    key = roles.only("user", names.find("user_id", wide) or [first, *later])
    if names.is_a(key, *names.ITEMS) and key not in people:
        raise Refusal("its rows seem to be items, not users.", [{"item": key}, {"user": key}])
    return key


def _check(values: pd.DataFrame, ignored: list[str], markers: list[Any], counts: bool) -> None:
    """Doubt a filler for the gaps, and columns that hold something else, such as Age or a mean."""
    scale = {"scale": ratings.plain([values.min(axis=None), values.max(axis=None)])}
    is_odd = pd.Series([names.is_a(name, *_NOT_ITEMS) for name in values], values.columns)
    if not counts:  # whose 0 is no click, and whose columns share no scale
        levels, sizes = np.unique(values, return_counts=True)  # the gaps count as one value
        commonest = levels[sizes == sizes.max()].tolist()
        if commonest in ([0], [-1], [99], [-99], [999]):
            problem = f"the commonest cell is {commonest[0]:g}, which may mean not rated."
            raise Refusal(problem, [*ratings.skipping(markers, ratings.plain(commonest)), scale])
        lowest, highest = values.min(), values.max()
        is_odd |= lowest > 2 * max(5, highest.quantile(0.5, "lower"))
        others_top = max(5, highest.nlargest(2).min())  # of all but the highest column
        is_odd |= (lowest > others_top) & (highest > 2 * others_top)
    if _are_margins(values.T).any():
        raise Refusal("the first or last row holds the others' means or sums. Delete it.", [scale])
    if odd := list(values.columns[is_odd | _are_margins(values)]):
        problem = f"{listed(odd)} may hold something other than ratings of an item."
        raise Refusal(problem, [{"ignore": ignored + odd}, scale])


def _are_margins(values: pd.DataFrame) -> np.ndarray:
    """Whether each column is at an edge, and is the mean or the sum of the others."""
    top = values[: np.clip(len(values) - 1, 3, 200)]  # the last row may be a mean of means
    found = np.zeros(top.shape[1], bool)
    for edge in (0, -1) if len(top) > 2 and top.shape[1] > 3 else ():
        own, rest = top.iloc[:, edge], top.drop(columns=top.columns[edge])
        margins = rest.mean(axis=1), rest.sum(axis=1)
        found[edge] = own.nunique() > 1 and any(np.allclose(own, m, atol=0.051) for m in margins)
    return found
