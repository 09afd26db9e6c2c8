"""The first visible sheet of an xlsx workbook."""

from collections.abc import Iterator, Sequence
from typing import Literal

import fastexcel
import polars as pl

from reticent.data.header import find_shape
from reticent.data.ids import inexact_ids
from reticent.data.notes import Notes
from reticent.data.table import LINE, SAMPLE_ROWS, Dialect, Table
from reticent.errors import DataError


def workbook_table(name: str, content: bytes, dialect: Dialect, notes: Notes) -> Table | None:
    try:
        book = fastexcel.read_excel(content)
        sheets = (book.load_sheet(sheet, header_row=None, n_rows=1) for sheet in book.sheet_names)
        filled = [sheet.name for sheet in sheets if sheet.visible == "visible" and sheet.width]
    except fastexcel.FastExcelError:
        raise DataError(f"{name} is not a readable workbook.") from None
    if not filled:
        return None
    if len(filled) > 1:
        notes.say(f"{name} has {len(filled)} sheets; only the first was read.")

    def cells(kind: Literal["string", "boolean"]) -> pl.DataFrame:
        frame = book.load_sheet(filled[0], header_row=None, skip_rows=0, dtypes=kind).to_polars()
        return frame.rename({label: str(at) for at, label in enumerate(frame.columns)})

    text = cells("string").fill_null("").with_row_index(LINE, 1)
    text = text.filter(pl.any_horizontal(pl.exclude(LINE).str.strip_chars() != ""))
    shape = find_shape(text.drop(LINE).head(SAMPLE_ROWS).rows(), dialect)
    data = text.slice(shape.first_data_row)

    def read(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        labels = [str(position) for position in sorted(set(positions))]
        for label in labels:
            # A spreadsheet keeps 15 digits of a number. Only cells that hold numbers, not text, convert to booleans.
            long = data[LINE].filter(data[label].str.contains(r"^-?\d{16,}$"))
            if len(long) and cells("boolean")[label].gather(long - 1).is_not_null().any():
                raise inexact_ids(name)
        yield data.select(LINE, *labels)

    return Table(name, shape.header, data.drop(LINE).head(SAMPLE_ROWS), read, "row")
