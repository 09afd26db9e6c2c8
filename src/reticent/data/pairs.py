"""Read the pairs of a reader and an item that predictions are asked for."""

from dataclasses import replace

from reticent.data.interactions import Interactions, Source, read_interactions
from reticent.data.options import ReadOptions
from reticent.errors import DataError


def read_pairs(source: Source, options: ReadOptions) -> Interactions:
    """They may be laid out as the histories are, which `options` describe, or be a plain table of user and item."""
    plain = ReadOptions(rating="none", time="none", event="none", encoding=options.encoding)
    alike = replace(plain, user=options.user, item=options.item, separator=options.separator, header=options.header)
    try:
        return read_interactions(source, alike)
    except DataError:
        if alike == plain:
            raise
    return read_interactions(source, plain)
