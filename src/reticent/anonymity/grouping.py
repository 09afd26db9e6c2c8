"""Anatomy and slicing, which release exact values and break only the link between them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from reticent.anonymity.domains import Domain
from reticent.anonymity.mondrian import mondrian_classes
from reticent.anonymity.problem import Problem
from reticent.data.people import Column, Integers, classes_of
from reticent.errors import OptionError

_MOST_BINS = 50


def with_share_bound(problem: Problem, method: str) -> Problem:
    """Both promise that no value can be guessed with a chance above 1/l."""
    if problem.demands.l is None:
        raise OptionError(f"--method {method} needs -l.")
    alpha = min(1 / problem.demands.l, problem.demands.alpha or 1)
    return replace(problem, demands=replace(problem.demands, alpha=alpha))


def deal(classes: Integers, values: Integers, hands: Integers, random: np.random.Generator) -> Integers:
    """Deal each class's rows, value by value, into its number of groups. No value with as few rows comes twice."""
    order = np.lexsort((random.random(len(values)), random.permutation(int(values.max()) + 1)[values], classes))
    groups = np.empty(len(values), np.int64)
    groups[order] = np.arange(len(values)) % hands[classes[order]]
    return classes_of([classes, groups])


def anatomy_groups(problem: Problem, random: np.random.Generator) -> Integers:
    """Groups of l different values (Xiao and Tao, 2006), joined where k asks for more rows."""
    demands = problem.demands
    if demands.on_values() != ["-l", "--alpha"] or demands.c is not None:
        raise OptionError("Anatomy takes -k, -l and --alpha. For other demands use --method slicing.")
    column, everyone = problem.sensitives[0].column, np.zeros(problem.rows, np.int64)
    unknown = int(np.count_nonzero(~problem.sensitives[0].is_known))  # these do not count towards l
    size = max(math.ceil(1 / (demands.alpha or 1) - 1e-9), demands.least_values + unknown)
    hands = max(problem.rows // size, 1)
    if np.bincount(column.codes).max() > hands:
        raise OptionError(f"Anatomy needs every value of {column.name} to have a share of at most 1/{size}.")
    groups = random.permutation(hands)[deal(everyone, column.codes, np.array([hands]), random)]
    joined = math.ceil(demands.least_rows / size)
    return groups % max(hands // joined, 1)


def slices(problem: Problem, kept: Sequence[Column], random: np.random.Generator) -> tuple[Integers, list[Column]]:
    """Buckets by Mondrian, and the columns with each set of them shuffled on its own in a bucket (Li et al., 2012).

    Quasi-identifiers are paired, the most associated first. The sensitive column stands alone, so that the chance of
    guessing it is at most its share of a bucket.
    """
    buckets = mondrian_classes(replace(problem, demands=replace(problem.demands, n=None)))
    free, sets = {domain.column.name: domain.column for domain in problem.domains}, []
    for pair in sorted(combinations(problem.domains, 2), key=lambda pair: -_association(*pair)):
        if len(problem.domains) > 2 and all(domain.column.name in free for domain in pair):
            sets.append([free.pop(domain.column.name) for domain in pair])
    sets += [[column] for column in (*free.values(), problem.sensitives[0].column, *kept)]
    columns = []
    for together in sets:
        order = np.lexsort((random.random(problem.rows), buckets))
        columns += [column.take(order) for column in together]
    return np.sort(buckets), columns


def _association(*pair: Domain) -> float:
    """Cramér's V², with a column of many values cut into bins."""
    one, other = (
        classes_of([domain.codes.astype(np.int64) * _MOST_BINS // len(domain.column.values)]) for domain in pair
    )
    table = np.zeros((one.max() + 1, other.max() + 1))
    np.add.at(table, (one, other), 1)
    return float((table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))).sum() - 1) / max(min(table.shape) - 1, 1)
