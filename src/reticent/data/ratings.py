"""From rows to histories whose strengths are the ratings themselves."""

from typing import TYPE_CHECKING

import numpy as np

from reticent.data.histories import Histories

if TYPE_CHECKING:
    from reticent.data.interactions import Interactions


def rated(log: "Interactions") -> Histories:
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
