"""Ratings from a table of item factors, the reader's own factors being worked out from their history.

    r(j) = mean[j] + L[j]·x + noise,    x ~ N(0, I),

with L in units of the noise's deviation. So x = (I + Σ L·Lᵀ)⁻¹ · Σ (r − mean)·L, over the items rated. A column that is
the same for all items is the reader's offset. With several draws of the table, their predictions are averaged.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reticent.data.histories import Histories
from reticent.models.methods.base import MAX_RANK, Floats, Places, Predictor, are_below, less
from reticent.models.methods.ridge import regress

MAX_DRAWS = 100

_MAX_LOADING = 1e3
_PAIRS_PER_STEP = 1 << 16


def buckets_of(ids: Iterable[str], count: int) -> Places:
    return np.array([zlib.crc32(item.encode(errors="replace")) % count for item in ids], np.int32)


@dataclass(frozen=True, repr=False, eq=False)
class Factors(Predictor):
    NAME: ClassVar = "factors"
    TYPES: ClassVar = Predictor.TYPES | {"buckets": "<i4", "tables": "<f4"}
    READS_UNKNOWN: ClassVar = True
    buckets: Places
    """Empty, or for each value of `buckets_of` the column of the items that may not be named and hash to it, or −1."""
    tables: Floats
    """For each draw, a row for each item and a last one for any other: the mean, then L."""

    @classmethod
    def of(
        cls, items: NDArray[Any], ends: NDArray[Any], tables: Sequence[NDArray[Any]], buckets: ArrayLike = ()
    ) -> Factors:
        stacked = np.array(tables, np.float32)
        np.clip(stacked[..., 1:], -_MAX_LOADING, _MAX_LOADING, out=stacked[..., 1:])
        return cls(items.astype(np.int32), ends.astype(np.float32), np.array(buckets, np.int32), stacked)

    def is_well_formed(self) -> bool:
        if self.tables.ndim != 3 or self.buckets.ndim != 1 or not are_below(self.buckets + 1, len(self.items) + 1):
            return False
        draws, rows, width = self.tables.shape
        is_small = 1 <= draws <= MAX_DRAWS and 2 <= width <= 2 * MAX_RANK
        return is_small and rows == len(self.items) + 1 and bool((np.abs(self.tables[..., 1:]) <= _MAX_LOADING).all())

    def columns_by_id(self, ids: Iterable[str]) -> Places | None:
        return self.buckets[buckets_of(ids, len(self.buckets))] if len(self.buckets) else None

    def predict(self, ratings: Histories, asked: Histories, people: Places) -> Floats:
        total, owners = np.zeros(len(asked.items), np.float32), asked.owners
        for table, own in self._fitted(ratings):
            for first in range(0, len(total), _PAIRS_PER_STEP):
                some = slice(first, first + _PAIRS_PER_STEP)
                total[some] += np.einsum("ij,ij->i", table.take(asked.items[some], 0), own.take(owners[some], 0))
        return total / np.float32(len(self.tables))

    def predict_all(self, ratings: Histories) -> Floats:
        return np.asarray(sum(own @ table.T for table, own in self._fitted(ratings)) / len(self.tables))

    @cached_property
    def vectors(self) -> Floats:
        loadings = self.tables[-1, :-1, 1:]
        return np.asarray(loadings - loadings.sum(axis=0) / max(len(loadings), 1))

    def _fitted(self, ratings: Histories) -> Iterator[tuple[Floats, Floats]]:
        """Each draw's table, and for each history a 1 and then its x."""
        for table in self.tables:
            own = regress(less(ratings, table[:, 0][ratings.items]), table[:, 1:], np.eye(table.shape[1] - 1))
            yield table, np.pad(own, ((0, 0), (1, 0)), constant_values=1)
