"""Tables that come with typed columns: Polars, pandas, Arrow and Parquet."""

import re
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from reticent.data.ids import value_text
from reticent.data.table import LINE, SAMPLE_ROWS, Table


def lazy_table(name: str, frame: pl.LazyFrame) -> Table:
    def columns(positions: Sequence[int], rows: int | None) -> pl.DataFrame:
        chosen = frame.select(pl.nth(position).alias(str(position)) for position in positions)
        return (chosen if rows is None else chosen.head(rows)).collect()

    return _table(name, frame.collect_schema().names(), columns)


def pandas_table(name: str, frame: Any) -> Table:
    labels = [label for label in frame.index.names if label is not None and label not in frame.columns]
    frame = frame.reset_index(level=labels) if labels else frame

    def columns(positions: Sequence[int], rows: int | None) -> pl.DataFrame:
        return pl.DataFrame({str(at): _from_pandas(name, frame.iloc[:rows, at], rows is None) for at in positions})

    return _table(name, [str(label) for label in frame.columns], columns)


def _table(name: str, labels: list[str], columns: Callable[[Sequence[int], int | None], pl.DataFrame]) -> Table:
    def read(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield columns(sorted(set(positions)), None).with_row_index(LINE, 1)

    numbers = [re.sub(r"^(column_?|f)", "", label) for label in labels]
    is_numbered = any(numbers == [str(start + at) for at in range(len(labels))] for start in (0, 1))
    return Table(name, None if is_numbered else labels, columns(range(len(labels)), SAMPLE_ROWS), read, "row")


def _from_pandas(name: str, column: Any, is_used: bool) -> pl.Series:
    # For all but NumPy's own types Polars needs pyarrow, which is optional. Objects may be of mixed types.
    if column.dtype != object and (isinstance(column.dtype, np.dtype) or find_spec("pyarrow")):
        return pl.Series(pl.from_pandas(column))
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    text = (lambda value: value_text(value, name)) if is_used else str
    return pl.Series([None if is_missing else text(value) for value, is_missing in cells], dtype=pl.String)
