"""The first server's part: have the cells seconded, verify the reports that wait, and open the total.

A report leaves the queue only in the transaction that records its verdict, and the second server records its own
before it answers. So whichever of them dies, the report is asked about again and gets the same verdict.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Row, delete, select

from reticent.aggregation.release import Period, Release
from reticent.aggregation.split import after_total, next_cells
from reticent.errors import ServerError
from reticent.server.arrangement import arrangement_of, settings_columns
from reticent.server.keys import EpochKey
from reticent.server.schema import pending
from reticent.server.site import terms
from reticent.server.split.link import Open, Total, Verify
from reticent.server.split.partner import EpochLostError, Partner
from reticent.server.split.sums import Accepted, RunningSum, on_every_core
from reticent.server.state import State
from reticent.wire import hpke
from reticent.wire.epoch_settings import Split, settings_in
from reticent.wire.prio3 import LEADER, ShareError, Vector, VerifyState, unshard
from reticent.wire.publication import Seconding
from reticent.wire.report import Report, Reports

log = logging.getLogger("reticent")

LANES = (pending.c.tag < b"\x80", pending.c.tag >= b"\x80")
"""While the second server works on one lane's batch, this one works on the other's."""

_BATCH = 32

_reports_for = lru_cache(maxsize=2)(Reports)


class First:
    def __init__(self, state: State, partner: Partner | None) -> None:
        self._state, self._partner = state, partner

    def prepare(self, epoch: Row[Any], key: EpochKey) -> bool:
        """One step towards an open epoch's taking reports. What is proposed is stored first, since it cannot change."""
        if epoch.settings is None:
            return self._propose(epoch, key)
        with self._giving_up_if_lost(epoch):
            manifest = self._state.current.manifest
            seconding = self._ask(epoch, Open(manifest.signers[0].key, epoch.settings, key.verify_key), Seconding)
            settings_in(
                msgspec.structs.replace(manifest, epoch=terms(epoch), settings=epoch.settings, second=seconding)
            )
            with self._state.changing() as site:
                if epoch in site.epochs("open"):
                    # The looks that fell due while it waited are not made up for.
                    site.set_epoch(epoch.number, seconding=msgspec.json.encode(seconding), looked=site.now)
                    site.publish()
        return True

    def verify(self, lane: int) -> bool:
        """One batch. True if there was one."""
        with self._state.reading() as site:
            number = site.db.scalar(select(pending.c.epoch).where(LANES[lane]).order_by(pending.c.epoch).limit(1))
            epoch = next((each for each in site.epochs("open", "sealed") if each.number == number), None)
        if epoch is None or (key := self._state.keys.epoch_key(epoch.number)) is None:
            return False
        with self._state.database.turn(f"lane {lane}") as is_mine:
            if is_mine:
                with self._giving_up_if_lost(epoch):
                    self._verify(epoch, RunningSum(_reports_for(epoch.settings), key), lane)
            return is_mine

    def summed(self, epoch: Row[Any], key: EpochKey, release: Release, period: Period) -> Release | None:
        """With both shares and both halves of the noise folded in, or `None` if the epoch turns out to be lost."""
        running = RunningSum(_reports_for(epoch.settings), key)
        with self._state.reading() as site:
            vector, count, checksum = running.read(site.db)
        with self._giving_up_if_lost(epoch):
            theirs = self._ask(epoch, Total(epoch.number, _second_of(epoch), count, checksum), bytes)
            try:
                total = unshard([running.with_noise(vector), Vector.decode(theirs, len(vector))]).tolist()
            except ShareError:
                raise EpochLostError("The second server's share does not fit this one's.") from None
            split = running.reports.split
            return after_total(release, total, split.cells, terms(epoch).guarantee, split.count_share, period)
        return None

    def _propose(self, epoch: Row[Any], key: EpochKey) -> bool:
        with self._state.reading() as site:
            release, listing = site.release(site.row.published), site.listing()
        if listing is None or not listing.items:
            raise ServerError("The split channel waits for a catalogue with items.")
        cells = next_cells(release, listing, terms(epoch).guarantee)
        split = Split(cells, hpke.public_key_of(key.share_key).hex(), epoch.count_share)
        columns = settings_columns(terms(epoch), arrangement_of(epoch), key, split)
        with self._state.changing() as site:
            if epoch in site.epochs("open"):
                site.set_epoch(epoch.number, **columns)
        return True

    def _verify(self, epoch: Row[Any], running: RunningSum, lane: int) -> None:
        reports, key, of_epoch = running.reports, running.key, pending.c.epoch == epoch.number
        with self._state.database.reading() as db:
            rows = db.execute(select(pending.c.tag, pending.c.body).where(of_epoch, LANES[lane]).limit(_BATCH)).all()

        def begin(body: bytes) -> tuple[Report, VerifyState, bytes]:
            report = reports.decode(body)
            return report._replace(for_first=b""), *reports.begin(report, LEADER, key.share_key, key.verify_key)

        begun = [each for each in on_every_core(begin, [row.body for row in rows]) if each]
        asked = Verify(epoch.number, _second_of(epoch), [(report, share) for report, _, share in begun])
        judged: dict[bytes, Accepted | None] = dict.fromkeys(row.tag for row in rows)
        try:
            for (report, state, _), verdict in zip(begun, self._ask(epoch, asked, list[bytes]), strict=True):
                if verdict:
                    judged[report.nonce] = Accepted(verdict, reports.prio3.verify_next(state, verdict))
        except ValueError:
            raise EpochLostError("The second server's verdicts do not fit the reports.") from None
        with self._state.changing() as site:
            if site.db.execute(delete(pending).where(of_epoch, pending.c.tag.in_(list(judged)))).rowcount:
                running.record(site.db, judged)

    def _ask[Result](self, epoch: Row[Any], message: Struct, kind: type[Result]) -> Result:
        if self._partner is None:
            raise EpochLostError("This server was started without its second.")
        return self._partner.ask(message, kind, arrangement_of(epoch).second_server)

    @contextmanager
    def _giving_up_if_lost(self, epoch: Row[Any]) -> Iterator[None]:
        """An epoch without its key is closed and dropped, like any other."""
        try:
            yield
        except EpochLostError as error:
            log.error("Epoch %d is given up. %s", epoch.number, error)
            self._state.keys.destroy_epoch_key(epoch.number)


def _second_of(epoch: Row[Any]) -> str:
    return msgspec.json.decode(epoch.seconding, type=Seconding).key
