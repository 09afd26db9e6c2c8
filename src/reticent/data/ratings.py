"""From rows to histories whose strengths are the ratings themselves."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.likes import RatingScale

if TYPE_CHECKING:
    from reticent.data.interactions import Interactions

_MOST_LEVELS = 21


def on_scale(log: Interactions, scale: RatingScale | None) -> Interactions:
    """With a rating that is off the scale, as by a slip, taken for the nearer end."""
    return (
        log if scale is None or log.ratings is None else replace(log, ratings=log.ratings.clip(scale.low, scale.high))
    )


def rated(log: Interactions) -> Histories:
    """One history for each of `log.user_ids`, with items in rising order, and without the rows that have no rating.

    Of a reader's ratings of one item the latest stands. Several at the same time, or at none, give their mean.
    """
    ratings = np.full(len(log.users), np.nan, np.float32) if log.ratings is None else log.ratings
    keys = log.users.astype(np.int64) << 32 | log.items
    order = np.argsort(keys)
    order = order[~np.isnan(ratings)[order]]
    keys, ratings = keys[order], ratings[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(firsts) < len(keys):
        times = np.zeros(len(keys), np.int64) if log.times is None else log.times[order]
        stands = times == np.repeat(np.maximum.reduceat(times, firsts), np.diff(firsts, append=len(keys)))
        sums, counts = (np.add.reduceat(column, firsts, dtype=np.float64) for column in (ratings * stands, stands))
        keys, ratings = keys[firsts], (sums / counts).astype(np.float32)
    starts = np.searchsorted(keys, np.arange(len(log.user_ids) + 1, dtype=np.int64) << 32)
    return Histories(starts, keys.astype(np.int32), ratings)


def graded(seen: Histories, ratings: Histories, scale: RatingScale | None) -> Histories:
    """With each like that has a rating as strong as that is above the middle of the scale. The readers are the same."""
    if scale is None or not len(ratings.items):
        return seen
    order = np.argsort(keys := ratings.keys())
    places = order[np.searchsorted(keys, seen.keys(), sorter=order).clip(0, len(keys) - 1)]
    heights = np.clip((ratings.strengths[places] - scale.middle) / (scale.high - scale.middle), 0.01, 1)
    is_graded = (keys[places] == seen.keys()) & (seen.strengths > 0)
    return replace(seen, strengths=np.where(is_graded, heights, np.minimum(seen.strengths, 1)).astype(np.float32))


def levels_of(ratings: NDArray[np.float32]) -> NDArray[np.float32]:
    """The values that are given, or for a continuous scale some that span it."""
    levels = np.unique(ratings[~np.isnan(ratings)])
    return levels if len(levels) <= _MOST_LEVELS else np.linspace(levels[0], levels[-1], _MOST_LEVELS, dtype=np.float32)


def nearest_level(ratings: NDArray[np.float32], levels: NDArray[np.float32]) -> NDArray[np.intp]:
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, ratings)


def are_extreme(ratings: NDArray[np.float32], levels: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Within an eighth of the scale from either end: of five whole stars, 1 and 5."""
    return np.asarray(np.abs(ratings - (levels[0] + levels[-1]) / 2) >= 3 / 8 * (levels[-1] - levels[0]))
