"""Cut the table into classes, then refine them in rounds. The same table always gives the same classes."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from reticent.anonymity.domains import Domain
from reticent.anonymity.local.cutting import LENDER, MANY_VALUES, cut
from reticent.anonymity.local.kernel import Array, pack_demands, pack_domains
from reticent.anonymity.local.refining import refine
from reticent.anonymity.problem import Problem
from reticent.data.people import Integers, Mask, classes_of
from reticent.parallel import ordered_map

_BLOCK = 512  # classes, among which each looks for its neighbours
_WORTHWHILE = 0.04  # of the penalty: the least saving of a round that earns another
_SMALL = 30_000  # rows, below which rounds are so quick that less will do
_MOST_ROUNDS, _MOST_ROWS_REFINED = 12, 1_800_000
_MANY_VALUES_COST = 5


def local_classes(problem: Problem, rounds: int | None) -> Integers:
    """The table as a whole must meet the demands. By default there are as many rounds as pay."""
    domains, demands = problem.domains, problem.demands
    tree, codes = pack_domains(domains)
    rules, values = pack_demands(problem.sensitives, demands, len(codes))
    order, starts = np.arange(len(codes), dtype=np.int32), np.arange(len(codes)) == 0
    cut(tree, codes, rules, values, order, starts)
    random = np.random.default_rng(0)

    def improve(task: tuple[Array, Array, int]) -> tuple[Array, Array]:
        rows, firsts, seed = task
        own_codes, own_values = codes[rows], values[rows]
        classes = refine(tree, own_codes, rules, own_values, np.cumsum(firsts) - 1, seed)
        own_order = np.argsort(classes, kind="stable").astype(np.int32)
        own_starts = np.diff(classes[own_order], prepend=-1) > 0
        cut(tree, own_codes, rules, own_values, own_order, own_starts)
        return rows[own_order], own_starts

    penalty, worthwhile = np.inf, _WORTHWHILE * min(len(order) / _SMALL, 1)
    work = len(order) * (_MANY_VALUES_COST if len(rules) > MANY_VALUES else 1)
    for number in range(min(_MOST_ROUNDS, 1 + _MOST_ROWS_REFINED // work) if rounds is None else rounds):
        firsts, cells = np.flatnonzero(starts), [domain.codes[order] for domain in domains]
        sizes = np.diff(firsts, append=len(order))
        bounds = ((np.minimum.reduceat(cell, firsts), np.maximum.reduceat(cell, firsts)) for cell in cells)
        costs = np.sum([domain.cost(*ends) for domain, ends in zip(domains, bounds, strict=True)], axis=0)
        before, penalty = penalty, costs @ sizes
        if penalty == 0 or (rounds is None and penalty > (1 - worthwhile) * before):
            break
        is_settled = (costs == 0) & (sizes > 2 * LENDER * demands.least_rows)
        ranking = _alike_together(domains, order[firsts + random.integers(sizes)], is_settled, random)
        ends = np.append(0, np.cumsum(sizes[ranking]))
        places = np.arange(len(order)) + np.repeat(firsts[ranking] - ends[:-1], sizes[ranking])
        order, starts, active = order[places], starts[places], np.count_nonzero(~is_settled)
        edges = ends[np.linspace(0, active, 1 + math.ceil(active / _BLOCK)).astype(np.int64)]
        tasks = [(order[start:end], starts[start:end], number) for start, end in pairwise(edges)]
        for (rows, marks, _), result in zip(tasks, ordered_map(improve, tasks), strict=True):
            rows[:], marks[:] = result
    classes = np.empty(len(order), np.int64)
    classes[order] = np.cumsum(starts) - 1
    return classes


def _alike_together(domains: Sequence[Domain], samples: Array, is_last: Mask, random: np.random.Generator) -> Array:
    """Sort classes by one row of each. Costly levels tend to count first, but in a new order each time."""
    keys = [
        (domain.shares[level + 1, leaves].mean() * random.uniform(0.2, 1), domain.first[level, leaves])
        for domain, leaves in ((domain, domain.codes[samples]) for domain in domains)
        for level in range(domain.top)
    ]
    keys.sort(key=lambda key: -key[0])
    return np.argsort(classes_of([is_last.astype(np.int8), *(key for _, key in keys)]), kind="stable")
