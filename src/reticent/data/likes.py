"""From rows to histories: what counts as a like, and how a reader's rows about one item merge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.errors import OptionError

if TYPE_CHECKING:
    from reticent.data.interactions import Interactions

_NEVER, _LAST = np.iinfo(np.int64).min, np.iinfo(np.int64).max
_TWO_ENDS = "--rating-scale takes the lowest rating and then the highest."


@dataclass(frozen=True)
class RatingScale:
    """A rating above the middle is a like."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise OptionError(_TWO_ENDS)

    @classmethod
    def given(cls, ends: Sequence[float] | None) -> RatingScale | None:
        try:
            return None if ends is None else cls(*map(float, ends))
        except TypeError, ValueError:
            raise OptionError(_TWO_ENDS) from None

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


USUAL_SCALES = tuple(
    RatingScale(low, high)
    for low, high in [(0, 1), (-1, 1), (0, 5), (-5, 5), (0, 10), (-10, 10), (0, 100), (-100, 100)]
)
"""Each comes before all that contain it. Ratings that fit none are amounts, such as plays, and a like if positive."""


def own_scales(log: Interactions) -> NDArray[np.intp]:
    """For each reader, the place of the first usual scale that holds their ratings; −1 if they rated nothing."""
    lowest, highest = _extremes(log)
    holds = [(scale.low <= lowest) & (highest <= scale.high) for scale in USUAL_SCALES]
    return np.where(np.isnan(lowest), -1, np.argmax([*holds, np.ones(len(lowest), np.bool_)], axis=0))


def collect(log: Interactions, scale: RatingScale | None = None) -> Histories:
    """One history for each of `log.user_ids`. What becomes of a reader's rows depends on no other reader's.

    An item's strength is the greatest weight among its rows. A dislike or a low rating makes it 0, unless a good
    rating or an event that weighs more than a view comes strictly later.
    """
    keys = log.users.astype(np.int64) << 32 | log.items
    if log.ratings is None and log.weights is None:
        keys.sort()
        keys = keys[_first_of_each(keys)]
        strengths = np.ones(len(keys), np.float32)
    else:
        order = np.argsort(keys)
        keys = keys[order]
        firsts = np.flatnonzero(_first_of_each(keys))
        keys, strengths = keys[firsts], _merged_strengths(log, scale, order, firsts)
    starts = np.searchsorted(keys, np.arange(len(log.user_ids) + 1, dtype=np.int64) << 32)
    return Histories(starts, keys.astype(np.int32), strengths)


def _merged_strengths(
    log: Interactions, scale: RatingScale | None, order: NDArray[np.intp], firsts: NDArray[np.intp]
) -> NDArray[np.float32]:
    weights = np.ones(len(order), np.float32) if log.weights is None else log.weights
    against, in_favour = weights < 0, weights > 1
    if log.ratings is not None:
        middles = _middles(log, scale)[log.users]
        against |= log.ratings <= middles
        in_favour |= (log.ratings > middles) & (weights > 0)
    times = np.int64(0) if log.times is None else log.times
    # An undated row is given the reading that makes no like of it.
    against_at = np.where(against, np.where(times == 0, _LAST, times), _NEVER)
    in_favour_at = np.where(in_favour & ~against & (times != 0), times, _NEVER)
    last_against, last_in_favour = (np.maximum.reduceat(at[order], firsts) for at in (against_at, in_favour_at))
    stands = (last_against == _NEVER) | (last_in_favour > last_against)
    return np.where(stands, np.maximum.reduceat(weights[order], firsts).clip(0, np.finfo(np.float32).max), 0)


def _middles(log: Interactions, scale: RatingScale | None) -> NDArray[np.float64]:
    """For each reader, the rating that a like must pass. One who goes off the scale is held to their own as well."""
    if scale is None:
        return np.zeros(len(log.user_ids))
    own = np.array([*(usual.middle for usual in USUAL_SCALES), scale.middle])[own_scales(log)]
    return np.where(_extremes(log)[1] > scale.high, np.maximum(own, scale.middle), scale.middle)


def _extremes(log: Interactions) -> NDArray[np.float32]:
    """Each reader's lowest and highest rating, or NaN."""
    extremes = np.full((2, len(log.user_ids)), np.nan, np.float32)
    if log.ratings is not None:
        np.fmin.at(extremes[0], log.users, log.ratings)
        np.fmax.at(extremes[1], log.users, log.ratings)
    return extremes


def _first_of_each(sorted_keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    first = np.ones(len(sorted_keys), np.bool_)
    first[1:] = sorted_keys[1:] != sorted_keys[:-1]
    return first
