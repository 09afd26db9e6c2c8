"""Read a log that may be too large to hold. Its rows then wait in temporary files that have no name, and so vanish
with the process, however that ends."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import batched, chain
from tempfile import TemporaryFile, gettempdir
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from reticent.data.histories import Histories
from reticent.data.interactions import Interactions, Source, joined, read_parts
from reticent.data.notes import Notes
from reticent.data.options import ReadOptions
from reticent.data.pieces import Outline, dealt, gathered
from reticent.data.rows import Rows
from reticent.data.shards import OnDemand, ShardedLog
from reticent.errors import OutputError
from reticent.parallel import ordered_map

MOST_ROWS_HELD = 20_000_000
_PILES = 64
_ROWS_PER_SHARD = 2_000_000

type _Place = tuple[int, int]


@contextmanager
def read_log(source: Source, options: ReadOptions, *, want_time: bool) -> Iterator[ShardedLog]:
    notes, held = Notes(), []
    parts = read_parts(source, options, notes, want_time=want_time)
    rows = 0
    for part in parts:
        held.append(part)
        if (rows := rows + len(part)) > MOST_ROWS_HELD:
            break
    else:
        log = joined(held, notes)
        held.clear()
        yield ShardedLog.of(log)
        return
    with _Store() as shards:
        yield _spilled(chain((held.pop(0) for _ in range(len(held))), parts), notes, shards)


def _spilled(parts: Iterable[Rows], notes: Notes, shards: _Store) -> ShardedLog:
    outline = Outline()
    piles: list[list[_Place]] = [[] for _ in range(_PILES)]
    with _Store() as pieces:
        for of_part, its_pieces in ordered_map(lambda part: (Outline.of(part), list(dealt(part, _PILES))), parts):
            outline.add(of_part)
            for pile, piece in its_pieces:
                piles[pile].append(pieces.put(piece))
        notes.require_enough(outline.rows)

        def in_numbers(group: Iterable[list[_Place]]) -> tuple[int, Callable[[], Interactions]]:
            log = gathered(map(pieces.get, chain(*group)), outline)
            readers = len(log.user_ids)
            # A model needs no reader's id.
            return readers, shards.put_away(replace(log, user_ids=pl.repeat(None, readers, eager=True)))

        groups = batched(piles, _PILES * _ROWS_PER_SHARD // outline.rows or 1, strict=False)
        made = list(ordered_map(in_numbers, groups))
    return ShardedLog(
        OnDemand([load for _, load in made], shards.put_away),
        outline.item_ids,
        sum(readers for readers, _ in made),
        "ratings" in outline.columns,
        "times" in outline.columns,
        notes.all(),
    )


class _Store:
    _file: BinaryIO

    def __enter__(self) -> _Store:
        self._lock = threading.Lock()
        with self._naming_the_folder():
            self._file = TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # on a full disk, closing would fail as the last write did
            self._file.close()

    def put_away[Shard: (Interactions, Histories)](self, shard: Shard) -> Callable[[], Shard]:
        arrays = {name: array for name, array in vars(shard).items() if isinstance(array, np.ndarray)}
        places = {name: (self.put(array.tobytes()), array.dtype) for name, array in arrays.items()}
        make, others = type(shard), {name: value for name, value in vars(shard).items() if name not in arrays}

        def load() -> Shard:
            stored: dict[str, Any] = {name: np.frombuffer(self.get(at), kind) for name, (at, kind) in places.items()}
            return make(**others, **stored)

        return load

    def put(self, content: bytes) -> _Place:
        with self._lock, self._naming_the_folder():
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(content)
            self._file.flush()
            return start, len(content)

    def get(self, place: _Place) -> bytes:
        with self._lock, self._naming_the_folder():
            self._file.seek(place[0])
            return self._file.read(place[1])

    @contextmanager
    def _naming_the_folder(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(
                f"A log this large needs room in {gettempdir()}: {error.strerror}. TMPDIR names another folder."
            ) from error
