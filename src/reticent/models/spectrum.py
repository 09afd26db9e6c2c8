"""The leading eigenpairs of a symmetric matrix, at a fraction of the cost of all of them."""

import numpy as np
from numpy.typing import NDArray

_BLOCKS = 4


def leading_eigenpairs(matrix: NDArray[np.float32], count: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The `count` greatest eigenvalues in falling order, and their vectors as columns, by block Krylov iteration."""
    basis = None
    if len(matrix) > 1.5 * _BLOCKS * count:
        # Any start will do, and a fixed one makes the model a function of the noisy sums alone.
        block = np.random.default_rng(0).standard_normal((len(matrix), count), np.float32)
        basis = np.empty((len(matrix), 0), np.float32)
        for _ in range(_BLOCKS):
            block = matrix @ block
            for _ in range(2):  # in single precision, one pass leaves too much behind
                block = _orthonormal(block - basis @ (basis.T @ block))
            basis = np.hstack([basis, block])
        matrix = basis.T @ (matrix @ basis)
    values, vectors = np.linalg.eigh(matrix)
    values, vectors = values[::-1][:count], np.ascontiguousarray(vectors[:, ::-1][:, :count])
    return values, vectors if basis is None else basis @ vectors


def _orthonormal(block: NDArray[np.float32]) -> NDArray[np.float32]:
    """Orthonormal columns with the same span, less any direction that is only rounding."""
    precise = block.astype(np.float64)
    values, vectors = np.linalg.eigh(precise.T @ precise)
    real = values > 1e-12 * values.max(initial=0)
    return np.asarray(precise @ (vectors[:, real] / np.sqrt(values[real])), np.float32)
