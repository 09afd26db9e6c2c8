"""One ridge regression for each history: the step that every factor model repeats, and that a device takes once."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats
from reticent.parallel import WORKERS, ordered_map

_CELLS_PER_BLOCK = 1 << 22
_ENTRIES_WORTH_THREADS = 20_000


def in_blocks[Out](histories: Histories, work: Callable[[slice, Histories], Out], cells_each: int = 1) -> Iterator[Out]:
    """`work` on runs of histories, in order and on every core. There is at least one run."""
    count = len(histories) * cells_each // _CELLS_PER_BLOCK + 1
    if count == 1 and len(histories.items) < _ENTRIES_WORTH_THREADS:
        return iter([work(slice(0, len(histories)), histories)])
    count = -(-count // (2 * WORKERS)) * 2 * WORKERS
    by_entries = np.searchsorted(histories.starts, np.arange(count) * len(histories.items) // count)
    by_rows = np.arange(0, len(histories), max(_CELLS_PER_BLOCK // cells_each, 1))
    runs = pairwise(np.unique([*by_entries, *by_rows, len(histories)]).tolist())
    return ordered_map(lambda run: work(slice(*run), histories.between(*run)), runs)


def normal_equations(histories: Histories, table: Floats) -> tuple[Floats, Floats]:
    """For each history, Σ v·vᵀ and Σ strength·v over its items' rows v of the table."""
    from reticent.models.methods import kernels

    return kernels.normal_equations(histories.starts, histories.items, histories.strengths, table)


def regress(
    histories: Histories,
    table: NDArray[Any],
    precision: NDArray[Any],
    pull: NDArray[Any] | None = None,
    *,
    per_entry: NDArray[Any] | None = None,
) -> Floats:
    """For each history, the x that solves (precision + Σ v·vᵀ)·x = pull + Σ strength·v.

    `pull` has a row for each history. `per_entry` is added to the diagonal once for each of its items.
    """
    from reticent.models.methods.kernels import solve

    vectors, prior = np.array(table, np.float32, order="C"), precision.astype(np.float32)

    def solutions(rows: slice, block: Histories) -> Floats:
        grams, moments = normal_equations(block, vectors)
        grams += prior
        if per_entry is not None:
            np.einsum("uii->ui", grams)[...] += np.outer(block.lengths, per_entry)
        if pull is not None:
            moments += pull[rows]
        return solve(grams, moments)

    return np.concatenate(list(in_blocks(histories, solutions, prior.size)))
