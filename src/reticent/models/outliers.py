"""PCASelectUsers (Mehta, Hofmann and Fankhauser, 2007): the readers who add least to the main axes of taste.

Each reader's whole row, with 0 for what they did not rate, is scaled to mean 0 and deviation 1. A reader's loading is
their summed squares in the three leading eigenvectors of the readers' covariance, which is never formed.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh

from reticent.data.histories import Histories

_AXES = 3


def pca_select_users(ratings: Histories, count: int) -> NDArray[np.bool_]:
    """Marks the `count` readers with the least loadings. The strengths are the ratings themselves."""
    return least(pca_loadings(ratings), count)


def least(loadings: NDArray[np.float64], count: int) -> NDArray[np.bool_]:
    chosen = np.zeros(len(loadings), np.bool_)
    chosen[np.argsort(loadings, kind="stable")[: max(count, 0)]] = True
    return chosen & np.isfinite(loadings)


def pca_loadings(ratings: Histories) -> NDArray[np.float64]:
    """Infinite for a reader whose row is constant, and for everyone in a table too small to have three axes."""
    readers, width = len(ratings), int(ratings.items.max(initial=0)) + 1
    rows = csr_array((ratings.strengths.astype(np.float64), ratings.items, ratings.starts), (readers, width), copy=True)
    means = rows.sum(axis=1) / width
    variances = rows.power(2).sum(axis=1) / width - means**2
    varies = variances > 1e-12
    if min(varies.sum(), width) <= _AXES:
        return np.full(readers, np.inf)
    scales = varies / np.sqrt(np.where(varies, variances, 1))

    def covariance_times(vector: NDArray[np.float64]) -> NDArray[np.float64]:
        scaled = scales * vector.ravel()
        by_item = rows.T @ scaled - means @ scaled
        return np.asarray(scales * (rows @ by_item - means * by_item.sum()))

    covariance = LinearOperator((readers, readers), covariance_times, dtype=np.float64)
    _, axes = eigsh(covariance, _AXES, v0=np.random.default_rng(0).standard_normal(readers), tol=1e-8)
    return np.where(varies, (axes**2).sum(axis=1), np.inf)
