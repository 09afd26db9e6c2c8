"""One sheet of an xlsx workbook: the first visible one that looks like the table wanted."""

from collections.abc import Iterator, Sequence
from typing import Literal

import fastexcel
import polars as pl

from reticent.data.header import find_shape, names_key_columns, note_rows_above
from reticent.data.ids import inexact_ids
from reticent.data.notes import Notes
from reticent.data.table import LINE, SAMPLE_ROWS, Dialect, Table
from reticent.errors import DataError


def workbook_table(name: str, content: bytes, dialect: Dialect, notes: Notes) -> Table | None:
    try:
        return _table(name, fastexcel.read_excel(content), dialect, notes)
    except fastexcel.FastExcelError:
        raise DataError(f"{name} is not a readable workbook.") from None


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
