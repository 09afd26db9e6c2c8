"""The one way in: any source becomes a series of tables. A file's content, not its name, tells its format."""

import io
import os
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO, Any, Protocol

import polars as pl

from reticent.data.apache import apache_table, is_apache
from reticent.data.delimited import delimited_table
from reticent.data.feeds import feed_table, is_feed
from reticent.data.frames import lazy_table, pandas_table
from reticent.data.jsonl import is_json_document, is_jsonl, jsonl_table
from reticent.data.notes import Notes
from reticent.data.table import SAMPLE_ROWS, Dialect, Table
from reticent.data.text import text_blocks
from reticent.data.unpack import PARQUET, first_bytes, is_zip, plain_files, reading
from reticent.errors import DataError
from reticent.files import FilePath

IN_MEMORY = "the table"


class EmptyError(DataError):
    pass


class ArrowTable(Protocol):
    """pandas, Polars and Arrow tables all have this method."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


type Source = FilePath | Sequence[FilePath] | pl.LazyFrame | ArrowTable


def is_on_spark(source: object) -> bool:
    """Asked without importing Spark. Its tables too offer an Arrow stream, which would bring every row here."""
    return any(kind.__module__ == "pyspark.sql.dataframe" for kind in type(source).__mro__)


def open_tables(source: Source, dialect: Dialect, notes: Notes) -> Iterator[Table]:
    """Read each table, inside `reading(table.name)`, before asking for the next: that closes its file."""
    if isinstance(source, str | os.PathLike):
        source = [source]
    if not isinstance(source, Sequence):
        with reading(IN_MEMORY):
            yield _in_memory(source)
        return
    if not source or not all(isinstance(path, str | os.PathLike) and os.fspath(path) for path in source):
        raise DataError("Give one or more paths, or a pandas, Polars or Arrow table.")

    empty, found = [], False
    for name, stream in plain_files(source):
        with reading(name):
            table = _in_file(name, stream, dialect, notes)
        if table is None or table.width == 0:
            empty.append(name)
        else:
            found = True
            yield table
    pass_over(empty, notes, are_all=not found)


def pass_over(empty: list[str], notes: Notes, *, are_all: bool) -> None:
    """Empty files are a fault only if there is no other."""
    if empty and are_all:
        raise EmptyError(f"{empty[0]} is empty.")
    if empty:
        notes.say(f"Passed over empty files: {empty[0]}" + (f" and {len(empty) - 1} more." if empty[1:] else "."))


def _in_memory(source: object) -> Table:
    if is_on_spark(source):
        raise DataError("Only the log of build or recommend_all can be a Spark DataFrame. Give this one's toArrow().")
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return lazy_table(IN_MEMORY, source.lazy(), is_query=isinstance(source, pl.LazyFrame))
    if hasattr(source, "iloc"):
        return pandas_table(IN_MEMORY, source if hasattr(source, "columns") else source.to_frame())  # type: ignore[attr-defined]
    if hasattr(source, "__arrow_c_stream__"):
        return lazy_table(IN_MEMORY, pl.DataFrame(source).lazy())
    raise DataError(f"Cannot read a {type(source).__name__}. Give paths, or a pandas, Polars or Arrow table.")


def _in_file(name: str, stream: IO[bytes], dialect: Dialect, notes: Notes) -> Table | None:
    if first_bytes(stream).startswith(PARQUET + b"\x15") or name.lower().endswith(".parquet"):
        is_on_disk = isinstance(getattr(stream, "raw", None), io.FileIO)
        return lazy_table(name, pl.scan_parquet(stream if is_on_disk else stream.read()))
    if is_zip(stream):
        from reticent.data.workbook import workbook_table  # few runs need fastexcel

        return workbook_table(name, stream.read(), dialect, notes)

    if dialect.catalog and is_feed(stream):
        return feed_table(name, stream, notes)

    rest = text_blocks(name, stream, dialect)
    first = next((block for block in rest if not block.content.isspace()), None)
    if first is None:
        return None
    first = first.from_first_text()
    head = [line.decode() for line in first.content.split(b"\n", SAMPLE_ROWS)[:-1]]
    blocks = chain([first], rest)
    if dialect.layout == "apache" or (dialect.layout is None and not dialect.catalog and is_apache(head)):
        return apache_table(name, blocks, notes)
    if is_json_document(head):
        raise DataError(f"{name} is one JSON document. Save it as JSON Lines, with one object on each line.")
    if is_jsonl(head):
        return jsonl_table(name, head, blocks, dialect, notes)
    return delimited_table(name, head, first.first_line, blocks, dialect, notes)
