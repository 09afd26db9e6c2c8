"""How one column would cut a class, and what that promises."""

import math

from reticent.anonymity.local.kernel import IS_RANGED, LEVELS, ZERO, Array, cell_cost, inner, joining_level, sort

BANDS = 32
"""A range is cut at the edge of one of these. One more holds the values that are no number."""

_SIZE, _LOW, _HIGH, _PLACE = range(4)
_LAST_RESORT = 1e-12


@inner
def branch_out(
    tree: Array, codes: Array, order: Array, start: int, end: int, column: int, least: int, branches: Array,
    keys: Array, listed: Array,
) -> float:  # fmt: skip
    """Give each row the key of its branch, and score the cut.

    A class can be halved only so often, so the score is the penalty saved for the entropy that the cut spends.
    """
    low = high = codes[order[start], column]
    for at in range(start, end):
        keys[at] = code = codes[order[at], column]
        low, high = min(low, code), max(high, code)
    if low == high:
        return 0.0
    size, whole, is_ranged = end - start, cell_cost(tree, low, high), tree[low, IS_RANGED] > 0
    below, last_number, found = joining_level(tree, low, high) - 2, min(tree[low, LEVELS + 2], high), ZERO
    scale = BANDS / (last_number - low + 1)
    for at in range(start, end):
        code = keys[at]
        key = int(min((code - low) * scale, BANDS) if is_ranged else tree[code, below])
        if branches[key, _SIZE] == 0:
            listed[found], branches[key, _LOW], branches[key, _HIGH] = key, code, code
            found += 1
        branches[key, _SIZE] += 1
        branches[key, _LOW], branches[key, _HIGH] = min(branches[key, _LOW], code), max(branches[key, _HIGH], code)
        keys[at] = code if is_ranged else key

    best, passed = 0.0, ZERO
    if is_ranged:
        sort(listed, found)
        threshold = low
        for place in range(found - 1):
            passed += branches[listed[place], _SIZE]
            edge, beyond = branches[listed[place], _HIGH], branches[listed[place + 1], _LOW]
            gain = size * whole - passed * cell_cost(tree, low, edge) - (size - passed) * cell_cost(tree, beyond, high)
            # A cut that wastes rows leaves room for fewer classes.
            gain *= (passed // least + (size - passed) // least) / (size // least)
            gain *= 1 if least <= passed <= size - least else 1e-3
            score = _score(gain, _entropy(passed / size) + _entropy(1 - passed / size))
            if score > best:
                best, threshold = score, edge
        for at in range(start, end):
            keys[at] = keys[at] > threshold
    else:
        weakest, entropy = math.inf, 0.0
        for place in range(found):
            rows, key = branches[listed[place], _SIZE], listed[place]
            if rows >= least:
                gain = rows * (whole - cell_cost(tree, branches[key, _LOW], branches[key, _HIGH]))
                best, weakest, passed = best + gain, min(weakest, gain), passed + rows
                entropy += _entropy(rows / size)
        best -= 0.999 * weakest if 0 < size - passed < least else 0  # one branch must stay with the stragglers
        best = _score(best, entropy + _entropy(1 - passed / size))
    for place in range(found):
        branches[listed[place], _SIZE] = 0
    return best + _LAST_RESORT


@inner
def _entropy(share: float) -> float:
    return -share * math.log(share) if share > 0 else 0.0


@inner
def _score(gain: float, entropy: float) -> float:
    return gain / (entropy + 0.7)


@inner
def gather(order: Array, start: int, end: int, branches: Array, keys: Array, spare: Array, listed: Array) -> int:
    """Put the rows into `spare`, the largest branch first. Returns how many there are; `listed` gets their sizes."""
    found = ZERO
    for at in range(start, end):
        if branches[keys[at], _SIZE] == 0:
            listed[found] = keys[at]
            found += 1
        branches[keys[at], _SIZE] += 1
    for place in range(found):
        listed[place] -= branches[listed[place], _SIZE] * (1 << 32)
    sort(listed, found)
    filled = start
    for place in range(found):
        key = listed[place] & 0xFFFFFFFF
        listed[place], branches[key, _SIZE], branches[key, _PLACE] = branches[key, _SIZE], 0, filled
        filled += listed[place]
    for at in range(start, end):
        spare[branches[keys[at], _PLACE]] = order[at]
        branches[keys[at], _PLACE] += 1
    return found
