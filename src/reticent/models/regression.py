"""From pair sums to links: a ridge regression of each item on the others, as in EASE, done on the spectrum.

With A the pair matrix scaled for popularity, regression applies the filter λ / (λ + ridge) to its eigenvalues. The
leading ones are filtered exactly and become the factors. Over the rest the filter is nearly a straight line, so what
remains of A is kept as it is, wherever it is large.
"""

import math

import numpy as np
from numpy.typing import NDArray

from reticent.models.links import Links
from reticent.models.pairs import Matrix
from reticent.models.products import upper_triangle
from reticent.models.spectrum import leading_eigenpairs

_RANK = 128
_MAX_PAIRS = 120_000
_PAIR_LEVELS = 2000

_REMAINDER_SLOPE = 0.36  # as a share of the filter's slope: much of the remainder is chance
_LINK_WEIGHT = 1.35  # against popularity
_RARITY_BONUS = 0.1


def regress(
    pairs: Matrix, counts: NDArray[np.float64], typical_length: float, noise_level: float
) -> tuple[NDArray[np.float64], Links]:
    """The items' counts, refined by their pairs, and their links. `pairs` is used up."""
    totals = pairs.sum(axis=1, dtype=np.float64)
    if not totals.any():
        return counts, Links.none()
    # A row's total is a second, independent estimate of the item's count, unless the pairs are mostly noise.
    counts = counts * np.maximum(totals * counts.sum() / totals.sum() / counts, 1e-3) ** (0.5 / (1 + noise_level**8))
    relative_counts = (counts / counts.mean()).astype(np.float32)
    # Near 1 if the typical item has a handful of readers, so that chance blurs its pairs even with no noise added.
    scarcity = 1 / (1 + (float(counts.mean()) / 4) ** 2)

    scaling = relative_counts ** -_popularity_exponent(typical_length, scarcity)
    pairs *= scaling
    pairs *= scaling[:, None]
    _remove_popularity(pairs, (totals * scaling).astype(np.float32))
    values, vectors = leading_eigenpairs(pairs, _RANK)
    values = np.maximum(values, 0)
    pairs -= (vectors * values) @ vectors.T

    ridge = _ridge(typical_length, scarcity, noise_level)
    pairs *= _REMAINDER_SLOPE / (values[-1] + ridge)
    factors = (vectors * np.sqrt(values / (values + ridge)))[:, values > 0]
    return counts, _compress(scaling, _LINK_WEIGHT * relative_counts**-_RARITY_BONUS / scaling, factors, pairs)


def _remove_popularity(pairs: Matrix, popularity: NDArray[np.float32]) -> None:
    """Project out the direction that ranking adds for itself, and make its eigenvalue the unit.

    It is usually the first eigenvector, but not where groups of readers share no items: there, that is just one group.
    """
    direction = popularity / np.linalg.norm(popularity)
    image = pairs @ direction
    eigenvalue = direction @ image
    image -= direction * eigenvalue / 2
    pairs -= np.column_stack([direction, image]) @ np.vstack([image, direction])
    pairs /= eigenvalue


def _popularity_exponent(typical_length: float, scarcity: float) -> float:
    """½ would make A a matrix of cosines. Long histories and scarce items do better with a little less."""
    return 0.54 - 0.02 * math.log2(typical_length) - 0.14 * scarcity


def _ridge(typical_length: float, scarcity: float, noise_level: float) -> float:
    """As a share of popularity's eigenvalue. It stands in for the missing diagonal, large for short histories."""
    return (0.003 + 0.46 / typical_length) * (1 + 3 * scarcity + 18 * noise_level**2)


def _compress(source: NDArray[np.float32], target: NDArray[np.float32], factors: Matrix, remainder: Matrix) -> Links:
    sizes = np.abs(remainder) * upper_triangle(len(remainder))
    step = max(float(sizes.max()) / _PAIR_LEVELS, 1e-9)
    large = sizes[sizes > step]
    floor = np.partition(large, -_MAX_PAIRS)[-_MAX_PAIRS] if len(large) > _MAX_PAIRS else step
    rows, columns = np.divmod(np.flatnonzero(sizes > floor), len(sizes))
    scale = np.abs(factors).max(axis=1, initial=1e-12) / 127
    return Links(
        source=source,
        target=target * step,
        scale=scale / step**0.5,
        factors=np.rint(factors / scale[:, None]).astype(np.int8),
        pair_starts=np.searchsorted(rows, np.arange(len(remainder) + 1)).astype(np.uint32),
        pair_items=columns.astype(np.uint16),
        pair_values=np.rint(remainder[rows, columns] / step).astype(np.int16),
    )
