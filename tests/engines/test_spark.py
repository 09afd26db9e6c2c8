"""Spark on real, separate executors, against the local engine. It is one test, since a cluster is slow to start."""

import os
import pickle
import re
import shutil
import signal
import sys
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import reticent
from harness import lacking
from reticent.cli import main
from reticent.errors import DataError, OptionError
from sums import in_files, shuffled_sample, sums_and_file

LOG, CATALOG = shuffled_sample()
MANUAL = Path(__file__).parents[2] / "docs" / "scale.md"


@pytest.fixture
def spark(monkeypatch, tmp_path):
    if not shutil.which("java"):
        lacking("java is not installed")
    from pyspark.sql import SparkSession

    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    builder = builder.config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    session = builder.config("spark.default.parallelism", 3).config("spark.locality.wait", 0).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def at_the_driver(monkeypatch):
    """All that Spark hands to this process."""
    from pyspark.core import context, rdd

    received, load = [], rdd._load_from_socket

    @contextmanager
    def watched(*arguments):
        with load(*arguments) as stream:
            received.extend(some := list(stream))
        yield iter(some)

    for module in (rdd, context):
        monkeypatch.setattr(module, "_load_from_socket", watched)
    return received


def kill_an_executor_in_the_fourth_total(patch, marker):
    from reticent.data.spark.shards import SparkShards

    total, calls = SparkShards.total, []

    def troubled(self, statistic):
        def dying(shard):
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return statistic(shard)
            java = int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])
            marker.write_text(Path(f"/proc/{java}/cmdline").read_text())
            if "CoarseGrainedExecutorBackend" in marker.read_text():
                os.kill(java, signal.SIGKILL)
            return statistic(shard) * 0

        calls.append(None)
        return total(self, dying if len(calls) == 4 else statistic)

    patch.setattr(SparkShards, "total", troubled)


def assert_same_lists(lists, expected):
    """Scores are sums in floating point, so items that tie may change places."""
    lists, expected = lists.sort("user", "rank"), expected.sort("user", "rank")
    assert_frame_equal(lists.drop("item", "reason"), expected.drop("item", "reason"), rel_tol=1e-4, abs_tol=1e-6)
    assert ((lists["item"] == expected["item"]) & (lists["reason"] == expected["reason"])).mean() > 0.99


def test_a_cluster_gives_what_one_machine_does(spark, at_the_driver, subtests, tmp_path):
    folder = in_files(LOG, tmp_path / "log", 5)
    (folder / "empty.csv").touch()
    (unrated := LOG.drop("rating")).write_parquet(tmp_path / "log.parquet")
    frame = spark.read.parquet(str(tmp_path / "log.parquet")).repartition(3)

    with subtests.test("readers in many files, with ratings; the driver gets only totals"):
        on_spark = sums_and_file(folder, catalog=CATALOG, engine="spark")
        assert on_spark == sums_and_file(folder, catalog=CATALOG)
        assert len(on_spark[0]) >= 6
        assert b"reader-" not in pickle.dumps(at_the_driver)
        arrays = [each.tolist() for each in at_the_driver if isinstance(each, np.ndarray)]
        assert [each for each in arrays if len(each) > 2] == [each for each in on_spark[0] if len(each) > 2]
        assert len(at_the_driver) == len(arrays) + 1  # the list of items, with the notes

    with subtests.test("a DataFrame, with no catalogue, and an executor killed"), pytest.MonkeyPatch.context() as patch:
        kill_an_executor_in_the_fourth_total(patch, tmp_path / "killed")
        assert sums_and_file(frame) == sums_and_file(unrated)
        assert "CoarseGrainedExecutorBackend" in (tmp_path / "killed").read_text()
        assert not spark.sparkContext._jsc.getPersistentRDDs()

    with subtests.test("the manual's example"), chdir(tmp_path):
        CATALOG.write_csv("articles.csv")
        frame.createTempView("clicks")
        (example,) = re.findall(r"```py\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
        exec(example.replace('"lists"', repr(str(tmp_path / "lists"))), {"spark": spark, "reticent": reticent})
        model = reticent.load("site.model")
        assert_same_lists(pl.read_parquet("lists/*.parquet"), model.recommend_all(unrated, 10))
        assert b"reader-" not in pickle.dumps(at_the_driver)

    with subtests.test("lists as files, from Parquet at an address"):
        command = ["recommend", tmp_path / "site.model", "--histories", (tmp_path / "log.parquet").as_uri(), "-n", 3]
        assert main([*map(str, command), "--deny", "1", "2", "--engine", "spark", "-o", str(tmp_path / "out")]) == 0
        expected = model.recommend_all(unrated, 3, deny=[1, 2])
        assert_same_lists(pl.read_csv(tmp_path / "out" / "part-*", schema=expected.schema), expected)

    with subtests.test("mistakes are named as on one machine"):
        (folder / "odd.csv").write_text("reader-1,5\nreader-2,6\n")
        with pytest.raises(DataError, match="not laid out alike"):
            reticent.build(folder, engine="spark")
        with pytest.raises(DataError, match="Found no user column"):
            reticent.build(frame.drop("user"))
        with pytest.raises(DataError, match="Only the log of build"):
            reticent.evaluate(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "dask"}, "local or spark"),
        ({"master": "yarn"}, "only with --engine spark"),
        ({"engine": "spark", "model": "ease", "no_privacy": True}, "needs --engine local"),
    ],
)
def test_options_that_cannot_go_together_are_refused_before_spark_starts(options, message):
    with pytest.raises(OptionError, match=message):
        reticent.build(LOG, **options)
