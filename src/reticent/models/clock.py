"""When a log's reading took place. It decides how everyone's reads fade, so it is noised like all else."""

import time
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.sequences import with_order
from reticent.data.shards import Shards
from reticent.models.freshness import HOUR, weighted_median
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Curator

RECENT_SECONDS = _DAY = 24 * HOUR
"""About how long a time the reads of `recent` stand for."""

_DAY_SHARE, _AGE_SHARE = 15, 4
_SIGMAS_FOR_A_DAY, _SIGMAS_FOR_AN_AGE = 5.5, 4.5  # there are far more days for noise alone to pass in
_BUSY = 0.05  # of the busiest day; stray rows with late dates must not make all others old
_DAYS_KEPT = 5
_AGES = HOUR * 2.0 ** np.arange(12)  # the last stands for all that is older


def day_votes(liked: Histories, days: NDArray[np.int64], today: int) -> NDArray[np.int64]:
    """A cell for each day since 1970. Each reader has one vote, for the day of their last read."""
    last = liked.reduce(np.maximum, days)
    return np.bincount(last[(last > 0) & (last <= today)], minlength=today + 1) * BOUND


type TimedReads = tuple[Histories, NDArray[np.int64]]
"""Likes in order, and the time of each one's last read."""


def timed_reads(log: Interactions, scale: RatingScale | None) -> TimedReads:
    assert log.times is not None
    liked, rows = with_order(log, collect(log, scale).liked())
    return liked, log.times[rows]


def last_busy_day(reads: Shards[TimedReads], curator: Curator) -> int | None:
    """`None` if no day has enough readers to show through the noise."""
    today = int(time.time() // _DAY) + 1
    sums = reads.total(lambda shard: day_votes(shard[0], shard[1] // (_DAY * 1000), today))
    votes = curator.release(sums, _DAY_SHARE)
    busy = np.flatnonzero(votes.values > max(_SIGMAS_FOR_A_DAY * votes.sigma, _BUSY * votes.values.max()))
    return int(busy[-1]) if len(busy) else None


def recent(reads: TimedReads, last_day: int | None) -> Histories:
    """The reads of the last days, with strengths that halve for each day before the last. With no day, all alike."""
    liked, times = reads
    ages = np.zeros(len(times)) if last_day is None else np.clip(last_day - times / (_DAY * 1000), 0, _DAYS_KEPT)
    return replace(liked, strengths=np.exp2(-ages, dtype=np.float32)).where(ages < _DAYS_KEPT)


def age_votes(log: Interactions, published: NDArray[np.float64]) -> NDArray[np.int64]:
    """Each reader spreads one vote over how old items were when read. `published` is NaN for an undated item."""
    assert log.times is not None
    ages = log.times / 1000 - published[log.items]
    is_dated = (log.times != 0) & ~np.isnan(ages)
    users, bands = log.users[is_dated], np.searchsorted(_AGES[:-1] * 2**0.5, ages[is_dated])
    votes = np.zeros(len(_AGES), np.int64)
    np.add.at(votes, bands, BOUND // np.bincount(users)[users])
    return votes


def age_when_read(log: Shards[Interactions], published: NDArray[np.float64], curator: Curator) -> float | None:
    """The median, in seconds, if it shows through the noise."""
    votes = curator.release(log.total(lambda shard: age_votes(shard, published)), _AGE_SHARE)
    return weighted_median(_AGES, np.where(votes.values > _SIGMAS_FOR_AN_AGE * votes.sigma, votes.values, 0))
