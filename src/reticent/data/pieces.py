"""Deal rows out by reader as they are read, and gather one shard's pieces into a log again."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from reticent.data.ids import factorize, places_among
from reticent.data.interactions import ABSENT, Interactions
from reticent.data.rows import Rows


@dataclass(repr=False)
class Outline:
    """What must be known of a whole log before any shard of it can be gathered."""

    item_ids: pl.Series = field(default_factory=lambda: pl.Series("item", [], pl.String))
    columns: set[str] = field(default_factory=set)
    rows: int = 0

    @classmethod
    def of(cls, part: Rows) -> Outline:
        return cls(part.items.values, {name for name in ABSENT if getattr(part, name) is not None}, len(part))

    def add(self, other: Outline) -> None:
        self.item_ids = pl.concat([self.item_ids, other.item_ids]).unique(maintain_order=True)
        self.columns |= other.columns
        self.rows += other.rows


def shards_of(users: pl.Series, count: int) -> pl.Series:
    """Within one version of Polars, an id always gives the same shard."""
    return (users.hash(0) % count).cast(pl.UInt32)


def dealt(part: Rows, count: int) -> Iterator[tuple[int, bytes]]:
    """Each piece, as Arrow, with the number of its shard. Rows keep their order."""
    others = {name: column for name in ABSENT if (column := getattr(part, name)) is not None}
    shards = shards_of(part.users.values, count).gather(part.users.codes)
    frame = pl.DataFrame({"shard": shards, "user": part.users.codes, "item": part.items.codes, **others})
    for (shard,), rows in frame.partition_by("shard", as_dict=True, include_key=False).items():
        users, items = part.users.values.gather(rows["user"]), part.items.values.gather(rows["item"])
        yield shard, as_bytes(rows.with_columns(user=users, item=items))


def gathered(pieces: Iterable[bytes], outline: Outline) -> Interactions:
    """From the pieces of a shard, in the order of the log."""
    types = {"ratings": pl.Float32, "times": pl.Int64, "weights": pl.Float32}
    empty = pl.DataFrame(schema={"user": pl.String, "item": pl.String} | types)
    frame = pl.concat([empty, *map(pl.read_ipc, pieces)], how="diagonal")
    items = places_among(frame["item"], outline.item_ids)
    if (items < 0).any():  # a cluster read its source again, and found it changed
        frame, items = frame.filter(items >= 0), items[items >= 0]
    user_ids, users = factorize(frame["user"])
    others = {name: frame[name].fill_null(ABSENT[name].item()).to_numpy() for name in outline.columns}
    return Interactions(user_ids, outline.item_ids, users, items.astype(np.int32, copy=False), **others)  # type: ignore[arg-type]


def as_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    # The older layout of text holds just these rows' strings. The newer may carry the buffers they were taken from.
    frame.write_ipc(buffer, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return buffer.getvalue()
