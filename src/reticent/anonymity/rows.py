"""Which rows of a table are people. One that is none would help to make up a class, or be taken for the header."""

import re
from collections.abc import Sequence

import polars as pl

from reticent.data.notes import Notes
from reticent.data.sources import IN_MEMORY
from reticent.data.table import LINE, Table
from reticent.errors import DataError

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?")  # not "-" or "none", which may be findings
_NUMBER = re.compile(r"\W*\d")
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?")
_FOOTNOTE = re.compile(r"(?i)(sources?|notes?):")
_UNIT = re.compile(
    r"(?i)[(\[]?(in )?([$€£¥%]|usd|eur|gbp|y|yrs?|(year|month|week|day|hour|minute|second)s?|min|h|m?s|[kmµ]?g|lbs?"
    r"|[kcm]?m|m?l|mmol|mmhg|bpm|°[cf])(/\w+)?[)\]]?"
)


def is_missing(values: pl.Series) -> pl.Series:
    return values.fill_null("").str.to_lowercase().is_in(_MISSING)


def require_clear_header(table: Table) -> None:
    """Where no column was asked for by name. A person who is taken for the header is released, in the names."""
    if table.name == IN_MEMORY or table.name.lower().endswith(".parquet") or table.sample.is_empty():
        return
    rows = [_texts(row) for row in table.sample.rows()]
    first, *below = [_texts(table.header), *rows] if table.header else rows
    comes_again = any(cell and cell == other for row in below for cell, other in zip(first, row, strict=False))
    is_data = comes_again or any(map(_NUMBER.match, first))
    has_gaps = is_missing(pl.Series(first[1:], dtype=pl.String)).any()
    if (is_data or has_gaps) if table.header else not is_data:
        raise DataError(f"The first row of {table.name} may be a header or a person. Say --header or --no-header.")


def people_in(table: Table, notes: Notes, *, keep_blank: bool) -> pl.DataFrame:
    """Every column is read, since any of them may show that a row is a person."""
    batches = (batch.drop(LINE) for batch in table.read(range(table.width)))
    rows = pl.concat(batch if keep_blank else _filled(batch) for batch in batches)
    if table.header and len(rows) > 2 and _are_units(_texts(rows.row(0)), _texts(rows.row(1)), keep_blank):
        notes.say(f"Passed over the row below the header of {table.name}, which holds units.")
        rows = rows[1:]
    while len(rows) > 1 and _is_closing(_texts(rows.row(-1))) and rows["0"].is_unique()[-1]:
        notes.say(f"Passed over the totals or footnotes that end {table.name}.")
        rows = rows[:-1]
    return rows


def _texts(cells: Sequence[object]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _are_units(row: list[str], following: list[str], keep_blank: bool) -> bool:
    """They stand above numbers, where a dash is the lack of one."""
    above_numbers = [cell for cell, other in zip(row, following, strict=True) if _NUMBER.match(other)]
    is_dashes = not keep_blank and set(row) <= {"", "-"} and "-" in above_numbers
    return is_dashes or (any(map(_UNIT.fullmatch, above_numbers)) and not any(map(_NUMBER.match, row)))


def _is_closing(row: list[str]) -> bool:
    """A person's first cell may say "total" too, but other words then follow it."""
    label, rest = row[0], list(filter(None, row[1:]))
    return all(map(_NUMBER.match, rest)) if _TOTAL.fullmatch(label) else bool(_FOOTNOTE.match(label)) and not rest


def _filled(rows: pl.DataFrame) -> pl.DataFrame:
    blank = pl.repeat(True, len(rows), eager=True)
    for cells in rows:
        if blank.any():
            blank &= cells.is_null() | (cells.str.strip_chars() == "" if cells.dtype == pl.String else False)
    return rows.filter(~blank) if blank.any() else rows
