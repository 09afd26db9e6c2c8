"""The best generalisation that takes each column to one level, with rows left out (Samarati, 2001)."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from reticent.anonymity.measures import passing
from reticent.anonymity.problem import Problem
from reticent.anonymity.recoding import Recoding, from_levels
from reticent.data.people import Integers, Mask, bounds_of, classes_of
from reticent.errors import OptionError

MOST_NODES = 200_000


def samarati(problem: Problem, budget: int) -> Recoding:
    """Samarati's binary search on the lattice's height, carried on until no node left could have a lower penalty.

    A node's penalty with no row left out bounds its true one. If it has too many rows in small classes, so has every
    node below it.
    """
    domains, shape = problem.domains, [domain.top + 1 for domain in problem.domains]
    if math.prod(shape) > MOST_NODES:
        raise OptionError(
            f"These hierarchies combine in {math.prod(shape):,} ways, and samarati searches at most {MOST_NODES:,}. "
            "Use another --method."
        )
    kinds = classes_of([domain.codes for domain in domains])
    counts, samples = np.bincount(kinds), bounds_of(kinds, np.arange(problem.rows))[0]
    nodes = [domain.first[:, domain.codes[samples]] for domain in domains]
    costs = [domain.shares[:, domain.codes[samples]] for domain in domains]
    bounds = reduce(np.add.outer, [cost @ counts for cost in costs])
    heights = reduce(np.add.outer, map(np.arange, shape))

    best, best_node, best_kept = math.inf, [domain.top for domain in domains], np.ones(problem.rows, np.bool_)
    is_open = np.ones(shape, np.bool_)
    while len(left := np.flatnonzero(is_open & (bounds < best))):
        middle = left[np.argpartition(heights.flat[left], len(left) // 2)[len(left) // 2]]
        node, is_open.flat[middle] = [int(level) for level in np.unravel_index(middle, shape)], False
        cells = [each[level] for each, level in zip(nodes, node, strict=True)]
        classes = classes_of(cells)
        is_small = (np.bincount(classes, counts) < problem.demands.least_rows)[classes]
        extra = len(domains) - np.sum([cost[level] for cost, level in zip(costs, node, strict=True)], axis=0)
        if counts[is_small].sum() > budget:
            is_open[tuple(slice(level + 1) for level in node)] = False
        elif bounds.flat[middle] + (counts * extra)[is_small].sum() < best:
            kept = rows_kept(problem, [cell[kinds] for cell in cells], budget)
            if kept is not None and (penalty := bounds.flat[middle] + extra[kinds[~kept]].sum()) < best:
                best, best_node, best_kept = penalty, node, kept
    levels = [np.full(len(domain.column.values), level) for domain, level in zip(domains, best_node, strict=True)]
    return from_levels(domains, levels, best_kept)


def rows_passing(problem: Problem, cells: Sequence[Integers]) -> Mask:
    classes = classes_of(cells)
    return passing(classes, problem.sensitives, problem.demands, cells)[classes]


def rows_kept(problem: Problem, cells: Sequence[Integers], budget: int) -> Mask | None:
    """Without the classes that fail, or None if they are too many. Their going moves what t is measured against."""
    kept = holds = rows_passing(problem, cells)
    while kept.any() and np.count_nonzero(~kept) <= budget:
        if holds.all() or problem.demands.t is None:
            return kept
        holds = rows_passing(problem.take(kept), [cell[kept] for cell in cells])
        kept[kept] = holds
    return None
