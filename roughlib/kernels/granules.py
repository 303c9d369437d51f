"""Kernel granules: membership as a weight that falls with distance, and how to tune it."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from roughlib.kernels.features import Coding
from roughlib.model import DECIMALS, TOLERANCE
from roughlib.nrstu.granules import describe
from roughlib.nrstu.space import Space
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

    @property
    def parts(self) -> list[Self]:
        """The one granule that every x has, where `TunedGranules` has two."""
        return [self]

    def memberships(self, points: np.ndarray) -> np.ndarray:
        """How far each centre belongs to the granule of each point, from 0 to 1."""
        distances = self.space.distances(points, self.space.centres, self.weights)
        with np.errstate(over="ignore"):  # far outside a sharp granule
            return np.exp(-((distances / (self.radius + TOLERANCE)) ** self.sharpness))

    def average(self, table: pd.DataFrame, values: Any) -> np.ndarray:
        """The weighted mean of `values`, a row per member, in each granule of `table`'s rows."""
        points, which = self.space.points(table)
        sums = self.space.pool @ values
        prior = sums.sum(axis=0) / len(self.table)
        means = np.empty((len(points), len(prior)))
        for block in blocks(len(points), max(len(self.space.centres), len(prior))):
            weights = self.memberships(points[block])
            sizes = weights @ self.space.counts[:, None]  # an empty granule gets the prior alone
            imaginary = np.where(sizes < TOLERANCE, max(self.shrinkage, 1), self.shrinkage)
            means[block] = (weights @ sums + imaginary * prior) / (sizes + imaginary)
        return means[which]

    def tune(self, likes: csr_array, seed: int) -> Self:
        """Choose the weights and the shrinkage that best predict each member's row of `likes`.

        A step follows only the signs of the slopes, so rounding residue cannot move the result.
        """
        shuffled = pd.unique(np.random.default_rng(seed).permutation(self.space.centre_of))
        limit = int((MAX_TUNING_DISTANCES / max(1, len(self.weights))) ** 0.5)
        chosen = shuffled[: min(MAX_TUNING_CENTRES, limit)]
        if len(chosen) < 2:
            return self
        error = LeftOutError(self.space, likes, chosen)
        start = 3 / max(error.squares.mean(axis=1).sum(), TOLERANCE)  # strangers get about e^-3
        logs = np.log([*start * self.weights, 8])
        steps = np.ones(len(logs))
        last_signs = np.zeros(len(logs))
        for _ in range(STEPS):
            _, slopes = error(np.exp(logs))
            signs = np.sign(slopes.round(DECIMALS))
            steps[signs * last_signs < 0] /= 2  # it overshot
            last_signs = signs
            logs -= steps * signs
            logs[-1] = max(logs[-1], 0)  # without one imaginary member, flukes top the lists
        self.weights = np.exp(logs[:-1])
        self.shrinkage = float(np.exp(logs[-1]))
        return self

    def describe(self, table: pd.DataFrame, shown: pd.DataFrame) -> list[list[str]]:
        """What is true of most of each granule's weight, in the values that are `shown`."""
        points, which = self.space.points(table)
        centres = shown[self.space.names].iloc[self.space.first_rows]
        said = []
        for block in blocks(len(points), len(self.space.centres)):
            weights = self.memberships(points[block]) * self.space.counts
            shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), TOLERANCE)
            said += describe(centres, shares)
        return [said[point] for point in which]


class TunedGranules:
    """Two granules for every x: one by its numbers, as percentiles, and one by its categories."""

    def __init__(self, table: pd.DataFrame, likes: csr_array, seed: int) -> None:
        self.table, self.coding = table, Coding(table)
        self.parts = [KernelGranules(part).tune(likes, seed) for part in self._split(table)]

    def _split(self, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.coding.percentiles(table), table[list(self.coding.levels)]

    def average(self, table: pd.DataFrame, values: Any) -> np.ndarray:
        """The two granules' like rates as independent evidence: each multiplies the prior odds."""
        a, b = (g.average(part, values) for g, part in zip(self.parts, self._split(table)))
        prior = values.sum(axis=0) / len(self.table)
        yes = a * b * (1 - prior)
        no = (1 - a) * (1 - b) * prior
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

    def __init__(self, space: Space, likes: csr_array, chosen: np.ndarray) -> None:
        points = space.centres[chosen]
        self.counts = space.counts[chosen]
        sums = space.pool[chosen] @ likes
        total = max(1, sums.sum())
        self.own = sums.sum(axis=1) / total
        self.products = (sums @ sums.T).toarray() / total
        alone = np.eye(points.shape[1])  # a row of `squares` per attribute
        self.squares = np.empty((len(alone), len(points) ** 2))
        for square, weights in zip(self.squares, alone):
            np.square(space.distances(points, points, weights).ravel(), out=square)

    def __call__(self, settings: np.ndarray) -> tuple[float, np.ndarray]:
        """The error, and its slope in the logarithm of each weight and of the shrinkage."""
        counts, products = self.counts, self.products
        kernel = np.exp(-settings[:-1] @ self.squares).reshape(products.shape)
        share = settings[-1] / (counts.sum() - 1)  # the imaginary members, spread over the others
        weights = kernel + share
        size = weights @ counts
        others = size - weights.diagonal()
        # With s for the weighted sum of all likes, a member x is off by (size * x - s) / others.
        mixed = weights @ products
        agreement = mixed.diagonal()  # x @ s, summed over a centre's members
        norm = np.vecdot(mixed, weights)  # s @ s
        errors = (size**2 * self.own - 2 * size * agreement + counts * norm) / others**2

        # The slope of that error in each cell of `weights`, and then the chain rule.
        slopes = counts[:, None] * mixed - size[:, None] * products
        slopes += np.outer(size * self.own - agreement - errors * others, counts)
        slopes[np.diag_indices_from(slopes)] += errors * others
        slopes *= 2 / others[:, None] ** 2
        by_weight = -settings[:-1] * (self.squares @ (slopes * kernel).ravel())
        return float(errors.sum()), np.append(by_weight, share * slopes.sum())
