"""A table with a row for each person: the columns that were named, as text. A blank cell is a value like any other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.columns import named_column
from reticent.data.ids import Coded, encode, factorize, merge
from reticent.data.names import plain
from reticent.data.notes import Notes
from reticent.data.people_rows import people_in, require_clear_header
from reticent.data.sources import Source, open_tables
from reticent.data.table import Dialect, Table
from reticent.data.unpack import reading
from reticent.errors import DataError, OptionError

Integers = NDArray[np.integer]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, repr=False)
class Column:
    """Row r holds `values[codes[r]]`. Blank is null."""

    name: str
    position: int
    values: pl.Series
    codes: Integers

    @property
    def key(self) -> str:
        """Its name in our frames, since Polars takes some of users' names for patterns."""
        return str(self.position)

    def cells(self) -> pl.Series:
        return self.values.gather(self.codes).alias(self.key)

    def take(self, rows: Integers | Mask) -> Column:
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True, repr=False)
class Columns:
    by_role: dict[str, list[Column]]
    width: int

    def __getitem__(self, role: str) -> list[Column]:
        return self.by_role.get(role, [])

    def named(self, table: pl.DataFrame) -> pl.DataFrame:
        """With the user's names in place of keys. A column of our own gives way to one of theirs."""
        names = {column.key: column.name for role in self.by_role.values() for column in role}
        table = table.clone()
        table.columns = [names.get(key) or _free(key, set(names.values())) for key in table.columns]
        return table


def read_columns(
    source: Source,
    roles: Mapping[str, Sequence[str]],
    dialect: Dialect,
    notes: Notes,
    *,
    count_blank_rows: bool = False,
) -> Columns:
    """The columns chosen for each role, which is named as its option is.

    A row with nothing in it is no person. But in a table of the chosen columns alone it may be one whose values are all
    missing, and `count_blank_rows` then keeps it.
    """
    choices = [(role, choice) for role, chosen in roles.items() for choice in chosen]
    named = [choice for _, choice in choices if not choice.isdecimal()]
    header = True if dialect.header is None and named else dialect.header
    parts: list[list[Coded]] = [[] for _ in choices]
    places: list[tuple[str, int]] = []
    headings: list[str] = []
    for table in open_tables(source, replace(dialect, header=header, named=[*named, None, None]), notes):
        positions = [named_column(table, choice, f"--{role}") for role, choice in choices]
        if header is None:
            require_clear_header(table)
        if table.header:
            own = [plain(table.header[at]) for at in positions]
            if own != (headings := headings or own):
                raise DataError(f"The columns of {table.name} are not those of the file before. Choose them by name.")
        if not places:
            places, width = [(_name(table, at), at) for at in positions], table.width
        with reading(table.name):
            rows = people_in(
                table, positions, notes, keep_blank=count_blank_rows and len(set(positions)) == table.width
            )
            for part, at in zip(parts, positions, strict=True):
                part.append(encode(_plain(rows[str(at)]), table.name))
    notes.require_enough(sum(len(part.codes) for part in parts[0]), "Check --separator and --header.")

    by_role: dict[str, list[Column]] = {role: [] for role in roles}
    taken: dict[str, str] = {}
    for (role, _), (name, position), part in zip(choices, places, parts, strict=True):
        if name in taken and {role, taken[name]} != {"id", "keep"}:
            raise OptionError(f"The column {name} is named twice, by --{taken[name]} and by --{role}.")
        taken[name] = role
        coded = merge(part)
        if role == "sensitive":
            coded = _in_one_spelling(coded, name, notes)
        by_role[role].append(Column(name, position, coded.values, coded.codes))
    return Columns(by_role, width)


def _in_one_spelling(coded: Coded, name: str, notes: Notes) -> Coded:
    """A class of Flu and flu is not diverse."""
    folded = coded.values.str.normalize("NFKC").str.to_lowercase()
    folded = folded.str.replace_all(r"\s+", " ").str.replace(r"(\p{L})\.$", "$1")
    if folded.n_unique() == len(folded):
        return coded
    notes.say(f"Values of {name} that differ only in letter case or form were given their commonest spelling.")
    spellings = pl.DataFrame({"value": coded.values, "folded": folded, "count": np.bincount(coded.codes)})
    usual = spellings.select(pl.col("value").sort_by("count", "value").last().over("folded")).to_series()
    values, places = factorize(usual)
    return Coded(values, places[coded.codes])


def _free(name: str, taken: set[str]) -> str:
    return _free(f"{name}_", taken) if name in taken else name


def _name(table: Table, position: int) -> str:
    return table.header[position] if table.header and table.header[position] else f"column {position + 1}"


def _plain(cells: pl.Series) -> pl.Series:
    """A frame's 39.0 is the file's 39: a blank cell is enough to turn a column of integers into floats."""
    return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0") if cells.dtype.is_float() else cells


def classes_of(keys: Sequence[Integers]) -> Integers:
    """Numbers from 0 that are equal where all the keys are, and rise as the keys do."""
    combined, size = np.zeros(len(keys[0]), np.int64), 1
    for key in keys:
        span = int(key.max(initial=0)) + 1
        if size * span >= 1 << 62:
            combined, size = np.asarray(_ranks(combined, size), np.int64), len(combined)
        combined, size = combined * span + key, size * span
    return _ranks(combined, size)


def _ranks(keys: Integers, size: int) -> Integers:
    if size > 8 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    used = np.zeros(size, np.bool_)
    used[keys] = True
    return (np.cumsum(used) - 1)[keys]


def bounds_of(classes: Integers, codes: Integers) -> tuple[Integers, Integers]:
    """The lowest and highest code in each class."""
    low = np.full(classes.max() + 1, codes.max(), codes.dtype)
    high = np.zeros_like(low)
    np.minimum.at(low, classes, codes)
    np.maximum.at(high, classes, codes)
    return low, high
