"""Every command that reads a table, as a whole process with default settings, on a small and a large generated log."""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from common import print_heading, print_row
from speed import RETICENT, process

from reticent.data.sample import generate_sample

SIZES = (1_000, 100_000)
COMMANDS = {
    "build": "log.csv --catalog items.csv -o site.model --ledger ledger -q",
    "inspect": "site.model",
    "recommend": "site.model --histories log.csv -o out.csv -q",
    "predict": "site.model --histories log.csv --pairs log.csv -o out.csv -q",
    "evaluate": "log.csv --catalog items.csv -q",
    "attack": "log.csv --kind average --target 7 -o out.csv -q",
    "detect": "log.csv -o out.csv -q",
    "audit": "log.csv -q",
    "anonymize": "people.csv --quasi age,zip,job -k 10 -o out.csv -q",
    "exposure": "shown.csv -o out.csv -q",
}


def write_tables(folder: Path, readers: int) -> None:
    rng, (log, items) = np.random.default_rng(0), generate_sample(readers, items=3000)
    quality = rng.normal(3.6, 0.5, len(items) + 1)[log["item"]]
    log.with_columns(rating=np.rint(rng.normal(quality)).clip(1, 5)).write_csv(folder / "log.csv")
    items.write_csv(folder / "items.csv")
    ranges = {"age": (18, 90), "zip": (10_000, 12_000), "job": (0, 20)}
    pl.DataFrame({name: rng.integers(*ends, readers) for name, ends in ranges.items()}).write_csv(folder / "people.csv")
    shown = {f"field{number}": rng.binomial(1, number / 21, readers) for number in range(1, 21)}
    pl.DataFrame({"user": np.arange(readers), **shown}).write_csv(folder / "shown.csv")


def main() -> None:
    print_heading("Command", *(f"{readers:,} people" for readers in SIZES))
    with TemporaryDirectory() as name, ProcessPoolExecutor(1, get_context("spawn")) as apart:
        folders = [Path(name, str(readers)) for readers in SIZES]
        for folder, readers in zip(folders, SIZES, strict=True):
            folder.mkdir()
            apart.submit(write_tables, folder, readers).result()  # or each child would inherit the peak
        for command, options in COMMANDS.items():
            if command in ("build", *(sys.argv[1:] or COMMANDS)):
                runs = [("env", "--chdir", folder, RETICENT, command, *options.split()) for folder in folders]
                process(*runs[0])  # which compiles what Numba has not cached
                print_row(f"`{command}`", *("{:.1f} s, {:.2f} GB".format(*process(*run)) for run in runs))


if __name__ == "__main__":
    main()
