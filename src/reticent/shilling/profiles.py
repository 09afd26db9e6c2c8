"""A table as the attacks and detectors see it: each account's items, with ratings on a scale from 0 to 1."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, csr_array

from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.ratings import rated

type Floats = NDArray[np.floating[Any]]
type Places = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
type Matrix = csr_array[Any]

_STRAYS = 0.001


@dataclass(frozen=True, repr=False, eq=False)
class Profiles:
    histories: Histories
    """Strengths are ratings from 0 to 1; in a log without ratings, all are 1."""
    item_count: int
    scale: RatingScale | None = None
    """What 0 and 1 stand for, if there are ratings."""
    times: Floats | None = None
    """Of each entry, in days; NaN where it is not known."""

    @classmethod
    def of(cls, log: Interactions, scale: RatingScale | None = None) -> Profiles:
        histories = rated(log)
        scale = scale or _seen_scale(histories.strengths)
        if scale is None or not len(histories.items):
            scale, histories = None, collect(log).liked()
            ratings = np.ones_like(histories.strengths)
        else:
            ratings = ((histories.strengths - scale.low) / (scale.high - scale.low)).clip(0, 1)
        return cls(replace(histories, strengths=ratings), len(log.item_ids), scale, _days(log, histories))

    def __len__(self) -> int:
        return len(self.histories)

    @property
    def items(self) -> NDArray[np.int32]:
        return self.histories.items

    @property
    def ratings(self) -> NDArray[np.float32]:
        return self.histories.strengths

    @cached_property
    def users(self) -> Places:
        return self.histories.spread(np.arange(len(self), dtype=np.int32))

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return self.histories.lengths

    @cached_property
    def popularity(self) -> Places:
        return np.bincount(self.items, minlength=self.item_count)

    @cached_property
    def item_means(self) -> Floats:
        return self.item_mean(self.ratings)

    @cached_property
    def days_active(self) -> Floats:
        """From each account's first entry to its last; 0 where that is not known."""
        if self.times is None:
            return np.zeros(len(self))
        first, last = (self.histories.reduce(extreme, self.times) for extreme in (np.fmin, np.fmax))
        return np.asarray(np.nan_to_num(last - first))

    @cached_property
    def neutral_order(self) -> Places:
        """Accounts by what they rated, so that no choice among them rests on their ids or on the order of rows."""
        popularity = self.popularity[self.items]
        weighted = popularity * np.rint(1000 * self.ratings).astype(np.int64)
        return np.lexsort([self.total(weighted), self.total(popularity), self.lengths])

    def as_given(self, ratings: Floats) -> NDArray[np.float32]:
        """Back on the table's own scale."""
        low, high = (self.scale.low, self.scale.high) if self.scale else (0, 1)
        return np.asarray(low + ratings * (high - low), np.float32)

    def total(self, per_entry: NDArray[Any]) -> Floats:
        """For each account."""
        return self.histories.reduce(np.add, per_entry.astype(np.float64, copy=False))

    def mean(self, per_entry: NDArray[Any], among: Mask | None = None) -> Floats:
        """For each account, over all its entries or the marked ones; 0 where there are none."""
        if among is None:
            return self.total(per_entry) / np.maximum(self.lengths, 1)
        return self.total(per_entry * among) / np.maximum(self.total(among), 1)

    def centred(self, per_entry: NDArray[Any]) -> Floats:
        deviations: Floats = per_entry - self.mean(per_entry)[self.users]
        return deviations

    def deviation(self, per_entry: NDArray[Any]) -> Floats:
        return np.sqrt(self.mean(self.centred(per_entry) ** 2))

    def correlation(self, first: NDArray[Any], second: NDArray[Any]) -> Floats:
        """Pearson's, over each account's entries; 0 where either side is constant."""
        first, second = self.centred(first), self.centred(second)
        scale = np.sqrt(self.mean(first**2) * self.mean(second**2))
        return np.where(scale > 1e-9, self.mean(first * second) / np.maximum(scale, 1e-9), 0)

    def item_mean(self, per_entry: NDArray[Any]) -> Floats:
        return np.bincount(self.items, per_entry, self.item_count) / np.maximum(self.popularity, 1)

    def matrix(self, per_entry: NDArray[Any] | None = None) -> Matrix:
        """Accounts by items, with ones unless values are given."""
        values = np.ones(len(self.items), np.float32) if per_entry is None else per_entry.astype(np.float32)
        starts = self.histories.starts.astype(np.int32)
        return csr_array((values, self.items.copy(), starts), shape=(len(self), self.item_count))

    def graph(self, per_entry: NDArray[Any] | None = None) -> Matrix:
        """Accounts and then items as nodes, with an edge each way for every entry."""
        edges = self.matrix(per_entry)
        blocks: list[list[Any]] = [[None, edges], [edges.T, None]]
        return csr_array(block_array(blocks, format="csr"))

    def where(self, entries: Mask) -> Profiles:
        """The same accounts with only these entries, and no times."""
        return Profiles(self.histories.where(entries), self.item_count, self.scale)

    def only(self, accounts: Places) -> Profiles:
        """These accounts, which must be in rising order, numbered anew."""
        if len(accounts) == len(self):
            return self
        times = None if self.times is None else self.times[np.isin(self.users, accounts)]
        return Profiles(self.histories.readers(accounts), self.item_count, self.scale, times)


def _seen_scale(ratings: NDArray[np.float32]) -> RatingScale | None:
    """Ratings that are all the same say no more than a log without any."""
    if not len(ratings):
        return None
    low, high = np.quantile(ratings, [_STRAYS, 1 - _STRAYS])
    if low < high:  # a slip far outside the rest, such as 55 among stars, must not stretch the scale
        ratings = ratings[(2 * low - high <= ratings) & (ratings <= 2 * high - low)]
    return RatingScale(float(ratings.min()), float(ratings.max())) if np.ptp(ratings) else None


def _days(log: Interactions, histories: Histories) -> Floats | None:
    if log.times is None or not log.times.any() or not len(histories.items):
        return None
    keys, row_keys = histories.keys(), log.users.astype(np.int64) << 32 | log.items
    entries = np.searchsorted(keys, row_keys).clip(max=len(keys) - 1)
    known = (keys[entries] == row_keys) & (log.times != 0)
    days = np.full(len(keys), np.nan)
    np.fmax.at(days, entries[known], log.times[known] / 86_400_000)
    return days if known.any() else None
