"""How sure a comparison is."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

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
        mean, low, high = (format(x, spec).replace("-", "−") for x in self)
        return f"{mean} (no interval)" if np.isnan(self.low) else f"{mean} ({low} to {high})"


def paired(a: Any, b: Any = 0, seed: int = 0, measure: str | None = None) -> Interval:
    """The mean of `a - b` over users or folds, with a seeded 95% bootstrap interval.

    `a` and `b` are numbers in the same order, Series matched by their index, or tables with a row
    per user, as `per_user=True` gives. Of a table it takes each user's mean of `measure`, by
    default "mae" or else "precision". Pairs with a gap are left out.

    The interval is stretched as Student's t stretches the normal, or a few folds would look surer
    than they are. The result has `mean`, `low`, `high` and `sign`; fewer than two pairs give no
    interval.

    >>> f"{rl.paired([3, 4, 5, 6], [1, 2, 3, 4]):+.1f}"
    '+2.0 (+2.0 to +2.0)'
    """
    differences = _differences(a, b, measure)
    if (n := len(differences)) < 2:
        return Interval(float(differences[0]) if n else np.nan, np.nan, np.nan)
    rng = np.random.default_rng(seed)
    means = [
        differences[rng.integers(n, size=(block.stop - block.start, n))].mean(axis=1)
        for block in blocks(RESAMPLES, n)
    ]
    mean, stretch = differences.mean(), stdtrit(n - 1, 0.975) / ndtri(0.975) * np.sqrt(n / (n - 1))
    low, high = mean + stretch * (np.quantile(np.concatenate(means), [0.025, 0.975]) - mean)
    return Interval(float(mean), float(low), float(high))


def _differences(a: Any, b: Any, measure: str | None) -> np.ndarray:
    """`a - b` for each pair that has both."""
    if isinstance(a, pd.DataFrame):
        measure = measure or ("mae" if "mae" in a else "precision")
    a, b = (_by_user(x, measure) if isinstance(x, pd.DataFrame) else x for x in (a, b))
    if isinstance(a, pd.Series) and isinstance(b, pd.Series) and not a.index.equals(b.index):
        if a.index.has_duplicates or b.index.has_duplicates:
            raise ValueError("An index repeats a label, so the pairs are unclear. Average by it.")
        a, b = a.align(b)
    a, b = np.atleast_1d(np.asarray(a, float)), np.asarray(b, float)
    if a.ndim > 1 or b.shape not in [(), a.shape]:
        raise ValueError(f"Give one number a pair on each side, not {a.shape} and {b.shape}.")
    differences = np.where(np.isclose(a, b, rtol=RESIDUE, atol=0), 0, a - b)
    return differences[~np.isnan(differences)]


def _by_user(rows: pd.DataFrame, measure: str | None) -> pd.Series:
    if "user" not in rows or measure not in rows:
        raise ValueError(
            f"A table needs the columns 'user' and {measure!r}, as per_user=True gives. This one "
            f"has {list(rows)}. Name another column with measure=."
        )
    for name in {"k", "model", "ranker"} & set(rows):
        if rows[name].nunique() > 1:
            raise ValueError(f"A table has several values of {name}. Choose the rows of one.")
    return rows.groupby("user")[measure].mean()
