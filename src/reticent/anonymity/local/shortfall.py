"""How far one class is from the demands, in about the rows that it lacks. It steers the search; `measures` judges."""

import math

from reticent.anonymity.demands import SLACK
from reticent.anonymity.local import kernel as at
from reticent.anonymity.local.kernel import Array, inner

_SLACK = SLACK / 10


@inner
def shortfall(rules: Array, present: Array, counts: Array, line: int, size: int) -> float:
    """Zero if the class that is counted in this line meets every demand, or is empty."""
    if size == 0:
        return 0.0
    lacking, excess, start = max(rules[0, at.ROWS] - size, 0.0), 0.0, at.ZERO + 1
    while start <= present[0]:
        end, distinct, most, weight, entropy, distance = start, 0.0, 0.0, 0.0, 0.0, 0.0
        while end <= present[0] and present[end] < rules[present[start], at.END]:
            value = present[end]
            end += 1
            count = counts[line, value] * 1.0
            if count > 0:
                distinct += rules[value, at.IS_FILLED]
                most = max(most, count)
                weight += count * rules[value, at.WEIGHT]
                distance += max(count - size * rules[value, at.SHARE], 0.0)
                if rules[0, at.ENTROPY] > 0:
                    entropy -= count * math.log(count / size)
        if rules[0, at.T] < 1 and rules[present[start], at.IS_ORDERED]:
            distance = size * _ordered_distance(rules, present, start, end, counts, line, size)
        lacking = max(lacking, rules[0, at.VALUES] - distinct)
        excess += max(distance - size * (rules[0, at.T] + _SLACK), 0.0)
        excess += max(most - size * (rules[0, at.ALPHA] + _SLACK), 0.0)
        excess += max(size * (rules[0, at.ENTROPY] - _SLACK) - entropy, 0.0)
        excess += max(rules[0, at.MIN_WEIGHT] * (1 - _SLACK) - weight, 0.0)
        if rules[0, at.C] > 0:
            tail = size - _commonest(present, start, end, counts, line, int(rules[0, at.RANK]) - 1)
            if tail == 0 or most / tail >= rules[0, at.C]:
                excess += abs(most / rules[0, at.C] - tail) + 0.01
        start = end
    total: float = lacking + excess
    return total


@inner
def _commonest(present: Array, start: int, end: int, counts: Array, line: int, wanted: int) -> int:
    """The sum of the `wanted` highest counts."""
    total, ceiling = 0, 1 << 62
    while wanted > 0 and ceiling > 0:
        highest, ties = 0, 0
        for place in range(start, end):
            count = counts[line, present[place]]
            if highest < count < ceiling:
                highest, ties = count, 0
            ties += count == highest
        total += highest * min(ties, wanted)
        wanted, ceiling = wanted - ties, highest
    return total


@inner
def _ordered_distance(rules: Array, present: Array, start: int, end: int, counts: Array, line: int, size: int) -> float:
    first, last = int(rules[present[start], at.FIRST]), int(rules[present[start], at.END]) - 1
    area, seen, left = 0.0, 0, first
    for place in range(start, end + 1):
        right = int(present[place]) if place < end else last
        if place < end and counts[line, right] == 0:
            continue
        level, turn, above = seen / size, left, right
        if rules[right, at.CUMULATIVE] < level:
            turn = right
        elif rules[left, at.CUMULATIVE] >= level:
            above = left
        while turn < above:  # to where the table's cumulative share passes the class's
            middle = (turn + above) // 2
            turn, above = (middle + 1, above) if rules[middle, at.CUMULATIVE] < level else (turn, middle)
        area += level * (2 * turn - left - right) + rules[left, at.AREA] + rules[right, at.AREA]
        area -= 2 * rules[turn, at.AREA]
        seen, left = seen + counts[line, right], right
    return area / max(last - first, 1)
