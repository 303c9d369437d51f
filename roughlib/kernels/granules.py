"""Kernel granules: membership as a weight that falls with distance, and how to tune it."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib.data import attributes
from roughlib.kernels.features import Percentiles
from roughlib.model import DECIMALS, TOLERANCE
from roughlib.nrstu.space import Space, pooling
from roughlib.parallel import blocks

STEPS = 10  # of tuning
MAX_TUNING_CENTRES = 1000  # tuning compares every pair of this many centres at most,
MAX_TUNING_DISTANCES = 2**23  # and of fewer if pairs times attributes would pass this


class KernelGranules:
    """Granules in which x' belongs to n(x) with the weight exp(-(d(x, x') / radius)^sharpness).

    Each also holds `shrinkage` imaginary members who are the average of the whole table.
    """

    def __init__(
        self, table: pd.DataFrame, radius: float = 1, sharpness: float = 2, shrinkage: float = 0
    ) -> None:
        self.table, self.space = table, Space(table)
        self.radius, self.sharpness, self.shrinkage = radius, sharpness, shrinkage
        self.weights = np.ones(len(self.space.names))
        self.centres, self.centre_of = self.space.points(table)
        self.counts = np.bincount(self.centre_of)
        self.pool = pooling(self.centre_of)

    @property
    def parts(self) -> list[Self]:
        """The one granule that every x has, where `TunedGranules` has two."""
        return [self]

    def memberships(self, points: np.ndarray) -> np.ndarray:
        """How far each centre belongs to the granule of each point, from 0 to 1."""
        distances = self.space.distances(points, self.centres, self.weights)
        with np.errstate(over="ignore"):  # far outside a sharp granule
            return np.exp(-((distances / (self.radius + TOLERANCE)) ** self.sharpness))

    def average(self, table: pd.DataFrame, values: Any) -> np.ndarray:
        """The weighted mean of `values`, a row per member, in each granule of `table`'s rows."""
        points, which = self.space.points(table)
        sums = self.pool @ values
        prior = sums.sum(axis=0) / len(self.table)
        means = np.empty((len(points), len(prior)))
        for block in blocks(len(points), max(len(self.centres), len(prior))):
            weights = self.memberships(points[block])
            sizes = weights @ self.counts[:, None]  # an empty granule gets the prior alone
            imaginary = np.where(sizes < TOLERANCE, max(self.shrinkage, 1), self.shrinkage)
            means[block] = (weights @ sums + imaginary * prior) / (sizes + imaginary)
        return means[which]

    def tune(self, likes: csr_array, seed: int) -> Self:
        """Choose the weights and the shrinkage that best predict each member's row of `likes`.

        A step follows only the signs of the slopes, so rounding residue cannot move the result.
        """
        shuffled = pd.unique(np.random.default_rng(seed).permutation(self.centre_of))
        limit = int((MAX_TUNING_DISTANCES / max(1, len(self.weights))) ** 0.5)
        chosen = shuffled[: min(MAX_TUNING_CENTRES, limit)]
        if len(chosen) < 2:
            return self
        error = LeftOutError(self, likes, chosen)
        start = 3 / max(error.squares.mean(axis=1).sum(), TOLERANCE)  # strangers get about e^-3
        logs = np.log([*start * self.weights, 8])
        steps, last = np.ones(len(logs)), np.zeros(len(logs))
        for _ in range(STEPS):
            signs = np.sign(error(np.exp(logs))[1].round(DECIMALS))
            steps[signs * last < 0] /= 2  # it overshot
            logs, last = logs - steps * signs, signs
            logs[-1] = max(logs[-1], 0)  # without one imaginary member, flukes top the lists
        self.weights, self.shrinkage = np.exp(logs[:-1]), float(np.exp(logs[-1]))
        return self

    def describe(self, table: pd.DataFrame, shown: pd.DataFrame) -> list[list[str]]:
        """What is true of most of each granule's weight, in the values that are `shown`."""
        points, which = self.space.points(table)
        centres = shown.iloc[np.unique(self.centre_of, return_index=True)[1]]
        said = []
        for block in blocks(len(points), len(self.centres)):
            weights = self.memberships(points[block]) * self.counts
            shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), TOLERANCE)
            phrases = [_mostly(centres[name], shares) for name in self.space.names]
            said += [[each[row] for each in phrases if each[row]] for row in range(len(shares))]
        return [said[point] for point in which]


