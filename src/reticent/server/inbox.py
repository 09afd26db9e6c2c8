"""Where contributions wait, encrypted, for their epoch to close."""

from collections.abc import Iterator, Sequence
from enum import Enum
from operator import itemgetter
from typing import NamedTuple

import msgspec
from cryptography.exceptions import InvalidTag
from sqlalchemy import Connection, delete, func, select

from reticent.aggregation.contributions import Reading
from reticent.errors import StateError
from reticent.server.database import Database
from reticent.server.keys import EpochKey, KeyFolder
from reticent.server.schema import contributions, epochs
from reticent.wire.contribution import Message

_ROWS_PER_QUERY = 500
_ROWS_PER_DELETE = 5000

_OPEN_EPOCH = select(epochs.c.number).where(epochs.c.state == "open")


class Upload(NamedTuple):
    epoch: int
    message: Message


class Outcome(Enum):
    STORED = "stored"
    LATE = "late"
    EARLY = "early"
    CONFLICT = "conflict"


class Inbox:
    def __init__(self, database: Database, keys: KeyFolder) -> None:
        self._database, self._keys = database, keys
        insert = database.insert(contributions)
        self._upsert = insert.on_conflict_do_update(
            index_elements=["epoch", "tag"],
            set_={"revision": insert.excluded.revision, "sealed": insert.excluded.sealed},
            where=insert.excluded.revision > contributions.c.revision,
        )

    def store(self, uploads: Sequence[Upload]) -> list[Outcome]:
        """In one transaction, during which the epoch cannot close."""
        with self._database.writing(shared=True) as db:
            epoch = db.execute(_OPEN_EPOCH).scalar_one()
            if (key := self._keys.epoch_key(epoch)) is None:
                raise StateError(f"The key of epoch {epoch} is missing from {self._keys.epoch_folder}.")
            rows = [_row(upload, key) for upload in uploads if upload.epoch == epoch]
            are_stored = iter(self._write(db, epoch, rows) if rows else ())
        return [
            (Outcome.STORED if next(are_stored) else Outcome.CONFLICT)
            if upload.epoch == epoch
            else (Outcome.LATE if upload.epoch < epoch else Outcome.EARLY)
            for upload in uploads
        ]

    def readings(self, epoch: int, key: EpochKey) -> Iterator[Reading]:
        """Of an epoch that takes no more. Each page is its own query, so that no transaction stays open for long."""
        page = select(contributions.c.tag, contributions.c.sealed).order_by(contributions.c.tag).limit(_ROWS_PER_QUERY)
        last = b""
        while True:
            with self._database.reading() as db:
                rows = db.execute(page.where(contributions.c.epoch == epoch, contributions.c.tag > last)).all()
            if not rows:
                return
            for last, sealed in rows:
                try:
                    if sealed is not None:
                        yield msgspec.json.decode(key.open(sealed, last))
                except InvalidTag:  # one damaged row must not hold up everyone else's
                    continue

    def purge(self, epoch: int) -> None:
        """A little at a time, so that uploads are not kept waiting."""
        of_epoch = contributions.c.epoch == epoch
        some = select(contributions.c.tag).where(of_epoch).limit(_ROWS_PER_DELETE)
        while True:
            with self._database.writing(shared=True) as db:
                if not db.execute(delete(contributions).where(of_epoch, contributions.c.tag.in_(some))).rowcount:
                    return

    def _write(self, db: Connection, epoch: int, rows: list[dict[str, object]]) -> list[bool]:
        # In one order, so that two replicas cannot each wait for a row of the other's.
        ordered = sorted(rows, key=itemgetter("tag"))
        if db.execute(self._upsert, ordered, execution_options={"preserve_rowcount": True}).rowcount == len(rows):
            return [True] * len(rows)
        columns = (contributions.c.tag, contributions.c.revision, contributions.c.sealed)
        among = contributions.c.tag.in_([row["tag"] for row in rows])
        held = set(map(tuple, db.execute(select(*columns).where(contributions.c.epoch == epoch, among))))
        return [(row["tag"], row["revision"], row["sealed"]) in held for row in rows]


def count(db: Connection, epoch: int) -> int:
    """Exact, and so for the operator or the noisy count alone."""
    query = select(func.count()).where(contributions.c.epoch == epoch, contributions.c.sealed.is_not(None))
    return db.execute(query).scalar_one()


def _row(upload: Upload, key: EpochKey) -> dict[str, object]:
    message = upload.message
    tag = key.tag(message.id)
    sealed = key.seal(msgspec.json.encode((message.ratings, message.after)), tag) if message.ratings else None
    return {"epoch": upload.epoch, "tag": tag, "revision": message.revision, "sealed": sealed}
