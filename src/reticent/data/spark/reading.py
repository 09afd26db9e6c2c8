"""Read files or a DataFrame on the executors, with the reader that a single machine uses, and shard them by reader."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark import RDD, TaskContext
from pyspark.sql import DataFrame, SparkSession, functions, types

from reticent.data.frames import lazy_table
from reticent.data.interactions import Source, TableShape, read_parts, require_alike
from reticent.data.notes import Notes
from reticent.data.options import ReadOptions
from reticent.data.pieces import Outline, dealt, gathered, shards_of
from reticent.data.roles import Roles, choose_roles
from reticent.data.rows import Rows, read_rows
from reticent.data.shards import ShardedLog, exact_counts
from reticent.data.sources import IN_MEMORY, EmptyError, pass_over
from reticent.data.spark.shards import SparkShards, map_in_arrow, merged, named_failures
from reticent.data.table import LINE, SAMPLE_ROWS, Table
from reticent.data.unpack import files_in, reading
from reticent.errors import ClusterError, DataError, OptionError, ReticentError
from reticent.files import is_url, paths_in

_BYTES_PER_SHARD = 32 << 20
_BATCHES_PER_PART = 100  # Spark's are of 10,000 rows
_PLAIN_TYPES = (
    *(types.NumericType, types.BooleanType, types.StringType, types.BinaryType),
    *(types.DateType, types.TimestampType, types.TimestampNTZType),
)

type _Message = tuple[int, tuple[int, Any]]
"""To a shard, from a task: a piece. The first shard also gets each task's `_Report`."""


@dataclass(repr=False)
class _Report:
    outline: Outline = field(default_factory=Outline)
    notes: Notes = field(default_factory=Notes)
    shapes: list[TableShape] = field(default_factory=list)
    empty_files: list[str] = field(default_factory=list)
    fault: ReticentError | None = None


