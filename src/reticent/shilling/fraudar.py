"""Fraudar (Hooi and others, 2016): the densest block of accounts and items, which camouflage cannot thin.

An edge weighs 1/ln(the item's raters + 5), and a block's density is its weight over its number of accounts and items.
Taking away the lightest node again and again passes through a block at least half as dense as the densest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reticent.compiled import compiled
from reticent.shilling.profiles import Floats, Places, Profiles


class Block(NamedTuple):
    accounts: Places
    items: Places
    density: float
    cores: Floats
    """For every account, the greatest w such that it is in a block where each node weighs w or more."""

    def __repr__(self) -> str:
        return f"Block({len(self.accounts):,} accounts, {len(self.items):,} items)"


def dense_blocks(profiles: Profiles) -> Iterator[Block]:
    """Each is sought once the edges of those before it are gone."""
    weights, accounts = 1 / np.log(profiles.popularity + 5)[profiles.items], len(profiles)
    while weights.any():
        graph = profiles.graph(weights).astype(np.float64)
        order, shed = _peel(
            graph.indptr, graph.indices, np.asarray(graph.data, np.float64), graph @ np.ones(graph.shape[0])
        )
        densities = np.cumsum(shed[::-1]) / np.arange(1, len(order) + 1)
        places = order.argsort()
        inside = places >= len(order) - 1 - densities.argmax()
        yield Block(
            np.flatnonzero(inside[:accounts]),
            np.flatnonzero(inside[accounts:]),
            float(densities.max()),
            np.maximum.accumulate(shed)[places[:accounts]],
        )
        weights[inside[profiles.users] & inside[accounts + profiles.items]] = 0


@compiled
def _peel(starts: Places, neighbours: Places, weights: Floats, degrees: Floats) -> tuple[Places, Floats]:
    """The nodes in the order taken away, and what each then weighed. A tree of minima finds the lightest."""
    count = len(degrees)
    tree, order, shed = np.empty(2 * count), np.empty(count, np.int64), np.empty(count)
    for node in range(2 * count - 1, 0, -1):
        tree[node] = degrees[node - count] if node >= count else min(tree[2 * node], tree[2 * node + 1])
    for step in range(count):
        node = 1
        while node < count:
            node = 2 * node + (tree[2 * node + 1] < tree[2 * node])
        taken = node - count
        order[step], shed[step], tree[node] = taken, tree[node], np.inf
        while node > 1:
            node //= 2
            tree[node] = min(tree[2 * node], tree[2 * node + 1])
        for edge in range(starts[taken], starts[taken + 1]):
            node = count + neighbours[edge]
            tree[node] -= weights[edge]
            while node > 1 and tree[node] < tree[node // 2]:
                tree[node // 2] = tree[node]
                node //= 2
    return order, shed
