"""An epoch's contributions as histories, a block at a time, so that memory does not grow with their number."""

import io
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories, Statistic, total_over
from reticent.privacy.obfuscation import LOWEST_LIKE

_ENTRIES_PER_BLOCK = 400_000


class Blocks(Protocol):
    """A list will do."""

    def append(self, block: bytes, /) -> None: ...
    def __iter__(self) -> Iterator[bytes]: ...


class Contributions:
    """Readers with the items that they liked. `read` gives each one's stars by item, as often as it is called."""

    def __init__(
        self, read: Callable[[], Iterable[Mapping[str, int]]], public_ids: list[str], blocks: Blocks, *, select: bool
    ) -> None:
        """Items outside `public_ids` are dropped, or with `select` are put up for private selection."""
        self._blocks, self.named = blocks, len(public_ids)
        others = {item for ratings in read() for item in ratings}.difference(public_ids) if select else ()
        self.ids = public_ids + sorted(others)  # sorted, so that the order of arrival cannot settle a tie
        for block in _numbered(iter(read()), {item: number for number, item in enumerate(self.ids)}):
            np.savez(out := io.BytesIO(), block.starts, block.items, block.strengths)
            blocks.append(out.getvalue())

    def total(self, statistic: Statistic) -> NDArray[np.int64]:
        return self.total_of_all_ratings(lambda block: statistic(block.where(block.strengths >= LOWEST_LIKE)))

    def total_of_all_ratings(self, statistic: Statistic) -> NDArray[np.int64]:
        """Here the strengths are the stars, low ones too."""
        return total_over((Histories(*np.load(io.BytesIO(block)).values()) for block in self._blocks), statistic)


def _numbered(stream: Iterator[Mapping[str, int]], numbers: Mapping[str, int]) -> Iterator[Histories]:
    is_full = True
    while is_full:
        starts, items, stars, is_full = array("q", [0]), array("i"), array("b"), False
        for ratings in stream:
            items.extend(map(numbers.get, ratings, repeat(-1)))
            stars.extend(ratings.values())
            starts.append(len(items))
            if is_full := len(items) >= _ENTRIES_PER_BLOCK:
                break
        block = Histories(np.array(starts), np.array(items), np.array(stars, np.float32))
        yield block.where(block.items >= 0)
