"""An epoch's contributions as histories, a block at a time, so that memory does not grow with their number."""

import io
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories, Statistic, total_over
from reticent.privacy.obfuscation import LOWEST_LIKE

_ENTRIES_PER_BLOCK = 400_000

type Reading = tuple[Mapping[str, int], Mapping[str, str]]
"""One reader's stars by item, and for some of the items the one that was read just before."""


class Store(Protocol):
    """A list will do."""

    def append(self, block: bytes, /) -> None: ...
    def __iter__(self) -> Iterator[bytes]: ...


@dataclass(frozen=True, repr=False)
class Contributions:
    """Readers with the items that they liked."""

    ids: list[str]
    named: int
    """How many of the first ids are public. The others are up for private selection."""
    blocks: Callable[[], Iterable[Histories]]
    """Their strengths are stars."""
    lowest: int = LOWEST_LIKE
    screen: Callable[[Histories], Histories] | None = None
    """Leaves just the readers whose pairs may count."""

    @classmethod
    def gather(
        cls, read: Callable[[], Iterable[Reading]], public_ids: list[str], store: Store, *, select: bool
    ) -> Contributions:
        """`read` may be called twice. Items outside `public_ids` are dropped, unless `select`."""
        others = {item for ratings, _ in read() for item in ratings}.difference(public_ids) if select else ()
        ids = public_ids + sorted(others)  # sorted, so that the order of arrival cannot settle a tie
        for block in _numbered(iter(read()), {item: number for number, item in enumerate(ids)}):
            np.savez(out := io.BytesIO(), *vars(block).values())
            store.append(out.getvalue())
        return cls(ids, len(public_ids), lambda: (Histories(*np.load(io.BytesIO(block)).values()) for block in store))

    def total(self, statistic: Statistic) -> NDArray[np.int64]:
        return total_over(self.blocks(), lambda block: statistic(block.where(block.strengths >= self.lowest)))

    def with_low_stars(self) -> Contributions:
        return replace(self, lowest=0)


def _numbered(stream: Iterator[Reading], numbers: Mapping[str, int]) -> Iterator[Histories]:
    is_full = True
    while is_full:
        starts, items, stars, before, is_full = array("q", [0]), array("i"), array("b"), array("i"), False
        for ratings, after in stream:
            items.extend(map(numbers.get, ratings, repeat(-1)))
            stars.extend(ratings.values())
            # Whether an id outside the reader's own ratings has a number can depend on what others sent.
            sources = (source if (source := after.get(item, "")) in ratings else "" for item in ratings)
            before.extend(map(numbers.get, sources, repeat(-1)) if after else repeat(-1, len(ratings)))
            starts.append(len(items))
            if is_full := len(items) >= _ENTRIES_PER_BLOCK:
                break
        block = Histories(np.array(starts), np.array(items), np.array(stars, np.float32), np.array(before))
        yield block.where(block.items >= 0)
