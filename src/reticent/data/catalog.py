"""The public list of items, and how it is read from files and tables."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import polars as pl

from reticent.data.catalog_columns import has_users
from reticent.data.catalog_rows import read_rows
from reticent.data.details import Details
from reticent.data.duplicates import ORIGIN, Origin, merge_duplicates
from reticent.data.ids import value_text
from reticent.data.notes import Notes
from reticent.data.options import CATALOG_ROLES, CatalogOptions
from reticent.data.sources import Source, open_tables
from reticent.data.stories import Story, frame_of
from reticent.data.table import Dialect
from reticent.data.unpack import reading
from reticent.errors import DataError

type CatalogSource = Source | Iterable[str | int]

_FILE = re.compile(r"\.(rss|rdf|atom|xml|json|csv|tsv)$")
_MARKUP = r"(?i)^<(!|\?|/?(html|head|body|title|meta|h[1-6r]|p|pre|b|br|div|center|script|style|error)[\s/>])"
_WIDEST_TIME_ZONE = 14 * 3600  # a time with no zone is read as UTC, and may seem this far ahead
_DETAILS = {
    "tags": "tags",
    "publisher": "publishers",
    "address": "addresses",
    "picture": "pictures",
    "language": "languages",
    "published": "published",
    "expires": "expires",
    "price": "prices",
    "stock": "stock",
    "aliases": "aliases",
}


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

    @classmethod
    def of(cls, rows: pl.DataFrame, notes: tuple[str, ...] = ()) -> Catalog:
        """From a frame with a column for each role that is filled."""
        details = {name: _filled(rows, role) for role, name in _DETAILS.items()}
        titles, categories, texts = (_filled(rows, role) for role in ("title", "category", "text"))
        return cls(rows["item"].to_list(), titles, categories, notes, texts, Details(**details))


def read_catalog(source: CatalogSource, options: CatalogOptions = CatalogOptions()) -> Catalog:  # noqa: B008 (frozen)
    """Read files, feeds among them, a table, or the ids. In a list, text is an id and only a `Path` is a file."""
    notes = Notes()
    dialect = Dialect(
        separator=options.separator,
        header=options.header,
        encoding=options.encoding,
        named=[getattr(options, role) for role in CATALOG_ROLES],
        catalog=True,
    )
    parts, names_users = [], False
    for table in open_tables(_as_source(source), dialect, notes):
        names_users |= has_users(table)
        with reading(table.name):
            parts.append(read_rows(table, options, notes))
    rows = pl.concat(parts, how="diagonal")
    notes.require_enough(len(rows), "A catalogue needs a column of item ids: see --catalog-item.")
    if 2 * rows["item"].str.contains(_MARKUP).sum() >= len(rows) > 0:
        raise DataError("The catalogue is markup, such as an error page, and not a list of items.")
    if "published" in rows:
        is_ahead = (pl.col("published") > time.time() + _WIDEST_TIME_ZONE).fill_null(False)
        if ahead := len(rows.filter(is_ahead)):
            notes.say(f"Items of the catalogue that are dated in the future, left out: {ahead:,}.")
        if not len(rows := rows.filter(~is_ahead)):
            raise DataError("Every item of the catalogue is dated in the future. See --catalog-published.")
    repeated = len(rows) - rows["item"].n_unique()
    if names_users and repeated:
        raise DataError(
            "The catalogue has a user column and repeated items, so it looks like a log. A catalogue is published "
            "whole: give a public list of items, or none."
        )
    if repeated:
        notes.say(f"Repeated ids in the catalogue: {repeated:,}. The first row was kept, with all categories and tags.")
        rows = _with_all_labels(rows)
    items = merge_duplicates(rows.filter(pl.col("item").is_first_distinct() | (pl.col(ORIGIN) == Origin.FEED)))
    if merged := len(rows) - repeated - len(items):
        notes.say(f"Duplicate stories merged: {merged:,}. Their ids stand for the item that was kept.")
    return Catalog.of(items, notes.all())


def with_stories(catalog: Catalog | None, stories: Sequence[Story]) -> Catalog:
    """The catalogue's own items all stay, under their ids and with their own times of expiry."""
    parts = [frame_of(stories).with_columns(pl.lit(Origin.FEED.value).alias(ORIGIN))]
    if catalog:
        columns: dict[str, Any] = {
            "item": catalog.ids,
            "title": catalog.titles,
            "category": catalog.categories,
            "text": catalog.texts,
        }
        columns |= {role: getattr(catalog.details, name) for role, name in _DETAILS.items()}
        given = {role: cells for role, cells in columns.items() if cells is not None}
        records = (dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True))
        rows = frame_of([Story(**record) for record in records]).with_columns(pl.col(pl.String).replace("", None))
        parts.insert(0, rows.with_columns(pl.lit(Origin.FIXED.value).alias(ORIGIN)))
    return Catalog.of(merge_duplicates(pl.concat(parts)))


def _with_all_labels(rows: pl.DataFrame) -> pl.DataFrame:
    """A join gives a row for each of an item's categories, and any of them may be a sensitive one."""
    for role in (role for role in ("category", "tags") if role in rows):
        pairs = rows.select("item", role).explode(role).drop_nulls().unique(maintain_order=True)
        labels = pairs.group_by("item").agg(role)
        rows = rows.drop(role).join(labels, on="item", how="left", maintain_order="left").select(rows.columns)
    return rows


def _as_source(source: CatalogSource) -> Source:
    is_table = any(hasattr(source, mark) for mark in ("collect_schema", "column_names", "columns"))
    if is_table or isinstance(source, str | os.PathLike) or not isinstance(source, Iterable):
        return cast(Source, source)
    values = [value.as_py() if hasattr(value, "as_py") else value for value in source]
    if values and all(isinstance(value, os.PathLike) for value in values):
        return cast(Sequence[os.PathLike[str]], values)
    if values and all(isinstance(value, str) and _FILE.search(value) and os.path.isfile(value) for value in values):  # noqa: PTH113 (it never raises)
        raise DataError("In a list, text is an item's id. Give several files as pathlib.Path objects, or as a pattern.")
    if any(isinstance(value, tuple | list | dict | bytes) for value in values):
        raise DataError("A catalogue given as a list must hold ids alone. For titles, give a table.")
    ids = [value_text(value, "the catalogue") for value in values]
    # A set's order differs from run to run.
    return pl.DataFrame(
        {"item": sorted(ids, key=str) if isinstance(source, set | frozenset) else ids}, {"item": pl.String}
    )


def _listed(column: pl.Series) -> list[Any]:
    if column.dtype == pl.List:
        return [tuple(cell or ()) for cell in column.to_list()]
    return (column.fill_null("") if column.dtype == pl.String else column).to_list()


def _filled(rows: pl.DataFrame, role: str) -> list[Any] | None:
    cells = _listed(rows[role]) if role in rows and rows[role].count() else []
    return cells if any(cell not in (None, "", ()) for cell in cells) else None
