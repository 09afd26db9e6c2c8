"""Hierarchies in ARX's format: no header, and a row for each value, from the value itself up to the root."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from reticent.anonymity.domains import ANY, Domain, tree_domain
from reticent.data import names
from reticent.data.ids import places_among, value_text
from reticent.data.notes import Notes
from reticent.data.people import Column
from reticent.data.sources import Source, open_tables
from reticent.data.table import LINE, Dialect
from reticent.data.unpack import reading
from reticent.errors import DataError, OptionError
from reticent.files import FilePath, files_named

type Hierarchies = FilePath | Mapping[str, Source]


def find_hierarchies(given: Hierarchies | None, columns: list[Column]) -> dict[str, Source]:
    """By column. In a folder, a file belongs to the longest column name that ends its own."""
    if given is None:
        return {}
    if not isinstance(given, str | os.PathLike):
        known = {column.name.casefold(): column.name for column in columns}
        if stray := [name for name in given if name.casefold() not in known]:
            raise OptionError(f"There is a hierarchy for {stray[0]}, which is neither --quasi nor --sensitive.")
        return {known[name.casefold()]: source for name, source in given.items()}
    if not os.fspath(given) or not Path(given).exists():
        raise OptionError(f"There is no folder {given} for --hierarchies.")
    found: dict[str, list[tuple[int, Path]]] = {}
    for file in files_named(Path(given)):
        stem = re.sub(r"(?i)(\.(csv|tsv|txt|xlsx|parquet|gz|zip))+$", "", file.name)
        words = [word for word in re.findall(r"[^\W_]+", stem.casefold()) if word not in ("hierarchy", "hierarchies")]
        endings = ["".join(words[skipped:]) for skipped in range(len(words))]
        owners = [
            (endings.index(key), column.name) for column in columns if (key := names.plain(column.name)) in endings
        ]
        if owners:
            found.setdefault(min(owners)[1], []).append((min(owners)[0], file))
    if not found:
        raise OptionError(f"No file in {given} is named after a chosen column, as {columns[0].name}.csv would be.")
    for name, files in found.items():
        files.sort()
        if files[1:] and files[0][0] == files[1][0]:
            raise OptionError(f"Both {files[0][1]} and {files[1][1]} could be the hierarchy of {name}. Remove one.")
    return {name: files[0][1] for name, files in found.items()}


def given_domain(column: Column, source: Source, encoding: str) -> Domain:
    notes = Notes()
    paths = _paths(read_plain_rows(source, encoding, notes), column)
    listed = len(paths)
    if column.values.has_nulls() and not paths["0"].has_nulls():  # a blank hangs from the root
        paths = pl.concat([paths, paths.head(1).select(paths.columns[-1])], how="diagonal")
    leaves = places_among(column.values, paths["0"])
    if (absent := leaves < 0).any():
        spelt = _respelt(paths["0"])
        firsts = spelt.arg_unique().to_numpy()
        found = places_among(_respelt(column.values), spelt.gather(firsts))
        leaves[absent & (found >= 0)] = firsts[found[absent & (found >= 0)]]
    if (leaves < 0).any():
        lacking = column.values.filter(leaves < 0)
        more = f" and {len(lacking) - 1:,} more" if len(lacking) > 1 else ""
        fault = f'The hierarchy of {column.name} lacks the value "{lacking[0][:80]}"{more}. Add a row for each.'
        raise DataError(" ".join([fault, *notes.all()]))
    return tree_domain(column, "given", paths, leaves, listed)


def read_plain_rows(source: Source, encoding: str, notes: Notes) -> list[list[str | None]]:
    """Every row of a small table with no header, as trimmed text."""
    dialect = Dialect(separator=None, header=False, encoding=encoding, named=(None, None))
    rows: list[list[str | None]] = []
    for table in open_tables(source, dialect, notes):
        with reading(table.name):
            for batch in table.read(range(table.width)):
                cells = batch.drop(LINE).rows()
                rows += ([(value_text(cell, table.name) or "").strip() or None for cell in row] for row in cells)
    return [row for row in rows if any(row)]


def _respelt(values: pl.Series) -> pl.Series:
    """pandas saves 39 as 39.0, and macOS an accent apart from its letter."""
    return values.str.normalize("NFC").str.replace(r"^(-?\d+)\.0+$", "$1")


def _paths(rows: list[list[str | None]], column: Column) -> pl.DataFrame:
    """One row for each leaf, all of one length, and with one root."""
    paths = [[leaf, *filter(None, above)] for leaf, *above in rows]
    if len(paths) > 2 and len({path[-1] for path in paths[1:]}) == 1 and paths[0][-1] != paths[1][-1]:
        paths = paths if paths[0][0] in column.values else paths[1:]  # a header
    if not paths:
        raise DataError(f"The hierarchy of {column.name} has no rows.")
    if len({path[-1] for path in paths}) > 1 or min(map(len, paths)) == 1:
        paths = [path if path[1:] and path[-1] == ANY else [*path, ANY] for path in paths]
    height = max(map(len, paths))
    padded = [[path[0]] * (height - len(path)) + path for path in paths]
    frame = pl.DataFrame(padded, schema={str(at): pl.String for at in range(height)}, orient="row").unique()
    if len(twice := frame["0"].filter(frame["0"].is_duplicated()).sort()):
        raise DataError(f'The hierarchy of {column.name} has two different rows for the value "{twice[0] or ""}".')
    return frame
