"""Mondrian (LeFevre et al., 2006): split each class at the median of its widest column whose halves both pass."""

import numpy as np

from reticent.anonymity.domains import Domain
from reticent.anonymity.measures import passing
from reticent.anonymity.problem import Problem
from reticent.data.people import Integers, Mask, bounds_of, classes_of


def mondrian_classes(problem: Problem) -> Integers:
    """All open classes take each step together."""
    result, finished = np.empty(problem.rows, np.int64), 0
    rows: Integers = np.arange(problem.rows)
    classes: Integers = np.zeros(problem.rows, np.int64)
    while len(rows):
        bounds = [bounds_of(classes, domain.codes[rows]) for domain in problem.domains]
        widths = np.array([domain.cost(*ends) for domain, ends in zip(problem.domains, bounds, strict=True)])
        widths[:, np.bincount(classes) < 2 * problem.demands.least_rows] = 0
        is_upper, is_split = np.zeros(len(rows), np.bool_), np.zeros(widths.shape[1], np.bool_)
        while widths.any():
            widest = np.where(widths.any(axis=0), widths.argmax(axis=0), -1)
            for column in np.unique(widest[widest >= 0]):
                chosen, domain = np.flatnonzero(widest == column), problem.domains[column]
                places = np.flatnonzero((widest == column)[classes])
                own = np.searchsorted(chosen, classes[places])
                upper = _upper_half(domain, own, domain.codes[rows[places]])
                halves = passing(2 * own + upper, problem.sensitives, problem.demands, rows=rows[places])
                holds = halves[::2] & halves[1::2]
                is_upper[places], is_split[chosen] = upper & holds[own], holds
                widths[column, chosen] = widths[:, chosen[holds]] = 0
        is_open = is_split[classes]
        result[rows[~is_open]] = finished + classes[~is_open]
        finished += len(is_split)
        rows, classes = rows[is_open], classes_of([2 * classes[is_open] + is_upper[is_open]])
    return classes_of([result])


def _upper_half(domain: Domain, classes: Integers, codes: Integers) -> Mask:
    """The median's value, or its branch of a hierarchy, goes to the side that leaves the halves more even."""
    sizes, leaves = np.bincount(classes), len(domain.column.values)
    medians = np.sort(classes * leaves + codes)[np.cumsum(sizes) - 1 - sizes // 2] % leaves
    level = domain.level(*bounds_of(classes, codes)) - 1 if domain.positions is None else 0
    from_it, past_it = codes >= domain.first[level, medians][classes], codes > domain.last[level, medians][classes]
    unevenness = [abs(2 * np.bincount(classes, upper) - sizes) for upper in (from_it, past_it)]
    return np.asarray(past_it | from_it & (unevenness[0] < unevenness[1])[classes])
