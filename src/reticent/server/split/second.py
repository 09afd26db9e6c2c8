"""The second server's part. It holds one epoch at a time, under one set of settings, and gives one total for it."""

from contextlib import suppress
from functools import lru_cache
from typing import NoReturn

import msgspec
from cryptography.exceptions import InvalidTag
from msgspec import Struct
from sqlalchemy import Connection, delete, func, select

from reticent.errors import OptionError
from reticent.privacy.accounting import Guarantee
from reticent.server import schema
from reticent.server.database import Database
from reticent.server.keys import KeyFolder
from reticent.server.site import Documents
from reticent.server.split.link import MAX_BATCH, Declined, Open, Total, Verify, Why
from reticent.server.split.sums import Accepted, RunningSum, on_every_core
from reticent.wire import hpke
from reticent.wire.epoch_settings import second
from reticent.wire.prio3 import HELPER, VERIFY_KEY_SIZE, ShareError
from reticent.wire.publication import Seconding, public_key
from reticent.wire.report import Report, Reports

IDENTITY = "the second server's key"

_EPOCH = "the second server's epoch"
_VERIFY_KEY_TAG = b"verify key"

_reports_for = lru_cache(maxsize=1)(Reports)


class DeclinedError(Exception):
    def __init__(self, declined: Declined) -> None:
        self.declined = declined


class Held(Struct):
    site: str
    number: int
    settings: str
    verify_key: bytes
    """Sealed with the epoch's key."""
    seconding: Seconding
    total: bytes | None = None
    """Noised. From then on it is all that this server says of the epoch."""


class Second:
    def __init__(self, database: Database, keys: KeyFolder, weakest: Guarantee) -> None:
        self._database, self._keys, self.weakest = database, keys, weakest
        database.migrate()
        with database.writing() as db:
            if db.scalar(select(func.count()).select_from(schema.site)):
                raise OptionError("That state belongs to a first server. Give the second a --state of its own.")
            keys.prepare()
            if (key := Documents(db).document(IDENTITY)) is None:
                Documents(db).put(IDENTITY, key := public_key(keys.new_signing_key()).encode())
            self.key, self._identity = key.decode(), keys.signing_key(key.decode())
        self._sweep()

    def held(self) -> Held | None:
        with self._database.reading() as db:
            return _held(db)

    def answer(self, message: Open | Verify | Total) -> object:
        if isinstance(message, Open):
            return self._open(message)
        if message.second != self.key:
            _decline("other_server", "This is not the second server that the epoch began with.")
        return self._verify(message) if isinstance(message, Verify) else self._total(message)

    def _open(self, message: Open) -> Seconding:
        """Whatever epoch came before is given up, so that no two sets of settings are ever live together."""
        epoch = Reports(message.settings).settings.epoch
        asked, weakest = epoch.guarantee, self.weakest
        if asked.epsilon > weakest.epsilon or asked.delta > weakest.delta:
            _decline("refused", f"It allows at most --epsilon {weakest.epsilon:g} and --delta {weakest.delta:g}.")
        if len(message.verify_key) != VERIFY_KEY_SIZE:
            _decline("refused", "The key for verifying has the wrong length.")
        with self._database.writing() as db:
            if (held := _held(db)) and held.site != message.site:
                _decline("refused", "It serves another site. Each site needs a second server of its own.")
            if held and held.settings == message.settings:
                return held.seconding
            if held and epoch.number <= held.number:
                why: Why = "lost" if epoch.number == held.number else "refused"
                _decline(why, f"It has already had an epoch {held.number}.")
            key = self._keys.new_epoch_key(epoch.number)
            seconding = second(message.settings, hpke.public_key_of(key.share_key), self._identity)
            _hold(
                db,
                Held(
                    message.site,
                    epoch.number,
                    message.settings,
                    key.seal_unpadded(message.verify_key, _VERIFY_KEY_TAG),
                    seconding,
                ),
            )
        self._sweep()
        return seconding

    def _verify(self, message: Verify) -> list[bytes]:
        if len(message.reports) > MAX_BATCH:
            _decline("refused", f"It takes {MAX_BATCH} reports at a time.")
        with self._database.reading() as db:
            running, verify_key = self._live(_held(db), message.epoch)
        reports, prio3 = running.reports, running.reports.prio3

        def judge(given: tuple[Report, bytes]) -> Accepted:
            report, theirs = given
            state, ours = reports.begin(report, HELPER, running.key.share_key, verify_key)
            # With both parts right, the first server's last check cannot fail after this one has counted the report.
            if report.public_share != theirs[-prio3.verifier_message_size :] + ours[-prio3.verifier_message_size :]:
                raise ShareError("The report's public share does not belong to its input shares.")
            verdict = prio3.verifier_shares_to_message(reports.context, [theirs, ours])
            return Accepted(verdict, prio3.verify_next(state, verdict))

        nonces = [report.nonce for report, _ in message.reports]
        judged = dict(zip(nonces, on_every_core(judge, message.reports), strict=True))
        with self._database.writing() as db:
            self._live(_held(db), message.epoch)
            standing = running.record(db, judged)
        return [standing[nonce] for nonce in nonces]

    def _total(self, message: Total) -> bytes:
        """The noise is on disk, and the key gone, before either is known to anyone."""
        with self._database.writing() as db:
            held = _held(db)
            if not (held and held.number == message.epoch and held.total):
                running, _ = self._live(held, message.epoch)
                vector, count, checksum = running.read(db)
                if (count, checksum) != (message.count, message.checksum):
                    _decline("lost", "The two servers have not summed the same reports, as after a restore.")
                assert held
                held.total = running.with_noise(vector).encode()
                _hold(db, held)
        self._sweep()
        return held.total

    def _live(self, held: Held | None, number: int) -> tuple[RunningSum, bytes]:
        if held and held.number == number:
            if held.total:
                _decline("lost", "That epoch has had its total, and takes no more reports.")
            if key := self._keys.epoch_key(number):
                with suppress(InvalidTag):
                    return RunningSum(_reports_for(held.settings), key), key.open(held.verify_key, _VERIFY_KEY_TAG)
        self._keys.signing_key(self.key)  # a folder of keys that is not there may yet come back
        raise DeclinedError(Declined("lost", "It does not hold that epoch or its key, as after a restore."))

    def _sweep(self) -> None:
        with self._database.writing() as db:
            live = held.number if (held := _held(db)) and not held.total else 0
            for number in set(self._keys.epochs_with_keys()) - {live}:
                self._keys.destroy_epoch_key(number)
            for table in (schema.verdicts, schema.sums):
                db.execute(delete(table).where(table.c.epoch != live))


def _held(db: Connection) -> Held | None:
    body = Documents(db).document(_EPOCH)
    return msgspec.msgpack.decode(body, type=Held) if body else None


def _hold(db: Connection, held: Held) -> None:
    Documents(db).put(_EPOCH, msgspec.msgpack.encode(held))


def _decline(why: Why, message: str) -> NoReturn:
    raise DeclinedError(Declined(why, message))
