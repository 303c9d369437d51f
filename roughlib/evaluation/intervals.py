"""How sure a comparison is."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from roughlib import checks
from roughlib.parallel import blocks

RESAMPLES = 2000
RESIDUE = 1e-9  # two numbers this close, for their size, differ only by rounding


class Interval(NamedTuple):
    """A mean difference and its 95% interval, as `paired` gives: `mean`, `low` and `high`.

    >>> f"{rl.Interval(0.5, 0.1, 0.9):.1f}"
    '0.5 (0.1 to 0.9)'
    """

    mean: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """+1 or -1 if the whole interval is on that side of zero, else 0."""
        return int(self.low > 0) - int(self.high < 0)

    def __format__(self, spec: str) -> str:
        if np.isnan(self.mean):
            return "undefined"
        spec = spec or "+.3f"
        # An interval that is clear of zero gains decimals until it also looks so.
        nearest = min(abs(self.low), abs(self.high))
        while self.sign and not re.search("[1-9]", format(nearest, spec)) and "." in spec:
            spec = re.sub(r"(?<=\.)\d+", lambda decimals: str(int(decimals[0]) + 1), spec)
        mean, low, high = (formatted(x, spec) for x in self)
        return f"{mean} (no interval)" if np.isnan(self.low) else f"{mean} ({low} to {high})"


class Reference(Interval):
    """A model's gap from itself, which is not shown and is no test."""

    def __format__(self, spec: str) -> str:
        return ""

    def __repr__(self) -> str:
        return repr(Interval(*self))


def formatted(value: Any, spec: str) -> str:
    """A number with a true minus sign, and with no sign if it reads as zero."""
    number = format(value, spec)
    return number.replace("-", "−") if re.search("[1-9]|inf", number) else number.lstrip("+-")


def paired(a: Any, b: Any = 0, seed: int = 0, measure: str | None = None) -> Interval:
    """The mean of `a - b` over users or folds, with a seeded 95% bootstrap interval.

    `a` and `b` are numbers in the same order, or Series matched by their index; a pair that lacks
    one side is left out. Or they are tables with a row per user, as `per_user=True` gives. The gap
    is then the difference of their scores on the users whom both have: the means of `measure` over
    users, and then over folds. By default that is "mae", or "ndcg" if a compared model has no
    errors, or else "precision".

    The interval is stretched as Student's t stretches the normal, or a few folds would look surer
    than they are. The result has `mean`, `low`, `high` and `sign`; fewer than two pairs give no
    interval.

    >>> f"{rl.paired([3, 4, 5, 6], [1, 2, 3, 4]):+.1f}"
    '+2.0 (+2.0 to +2.0)'
    """
    differences = _differences(a, b, measure)
    if (n := len(differences)) < 2:
        return Interval(float(differences[0]) if n else np.nan, np.nan, np.nan)
    if not differences.any():
        return Interval(0.0, 0.0, 0.0)
    rng = np.random.default_rng(seed)
    means = [
        differences[rng.integers(n, size=(block.stop - block.start, n))].mean(axis=1)
        for block in blocks(RESAMPLES, n, 2**16)  # small blocks stay in the cache
    ]
    mean, stretch = differences.mean(), stdtrit(n - 1, 0.975) / ndtri(0.975) * np.sqrt(n / (n - 1))
    low, high = mean + stretch * (np.quantile(np.concatenate(means), [0.025, 0.975]) - mean)
    return Interval(float(mean), float(low), float(high))


def holm(gaps: Mapping[Any, Interval], margin: float = 0) -> pd.DataFrame:
    """Judge a few gaps together, at 5% for all of them by Holm's method: a row per gap.

    `p` is the corrected p-value of "no difference", and `p_equal` that of "a difference of at least
    `margin`". Before correction, `p_equal` is twice that of the usual two one-sided tests (TOST),
    so that it agrees with a 95% interval. The `verdict` is "equal" if the gap is clearly inside the
    margin, else "higher" or "lower" if it is clearly not zero, else "unclear". The reference row of
    a `Comparison` is left out, and a gap with no interval does not count among the tests.
    Each interval is read as a normal one, which suits gaps over users but not over a few folds.

    >>> gaps = {"A": rl.Interval(0.1, 0.08, 0.12), "B": rl.Interval(0.001, -0.002, 0.004)}
    >>> rl.holm(gaps, margin=0.01)["verdict"].tolist()
    ['higher', 'equal']
    """
    gaps = _tests(gaps)
    checks.number("margin", margin, 0)
    mean, low, high = np.reshape(list(gaps.values()), (-1, 3)).T
    error = np.maximum((high - low) / (2 * ndtri(0.975)), 1e-100)  # the standard error
    p = _corrected(2 * ndtr(-abs(mean) / error))
    p_equal = _corrected(2 * ndtr((abs(mean) - margin) / error))
    verdict = np.select(
        [p_equal < 0.05, ~(p < 0.05), mean > 0], ["equal", "unclear", "higher"], "lower"
    )
    table = {"gap": list(gaps.values()), "p": p, "p_equal": p_equal, "verdict": verdict}
    return pd.DataFrame(table, pd.Index(list(gaps)))


def _corrected(p: np.ndarray) -> np.ndarray:
    """Holm: the smallest of m p-values is multiplied by m, the next by m - 1, and so on."""
    tests = np.count_nonzero(~np.isnan(p))
    order = np.argsort(p)[:tests]
    corrected = p.copy()
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(tests, 0, -1))
    return corrected.clip(max=1)


