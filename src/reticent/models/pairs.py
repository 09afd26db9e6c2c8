"""The pair statistic: which items are liked by the same readers.

A reader with weighted history z has the pairs z·zᵀ. Much of that only repeats what the counts already say, that
popular items go with everything, and would use up the reader's bound. So z is split along the public direction m of
popularity, z = y + a·m, and the reader adds the pairs of the vector (y, a·c), where c is shorter than m:

    y_i·y_j for i < j,    y_i·a·c,    (a·c)²,

all times one factor that brings them to the bound. The diagonal is left out, since it holds no pair and would take
most of a short history's bound. `split` puts the pairs of z together again from the noisy sums.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from reticent.data.histories import Histories
from reticent.models.products import upper_products, upper_triangle
from reticent.privacy.bounds import BOUND, multipliers
from reticent.privacy.curator import Noisy

type Matrix = NDArray[np.float32]

_WEIGHT_EXPONENT = -0.3  # rarer items need more of a reader's bound to rise above the same noise
# With these lengths a reader's squared norm stays below 2⁵⁸, and rounding costs under 0.5% of their bound.
_HISTORY_LENGTH = 2**14
_DIRECTION_LENGTH = 2**9
_PAIR_CAP, _ITEM_CAP = 12.0, 6.0  # a reader of t equal items has √2/t on a pair, and √(2/t) on an item
_STUB = 170  # c, a third of the length of m


@dataclass(frozen=True, repr=False)
class PairFrame:
    """The public values that the statistic is taken against."""

    weights: NDArray[np.float64]
    direction: NDArray[np.int64]
    """m, in whole numbers."""
    usual_length: float = 1
    """No reader weighs much more on one pair, or on one item's pairs, than a reader of this many items does."""

    @classmethod
    def from_counts(cls, noisy_counts: NDArray[np.float64], weights: NDArray[np.float64] | None = None) -> PairFrame:
        weights = weights_for(noisy_counts) if weights is None else weights
        direction = noisy_counts * weights
        return cls(weights, np.rint(direction * _DIRECTION_LENGTH / np.linalg.norm(direction)).astype(np.int64))


@dataclass(frozen=True, repr=False)
class NoisyPairs:
    """The pairs of z as `centred + popular`, each cell in units of its own noise, if there is any."""

    items: NDArray[np.intp]
    weights: NDArray[np.float64]
    centred: Matrix
    """The pairs of y, whose noise is independent from cell to cell."""
    popular: Matrix
    sigma: float | NDArray[np.float64]
    """If there is one for each item, a cell has the greater of its two."""


def weights_for(noisy_counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return noisy_counts**_WEIGHT_EXPONENT


def pair_sums(histories: Histories, frame: PairFrame) -> NDArray[np.int64]:
    """The three kinds of cell, end to end. All items must be liked ones, numbered as in the frame."""
    histories = histories.where(histories.spread(histories.lengths > 1))
    m, c = frame.direction, _STUB

    weighted = frame.weights[histories.items] * histories.strengths
    norms = np.sqrt(histories.reduce(np.add, weighted * weighted))
    z = np.rint(weighted * _HISTORY_LENGTH / histories.spread(norms)).astype(np.int64)
    # From here on, everything is exact.
    a = (histories.reduce(np.add, z * m[histories.items]) + m @ m // 2) // (m @ m)
    k = np.minimum(multipliers(_squared_norms(histories, z, a, m)), _caps(histories, z, frame.usual_length))

    # Σ k·y·yᵀ = Σ k·z·zᵀ − v·mᵀ − m·(v + g·m)ᵀ with v = Σ k·a·y and g = Σ k·a², which keeps the work sparse.
    table = sparse.csr_array((z, histories.items, histories.starts), (len(histories), len(m)))
    g = k @ (a * a)
    v = (k * a) @ table - g * m
    pairs, right = upper_products(table, k), v + g * m
    for i, row in enumerate(np.split(pairs, np.arange(len(m) - 1, 0, -1).cumsum())):  # a row stays in the cache
        row -= v[i] * m[i + 1 :] + m[i] * right[i + 1 :]
    return np.concatenate([pairs, v * c, [g * c * c]])


def _caps(histories: Histories, z: NDArray[np.int64], usual_length: float) -> NDArray[np.int64]:
    """The greatest factor that each reader may have. A fake's best profile is short, or nearly all on its target."""
    first = histories.reduce(np.maximum, z)
    is_first = z == histories.spread(first)
    is_tied = histories.reduce(np.add, is_first.astype(np.int64)) > 1
    second = np.where(is_tied, first, histories.reduce(np.maximum, z * ~is_first))
    others = np.sqrt(np.maximum(histories.reduce(np.add, z * z) - first * first, 1))
    on_pair, on_item = _PAIR_CAP / usual_length / np.maximum(second, 1), _ITEM_CAP / usual_length**0.5 / others
    return np.asarray(BOUND * np.minimum(on_pair, on_item) / np.maximum(first, 1), np.int64)


def _squared_norms(
    histories: Histories, z: NDArray[np.int64], a: NDArray[np.int64], m: NDArray[np.int64]
) -> NDArray[np.int64]:
    """The pairs i < j of a vector u have squared norm ((Σu²)² − Σu⁴) / 2, so they need not be listed."""
    corner = (a * _STUB) ** 2
    # An unread item has y = −a·m. Sum as if all were unread, then correct the ones that were read.
    along = histories.spread(a) * m[histories.items]
    unread, read = along * along, (z - along) ** 2
    squares = a**2 * (m**2).sum() + histories.reduce(np.add, read - unread) + corner
    fourths = a**4 * (m**4).sum() + histories.reduce(np.add, read * read - unread * unread) + corner**2
    norms: NDArray[np.int64] = (squares**2 - fourths) // 2 + corner**2
    return norms


def split(noisy: Noisy, frame: PairFrame, items: NDArray[np.intp]) -> NoisyPairs:
    size = len(items)
    length = np.linalg.norm(frame.direction)
    m, kept = frame.direction / length, _STUB / length
    sums = noisy.values / (noisy.sigma or 1)
    cells, v, g = sums[: -size - 1], sums[-size - 1 : -1] / kept, sums[-1] / kept**2
    if noisy.sigma:
        # v corrects the counts' idea of popularity. Where it is mostly noise, trust the counts.
        v *= max(0.0, 1 - size / kept**2 / (v @ v or 1))
    half = np.outer((v + g * m / 2).astype(np.float32), m.astype(np.float32))
    popular = half + half.T
    np.fill_diagonal(popular, 0)
    return NoisyPairs(items, frame.weights, symmetric(cells, size), popular, noisy.sigma)


def symmetric(cells: NDArray[np.floating], size: int) -> Matrix:
    """The matrix with these cells above its diagonal and below, and zeros on it."""
    matrix = np.zeros((size, size), np.float32)
    matrix[upper_triangle(size)] = cells
    return matrix + matrix.T
