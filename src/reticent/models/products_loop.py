"""The loop of `products`, some five times as fast as SciPy's general one."""

import numpy as np
from numpy.typing import NDArray

from reticent.compiled import compiled


@compiled
def add_products(
    cells: NDArray[np.int64],
    size: int,
    starts: NDArray[np.int64],
    items: NDArray[np.int32],
    values: NDArray[np.int64],
    factors: NDArray[np.int64],
) -> None:
    """Each reader's items must rise. Places are unsigned, which spares each lookup the test for a negative one."""
    for reader in range(len(factors)):
        for first in range(starts[reader], starts[reader + 1]):
            item, value = np.int64(items[first]), values[first] * factors[reader]
            row = item * (2 * size - item - 3) // 2 - 1
            for second in range(first + 1, starts[reader + 1]):
                cells[np.uint64(row + items[np.uint64(second)])] += value * values[np.uint64(second)]
