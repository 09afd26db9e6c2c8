"""Find the separator and the header from a file's first rows."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reticent.data import names
from reticent.data.notes import Notes
from reticent.data.table import Dialect
from reticent.errors import OptionError

Rows = Sequence[Sequence[str]]

NO_SEPARATOR = "\x1f"
MAX_ROWS_ABOVE_HEADER = 30
_MAX_NAMES = 500

# In order of trust: a comma turns up inside the cells of a file with tabs more often than the reverse.
_SEPARATORS = ("\t", "::", ";", ",", "|")
_SPELLED = {"\\t": "\t", "tab": "\t", "space": " "}


class Shape(NamedTuple):
    header: list[str] | None
    first_data_row: int
    width: int


def split_line(line: str, separator: str) -> list[str]:
    if len(separator) > 1 or '"' not in line:
        return line.split() if separator == " " else line.split(separator)
    try:
        return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(separator)


def find_separator(lines: Sequence[str], dialect: Dialect) -> str:
    """The one that reveals a header, or else the one that cuts most lines into the same number of cells."""
    if dialect.separator is not None:
        separator = _SPELLED.get(dialect.separator, dialect.separator)
        if not separator or set(separator) & set('"\r\n'):
            raise OptionError("The separator cannot be empty, a quote or a line end.")
        return separator
    filled = [line for line in lines if line.strip()]

    def evidence(separator: str) -> tuple[bool, float]:
        rows = [split_line(line, separator) for line in filled]
        width, count = Counter(map(len, rows)).most_common(1)[0]
        top = [] if dialect.header is False else rows[:MAX_ROWS_ABOVE_HEADER]
        has_header = any(names_key_columns(row, dialect) for row in top)
        return has_header, round(count / len(rows), 1) if width > 1 else 0

    best = max(_SEPARATORS, key=evidence)
    if not dialect.catalog:
        return best if evidence(best) >= (False, 0.5) else " "
    # A catalogue may be one column of ids that hold spaces or commas.
    if _is_name(filled[0], dialect) and best not in filled[0]:
        return NO_SEPARATOR
    starts_with_name = len(first := split_line(filled[0], best)) > 1 and _is_name(first[0], dialect)
    return best if starts_with_name or evidence(best) >= (False, 0.5) else NO_SEPARATOR


def find_shape(rows: Rows, dialect: Dialect) -> Shape:
    """Where the header is, if anywhere. A title or details of the export may stand above it."""
    filled = [index for index, row in enumerate(rows) if any(cell.strip() for cell in row)]
    if not filled:
        return Shape(None, 0, 0)
    width = Counter(len(rows[index]) for index in filled).most_common(1)[0][0]
    index = None if dialect.header is False else _header_row(rows, filled, width, dialect)
    if index is None:
        return Shape(None, 0, width)
    return Shape([cell.strip() for cell in rows[index]], index + 1, len(rows[index]))


def note_rows_above(name: str, rows: Rows, shape: Shape, notes: Notes) -> None:
    """A title is nothing to mention. Full rows may have been data, above a row that only looks like a header."""
    above = rows[: max(shape.first_data_row - 1, 0)]
    if full := sum(len(row) == shape.width > 1 and all(cell.strip() for cell in row) for row in above):
        notes.say(f"Full rows above the header of {name}, passed over: {full}. If they are data, say --no-header.")


def _header_row(rows: Rows, filled: list[int], width: int, dialect: Dialect) -> int | None:
    top = filled[:MAX_ROWS_ABOVE_HEADER]
    for index in top:
        if names_key_columns(rows[index], dialect):
            return index
    corner, *below = (rows[index][0].strip() for index in filled)
    if dialect.layout == "wide" and not corner and all(below):
        return filled[0]  # a pivot table
    # Data may hold words such as "news" or "like" too, so weaker signs count only down to the first full row.
    wide = [index for index in filled if len(rows[index]) == width]
    first = next((index for index in wide if index in top and _is_full(rows[index])), wide[0])
    for index in (index for index in top if index <= first):
        known = [_is_name(cell, dialect) for cell in rows[index]]
        is_wordy = not any(map(_has_digit, rows[index]))
        if (index == first and known[0]) or (is_wordy and sum(known) >= (1 if index == first else 2)):
            return index
    if dialect.header:
        return wide[0]
    # Words above a column of numbers or codes: a header whose names are new to us.
    columns = zip(*(rows[index] for index in wide if index > first), strict=True)
    is_wordy = width > 1 and not any(map(_has_digit, rows[first]))
    return first if is_wordy and any(all(map(_has_digit, column)) for column in columns) else None


def names_key_columns(row: Sequence[str], dialect: Dialect) -> bool:
    """Whether the row names a user and an item, or in a catalogue an item and a title."""
    roles = names.CATALOG if dialect.catalog else names.LOG
    found = []
    for patterns, choice in zip(list(roles.values())[:2], dialect.named, strict=False):
        pattern = re.escape(names.plain(choice)) if choice and not choice.isdecimal() else "|".join(patterns)
        found.append({at for at, cell in enumerate(row[:_MAX_NAMES]) if cell and names.matches(pattern, cell)})
    return all(found) and len(found[0] | found[1]) > 1


def _is_name(cell: str, dialect: Dialect) -> bool:
    named = {names.plain(name) for name in dialect.named if name and not name.isdecimal()} - {"none", ""}
    return names.is_known(cell.strip()) or names.plain(cell) in named


def _is_full(row: Sequence[str]) -> bool:
    """More than a title or a label with its value, which a spreadsheet pads with empty cells."""
    return sum(bool(cell.strip()) for cell in row) >= min(len(row), 3)


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None
