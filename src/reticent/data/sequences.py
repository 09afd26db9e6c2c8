"""The order in which each reader read. Rows of the same time, or with none, keep the order of the log."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories

if TYPE_CHECKING:
    from reticent.data.interactions import Interactions

SITTING = 30 * 60
"""After a pause of more than this many seconds, one read no longer leads to the next."""


def in_order(log: Interactions, liked: Histories) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows that are reads of liked items, by reader and then by time, and each one's entry in `liked`."""
    rows = np.lexsort((log.users,) if log.times is None else (log.times, log.users))
    rows = rows if log.weights is None else rows[log.weights[rows] > 0]
    keys, known = (
        log.users[rows].astype(np.int64) << 32 | log.items[rows],
        np.append(liked.keys(), np.iinfo(np.int64).max),
    )
    entries = np.searchsorted(known, keys)
    is_liked = known[entries] == keys
    return rows[is_liked], entries[is_liked]


def continues(log: Interactions, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """For rows in order, whether each is in the same sitting as the one before."""
    is_same: NDArray[np.bool_] = np.diff(log.users[rows], prepend=-1) == 0
    return is_same if log.times is None else is_same & (np.diff(log.times[rows], prepend=0) <= SITTING * 1000)


def with_order(log: Interactions, liked: Histories) -> tuple[Histories, NDArray[np.intp]]:
    """With `after` filled in from each item's first read, and the row of its last. `liked` is as `collect` gave it."""
    rows, entries = in_order(log, liked)
    before = np.where(continues(log, rows), np.roll(log.items[rows], 1), -1)
    firsts = np.unique(entries, return_index=True)[1]
    lasts = len(rows) - 1 - np.unique(entries[::-1], return_index=True)[1]
    return replace(liked, after=before[firsts].astype(np.int32)), rows[lasts]


def last_reads(log: Interactions, liked: Histories, count: int) -> NDArray[np.intp]:
    """A row for each reader: the last `count` different items of their last sitting, newest first, or −1."""
    rows, entries = in_order(log, liked)
    sittings, users = np.cumsum(~continues(log, rows)), log.users[rows]
    lasts = np.sort(len(rows) - 1 - np.unique(entries[::-1], return_index=True)[1])
    ends = np.searchsorted(users[lasts], users[lasts], side="right") - 1
    back = ends - np.arange(len(lasts))
    is_kept = (back < count) & (sittings[lasts] == sittings[lasts[ends]])
    reads = np.full((len(liked), count), -1)
    reads[users[lasts][is_kept], back[is_kept]] = log.items[rows[lasts]][is_kept]
    return reads
