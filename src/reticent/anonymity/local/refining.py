"""Improve a block of classes: each in turn tries a few trades with its nearest neighbours, and keeps those that pay."""

import numpy as np

from reticent.anonymity.local.boxes import SIZE, box_cost, clear, include
from reticent.anonymity.local.kernel import ROWS, ZERO, Array, cell_cost, count_values, entry, inner, recount, wide
from reticent.anonymity.local.leavers import SEED, choose_leavers
from reticent.anonymity.local.trading import trade

_NEIGHBOURS = 10
_MOST_SEEDS, _MOST_OPENINGS = 3, 8  # at one visit to a class
_TOLERANCE = 0.1  # of one row's cost: a trade that loses no more is kept, since it may open the way to a better one
_GOLDEN = 0.618  # its multiples spread evenly between 0 and 1


def refine(tree: Array, codes: Array, rules: Array, values: Array, classes: Array, seed: int) -> Array:
    """The rows' new classes."""
    count, line, slots = (
        int(classes.max() + 2 + len(classes) // rules[0, ROWS]),
        1 + 2 * codes.shape[1],
        _NEIGHBOURS + 2,
    )
    classes, chances = classes.astype(np.int32), np.random.default_rng(seed).random(count)
    lists = np.full(count, -1, np.int32), np.empty_like(classes)
    known = np.empty((count, line), np.int32), np.zeros(count)
    near = np.empty(slots, np.int64), np.empty(slots)
    pool = np.empty_like(classes), np.empty_like(classes), np.empty_like(classes), np.empty_like(classes)
    trial = np.empty((slots, line), np.int32), np.zeros(slots), np.empty((slots, line), np.int32), np.zeros(slots)
    tally = np.zeros((slots, len(rules)), np.int32), np.zeros(len(rules), np.int64)
    _refine(tree, codes, rules, values, classes, chances, *lists, *known, *near, *pool, *trial, *tally)
    return classes


@entry
def _refine(
    tree: Array, codes: Array, rules: Array, values: Array, classes: Array, chances: Array, heads: Array,
    following: Array, known: Array, known_costs: Array, members: Array, distances: Array, rows: Array, slots: Array,
    kept_slots: Array, leaving: Array, boxes: Array, costs: Array, kept_boxes: Array, kept_costs: Array,
    counts: Array, present: Array,
) -> None:  # fmt: skip
    """Each class is a linked list of rows, with a box in `known`. Trades work on a copy of a few, the pool."""
    used, spare, least = ZERO, len(members) - 1, rules[0, ROWS]
    for number in range(len(heads)):
        clear(known, number)
    for at in range(len(classes)):
        following[at], heads[classes[at]], used = heads[classes[at]], at, max(used, classes[at] + 1)
        include(known, wide(classes[at]), codes, wide(at))
    usual = 0.0
    for number in range(used):
        known_costs[number] = box_cost(tree, known, number)
        usual += known_costs[number] / used

    for number in range(used):
        for opening in range(_MOST_OPENINGS):
            # A cheap class has little to gain, and is visited less often.
            if known_costs[number] <= usual * chances[-1 - number] or used == len(heads):
                break
            _find_neighbours(tree, known, known_costs, used, number, members, distances)
            size, surplus, total = ZERO, 0.0, 0.0
            for slot in range(len(members)):
                _copy(known, known_costs, members[slot], boxes, costs, slot)
                _copy(known, known_costs, members[slot], kept_boxes, kept_costs, slot)
                surplus += max(boxes[slot, SIZE] - least, 0.0)
                total += boxes[slot, SIZE] * costs[slot]
                row = heads[members[slot]]
                while row >= 0:
                    rows[size], slots[size], kept_slots[size], row = row, slot, slot, following[row]
                    size += 1
            count_values(values, rows, ZERO, size, counts, present)
            for at in range(size):
                recount(values, wide(rows[at]), counts, spare, wide(slots[at]))

            seeding = codes.shape[1] + SEED
            seeds = int(min(boxes[0, SIZE] / least / 2 + 0.5, _MOST_SEEDS)) if surplus >= least else 0
            for kind in range(seeding if opening else 0, seeding + seeds):
                chance = (chances[number] + chances[used] + kind * _GOLDEN) % 1
                found = choose_leavers(tree, codes, rows, slots, size, boxes, kind, chance, leaving)
                if found < 0:
                    continue
                after = trade(
                    tree, codes, rules, values, rows, slots, size, boxes, costs, counts, present, leaving, found,
                    kind >= seeding, total,
                )  # fmt: skip
                if after < total + _TOLERANCE * kept_costs[0]:
                    total = after
                    if boxes[spare, SIZE] > 0:
                        break
                    _assign(values, rows, size, counts, slots, boxes, costs, kept_slots, kept_boxes, kept_costs, ZERO)
                else:
                    _assign(
                        values, rows, size, counts, kept_slots, kept_boxes, kept_costs, slots, boxes, costs, ZERO + 1
                    )

            for slot in range(len(members)):
                heads[members[slot]] = -1
                _copy(boxes, costs, slot, known, known_costs, members[slot])
            for at in range(size):
                row, home = rows[at], members[slots[at]]
                classes[row], following[row], heads[home] = home, heads[home], row
            if boxes[spare, SIZE] == 0:
                break
            used += 1


@inner
def _assign(
    values: Array, rows: Array, size: int, counts: Array, slots: Array, boxes: Array, costs: Array,
    other_slots: Array, other_boxes: Array, other_costs: Array, recounts: int,
) -> None:  # fmt: skip
    """Make the other state of the pool equal to this one."""
    for at in range(size):
        if other_slots[at] != slots[at]:
            if recounts:
                recount(values, wide(rows[at]), counts, wide(other_slots[at]), wide(slots[at]))
            other_slots[at] = slots[at]
    for slot in range(len(costs)):
        _copy(boxes, costs, slot, other_boxes, other_costs, slot)


@inner
def _find_neighbours(
    tree: Array, boxes: Array, costs: Array, used: int, number: int, members: Array, distances: Array
) -> None:
    """Those that would cost least if joined to this class. Slots that are left over get the first unused number."""
    for slot in range(len(members)):
        members[slot], distances[slot] = used, np.inf
    members[0], distances[0], last = number, -np.inf, len(members) - 2
    for other in range(used):
        if other == number or boxes[other, SIZE] == 0:
            continue
        distance = -0.75 * costs[other]  # some of it is spent already
        for at in range(1, boxes.shape[1], 2):
            low, high = min(boxes[number, at], boxes[other, at]), max(boxes[number, at + 1], boxes[other, at + 1])
            distance += cell_cost(tree, low, high)
            if distance >= distances[last]:
                break
        else:
            slot = last
            while distances[slot - 1] > distance:
                members[slot], distances[slot] = members[slot - 1], distances[slot - 1]
                slot -= 1
            members[slot], distances[slot] = other, distance


@inner
def _copy(boxes: Array, costs: Array, line: int, other_boxes: Array, other_costs: Array, other_line: int) -> None:
    other_costs[other_line] = costs[line]
    for at in range(boxes.shape[1]):
        other_boxes[other_line, at] = boxes[line, at]
