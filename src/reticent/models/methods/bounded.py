"""The statistics that the private methods are made of. Each takes real numbers, of which a reader's should have a
length of at most 1, and holds them to the bound in integers whatever they are."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from reticent.data.histories import Histories
from reticent.models.methods.base import matrix
from reticent.models.products import upper_products
from reticent.privacy.bounds import BOUND

_UNIT = math.isqrt(BOUND)
_PAIR_UNIT = math.isqrt(math.isqrt(2 * BOUND**2))  # the cells above the diagonal hold at most half of a square


def lengths_of(histories: Histories) -> NDArray[np.float64]:
    """The Euclidean length of each reader's strengths."""
    return np.asarray(np.sqrt(histories.reduce(np.add, histories.strengths.astype(np.float64) ** 2)))


def over(histories: Histories, divisors: NDArray[Any]) -> Histories:
    """Each reader's strengths, divided by their own divisor. One of 0 leaves zeros."""
    return replace(
        histories, strengths=histories.strengths / histories.spread(np.where(divisors > 0, divisors, np.inf))
    )


def unit_length(histories: Histories) -> Histories:
    return over(histories, lengths_of(histories))


def weights_of(histories: Histories, weights: NDArray[Any]) -> Histories:
    """With each item's public weight in place of its strength."""
    return replace(histories, strengths=weights[histories.items])


def times(histories: Histories, factors: NDArray[Any]) -> Histories:
    return replace(histories, strengths=histories.strengths * factors)


def vector_sums(vectors: NDArray[Any]) -> NDArray[np.int64]:
    """Σ v, with a row v for each reader."""
    return np.asarray(_whole_rows(vectors).sum(axis=0) * _UNIT)


def item_sums(histories: Histories, items: int) -> NDArray[np.int64]:
    """Σ a, where a is a reader's strengths."""
    return product_sums(histories, items, np.ones((len(histories), 1)))


def product_sums(histories: Histories, items: int, vectors: NDArray[Any]) -> NDArray[np.int64]:
    """Σ a·vᵀ, a row for each item."""
    return np.asarray(_whole_table(histories, items, _UNIT).T @ _whole_rows(vectors)).ravel()


def pair_sums(histories: Histories, items: int) -> NDArray[np.int64]:
    """Σ a·aᵀ above the diagonal, times √2."""
    return upper_products(_whole_table(histories, items, _PAIR_UNIT), np.ones(len(histories), np.int64))


def _whole_table(histories: Histories, items: int, unit: int) -> csr_array[np.int64]:
    """An item that stood twice in a history would add up past the bound, so it is merged first."""
    table = matrix(histories, items).astype(np.float64, copy=True)
    table.sum_duplicates()
    merged = Histories(table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data)
    return matrix(merged, items, _whole(merged, unit))


def _whole(histories: Histories, unit: int) -> NDArray[np.int64]:
    finite = replace(histories, strengths=np.nan_to_num(histories.strengths.astype(np.float64)).clip(-1, 1))
    whole = (over(finite, np.maximum(lengths_of(finite), 1)).strengths * (unit - 1)).astype(np.int64)
    return np.asarray(whole * histories.spread(histories.reduce(np.add, whole * whole) <= unit * unit))


def _whole_rows(vectors: NDArray[Any]) -> NDArray[np.int64]:
    rows = Histories(np.arange(len(vectors) + 1) * vectors.shape[1], np.zeros(0, np.int32), vectors.ravel())
    return _whole(rows, _UNIT).reshape(vectors.shape)
