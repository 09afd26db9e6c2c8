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
_CAUSES = {
    r"No module named '(\w+)": r"An executor lacks \1. Install 'reticent[spark]' there, or set PYSPARK_PYTHON.",
    "POLARS_VERSIONS_DIFFER": "The driver and every executor need the same version of Polars.",
    "PYTHON_VERSION_MISMATCH": "The driver and every executor need the same version of Python. Set PYSPARK_PYTHON.",
    "PATH_NOT_FOUND": "Spark found nothing at that address.",
    "CANNOT_READ_FILE_FOOTER|UNABLE_TO_INFER_SCHEMA": "An address must hold Parquet files, and no others.",
    r"No FileSystem for scheme|Class \S+FileSystem not found": "Spark lacks the connector for that kind of address.",
    "FileAlreadyExistsException": "The output exists. With --engine spark, -o names a new folder.",
    r"MemoryError\b|TaskResultLost": "Spark ran out of memory. Give it more, or cut the log into more parts.",
    r"\[([A-Z_.]{8,})\]": r"Spark's job failed (\1).",
}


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
        # In Java's heap they would crowd out the sums, which take up to 100 MB each.
        self._stored.append(self.rdd.persist(StorageLevel.DISK_ONLY))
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
    with without_pandas_warning():
        return frame.mapInArrow(work, columns)


@contextmanager
def without_pandas_warning() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # which plays no part here
        yield


@contextmanager
def named_failures() -> Iterator[None]:
    """Spark's messages run to pages, and may quote a row."""
    try:
        yield
    except (Py4JError, PySparkException) as error:
        causes = (found.expand(cause) for sign, cause in _CAUSES.items() if (found := re.search(sign, str(error))))
        raise ClusterError(next(causes, "Spark's job failed.")) from None
