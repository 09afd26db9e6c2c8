"""From a few accounts of a group to all of it, by classification EM.

The group is one Student's t in the space of shapes, with its own odds of each rating on each target. Everyone else is a
mixture of such t's, one for each band of length, and rates the targets as often as their length suggests.
"""

import numpy as np
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_t

from reticent.shilling.profiles import Floats, Mask, Places, Profiles
from reticent.shilling.targets import TargetTest

_ROUNDS, _BANDS, _FREEDOM = 20, 8, 6
_FINEST = 0.03
"""In deviations of the whole table. Without it, accounts of exactly one length would be infinitely dense."""
_STEPS = np.array([0.05, 0.25, 0.7499, 0.9499], np.float32)
_MOST_TARGETS, _STRAY = 50, 4


class Grower:
    def __init__(self, profiles: Profiles, points: Floats, test: TargetTest) -> None:
        self._profiles, self._points, self._test = profiles, points, test
        self._by_item = profiles.matrix(1 + np.searchsorted(_STEPS, profiles.ratings)).tocsc()

    def grow(self, seed: Places, free: Mask) -> Floats:
        """Each account's chance of belonging with the seed; 0 for those that are not `free`."""
        members = np.isin(np.arange(len(free)), seed)
        for _ in range(_ROUNDS):
            others = free & ~members
            odds = np.log(members.sum() / others.sum()) + self._on_targets(members, others)
            odds += _log_density(_core(self._points[members]), self._points, min(int(members.sum()), 5 * _FREEDOM))
            odds -= self._background(others)
            before, members = members, free & (odds > 0)
            if (members != before).sum() <= members.sum() // 200 or not 2 < members.sum() < free.sum() - 2:
                break
        return np.where(free, expit(odds), 0)

    def _background(self, others: Mask) -> Floats:
        order = self._profiles.neutral_order
        points = self._points[order[others[order]]]
        bands = np.array_split(points, np.clip(len(points) // (10 * points.shape[1]), 1, _BANDS))
        return np.asarray(logsumexp([_log_density(band, self._points) for band in bands], axis=0) - np.log(len(bands)))

    def _on_targets(self, members: Mask, others: Mask) -> Floats:
        hits, lengths = self._test.of_group(np.flatnonzero(members)), self._profiles.lengths
        odds, everyone = np.zeros(len(members)), np.arange(len(members))
        for item in hits.items[:_MOST_TARGETS]:
            outcomes = self._by_item[:, [item]].toarray().ravel().astype(int)  # 0 is not rated
            inside, outside = (np.bincount(outcomes[who], minlength=len(_STEPS) + 2) + 0.5 for who in (members, others))
            rate = -np.log1p(-outside[1:].sum() / outside.sum()) * lengths / lengths[others].mean()
            rates = -np.expm1(-rate).clip(-0.99, -1e-9)
            genuine = np.column_stack([1 - rates, np.outer(rates, outside[1:] / outside[1:].sum())])
            odds += np.log(inside[outcomes] / inside.sum() / genuine[everyone, outcomes])
        return odds


def _core(points: Floats) -> Floats:
    """Without those far from the median: a few genuine strays would widen the group, and so let in more."""
    distances = np.abs(points - np.median(points, axis=0))
    farthest = (distances / np.hypot(1.4826 * np.median(distances, axis=0), _FINEST)).max(axis=1)
    return np.asarray(points[farthest <= max(_STRAY, np.median(farthest))])


def _log_density(sample: Floats, points: Floats, freedom: int = _FREEDOM) -> Floats:
    """A small sample's correlations are shrunk towards none."""
    count, dimensions = sample.shape
    spread = np.cov(sample.T, bias=count < 2)
    spread = (count * spread + dimensions * np.diag(spread.diagonal())) / (count + dimensions)
    spread += _FINEST**2 * np.eye(dimensions)
    return np.asarray(multivariate_t.logpdf(points, sample.mean(axis=0), spread, df=freedom))
