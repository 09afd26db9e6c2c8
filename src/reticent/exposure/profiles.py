"""Who shows which attribute to whom, from one table or from one for each network."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from reticent.data.ids import Coded, factorize, merge
from reticent.data.notes import Notes
from reticent.data.sources import Source
from reticent.data.table import Dialect
from reticent.errors import DataError, OptionError
from reticent.exposure import words
from reticent.exposure.scales import VALUES, Scale, find_scale
from reticent.exposure.sheets import Sheet, read_sheets

Floats = NDArray[np.float64]

_SETTING = re.compile(r"(.+?)[\s_.(-]+(audience|visibility|privacy|visible[\s_]to)\)?", re.IGNORECASE)
_SNAP_VALUE = re.compile(r"(;id)?;anonymized feature \d+$")


@dataclass(frozen=True, repr=False, eq=False)
class Attribute:
    name: str
    values: csr_array | None
    """People by values, with a 1 where the person has it. None where the table only says who may look."""
    is_trait: bool = False
    """A column of 0 and 1: there is one value, which a person has or lacks."""


@dataclass(frozen=True, repr=False, eq=False)
class Profiles:
    ids: pl.Series
    attributes: Sequence[Attribute]
    level_names: Sequence[str]
    levels: NDArray[np.int8]
    """People by attributes: the widest audience on any network."""
    sources: NDArray[np.int16]
    """Likewise: on how many networks it is shown."""

    @property
    def top(self) -> int:
        return len(self.level_names) - 1

    @property
    def visibility(self) -> Floats:
        return self.levels.astype(np.float64) / self.top

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Attributes by levels: how many people chose each."""
        return np.array([np.bincount(column, minlength=self.top + 1) for column in self.levels.T])

    @property
    def shares_below(self) -> Floats:
        """Attributes by levels 1 to `top`: the share of people who stay below each."""
        return np.asarray(self.counts.cumsum(axis=1)[:, :-1] / len(self.ids))


def read_profiles(
    source: Source, dialect: Dialect, notes: Notes, *, user: str | None, levels: Sequence[str] | None, values: bool
) -> Profiles:
    if values and levels is not None:
        raise OptionError("--values cannot go with --levels.")
    sheets = list(read_sheets(source, dialect, user, notes))
    people, columns = _people(sheets), _joined(sheets)
    # `city visibility` says who sees `city`.
    paired = {found[1].casefold(): name for name in columns if (found := _SETTING.fullmatch(name))}
    settings = {name: paired[name.casefold()] for name in columns if name.casefold() in paired}
    scale = VALUES if values else find_scale({name: columns[name] for name in columns if name not in settings}, levels)
    settings = {name: setting for name, setting in settings.items() if setting in scale.columns}
    columns |= {name: _without(columns[name], words.WITHHELD) for name in columns.keys() - scale.columns}
    notes.say(_meaning(scale, sum(column.values.count() > 0 for column in columns.values()) - len(settings)))

    groups: dict[str, list[str]] = {}
    for name in (name for name in columns if name not in settings.values()):
        groups.setdefault(_SNAP_VALUE.sub("", name), []).append(name)
    table = np.zeros((len(people.values), len(groups)), np.int8, order="F")
    sources, attributes = np.zeros_like(table, np.int16), []
    for at, (label, group) in enumerate(groups.items()):
        graded = [_levels(settings.get(name, name), columns, scale, sheets) for name in group]
        widest = np.max(graded, axis=0)
        np.maximum.at(table[:, at], people.codes, widest)
        sources[:, at] = np.bincount(people.codes[widest > 0], minlength=len(table))
        if group[0] not in scale.columns and columns[group[0]].values.count():
            attributes.append(Attribute(label, _values(columns[group[0]], people)))
        elif len(scale.names) == 2:
            held, rows = np.nonzero(np.stack(graded))
            attributes.append(Attribute(label, _matrix(people, rows, held, len(group)), is_trait=len(group) == 1))
        else:
            attributes.append(Attribute(label, None))
    if table.min() > 0 and len(scale.names) > 2 and levels is None:
        notes.say("No cell is at the lowest level. If the next one means hidden, list the levels with --levels.")
    return Profiles(people.values.alias("user"), attributes, scale.names, table, sources)


def _people(sheets: list[Sheet]) -> Coded:
    if len(sheets) == 1 and sheets[0].ids is None:
        rows = np.arange(len(sheets[0].lines), dtype=np.int32)
        return Coded(pl.Series(rows + 1).cast(pl.String), rows)
    if nameless := [sheet.name for sheet in sheets if sheet.ids is None]:
        raise DataError(f"Several tables are joined by their ids, and {nameless[0]} has none. Name them with --user.")
    return merge([sheet.ids for sheet in sheets if sheet.ids])


def _joined(sheets: list[Sheet]) -> dict[str, Coded]:
    """Each attribute over the rows of all sheets, with null for every way of writing a blank."""
    by_name = [{name.casefold(): column for name, column in sheet.columns.items()} for sheet in sheets]
    blanks = [Coded(pl.Series([None], dtype=pl.String), np.zeros(len(sheet.lines), np.int32)) for sheet in sheets]
    labels: dict[str, str] = {}
    for name in (name for sheet in sheets for name in sheet.columns):
        labels.setdefault(name.casefold(), name)
    joined = {}
    for key, label in labels.items():
        parts = [columns.get(key, blank) for columns, blank in zip(by_name, blanks, strict=True)]
        joined[label] = merge([_without(part, words.BLANKS) for part in parts])
    return joined


def _without(column: Coded, blanks: Sequence[str]) -> Coded:
    """In lower case, with null for each of `blanks`."""
    cells = [None if cell in blanks else cell for cell in column.values.str.to_lowercase().to_list()]
    return Coded(pl.Series(cells, dtype=pl.String), column.codes)


def _levels(name: str, columns: dict[str, Coded], scale: Scale, sheets: list[Sheet]) -> NDArray[np.int8]:
    column = columns[name]
    if name not in scale.columns:
        return column.rows_where(column.values.is_not_null()).astype(np.int8) * np.int8(len(scale.names) - 1)
    ranks = np.array(
        [0 if cell is None else scale.ranks.get(words.spelled(cell), -1) for cell in column.values], np.int8
    )
    if ranks.min() < 0:
        row = int(np.argmax(ranks[column.codes] < 0))
        for sheet in sheets:
            if row < len(sheet.lines):
                raise DataError(
                    f"In {sheet.name}, {sheet.unit} {sheet.lines[row]}, the cell under {name} is none of the levels "
                    f"({', '.join(scale.names)}). Correct it, list the table's own levels with --levels, or say "
                    "--values if each filled cell is disclosed."
                )
            row -= len(sheet.lines)
    return ranks[column.codes]


def _values(column: Coded, people: Coded) -> csr_array:
    rows = np.flatnonzero(column.rows_where(column.values.is_not_null()))
    distinct, held = factorize(pl.Series(column.codes[rows]))
    return _matrix(people, rows, held, len(distinct))


def _matrix(people: Coded, rows: np.ndarray, held: np.ndarray, width: int) -> csr_array:
    return csr_array((np.ones(len(rows), np.bool_), (people.codes[rows], held)), shape=(len(people.values), width))


def _meaning(scale: Scale, width: int) -> str:
    if not scale.columns:
        return "The cells are read as values: a filled one is shown to everyone, and a blank is undisclosed."
    others = width - len(scale.columns)
    rest = f" Columns that hold values instead, shown to everyone where filled: {others}." if others else ""
    return f"The cells are read as levels: {' < '.join(scale.names)}. A blank is undisclosed.{rest}"
