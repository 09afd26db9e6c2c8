"""The simple statistics: how many readers there are, how much they read, and what."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.follows import faded
from reticent.privacy.bounds import BOUND, multipliers
from reticent.privacy.curator import Noisy
from reticent.privacy.selection import MAX_ITEMS_PER_READER

_COUNT_UNIT = 2**15  # with entries of 1, rounding the norm up to a whole number would waste much of the bound

# A reader's length is told in eighths of a doubling, up to 1,024 items.
_STEPS_PER_DOUBLING = 8
_MOST_STEPS = 80
_CENSUS_UNIT = BOUND * 7 // (10 * _MOST_STEPS)  # 7/10 is just below 1/√2, and there are two cells


def item_counts(histories: Histories, items: int, *, fades: bool = False, shortest: int = 1) -> NDArray[np.int64]:
    """A reader with t items adds 1/√t to each, where t is at least `shortest`. If the counts fade, a strength below 1
    scales that down."""
    counts = np.zeros(items, np.int64)
    weights = histories.spread(_COUNT_UNIT * multipliers(np.maximum(histories.lengths, shortest) * _COUNT_UNIT**2))
    np.add.at(counts, histories.items, faded(weights, histories.strengths) if fades else weights)
    return counts


@dataclass(frozen=True, repr=False)
class NoisyCounts:
    items: NDArray[np.intp]
    values: NDArray[np.float64]
    sigma: float | NDArray[np.float64]
    """One for each item, where they were counted in different numbers of epochs."""
    is_complete: bool
    """Whether these are all the items, and not just those that could be named."""

    def total_at_most(self) -> float:
        margin = 2 * np.linalg.norm(np.broadcast_to(self.sigma, self.values.shape))
        return float(max(self.values.sum(), 0) + margin) if self.is_complete else math.inf


def shortened(histories: Histories) -> Histories:
    """At most as many items for each reader as set selection allows.

    They are chosen at random, since the items' numbers follow from other readers' rows.
    """
    keep = np.ones(len(histories.items), np.bool_)
    rng = np.random.default_rng()
    for reader in np.flatnonzero(histories.lengths > MAX_ITEMS_PER_READER):
        entries = keep[histories.starts[reader] : histories.starts[reader + 1]]
        entries[:] = rng.permutation(len(entries)) < MAX_ITEMS_PER_READER
    return histories.where(keep)


def census(histories: Histories) -> NDArray[np.int64]:
    """Two cells: readers who liked anything, and the logarithm of how much."""
    lengths = histories.lengths[histories.lengths > 0]
    steps = np.minimum(np.log2(lengths) * _STEPS_PER_DOUBLING, _MOST_STEPS).round().astype(np.int64)
    return np.array([len(lengths) * _MOST_STEPS, steps.sum()], np.int64) * _CENSUS_UNIT


@dataclass(frozen=True)
class Audience:
    """What a noisy census says."""

    readers: float
    margin: float
    """Three deviations of the noise in `readers`."""
    typical_length: float
    """The geometric mean of the number of items that a reader liked."""

    @property
    def least_length(self) -> float:
        """What `typical_length` is at least, but for unusual noise."""
        doublings = _MOST_STEPS / _STEPS_PER_DOUBLING * (2 / 3) * self.margin / self.readers
        return max(self.typical_length / 2 ** min(doublings, 64), 1.0)

    @classmethod
    def from_census(cls, noisy: Noisy) -> Audience:
        presence, steps = (noisy.values * BOUND / _CENSUS_UNIT).tolist()
        readers = max(presence / _MOST_STEPS, 1.0)
        margin = 3 * noisy.sigma * BOUND / (_CENSUS_UNIT * _MOST_STEPS)
        return cls(
            readers,
            margin,
            2 ** (min(max(steps / readers, _STEPS_PER_DOUBLING), _MOST_STEPS) / _STEPS_PER_DOUBLING),
        )
