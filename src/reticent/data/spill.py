"""Read a log that may be too large to hold. Its rows then wait in temporary files that have no name, and so vanish
with the process, however that ends."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import batched, chain
from tempfile import TemporaryFile, gettempdir
from typing import BinaryIO

import polars as pl

from reticent.data.interactions import Interactions, Source, joined, read_parts
from reticent.data.notes import Notes
from reticent.data.options import ReadOptions
from reticent.data.pieces import Outline, as_bytes, dealt, gathered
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

        def in_numbers(group: Iterable[list[_Place]]) -> tuple[int, _Place]:
            log = gathered(map(pieces.get, chain(*group)), outline)
            columns = {name: getattr(log, name) for name in ("users", "items", *outline.columns)}
            return len(log.user_ids), shards.put(as_bytes(pl.DataFrame(columns)))

        made = list(
            ordered_map(in_numbers, batched(piles, _PILES * _ROWS_PER_SHARD // outline.rows or 1, strict=False))
        )

    def load(readers: int, place: _Place) -> Interactions:
        columns = {column.name: column.to_numpy() for column in pl.read_ipc(shards.get(place))}
        # A model needs no reader's id.
        return Interactions(pl.repeat(None, readers, eager=True), outline.item_ids, **columns)  # type: ignore[arg-type]

    return ShardedLog(
        OnDemand([partial(load, *shard) for shard in made]),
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
            self._file = TemporaryFile(buffering=0)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def put(self, content: bytes) -> _Place:
        with self._lock, self._naming_the_folder():
            start, left = self._file.seek(0, 2), memoryview(content)
            while left:
                left = left[self._file.write(left) :]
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
