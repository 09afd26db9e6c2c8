"""Which rows of a table are people. One that is none would help to make up a class, or be taken for the header."""

import re
from collections.abc import Sequence

import polars as pl

from reticent.data.names import matches
from reticent.data.notes import Notes
from reticent.data.sources import IN_MEMORY
from reticent.data.table import LINE, Table
from reticent.errors import DataError

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?")  # not "-" or "none", which may be findings
_PERSON_ID = "(patient|person|user|customer|client|employee|member|student|respondent|participant|subject)?id"
_EDGE = 20  # rows at each end that are looked at whole
_NUMBER = re.compile(r"\W*\d")
TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?")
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


def people_in(table: Table, positions: Sequence[int], notes: Notes, *, keep_blank: bool) -> pl.DataFrame:
    """Every column is read, since any of them may show that a row is a person."""
    ids = [str(at) for at, name in enumerate(table.header or ()) if at not in positions and matches(_PERSON_ID, name)]
    wanted, parts = sorted({"0", *map(str, positions), *ids}), []
    head: list[list[str]] = []
    tail: list[list[str]] = []
    for batch in table.read(range(table.width)):
        filled = batch.drop(LINE) if keep_blank else _filled(batch.drop(LINE))
        head += map(_texts, filled.head(_EDGE - len(head)).rows())
        tail = [*tail, *map(_texts, filled.tail(_EDGE).rows())][-_EDGE:]
        parts.append(filled.select(wanted))
    rows = pl.concat(parts)
    while len(tail) > 1 and _is_closing(tail.pop()) and rows["0"].is_unique()[-1]:
        notes.say(f"Passed over the totals or footnotes that end {table.name}.")
        rows = rows[:-1]
    if table.header and len(rows) > 1 and _are_units(head[0], head[1 : len(rows)], keep_blank):
        notes.say(f"Passed over the row below the header of {table.name}, which holds units.")
        rows = rows[1:]
    for key in ids:
        if repeats := rows[key].count() - rows[key].drop_nulls().n_unique():
            notes.say(
                f"Rows of {table.name} that repeat an id in column {int(key) + 1}: {repeats:,}. "
                "The demands count rows, so a class may hold fewer people. Keep one row for each."
            )
    return rows


def _texts(cells: Sequence[object]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _are_units(row: list[str], below: list[list[str]], keep_blank: bool) -> bool:
    """They stand above columns of numbers, where a dash is the lack of one."""
    columns = ([cell for cell in column if cell.lower() not in _MISSING] for column in zip(*below, strict=True))
    above_numbers = [
        cell for cell, column in zip(row, columns, strict=True) if column and all(map(_NUMBER.match, column))
    ]
    is_dashes = not keep_blank and set(row) <= {"", "-"} and "-" in above_numbers
    return is_dashes or (any(map(_UNIT.fullmatch, above_numbers)) and not any(map(_NUMBER.match, row)))


def _is_closing(row: list[str]) -> bool:
    """A person's first cell may say "total" too, but other words then follow it."""
    label, rest = row[0], list(filter(None, row[1:]))
    return all(map(_NUMBER.match, rest)) if TOTAL.fullmatch(label) else bool(_FOOTNOTE.match(label)) and not rest


def _filled(rows: pl.DataFrame) -> pl.DataFrame:
    blank = pl.repeat(True, len(rows), eager=True)
    for cells in rows:
        if blank.any():
            blank &= cells.is_null() | (cells.str.strip_chars() == "" if cells.dtype == pl.String else False)
    return rows.filter(~blank) if blank.any() else rows
