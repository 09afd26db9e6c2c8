"""Shards that are the partitions of an RDD."""

import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray
from py4j.protocol import Py4JError
from pyspark import RDD, StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from reticent.data.shards import Shards
from reticent.errors import ClusterError

_MERGED_AT_ONCE = 32


class SparkShards[Shard](Shards[Shard]):
    def __init__(self, rdd: RDD[Shard], stored: list[RDD[Any]]) -> None:
        """`stored` collects all that is kept of one log, to be let go together."""
        self.rdd, self._stored = rdd, stored

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        # A statistic may be a method of what holds these shards. An executor has no use for them.
        return type(None), ()

    def map[New](self, change: Callable[[Shard], New]) -> SparkShards[New]:
        return SparkShards(self.rdd.map(change), self._stored)

    def kept(self) -> SparkShards[Shard]:
        self._stored.append(self.rdd.persist(StorageLevel.MEMORY_AND_DISK))
        return self

    def total(self, statistic: Callable[[Shard], NDArray[np.int64]]) -> NDArray[np.int64]:
        return merged(self.rdd.map(statistic), add)

    def release(self) -> None:
        """Remove the rows from the executors' memory and disks."""
        with suppress(Py4JError):  # the cluster is gone already
            for rdd in self._stored:
                rdd.unpersist()
            self.rdd.cleanShuffleDependencies()


def merged[Part](parts: RDD[Part], merge: Callable[[Part, Part], Part]) -> Part:
    """Spark's own `reduce` would send each partition's part to the driver, and that may be one reader's.

    A part travels whole. Were it cut up, a retry could join halves of two random draws, and pass a reader's bound.
    """
    while (count := parts.getNumPartitions()) > 1:
        groups = math.ceil(count / _MERGED_AT_ONCE)
        keyed: RDD[tuple[int, Part]] = parts.mapPartitionsWithIndex(_keyed(groups))
        parts = keyed.reduceByKey(merge, groups, int).values()
    with named_failures():
        (total,) = parts.collect()
    return total


def _keyed[Part](groups: int) -> Callable[[int, Any], Iterator[tuple[int, Part]]]:
    return lambda partition, parts: ((partition % groups, part) for part in parts)


def map_in_arrow(frame: DataFrame, work: Callable[[Any], Any], columns: str) -> DataFrame:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # which plays no part here
        return frame.mapInArrow(work, columns)


@contextmanager
def named_failures() -> Iterator[None]:
    """Spark's messages run to pages, and may quote a row."""
    try:
        yield
    except (Py4JError, PySparkException) as error:
        if missing := re.search(r"No module named '(\w+)", str(error)):
            raise ClusterError(
                f"An executor's Python lacks {missing[1]}. Install 'reticent[spark]' there, or set PYSPARK_PYTHON."
            ) from error
        kind = re.search(r"\[([A-Z_.]{8,})\]|\b(OutOfMemoryError|MemoryError)\b", str(error))
        raise ClusterError(
            f"Spark's job failed{f' ({kind[1] or kind[2]})' if kind else ''}. Its log says why."
        ) from error
