"""What liking one item adds to the score of another, in the compact form that the model file holds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_LEARNED_ITEMS = 5000
MAX_RANK = 256


@dataclass(frozen=True, repr=False, eq=False)
class Links:
    """link(i, j) = source[i] · target[j] · (scale[i] · scale[j] · factors[i]·factors[j] + pair(i, j))

    The factors hold broad tastes. `pair` is symmetric, holds ties between particular items, and is mostly zero: item i
    lists its partners j > i, and their values, from `pair_starts[i]` up to `pair_starts[i + 1]`.
    """

    source: NDArray[np.float32]
    target: NDArray[np.float32]
    scale: NDArray[np.float32]
    factors: NDArray[np.int8]
    pair_starts: NDArray[np.uint32]
    pair_items: NDArray[np.uint16]
    pair_values: NDArray[np.int16]

    def __len__(self) -> int:
        return len(self.source)

    @classmethod
    def none(cls) -> Links:
        nothing = np.zeros(0, np.float32)
        factors, starts = np.zeros((0, 0), np.int8), np.zeros(1, np.uint32)
        return cls(nothing, nothing, nothing, factors, starts, np.zeros(0, np.uint16), np.zeros(0, np.int16))

    def among(self, kept: NDArray[np.bool_]) -> Links:
        """The links between just the marked items, which keep their order."""
        stays = np.repeat(kept, np.diff(self.pair_starts)) & kept[self.pair_items]
        stayed = np.concatenate([[0], np.cumsum(stays)])[self.pair_starts]
        return Links(
            self.source[kept],
            self.target[kept],
            self.scale[kept],
            self.factors[kept],
            stayed[np.append(kept, True)].astype(np.uint32),
            (np.cumsum(kept) - 1)[self.pair_items[stays]].astype(np.uint16),
            self.pair_values[stays],
        )

    def dense(self) -> NDArray[np.float32]:
        factors = self.factors * self.scale[:, None]
        links: NDArray[np.float32] = factors @ factors.T.copy()  # NumPy's path for A·Aᵀ is the slower one here
        owners = np.repeat(np.arange(len(self)), np.diff(self.pair_starts))
        links[owners, self.pair_items] += self.pair_values
        links[self.pair_items, owners] += self.pair_values
        links *= self.source[:, None]
        links *= self.target
        return links
