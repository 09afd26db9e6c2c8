"""The compiled loops of the factor models. They check no index."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.compiled import vectorised

Array = NDArray[Any]


@vectorised
def normal_equations(starts: Array, items: Array, targets: Array, table: Array) -> tuple[Array, Array]:
    """For each row, Σ v·vᵀ and Σ target·v over its items' rows v of the table."""
    rows, rank = len(starts) - 1, table.shape[1]
    grams, moments = np.zeros((rows, rank, rank), np.float32), np.zeros((rows, rank), np.float32)
    gathered = np.empty((rank, np.max(starts[1:] - starts[:-1]) if rows else 0), np.float32)
    for row in range(rows):
        first, length = starts[row], starts[row + 1] - starts[row]
        for entry in range(length):
            vector = table[items[first + entry]]
            for a in range(rank):
                gathered[a, entry] = vector[a]
        own = targets[first : first + length]
        for a in range(rank):
            moments[row, a] = _dot(own, gathered[a])
            for b in range(a + 1):
                grams[row, a, b] = grams[row, b, a] = _dot(gathered[a, :length], gathered[b])
    return grams, moments


@vectorised
def solve(matrices: Array, vectors: Array) -> Array:
    """By Cholesky's method, for many small matrices that are positive definite."""
    rank = vectors.shape[1]
    solutions, lower, x = np.empty(vectors.shape, np.float32), np.zeros((rank, rank)), np.zeros(rank)
    for row in range(len(vectors)):
        for a in range(rank):
            for b in range(a + 1):
                rest = np.float64(matrices[row, a, b])
                for c in range(b):
                    rest -= lower[a, c] * lower[b, c]
                # The diagonal holds reciprocals. Only rounding can make the rest fall to zero.
                lower[a, b] = rest * lower[b, b] if b < a else max(rest, 1e-7 * matrices[row, a, a] + 1e-30) ** -0.5
            rest = np.float64(vectors[row, a])
            for c in range(a):
                rest -= lower[a, c] * x[c]
            x[a] = rest * lower[a, a]
        for a in range(rank - 1, -1, -1):
            solutions[row, a] = x[a] = x[a] * lower[a, a]
            for c in range(a):
                x[c] -= lower[a, c] * x[a]
    return solutions


@vectorised
def descend(starts: Array, items: Array, table: Array, base: Array, gain: float, steps: int, out: Array) -> None:
    """Move each row x of `out` by conjugate gradients towards (diag(base) + gain·Σ v·vᵀ)·x = (1 + gain)·Σ v."""
    rank, weight = table.shape[1], np.float32(gain)
    residual, direction, image = np.empty(rank, np.float32), np.empty(rank, np.float32), np.empty(rank, np.float32)
    scaled, scales = np.empty(rank, np.float32), np.float32(1) / base
    for row in range(len(starts) - 1):
        x, own = out[row], items[starts[row] : starts[row + 1]]
        for a in range(rank):
            residual[a], direction[a] = -base[a] * x[a], 0
        for item in own:
            _add(residual, np.float32(1) + weight - weight * _dot(table[item], x), table[item])
        before = np.float32(1)
        for _ in range(steps):
            for a in range(rank):
                scaled[a] = residual[a] * scales[a]
            size = _dot(residual, scaled)
            if size < 1e-16:
                break
            for a in range(rank):
                direction[a] = scaled[a] + size / before * direction[a]
                image[a] = base[a] * direction[a]
            for item in own:
                _add(image, weight * _dot(table[item], direction), table[item])
            length, before = size / _dot(direction, image), size
            _add(x, length, direction)
            _add(residual, -length, image)


@vectorised
def _dot(first: Array, second: Array) -> Any:
    """Over the length of the first."""
    total = np.float32(0)
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@vectorised
def _add(to: Array, times: Any, vector: Array) -> None:
    for place in range(len(to)):
        to[place] += times * vector[place]
