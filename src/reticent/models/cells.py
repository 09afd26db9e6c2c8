"""The split channel's statistic: a reader's history as at most m ones among public cells.

In their order, the cells are:

    2                        the census: a short history, a long one
    len(items)               one for each named item
    3 · width                three rows that all other items share, with a cell in each row by a hash of the id
    n(n − 1)/2, or n²        each pair of the first n = len(rarities) items, or each step from one to another

The servers can check only that there are at most m ones, so the noise allows for any m. The browser repeats `ones`,
which is why it takes only arithmetic that every language rounds alike, but for the logarithm of a length.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.follows import onward

MAX_CELLS = 65_000
MAX_ONES = 2048
CENSUS_CELLS = 2
DOUBLINGS = 10
"""A history of t items is called long with chance log₂ t over this."""
ROWS = 3

_PRIME = 2**32 - 5
MAX_MULTIPLIER = 2**21  # times a hash, it is still exact in a double
_MAX_RARITY = 2**31
_ONES_AT_ONCE = 2_000_000

type Roll = Callable[[bytes, str], float]
"""From a purpose and an item, or "" for the reader, to a uniform number below 1. `Dice.roll` is one."""
type _Rolls = Callable[[bytes, NDArray[np.int32] | None], NDArray[np.float64]]
"""The same for many items at once, or with `None` for each reader."""
type _Ones = tuple[NDArray[np.int64], NDArray[np.int64]]
"""For each one, its reader and its cell."""


class Meaning(NamedTuple):
    kind: Literal["short history", "long history", "item", "pair", "step"]
    items: tuple[str, ...] = ()
    """A step is from the first to the second."""

    def __repr__(self) -> str:
        return f"Meaning({self.kind!r})"


class Cells(Struct, frozen=True, forbid_unknown_fields=True):
    """The same for every device in an epoch, and all of it public or noised."""

    max_ones: int
    gain: float = 0
    """Each of a reader's t items is counted with chance gain/√t."""
    items: tuple[str, ...] = ()
    rarities: tuple[int, ...] = ()
    """For the items that are linked. Of a history with too many links, those of rarer items are likelier to be kept."""
    steps: bool = False
    """Whether links are steps from one read to the next, and not pairs."""
    width: int = 0
    multipliers: tuple[int, int, int] = (1, 1, 1)
    """Of each shared row's hash. They change between epochs, so that no two items keep colliding."""

    def __post_init__(self) -> None:
        if not (self.width >= 0 and self.length <= MAX_CELLS and 1 <= self.max_ones <= min(self.length, MAX_ONES)):
            raise ValueError(f"There may be {MAX_CELLS:,} cells, and from 1 to {MAX_ONES:,} ones among them.")
        if not len(self.rarities) <= len(self.items) == len(set(self.items)):
            raise ValueError("Items must differ, and each rarity must have its item.")
        limits = ((self.rarities, _MAX_RARITY), (self.multipliers, MAX_MULTIPLIER))
        if not (0 <= self.gain <= MAX_ONES and all(0 < each <= most for numbers, most in limits for each in numbers)):
            raise ValueError("The gain, a rarity or a multiplier is out of range.")

    def __repr__(self) -> str:
        return f"Cells({self.length:,} cells, {self.max_ones:,} ones)"

    @property
    def first_shared(self) -> int:
        return CENSUS_CELLS + len(self.items)

    @property
    def first_link(self) -> int:
        return self.first_shared + ROWS * self.width

    @property
    def length(self) -> int:
        linked = len(self.rarities)
        return self.first_link + (linked**2 if self.steps else linked * (linked - 1) // 2)

    def ones(self, liked: Iterable[str], after: Mapping[str, str], roll: Roll) -> list[int]:
        """One reader's ones, in rising order. `after` has, for some items, the one that was read just before."""
        ids = sorted(set(liked))
        numbers = {item: number for number, item in enumerate(ids)}
        before = np.array([numbers.get(after[item], -1) if item in after else -1 for item in ids], np.int32)
        items = np.arange(len(ids), dtype=np.int32)
        history = Histories(np.array([0, len(ids)]), items, np.ones(len(ids), np.float32), before)

        def rolls(purpose: bytes, items: NDArray[np.int32] | None) -> NDArray[np.float64]:
            return np.array([roll(purpose, "")] if items is None else [roll(purpose, ids[item]) for item in items])

        ones: list[int] = Encoder(self, ids).ones(history, rolls).tolist()
        return ones

    def meaning(self, cell: int, among: Iterable[str] = ()) -> Meaning:
        """A shared cell stands for many items, of which those `among` these are named."""
        if not 0 <= cell < self.length:
            raise IndexError("There is no such cell.")
        if cell < CENSUS_CELLS:
            return Meaning("long history" if cell else "short history")
        if cell < self.first_shared:
            return Meaning("item", (self.items[cell - CENSUS_CELLS],))
        if cell < self.first_link:
            ids = sorted(set(among))
            return Meaning("item", tuple(ids[item] for item in np.nonzero(self.of_items(ids) == cell)[0]))
        link = cell - self.first_link
        ends = divmod(link, len(self.rarities)) if self.steps else _nth_pair(np.array(link))
        return Meaning("step" if self.steps else "pair", tuple(self.items[end] for end in ends))

    def of_items(self, ids: Sequence[str]) -> NDArray[np.int64]:
        """A row for each item: its own cell, or its shared ones, filled up with −1."""
        own = {item: CENSUS_CELLS + place for place, item in enumerate(self.items)}
        cells = np.full((len(ids), ROWS), -1)
        cells[:, 0] = [own.get(item, -1) for item in ids]
        if self.width:
            others = np.flatnonzero(cells[:, 0] < 0)
            hashes = np.array([zlib.crc32(ids[item].encode()) for item in others.tolist()], np.int64)
            columns = np.outer(hashes, self.multipliers) % _PRIME % self.width
            cells[others] = self.first_shared + self.width * np.arange(ROWS) + columns
        return cells


class Encoder:
    """For histories of liked items that are numbered as in `ids`."""

    def __init__(self, cells: Cells, ids: Sequence[str]) -> None:
        self._cells, self._item_cells = cells, cells.of_items(ids)
        places = self._item_cells[:, 0] - CENSUS_CELLS
        self._places = np.where((places >= 0) & (places < len(cells.rarities)), places, -1)
        self._rarities = np.array(cells.rarities, np.int64)

    def sums(self, histories: Histories) -> NDArray[np.int64]:
        """How many readers set each cell, with fresh rolls for each of them."""
        sums, rng = np.zeros(self._cells.length, np.int64), np.random.default_rng()
        size = _ONES_AT_ONCE // self._cells.max_ones
        for first in range(0, len(histories), size):
            some = histories.between(first, first + size)

            def rolls(_: bytes, items: NDArray[np.int32] | None, readers: int = len(some)) -> NDArray[np.float64]:
                return rng.random(readers if items is None else len(items))

            sums += np.bincount(self.ones(some, rolls), minlength=len(sums))
        return sums

    def ones(self, histories: Histories, rolls: _Rolls) -> NDArray[np.int64]:
        """Each reader's census, counts and links, in that order, are cut off after m. A cell is set only once."""
        present = np.flatnonzero(histories.lengths)
        is_long = rolls(b"length", None)[present] * DOUBLINGS < np.log2(histories.lengths[present])
        parts = (present, is_long), self._counts(histories, rolls), self._links(histories, rolls)
        readers, cells = (np.concatenate(column) for column in zip(*parts, strict=True))
        order = np.argsort(readers, kind="stable")
        kept = order[_counting_up(np.bincount(readers)) < self._cells.max_ones]
        keys = np.sort(readers[kept] * MAX_CELLS + cells[kept])
        return np.asarray(keys[np.diff(keys, prepend=-1) > 0] % MAX_CELLS)

    def _counts(self, histories: Histories, rolls: _Rolls) -> _Ones:
        if self._cells.steps:
            histories = onward(histories, rolls(b"all", None))
        keys = rolls(b"count", histories.items)
        is_counted = keys * histories.spread(np.sqrt(histories.lengths)) < self._cells.gain
        counted = histories.where(is_counted)
        readers, order = _by_key(counted, keys[is_counted])
        cells = self._item_cells[counted.items[order]]
        return readers[np.nonzero(cells >= 0)[0]], cells[cells >= 0]

    def _links(self, histories: Histories, rolls: _Rolls) -> _Ones:
        """Linked items are put in order by roll over rarity. Pairs are then taken as `_nth_pair` lists them."""
        linked = histories.where(self._places[histories.items] >= 0)
        places = self._places[linked.items]
        readers, order = _by_key(linked, rolls(b"link", linked.items) / self._rarities[places])
        places = places[order]
        if self._cells.steps:
            sources = np.full_like(places, -1) if linked.after is None else np.append(self._places, -1)[linked.after]
            sources = sources[order]
            is_step = (sources >= 0) & (sources != places)
            return readers[is_step], self._cells.first_link + (sources * len(self._rarities) + places)[is_step]
        counts = np.minimum(linked.lengths * (linked.lengths - 1) // 2, self._cells.max_ones)
        readers = np.repeat(np.arange(len(linked)), counts)
        ends = [places[linked.starts[readers] + end] for end in _nth_pair(_counting_up(counts))]
        low, high = np.minimum(*ends), np.maximum(*ends)
        return readers, self._cells.first_link + high * (high - 1) // 2 + low


def _nth_pair(numbers: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """In the order (0, 1), (0, 2), (1, 2), (0, 3), ..."""
    high = ((1 + np.sqrt(1 + 8 * numbers)) / 2).astype(np.int64)
    return numbers - high * (high - 1) // 2, high


def _by_key(histories: Histories, keys: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """Each entry's reader, and the order that sorts each reader's entries."""
    readers = histories.spread(np.arange(len(histories)))
    return readers, np.lexsort((keys, readers))


def _counting_up(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """From 0 up to each size, end to end."""
    return np.asarray(np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes))
