"""A table's cells as an attacker reads them: numbers and dates by their meaning, and near values together."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from reticent.data.ids import Coded
from reticent.data.people import Column, Integers, classes_of
from reticent.data.times import parse_times
from reticent.errors import DataError

_BANDS = (4, 16, 64, 256)
_PAIRED = 5


def folded(column: Column) -> Coded:
    """Letter case, leading zeros, 30.0 for 30 or a date's spelling would not stop anyone who joins two tables."""
    text = column.values.cast(pl.String).str.normalize("NFKC").str.to_lowercase()
    text = text.str.replace(r"^0*(\d+)(\.0+)?$", "$1")
    spellings = pl.select(pl.coalesce(_dates(column.values).cast(pl.String), text)).to_series()
    return Coded(spellings, column.codes.astype(np.int32))


def features(columns: Sequence[Column]) -> Iterator[Integers]:
    """Keys that group people: each column, bands of it, pairs of the plainest columns, and all of them together.

    By its exact value alone a date of birth tells nothing, since hardly anyone shares it.
    """
    ranks = [_in_order(column) for column in columns]
    yield from ranks
    for own in ranks:
        counts = np.bincount(own)
        before = (counts.cumsum() - counts)[own]
        yield from (before * bands // len(own) for bands in _BANDS if len(counts) > 4 * bands)
    yield from map(classes_of, combinations(sorted(ranks, key=np.max)[:_PAIRED], 2))
    if len(ranks) > 2:
        yield classes_of(ranks)


def _in_order(column: Column) -> Integers:
    """Codes that begin alike stand together in the order of their text."""
    text = column.values.cast(pl.String)
    keys = pl.DataFrame({"date": _dates(text), "number": text.cast(pl.Float64, strict=False), "text": text})
    order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
    return classes_of([np.argsort(order)[column.codes]])


def _dates(values: pl.Series) -> pl.Series:
    """Null for what is no date. A bare number is none."""
    text = values.cast(pl.String)
    text = text.set(text.cast(pl.Float64, strict=False).is_not_null(), None)
    try:
        return parse_times(text, None, "")
    except DataError:
        return pl.Series([None] * len(text), dtype=pl.Int64)