def _tests(gaps: Mapping[Any, Interval]) -> dict[Any, Interval]:
    """Named intervals, checked, without a model's gap from itself."""
    gaps = dict(gaps) if isinstance(gaps, Mapping | pd.Series) else {"gaps": list(gaps)}
    for name, gap in gaps.items():
        if not isinstance(gap, Interval):
            raise TypeError(
                f'Give an rl.Interval for each name, as in table["mae_gap"] or from rl.paired. '
                f"{name!r} has a {type(gap).__name__}."
            )
    return {name: gap for name, gap in gaps.items() if not isinstance(gap, Reference)}


def plot_gaps(gaps: Mapping[Any, Interval], ax: Any = None, margin: float = 0) -> Any:
    """Draw named gaps with their intervals, top to bottom, and return matplotlib's axes.

    The band around zero is the `margin` inside which two methods count as equal.

    >>> ax = rl.plot_gaps({"Mine": rl.Interval(0.02, 0.01, 0.03)}, margin=0.01)
    """
    from matplotlib import pyplot  # slow to import, and nothing else here needs it

    gaps = {name: gap for name, gap in _tests(gaps).items() if not np.isnan(gap.mean)}
    if ax is None:
        _, ax = pyplot.subplots(figsize=(6.4, 1.2 + 0.3 * len(gaps)), layout="constrained")
    mean, low, high = np.reshape(list(gaps.values()), (-1, 3)).T
    places = np.arange(len(gaps))
    if margin:
        ax.axvspan(-margin, margin, color="0.88", zorder=0, gid="guide", label="Counts as equal")
    ax.axvline(0, color="black", linewidth=1, gid="guide")
    ax.hlines(places, low, high, color="C0")
    ax.plot(mean, places, "o", color="C0")
    ax.set_yticks(places, list(map(str, gaps)), parse_math=False)
    ax.set_ylim(max(len(gaps), 1) - 0.5, -0.5)
    ax.locator_params("x", nbins=5)
    return ax


def _differences(a: Any, b: Any, measure: str | None) -> np.ndarray:
    """`a - b` for each pair that has both."""
    if tables := [x for x in (a, b) if isinstance(x, pd.DataFrame)]:
        measure = measure or _usual_measure(tables)
        users = _shared_users(tables, measure)
        a, b = (_by_user(x, measure, users) if isinstance(x, pd.DataFrame) else x for x in (a, b))
    if isinstance(a, pd.Series) and isinstance(b, pd.Series) and not a.index.equals(b.index):
        if a.index.has_duplicates or b.index.has_duplicates:
            raise ValueError("An index repeats a label, so the pairs are unclear. Average by it.")
        a, b = a.align(b)
    order = slice(None)
    if isinstance(a, pd.Series) and a.index.is_unique:
        order = a.index.factorize(sort=True)[0].argsort()  # this sorts numbers beside text too
    a, b = np.atleast_1d(np.asarray(a, float)), np.asarray(b, float)
    if a.ndim > 1 or b.shape not in [(), a.shape]:
        raise ValueError(f"Give one number a pair on each side, not {a.shape} and {b.shape}.")
    differences = np.where(np.isclose(a, b, rtol=RESIDUE, atol=0), 0, a - b)
    differences = differences[order]  # so that the order of a Series does not change the draws
    return differences[~np.isnan(differences)]


def _usual_measure(tables: list[pd.DataFrame]) -> str:
    """The first measure for which every table has values."""
    for name in ("mae", "ndcg") if all("mae" in table for table in tables) else ("precision",):
        if all(name in table and table[name].notna().any() for table in tables):
            return name
    raise ValueError(
        "These tables have no measure in common. Make them with per_user=True, and with lists if a "
        "model predicts no ratings, or name a column with measure=."
    )


def _shared_users(tables: list[pd.DataFrame], measure: str) -> pd.Index:
    """Those who are in every table, and have the measure in one at least."""
    for rows in tables:
        if "user" not in rows or measure not in rows:
            raise ValueError(
                f"A table needs the columns 'user' and {measure!r}, as per_user=True gives. This "
                f"one has {list(rows)}. Name another column with measure=."
            )
        for name in {"k", "model", "ranker"} & set(rows):
            if rows[name].nunique() > 1:
                raise ValueError(f"A table has several values of {name}. Choose the rows of one.")
    users = pd.Index(pd.concat([rows["user"][rows[measure].notna()] for rows in tables]).unique())
    return users[users.isin(tables[0]["user"]) & users.isin(tables[-1]["user"])]


def _by_user(rows: pd.DataFrame, measure: str, users: pd.Index) -> pd.Series:
    """A number for each user, whose mean is the table's score. With one fold, it is their own.

    A user in many folds, or in small ones, pulls harder on the score, and lies further from it.
    """
    rows = rows[rows["user"].isin(users) & rows[measure].notna()]
    fold = rows.get("fold", pd.Series(0, rows.index))
    weight = 1 / (fold.map(fold.value_counts()) * fold.nunique())
    score = (weight * rows[measure]).sum(min_count=1)
    pull = (weight * (rows[measure] - score)).groupby(rows["user"]).sum()
    return score + len(users) * pull.reindex(users, fill_value=0)
