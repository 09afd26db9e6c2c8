"""What the compiled search shares: the columns and demands as plain arrays, and the cost of a cell."""

import math
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from reticent.anonymity.demands import SLACK, Demands
from reticent.anonymity.domains import Domain
from reticent.anonymity.measures import Sensitive
from reticent.compiled import compiled
from reticent.data.people import Floats

type Array = NDArray[Any]

# The first row of the rules holds the demands. Each later row describes one sensitive value.
ROWS, VALUES, ENTROPY, RANK, C, T, ALPHA, MIN_WEIGHT = range(8)
SHARE, CUMULATIVE, AREA, WEIGHT, IS_FILLED, FIRST, END, IS_ORDERED = range(8)
# A leaf's row of the tree: its place on a line, whether it is written as a range, then two numbers for each level.
POSITION, IS_RANGED, LEVELS = range(3)

# Numba compiles a function again for each width of integer that it is given, and for each constant.
wide = cast(Callable[[Any], int], np.int64)
ZERO = wide(0)

_SOURCES = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
_EDITION = zlib.crc32(_SOURCES + repr(SLACK).encode())


def entry[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """Callers allocate all arrays. Without counting references, it compiles and runs about twice as fast.

    Numba's cache goes by a function's name and its own file alone, so the name is made to follow all that it may call.
    """
    function.__qualname__ += f"_{_EDITION:08x}"
    return compiled(function, _nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """An `entry` that Python never calls."""
    return entry(function, no_cpython_wrapper=True)


def pack_domains(domains: Sequence[Domain]) -> tuple[Floats, Array]:
    """One tree for all columns, with each node's last leaf and cost; and each row's leaves in it."""
    height = max(domain.top + 1 if domain.positions is None else 3 for domain in domains)
    trees, codes, start = [], [], 0
    for domain in domains:
        leaves = np.arange(len(domain.column.values))
        last, shares, positions = domain.last, domain.shares, domain.positions
        if positions is not None:
            numbers = np.maximum(leaves, np.count_nonzero(positions <= 1) - 1)
            last, shares = np.array([leaves, numbers, last[-1]]), np.ones((3, len(leaves)))
        levels = np.minimum(np.arange(height), len(last) - 1)
        tree = np.empty((len(leaves), LEVELS + 2 * height))
        tree[:, POSITION], tree[:, IS_RANGED] = leaves if positions is None else positions, positions is not None
        tree[:, LEVELS::2], tree[:, LEVELS + 1 :: 2] = start + last[levels].T, shares[levels].T
        trees.append(tree)
        codes.append(domain.codes + start)
        start += len(leaves)
    return np.concatenate(trees), np.stack(codes, axis=1, dtype=np.int32)


def pack_demands(sensitives: Sequence[Sensitive], demands: Demands, rows: int) -> tuple[Floats, Array]:
    """The rules, and each row's sensitive values as rows of them."""
    entropy = math.log(demands.l or 1) if demands.diversity == "entropy" else 0
    t, alpha = (1 if limit is None else limit for limit in (demands.t, demands.alpha))
    limits = demands.least_rows, demands.least_values, entropy, demands.l, demands.c, t, alpha, demands.min_weight
    sensitives = sensitives if demands.on_values() else []
    rules, values, start = [np.array([[limit or 0 for limit in limits]], np.float64)], [], 1
    for sensitive in sensitives:
        cumulative, end = np.cumsum(sensitive.shares), start + len(sensitive.shares)
        weights = 0 if sensitive.weights is None else sensitive.weights
        facts = cumulative, np.cumsum(cumulative) - cumulative, weights, sensitive.is_known, start, end
        rules.append(np.stack(np.broadcast_arrays(sensitive.shares, *facts, sensitive.is_ordered), axis=1))
        values.append(sensitive.column.codes + start)
        start = end
    return np.concatenate(rules), np.array(values, np.int32).reshape(len(values), rows).T.copy()


@inner
def joining_level(tree: Array, low: int, high: int) -> int:
    level = wide(LEVELS)
    while tree[low, level] < high:
        level += 2
    return level


@inner
def cell_cost(tree: Array, low: int, high: int) -> float:
    if low == high:
        return 0.0
    spread: float = tree[high, POSITION] - tree[low, POSITION]
    share: float = tree[low, joining_level(tree, low, high) + 1]
    return spread if spread < share else share


@inner
def sort(numbers: Array, count: int) -> None:
    """Shell's sort, which needs no memory and compiles in a fraction of the time of NumPy's."""
    gap = count
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for at in range(gap, count):
            number, place = numbers[at], at
            while place >= gap and numbers[place - gap] > number:
                numbers[place] = numbers[place - gap]
                place -= gap
            numbers[place] = number


@inner
def count_values(values: Array, rows: Array, start: int, end: int, counts: Array, present: Array) -> None:
    """Forget the values in `present`, whose first number says how many follow, and list those of these rows.

    The last line of `counts` then has their counts, and the other lines are zero.
    """
    for at in range(1, present[0] + 1):
        for line in range(len(counts)):
            counts[line, present[at]] = 0
    found = ZERO
    for at in range(start, end):
        for column in range(values.shape[1]):
            value = values[rows[at], column]
            if counts[-1, value] == 0:
                found += 1
                present[found] = value
            counts[-1, value] += 1
    present[0] = 0
    sort(present, found + 1)
    present[0] = found


@inner
def recount(values: Array, row: int, counts: Array, source: int, target: int) -> None:
    for column in range(values.shape[1]):
        counts[source, values[row, column]] -= 1
        counts[target, values[row, column]] += 1
