"""Co-visitation: which item is read straight after which.

An article's readership comes and goes within hours, while what leads to it stays much the same. So what is learned is
the lift: how much more often j follows i than their popularity at the time would have it. Lifts are gathered over many
epochs, and multiply the latest trend.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.parts import Part, inverse, span
from reticent.privacy.bounds import multipliers
from reticent.privacy.curator import Noisy

MAX_FOLLOWED = 400
LIFT_STEP = 1 / 8
CHANCE_VARIANCE = 0.7  # of a cell's sum, for each unit of it: readers add a little under 1 each

_WEIGHT_EXPONENT = -0.4  # as for pairs, rarer items need more of the bound
_THEMES = 6
_RIDGE = 2  # on each item's themes, and on how often it is followed at all
_GIVE_ALL = 0.15
_LIFT_DEVIATION = 1.1  # how far from 0 a lift is expected to lie, before anything is seen of it


@dataclass(frozen=True, repr=False, eq=False)
class Follows(Part):
    """After `items[a]`, `items[b]` is 1 + `lifts[a, b]`/8 times as likely as its popularity alone would make it."""

    TYPES: ClassVar = {"items": "<u4", "lifts": "i1"}
    items: NDArray[np.uint32]
    lifts: NDArray[np.int8]

    def fits(self, items: int) -> bool:
        size = self.items.size
        is_square = self.items.ndim == 1 and self.lifts.shape == (size, size)
        return is_square and size <= MAX_FOLLOWED and bool((self.items < items).all())

    def take(self, places: NDArray[np.intp]) -> Self:
        items = inverse(places, span(places, self.items))[self.items]
        return type(self)(items[items >= 0].astype(np.uint32), self.lifts[np.ix_(items >= 0, items >= 0)])


def onward(histories: Histories, rolls: NDArray[np.float64] | None = None) -> Histories:
    """What each reader went on to from another item, which tells more of what to suggest than where they came in.

    A reader who went on to nothing gives everything. So do a few at random, or the ways in would never be counted.
    """
    if histories.after is None:
        return histories
    follows = histories.after >= 0
    rolls = np.random.default_rng().random(len(histories)) if rolls is None else rolls
    gives_all = ~histories.reduce(np.logical_or, follows) | (rolls < _GIVE_ALL)
    return histories.where(follows | histories.spread(gives_all))


def follow_weights(counts: NDArray[np.float64]) -> NDArray[np.int64]:
    """From noisy counts, as whole numbers up to 255."""
    return np.asarray(np.ceil(255 * (counts / counts.min()) ** _WEIGHT_EXPONENT), np.int64)


def follow_sums(histories: Histories, weights: NDArray[np.int64], *, fades: bool = False) -> NDArray[np.int64]:
    """A cell for each ordered pair of items. A reader's items all differ, so each of their steps has its own cell.

    If the sums fade, a strength below 1 scales the step down.
    """
    sums = np.zeros(len(weights) ** 2, np.int64)
    if histories.after is not None:
        steps = histories.where((histories.after >= 0) & (histories.after != histories.items))
        assert steps.after is not None
        values = weights[steps.after] * weights[steps.items]
        values *= steps.spread(multipliers(steps.reduce(np.add, values * values)))
        np.add.at(sums, steps.after * len(weights) + steps.items, faded(values, steps.strengths) if fades else values)
    return sums


def faded(values: NDArray[np.int64], strengths: NDArray[np.float32]) -> NDArray[np.int64]:
    """In whole numbers, and never more than before."""
    return values * (np.clip(strengths, 0, 1) * 1024).astype(np.int64) >> 10


@dataclass(frozen=True, repr=False)
class FollowEvidence:
    """For each cell, Σ w·(observed − expected) and Σ w·expected over the epochs, with w = expected / variance."""

    items: NDArray[np.intp]
    surprise: NDArray[np.float32]
    precision: NDArray[np.float32]

    @classmethod
    def none(cls) -> FollowEvidence:
        return cls(np.zeros(0, np.intp), *np.zeros((2, 0, 0), np.float32))

    @classmethod
    def of(cls, noisy: Noisy, items: NDArray[np.intp], usual: NDArray[np.float64]) -> FollowEvidence:
        """`usual` is each item's count, times the weight that it has in the sums."""
        observed, expected = noisy.values.reshape(len(items), len(items)), np.outer(usual, usual)
        np.fill_diagonal(expected, 0)
        expected *= max(float(np.vdot(observed, expected)), 0) / np.vdot(expected, expected)
        weights = expected / (noisy.sigma**2 + CHANCE_VARIANCE * expected + 1e-9)
        return cls(items, *np.array([weights * (observed - expected), weights * expected], np.float32))

    def take(self, places: NDArray[np.intp]) -> FollowEvidence:
        """A place of −1 gives an item of which nothing is known."""
        cells = (np.pad(table, (0, 1))[np.ix_(places, places)] for table in (self.surprise, self.precision))
        return FollowEvidence(np.append(self.items, -1)[places], *cells)

    def plus(self, later: FollowEvidence, ageing: float) -> FollowEvidence:
        items = np.union1d(self.items, later.items)
        old, new = (each.take(inverse(each.items, span(items))[items]) for each in (self, later))
        return FollowEvidence(items, ageing * old.surprise + new.surprise, ageing * old.precision + new.precision)

    def finished(self) -> Follows:
        surprise, precision = self.surprise.astype(np.float64), self.precision.astype(np.float64)
        # An item that many come in by is followed more often than it is gone on to, whatever follows it.
        rows = np.maximum(1 + surprise.sum(axis=1) / (precision.sum(axis=1) + _RIDGE), 0.3)[:, None]
        surprise, precision = surprise - (rows - 1) * precision, precision * rows
        usual = _by_theme(surprise + surprise.T, precision + precision.T) if len(surprise) > _THEMES else 0
        lifts = usual + (surprise - usual * precision) / (precision + _LIFT_DEVIATION**-2)
        return Follows(self.items.astype(np.uint32), np.rint(np.clip(lifts / LIFT_STEP, -8, 127)).astype(np.int8))


def _by_theme(surprise: NDArray[np.float64], precision: NDArray[np.float64]) -> NDArray[np.float64]:
    """What a few themes explain of the lifts, by alternating least squares. It stands in where little is seen."""
    scales = np.sqrt(precision.sum(axis=1) + _RIDGE)
    values, vectors = np.linalg.eigh(surprise / np.outer(scales, scales))
    themes = vectors[:, -_THEMES:] * np.sqrt(np.maximum(values[-_THEMES:], 0) * precision.sum()) / scales[:, None] / 2
    for _ in range(6):
        grams = np.tensordot(precision, themes[:, :, None] * themes[:, None], 1) + _RIDGE * np.eye(_THEMES)
        themes = (themes + np.linalg.solve(grams, (surprise @ themes)[..., None])[..., 0]) / 2
    return np.asarray(themes @ themes.T)
