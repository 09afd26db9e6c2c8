"""The privacy models, measured for all classes at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from reticent.anonymity.demands import SLACK, Demands
from reticent.anonymity.domains import Domain
from reticent.data.ids import places_among
from reticent.data.people import Column, Floats, Integers, Mask, classes_of
from reticent.data.people_rows import is_missing


@dataclass(frozen=True, repr=False)
class Sensitive:
    column: Column
    """If `is_ordered`, its values rise."""
    is_ordered: bool
    domain: Domain | None = None
    """Which values are alike, where that is known."""
    weights: Floats | None = None

    @cached_property
    def shares(self) -> Floats:
        return np.bincount(self.column.codes, minlength=len(self.column.values)) / len(self.column.codes)

    @cached_property
    def is_known(self) -> Mask:
        """For each value. Beside one diagnosis, a blank or an NA would hide nothing."""
        return ~is_missing(self.column.values).to_numpy()

    def take(self, rows: Integers | Mask) -> Sensitive:
        return self._with(self.column.codes[rows])

    def holding(self, cells: pl.Series) -> Sensitive:
        """Another column of the same values. One that is new, as a counterfeit's may be, goes last."""
        values = pl.concat([self.column.values, cells]).unique(maintain_order=True)
        if len(values) > len(self.column.values):
            return Sensitive(replace(self.column, values=values, codes=places_among(cells, values)), False)
        return self._with(places_among(cells, values))

    def _with(self, codes: Integers) -> Sensitive:
        """Only the values in use are kept, since the ordered distance counts them."""
        used, domain = np.flatnonzero(np.bincount(codes)), self.domain
        if domain is not None:
            leaves = np.zeros(len(self.column.values), np.int32)
            leaves[self.column.codes] = domain.codes
            domain = replace(domain, column=replace(domain.column, codes=leaves[codes]))
        column = replace(self.column, values=self.column.values.gather(used), codes=classes_of([codes]))
        return Sensitive(column, self.is_ordered, domain, None if self.weights is None else self.weights[used])


class Tally:
    """How often each class holds each value: one entry for each pair that occurs, by class and then by value."""

    def __init__(self, classes: Integers, sensitive: Sensitive, rows: Integers | slice = slice(None)) -> None:
        self.sensitive, self._width = sensitive, len(sensitive.column.values)
        keys = classes.astype(np.int64) * self._width + sensitive.column.codes[rows]
        self._keys, self.counts = np.unique(keys, return_counts=True)
        self.classes, self.values = np.divmod(self._keys, self._width)
        self._starts = np.flatnonzero(np.diff(self.classes, prepend=-1))
        self.sizes = self.total(self.counts)
        self.shares = self.counts / self.sizes[self.classes]

    def total(self, entries: Integers | Floats | Mask) -> Floats:
        return np.add.reduceat(entries, self._starts, dtype=np.float64)

    def distinct(self) -> Floats:
        return self.total(self.sensitive.is_known[self.values])

    def entropy_l(self) -> Floats:
        return np.exp(-self.total(self.shares * np.log(self.shares)))

    def alpha(self) -> Floats:
        return np.maximum.reduceat(self.shares, self._starts)

    def recursive_c(self, rank: int) -> Floats:
        """c₁ / (c_rank + c_rank+1 + ...), which c must exceed."""
        falling = self.counts[np.lexsort((-self.counts, self.classes))]
        tails = self.total(falling * (np.arange(len(falling)) - self._starts[self.classes] >= rank - 1))
        return np.where(tails > 0, falling[self._starts] / np.maximum(tails, 1), np.inf)

    def weight(self) -> Floats:
        assert self.sensitive.weights is not None
        return self.total(self.counts * self.sensitive.weights[self.values])

    def distance(self, supersets: tuple[Tally, Integers] | None = None) -> Floats:
        """From the whole table, or from each class's superset, given as a tally and the class's place in it.

        Equal distance is ½Σ|p − q|. Over m ordered values it is Σ|cumulative(p − q)| / (m − 1) (Li et al., 2007).
        """
        whole = Tally(np.zeros(len(self.sensitive.column.codes), np.int8), self.sensitive)
        other, places = supersets or (whole, np.zeros(len(self.sizes), np.int64))
        base = places[self.classes] * self._width
        if not self.sensitive.is_ordered:
            expected = other.shares[np.searchsorted(other._keys, base + self.values)]
            return self.total(np.maximum(self.shares - expected, 0))
        # A class's cumulative share is level between two of its values, and the other's passes it at most once.
        levels, ends = self._cumulative(), np.append(self.values[1:], 0)
        ends[self._starts - 1] = self._width
        climbing = other._cumulative() + 2 * other.classes
        passing = np.searchsorted(climbing, levels + 2 * places[self.classes] - 1e-9)
        turns = np.clip(other.values[passing], self.values, ends)
        start, turn, end = (other._area(base + at, base) for at in (self.values, turns, ends))
        areas = levels * (2 * turns - self.values - ends) + start + end - 2 * turn
        return np.maximum(self.total(areas) + start[self._starts], 0) / max(self._width - 1, 1)

    def _running(self, entries: Integers) -> Integers:
        sums = np.cumsum(entries)
        return np.asarray(sums - (sums - entries)[self._starts][self.classes])

    def _cumulative(self) -> Floats:
        return self._running(self.counts) / self.sizes[self.classes]

    def _area(self, keys: Integers, base: Integers) -> Floats:
        """The sum of the cumulative shares of the values below each key."""
        at = np.searchsorted(self._keys, keys) - 1
        area = self._running(self.counts)[at] * (keys - base) - self._running(self.counts * self.values)[at]
        return np.where((at >= 0) & (self._keys[at] >= base), area / self.sizes[self.classes[at]], 0)


