"""CSV that is safe to open in a spreadsheet."""

from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

_FORMULA_START = r"^[=+\-@\t\r]"
_PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def write_csv(frames: Iterable[pl.DataFrame], out: BinaryIO) -> None:
    """Write frames with the same columns as one UTF-8 file. The first, which may be empty, gives the header."""
    for number, frame in enumerate(frames):
        text = [name for name, dtype in frame.schema.items() if dtype in (pl.String, pl.Categorical, pl.Enum)]
        frame.with_columns(_escaped(frame[name]) for name in text).write_csv(out, include_header=number == 0)


def _escaped(column: pl.Series) -> pl.Series:
    """An apostrophe goes before text that a spreadsheet would run. A signed number is only a number."""
    text = column.cast(pl.String)
    risky = text.str.contains(_FORMULA_START)
    if not risky.any():
        return column
    return ("'" + text).zip_with(risky & ~text.str.contains(_PLAIN_NUMBER), text).alias(column.name)
