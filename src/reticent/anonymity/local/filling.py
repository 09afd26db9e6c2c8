"""Fill one slot of the pool with rows that the others can spare."""

from reticent.anonymity.local.boxes import SIZE, growth, include
from reticent.anonymity.local.kernel import ROWS, Array, inner, recount, wide
from reticent.anonymity.local.shortfall import shortfall

_MOST_WIDENINGS = 16
_HAIR = 1e-9


@inner
def fill(
    tree: Array, codes: Array, rules: Array, values: Array, rows: Array, slots: Array, size: int, boxes: Array,
    costs: Array, counts: Array, present: Array, target: int, budget: float,
) -> int:  # fmt: skip
    """Take all rows that are cheaper here, and the cheapest that the demands call for.

    Returns the slots that gave some, as bits, or −1 if the demands cannot be met within the budget.
    """
    if boxes[target, SIZE] == 0:
        return 0
    least, givers = rules[0, ROWS], 0
    lack = shortfall(rules, present, counts, target, wide(boxes[target, SIZE]))
    for _ in range(_MOST_WIDENINGS):
        limit, cheapest = budget, -1
        for is_taking in range(2):  # first find the cheapest row, then take it and any that are no dearer
            for at in range(max(cheapest, 0), size):
                slot, row = wide(slots[at]), wide(rows[at])
                price, most = costs[target] - costs[slot], limit if lack > 0 else 0.0
                if slot == target or boxes[slot, SIZE] <= least or price >= most:
                    continue
                weight = max(boxes[target, SIZE] + 1.0, least)
                rise = growth(tree, boxes, target, codes, row, (most - price) / weight)
                price += weight * rise
                if price >= most:
                    continue
                recount(values, row, counts, slot, target)
                after = shortfall(rules, present, counts, target, boxes[target, SIZE] + 1)
                if (after < lack or after == 0) and shortfall(rules, present, counts, slot, boxes[slot, SIZE] - 1) == 0:
                    if is_taking or price < 0:
                        include(boxes, target, codes, row)
                        boxes[slot, SIZE] -= 1
                        costs[target] += rise
                        slots[at], lack, givers, budget = target, after, givers | 1 << slot, budget - price
                        limit = price - weight * rise + _HAIR if is_taking else limit
                        continue
                    limit, cheapest = price, at
                recount(values, row, counts, target, slot)
            if lack == 0:
                return givers
            if cheapest < 0:
                return -1
            limit += _HAIR
    return -1
