"""How much better or worse than the rest each item is rated, from one noisy sum.

A reader's residuals are weighted towards the rarer of the items that can show through the noise, and scaled to the
bound. An item's sum is then about its offset times its weight and its count. Popular items tend to be rated higher, so
each estimate is drawn towards a line in the logarithm of the count, as far as the noise hides it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers, Seen
from reticent.models.counts import NoisyCounts
from reticent.models.methods import bounded
from reticent.models.methods.moments import Moments
from reticent.models.recipes import places_for
from reticent.models.sums import ranked
from reticent.privacy.curator import Curator

OFFSET_SPREAD = 0.4
"""Of items about the line, in deviations."""
READER_OFFSET = 0.45
"""The loading that stands for a reader's own offset."""

RESPONSE_SHARE = 2

_MOST_ITEMS = 10_000
_LEAST_SIGMAS, _LEANING = 0.1, 0.25
_LEAST_LENGTH = 0.8  # a reader whose ratings hardly differ is not scaled up beyond this
_USUAL_FACTOR = 1.5
_LEAST_FAME = -1.5  # an unknown item may be obscure, or only new
_RESPONSE = 1.05  # of a sum to an offset, after clipping and centring
USUAL_SLOPE, _LINE_DOUBT = 0.1, 0.12


@dataclass(frozen=True, repr=False)
class Head:
    """The items that a private method rates, by falling count."""

    items: NDArray[np.intp]
    counts: NDArray[np.float64]
    """As `item_counts` has them."""
    everything: Readers
    """With those items numbered by their places, and any other by a number after the last."""

    @classmethod
    def of(cls, ratings: Readers, items: int, noisy: NoisyCounts, sigma: float) -> Head:
        order, counts = ranked(noisy)
        size = int(np.count_nonzero(counts[:_MOST_ITEMS] > _LEAST_SIGMAS * sigma))
        places = places_for(order[:size], items)
        # Of two items with the same estimate, the one with more ratings matters more, so estimates lean upwards.
        counts = counts + _LEANING * (np.median(noisy.sigma) if size else 0)
        places[places < 0] = size
        return cls(order[:size], counts[:size], Seen(ratings, lambda block: block.numbered(places)))

    def __len__(self) -> int:
        return len(self.items)

    def first(self, size: int) -> Head:
        return Head(self.items[:size], self.counts[:size], self.everything)

    @property
    def ratings(self) -> Readers:
        """Of just these items."""
        return Seen(self.everything, lambda block: block.where(block.items < len(self)))

    def residuals(self, moments: Moments, offsets: NDArray[np.float64] | None = None) -> Readers:
        """Likewise, though a reader's own offset is taken from all that they rated."""
        return Seen(self.everything, lambda block: moments.residuals(block, offsets).where(block.items < len(self)))

    def responses(self, weights: NDArray[np.float64], curator: Curator) -> NDArray[np.float64]:
        """For each item, the sum of its weights once each reader's have a length of 1. That goes as its weight and its
        count, by a factor which depends on how much of their histories these items are, and takes one cell to learn."""
        guess = self.counts * weights / np.sqrt(np.average(weights**2, weights=self.counts))
        length = float(np.linalg.norm(guess))

        def along(block: Histories) -> NDArray[np.int64]:
            shares = bounded.unit_length(bounded.weights_of(block, weights))
            return bounded.vector_sums(block.reduce(np.add, shares.strengths * guess[block.items] / length)[:, None])

        noisy = curator.release(self.ratings.total(along), RESPONSE_SHARE)
        factor = (noisy.values[0] * length + _USUAL_FACTOR * noisy.sigma**2) / (length**2 + noisy.sigma**2)
        return np.asarray(guess * max(factor, 0.5))

    @property
    def typical_count(self) -> float:
        """That of the item which the middle rating is about."""
        return float(self.counts[np.searchsorted(self.counts.cumsum(), self.counts.sum() / 2)]) if len(self) else 0

    def fame(self, sigma: float) -> NDArray[np.float64]:
        """The logarithm of each count, about its mean over ratings. A last entry is for any other item."""
        logs = np.log(
            np.append(self.counts, self.counts[-1] / 3 if len(self) else 0)
            + max(0.4 * sigma, 0.05 * self.typical_count, 1e-9)
        )
        logs -= np.average(logs[:-1], weights=self.counts) if len(self) else logs
        logs[-1] = max(logs[-1], _LEAST_FAME)
        return np.asarray(logs)


def residual_sums(ratings: Histories, weights: NDArray[np.float64]) -> NDArray[np.int64]:
    weighted = bounded.times(ratings, weights[ratings.items])
    least = _LEAST_LENGTH * bounded.lengths_of(bounded.weights_of(ratings, weights))
    return bounded.item_sums(bounded.over(weighted, np.maximum(bounded.lengths_of(weighted), least)), len(weights))


def item_offsets(head: Head, moments: Moments, curator: Curator, share: int) -> NDArray[np.float64]:
    """On the ratings' scale, with a last entry for any other item."""
    if not len(head):
        return np.zeros(1)
    sigma = curator.sigma(share := share - RESPONSE_SHARE)
    weights = head.counts**0.5 / (head.counts + 1.5 * sigma) if sigma else np.ones(len(head))
    noisy = curator.release(head.residuals(moments).total(lambda block: residual_sums(block, weights)), share)
    responses = _RESPONSE * head.responses(weights, curator)
    # Even with no noise added, few ratings give a rough mean.
    variances = sigma**2 + responses**2 * (OFFSET_SPREAD**2 + 0.1 / head.counts)
    line = np.column_stack([np.ones(len(head) + 1), head.fame(sigma)])
    expected = line[:-1] * responses[:, None]
    gram = expected.T / variances @ expected + np.eye(2) / _LINE_DOUBT**2
    slopes = np.linalg.solve(gram, expected.T / variances @ noisy.values + np.array([0, USUAL_SLOPE]) / _LINE_DOUBT**2)
    own = OFFSET_SPREAD**2 * responses * (noisy.values - expected @ slopes) / variances
    return np.asarray(moments.deviation * (line @ slopes + np.append(own, 0)))
