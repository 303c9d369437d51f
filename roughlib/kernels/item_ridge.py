"""Ridge regression of each item's clicks on those of all items, with no inverse taken."""

import numpy as np
from scipy.linalg import lu, qr
from scipy.sparse import csr_array, diags_array, vstack

from roughlib.matrices import product

# benchmarks/kernel_cf_constants.py tests these on held-out training clicks.
DAMPING = 0.25  # a click is divided by its user's and its item's counts to this power
ATTRIBUTES = 0.03  # the weight of the items' attributes in their kernel
PENALTY_AXIS = 12  # the penalty is the eigenvalue of this axis


class ItemRidge:
    """H = K (K + penalty)^-1 for the item kernel K = Z'Z, whole and in bands of its axes.

    H shrinks an eigenvalue s of K to s / (s + penalty). That is done exactly on the `rank` main
    axes. On the rest, s is small and the curve almost straight, so one product with K does it.
    Each filter is therefore `axes @ diag(gains[:, f]) @ axes.T + slopes[f] * K`. The first is H,
    and the others add up to it.
    """

    def __init__(self, clicks: csr_array, points: np.ndarray, rank: int) -> None:
        self.counts = clicks.sum(axis=0).clip(1)
        self.damping = self.counts**-DAMPING
        by_user = diags_array(clicks.sum(axis=1).clip(1) ** -DAMPING)
        attributes = csr_array(ATTRIBUTES**0.5 * points.T)
        self.Z = vstack([by_user @ clicks @ diags_array(self.damping), attributes], "csr", "f")
        few_items = clicks.shape[1] ** 2 < min(32 * clicks.nnz, 2**27)  # a table of K is quicker
        self.K = product(self.Z.T, self.Z) if few_items else None

        s, self.axes = self._main_axes(min(rank, *self.Z.shape))
        self.penalty = max(s[min(int(PENALTY_AXIS), len(s) // 3)], s[0] / 1000)
        shrunk, slope = s / (s + self.penalty), 1 / (s[-1] + self.penalty)
        bands = shrunk[:, None] * _octaves(rank)[: len(s)]
        self.gains = np.column_stack([shrunk - slope * s, -slope * s, bands]).astype("f")
        self.slopes = np.array([slope, slope] + [0] * bands.shape[1], "f")
        diagonal = self.axes**2 @ self.gains[:, 0] + slope * self.Z.power(2).sum(axis=0)
        self.leverages = diagonal.clip(0, 0.9)

    def _times_kernel(self, columns: np.ndarray | csr_array) -> np.ndarray:
        """K @ columns."""
        if self.K is not None:
            return (columns.T @ self.K).T
        return self.Z.T @ product(self.Z, columns)

    def _main_axes(self, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """The largest eigenvalues of K and their axes, by randomised subspace iteration."""
        basis = self.Z.T @ np.random.default_rng(0).standard_normal((self.Z.shape[0], rank), "f")
        for _ in range(2):
            basis = lu(basis, permute_l=True, overwrite_a=True)[0]  # keeps the columns apart
            basis = self._times_kernel(basis)
        basis = qr(basis, mode="economic", overwrite_a=True)[0]
        values, vectors = np.linalg.eigh(basis.T @ self._times_kernel(basis))
        return values[::-1].clip(0), basis @ vectors[:, ::-1].copy()

    def each_filter(self, views: csr_array, columns: np.ndarray) -> np.ndarray:
        """`views @ filter` for every filter, at each view's own row of `columns`."""
        by_kernel = np.take_along_axis(self._times_kernel(views.T).T, columns, axis=1)
        by_axes = [
            self.axes[mine] @ (projection[:, None] * self.gains)
            for mine, projection in zip(columns, views @ self.axes)
        ]
        return np.array(by_axes) + by_kernel[:, :, None] * self.slopes

    def blend(self, views: list[csr_array], weights: list[np.ndarray]) -> np.ndarray:
        """The sum of `weights[p][user, f] * views[p][user] @ filter f`, for every item."""
        on_axes = np.zeros((views[0].shape[0], self.axes.shape[1]), "f")
        on_kernel = csr_array(views[0].shape, dtype="f")
        for view, w in zip(views, weights):
            on_axes += (view @ self.axes) * (w @ self.gains.T)
            on_kernel += diags_array(w @ self.slopes) @ view
        return on_axes @ self.axes.T + self._times_kernel(on_kernel.T).T


def _octaves(rank: int) -> np.ndarray:
    """Each axis's share in overlapping bands, which peak at axes 1, 2, 4, 8 and so on."""
    places = np.log2(np.arange(1, rank + 1))
    peaks = np.arange(np.ceil(places[-1]) + 1)
    return (1 - abs(places[:, None] - peaks)).clip(0)
