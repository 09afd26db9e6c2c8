"""One table of profiles as text: which row is its header, and which column says whose each row is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from reticent.data import names
from reticent.data.columns import is_switched_off, named_column
from reticent.data.header import MAX_ROWS_ABOVE_HEADER
from reticent.data.ids import Coded, encode, is_garbled
from reticent.data.notes import Notes
from reticent.data.sources import IN_MEMORY, Source, open_tables
from reticent.data.table import LINE, Dialect, Table
from reticent.data.unpack import reading
from reticent.errors import DataError
from reticent.exposure.words import MAX_LEVEL, is_level

_ID = f"{names.LOG['user'][0]}|(profile|node|respondent|subject|participant)(id)?|id"
_SURELY_ID = "user|node|respondent|subject|participant|person|.*id"  # where `member` may be a yes or no
_NAME = f"{names.LOG['user'][1]}|(full|screen|nick)?name|handle|login|index|rownames?|unnamed0|"
_NETWORK = "(social)?network|platform|site|source|service"
_CONTACT = re.compile(r"\S+@\S+\.\w+|\+?\d[\d ()./-]{6,}")  # an e-mail address, a phone number or a date
_ENOUGH_TO_TELL = 20  # rows, all different, after which a first column of any name is taken for ids


@dataclass(frozen=True, repr=False)
class Sheet:
    name: str
    unit: str
    lines: pl.Series
    columns: dict[str, Coded]
    """By attribute."""
    ids: Coded | None


def read_sheets(source: Source, dialect: Dialect, user: str | None, notes: Notes) -> Iterator[Sheet]:
    # Left to look for a log's item column, the reader would take the row of a "member" and "artist" for the header.
    dialect = replace(dialect, named=(user, "attribute of a profile"))
    for table in open_tables(source, dialect, notes):
        with reading(table.name):
            yield _sheet(table, dialect, user, notes)


def _sheet(table: Table, dialect: Dialect, user: str | None, notes: Notes) -> Sheet:
    rows = pl.concat(table.read(range(table.width)))
    columns = [encode(rows[str(at)], table.name) for at in range(table.width)]
    filled = np.sum([column.rows_where(column.values.is_not_null()) for column in columns], axis=0)
    keep = filled > 0
    if table.header is None and dialect.header is None:
        full = np.flatnonzero(filled[:MAX_ROWS_ABOVE_HEADER] >= min(table.width, 3))
        if len(full) and (header := _header(columns, full[0])):
            table, keep[: full[0] + 1] = replace(table, header=header), False
            notes.say(
                f"The header of {table.name} is {table.unit} {rows[LINE][int(full[0])]}. If not, say --no-header."
            )
    notes.require_enough(int(keep.sum()), "Check --separator and --header.")
    if dialect.header is None:
        _require_clear_header(table, columns, keep)
    if _ends_with_totals(columns[0], keep):
        keep[np.flatnonzero(keep)[-1]] = False
        notes.say(f"Passed over the last row of {table.name}, which holds totals.")
    columns, lines = [column.filter(keep) for column in columns], rows[LINE].filter(keep)

    place = _id_column(table, columns, user)
    labels = _labels(table, place, notes)
    # A separator at the end of each row leaves a column with no name and nothing in it.
    spare = {at for at, name in enumerate(table.header or ()) if not name and not columns[at].values.count()}
    ids = None if place is None else columns[place]
    if ids is None:
        notes.say(f"{table.name} has no column of ids, so its filled rows are numbered from 1. --user names one.")
        keep = np.ones(len(lines), np.bool_)
    else:
        notes.say(f"The ids in {table.name} are in column {(place or 0) + 1}.")
        network = next((at for at in labels if _names_networks(labels[at], columns[at])), None)
        spare |= set() if network is None else {network}
        keep = _one_row_each(table, lines, ids, None if network is None else columns[network], columns, notes)
    attributes = {labels[at]: columns[at].filter(keep) for at in labels if at not in spare}
    if not attributes:
        raise DataError(f"{table.name} has ids but no attributes. Check --separator and --user.")
    if len(set(map(str.casefold, attributes))) < len(labels.keys() - spare):
        raise DataError(f"Two columns of {table.name} have the same name. If its first row is data, say --no-header.")
    return Sheet(table.name, table.unit, lines.filter(keep), attributes, ids and ids.filter(keep))


def _header(columns: list[Coded], row: int) -> list[str] | None:
    """Attributes have any names, such as `Item 1`. Unlike data, they are no levels and do not come again below."""
    cells: list[str] = [column.values[int(column.codes[row])] or "" for column in columns]
    repeats = [np.count_nonzero(column.codes == column.codes[row]) > 1 for column in columns]
    named = [(cell, again) for cell, again in zip(cells, repeats, strict=True) if cell]
    if all(cell.isdecimal() for cell, _ in named):  # as pandas numbers its columns
        counts_up = any([int(cell) for cell, _ in named] == list(range(at, at + len(named))) for at in (0, 1))
        return cells if counts_up and len(named) > 2 and not any(again for _, again in named[2:]) else None
    is_data = [again or cell.isdecimal() or (len(cell) > 1 and is_level(cell)) for cell, again in named]
    return cells if 2 * sum(is_data) < len(named) else None


def _require_clear_header(table: Table, columns: list[Coded], keep: np.ndarray) -> None:
    """A profile that is taken for the header would stand in the report, as the names of the attributes."""
    if not table.header or table.name == IN_MEMORY or names.matches(_ID, table.header[0]):
        return
    for name, column in zip(table.header, columns, strict=True):
        comes_again = not is_level(name) and column.rows_where(column.values == name)[keep].any()
        if comes_again or _CONTACT.fullmatch(name):
            raise DataError(f"The first row of {table.name} may be a header or a profile. Say --header or --no-header.")


def _ends_with_totals(first: Coded, keep: np.ndarray) -> bool:
    codes = first.codes[keep]
    label = first.values[int(codes[-1])] or ""
    return len(codes) > 1 and codes[-1] not in codes[:-1] and names.matches("(grand)?totals?", label)


def _id_column(table: Table, columns: list[Coded], user: str | None) -> int | None:
    """`email` or `name` may be an attribute like any other, so the cells count as well as the header."""
    if user is not None:
        return None if is_switched_off(user) else named_column(table, user, "--user")
    rows, first = len(columns[0].codes), columns[0]
    for at, name in enumerate(table.header or ()):
        if names.matches(_ID, name) and (names.matches(_SURELY_ID, name) or not _holds_levels(columns[at])):
            return at
    if table.name.endswith(".feat"):
        return 0
    for at, name in enumerate(table.header or ()):
        if names.matches(_NAME, name) and columns[at].values.count() == rows and not _holds_levels(columns[at]):
            return at
    if first.values.count() < rows:
        return None
    if not _holds_levels(first):
        return 0 if rows >= _ENOUGH_TO_TELL or not table.header or all(map(_holds_levels, columns[1:])) else None
    # A few small numbers, all different: ids if they outgrow every level beside them, and clearly so if named.
    tops = [column.values.cast(pl.Int64, strict=False).fill_null(0).to_numpy().max() for column in columns]
    is_unnamed = not table.header or names.matches(f"{_ID}|{_NAME}", table.header[0])
    return 0 if tops[0] > max(tops[1:], default=MAX_LEVEL) + (0 if is_unnamed else 1) else None


def _holds_levels(column: Coded) -> bool:
    return len(column.values) < 4 * MAX_LEVEL and all(map(is_level, column.values.drop_nulls()))


def _names_networks(label: str, column: Coded) -> bool:
    return names.matches(_NETWORK, label) and not column.values.has_nulls() and not _holds_levels(column)


def _labels(table: Table, user: int | None, notes: Notes) -> dict[int, str]:
    """SNAP keeps the names of a `.feat` file's columns in a `.featnames` file beside it."""
    places = [at for at in range(table.width) if at != user]
    listing = Path(f"{table.name}names")
    if table.header or not table.name.endswith(".feat") or not listing.is_file():
        return {at: (table.header or [""] * table.width)[at].strip() or f"column {at + 1}" for at in places}
    with reading(str(listing)):
        listed = [line.strip().partition(" ")[2] for line in listing.read_text("utf-8", "replace").splitlines() if line]
    if len(listed) != len(places):
        raise DataError(f"{listing} names {len(listed):,} features, but {table.name} has {len(places):,}.")
    notes.say(f"The attributes are named by {listing}.")
    return dict(zip(places, listed, strict=True))


