"""Hold a log's text columns in a few bytes a row while the rest of it is read. Nothing is lost by it."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl

from reticent.data.table import LINE, plain_digits


def packed(batches: Iterable[pl.DataFrame], roles: Mapping[str, int]) -> pl.DataFrame:
    """The batches as one frame, with each column named by its role."""
    text_types = {role: pl.String() if role == "time" else pl.Categorical(pl.Categories.random()) for role in roles}

    def pack(batch: pl.DataFrame) -> pl.DataFrame:
        cells = {role: batch[str(position)] for role, position in roles.items()}
        if "rating" in cells and cells["rating"].dtype == pl.String:
            cells["rating"] = plain_digits(cells["rating"])
        columns = {role: _pack(column, text_types[role]) for role, column in cells.items()}
        return pl.DataFrame({LINE: batch[LINE], **columns})

    pending: list[Future[pl.DataFrame]] = []
    with ThreadPoolExecutor(1) as packer:  # packs one batch while the next is read
        for batch in batches:
            if pending:
                pending[-1].result()
            pending.append(packer.submit(pack, batch))
    frames = [future.result() for future in pending]

    for role, text_type in text_types.items():
        if len({frame.schema[role].is_integer() for frame in frames}) > 1:
            frames = [frame.with_columns(pl.col(role).cast(pl.String).cast(text_type)) for frame in frames]
    return pl.concat(frames, rechunk=False)


def _pack(column: pl.Series, text_type: pl.DataType) -> pl.Series:
    if column.dtype != pl.String:
        return column
    # Integers are the quickest to work with, but only those that would be written back the same: not 007, +7 or -0.
    if _integers(column.head(100)) is not None and (integers := _integers(column)) is not None:
        return integers
    return column.cast(text_type)


def _integers(text: pl.Series) -> pl.Series | None:
    integers = text.cast(pl.Int64, strict=False)
    if integers.null_count() > text.null_count():
        return None
    doubtful = text < "1"  # begins with a sign or a zero
    return integers if integers.filter(doubtful).cast(pl.String).equals(text.filter(doubtful)) else None
