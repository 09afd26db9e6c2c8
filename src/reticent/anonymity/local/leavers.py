"""Which rows a trade sends out of slot 0. The first kinds of trade narrow one column each; these follow them."""

from reticent.anonymity.local.boxes import SIZE
from reticent.anonymity.local.kernel import IS_RANGED, Array, cell_cost, inner

NONE, ALL, SEED = range(3)
"""A seed is one row, from which a new class grows."""


@inner
def choose_leavers(
    tree: Array, codes: Array, rows: Array, slots: Array, size: int, boxes: Array, kind: int, chance: float,
    leaving: Array,
) -> int:  # fmt: skip
    """List their places in the pool. Returns their number, or −1 if this kind of trade has nothing to offer."""
    other, found = kind - codes.shape[1], 0
    if boxes[0, SIZE] == 0 or (other < 0 and boxes[0, 1 + 2 * kind] == boxes[0, 2 + 2 * kind]):
        return -1
    if other == NONE:
        return 0
    for at in range(size):
        if slots[at] == 0:
            leaving[found] = at
            found += 1
    if other >= SEED:
        leaving[0] = leaving[int(chance * found)]
        return 1
    if other == ALL:
        return found

    low, high = boxes[0, 1 + 2 * kind], boxes[0, 2 + 2 * kind]
    reach, anchor, votes, outside = cell_cost(tree, low, high), low, 0, 0
    if tree[low, IS_RANGED] and reach < 1:  # those near one end of the range leave
        anchor, reach = low if chance < 0.5 else high, reach * (1 - chance % 0.5)
    else:  # those outside the commonest branch, which Boyer and Moore's vote finds
        for place in range(found):
            code = codes[rows[leaving[place]], kind]
            anchor = anchor if votes else code
            votes += 1 if cell_cost(tree, min(anchor, code), max(anchor, code)) < reach else -1
    for place in range(found):
        code = codes[rows[leaving[place]], kind]
        leaving[outside] = leaving[place]
        outside += cell_cost(tree, min(anchor, code), max(anchor, code)) >= reach
    return outside
