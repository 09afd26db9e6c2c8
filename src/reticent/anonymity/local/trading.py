"""Trades between a class and its neighbours, each of which has a slot. Slot 0 is the class; the last is a spare one.

In a hierarchy a cell narrows only once every row outside a branch has gone, so moving or swapping single rows gets
stuck. A trade sends all those rows away at once, to neighbours or to the spare slot, and then fills the gaps.
"""

import math

from reticent.anonymity.local.boxes import SIZE, box_cost, clear, growth, include
from reticent.anonymity.local.filling import fill
from reticent.anonymity.local.kernel import ZERO, Array, inner, recount, wide
from reticent.anonymity.local.shortfall import shortfall

_OPTIMISM = 1.3  # leavers may cost a little more than they save, since filling may save more


@inner
def trade(
    tree: Array, codes: Array, rules: Array, values: Array, rows: Array, slots: Array, size: int, boxes: Array,
    costs: Array, counts: Array, present: Array, leaving: Array, found: int, opens: bool, total: float,
) -> float:  # fmt: skip
    """The penalty of all slots afterwards, in place of `total`, or infinity if the trade was given up half way.

    If it `opens` a class, the leavers stay in the spare slot.
    """
    spare, leeway, givers = len(costs) - 1, costs[0] / 2, ZERO
    for place in range(found):
        slots[leaving[place]] = spare
        recount(values, wide(rows[leaving[place]]), counts, ZERO, spare)
    if found:
        saved = total - _measure(tree, codes, rows, slots, size, boxes, costs, 1 | 1 << spare)
        budget = _OPTIMISM * (saved + found * costs[spare])
        if not opens and not _rehome(
            tree, codes, rules, values, rows, slots, size, boxes, costs, counts, present, leaving, found, budget
        ):
            return math.inf
    for target in range(0, spare + 1, spare):
        budget = leeway + total - _measure(tree, codes, rows, slots, ZERO, boxes, costs, ZERO)
        givers |= fill(tree, codes, rules, values, rows, slots, size, boxes, costs, counts, present, target, budget)
        if givers < 0:
            return math.inf
    return _measure(tree, codes, rows, slots, size if givers else ZERO, boxes, costs, givers)


@inner
def _measure(
    tree: Array, codes: Array, rows: Array, slots: Array, size: int, boxes: Array, costs: Array, which: int
) -> float:
    """Make exact the boxes of the slots whose bits are set in `which`. Returns the penalty of all slots."""
    for slot in range(len(costs)):
        if which >> slot & 1:
            clear(boxes, slot)
    for at in range(size):
        if which >> slots[at] & 1:
            include(boxes, wide(slots[at]), codes, wide(rows[at]))
    total = 0.0
    for slot in range(len(costs)):
        if which >> slot & 1:
            costs[slot] = box_cost(tree, boxes, slot)
        total += boxes[slot, SIZE] * costs[slot]
    return total


@inner
def _twin(
    tree: Array, codes: Array, values: Array, rows: Array, slots: Array, size: int, boxes: Array, slot: int, row: int
) -> int:
    """A row of this slot that fits slot 0 and has the sensitive values of `row`, so that a swap changes no count."""
    for at in range(size if boxes[0, SIZE] else 0):
        if slots[at] == slot:
            differences = 0
            for column in range(values.shape[1]):
                differences += values[rows[at], column] != values[row, column]
            if differences == 0 and growth(tree, boxes, ZERO, codes, wide(rows[at]), 0.0) == 0:
                return at
    return -1


@inner
def _rehome(
    tree: Array, codes: Array, rules: Array, values: Array, rows: Array, slots: Array, size: int, boxes: Array,
    costs: Array, counts: Array, present: Array, leaving: Array, found: int, budget: float,
) -> bool:  # fmt: skip
    """Move each leaver from the spare slot to the neighbour where it costs least, unless that passes the budget."""
    spare = len(costs) - 1
    for place in range(found):
        row, best, home, best_rise, best_twin = wide(rows[leaving[place]]), budget, ZERO, 0.0, -1
        for slot in range(1, spare):
            grown = boxes[slot, SIZE] + 1
            if grown > 1 and costs[slot] < best:
                rise = growth(tree, boxes, slot, codes, row, (best - costs[slot]) / grown)
                if costs[slot] + grown * rise < best:
                    recount(values, row, counts, spare, slot)
                    fits = shortfall(rules, present, counts, slot, grown) == 0
                    recount(values, row, counts, slot, spare)
                    twin = -1 if fits else _twin(tree, codes, values, rows, slots, size, boxes, slot, row)
                    if fits or twin >= 0:
                        best, home, best_rise, best_twin = costs[slot] + grown * rise, slot, rise, twin
        if home == 0:
            return False
        recount(values, row, counts, spare, home)
        include(boxes, home, codes, row)
        slots[leaving[place]], budget = home, budget - best
        costs[home] += best_rise
        if best_twin >= 0:
            recount(values, row, counts, home, ZERO)
            include(boxes, ZERO, codes, wide(rows[best_twin]))
            boxes[home, SIZE] -= 1
            slots[best_twin], budget = 0, budget + costs[home] - costs[0]
    clear(boxes, spare)
    return True
