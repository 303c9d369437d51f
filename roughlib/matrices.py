"""Sparse matrices: the same cells with other values, and products as dense arrays."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import safe_sparse_dot


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """The same cells and precision, with other values. A 0 stays stored, and so marks a rating."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape, matrix.dtype)


def marks(matrix: csr_array) -> csr_array:
    """A 1 for every rating."""
    return with_values(matrix, np.ones_like(matrix.data))


def product(a: csr_array, b: csr_array | np.ndarray) -> np.ndarray:
    """`a @ b` as a dense array. SciPy would first build it as a sparse one, which is slower."""
    return safe_sparse_dot(a, b, dense_output=True)


def divided(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """The quotients, with 0 where the divisor is 0."""
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)
