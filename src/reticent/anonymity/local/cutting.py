"""Cut classes for as long as the parts meet the demands.

A cut takes the column that promises most, and sets apart each branch of its hierarchy, or each side of a threshold,
that can stand alone. The other rows stay together. Where no such cut is left, they may borrow rows from a branch.
"""

import numpy as np

from reticent.anonymity.local.branches import BANDS, branch_out, gather
from reticent.anonymity.local.kernel import (
    ROWS,
    ZERO,
    Array,
    count_values,
    entry,
    inner,
    recount,
    wide,
)
from reticent.anonymity.local.shortfall import shortfall

LENDER = 4
"""Of many equal rows, this many times k are set apart, so that refining can borrow them and pass over the others."""

_SMALL_BRANCH = 0.3  # of the largest: smaller ones stay together for now, where they can still join outliers

MANY_VALUES = 256
"""Each row that is tried costs a pass over the sensitive values present, so with more the search does less."""


def cut(tree: Array, codes: Array, rules: Array, values: Array, order: Array, starts: Array) -> None:
    """`order` lists rows class by class, and `starts` marks each class's first. Both are changed in place."""
    branches = np.zeros((len(tree) + BANDS + 1, 4), np.int32)
    keys, spare, listed = np.empty_like(order), np.empty_like(order), np.empty(len(branches), np.int64)
    counts, present = np.zeros((2, len(rules)), np.int32), np.zeros(len(rules), np.int64)
    gains = np.empty((2, codes.shape[1]))
    _cut_all(tree, codes, rules, values, order, starts, branches, keys, spare, listed, counts, present, gains)


@entry
def _cut_all(
    tree: Array, codes: Array, rules: Array, values: Array, order: Array, starts: Array, branches: Array,
    keys: Array, spare: Array, listed: Array, counts: Array, present: Array, gains: Array,
) -> None:  # fmt: skip
    least, width = int(rules[0, ROWS]), codes.shape[1]
    start = ZERO
    while start < len(order):
        end = start + 1
        while end < len(order) and not starts[end]:
            end += 1
        is_cut = False
        if end - start >= 2 * least:
            most = 0.0
            for column in range(width):
                gain = branch_out(tree, codes, order, start, end, column, least, branches, keys, listed)
                gains[0, column], gains[1, column], most = gain, gain, max(most, gain)
            for attempt in range(2 * width):
                borrows, column = attempt // width, ZERO
                for other in range(width):
                    column = other if gains[borrows, other] > gains[borrows, column] else column
                if gains[borrows, column] > 0:
                    branch_out(tree, codes, order, start, end, column, least, branches, keys, listed)
                elif most == 0 and attempt == width and end - start > 2 * LENDER * least:  # all rows are equal
                    for at in range(start, end):
                        keys[at] = at - start < LENDER * least
                else:
                    continue
                gains[borrows, column] = 0
                count_values(values, order, start, end, counts, present)
                borrows *= present[0] <= MANY_VALUES
                found = gather(order, start, end, branches, keys, spare, listed)
                is_cut = _set_apart(
                    rules, values, order, starts, start, end, spare, listed, found, counts, present, borrows
                )
                if is_cut:
                    is_cut = most > 0
                    break
        if not is_cut:
            start = end


@inner
def _set_apart(
    rules: Array, values: Array, order: Array, starts: Array, start: int, end: int, spare: Array, sizes: Array,
    found: int, counts: Array, present: Array, borrows: int,
) -> bool:  # fmt: skip
    """Write the new classes to the front of this part of `order`, and the rows that stay together to its back."""
    front, back, first, branch, rest = start, end, start, len(counts) - 2, len(counts) - 1
    for place in range(found):
        size = rows = sizes[place]
        if rows >= max(rules[0, ROWS], _SMALL_BRANCH * sizes[0]) or (borrows and rows >= rules[0, ROWS]):
            for at in range(first, first + rows):
                recount(values, wide(spare[at]), counts, rest, branch)
            lack = _both_lack(rules, present, counts, size, end - front)
            before = np.inf
            while borrows and 0 < lack < before:
                before = lack
                for at in range(first + size - 1, first - 1, -1):
                    recount(values, wide(spare[at]), counts, branch, rest)
                    after = _both_lack(rules, present, counts, size - 1, end - front)
                    if after < lack:
                        lack, size = after, size - 1
                        spare[at], spare[first + size] = spare[first + size], spare[at]
                    else:
                        recount(values, wide(spare[at]), counts, rest, branch)
                    if lack == 0:
                        break
            for at in range(first, first + size):  # the line is cleared for the next branch
                for column in range(values.shape[1]):
                    counts[branch, values[spare[at], column]] -= 1
                    counts[rest, values[spare[at], column]] += lack > 0
            size *= lack == 0
        else:
            size = 0
        for at in range(first, first + size):
            order[front], starts[front] = spare[at], at == first
            front += 1
        for at in range(first + size, first + rows):
            back -= 1
            order[back] = spare[at]
        first += rows
    if front < end:
        starts[front] = True
    return front > start


@inner
def _both_lack(rules: Array, present: Array, counts: Array, size: int, total: int) -> float:
    branch, rest = len(counts) - 2, len(counts) - 1
    return shortfall(rules, present, counts, branch, size) + shortfall(rules, present, counts, rest, total - size)
