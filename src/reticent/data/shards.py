"""A log in shards, each of which holds all the rows of its readers. Every statistic is a sum over readers, so a model
is learned by the same code from one shard in memory, from many on a disk, or from a cluster's."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers, Statistic
from reticent.errors import OptionError
from reticent.parallel import ordered_map

if TYPE_CHECKING:
    from reticent.data.interactions import Interactions


class Shards[Shard](ABC):
    @abstractmethod
    def map[New](self, change: Callable[[Shard], New]) -> Shards[New]:
        """The change may be made again each time that the result is used."""

    @abstractmethod
    def kept(self) -> Shards[Shard]:
        """For shards that will be gone through many times."""

    @abstractmethod
    def total(self, statistic: Callable[[Shard], NDArray[np.int64]]) -> NDArray[np.int64]: ...


@dataclass(frozen=True, repr=False)
class Whole[Shard](Shards[Shard]):
    """One shard, in memory."""

    only: Shard

    def map[New](self, change: Callable[[Shard], New]) -> Whole[New]:
        return Whole(change(self.only))

    def kept(self) -> Whole[Shard]:
        return self

    def total(self, statistic: Callable[[Shard], NDArray[np.int64]]) -> NDArray[np.int64]:
        return statistic(self.only)


@dataclass(frozen=True, repr=False)
class OnDemand[Shard](Shards[Shard]):
    """Shards of this machine that are made a few at a time, on every core."""

    makers: Sequence[Callable[[], Shard]]
    put_away: Callable[[Any], Callable[[], Any]]
    """Stores a shard, and gives what loads it again."""

    def map[New](self, change: Callable[[Shard], New]) -> OnDemand[New]:
        def changed(make: Callable[[], Shard]) -> Callable[[], New]:
            return lambda: change(make())

        return OnDemand([changed(make) for make in self.makers], self.put_away)

    def kept(self) -> OnDemand[Shard]:
        return OnDemand(list(ordered_map(lambda make: self.put_away(make()), self.makers)), self.put_away)

    def total(self, statistic: Callable[[Shard], NDArray[np.int64]]) -> NDArray[np.int64]:
        return reduce(iadd, ordered_map(lambda make: statistic(make()), self.makers))


def whole[Shard](shards: Shards[Shard]) -> Shard:
    if not isinstance(shards, Whole):
        raise OptionError(
            "Without privacy, this model is fitted to all ratings in one place. Use --engine local, or --rating none."
        )
    only: Shard = shards.only
    return only


def readers_of(shards: Shards[Histories]) -> Readers:
    return whole(shards) if isinstance(shards, Whole) else _Sharded(shards)


@dataclass(frozen=True, repr=False)
class _Sharded:
    shards: Shards[Histories]

    def total(self, statistic: Statistic) -> NDArray[np.int64]:
        # The shards keep the cores busy, so each takes its blocks in turn.
        return self.shards.total(lambda shard: reduce(iadd, map(statistic, shard.blocks(at_least=1))))


@dataclass(frozen=True, repr=False)
class ShardedLog:
    shards: Shards[Interactions]
    item_ids: pl.Series
    """Every shard numbers its items among these."""
    readers: int
    has_ratings: bool
    has_times: bool
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, log: Interactions | ShardedLog) -> ShardedLog:
        if isinstance(log, ShardedLog):
            return log
        return cls(
            Whole(log), log.item_ids, len(log.user_ids), log.ratings is not None, log.times is not None, log.notes
        )

    def count(self, counts: Callable[[Interactions], Sequence[int | np.integer]]) -> list[int]:
        """Exact figures, which are for the operator alone."""
        return exact_counts(self.shards, counts)

    def renumbered(self, numbers: NDArray[np.int32], item_ids: pl.Series) -> ShardedLog:
        shards = self.shards.map(lambda log: replace(log, items=numbers[log.items], item_ids=item_ids))
        return replace(self, shards=shards, item_ids=item_ids)


def exact_counts[Shard](shards: Shards[Shard], counts: Callable[[Shard], Sequence[int | np.integer]]) -> list[int]:
    return list(map(int, shards.total(lambda shard: np.array(counts(shard), np.int64))))
