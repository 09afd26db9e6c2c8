"""Read files or a DataFrame on the executors, with the reader that a single machine uses, and shard them by reader."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import batched
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark import RDD, TaskContext
from pyspark.sql import DataFrame, SparkSession

from reticent.data.frames import lazy_table
from reticent.data.interactions import Source, TableShape, read_parts, require_alike
from reticent.data.notes import Notes
from reticent.data.options import ReadOptions
from reticent.data.pieces import Outline, dealt, gathered, shards_of
from reticent.data.roles import Roles, choose_roles
from reticent.data.rows import Rows, read_rows
from reticent.data.shards import ShardedLog, exact_counts
from reticent.data.sources import IN_MEMORY, EmptyError
from reticent.data.spark.shards import SparkShards, map_in_arrow, merged, named_failures
from reticent.data.table import SAMPLE_ROWS
from reticent.data.unpack import files_in, reading
from reticent.errors import ClusterError, DataError, OptionError, ReticentError
from reticent.files import is_url, paths_in

_BYTES_PER_SHARD = 32 << 20
_BATCHES_PER_PART = 100  # Spark's are of 10,000 rows

type _Message = tuple[int, tuple[int, Any]]
"""To a shard, from a task: a piece. One partition beyond the shards gets each task's `_Report`."""


@dataclass(repr=False)
class _Report:
    outline: Outline = field(default_factory=Outline)
    notes: Notes = field(default_factory=Notes)
    shapes: list[TableShape] = field(default_factory=list)
    fault: ReticentError | None = None


def read_on_spark(
    session: SparkSession, source: Source, options: ReadOptions, *, want_time: bool
) -> tuple[ShardedLog, SparkShards[Any]]:
    """The log, and its shards as Spark's, which the caller is to release."""
    with named_failures():
        if urls := [str(name) for name in (source if isinstance(source, list | tuple) else [source]) if is_url(name)]:
            if len(urls) < len(paths_in(source)):
                raise DataError("Give addresses or paths, not both.")
            source = session.read.option("mergeSchema", "true").parquet(*urls)
        if isinstance(source, DataFrame):
            count, messages = _from_frame(source, options, want_time)
        else:
            count, messages = _from_files(session, source, options, want_time)
        sorted_out = messages.partitionBy(count + 1, int).values()
        (report,) = session.sparkContext.runJob(sorted_out, lambda reports: [_in_all(reports, options)], [count])
    outline = report.outline
    known = session.sparkContext.broadcast(outline)

    def gather(shard: int, pieces: Iterable[tuple[int, bytes]]) -> Iterator[Any]:
        if shard < count:
            yield gathered((piece for _, piece in sorted(pieces, key=lambda each: each[0])), known.value)

    shards = SparkShards(sorted_out.mapPartitionsWithIndex(gather), []).kept()
    try:
        if report.fault:
            raise report.fault
        report.notes.require_enough(outline.rows)
        (readers,) = exact_counts(shards, lambda shard: [len(shard.user_ids)])
    except BaseException:
        shards.release()
        raise
    has_ratings, has_times = "ratings" in outline.columns, "times" in outline.columns
    return ShardedLog(shards, outline.item_ids, readers, has_ratings, has_times, report.notes.all()), shards


