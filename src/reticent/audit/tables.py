"""Tables of people: which columns play which part, and reading them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from reticent.data import names
from reticent.data.columns import named_column, usual_column
from reticent.data.header import names_key_columns
from reticent.data.notes import Notes
from reticent.data.people import Column, Integers, read_columns
from reticent.data.people_rows import require_clear_header
from reticent.data.sources import Source, open_tables
from reticent.data.table import Dialect, Table
from reticent.errors import DataError

_USUAL_QUASI = (
    "sex|gender|age(group|band|range|years)?|dob|(date|year)ofbirth|birth(date|day|year)?|(zip|post|postal)(code)?|city"
    "|town|county|state|region|(native)?country|nationality|race|ethnicity|maritalstatus|education|occupation|job|workclass"
)
_FEW_VALUES = 10


@dataclass(frozen=True, repr=False)
class People:
    ids: Column | None
    quasi: list[Column]
    attributes: list[Column]


@dataclass(frozen=True, repr=False)
class Sheet:
    """A table whose header has been looked at."""

    source: Source
    dialect: Dialect
    table: Table

    @classmethod
    def of(cls, source: Source, dialect: Dialect, chosen: Sequence[str]) -> Sheet:
        named = [choice for choice in chosen if not choice.isdecimal()]
        dialect = replace(dialect, header=True if dialect.header is None and named else dialect.header)
        tables = open_tables(source, replace(dialect, named=[*named, None, None]), Notes())
        sheet = cls(source, dialect, next(tables))
        if dialect.header is None and sheet.table.header and not sheet.is_log and len(sheet.usual_quasi) < 2:
            require_clear_header(sheet.table)  # or the report would give a person's cells as the columns' names
        return sheet

    @classmethod
    def beside(cls, source: Source, encoding: str, chosen: Sequence[str]) -> Sheet:
        """No option speaks of a second table's header, so a first row that may be a person is one."""
        dialect = Dialect(separator=None, header=None, encoding=encoding, named=(None, None))
        try:
            return cls.of(source, dialect, chosen)
        except DataError:
            return cls.of(source, replace(dialect, header=False), chosen)

    @property
    def is_log(self) -> bool:
        return names_key_columns(self.table.header or [], self.dialect)

    @property
    def usual_quasi(self) -> list[int]:
        return [at for at, name in enumerate(self.table.header or []) if names.matches(_USUAL_QUASI, name)]

    def places(self, chosen: Sequence[str], option: str) -> list[int]:
        return list(dict.fromkeys(named_column(self.table, choice, option) for choice in chosen))

    def id_place(self, choice: str | None) -> int:
        if choice is not None:
            return named_column(self.table, choice, "--user")
        return usual_column(self.table, [*names.LOG["user"], "id"], set(), "--user") or 0

    def read(self, places: Sequence[int], notes: Notes, *, has_ids: bool = False) -> dict[int, Column]:
        header, places = list(self.table.header or []), sorted(set(places))
        # By name where that is possible, which helps to find the header below a title.
        choices = [
            header[at] if header and header[at] and header.count(header[at]) == 1 else str(at + 1) for at in places
        ]
        dialect = replace(self.dialect, header=self.table.header is not None)
        columns = read_columns(self.source, {"quasi": choices}, dialect, notes, count_blank_rows=not has_ids)
        notes.require_all("Any of them could be unique, so the table cannot be audited. Mend or remove them.")
        return dict(zip(places, columns["quasi"], strict=True))


def read_people(
    sheet: Sheet, id_place: int | None, quasi: Sequence[str], attributes: Sequence[str], notes: Notes, *, guess: bool
) -> People:
    """With ids, each person's fullest row stands. With `guess`, columns are chosen for a part that has none."""
    others = [at for at in range(sheet.table.width) if at != id_place]
    identifying = sheet.places(quasi, "--quasi") or sheet.usual_quasi or (others if guess else [])
    inferred = sheet.places(attributes, "--attribute") or (others if guess else [])
    keys = [] if id_place is None else [id_place]
    columns = sheet.read([*identifying, *inferred, *keys], notes, has_ids=bool(keys))
    ids = None
    if id_place is not None:
        rows = _one_row_each(columns[id_place], list(columns.values()))
        columns = {at: column.take(rows) for at, column in columns.items()}
        ids = columns[id_place]
    if not attributes:
        inferred = [at for at in inferred if 2 <= columns[at].values.count() <= _FEW_VALUES]
    people = People(ids, [columns[at] for at in identifying], [columns[at] for at in inferred])
    if people.quasi and not quasi:
        notes.say(f"Taken for quasi-identifiers: {listed(people.quasi)}. --quasi names others.")
    return people


def _one_row_each(ids: Column, columns: Sequence[Column]) -> Integers:
    """The same rows in whatever order they came. A row with no id is a person of its own."""
    cells = pl.DataFrame([column.cells() for column in columns]).with_row_index("row")
    cells = cells.with_columns(blanks=pl.sum_horizontal(pl.all().is_null()))
    cells = cells.sort("blanks", *(column.key for column in columns))
    return cells.filter(pl.col(ids.key).is_first_distinct() | pl.col(ids.key).is_null())["row"].to_numpy()


def listed(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns)
