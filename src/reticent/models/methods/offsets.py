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

_MOST_ITEMS = 10_000
_LEAST_SIGMAS, _LEANING = 0.1, 0.25
_LEAST_LENGTH = 0.8  # a reader whose ratings hardly differ is not scaled up beyond this
_RESPONSE = 0.95  # of a sum to an offset, after clipping and centring
_USUAL_LINE, _LINE_DOUBT = np.array([0, 0.1]), 0.12


@dataclass(frozen=True, repr=False)
class Head:
    """The items that a private method rates, by falling count."""

    items: NDArray[np.intp]
    counts: NDArray[np.float64]
    """As `item_counts` has them."""
    ratings: Readers
    """With just those items, numbered by their places."""

    @classmethod
    def of(cls, ratings: Readers, items: int, noisy: NoisyCounts, sigma: float) -> "Head":
        order, counts = ranked(noisy)
        size = int(np.count_nonzero(counts[:_MOST_ITEMS] > _LEAST_SIGMAS * sigma))
        places = places_for(order[:size], items)
        # Of two items with the same estimate, the one with more ratings matters more, so estimates lean upwards.
        counts = counts + _LEANING * (np.median(noisy.sigma) if size else 0)
        return cls(order[:size], counts[:size], Seen(ratings, lambda block: block.renumber(places)))

    def __len__(self) -> int:
        return len(self.items)

    def first(self, size: int) -> "Head":
        places = places_for(np.arange(len(self))[:size], len(self))
        return Head(self.items[:size], self.counts[:size], Seen(self.ratings, lambda block: block.renumber(places)))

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
        return np.asarray(logs - np.average(logs[:-1], weights=self.counts) if len(self) else [0.0])


def residual_sums(ratings: Histories, moments: Moments, weights: NDArray[np.float64]) -> NDArray[np.int64]:
    weighted = bounded.times(moments.residuals(ratings), weights[ratings.items])
    least = _LEAST_LENGTH * bounded.lengths_of(bounded.weights_of(ratings, weights))
    return bounded.item_sums(bounded.over(weighted, np.maximum(bounded.lengths_of(weighted), least)), len(weights))


def item_offsets(head: Head, moments: Moments, curator: Curator, share: int) -> NDArray[np.float64]:
    """On the ratings' scale, with a last entry for any other item."""
    if not len(head):
        return np.zeros(1)
    sigma = curator.sigma(share)
    weights = head.counts**0.5 / (head.counts + 1.5 * sigma) if sigma else np.ones(len(head))
    noisy = curator.release(head.ratings.total(lambda block: residual_sums(block, moments, weights)), share)
    responses = _RESPONSE * head.counts * weights / np.sqrt(np.average(weights**2, weights=head.counts))
    # Even with no noise added, few ratings give a rough mean.
    variances = sigma**2 + responses**2 * (OFFSET_SPREAD**2 + 0.1 / head.counts)
    line = np.column_stack([np.ones(len(head) + 1), head.fame(sigma)])
    expected = line[:-1] * responses[:, None]
    gram = expected.T / variances @ expected + np.eye(2) / _LINE_DOUBT**2
    slopes = np.linalg.solve(gram, expected.T / variances @ noisy.values + _USUAL_LINE / _LINE_DOUBT**2)
    own = OFFSET_SPREAD**2 * responses * (noisy.values - expected @ slopes) / variances
    return np.asarray(moments.deviation * (line @ slopes + np.append(own, 0)))
