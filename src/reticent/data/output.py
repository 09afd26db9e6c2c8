"""CSV that is safe to open in a spreadsheet: an apostrophe goes before text that it would run as a formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    import polars as pl

_FORMULA_START = r"^[=+\-@\t\r]"
_PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def write_rows(rows: Iterable[Iterable[object]], out: BinaryIO) -> None:
    """A few rows, without the time that Polars takes to load."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_escaped(str(cell)) for cell in row] for row in rows)
    out.write(text.getvalue().encode())


def write_csv(frames: Iterable[pl.DataFrame], out: BinaryIO, *, header: bool = True) -> None:
    """Write frames with the same columns as one UTF-8 file. The first, which may be empty, gives the header."""
    import polars as pl

    for number, frame in enumerate(frames):
        if header and number == 0:
            write_rows([frame.columns], out)
        frame = frame.clone()
        frame.columns = list(map(str, range(frame.width)))  # Polars takes a name such as ^a$ for a pattern
        for name, dtype in frame.schema.items():
            if dtype in (pl.String, pl.Categorical, pl.Enum):
                text = frame[name].cast(pl.String)
                if risky := text.filter(text.str.contains(_FORMULA_START)).unique().to_list():
                    frame = frame.with_columns(text.replace(risky, [_escaped(cell) for cell in risky]))
        # Polars would turn a full disk or a closed pipe into an error of its own.
        buffer = io.BytesIO()
        frame.write_csv(buffer, include_header=False)
        out.write(buffer.getbuffer())


def _escaped(cell: str) -> str:
    """A signed number is only a number."""
    return f"'{cell}" if re.match(_FORMULA_START, cell) and not _PLAIN_NUMBER.fullmatch(cell) else cell
