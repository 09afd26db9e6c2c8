"""Read a log of who read, rated or bought what. Every command that takes a log comes through here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data import names
from reticent.data.ids import Coded, merge
from reticent.data.layouts import from_mind, from_wide
from reticent.data.notes import Notes, without_promises
from reticent.data.options import ReadOptions
from reticent.data.roles import choose_roles
from reticent.data.rows import Rows, read_rows
from reticent.data.sources import Source, open_tables
from reticent.data.table import Dialect, Table
from reticent.data.unpack import reading
from reticent.errors import DataError

__all__ = ["Interactions", "Source", "both_ways", "read_interactions", "unprotected"]

ABSENT: dict[str, np.number] = {"ratings": np.float32("nan"), "times": np.int64(0), "weights": np.float32(1)}
"""The columns that a log may lack, and what stands in one for the rows of a file without it."""


@dataclass(frozen=True, repr=False, eq=False)
class Interactions:
    """One entry in each array for each row kept, in the order read. Duplicates are not merged."""

    user_ids: pl.Series
    """Distinct text, in order of first appearance; `users` holds places in it. Likewise for items."""
    item_ids: pl.Series
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    ratings: NDArray[np.float32] | None = None
    """NaN where the cell was blank. Whether there is an array at all depends on the columns, never on their cells."""
    times: NDArray[np.int64] | None = None
    """Unix milliseconds. Unless times were required, 0 where a row had none."""
    weights: NDArray[np.float32] | None = None
    """From the event type. Below zero the reader said no; at zero the item was only shown."""
    notes: tuple[str, ...] = ()
    """For the operator alone: they hold exact counts."""

    def __repr__(self) -> str:
        return f"Interactions({len(self.users):,} rows, {len(self.user_ids):,} users, {len(self.item_ids):,} items)"


def both_ways(log: Interactions) -> Interactions:
    """A list of friendships, in which people are the items too, with each link also from its other end."""
    people = merge([Coded(log.user_ids, log.users), Coded(log.item_ids.alias("user"), log.items)])
    return Interactions(
        people.values, people.values.alias("item"), people.codes, np.roll(people.codes, len(log.users)), notes=log.notes
    )


def unprotected(log: Interactions) -> Interactions:
    """For a tool that adds no noise: the same log, with notes that promise no privacy."""
    return replace(log, notes=without_promises(log.notes))


def read_interactions(
    source: Source,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    *,
    need_time: bool = False,
    want_time: bool = False,
) -> Interactions:
    """Read files, folders, patterns or a table in memory.

    Every row must have a time if `need_time`. Otherwise any times are read if `want_time`, or if there are ratings or
    events, of which the latest should count.
    """
    notes = Notes()
    return joined(list(read_parts(source, options, notes, need_time=need_time, want_time=want_time)), notes)


def read_parts(
    source: Source,
    options: ReadOptions,
    notes: Notes,
    *,
    need_time: bool = False,
    want_time: bool = False,
    shapes: list[TableShape] | None = None,
) -> Iterator[Rows]:
    """A few million rows at a time. The shape of each table is added to `shapes`."""
    shapes = [] if shapes is None else shapes
    dialect = Dialect(
        separator=options.separator or ("\t" if options.layout == "mind" else None),
        header=options.header,
        encoding=options.encoding,
        named=(options.user, options.item, options.rating, options.time, options.event),
        layout=options.layout,
    )
    for number, table in enumerate(open_tables(source, dialect, notes)):
        shapes.append(TableShape(table.name, table.header, table.width))
        require_alike(shapes[0], shapes[-1], options)
        if table.is_access_log:
            notes.advice = "Where nobody signs in, --user address takes each network address for a person."
        with reading(table.name):
            yield from _read_table(table, number, options, notes, need_time, want_time)


def joined(parts: list[Rows], notes: Notes) -> Interactions:
    notes.require_enough(sum(map(len, parts)))
    filled = [part for part in parts if len(part)]
    users, items = merge([part.users for part in filled]), merge([part.items for part in filled])
    others = {name: _joined(parts, name) for name in ABSENT}
    user_ids, item_ids = users.values.alias("user"), items.values.alias("item")
    return Interactions(user_ids, item_ids, users.codes, items.codes, **others, notes=notes.all())


class TableShape(NamedTuple):
    name: str
    header: Sequence[str] | None
    width: int

    def __repr__(self) -> str:
        return f"TableShape({self.name})"  # a supposed header may be a reader's row


def require_alike(first: TableShape, table: TableShape, options: ReadOptions) -> None:
    # Beside a file of another shape, one with no header cannot be trusted to begin with user and item.
    if None in (first.header, table.header) and (first.header, first.width) != (table.header, table.width):
        raise DataError(
            f"{first.name} and {table.name} are not laid out alike. Give each a header, or all the same columns."
        )
    if options.user is None and len({_knows_people_by_name(each) for each in (first, table)} - {None}) > 1:
        raise DataError(
            f"Of {first.name} and {table.name}, one knows people by id and one by name or email, so one person "
            "could count as two. Give them the same user column."
        )


def _knows_people_by_name(table: TableShape) -> bool | None:
    by_id, by_name = (any(names.matches(kind, name) for name in table.header or ()) for kind in names.LOG["user"])
    return not by_id if by_id or by_name else None


def _read_table(
    table: Table, number: int, options: ReadOptions, notes: Notes, need_time: bool, want_time: bool
) -> Iterator[Rows]:
    if options.layout not in ("wide", "mind"):
        roles = choose_roles(table, options, notes, need_time=need_time, want_time=want_time)
        return read_rows(table, roles, options, notes, need_time=need_time)
    table = from_wide(table, options, number, notes) if options.layout == "wide" else from_mind(table, notes)
    # The columns are now our own, and the layout has said what they are.
    options = replace(options, user=None, item=None)
    roles = choose_roles(table, options, Notes(), need_time=need_time)
    return read_rows(table, roles, options, notes, need_time=need_time)


def _joined(parts: list[Rows], name: str) -> NDArray[Any] | None:
    columns = [getattr(part, name) for part in parts]
    if all(column is None for column in columns):
        return None
    pairs = zip(columns, parts, strict=True)
    return np.concatenate([np.full(len(part), ABSENT[name]) if column is None else column for column, part in pairs])
