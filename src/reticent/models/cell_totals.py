"""From the noisy total of some cells to the sums that the direct channel would give. Nothing here sees a reader."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reticent.models.cell_choice import RARITY_UNIT
from reticent.models.cells import CENSUS_CELLS, DOUBLINGS, ROWS, Cells
from reticent.models.counts import Audience, NoisyCounts
from reticent.models.follows import CHANCE_VARIANCE, FollowEvidence
from reticent.models.pairs import NoisyPairs, weights_for
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Noisy
from reticent.privacy.halves import unit

_SIGMAS_TO_COLLIDE = 3.5
_SIGMAS_PER_MEDIAN = 1.4826  # of a normal's distances from its middle


class CellTotals:
    def __init__(self, cells: Cells, noisy: Noisy, ids: Sequence[str]) -> None:
        """Results are numbered as in `ids`. What was linked and is not among those is left out."""
        ones = BOUND / unit(cells.max_ones)
        self._cells, self._values, self._sigma = cells, noisy.values * ones, noisy.sigma * ones
        self._item_cells = cells.of_items(ids)
        places = self._item_cells[:, 0] - CENSUS_CELLS
        linked = np.flatnonzero((places >= 0) & (places < len(cells.rarities)))
        self._linked = linked[np.argsort(places[linked])]
        self._places = places[self._linked]

    def audience(self) -> Audience:
        short, long = self._values[:CENSUS_CELLS].tolist()
        readers = max(short + long, 1.0)
        doublings = min(max(DOUBLINGS * long / readers, 1), DOUBLINGS)
        return Audience(readers, 3 * self._sigma * math.sqrt(CENSUS_CELLS), 2**doublings)

    def counts(self) -> NoisyCounts:
        """A shared cell that stands well above an item's others is taken to hold another item too, and passed over."""
        values, sigmas = self._values[self._item_cells[:, 0]], np.full(len(self._item_cells), self._sigma)
        if (is_shared := self._item_cells[:, 1] >= 0).any():
            # The many rarely read items raise all shared cells a little, and add to their noise.
            shared = self._values[self._cells.first_shared : self._cells.first_link]
            floor = np.median(shared)
            sigma = self._sigma and max(self._sigma, _SIGMAS_PER_MEDIAN * float(np.median(np.abs(shared - floor))))
            own = self._values[self._item_cells[is_shared]] - floor
            is_clean = own <= own.min(axis=1, keepdims=True) + _SIGMAS_TO_COLLIDE * sigma
            values[is_shared], sigmas[is_shared] = own.mean(axis=1, where=is_clean), sigma / math.sqrt(ROWS)
        return NoisyCounts(np.arange(len(values)), values / self._gain(), sigmas / self._gain(), True)

    def _gain(self) -> float:
        """What the typical reader achieves. They cannot count an item twice, nor set more ones than there are."""
        cells, root = self._cells, math.sqrt(self.audience().typical_length)
        return min(cells.gain, root, cells.max_ones / (1 if cells.items else ROWS) / root)

    def pairs(self) -> NoisyPairs | None:
        if self._cells.steps or len(self._linked) < 2:
            return None
        size = len(self._cells.rarities)
        seen = np.zeros((size, size))
        seen[np.tril_indices(size, -1)] = self._values[self._cells.first_link :] / (self._sigma or 1)
        seen = (seen + seen.T)[np.ix_(self._places, self._places)]
        rates = RARITY_UNIT / np.array(self._cells.rarities)[self._places]
        weights = weights_for(rates)
        popular = _by_popularity(seen, rates * weights, is_noisy=self._sigma > 0)
        sigma = self._sigma / math.sqrt(self._cells.max_ones)
        return NoisyPairs(self._linked, weights, (seen - popular).astype(np.float32), popular.astype(np.float32), sigma)

    def follows(self, counts: NDArray[np.float64]) -> FollowEvidence | None:
        """Against these estimates of all items' counts at the time."""
        usual = np.maximum(counts[self._linked], 0)
        if not self._cells.steps or np.count_nonzero(usual) < 2:
            return None
        size = len(self._cells.rarities)
        seen = self._values[self._cells.first_link :].reshape(size, size)[np.ix_(self._places, self._places)]
        # A number of readers varies by as much as itself; scaled so, it varies as the direct channel's sums do.
        return FollowEvidence.of(Noisy(seen * CHANCE_VARIANCE, self._sigma * CHANCE_VARIANCE), self._linked, usual)


def _by_popularity(seen: NDArray[np.float64], guess: NDArray[np.float64], *, is_noisy: bool) -> NDArray[np.float64]:
    """The pairs that popularity alone would give. The rows correct the guess at it, as far as they pass their noise."""
    precisions = guess @ guess - guess**2
    scale = max(float(guess @ seen @ guess / (precisions @ guess**2)), 0)
    if scale:
        errors = seen @ guess / (scale * precisions) - guess
        noise = is_noisy * (1 / precisions).sum() / scale**2
        guess = np.maximum(guess + errors * max(0, 1 - noise / (errors @ errors or 1)), 0)
    popular = scale * np.outer(guess, guess)
    np.fill_diagonal(popular, 0)
    return popular
