"""Where contributions wait, encrypted, for their epoch to close."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import msgspec
from cryptography.exceptions import InvalidTag
from sqlalchemy import ColumnElement, Connection, Table, delete, func, select

from reticent.aggregation.contributions import Reading
from reticent.errors import StateError
from reticent.server.arrangement import Arrangement, arrangement_of
from reticent.server.claims import claim
from reticent.server.database import Database
from reticent.server.keys import EpochKey, KeyFolder
from reticent.server.schema import claims, contributions, epochs, pending, sums, verdicts
from reticent.wire.contribution import Message
from reticent.wire.report import Report

_ROWS_PER_QUERY = 500
_ROWS_PER_DELETE, _REPORTS_PER_DELETE = 5000, 50

MAX_PENDING = 5000
"""Reports that wait for the second server, at up to a megabyte each."""

_OPEN_EPOCH = select(epochs).where(epochs.c.state == "open")
_BY_TAG = (contributions, pending, verdicts, claims)


class Upload(NamedTuple):
    epoch: int
    message: Message | Report | None
    """`None` for a report whose epoch's settings this replica does not have."""
    token: bytes | None = None
    """The nonce of a valid token of that epoch."""

    def __repr__(self) -> str:
        return f"Upload(epoch={self.epoch})"


class Outcome(Enum):
    STORED = "stored"
    LATE = "late"
    EARLY = "early"
    CONFLICT = "conflict"
    OTHER_CHANNEL = "other channel"
    SPENT = "spent"
    NOT_NOW = "not now"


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
            row = db.execute(_OPEN_EPOCH).one()
            epoch, arranged = row.number, arrangement_of(row)
            if (key := self._keys.epoch_key(epoch)) is None:
                raise StateError(f"The key of epoch {epoch} is missing from {self._keys.epoch_folder}.")
            is_full = bool(arranged.second_server) and count_in(db, pending, epoch) >= MAX_PENDING
            outcomes = [_first_outcome(upload, epoch, arranged, is_full) for upload in uploads]

            def settle(step: Callable[[list[Any]], list[bool]], failure: Outcome) -> None:
                places = [place for place, outcome in enumerate(outcomes) if outcome is Outcome.STORED]
                for place, passes in zip(
                    places, step([uploads[each] for each in places]) if places else (), strict=True
                ):
                    outcomes[place] = Outcome.STORED if passes else failure

            if arranged.tokens != "off":
                settle(
                    lambda some: claim(self._database, db, epoch, [_claim(each, key) for each in some]), Outcome.SPENT
                )
            if arranged.second_server:
                settle(lambda some: self._queue(db, epoch, [each.message for each in some]), Outcome.CONFLICT)
            else:
                settle(
                    lambda some: self._write(db, epoch, [_row(epoch, each.message, key) for each in some]),
                    Outcome.CONFLICT,
                )
        return outcomes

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

    def purge(self, before: int) -> None:
        """All that is left of earlier epochs. A little at a time, so that uploads are not kept waiting."""
        while True:
            with self._database.reading() as db:
                oldest = db.execute(
                    select(*(select(func.min(each.c.epoch)).scalar_subquery() for each in (*_BY_TAG, sums)))
                )
                left = [
                    pair for pair in zip((*_BY_TAG, sums), oldest.one(), strict=True) if pair[1] and pair[1] < before
                ]
            if not left:
                return
            for table, epoch in left:
                gone = delete(table).where(table.c.epoch == epoch)
                if table is not sums:
                    limit = _REPORTS_PER_DELETE if table is pending else _ROWS_PER_DELETE
                    gone = gone.where(table.c.tag.in_(select(table.c.tag).where(table.c.epoch == epoch).limit(limit)))
                with self._database.writing(shared=True) as db:
                    db.execute(gone)

    def _queue(self, db: Connection, epoch: int, reports: list[Report]) -> list[bool]:
        """Under one nonce only the first report counts, so a retry is stored already."""
        among = (verdicts.c.epoch == epoch) & verdicts.c.tag.in_([report.nonce for report in reports])
        judged = set(db.scalars(select(verdicts.c.tag).where(among)))
        new = sorted((report for report in reports if report.nonce not in judged), key=attrgetter("nonce"))
        if rows := [{"epoch": epoch, "tag": report.nonce, "body": report.encode()} for report in new]:
            db.execute(self._database.insert(pending).on_conflict_do_nothing(), rows)
        return [True] * len(reports)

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
    """Exact, and so for the operator or the noisy count alone. A report counts until it is rejected."""
    direct = count_in(db, contributions, epoch, contributions.c.sealed.is_not(None))
    return direct + count_in(db, pending, epoch) + (db.scalar(select(sums.c.reports).where(sums.c.epoch == epoch)) or 0)


def count_in(db: Connection, table: Table, epoch: int, *conditions: ColumnElement[bool]) -> int:
    return db.execute(select(func.count()).where(table.c.epoch == epoch, *conditions)).scalar_one()


def _first_outcome(upload: Upload, epoch: int, arranged: Arrangement, is_full: bool) -> Outcome:
    if upload.epoch != epoch:
        return Outcome.LATE if upload.epoch < epoch else Outcome.EARLY
    if isinstance(upload.message, Message) == bool(arranged.second_server):
        return Outcome.OTHER_CHANNEL
    is_unchecked = upload.message is None or (arranged.tokens != "off" and upload.token is None)
    return Outcome.NOT_NOW if is_unchecked or is_full else Outcome.STORED


def _claim(upload: Upload, key: EpochKey) -> tuple[bytes, bytes]:
    """Revisions and retries have the same id, and so may show the same token again."""
    assert upload.token
    assert upload.message
    holder = upload.message.id if isinstance(upload.message, Message) else upload.message.nonce.hex()
    return key.tag(f"token {upload.token.hex()}"), key.tag(holder)


def _row(epoch: int, message: Message, key: EpochKey) -> dict[str, object]:
    tag = key.tag(message.id)
    sealed = key.seal(msgspec.json.encode((message.ratings, message.after)), tag) if message.ratings else None
    return {"epoch": epoch, "tag": tag, "revision": message.revision, "sealed": sealed}
