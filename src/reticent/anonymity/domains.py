"""How the values of one column may be generalised, and what that costs.

Values are numbered so that each node of the hierarchy is a run of them. A class's cell then depends only on its lowest
and highest value. The cost is the normalised certainty penalty (Xu et al., 2006): 0 for an exact value; for a label,
its share of the hierarchy's leaves; for a range, its share of the column's range.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.data.people import Column, Floats, Integers, Mask

ANY = "*"


@dataclass(frozen=True, repr=False)
class Domain:
    column: Column
    """Its values are the leaves, in order."""
    kind: str
    first: Integers
    last: Integers
    """For each level and leaf, the run of leaves under its node. Level 0 is the leaf, and the last level the root."""
    shares: Floats
    """For each level and leaf, the cost of its node."""
    labels: list[pl.Series] | None = None
    """For each level, each leaf's label. A column without them is written as ranges."""
    positions: Floats | None = None
    """Of a column written as ranges: from 0 to 1, and then 3, 5, ... for values that are no number or date."""

    @property
    def codes(self) -> Integers:
        return self.column.codes

    @property
    def top(self) -> int:
        return len(self.first) - 1

    def take(self, rows: Integers | Mask) -> Domain:
        return replace(self, column=self.column.take(rows))

    def level(self, low: Integers, high: Integers) -> Integers:
        """Of the lowest node that holds both."""
        return np.asarray((self.last[:, low] < high).sum(axis=0))

    def cost(self, low: Integers, high: Integers) -> Floats:
        if self.positions is None:
            return self.shares[self.level(low, high), low]
        return np.minimum(self.positions[high] - self.positions[low], 1)

    def cells(self, low: Integers, high: Integers) -> pl.Series:
        leaves = self.column.values
        if self.positions is None:
            return pl.concat(self.labels or []).gather(self.level(low, high) * len(leaves) + low)
        ends = pl.DataFrame({"low": leaves.gather(low), "high": leaves.gather(high)})
        cell = (
            pl.when(pl.Series(low == high))
            .then("low")
            .when(pl.Series(self.positions[high] > 1))
            .then(pl.lit(ANY))
            .otherwise(pl.format("[{}, {}]", "low", "high"))
        )
        return ends.select(cell).to_series()

    def node_cells(self, levels: Integers) -> pl.Series:
        """For each leaf, its node at the level given for it."""
        leaves = np.arange(len(levels))
        if self.positions is None:
            return pl.concat(self.labels or []).gather(levels * len(leaves) + leaves)
        return self.cells(self.first[levels, leaves], self.last[levels, leaves])


def tree_domain(column: Column, kind: str, paths: pl.DataFrame, leaf_of_value: Integers, listed: int) -> Domain:
    """`paths` has a row for each leaf and a column for each level. Shares count only its first `listed` rows."""
    levels = paths.columns
    paths = paths.with_row_index("row").sort(levels[::-1], nulls_last=True)
    rows = paths["row"].to_numpy()
    labels = [paths[level] for level in levels]
    changes = np.array([label.ne_missing(label.shift()).to_numpy() for label in labels])
    changes[0] = True
    first, last = _runs(np.logical_or.accumulate(changes[::-1])[::-1])
    # A label that stands under two parents means the leaves of both to whoever reads it.
    counts = paths.select((pl.col("row") < listed).sum().over(level).alias(level) for level in levels).to_numpy().T
    is_exact = np.array([label.eq_missing(labels[0]).to_numpy() for label in labels]) & (first == last)
    shares = np.maximum.accumulate(np.where(is_exact, 0, counts / listed))
    shares[-1] = 1
    codes = np.argsort(rows).astype(np.int32)[leaf_of_value][column.codes]
    return Domain(replace(column, values=labels[0], codes=codes), kind, first, last, shares, labels)


def range_domain(column: Column, kind: str, numbers: Floats, bands: list[Floats]) -> Domain:
    """`numbers` has NaN for a value that is none. Each of `bands` rises with them, in wider steps than the last."""
    order = np.lexsort((column.values.rank("ordinal").fill_null(0).to_numpy(), numbers))
    known = int(np.isfinite(numbers).sum())
    halves = numbers[order[:known]] / 2  # so that their difference cannot overflow
    spread = (halves - halves[0]) / (halves[-1] - halves[0] or 1)
    positions = np.concatenate([spread, 3 + 2 * np.arange(len(order) - known, dtype=np.float64)])
    starts = [np.ones(len(order), np.bool_)]
    for band in bands:
        changes = (np.diff(band[order], prepend=np.nan) != 0) & starts[-1]
        if 1 < changes.sum() < starts[-1].sum():
            starts.append(changes)
    first, last = _runs(np.array([*starts, np.arange(len(order)) == 0]))
    codes = np.argsort(order).astype(np.int32)[column.codes]
    shares = np.minimum(positions[last] - positions[first], 1)
    ordered = replace(column, values=column.values.gather(order), codes=codes)
    return Domain(ordered, kind, first, last, shares, positions=positions)


def _runs(starts: Mask) -> tuple[Integers, Integers]:
    places = np.arange(starts.shape[1], dtype=np.int32)
    starts[:, 0] = True
    ends = np.where(np.roll(starts, -1, axis=1), places, places[-1])
    first = np.maximum.accumulate(np.where(starts, places, 0), axis=1)
    return first, np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
