"""Time and memory of large builds, and the cost of each further row on one machine and on Spark."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from common import print_heading, print_row
from speed import GLOBO_ITEMS, RETICENT, process

from reticent.data.sample import generate_sample

READERS_PER_FILE = 1_050_000  # which gives a little over ten million rows
SPARK = ("--engine", "spark", "--master", "local[2]")


def write_files(folder: Path, count: int) -> int:
    """Copies of one generated audience, with ids of 16 characters, and each reader's rows spread over all files."""
    log, catalog = generate_sample(READERS_PER_FILE, items=GLOBO_ITEMS)
    catalog.select("item").write_csv(folder / "catalog.csv")
    for number in range(count):
        copy = (number + pl.int_range(len(log), dtype=pl.Int64)) % count
        log.with_columns(
            user=pl.format("reader-{}", (copy * READERS_PER_FILE + pl.col("user")).cast(pl.String).str.zfill(9)),
            rating=np.random.default_rng(number).integers(2, 6, len(log), np.int8),
        ).write_parquet(folder / f"{number}.parquet")
    return count * len(log)


def main() -> None:
    print_heading("Rows", "Local", "Local, with ratings and times", "Spark")
    for files in (1, 3, 10):
        with TemporaryDirectory() as name, ProcessPoolExecutor(1, get_context("spawn")) as apart:
            folder = Path(name)
            rows = apart.submit(write_files, folder, files).result()  # or each child would inherit the peak
            build = [RETICENT, "build", folder / "*.parquet", "--catalog", folder / "catalog.csv", "-q"]
            build += ["--ledger", folder / "ledger", "-o", folder / "site.model"]
            local = [process(*build, *options) for options in (["--rating", "none"], [])]
            on_spark, _ = process(*build, "--rating", "none", *SPARK)
            print_row(f"{rows:,}", *(f"{took:.0f} s, {peak:.1f} GB" for took, peak in local), f"{on_spark:.0f} s")


if __name__ == "__main__":
    main()