def _from_files(
    session: SparkSession, source: Source, options: ReadOptions, want_time: bool
) -> tuple[int, RDD[_Message]]:
    if not (paths := paths_in(source)):
        raise OptionError("--engine spark reads files or a Spark DataFrame. A table in memory needs --engine local.")
    files = [file.absolute() for file in files_in(paths)]
    context = session.sparkContext
    count = max(context.defaultParallelism, sum(file.stat().st_size for file in files) // _BYTES_PER_SHARD)
    # In the wide layout, readers with no id are told apart by the order of the files.
    tasks = 1 if options.layout == "wide" else min(count, len(files))

    def read(its_files: Iterable[Any], report: _Report) -> Iterator[Rows]:
        return read_parts(list(its_files), options, report.notes, want_time=want_time, shapes=report.shapes)

    return count, context.parallelize(files, tasks).mapPartitionsWithIndex(partial(_deal, read, count, _fingerprint()))


def _from_frame(frame: DataFrame, options: ReadOptions, want_time: bool) -> tuple[int, RDD[_Message]]:
    if options.layout not in (None, "rows"):
        raise OptionError("A Spark DataFrame needs one row for each event. Give other layouts as files.")
    names = frame.columns
    frame = frame.toDF(*(f"c{at}" for at in range(len(names))))
    roles, notes = _roles_of(frame, names, options, want_time)
    labels, places = [names[at] for at in roles.values()], {role: place for place, role in enumerate(roles)}
    frame = frame.select(*(f"c{at}" for at in roles.values()))
    count = max(frame.sparkSession.sparkContext.defaultParallelism, frame.rdd.getNumPartitions())

    def read(batches: Iterable[pa.RecordBatch], report: _Report) -> Iterator[Rows]:
        report.notes.add(notes)
        for some in batched(batches, _BATCHES_PER_PART, strict=False):
            with reading(IN_MEMORY):
                yield from read_rows(_table(some, labels), places, options, report.notes, need_time=False)

    deal = partial(_deal, read, count, _fingerprint())
    return count, _over_batches(frame, deal)


def _roles_of(frame: DataFrame, names: list[str], options: ReadOptions, want_time: bool) -> tuple[Roles, Notes]:
    """Even the first rows stay on an executor."""

    def choose(_: int, batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
        notes = Notes()
        try:
            if not (some := list(batches)):
                notes.require_enough(0)
            with reading(IN_MEMORY):
                yield choose_roles(_table(some, names), options, notes, need_time=False, want_time=want_time), notes
        except ReticentError as fault:
            yield fault

    chosen = merged(_over_batches(frame.limit(SAMPLE_ROWS).repartition(1), choose), lambda first, _: first)
    if isinstance(chosen, ReticentError):
        raise chosen
    roles, notes = chosen
    return roles, notes


def _table(batches: Iterable[pa.RecordBatch], names: list[str]) -> Any:
    return lazy_table(IN_MEMORY, pl.DataFrame(pa.Table.from_batches(batches)).lazy(), names=names)


def _over_batches[Out](frame: DataFrame, work: Callable[[int, Iterable[pa.RecordBatch]], Iterator[Out]]) -> RDD[Out]:
    """Rows cross from Java as Arrow, which is many times faster than one by one. Results go back pickled, as all of
    Spark's own do, and never leave the job."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        assert task
        return (pa.record_batch({"out": [pickle.dumps(out)]}) for out in work(task.partitionId(), batches))

    return map_in_arrow(frame, run, "out binary").rdd.map(lambda row: pickle.loads(row[0]))


def _deal[Input](
    read: Callable[[Iterable[Input], _Report], Iterator[Rows]],
    count: int,
    fingerprint: list[int],
    task: int,
    inputs: Iterable[Input],
) -> Iterator[_Message]:
    """A fault is sent on as a report, or Spark would retry it and bury it in a trace."""
    if _fingerprint() != fingerprint:  # one reader's rows could reach two shards, and count twice
        raise ClusterError("[POLARS_VERSIONS_DIFFER] The driver and every executor need the same version of Polars.")
    report = _Report()
    try:
        for number, part in enumerate(read(inputs, report)):
            report.outline.add(Outline.of(part))
            yield from ((shard, (task << 32 | number, piece)) for shard, piece in dealt(part, count))
    except EmptyError as fault:
        report.notes.say(f"Passed over empty files: {fault}")
    except ReticentError as fault:
        report.fault = fault
    yield count, (task, report)


def _fingerprint() -> list[int]:
    return shards_of(pl.Series(["7", "a longer id, which is hashed another way"]), 2**31 - 1).to_list()


def _in_all(reports: Iterable[tuple[int, _Report]], options: ReadOptions) -> _Report:
    """On an executor, since one task's items or first row may be one reader's."""
    total, by_task = _Report(), {}
    for task, report in reports:
        total.outline.add(report.outline)
        by_task[task] = report.notes, report.shapes, report.fault
    total.outline.item_ids = total.outline.item_ids.sort()
    first = None
    try:
        for _, (notes, shapes, fault) in sorted(by_task.items()):
            for shape in shapes:
                require_alike(first := first or shape, shape, options)
            if fault:
                raise fault
            total.notes.add(notes)
    except ReticentError as fault:
        return _Report(fault=fault)
    return total
