"""What a server holds of each reader, where a method keeps records and not only sums."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats, transposed

MAX_CELLS = 20_000_000
"""Of a table with a value for every reader and item. A method that needs one keeps the items that fit."""


@dataclass(frozen=True, repr=False)
class Records:
    truth: Histories
    """The real ratings."""
    held: Callable[[NDArray[Any]], Floats]
    """For some items, a column with what is held of each reader, or NaN where nothing is."""

    @classmethod
    def of(cls, truth: Histories, held: Histories, items: int) -> Records:
        by_item = transposed(held, items)

        def columns(chosen: NDArray[Any]) -> Floats:
            table, raters = np.full((len(held), len(chosen)), np.nan, np.float32), by_item.readers(chosen)
            table[raters.items, raters.owners] = raters.strengths
            return table

        return cls(truth, columns)
