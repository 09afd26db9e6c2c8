"""One sheet of an xlsx workbook: the first visible one that looks like the table wanted."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Literal

import fastexcel
import polars as pl

from reticent.data.header import find_shape, names_key_columns, note_rows_above
from reticent.data.ids import inexact_ids
from reticent.data.notes import Notes
from reticent.data.table import LINE, SAMPLE_ROWS, Dialect, Table
from reticent.errors import DataError

MAX_SPARSE_CELLS = 30_000_000

# Of cells that hold something: one that is only formatted closes its own tag.
_COLUMN_PAST_Z = re.compile(rb' r="([A-Z]{2,3})\d{1,9}"[^<>]*(?<!/)>')
_ROW = re.compile(rb' r="[A-Z]{1,3}(\d{1,9})"[^<>]*(?<!/)>')


def workbook_table(name: str, content: bytes, dialect: Dialect, notes: Notes) -> Table | None:
    _refuse_far_cells(name, content)
    try:
        return _table(name, fastexcel.read_excel(content), dialect, notes)
    except fastexcel.FastExcelError:
        raise DataError(f"{name} is not a readable workbook.") from None


def _refuse_far_cells(name: str, content: bytes) -> None:
    """The library lays out every cell up to the farthest, and ends the process if there is no memory for that."""
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        for sheet in (book.read(part) for part in book.namelist() if part.startswith("xl/worksheets/")):
            if letters := max(set(_COLUMN_PAST_Z.findall(sheet)), key=lambda each: (len(each), each), default=b""):
                width = sum(26**place * (letter - ord("A") + 1) for place, letter in enumerate(reversed(letters)))
                height = max(int(found[1]) for found in _ROW.finditer(sheet))
                if width * height > max(MAX_SPARSE_CELLS, len(sheet)):
                    raise DataError(
                        f"A sheet of {name} is nearly empty, but reaches column {letters.decode()} and row {height:,}. "
                        "Delete its stray cells, or save the table as CSV."
                    )


def _table(name: str, book: fastexcel.ExcelReader, dialect: Dialect, notes: Notes) -> Table | None:
    tops = (book.load_sheet(sheet, header_row=None, n_rows=SAMPLE_ROWS, dtypes="string") for sheet in book.sheet_names)
    sheets = [sheet for sheet in tops if sheet.visible == "visible" and sheet.width]
    if not sheets:
        return None
    # A cover or a page of remarks may come before the data.
    sheet = max(sheets, key=lambda top: (_has_known_header(top, dialect), top.width > 1)).name
    if len(sheets) > 1:
        notes.say(f"Of the {len(sheets)} sheets of {name}, only number {book.sheet_names.index(sheet) + 1} was read.")

    def cells(kind: Literal["string", "boolean"]) -> pl.DataFrame:
        frame = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        return frame.rename({label: str(at) for at, label in enumerate(frame.columns)})

    text = cells("string").fill_null("").with_row_index(LINE, 1)
    text = text.filter(pl.any_horizontal(pl.exclude(LINE).str.strip_chars() != ""))
    top = text.drop(LINE).head(SAMPLE_ROWS).rows()
    shape = find_shape(top, dialect)
    note_rows_above(name, top, shape, notes)
    data = text.slice(shape.first_data_row)

    def read(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        labels = [str(position) for position in sorted(set(positions))]
        for label in map(str, dialect.id_columns(positions)):
            # A spreadsheet keeps 15 digits of a number. Only cells that hold numbers, not text, convert to booleans.
            long = data[LINE].filter(data[label].str.contains(r"^-?\d{16,}$"))
            if len(long) and cells("boolean")[label].gather(long - 1).is_not_null().any():
                raise inexact_ids(name)
        yield data.select(LINE, *labels)

    return Table(name, shape.header, data.drop(LINE).head(SAMPLE_ROWS), read, "row")


def _has_known_header(top: fastexcel.ExcelSheet, dialect: Dialect) -> bool:
    return any(names_key_columns(row, dialect) for row in top.to_polars().fill_null("").rows())