def _one_row_each(
    table: Table, lines: pl.Series, ids: Coded, networks: Coded | None, columns: list[Coded], notes: Notes
) -> np.ndarray:
    """The rows to keep: those with an id, and of exact copies the first."""
    keep = ~ids.rows_where(ids.values.is_null() | is_garbled(ids.values))
    notes.malformed("with no id", table.name, table.unit, lines.filter(~keep))
    notes.require_enough(int(keep.sum()), "Check --user.")
    keys = pl.DataFrame([ids.values.gather(ids.codes).alias("id")])
    keys = keys.with_columns(network=0 if networks is None else networks.codes).filter(keep)
    if keys.is_duplicated().any():
        cells = pl.DataFrame({str(at): column.codes[keep] for at, column in enumerate(columns)})
        is_new = cells.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        if len(clashes := lines.filter(keep).filter(is_new & ~keys.to_struct().is_first_distinct())):
            raise DataError(
                f"In {table.name}, {table.unit} {clashes[0]} has the id of an earlier row. Give each person one row "
                "with a column for each attribute, or say in a column called network where each row is from."
            )
        notes.rows("Dropped {rows} that repeat another", table.name, table.unit, lines.filter(keep).filter(~is_new))
        keep[keep] = is_new.to_numpy()
    return keep