def read_on_spark(
    session: SparkSession, source: Source, options: ReadOptions, *, want_time: bool
) -> tuple[ShardedLog, SparkShards[Any]]:
    """The log, and its shards as Spark's, which the caller is to release."""
    if type(session).__module__.startswith("pyspark.sql.connect"):
        raise OptionError("Spark Connect has no RDDs, which Reticent needs. Use a classic session, or spark-submit.")
    with named_failures():
        if urls := [str(name) for name in (source if isinstance(source, list | tuple) else [source]) if is_url(name)]:
            if len(urls) < len(paths_in(source)):
                raise DataError("Give addresses or paths, not both.")
            source = session.read.option("mergeSchema", "true").parquet(*urls)
        if isinstance(source, DataFrame):
            count, messages = _from_frame(source, options, want_time)
        else:
            count, messages = _from_files(session, source, options, want_time)
        sorted_out = messages.partitionBy(count, int).values()
        (report,) = session.sparkContext.runJob(sorted_out, lambda first: [_in_all(first, options)], [0])
    outline = report.outline
    known = session.sparkContext.broadcast(outline)

    def gather(received: Iterable[tuple[int, Any]]) -> Iterator[Any]:
        pieces = {place: piece for place, piece in received if not isinstance(piece, _Report)}
        yield gathered(map(pieces.pop, sorted(pieces)), known.value)

    shards = SparkShards(sorted_out.mapPartitions(gather), []).kept()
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
    if any(not file.is_file() or file.as_posix().startswith(("/dev/stdin", "/dev/fd/")) for file in files):
        raise DataError("Spark's executors cannot read a pipe or standard input. Give files, or --engine local.")
    context = session.sparkContext
    count = max(context.defaultParallelism, sum(file.stat().st_size for file in files) // _BYTES_PER_SHARD)
    # In the wide layout, readers with no id are told apart by the order of the files.
    groups = [files] if options.layout == "wide" else [[file] for file in files]

    def read(_: int, its_groups: Iterable[list[Path]], report: _Report) -> Iterator[Rows]:
        for group in its_groups:
            if unseen := next((file for file in group if not file.exists()), None):
                raise DataError(f"An executor cannot see {unseen}. Each needs the log at the same path.")
            try:
                yield from read_parts(group, options, report.notes, want_time=want_time, shapes=report.shapes)
            except EmptyError:
                report.empty_files += map(str, group)

    tasks = context.parallelize(groups, min(count, len(groups)))
    return count, tasks.mapPartitionsWithIndex(partial(_deal, read, count, _fingerprint()))


def _from_frame(frame: DataFrame, options: ReadOptions, want_time: bool) -> tuple[int, RDD[_Message]]:
    if options.layout not in (None, "rows"):
        raise OptionError("A Spark DataFrame needs one row for each event. Give other layouts as files.")
    if frame.isStreaming:
        raise OptionError("A streaming DataFrame has no end. Give a table that the stream was written to.")
    names = [re.sub(r"^_c?(?=\d+$)", "", name) for name in frame.columns]  # Spark's for columns with no header
    frame = frame.toDF(*(f"c{at}" for at in range(len(names))))
    roles, notes = _roles_of(frame, names, options, want_time)
    labels, places = [names[at] for at in roles.values()], {role: place for place, role in enumerate(roles)}
    frame = frame.select(*(f"c{at}" for at in roles.values()))
    count = max(frame.sparkSession.sparkContext.defaultParallelism, frame.rdd.getNumPartitions())

    def read(task: int, batches: Iterable[pa.RecordBatch], report: _Report) -> Iterator[Rows]:
        report.notes.add(notes)
        before = 0
        for some in batched(batches, _BATCHES_PER_PART, strict=False):
            with reading(IN_MEMORY):
                table = _placed(_table(some, labels), task, before)
                yield from read_rows(table, places, options, report.notes, need_time=False)
            before += sum(map(len, some))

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

    # Polars lacks some of Spark's types, and a column that plays no part must not stop the read.
    plain = (each.name if isinstance(each.dataType, _PLAIN_TYPES) else functions.lit("?") for each in frame.schema)
    sample = frame.select(*plain).toDF(*frame.columns)
    chosen = merged(_over_batches(sample.limit(SAMPLE_ROWS).repartition(1), choose), lambda first, _: first)
    if isinstance(chosen, ReticentError):
        raise chosen
    roles, notes = chosen
    return roles, notes


def _table(batches: Iterable[pa.RecordBatch], names: list[str]) -> Table:
    rows = pa.Table.from_batches(batches)
    # Times come labelled with the session's zone, which Java may spell in ways that Polars refuses.
    rows = rows.cast(
        pa.schema(
            each.with_type(pa.timestamp("us")) if pa.types.is_timestamp(each.type) else each for each in rows.schema
        )
    )
    return lazy_table(IN_MEMORY, pl.DataFrame(rows).lazy(), names=names)


def _placed(table: Table, partition: int, rows_before: int) -> Table:
    """Notes then name a row by its place in its partition."""
    return replace(
        table,
        read=lambda columns: (batch.with_columns(pl.col(LINE) + rows_before) for batch in table.read(columns)),
        unit=f"partition {partition} row",
    )


def _over_batches[Out](frame: DataFrame, work: Callable[[int, Iterable[pa.RecordBatch]], Iterator[Out]]) -> RDD[Out]:
    """Rows cross from Java as Arrow, which is many times faster than one by one. Results go back pickled, as all of
    Spark's own do, and never leave the job."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        assert task
        return (pa.record_batch({"out": [pickle.dumps(out)]}) for out in work(task.partitionId(), batches))

    return map_in_arrow(frame, run, "out binary").rdd.map(lambda row: pickle.loads(row[0]))


def _deal[Input](
    read: Callable[[int, Iterable[Input], _Report], Iterator[Rows]],
    count: int,
    fingerprint: list[int],
    task: int,
    inputs: Iterable[Input],
) -> Iterator[_Message]:
    """A fault is sent on as a report, or Spark would retry it and bury it in a trace."""
    if _fingerprint() != fingerprint:  # one reader's rows could reach two shards, and count twice
        raise ClusterError("POLARS_VERSIONS_DIFFER")
    report = _Report()
    try:
        for number, part in enumerate(read(task, inputs, report)):
            report.outline.add(Outline.of(part))
            yield from ((shard, (task << 32 | number, piece)) for shard, piece in dealt(part, count))
    except ReticentError as fault:
        report.fault = fault
    yield 0, (task, report)


def _fingerprint() -> list[int]:
    return shards_of(pl.Series(["7", "a longer id, which is hashed another way"]), 2**31 - 1).to_list()


def _in_all(received: Iterable[tuple[int, Any]], options: ReadOptions) -> _Report:
    """On an executor, since one task's items or first row may be one reader's."""
    total, by_task = _Report(), {}
    for task, report in received:
        if isinstance(report, _Report):
            total.outline.add(report.outline)
            by_task[task] = replace(report, outline=Outline())
    total.outline.item_ids = total.outline.item_ids.sort()
    first, empty = None, []
    try:
        for _, report in sorted(by_task.items()):
            for shape in report.shapes:
                require_alike(first := first or shape, shape, options)
            if report.fault:
                raise report.fault
            total.notes.add(report.notes)
            empty += report.empty_files
        pass_over(empty, total.notes, are_all=not first)
    except ReticentError as fault:
        return _Report(fault=fault)
    return total
