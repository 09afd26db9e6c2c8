"""Read the chosen columns of one table, and set aside the rows that cannot be used."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.columns import is_address
from reticent.data.events import event_weights
from reticent.data.ids import Coded, encode, is_garbled
from reticent.data.notes import Notes
from reticent.data.options import ReadOptions
from reticent.data.packing import packed
from reticent.data.roles import Roles
from reticent.data.table import LINE, ROWS_PER_PART, Table
from reticent.data.times import UnclearTimeError, parse_times
from reticent.errors import DataError

# What servers and exports write for nobody. `NA` and `null` are not among them: they may be somebody's id.
NO_USER = ["-", "\\N", "(not set)"]


@dataclass(frozen=True, repr=False)
class Rows:
    users: Coded
    items: Coded
    ratings: NDArray[np.float32] | None
    times: NDArray[np.int64] | None
    weights: NDArray[np.float32] | None

    def __len__(self) -> int:
        return len(self.users.codes)


def read_rows(table: Table, roles: Roles, options: ReadOptions, notes: Notes, *, need_time: bool) -> Iterator[Rows]:
    """In parts, unless times are needed: one date may then settle how all the others are read."""
    batches = iter(table.read(list(roles.values())))
    for first in batches:
        some = chain([first], batches)
        yield _sift(packed(some if need_time else _one_part(some), roles), table, roles, options, notes, need_time)


def _one_part(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    rows = 0
    while rows < ROWS_PER_PART and (batch := next(batches, None)) is not None:
        rows += len(batch)
        yield batch


def _sift(frame: pl.DataFrame, table: Table, roles: Roles, options: ReadOptions, notes: Notes, need_time: bool) -> Rows:
    sieve = _Sieve(table, frame[LINE], notes)
    users = encode(frame["user"], table.name)
    items = encode(frame["item"], table.name, is_address=is_address(table, roles["item"]))
    if is_address(table, roles["item"]):
        notes.say("Query strings and fragments were removed from the items' addresses.")

    no_user, no_item = users.rows_where(users.values.is_null()), items.rows_where(items.values.is_null())
    sieve.keep &= ~(no_user & no_item)  # an empty row
    sieve.drop(no_user | users.rows_where(users.values.is_in(NO_USER)), "Dropped {rows} with no user")
    sieve.reject(no_item, "with no item")
    garbled = users.rows_where(is_garbled(users.values)) | items.rows_where(is_garbled(items.values))
    sieve.reject(garbled, "with a line break in an id, or an overlong id")

    ratings = weights = times = None
    if "event" in roles:
        column = table.header[roles["event"]] if table.header else ""
        events = encode(frame["event"].filter(sieve.keep), table.name)
        weights = np.zeros(len(frame), np.float32)
        weights[sieve.keep] = event_weights(events, column, options.event_weights or {}, table.name)
        sieve.reject(np.isnan(weights), "with no event type")
    if "rating" in roles:
        ratings = _ratings(frame["rating"], sieve, has_events="event" in roles)
    if "time" in roles:
        times = _times(frame["time"], options.time_format, sieve, need_time)

    keep = slice(None) if sieve.keep.all() else sieve.keep
    return Rows(
        users.filter(sieve.keep),
        items.filter(sieve.keep),
        None if ratings is None else ratings[keep],
        None if times is None else times[keep],
        None if weights is None else weights[keep],
    )


class _Sieve:
    """The rows still kept. Each row that goes is reported once, for the first fault found in it."""

    def __init__(self, table: Table, lines: pl.Series, notes: Notes) -> None:
        self.table, self.notes, self._lines = table, notes, lines
        self.keep = np.ones(len(lines), np.bool_)

    def mention(self, rows: NDArray[np.bool_], outcome: str) -> None:
        self.notes.rows(outcome, self.table.name, self.table.unit, self._places(rows))

    def drop(self, rows: NDArray[np.bool_], outcome: str) -> None:
        self.mention(rows, outcome)
        self.keep &= ~rows

    def reject(self, rows: NDArray[np.bool_], fault: str) -> None:
        self.notes.malformed(fault, self.table.name, self.table.unit, self._places(rows))
        self.keep &= ~rows

    def _places(self, rows: NDArray[np.bool_]) -> pl.Series:
        return self._lines.gather(np.flatnonzero(rows & self.keep))


def _ratings(column: pl.Series, sieve: _Sieve, *, has_events: bool) -> NDArray[np.float32]:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        ratings, blank = column.cast(pl.Float32).to_numpy(), column.is_null().to_numpy()
    else:
        cells = encode(column, sieve.table.name)
        # 4,5 has a decimal comma, but 1,234 could be either, and so is no number.
        numbers = cells.values.str.replace(r"^([+-]?\d+),(\d{1,2}|\d{4,})$", "$1.$2").cast(pl.Float32, strict=False)
        ratings, blank = numbers.to_numpy()[cells.codes], cells.rows_where(cells.values.is_null())
    sieve.reject(~np.isfinite(ratings) & ~blank, "whose rating is NaN or not a number")
    if not has_events:
        sieve.mention(blank, "Kept {rows} with a blank rating as unrated")
    return ratings


def _times(column: pl.Series, time_format: str | None, sieve: _Sieve, need_time: bool) -> NDArray[np.int64] | None:
    name = sieve.table.name
    try:
        times = parse_times(column, time_format, name, each_alone=not need_time)
        if need_time and len(times) and not times.count():
            raise UnclearTimeError(
                f"The times in {name} are in no known format. Give --time-format, or another column as --time."
            )
    except UnclearTimeError as error:
        if need_time:
            raise DataError(str(error)) from None
        sieve.notes.say(f"Times were not read, so a dislike or low rating always stands. {error}")
        return None
    if need_time:
        sieve.reject(times.is_null().to_numpy(), "with no readable time (see --time-format)")
    else:
        sieve.mention(
            times.is_null().to_numpy(),
            "Kept {rows} with no clear time (see --time-format), where a dislike or low rating stands",
        )
    return times.fill_null(0).to_numpy()
