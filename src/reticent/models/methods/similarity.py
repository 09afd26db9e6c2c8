"""How alike two readers or two items are, compiled. One is held against all the others at once, by way of an index
from each thing that it rated or liked to the others that did, so no table of all pairs is ever made."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.compiled import vectorised

Array = NDArray[Any]
Rows = tuple[Array, Array, Array]
"""The starts, items and strengths of some `Histories`."""

# In the order of `neighbourhood.Similarity`, and then the one that association rules use.
_BASELINE, _COSINE, _ADJUSTED, _PEARSON, _JACCARD, _EUCLIDEAN, _MANHATTAN, CONFIDENCE = range(8)
_FLAT = 1e-9  # a variance below this share of the squares is only rounding


@vectorised
def _compare(measure: int, items: Array, ratings: Array, index: Rows, sums: Array, met: Array) -> int:
    """Add up what the measure needs over the entries shared with each other row. Gives how many rows were met."""
    starts, others, theirs = index
    found = 0
    for entry in range(len(items)):
        x = np.float64(ratings[entry])
        for at in range(np.uint64(starts[items[entry]]), np.uint64(starts[items[entry] + 1])):
            other, y = np.uint32(others[at]), np.float64(theirs[at])
            if sums[other, 0] == 0:
                met[found] = other
                found += 1
            sums[other, 0] += 1
            sums[other, 1] += abs(x - y) if measure == _MANHATTAN else x * y
            sums[other, 2] += x * x
            sums[other, 3] += y * y
            if measure >= _PEARSON:
                sums[other, 4] += x
                sums[other, 5] += y
    return found


@vectorised
def _of_ratings(measure: int, sums: Array, together: int) -> Any:
    """`together` is the two rows' lengths added."""
    n, xy, xx, yy, x, y = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    if measure == _JACCARD:
        return n / (together - n)
    if measure == _EUCLIDEAN:
        return 1 / (1 + np.sqrt(max(xx + yy - 2 * xy, 0) / n))
    if measure == _MANHATTAN:
        return 1 / (1 + xy / n)
    if measure == _PEARSON:
        if xx - x * x / n <= _FLAT * xx or yy - y * y / n <= _FLAT * yy:
            return 0.0
        xy, xx, yy = xy - x * y / n, xx - x * x / n, yy - y * y / n
    return xy / np.sqrt(xx * yy) if xx * yy > 0 else 0.0


@vectorised
def _keep_best(weights: Array, values: Array, held: int, weight: float, value: float) -> int:
    """Offer an entry to a heap that has its least weight first, and give its new size."""
    if held < len(weights):
        at, held = held, held + 1
        while at and weights[(at - 1) // 2] > weight:
            weights[at], values[at], at = weights[(at - 1) // 2], values[(at - 1) // 2], (at - 1) // 2
    else:
        at = 0
        while 2 * at + 1 < held:
            child = 2 * at + 1
            child += child + 1 < held and weights[child + 1] < weights[child]
            if weights[child] >= weight:
                break
            weights[at], values[at], at = weights[child], values[child], child
    weights[at], values[at] = weight, value
    return held


@vectorised
def votes(anchors: Rows, index: Rows, lengths: Array, jobs: Rows, voters: Rows, rule: Array) -> Array:
    """For each job, Σ w·vote and Σ |w| over the voters most like its anchor.

    An anchor's jobs each name a row of `voters`. `lengths` are those of the rows that the index leads to.
    """
    measure, most, shrinkage, negatives, by_shared = int(rule[0]), int(rule[1]), rule[2], rule[3] > 0, rule[4] > 0
    sums, met, alike = np.zeros((len(lengths), 6)), np.empty(len(lengths), np.uint32), np.zeros(len(lengths))
    weights, places = np.empty(min(most, len(lengths))), np.empty(min(most, len(lengths)))
    totals = np.zeros((len(jobs[1]), 2))
    for anchor in range(len(anchors[0]) - 1):
        if jobs[0][anchor] == jobs[0][anchor + 1]:
            continue
        first, last = anchors[0][anchor], anchors[0][anchor + 1]
        found = met[: _compare(measure, anchors[1][first:last], anchors[2][first:last], index, sums, met)]
        for other in found:
            shared = sums[other, 0] - 1
            alike[other] = _of_ratings(measure, sums[other], last - first + lengths[other])
            alike[other] *= shared / (shared + shrinkage) if shrinkage else 1
        for job in range(jobs[0][anchor], jobs[0][anchor + 1]):
            held, least = 0, 0.0
            for at in range(voters[0][jobs[1][job]], voters[0][jobs[1][job] + 1]):
                weight = alike[np.uint32(voters[1][at])]
                weight = abs(weight) if negatives else weight
                if weight > least:
                    held = _keep_best(weights, places, held, weight, np.float64(at))
                    least = weights[0] if held == len(weights) else 0.0
            for place in places[:held]:
                other, vote = voters[1][int(place)], voters[2][int(place)]
                totals[job, 0] += alike[other] * (vote - sums[other, 5] / sums[other, 0] if by_shared else vote)
                totals[job, 1] += abs(alike[other])
        for other in found:
            alike[other] = 0
            for column in range(6):
                sums[other, column] = 0
    return totals


@vectorised
def _of_sets(measure: int, shared: float, own: float, theirs: float, size: float) -> Any:
    """The same measures between rows of 0 and 1, each of `size` cells."""
    if measure == _JACCARD:
        return shared / (own + theirs - shared)
    if measure in (_EUCLIDEAN, _MANHATTAN):
        apart = own + theirs - 2 * shared
        return 1 / (1 + (np.sqrt(apart) if measure == _EUCLIDEAN else apart))
    if measure in (_PEARSON, _ADJUSTED):
        spread = own * theirs * (size - own) * (size - theirs)
        return (shared * size - own * theirs) / np.sqrt(spread) if spread > 0 else 0.0
    return shared / (own if measure == CONFIDENCE else np.sqrt(own * theirs))


@vectorised
def nearest(sets: Rows, index: Rows, lengths: Array, measure: int, most: int, fewest: int) -> tuple[Array, Array]:
    """For each set, the rows most like it among those that share `fewest` entries, and how like. The rest have 0."""
    shared, met = np.zeros(len(lengths), np.int32), np.empty(len(lengths) + 1, np.uint32)
    weights, others = np.zeros((len(sets[0]) - 1, most)), np.zeros((len(sets[0]) - 1, most))
    for row in range(len(weights)):
        own, found, held = sets[1][sets[0][row] : sets[0][row + 1]], 0, 0
        for item in own:
            for at in range(np.uint64(index[0][item]), np.uint64(index[0][item + 1])):
                other = met[found] = np.uint32(index[1][at])
                found += shared[other] == 0
                shared[other] += 1
        for other in met[:found]:
            weight = _of_sets(
                measure, float(shared[other]), float(len(own)), float(lengths[other]), len(index[0]) - 1.0
            )
            if shared[other] >= fewest and weight > (weights[row, 0] if held == most else 0):
                held = _keep_best(weights[row], others[row], held, weight, np.float64(other))
            shared[other] = 0
    return others.astype(np.int32), weights.astype(np.float32)
