"""The first noisy sum of every private method on ratings: how many readers rate, how high, and how variously."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers
from reticent.data.likes import RatingScale
from reticent.models.methods.base import Floats, centred, less, means_of
from reticent.models.methods.bounded import lengths_of, vector_sums
from reticent.privacy.curator import Curator

MOMENTS_SHARE = 2

# Being there, having rated, the mean, how well the deviation is known, and that times the deviation.
_WEIGHTS = np.array([0.3, 0.4, 0.6, 0.35, 0.5])
_USUAL_MEAN, _USUAL_DEVIATION, _LEAST_DEVIATION = 0.3, 0.4, 0.1  # on a scale from −1 to 1
_SIGMAS_TO_TRUST = 3
_MEAN_PRIOR = 2


def moment_sums(ratings: Histories, scale: RatingScale) -> NDArray[np.int64]:
    half, counts = (scale.high - scale.low) / 2, ratings.lengths
    means = (means_of(ratings, scale.middle) - scale.middle) / half
    deviations = np.minimum(lengths_of(centred(ratings)) / np.sqrt(np.maximum(counts - 1, 1)) / half, 1)
    known = np.maximum(counts - 1, 0) / (counts + 2)
    return vector_sums(np.column_stack([np.ones(len(counts)), counts > 0, means, known, known * deviations]) * _WEIGHTS)


@dataclass(frozen=True)
class Moments:
    scale: RatingScale
    readers: float
    raters: float
    mean: float
    deviation: float
    """Of a reader's ratings about their own mean."""
    vary: bool
    """False if each reader plainly gives all items the same."""

    @classmethod
    def measure(cls, ratings: Readers, scale: RatingScale, curator: Curator) -> Moments:
        noisy = curator.release(ratings.total(lambda block: moment_sums(block, scale)), MOMENTS_SHARE)
        readers, raters, means, known, deviations = (noisy.values / _WEIGHTS).tolist()
        doubt, half = _SIGMAS_TO_TRUST * noisy.sigma + 1e-3, (scale.high - scale.low) / 2
        mean = float(np.clip((means + doubt * _USUAL_MEAN) / (max(raters, 0) + doubt), -1, 1))
        deviation = (deviations + doubt * _USUAL_DEVIATION) / (max(known, 0) + doubt)
        held = float(np.clip(deviation, _LEAST_DEVIATION, 1))
        is_flat = deviations + 2 * doubt < _LEAST_DEVIATION * known
        return cls(scale, max(readers, raters, 1), max(raters, 1), scale.middle + half * mean, half * held, not is_flat)

    @property
    def ends(self) -> Floats:
        return np.array([self.scale.low, self.scale.high], np.float32)

    def residuals(self, ratings: Histories, offsets: NDArray[np.floating] | None = None) -> Histories:
        """Less the mean, the items' offsets and the reader's own, in deviations, and held to two of those."""
        apart = less(ratings, self.mean + (0 if offsets is None else offsets[ratings.items]))
        own = apart.strengths - apart.spread(means_of(apart, pseudo_count=_MEAN_PRIOR))
        return replace(apart, strengths=np.clip(own / self.deviation, -2, 2))
