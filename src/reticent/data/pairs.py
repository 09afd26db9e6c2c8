"""Read the pairs of a reader and an item that predictions are asked for."""

from dataclasses import replace

from reticent.data.interactions import Interactions, Source, read_interactions, unprotected
from reticent.data.notes import LEFT_OUT
from reticent.data.options import ReadOptions
from reticent.errors import DataError


def read_pairs(source: Source, options: ReadOptions) -> Interactions:
    """A row that was left out would shift every later prediction against its pair, so none may be."""
    pairs = _read(source, options)
    if faults := [note for note in pairs.notes if note.startswith(LEFT_OUT)]:
        raise DataError(" ".join(["Every row of --pairs needs a user and an item.", *faults]))
    return unprotected(pairs)


def _read(source: Source, options: ReadOptions) -> Interactions:
    """They may be laid out as the histories are, which `options` describe, or be a plain table of user and item."""
    plain = ReadOptions(rating="none", time="none", event="none", encoding=options.encoding)
    alike = replace(plain, user=options.user, item=options.item, separator=options.separator, header=options.header)
    is_by_name = any(column and not column.isdecimal() for column in (options.user, options.item))
    # Positions, and --no-header, describe the histories. A header of the pairs' own comes before them.
    first, second = (alike, plain) if is_by_name else (replace(plain, header=True), alike)
    try:
        return read_interactions(source, first)
    except DataError:
        return read_interactions(source, second)
