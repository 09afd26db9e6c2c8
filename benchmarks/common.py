"""What the benchmarks share."""

import os
from pathlib import Path

import polars as pl

from reticent.data.interactions import read_interactions
from reticent.data.options import ReadOptions

DATA = Path(os.environ.get("RETICENT_DATA", Path(__file__).parents[2] / "shared" / "data"))
LOGS = {
    "globo": DATA / "globo" / "clicks.parquet",
    "ml-1m": DATA / "ml-1m" / "ratings.csv.gz",
    "retail": DATA / "retail" / "baskets.csv.gz",
}


def jester() -> pl.DataFrame:
    log = read_interactions(
        DATA / "jester" / "jester-data-1.zip", ReadOptions(layout="wide", missing="99", skip_columns=1)
    )
    return pl.DataFrame({"user": log.users, "item": log.items, "rating": log.ratings})


def print_heading(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: object) -> None:
    """As a row of a Markdown table."""
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
