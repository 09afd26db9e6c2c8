"""Batch recommendation on Spark. Each executor ranks its own readers, and no list passes through the driver."""

import io
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from reticent.data.interactions import Interactions, Source
from reticent.data.likes import RatingScale
from reticent.data.options import read_options
from reticent.data.output import write_csv
from reticent.data.pieces import as_bytes
from reticent.data.spark.reading import read_on_spark
from reticent.data.spark.shards import SparkShards, map_in_arrow, named_failures
from reticent.errors import OutputError
from reticent.files import FilePath, is_url
from reticent.models import file
from reticent.models.batch import histories_for, scale_for, tables
from reticent.models.model import Model, page_ranks
from reticent.models.request import Ids, id_texts
from reticent.progress import SILENT, Reporter

_COLUMNS = "user string, item string, rank long, score float, reason string"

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
    log, shards = read_on_spark(session, histories, read_options(reading), want_time=model.contents.reads_order)
    Reporter(quiet).notes(log.notes)
    scale, encoded = scale_for(model.contents, log, given), session.sparkContext.broadcast(file.encode(model.contents))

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
    return map_in_arrow(session.createDataFrame(packed, "lists binary"), unpack, _COLUMNS)


def _as_spark_has_it(schema: pa.Schema) -> pa.Schema:
    return pa.schema(field.with_type(pa.string()) if field.type == pa.large_string() else field for field in schema)


def as_csv_files(lists: Lists, folder: FilePath) -> None:
    """One file for each shard, each with the header. Spark moves them into place when all are written."""
    if not is_url(folder) and Path(folder).exists():
        raise OutputError(f"{folder} exists. With --engine spark, -o names a new folder.")

    def text(frames: Iterator[pl.DataFrame]) -> Iterator[bytes]:
        for number, frame in enumerate(frames):
            write_csv([frame], out := io.BytesIO(), header=number == 0)
            yield from [out.getvalue().removesuffix(b"\n")] * bool(out.tell())  # Spark ends each with a line break

    with named_failures():
        lists.rdd.flatMap(text).saveAsTextFile(
            os.fspath(folder) if is_url(folder) else f"file://{Path(folder).absolute()}"
        )