class TunedGranules:
    """Two granules for every x: one by its numbers, as percentiles, and one by its categories."""

    def __init__(self, table: pd.DataFrame, likes: csr_array, seed: int) -> None:
        self.table, self.percentiles = table, Percentiles(table)
        self.parts = [KernelGranules(part).tune(likes, seed) for part in self._split(table)]

    def _split(self, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.percentiles(table), table.drop(columns=list(self.percentiles.places))

    def average(self, table: pd.DataFrame, values: Any) -> np.ndarray:
        """The two granules' like rates as independent evidence: each multiplies the prior odds."""
        a, b = (g.average(part, values) for g, part in zip(self.parts, self._split(table)))
        prior = values.sum(axis=0) / len(self.table)
        yes, no = a * b * (1 - prior), (1 - a) * (1 - b) * prior
        return np.divide(yes, yes + no, out=a, where=yes + no > 0)

    def describe(self, table: pd.DataFrame, shown: pd.DataFrame) -> list[list[str]]:
        """As `KernelGranules.describe`, for both granules."""
        a, b = (g.describe(part, shown) for g, part in zip(self.parts, self._split(table)))
        return [first + second for first, second in zip(a, b)]


class LeftOutError:
    """The squared error, per like, when each member's likes are predicted from all the others'.

    Only the members at the `chosen` centres take part. The error depends on their likes through
    inner products alone, so one evaluation costs the same however many ratings there are.
    """

    def __init__(self, granules: KernelGranules, likes: csr_array, chosen: np.ndarray) -> None:
        points, self.counts = granules.centres[chosen], granules.counts[chosen]
        sums = granules.pool[chosen] @ likes
        total = max(1, sums.sum())
        self.own, self.products = sums.sum(axis=1) / total, (sums @ sums.T).toarray() / total
        alone = np.eye(points.shape[1])  # a row of `squares` per attribute
        self.squares = np.empty((len(alone), len(points) ** 2))
        for square, weights in zip(self.squares, alone):
            np.square(granules.space.distances(points, points, weights).ravel(), out=square)

    def __call__(self, settings: np.ndarray) -> tuple[float, np.ndarray]:
        """The error, and its slope in the logarithm of each weight and of the shrinkage."""
        counts, products = self.counts, self.products
        kernel = np.exp(-settings[:-1] @ self.squares).reshape(products.shape)
        share = settings[-1] / (counts.sum() - 1)  # the imaginary members, spread over the others
        weights = kernel + share
        size, mixed = weights @ counts, weights @ products
        others = size - weights.diagonal()
        agreement, norm = mixed.diagonal(), np.vecdot(mixed, weights)
        # A member with likes x is off by (size * x - the weighted sum of all likes) / others.
        errors = (size**2 * self.own - 2 * size * agreement + counts * norm) / others**2
        slopes = counts[:, None] * mixed - size[:, None] * products
        slopes += np.outer(size * self.own - agreement - errors * others, counts)
        slopes[np.diag_indices_from(slopes)] += errors * others
        slopes *= 2 / others[:, None] ** 2
        by_weight = -settings[:-1] * (self.squares @ (slopes * kernel).ravel())
        return float(errors.sum()), np.append(by_weight, share * slopes.sum())


def _mostly(column: pd.Series, shares: np.ndarray) -> list[str]:
    """For each row of `shares`, the values of `column` that have over half of it, or ""."""
    is_number = not attributes.numbers(column.to_frame()).empty
    is_flag = not attributes.flags(column.to_frame()).empty
    held = pd.DataFrame(shares.T, column.index).groupby(column, observed=True).sum()
    values, shares = held.index, held.to_numpy().round(DECIMALS)
    if is_number:  # the narrowest range that leaves out less than a quarter at each end
        below, above = shares.cumsum(axis=0), shares[::-1].cumsum(axis=0)
        quarter = below[-1] / 2 - 0.25 - TOLERANCE
        ends = zip(values[(below > quarter).argmax(0)], values[::-1][(above > quarter).argmax(0)])
        words = [" to ".join(dict.fromkeys(f"{end:.10g}" for end in pair)) for pair in ends]
        return [f"{column.name} {word}" if q > 0 else "" for word, q in zip(words, quarter)]
    if is_flag:
        words = [str(column.name) if value else "" for value in values]
    else:
        words = [f"{column.name} {value}" for value in values]
    return [words[at] if top > 0.5 else "" for at, top in zip(shares.argmax(0), shares.max(0))]
