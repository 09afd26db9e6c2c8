"""A log too large to hold gives exactly what it would in memory."""

import tempfile

import polars as pl
import pytest

import reticent
from reticent.data import frames, rows, spill, text
from reticent.data.interactions import read_interactions
from reticent.errors import DataError, OutputError
from sums import in_files, shuffled_sample, sums_and_file

LOG, CATALOG = shuffled_sample()


def shrink(monkeypatch):
    monkeypatch.setattr(spill, "MOST_ROWS_HELD", 15_000)
    monkeypatch.setattr(spill, "_ROWS_PER_SHARD", 9_000)
    monkeypatch.setattr(spill, "_PILES", 14)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 100_000)
    for module in (rows, frames):
        monkeypatch.setattr(module, "ROWS_PER_PART", 10_000)


@pytest.mark.parametrize("model", ["default", "covisitation", "mcsherry"])
@pytest.mark.parametrize("catalog", [CATALOG, None], ids=["catalogue", "selected"])
def test_the_sums_and_the_file_are_the_same(model, catalog, monkeypatch):
    held = sums_and_file(LOG, catalog=catalog, model=model)
    shrink(monkeypatch)
    assert sums_and_file(LOG, catalog=catalog, model=model) == held


def test_files_with_different_columns_and_bad_rows_give_the_same_notes_and_sums(tmp_path, monkeypatch, capsys):
    folder = in_files(LOG, tmp_path / "log", 3)
    LOG.drop("rating").tail(4000).write_parquet(folder / "unrated.parquet")
    (folder / "z.csv").write_text("user,item\nreader-1,\n,5\n")
    held = sums_and_file(folder, quiet=False, dataset="held"), capsys.readouterr().err.splitlines()[:-1]
    shrink(monkeypatch)
    assert (sums_and_file(folder, quiet=False, dataset="spilled"), capsys.readouterr().err.splitlines()[:-1]) == held
    assert any("Skipped 1 row with no item" in line for line in held[1])


@pytest.mark.parametrize("size", [20_000, 20_001])
@pytest.mark.parametrize("form", ["csv", "parquet", "query"])
def test_reading_in_parts_loses_and_repeats_no_row(size, form, tmp_path, monkeypatch):
    shrink(monkeypatch)
    log, source = LOG.head(size), tmp_path / f"log.{form}"
    source = log.lazy() if form == "query" else getattr(log, f"write_{form}")(source) or source
    read = read_interactions(source)
    assert read.user_ids.gather(read.users).to_list() == log["user"].to_list()
    assert read.ratings.tolist() == log["rating"].to_list()


def test_too_many_bad_rows_are_refused_and_so_is_a_folder_without_room(tmp_path, monkeypatch):
    shrink(monkeypatch)
    with pytest.raises(DataError, match="Too many rows are malformed"):
        reticent.build(LOG.with_columns(item=pl.when(pl.col("item") % 3 > 0).then("item")), quiet=True)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(OutputError, match="TMPDIR"):
        reticent.build(LOG, quiet=True)
