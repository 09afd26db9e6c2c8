"""Read the public list of items, with their titles and categories."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

import polars as pl

from reticent.data import names
from reticent.data.columns import describe, is_address, is_switched_off, named_column, outline, usual_column
from reticent.data.details import Details
from reticent.data.ids import encode, is_garbled, value_text
from reticent.data.notes import Notes
from reticent.data.options import CatalogOptions
from reticent.data.sources import Source, open_tables
from reticent.data.table import LINE, Dialect, Table
from reticent.data.unpack import reading
from reticent.errors import DataError

CatalogSource: TypeAlias = Source | Iterable[str | int]


@dataclass(frozen=True, repr=False)
class Catalog:
    ids: list[str]
    """Distinct, in the order read."""
    titles: list[str] | None = None
    """Empty text for an item with no title."""
    categories: list[tuple[str, ...]] | None = None
    notes: tuple[str, ...] = ()
    texts: list[str] | None = None
    """Plain text, which is used to compare items and is not itself published."""
    details: Details = Details()  # noqa: RUF009 (frozen)

    def __repr__(self) -> str:
        return f"Catalog({len(self.ids):,} items)"


def read_catalog(source: CatalogSource, options: CatalogOptions = CatalogOptions()) -> Catalog:  # noqa: B008 (frozen)
    """Read a file, a table, or the ids themselves. In a list, text is an id and only a `Path` is a file."""
    notes = Notes()
    dialect = Dialect(
        separator=options.separator,
        header=options.header,
        encoding=options.encoding,
        named=(options.item, options.title, options.category),
        catalog=True,
    )
    parts, has_users = [], False
    for table in open_tables(_as_source(source), dialect, notes):
        has_users |= any(names.matches(names.LOG["user"][0], name) for name in table.header or ())
        with reading(table.name):
            parts.append(_read_table(table, _choose_columns(table, options, notes), notes))
    rows = pl.concat(parts, how="diagonal")
    notes.require_enough(len(rows), "A catalogue needs a column of item ids: see --catalog-item.")
    items = rows.unique("item", keep="first", maintain_order=True).fill_null("")
    if has_users and len(items) < len(rows):
        raise DataError(
            "The catalogue has a user column and repeated items, so it looks like a log. A catalogue is published "
            "whole: give a public list of items, or none."
        )
    if len(items) < len(rows):
        notes.say(f"Repeated ids in the catalogue: {len(rows) - len(items):,}. The first row of each was kept.")
    return Catalog(
        ids=items["item"].to_list(),
        titles=items["title"].to_list() if "title" in items else None,
        categories=[_categories(cell) for cell in items["category"]] if "category" in items else None,
        notes=notes.all(),
    )


def _as_source(source: CatalogSource) -> Source:
    is_table = any(hasattr(source, mark) for mark in ("collect_schema", "column_names", "columns"))
    if is_table or isinstance(source, str | os.PathLike) or not isinstance(source, Iterable):
        return cast(Source, source)
    values = [value.as_py() if hasattr(value, "as_py") else value for value in source]
    if values and all(isinstance(value, os.PathLike) for value in values):
        return cast(Sequence[os.PathLike[str]], values)
    if any(isinstance(value, tuple | list | dict | bytes) for value in values):
        raise DataError("A catalogue given as a list must hold ids alone. For titles, give a table.")
    ids = [value_text(value, "the catalogue") for value in values]
    # A set's order differs from run to run.
    return pl.DataFrame(
        {"item": sorted(ids, key=str) if isinstance(source, set | frozenset) else ids}, {"item": pl.String}
    )


def _choose_columns(table: Table, options: CatalogOptions, notes: Notes) -> dict[str, int]:
    choices = {role: getattr(options, role) for role in names.CATALOG}
    given = {role: choice for role, choice in choices.items() if choice is not None and not is_switched_off(choice)}
    roles = {role: named_column(table, choice, f"--catalog-{role}") for role, choice in given.items()}
    guesses = _by_position(table) if table.header is None or table.width == 1 else {}
    for role in (role for role, choice in choices.items() if choice is None):
        taken = set(roles.values())
        position = (
            guesses.get(role) if guesses else usual_column(table, names.CATALOG[role], taken, f"--catalog-{role}")
        )
        if position is not None and position not in taken:
            roles[role] = position
    if "item" not in roles:
        raise DataError(f"Found no item column in {table.name}. {outline(table)} Name it with --catalog-item.")

    chosen = ", ".join(f"{role}: {describe(table, at, choices[role])}" for role, at in roles.items())
    notes.say(f"Catalogue{' with no header' if table.header is None else ''}: {chosen}.")
    return roles


def _by_position(table: Table) -> dict[str, int]:
    """Id, title, categories as in MovieLens; or id, category, subcategory, title as in MIND."""
    if table.width == 8 and table.sample["0"].cast(pl.String).str.contains(r"^N\d+$").all():
        return {"item": 0, "title": 3, "category": 1}
    return dict(zip(names.CATALOG, range(table.width if table.width <= 3 else 2), strict=False))


def _read_table(table: Table, roles: dict[str, int], notes: Notes) -> pl.DataFrame:
    frame = pl.concat(table.read(list(roles.values())))
    for role, position in roles.items():
        column = frame[str(position)]
        if role == "category" and column.dtype == pl.List:
            column = column.cast(pl.List(pl.String)).list.join("|")
        text = encode(column, table.name, is_address=role == "item" and is_address(table, position))
        frame = frame.with_columns(text.values.gather(text.codes).alias(role))
    frame = frame.filter(pl.any_horizontal(pl.col(list(roles)).is_not_null()))
    unusable = is_garbled(frame["item"]).fill_null(True) | (frame["item"] == "-")  # a dash stands for an empty cell
    notes.malformed("of the catalogue with no usable id", table.name, table.unit, frame[LINE].filter(unusable))
    return frame.filter(~unusable).select(list(roles))


def _categories(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for part in cell.split("|") if (name := part.strip())))
