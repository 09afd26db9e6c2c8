"""A log's reads in each reader's order, cut into periods, with what a device would hold at each of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.ids import Codes
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale
from reticent.data.sequences import SITTING
from reticent.device.events import DAY
from reticent.device.policy import Policy
from reticent.models.batch import Queries
from reticent.models.neighbours import LATEST_WEIGHTS, NOTHING
from reticent.privacy.obfuscation import LOWEST_LIKE

LONGEST_HISTORY = 100
_STRAGGLERS = 0.001  # the share of reads that may come before the first period

Reads = NDArray[np.intp]


@dataclass(frozen=True, repr=False)
class Timeline:
    """Reads are numbered by reader and then by time."""

    users: NDArray[np.int32]
    items: NDArray[np.int32]
    seconds: NDArray[np.float64]
    start: float
    """Of period 0."""
    firsts: Reads
    """For each read, its reader's first."""
    sittings: NDArray[np.intp]
    repeats: Reads
    """For each read, its reader's next of the same item, or a number past all."""
    is_new: NDArray[np.bool_]

    @classmethod
    def of(cls, log: Interactions, scale: RatingScale | None, places: Codes) -> Timeline:
        """Each row is judged alone, since a later dislike was not known at the time."""
        assert log.times is not None
        is_read = places[log.items] >= 0
        if log.weights is not None:
            is_read &= log.weights > 0
        if log.ratings is not None:
            is_read &= ~(log.ratings <= (scale.middle if scale else 0))
        rows = np.flatnonzero(is_read)
        rows = rows[np.lexsort((log.times[rows], log.users[rows]))]
        users, items, seconds = log.users[rows], places[log.items[rows]], log.times[rows] / 1000
        is_first = np.diff(users, prepend=-1) != 0
        by_item = np.argsort(keys := users.astype(np.int64) << 32 | items, kind="stable")
        again = np.flatnonzero(np.diff(keys[by_item]) == 0)
        repeats, is_new = np.full(len(rows), len(rows)), np.ones(len(rows), np.bool_)
        repeats[by_item[again]], is_new[by_item[again + 1]] = by_item[again + 1], False
        return cls(
            users,
            items,
            seconds,
            float(np.quantile(seconds, _STRAGGLERS)) if len(rows) else 0,
            np.flatnonzero(is_first)[np.cumsum(is_first) - 1],
            np.cumsum(is_first | (np.diff(seconds, prepend=0) > SITTING)),
            repeats,
            is_new,
        )

    def periods(self, length: float) -> dict[int, Reads]:
        """The reads of each period that has any, in order."""
        numbers = ((self.seconds - self.start) // length).astype(np.int64)
        reads = np.flatnonzero(numbers >= 0)
        reads = reads[np.argsort(numbers[reads], kind="stable")]
        found, starts = np.unique(numbers[reads], return_index=True)
        return dict(zip(found.tolist(), np.split(reads, starts[1:]), strict=False))

    def onward(self, reads: Reads) -> Reads:
        """Those that came soon after their reader's last, and are no reload of it. These are to be foreseen."""
        is_onward = (self.sittings[reads] == self.sittings[reads - 1]) & (self.items[reads] != self.items[reads - 1])
        return np.asarray(reads[is_onward & (reads > 0)])

    def before(self, reads: Reads) -> Queries:
        """What each reader's device held just before the read."""
        owners, earlier = self._between(np.maximum(self.firsts[reads], reads - LONGEST_HISTORY), reads)
        is_held = self.repeats[earlier] >= reads[owners]
        starts = np.searchsorted(owners[is_held], np.arange(len(reads) + 1))
        earlier = earlier[is_held]
        back = starts[1:, None] - 1 - np.arange(len(LATEST_WEIGHTS))
        last = earlier[np.maximum(back, 0)]
        is_latest = (back >= starts[:-1, None]) & (self.sittings[last] == self.sittings[reads, None])
        histories = Histories(starts, self.items[earlier], np.ones(len(earlier), np.float32))
        return Queries(histories, np.where(is_latest, self.items[last], NOTHING))

    def contributions(self, starts: Reads, stops: Reads) -> Histories:
        """One for each stretch of a reader's reads. An item is sent only the first time that it is read."""
        owners, reads = self._between(starts, stops)
        owners, reads = owners[self.is_new[reads]], reads[self.is_new[reads]]
        follows = (np.diff(owners, prepend=-1) == 0) & (np.diff(self.seconds[reads], prepend=0) <= SITTING)
        return Histories(
            np.searchsorted(owners, np.arange(len(starts) + 1)),
            self.items[reads],
            np.full(len(reads), LOWEST_LIKE, np.float32),
            np.where(follows, np.roll(self.items[reads], 1), np.int32(-1)),
        )

    def _between(self, starts: Reads, stops: Reads) -> tuple[NDArray[np.intp], Reads]:
        """The reads of each stretch that have not expired by its last, and which stretch each is of."""
        owners = np.repeat(np.arange(len(starts)), stops - starts)
        reads = np.arange(len(owners)) + (stops - np.cumsum(stops - starts))[owners]
        is_kept = self.seconds[reads] >= self.seconds[stops - 1][owners] - Policy.keep_days * DAY
        return owners[is_kept], reads[is_kept]
