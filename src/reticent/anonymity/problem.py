"""A table with its columns understood, and what is demanded of it."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.anonymity.automatic import automatic_domain, numbers_in
from reticent.anonymity.demands import Demands
from reticent.anonymity.domains import Domain, range_domain
from reticent.anonymity.hierarchies import given_domain, read_plain_rows
from reticent.anonymity.measures import Sensitive, verdicts
from reticent.anonymity.options import Options
from reticent.data.notes import Notes
from reticent.data.people import Column, Floats, Integers, Mask
from reticent.data.sources import Source
from reticent.errors import DataError, OptionError

_MOST_CODES = 30
_IMPOSSIBLE = {
    "k": "k = {demanded:,} cannot be met: the table has only {measured:,.0f} rows.",
    "entropy l": "Entropy l = {demanded} cannot be met: even the whole of {column} has only {measured:.4g}.",
    "c": "Recursive diversity with c = {demanded} cannot be met: the whole of {column} needs c above {measured:.4g}.",
    "alpha": "No value may have a share above {demanded:.4g}, but one has {measured:.4g} of the whole of {column}.",
    "weight": "A weight of {demanded} cannot be met: the whole of {column} weighs only {measured:.4g}.",
}
_TOO_FEW_VALUES = "{model} = {demanded} cannot be met: {column} has only {measured:,.0f} different values."


@dataclass(frozen=True, repr=False)
class Problem:
    domains: Sequence[Domain]
    sensitives: Sequence[Sensitive]
    demands: Demands

    @property
    def rows(self) -> int:
        return len(self.domains[0].codes)

    def take(self, rows: Integers | Mask) -> Problem:
        domains = [domain.take(rows) for domain in self.domains]
        return replace(self, domains=domains, sensitives=[sensitive.take(rows) for sensitive in self.sensitives])

    def require_possible(self) -> None:
        """Joining classes keeps each of the models, so what the table as one class fails, every release fails."""
        if (self.demands.n or 0) > self.rows:
            raise OptionError(f"n = {self.demands.n:,} cannot be met: the table has only {self.rows:,} rows.")
        for model, column, demanded, measured, holds in verdicts(
            np.zeros(self.rows, np.int64), self.sensitives, self.demands
        ):
            if not holds[0]:
                reason = _IMPOSSIBLE.get(model, _TOO_FEW_VALUES)
                raise OptionError(reason.format(model=model, column=column, demanded=demanded, measured=measured[0]))


def domain_of(column: Column, hierarchies: Mapping[str, Source], options: Options) -> Domain:
    if column.name in hierarchies:
        return given_domain(column, hierarchies[column.name], options.encoding)
    return automatic_domain(column, options.time_format)


def sensitive_of(column: Column, hierarchies: Mapping[str, Source], options: Options) -> Sensitive:
    numbers, domain = numbers_in(column), None
    if numbers is None and options.distance == "ordered":
        raise OptionError(f"--distance ordered needs numbers, which {column.name} does not hold.")
    if numbers is not None and (options.distance or _usual_distance(numbers)) == "ordered":
        domain = range_domain(column, "numbers", numbers, [])
        column = domain.column
    else:  # in a fixed order, so that not even rounding depends on that of the rows
        order = column.values.arg_sort().to_numpy()
        column = replace(column, values=column.values.gather(order), codes=np.argsort(order)[column.codes])
    is_ordered = domain is not None
    if column.name in hierarchies:
        domain = given_domain(column, hierarchies[column.name], options.encoding)
    return Sensitive(column, is_ordered, domain, _weights(column, options))


def _usual_distance(numbers: Floats) -> str:
    """1, 2, 3 may be the codes of categories. The equal distance is never the smaller, and so is safe either way."""
    known = numbers[np.isfinite(numbers)]
    return "equal" if known.min() in (0, 1) and known.max() <= _MOST_CODES and not (known % 1).any() else "ordered"


def _weights(column: Column, options: Options) -> Floats | None:
    if (given := options.weights) is None:
        return None
    if isinstance(given, str | os.PathLike):
        given = {row[0]: row[-1] for row in read_plain_rows(given, options.encoding, Notes())}
    text = {None if value is None else str(value): str(weight).replace(",", ".") for value, weight in given.items()}
    weights = pl.Series([text.get(value, None if value else "0") for value in column.values], dtype=pl.String)
    for value, weight in zip(column.values, numbers := weights.cast(pl.Float64, strict=False), strict=True):
        if weight is None or not 0 <= weight < math.inf:
            raise DataError(f'--weights has no number of 0 or more for the value "{value}" of {column.name}.')
    return numbers.to_numpy()
