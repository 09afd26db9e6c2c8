"""Sums over readers of the products of their items, in integers: most of the work of a large build."""

import sys

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

_STEPS_TO_LOAD = 200_000_000  # SciPy takes about this many while Numba loads


def upper_triangle(size: int) -> NDArray[np.bool_]:
    return ~np.tri(size, dtype=np.bool_)


def upper_products(table: csr_array[np.int64], factors: NDArray[np.int64]) -> NDArray[np.int64]:
    """Σ k·z·zᵀ above the diagonal, row after row, where each reader has a row z of the table and a factor k."""
    size, lengths = table.shape[1], np.diff(table.indptr).astype(np.int64)
    if not _repays_loading(int(lengths @ lengths) + 100 * table.nnz + 7 * size**2):
        scaled = csr_array((table.data * np.repeat(factors, lengths), table.indices, table.indptr), table.shape)
        return np.asarray((table.T.tocsr() @ scaled).toarray()[upper_triangle(size)])
    from reticent.models.products_loop import add_products

    ordered, cells = table.copy(), np.zeros(size * (size - 1) // 2, np.int64)
    ordered.sum_duplicates()
    add_products(cells, size, ordered.indptr.astype(np.int64), ordered.indices.astype(np.int32), ordered.data, factors)
    return cells


def _repays_loading(steps: int) -> bool:
    return steps > _STEPS_TO_LOAD or "reticent.models.products_loop" in sys.modules
