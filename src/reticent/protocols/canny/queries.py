"""What readers can be asked to sum. Each query turns the ids of a reader's likes into integers within its bounds."""

from collections.abc import Collection
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from reticent.models.cells import MAX_CELLS, Cells, Roll
from reticent.protocols.canny.bounds import Bounds

UNIT = 127
"""What a real number of 1 is sent as. The others are rounded to whole numbers."""


class Bits(Struct, frozen=True, tag=True):
    """The split channel's statistic."""

    cells: Cells

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.cells.length, 0, 1, self.cells.max_ones)

    def answer(self, liked: Collection[str], roll: Roll) -> list[int]:
        ones = set(self.cells.ones(liked, {}, roll))
        return [int(cell in ones) for cell in range(self.cells.length)]


class Projection(Struct, frozen=True, tag=True):
    """One step of Canny's SVD: p·(pᵀ·A), for a reader's likes p at a length of 1, and a basis A."""

    items: tuple[str, ...]
    basis: list[list[Annotated[float, Meta(ge=-2, le=2)]]]
    """A row for each item."""

    def __post_init__(self) -> None:
        if len(self.basis) != len(self.items) or len(set(map(len, self.basis))) != 1:
            raise ValueError("The basis must have a row for each item, all of one length.")
        if not 0 < self.bounds.length <= MAX_CELLS:
            raise ValueError(f"There may be from 1 to {MAX_CELLS:,} cells.")

    @property
    def bounds(self) -> Bounds:
        return Bounds(len(self.items) * len(self.basis[0]), -UNIT, UNIT, UNIT**2)

    def answer(self, liked: Collection[str], roll: Roll) -> list[int]:
        likes = np.array([item in liked for item in self.items], np.float64)
        exact = np.outer(likes, likes @ self.basis).ravel() / max(likes.sum(), 1)
        exact *= UNIT / max(float(np.linalg.norm(exact)), 1)
        nearest = np.rint(exact)
        values: list[int] = (nearest if nearest @ nearest <= UNIT**2 else np.trunc(exact)).astype(int).tolist()
        return values


type Query = Bits | Projection
