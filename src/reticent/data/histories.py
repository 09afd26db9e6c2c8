"""Each reader's items, with duplicates merged: the form in which every statistic and ranking sees a log."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from reticent.parallel import WORKERS, ordered_map

type Statistic = Callable[[Histories], NDArray[np.int64]]
"""Sums one bounded vector for each reader, so it may be taken over any division of the readers and added up."""

_ENTRIES_PER_BLOCK = 2_000_000


class Readers(Protocol):
    """Histories that can be summed over, whether or not they fit in memory."""

    def total(self, statistic: Statistic) -> NDArray[np.int64]: ...


@dataclass(frozen=True)
class Seen:
    """The same readers through a change that is made to each history alone."""

    readers: Readers
    through: Callable[[Histories], Histories]

    def total(self, statistic: Statistic) -> NDArray[np.int64]:
        return self.readers.total(lambda block: statistic(self.through(block)))


def total_over(blocks: Iterable[Histories], statistic: Statistic) -> NDArray[np.int64]:
    """There must be at least one block, which may be empty."""
    parts = ordered_map(statistic, blocks)
    total = next(parts)
    for part in parts:
        total += part
    return total


@dataclass(frozen=True, repr=False, eq=False)
class Histories:
    """Reader r has `items[starts[r]:starts[r + 1]]`, all different."""

    starts: NDArray[np.int64]
    items: NDArray[np.int32]
    strengths: NDArray[np.float32]
    """How much each item was liked, in any unit; 0 for one that was seen and not liked."""
    after: NDArray[np.int32] | None = None
    """Where order is known: the item that was read just before each one, in the same sitting, or −1."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def owners(self) -> NDArray[np.int32]:
        """The reader of each entry."""
        return self.spread(np.arange(len(self), dtype=np.int32))

    @property
    def arrays(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
        """For a compiled loop."""
        return self.starts, self.items, self.strengths

    def keys(self) -> NDArray[np.int64]:
        """One number for each entry, that stands for its reader and item."""
        keys: NDArray[np.int64] = self.spread(np.arange(len(self), dtype=np.int64) << 32) | self.items
        return keys

    def spread(self, per_reader: NDArray[Any]) -> NDArray[Any]:
        """Repeat each reader's value for each of their items."""
        return np.repeat(per_reader, self.lengths)

    def reduce(self, operation: np.ufunc, per_item: NDArray[Any]) -> NDArray[Any]:
        """Combine values over each reader's items. A reader with none gets zero."""
        occupied = self.lengths > 0
        combined = np.zeros(len(self), per_item.dtype)
        combined[occupied] = operation.reduceat(per_item, self.starts[:-1][occupied])
        return combined

    def where(self, keep: NDArray[np.bool_]) -> Histories:
        """The same readers, with only the marked entries."""
        if keep.all():
            return self
        kept = np.flatnonzero(keep)
        return self._entries(np.searchsorted(kept, self.starts), kept)

    def liked(self) -> Histories:
        return self.where(self.strengths > 0)

    def renumber(self, places: NDArray[np.int32]) -> Histories:
        """Item i becomes `places[i]`, or is dropped where that is negative."""
        items = places[self.items]
        after = None if self.after is None else np.append(places, np.int32(-1))[self.after]
        return replace(self, items=items, after=after).where(items >= 0)

    def numbered(self, places: NDArray[np.int32]) -> Histories:
        """As `renumber`, but nothing is dropped. So the items may no longer all differ."""
        return replace(self, items=places[self.items])

    def readers(self, chosen: NDArray[np.integer[Any]]) -> Histories:
        """The number −1 gives a reader with no items."""
        lengths = np.where(chosen < 0, 0, self.starts[chosen + 1] - self.starts[chosen])
        starts = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.repeat(self.starts[chosen] - starts[:-1], lengths) + np.arange(starts[-1])
        return self._entries(starts, entries)

    def occupied(self) -> Histories:
        """Without the readers who have no items."""
        return replace(self, starts=np.append(0, self.starts[1:][self.lengths > 0]))

    def between(self, first: int, last: int) -> Histories:
        """Readers `first` up to `last`, without copying their items."""
        starts = self.starts[first : last + 1]
        return self._entries(starts - starts[0], slice(starts[0], starts[-1]))

    def total(self, statistic: Statistic) -> NDArray[np.int64]:
        """Sum a statistic over all readers, a block at a time."""
        return total_over(self.blocks(at_least=WORKERS), statistic)

    def _entries(self, starts: NDArray[np.int64], entries: NDArray[np.intp] | slice) -> Histories:
        after = None if self.after is None else self.after[entries]
        return Histories(starts, self.items[entries], self.strengths[entries], after)

    def blocks(self, *, at_least: int) -> Iterator[Histories]:
        count = max(at_least, -(-len(self.items) // _ENTRIES_PER_BLOCK))
        cuts = np.searchsorted(self.starts, np.arange(count) * len(self.items) // count).tolist()
        return (self.between(first, last) for first, last in pairwise([*cuts, len(self)]))