class Verdict(NamedTuple):
    model: str
    column: str | None
    demanded: float
    measured: Floats
    holds: Mask
    """For each class, as is `measured`."""


def verdicts(
    classes: Integers,
    sensitives: Sequence[Sensitive],
    demands: Demands,
    cells: Sequence[Integers] = (),
    rows: Integers | slice = slice(None),
) -> Iterator[Verdict]:
    """On classes numbered from 0. Without the rows' `cells`, the only superset known is the table."""

    def at_least(model: str, column: str | None, demanded: float, measured: Floats) -> Verdict:
        return Verdict(model, column, demanded, measured, measured >= demanded * (1 - SLACK))

    def at_most(model: str, column: str, demanded: float, measured: Floats) -> Verdict:
        return Verdict(model, column, demanded, measured, measured <= demanded + SLACK)

    if demands.k is not None:
        yield at_least("k", None, demands.k, np.bincount(classes).astype(np.float64))
    for sensitive in sensitives if demands.on_values() else ():
        tally, name = Tally(classes, sensitive, rows), sensitive.column.name
        for model, least in (("l", demands.l), ("p", demands.p), ("m", demands.m)):
            if least is not None:
                yield at_least(model, name, least, tally.distinct())
        if demands.m is not None:
            yield at_most("repeats", name, 0, tally.total(tally.counts - 1))
        if demands.l is not None and demands.diversity == "entropy":
            yield at_least("entropy l", name, demands.l, tally.entropy_l())
        if demands.l is not None and demands.c is not None:
            ratios = tally.recursive_c(demands.l)
            yield Verdict("c", name, demands.c, ratios, ratios < demands.c)
        if demands.alpha is not None:
            yield at_most("alpha", name, demands.alpha, tally.alpha())
        if demands.min_weight is not None:
            yield at_least("weight", name, demands.min_weight, tally.weight())
        if demands.t is not None:
            yield at_most("t", name, demands.t, _closeness(tally, classes, cells, demands.n))


def passing(
    classes: Integers,
    sensitives: Sequence[Sensitive],
    demands: Demands,
    cells: Sequence[Integers] = (),
    rows: Integers | slice = slice(None),
) -> Mask:
    """Which classes meet every demand."""
    holds = np.ones(classes.max() + 1, np.bool_)
    for verdict in verdicts(classes, sensitives, demands, cells, rows):
        holds &= verdict.holds
    return holds


def _closeness(tally: Tally, classes: Integers, cells: Sequence[Integers], least: int | None) -> Floats:
    """The natural supersets of a class are the table, itself, and the rows that share one or two of its cells."""
    nearest = tally.distance()
    if least is None:
        return nearest
    for shared in [*combinations(cells, 1), *combinations(cells, 2)]:
        supersets, places = classes_of(shared), np.zeros(len(nearest), np.int64)
        places[classes] = supersets
        other = Tally(supersets, tally.sensitive)
        nearest = np.where(other.sizes[places] >= least, np.minimum(nearest, tally.distance((other, places))), nearest)
    return np.where(tally.sizes >= least, 0, nearest) if least <= len(classes) else np.ones(len(nearest))
