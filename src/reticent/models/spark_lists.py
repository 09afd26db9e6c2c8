"""Batch recommendation on Spark. Each executor ranks its own readers, and no list passes through the driver."""

import io
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from reticent.data.interactions import Interactions, Source
from reticent.data.likes import RatingScale, collect
from reticent.data.notes import without_promises
from reticent.data.options import read_options
from reticent.data.output import write_csv
from reticent.data.pieces import as_bytes
from reticent.data.shards import exact_counts
from reticent.data.spark.reading import read_on_spark
from reticent.data.spark.shards import SparkShards, map_in_arrow, named_failures
from reticent.errors import OutputError
from reticent.files import FilePath, check_output, is_url
from reticent.models import file
from reticent.models.batch import histories_for, report_strangers, scale_for, tables
from reticent.models.model import Model, page_ranks
from reticent.models.ratings import report_likes
from reticent.models.request import Ids, id_texts
from reticent.progress import SILENT, Reporter

_COLUMNS = {"user": "string", "item": "string", "rank": "long", "score": "float", "reason": "string"}

type Lists = SparkShards[Iterator[pl.DataFrame]]


def lists_on_spark(
    session: SparkSession,
    model: Model,
    histories: Source,
    n: int = 10,
    *,
    page: int = 1,
    allow: Ids | None = None,
    deny: Ids | None = None,
    categories: Ids | None = None,
    include_seen: bool = False,
    rating_scale: tuple[float, float] | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Lists:
    """As `Model.recommend_in_parts`, for each shard."""
    ranks, given, now = page_ranks(n, page), RatingScale.given(rating_scale), time.time()
    filters = [None if ids is None else list(id_texts(ids)) for ids in (allow, deny, categories)]
    model.ranker(filters[0], filters[1], filters[2], now)  # a filter's fault is named here, not in an executor's trace
    log, shards = read_on_spark(session, histories, read_options(reading), want_time=model.contents.reads_order)
    reporter, encoded = Reporter(quiet), session.sparkContext.broadcast(file.encode(model.contents))
    reporter.notes(without_promises(log.notes))

    def strangers(shard: Interactions) -> list[int]:
        return [(histories_for(file.decode(encoded.value), shard, scale, SILENT).histories.lengths == 0).sum()]

    try:
        scale = scale_for(model.contents, log, given)
        if not quiet:
            report_likes(log.has_ratings, shards.map(lambda shard: collect(shard, scale)), scale, reporter)
            report_strangers(exact_counts(shards, strangers)[0], reporter)
    except BaseException:
        shards.release()
        raise

    def lists(shard: Interactions) -> Iterator[pl.DataFrame]:
        local = Model(file.decode(encoded.value))
        ranker = local.ranker(filters[0], filters[1], filters[2], now)
        known = histories_for(local.contents, shard, scale, SILENT)
        return tables(local.contents, shard.user_ids, known, ranker, ranks, include_seen, SILENT)

    return shards.map(lists)


def as_frame(session: SparkSession, lists: Lists) -> DataFrame:
    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for packed in (cell.as_py() for batch in batches for cell in batch[0]):
            table = pl.read_ipc(packed).to_arrow(compat_level=pl.CompatLevel.oldest())
            yield from table.cast(_as_spark_has_it(table.schema)).to_batches()

    packed = lists.rdd.flatMap(lambda frames: ((as_bytes(frame),) for frame in frames))
    columns = ", ".join(map(" ".join, _COLUMNS.items()))
    return map_in_arrow(session.createDataFrame(packed, "lists binary"), unpack, columns)


def _as_spark_has_it(schema: pa.Schema) -> pa.Schema:
    return pa.schema(field.with_type(pa.string()) if field.type == pa.large_string() else field for field in schema)


def check_new_folder(folder: FilePath) -> None:
    if is_url(folder):
        return
    if os.path.lexists(Path(folder)):
        raise OutputError(f"{folder} exists. With --engine spark, -o names a new folder.")
    check_output(folder, inputs=[])


def as_csv_files(lists: Lists, folder: FilePath) -> None:
    """One file for each shard, each with the header. Spark moves them into place when all are written."""

    def text(frames: Iterator[pl.DataFrame]) -> Iterator[bytes]:
        yield ",".join(_COLUMNS).encode()
        for frame in filter(len, frames):
            write_csv([frame], out := io.BytesIO(), header=False)
            yield out.getvalue().removesuffix(b"\n")  # Spark ends each with a line break

    lines = lists.rdd.flatMap(text)
    if is_url(folder):
        with named_failures():
            lines.saveAsTextFile(os.fspath(folder))
        return
    # Stopped halfway, Spark leaves some readers' lists behind, in a folder that a second try would be refused.
    with _drafted(Path(folder).absolute()) as draft, named_failures():
        lines.saveAsTextFile(f"file://{draft}")


@contextmanager
def _drafted(folder: Path) -> Iterator[Path]:
    draft = folder.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        yield draft
        draft.rename(folder)
    except OSError as error:
        raise OutputError(f"Cannot write {folder}: {error.strerror}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
