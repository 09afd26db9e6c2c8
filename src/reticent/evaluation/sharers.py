"""Which reads are contributed in each period of a replay."""

import numpy as np

from reticent.data.histories import Histories
from reticent.device.events import DAY
from reticent.device.ledger import WINDOW, allowance
from reticent.device.policy import STILL_NEWS, Policy
from reticent.evaluation.timeline import Reads, Timeline
from reticent.privacy.accounting import Cost

_STRAY_DAY = 0.05  # of the busiest day's readers


class Everyone:
    """Each reader sends each period's reads at its end, with no cap."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def contributions(self, reads: Reads, epoch: int, *, is_news: bool) -> Histories:
        firsts = np.unique(self._timeline.users[reads], return_index=True)[1]
        return self._timeline.contributions(reads[firsts], np.append(reads[firsts[1:] - 1], reads[-1]) + 1)


class Devices:
    """Some readers agree, and their devices share as `Device.share_when_ready` does under the default policy."""

    def __init__(self, timeline: Timeline, daily: int, cost: Cost, rng: np.random.Generator) -> None:
        """So many agree that about `daily` of them read on a usual day."""
        self._timeline, self._days = timeline, (timeline.seconds // DAY).astype(np.int64)
        visits = (np.diff(self._days, prepend=-1) != 0) | (np.diff(timeline.users, prepend=-1) != 0)
        daily_readers = np.unique(self._days[visits], return_counts=True)[1]
        usual = daily_readers[daily_readers > _STRAY_DAY * daily_readers.max()].mean()
        readers = int(timeline.users.max()) + 1
        self._agrees = rng.random(readers) < daily / usual
        allowed, self._pause = allowance(cost, Policy.cap)
        self._agrees &= allowed != 0
        self._new_before = np.concatenate([[0], np.cumsum(timeline.is_new)])
        # Each reader's times are set far apart from the next one's, so that one search serves them all.
        times = timeline.seconds - timeline.seconds.min() + timeline.users * (np.ptp(timeline.seconds) + 2 * STILL_NEWS)
        self._still_news = np.searchsorted(times, times - STILL_NEWS)
        self._unsent = np.searchsorted(timeline.users, np.arange(readers))
        self._last_epoch = np.full(readers, -1)
        self._shared_on = np.full((readers, allowed or 1), np.iinfo(np.int32).min, np.int32)  # the latest day first
        self._window = WINDOW.days if allowed else -1

    def contributions(self, reads: Reads, epoch: int, *, is_news: bool) -> Histories:
        users = self._timeline.users[reads]
        reads = reads[self._agrees[users] & (self._last_epoch[users] != epoch)]
        users, days = self._timeline.users[reads], self._days[reads]
        starts = np.maximum(self._unsent[users], self._still_news[reads] if is_news else 0)
        enough = Policy.min_news_reads if is_news else Policy.min_reads
        is_ready = self._new_before[reads + 1] - self._new_before[starts] >= enough
        is_ready &= (days - self._shared_on[users, 0] >= self._pause) & (
            days - self._shared_on[users, -1] > self._window
        )
        users, firsts = np.unique(users[is_ready], return_index=True)
        starts, stops = starts[is_ready][firsts], reads[is_ready][firsts] + 1
        self._unsent[users], self._last_epoch[users] = stops, epoch
        self._shared_on[users] = np.column_stack([days[is_ready][firsts], self._shared_on[users, :-1]])
        return self._timeline.contributions(starts, stops)
