"""From a method's classes or levels to the cells that are released."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.anonymity.domains import Domain
from reticent.anonymity.measures import passing
from reticent.anonymity.problem import Problem
from reticent.data.people import Integers, Mask, bounds_of, classes_of

_MOST_POPULATIONS = 50


@dataclass(frozen=True, repr=False)
class Recoding:
    rows: Integers
    """Those that are released."""
    cells: list[pl.Series]
    penalties: dict[str, float]
    """For each column, the mean over all rows. One that is left out costs 1."""


def from_classes(domains: Sequence[Domain], classes: Integers) -> Recoding:
    """Each class gets the narrowest cells that cover it."""
    cells, penalties, sizes = [], {}, np.bincount(classes)
    for domain in domains:
        low, high = bounds_of(classes, domain.codes)
        cells.append(domain.cells(low, high).gather(classes).alias(domain.column.key))
        penalties[domain.column.name] = float(domain.cost(low, high) @ sizes) / len(classes)
    return Recoding(np.arange(len(classes)), cells, penalties)


def from_levels(domains: Sequence[Domain], levels: Sequence[Integers], kept: Mask) -> Recoding:
    """Each value gets its node at the level given for it."""
    cells, penalties = [], {}
    for domain, level in zip(domains, levels, strict=True):
        leaves, codes = np.arange(len(level)), domain.codes[kept]
        cells.append(domain.node_cells(level).gather(codes).alias(domain.column.key))
        penalties[domain.column.name] = float(domain.shares[level, leaves][codes].sum() + (~kept).sum()) / len(kept)
    return Recoding(np.flatnonzero(kept), cells, penalties)


def best_classes(problem: Problem, find: Callable[[Problem], Integers]) -> Integers:
    """For (n,t)-closeness, also try each column's common values as populations, each close to itself alone."""
    plain = replace(problem, demands=replace(problem.demands, n=None))
    choices = [find(plain)]
    for domain in problem.domains if problem.demands.n is not None else ():
        counts = np.bincount(domain.codes)
        least = max(problem.demands.n or 0, problem.rows // _MOST_POPULATIONS)
        populations = classes_of([np.where(counts[domain.codes] >= least, domain.codes + 1, 0)])
        if not populations.any():
            continue
        classes: Integers = np.zeros(problem.rows, np.int64)
        for rows in (populations == number for number in range(populations.max() + 1)):
            part = plain.take(rows)
            # The rare values together are no natural superset, so their one class is judged against the table.
            if counts[domain.codes[rows][0]] >= least and passing(classes[rows], part.sensitives, part.demands)[0]:
                classes[rows] = find(part)
        classes = classes_of([populations, classes])
        cells = [each.rank("dense").fill_null(0).to_numpy() for each in from_classes(problem.domains, classes).cells]
        if passing(classes_of(cells), problem.sensitives, problem.demands, cells).all():
            choices.append(classes)
    if len(choices) == 1:
        return choices[0]
    return min(choices, key=lambda classes: sum(from_classes(problem.domains, classes).penalties.values()))
