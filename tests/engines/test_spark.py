"""Spark on real, separate executors, against the local engine. It is one test, since a cluster is slow to start."""

import logging
import os
import pickle
import re
import shutil
import signal
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import reticent
from harness import lacking
from reticent.cli import main
from reticent.cli.spark_log import spark_log_aside
from reticent.errors import ClusterError, DataError, OptionError, OutputError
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
    session = builder.config("spark.default.parallelism", 2).config("spark.locality.wait", 0).getOrCreate()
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


def our_notes(capfd):
    """Java's lines, on the same stream, begin with a date or are indented. The ledger's differ from build to build."""
    return re.findall(r"^(?!Ledger)[A-Z][a-z]+[ :].*", capfd.readouterr().err, re.MULTILINE)


def test_a_cluster_gives_what_one_machine_does(spark, at_the_driver, subtests, tmp_path, capfd):
    folder = in_files(LOG, tmp_path / "log", 5)
    for name in ("empty.csv", "part-2-empty.csv"):
        (folder / name).touch()
    (unrated := LOG.drop("rating")).write_parquet(tmp_path / "log.parquet")
    frame = spark.read.parquet(str(tmp_path / "log.parquet")).repartition(2)

    with subtests.test("readers in many files, with ratings; the driver gets only totals"):
        on_spark, notes = sums_and_file(folder, catalog=CATALOG, engine="spark", quiet=False), our_notes(capfd)
        assert on_spark == sums_and_file(folder, catalog=CATALOG, quiet=False)
        assert notes == our_notes(capfd)
        assert f"Passed over empty files: {folder / 'empty.csv'} and 1 more." in notes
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

    with subtests.test("odd columns and ids, fewer readers than shards, and an odd folder"):
        from reticent.engines.spark import write_lists

        capfd.readouterr()
        spark.conf.set("spark.sql.session.timeZone", "GMT+05:30")
        odd = spark.sql(
            "select array('007', '=1+1', null)[id] user, cast(id * 999 + 1 as decimal(9, 2)) item, 5 rating, "
            "now() time, parse_json('1') `a.b`, make_interval(1) `a.b`, array(now()) times from range(0, 3, 1, 3)"
        )
        write_lists(model, odd, out := tmp_path / "a:b #1", n=1, rating_scale=(1, 5))
        notes = our_notes(capfd)
        assert "Dropped 1 row with no user (the table, partition 2 row 1)." in notes
        assert "Readers with no item that the model knows, given what is popular: 1." in notes
        lists = pl.concat(pl.read_csv(part.read_bytes(), infer_schema=False) for part in out.glob("part-*"))
        best = [("'=1+1", model.recommend([], 1)[0].item), ("007", model.recommend([1], 1)[0].item)]
        assert sorted(lists.select("user", "item").rows()) == best

    with subtests.test("another thread's session is left running"), ThreadPoolExecutor(1) as pool:
        with pytest.raises(DataError, match="cannot read a pipe"):
            pool.submit(reticent.build, os.devnull, engine="spark").result()
        assert spark.sparkContext._jsc

    with subtests.test("mistakes are named as on one machine"):
        (folder / "odd.csv").write_text("reader-1,5\nreader-2,6\n")
        with pytest.raises(DataError, match="not laid out alike"):
            reticent.build(folder, engine="spark")
        with pytest.raises(DataError, match="Found no user column"):
            reticent.build(frame.drop("user"))
        with pytest.raises(DataError, match="has no header"):
            reticent.build(spark.sql("select '10.0.0.1' _c0, 5 _c1"))
        with pytest.raises(DataError, match="Only the log of build"):
            reticent.evaluate(frame)
        with pytest.raises(OptionError, match="needs --engine spark"):
            reticent.build(frame, engine="local")
        with pytest.raises(OptionError, match="streaming"):
            reticent.build(spark.readStream.schema(frame.schema).parquet(str(folder)))
        with pytest.raises(ClusterError, match="nothing at that address"):
            reticent.build((tmp_path / "absent").as_uri(), engine="spark")
        with pytest.raises(OptionError, match="no categories"):
            reticent.build(unrated, quiet=True).recommend_all(frame, categories=["Travel"])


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


def test_an_address_needs_spark_and_its_file_is_guarded_as_a_path_is(tmp_path):
    LOG.write_parquet(path := tmp_path / "log.parquet")
    with pytest.raises(OptionError, match="needs --engine spark"):
        reticent.build(path.as_uri())
    with pytest.raises(OutputError, match="is an input"):
        reticent.build(path.as_uri(), engine="spark", output=path)
    with pytest.raises(DataError, match="its own catalogue"):
        reticent.build(path.as_uri(), engine="spark", catalog=path)


@pytest.mark.parametrize(("name", "message"), [(".", "names a new folder"), ("absent/lists", "Cannot write")])
def test_a_folder_that_cannot_be_made_is_refused_before_spark_starts(name, message, tmp_path):
    from reticent.engines.spark import write_lists

    with pytest.raises(OutputError, match=message):
        write_lists(None, "log.csv", tmp_path / name)


def test_lists_that_are_stopped_halfway_leave_nothing(tmp_path):
    from reticent.models.spark_lists import as_csv_files

    def save(address):
        Path(address.removeprefix("file://"), "_temporary").mkdir(parents=True)
        raise KeyboardInterrupt

    (parent := tmp_path / "parent").mkdir()
    with pytest.raises(KeyboardInterrupt):
        as_csv_files(Mock(**{"rdd.flatMap.return_value.saveAsTextFile": save}), parent / "lists")
    assert not list(parent.iterdir())


def test_no_trace_repeats_a_row_that_spark_quoted():
    from py4j.protocol import Py4JError

    from reticent.data.spark.shards import named_failures

    fault = Py4JError("[CAST_INVALID_INPUT] The value 'reader-1' cannot be cast")
    with pytest.raises(ClusterError, match="CAST_INVALID_INPUT") as raised, named_failures():
        raise fault
    assert "reader-1" not in "".join(traceback.format_exception(raised.value))


def test_sparks_output_is_off_the_terminal_and_kept_only_if_it_fails(tmp_path, monkeypatch, capfd):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with spark_log_aside():
        os.write(2, b"a banner\n")
        print("a note", file=sys.stderr)
    assert not list(folder.iterdir())

    def fail():
        from py4j.protocol import Py4JError

        from reticent.data.spark.shards import named_failures

        os.write(2, b"from Java\n")
        logging.getLogger("py4j").error("from Py4J")
        with named_failures():
            raise Py4JError("TaskResultLost, after reader-1")

    with pytest.raises(ClusterError, match="out of memory") as raised, spark_log_aside():
        fail()
    (log,) = folder.iterdir()
    assert str(raised.value).endswith(str(log))
    assert log.read_text() == "from Java\nfrom Py4J\n"
    assert capfd.readouterr().err == "a note\n"


def test_ctrl_c_waits_until_java_has_started_and_can_end_with_us(monkeypatch):
    from pyspark import SparkContext

    launched = []

    def launch(conf):
        signal.raise_signal(signal.SIGINT)
        launched.append(conf.get("spark.master"))

    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setattr(SparkContext, "_ensure_initialized", launch)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            reticent.build("log.csv", engine="spark", master="local[2]")
    finally:
        signal.signal(signal.SIGINT, before)
    assert launched == ["local[2]"]
