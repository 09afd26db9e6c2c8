"""Ids are text. They are handled once for each distinct value, and as integer codes for each row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.names import QUERY_OR_FRAGMENT
from reticent.errors import DataError

Codes = NDArray[np.int32]

MAX_ID_BYTES = 4096
_SORTED_FROM = 200_000


@dataclass(frozen=True, repr=False)
class Coded:
    """A column of text: row r holds `values[codes[r]]`. Values are all used, and in order of first appearance."""

    values: pl.Series
    codes: Codes

    def rows_where(self, condition: pl.Series) -> NDArray[np.bool_]:
        """Spread a condition on `values` over the rows."""
        holds = condition.fill_null(False).to_numpy()
        return holds[self.codes] if holds.any() else np.zeros(len(self.codes), np.bool_)

    def filter(self, keep: NDArray[np.bool_]) -> Coded:
        """A value that only dropped rows held is dropped too."""
        if keep.all():
            return self
        used, codes = factorize(pl.Series(self.codes[keep]))
        return Coded(self.values.gather(used), codes)


def encode(column: pl.Series, table: str, *, is_address: bool = False) -> Coded:
    """The column as trimmed text, with null for an empty cell. Two values may be equal once trimmed: see `merge`."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise DataError(f"A column of {table} holds lists or objects where single values are needed.")
    distinct, codes = factorize(column)
    text = _as_text(distinct, table)
    if is_address:
        text = text.str.replace(QUERY_OR_FRAGMENT, "")
    return Coded(text.str.strip_chars().replace("", None), codes)


def is_garbled(ids: pl.Series) -> pl.Series:
    """A line break or a great length means that a stray quote has swallowed the neighbours."""
    return ids.str.contains("\n", literal=True) | (ids.str.len_bytes() > MAX_ID_BYTES)


def merge(parts: Sequence[Coded]) -> Coded:
    """Join columns end to end, and make equal values one."""
    values, canonical = factorize(pl.concat([part.values for part in parts]))
    if len(parts) == 1 and len(values) == len(canonical):
        return parts[0]
    starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])])
    return Coded(values, np.concatenate([canonical[at:][part.codes] for at, part in zip(starts, parts, strict=True)]))


def places_among(ids: pl.Series, known: pl.Series) -> Codes:
    """For each id, its place in `known`, or −1."""
    index = pl.DataFrame({"id": known, "place": np.arange(len(known), dtype=np.int32)})
    joined = ids.to_frame("id").join(index, on="id", how="left", nulls_equal=True, maintain_order="left")
    return joined["place"].fill_null(-1).to_numpy(writable=True)


def factorize(column: pl.Series) -> tuple[pl.Series, Codes]:
    """The distinct values in order of first appearance, and each row's place among them."""
    if column.dtype == pl.String and len(column) > _SORTED_FROM:
        firsts = _first_rows(column)
        is_first = firsts == np.arange(len(column), dtype=np.int32)
        return column.filter(is_first), (np.cumsum(is_first, dtype=np.int32) - 1)[firsts]
    distinct = column.unique(maintain_order=True)
    places = np.arange(len(distinct), dtype=np.int32)
    if len(distinct) == len(column):
        return distinct, places
    keys, distinct_keys = column.to_physical(), distinct.to_physical()
    if keys.dtype.is_integer() and (limit := _small_limit(distinct_keys, 4 * len(column))):
        # Looking up in an array is several times faster than hashing. Null takes the last slot.
        lookup = np.empty(limit + 1, np.int32)
        lookup[distinct_keys.cast(pl.Int64).fill_null(limit).to_numpy()] = places
        if keys.has_nulls() or keys.dtype in (pl.Int128, pl.UInt128):  # NumPy has neither
            keys = keys.cast(pl.Int64).fill_null(limit)
        return distinct, lookup[keys.to_numpy()]
    return distinct, places_among(keys, distinct_keys)


def _first_rows(text: pl.Series) -> Codes:
    """For each row, the first with the same text. Sorting hashes beats a table of millions of strings."""
    rows = np.arange(len(text), dtype=np.uint64)
    bits = len(text).bit_length()
    keys = text.hash().to_numpy() >> bits << bits | rows
    keys.sort()
    order, hashes = (keys & (1 << bits) - 1).astype(np.int32), keys >> bits
    starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    firsts = np.empty(len(text), np.int32)
    firsts[order] = np.repeat(order[starts], np.diff(starts, append=len(text)))
    if len(mistaken := text.gather(firsts).ne_missing(text).arg_true().to_numpy()):  # different texts, the same hash
        others = text.gather(mistaken)
        firsts[mistaken] = mistaken[others.arg_unique().to_numpy()][
            places_among(others, others.unique(maintain_order=True))
        ]
    return firsts


def _small_limit(integers: pl.Series, most: int) -> int | None:
    low, high = integers.min(), integers.max()
    return high + 1 if isinstance(low, int) and isinstance(high, int) and low >= 0 and high < most else None


def value_text(value: object, table: str) -> str | None:
    """One Python value as an id: an integer, or a float that stands for one, means its decimal text."""
    if isinstance(value, float | np.floating):
        return _float_text(float(value), 2**24 if isinstance(value, np.float32) else 2**53, table)
    return None if value is None else str(value)


def inexact_ids(table: str) -> DataError:
    return DataError(
        f"In {table}, long ids are stored as floating-point numbers, which have lost their last digits. "
        "Export or load them again as text."
    )


def _as_text(values: pl.Series, table: str) -> pl.Series:
    if values.dtype.is_float():
        exact = 2**53 if values.dtype == pl.Float64 else 2**24 if values.dtype == pl.Float32 else 2**11
        return pl.Series([None if v is None else _float_text(v, exact, table) for v in values], dtype=pl.String)
    if values.dtype == pl.Decimal:
        return values.cast(pl.String).str.replace(r"\.0+$", "")
    if values.dtype == pl.Binary:
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            return values.bin.encode("hex")  # a UUID or a hash
    return values.cast(pl.String)


def _float_text(value: float, exact_below: int, table: str) -> str | None:
    if not math.isfinite(value):
        return None
    if abs(value) >= exact_below:
        raise inexact_ids(table)
    return str(int(value)) if value.is_integer() else repr(value)
