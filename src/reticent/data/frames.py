"""Tables that come with typed columns: Polars, pandas, Arrow and Parquet."""

import re
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from reticent.data.ids import value_text
from reticent.data.table import LINE, ROWS_PER_PART, SAMPLE_ROWS, Table

type _Columns = Callable[[Sequence[int], int, int | None], pl.DataFrame]
"""The columns at some positions, from a first row on, for so many rows or to the end."""


def lazy_table(name: str, frame: pl.LazyFrame, *, is_query: bool = False, names: list[str] | None = None) -> Table:
    """A query is run once, since another run may give its rows in another order. All else is read in parts."""

    def columns(positions: Sequence[int], first: int, rows: int | None) -> pl.DataFrame:
        return frame.select(pl.nth(at).alias(str(at)) for at in positions).slice(first, rows).collect()

    return _table(name, names or frame.collect_schema().names(), columns, None if is_query else ROWS_PER_PART)


def pandas_table(name: str, frame: Any) -> Table:
    labels = [label for label in frame.index.names if label is not None and label not in frame.columns]
    frame = frame.reset_index(level=labels) if labels else frame

    def columns(positions: Sequence[int], first: int, rows: int | None) -> pl.DataFrame:
        chosen = frame.iloc[first:].iloc[:rows]
        return pl.DataFrame({str(at): _from_pandas(name, chosen.iloc[:, at], rows is None) for at in positions})

    return _table(name, [str(label) for label in frame.columns], columns, None)


def _table(name: str, labels: list[str], columns: _Columns, step: int | None) -> Table:
    def read(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        for first in count(0, step or 0):
            batch = columns(sorted(set(positions)), first, step).with_row_index(LINE, first + 1)
            yield from batch.iter_slices(ROWS_PER_PART) if len(batch) or first else [batch]
            if len(batch) != step:
                return

    numbers = [re.sub(r"^(column_?|f)", "", label) for label in labels]
    is_numbered = any(numbers == [str(start + at) for at in range(len(labels))] for start in (0, 1))
    return Table(name, None if is_numbered else labels, columns(range(len(labels)), 0, SAMPLE_ROWS), read, "row")


def _from_pandas(name: str, column: Any, is_used: bool) -> pl.Series:
    # For all but NumPy's own types Polars needs pyarrow, which is optional. Objects may be of mixed types.
    if column.dtype != object and (isinstance(column.dtype, np.dtype) or find_spec("pyarrow")):
        return pl.Series(pl.from_pandas(column))
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    text = (lambda value: value_text(value, name)) if is_used else str
    return pl.Series([None if is_missing else text(value) for value, is_missing in cells], dtype=pl.String)
