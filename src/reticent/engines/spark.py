"""Build and recommend on a Spark cluster. The executors bound and sum; the noise is added once, on the driver."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from reticent.data.options import ReadOptions
from reticent.data.shards import ShardedLog
from reticent.data.sources import Source
from reticent.data.spark.reading import read_on_spark
from reticent.data.spark.shards import without_pandas_warning
from reticent.errors import ClusterError, OptionError
from reticent.files import FilePath
from reticent.models.model import Model
from reticent.models.spark_lists import as_csv_files, check_new_folder, lists_on_spark


@contextmanager
def read_log(source: Source, options: ReadOptions, *, want_time: bool, master: str | None) -> Iterator[ShardedLog]:
    with _session(source, master) as session:
        log, shards = read_on_spark(session, source, options, want_time=want_time)
        try:
            yield log
        finally:
            shards.release()


def write_lists(
    model: Model, histories: Source, folder: FilePath, *, master: str | None = None, **options: Any
) -> None:
    """`Model.recommend_all`, into a new folder of CSV files."""
    check_new_folder(folder)
    with _session(histories, master) as session:
        lists = lists_on_spark(session, model, histories, **options)
        try:
            as_csv_files(lists, folder)
        finally:
            lists.release()


@contextmanager
def _session(source: Source, master: str | None) -> Iterator[SparkSession]:
    """The program's own, if it has one. Otherwise one is started, and stopped again."""
    # `getActiveSession` knows only this thread's, and nothing of a bare context.
    if isinstance(source, DataFrame) or SparkContext._active_spark_context:
        if master is not None:
            raise OptionError("A Spark session is running already, and has its master.")
        yield source.sparkSession if isinstance(source, DataFrame) else SparkSession.builder.getOrCreate()
        return
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    conf = SparkConf().setAppName("reticent").set("spark.log.level", "ERROR")
    conf.set("spark.ui.enabled", "false").set("spark.ui.showConsoleProgress", "false")
    if master is not None:
        conf.setMaster(master)
    try:
        with _interrupt_deferred():  # Java, if left while it starts, would run for ever
            SparkContext._ensure_initialized(conf=conf)
        with without_pandas_warning():
            session = SparkSession.builder.config(conf=conf).getOrCreate()
    except (PySparkException, Py4JError) as error:
        raise ClusterError("Spark did not start. It needs Java 17 or newer, and a --master that answers.") from error
    try:
        yield session
    finally:
        session.stop()


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # no other is interrupted
        yield
        return
    received: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            signal.raise_signal(signal.SIGINT)
