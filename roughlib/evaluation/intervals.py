"""How sure a comparison is."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from roughlib.model import TOLERANCE
from roughlib.parallel import blocks

RESAMPLES = 2000


class Interval(NamedTuple):
    """A mean difference and its 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """+1 or -1 if the whole interval is on that side of zero, else 0."""
        return int(self.low > TOLERANCE) - int(self.high < -TOLERANCE)

    def __format__(self, spec: str) -> str:
        if np.isnan(self.mean):
            return "undefined"
        mean, low, high = (format(x, spec or "+.3f").replace("-", "−") for x in self)
        return f"{mean} (no interval)" if np.isnan(self.low) else f"{mean} ({low} to {high})"


def paired(a: Any, b: Any = 0, seed: int = 0) -> Interval:
    """The mean of `a - b` over users or folds, with a seeded 95% bootstrap interval.

    Series are matched by their index, and pairs with a gap are left out. The interval is
    stretched as Student's t stretches the normal, or a few folds would look surer than they are.
    The result has `mean`, `low`, `high` and `sign`; fewer than two pairs give no interval.

    >>> f"{rl.paired([3, 4, 5, 6], [1, 2, 3, 4]):+.1f}"
    '+2.0 (+2.0 to +2.0)'
    """
    differences = np.asarray(np.subtract(a, b), float)
    differences = differences[~np.isnan(differences)]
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
