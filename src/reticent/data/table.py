"""What every format is turned into: a table whose columns can be looked at first and read afterwards."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from reticent.data.options import Layout
from reticent.errors import DataError

LINE = "line"
"""The column of each batch that holds a row's place in its file, counted from 1."""

SAMPLE_ROWS = 200
MAX_COLUMNS = 200_000
ROWS_PER_PART = 4_000_000


@dataclass(frozen=True, repr=False)
class Table:
    name: str
    header: Sequence[str] | None
    sample: pl.DataFrame
    """The first rows. Here and in every batch a column is named by its position: "0", "1", ..."""
    read: Callable[[Sequence[int]], Iterable[pl.DataFrame]]
    """Gives `LINE` and the columns asked for, in batches. It can be called once."""
    unit: str = "line"
    is_access_log: bool = False
    is_feed: bool = False
    """Then `read` gives a catalogue's rows as they are, with a column named for each role."""

    @property
    def width(self) -> int:
        return self.sample.width


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """What the caller knows about a file before it is opened."""

    separator: str | None
    header: bool | None
    encoding: str
    named: Sequence[str | None]
    """Columns that the user named, which help to find the header."""
    catalog: bool = False
    layout: Layout | None = None

    def option(self, name: str) -> str:
        return f"--catalog-{name}" if self.catalog else f"--{name}"

    def id_columns(self, positions: Sequence[int]) -> Sequence[int]:
        """Those that must be single, exact values. A catalogue asks for its ids first."""
        return positions[:1] if self.catalog else positions


def text_frame(rows: Sequence[Sequence[str]], width: int) -> pl.DataFrame:
    """By columns, since by rows Polars takes time with the square of their number."""
    if width > MAX_COLUMNS:
        raise DataError(f"A table may have at most {MAX_COLUMNS:,} columns. Check --separator and the line ends.")
    columns = zip(*rows, strict=True) if rows else [()] * width
    return pl.DataFrame([pl.Series(str(position), cells, pl.String) for position, cells in enumerate(columns)])


def plain_digits(text: pl.Series) -> pl.Series:
    """Numbers and dates may be typed in full width, or with a narrow space before PM."""
    return text if text.str.len_bytes().equals(text.str.len_chars()) else text.str.normalize("NFKC")
