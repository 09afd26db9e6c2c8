"""Which reads are contributed in each period of a replay."""

import numpy as np

from reticent.data.histories import Histories
from reticent.device.events import DAY
from reticent.device.ledger import WINDOW, allowance
from reticent.device.policy import Policy
from reticent.evaluation.timeline import Reads, Timeline
from reticent.privacy.accounting import Cost

_STRAY_DAY = 0.05  # of the busiest day's readers


class Everyone:
    """Each reader sends each period's reads at its end, with no cap."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def contributions(self, reads: Reads, epoch: int) -> Histories:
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
        self._unsent = np.searchsorted(timeline.users, np.arange(readers))
        self._last_epoch = np.full(readers, -1)
        self._shared_on = np.full((readers, allowed or 1), np.iinfo(np.int32).min, np.int32)  # the latest day first
        self._window = WINDOW.days if allowed else -1

    def contributions(self, reads: Reads, epoch: int) -> Histories:
        users = self._timeline.users[reads]
        reads = reads[self._agrees[users] & (self._last_epoch[users] != epoch)]
        users, days = self._timeline.users[reads], self._days[reads]
        is_ready = self._new_before[reads + 1] - self._new_before[self._unsent[users]] >= Policy.min_reads
        is_ready &= (days - self._shared_on[users, 0] >= self._pause) & (
            days - self._shared_on[users, -1] > self._window
        )
        users, firsts = np.unique(users[is_ready], return_index=True)
        starts, stops = self._unsent[users], reads[is_ready][firsts] + 1
        self._unsent[users], self._last_epoch[users] = stops, epoch
        self._shared_on[users] = np.column_stack([days[is_ready][firsts], self._shared_on[users, :-1]])
        return self._timeline.contributions(starts, stops)
