"""What the optional parts of a model have in common: each is a few arrays, which the file holds as they are."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray


class Part:
    """Subclasses are dataclasses with one field for each of `TYPES`."""

    TYPES: ClassVar[dict[str, str]]

    def fits(self, items: int) -> bool:
        """Whether arrays from a file are safe to rank with, in a model of this many items."""
        raise NotImplementedError

    def take(self, places: NDArray[np.intp]) -> Self:
        """For a model whose item i is this one's `places[i]`, or is new where that is −1."""
        raise NotImplementedError


def rows_at[Number: np.generic](table: NDArray[Number], places: NDArray[np.intp]) -> NDArray[Number]:
    """A place of −1 gives a row of zeros."""
    return np.pad(table, ((0, 1), (0, 0)))[places]


def inverse(places: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Where each of `size` items is among `places`, or −1. One more entry, at the end, maps −1 to itself."""
    found = np.full(size + 1, -1)
    found[places] = np.arange(len(places))
    found[-1] = -1
    return found


def span(*numbers: NDArray[np.integer]) -> int:
    """How many items it takes to hold all these numbers."""
    return max(int(each.max(initial=0)) for each in numbers) + 1
