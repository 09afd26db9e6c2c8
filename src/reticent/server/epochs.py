"""An epoch's life: open → sealed → folded → published.

Each arrow is one transaction that checks the state before it, so any replica can take up the work at any point. The
noise is stored by the second and first shown by the third. Noise drawn and not stored was never seen, and drawing
again gives nothing away; once it is stored the epoch is never summed again.
"""

import logging
import math
from datetime import timedelta
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import msgspec
from cryptography.exceptions import InvalidTag
from sqlalchemy import Row, func, insert, select

from reticent.aggregation.closing import count_share, draw_crossing
from reticent.aggregation.contributions import Contributions
from reticent.aggregation.release import Period, Release
from reticent.privacy.accounting import Cost
from reticent.privacy.crossing import Crossing
from reticent.privacy.curator import Curator
from reticent.server import inbox
from reticent.server.arrangement import PLAIN, arrangement_of, settings_columns
from reticent.server.edition import Edition, revise
from reticent.server.keys import EpochKey
from reticent.server.schema import epochs, pending
from reticent.server.site import Site, release_columns, terms
from reticent.server.split.first import First
from reticent.server.split.partner import Partner
from reticent.server.spool import Spool
from reticent.server.state import State

log = logging.getLogger("reticent")

_CROSSING_TAG = b"crossing"


def open_next(site: Site) -> None:
    """Seal the open epoch, if there is one. The caller publishes."""
    for epoch in site.epochs("open"):
        site.set_epoch(epoch.number, state="sealed", closed=site.now, contributions=inbox.count(site.db, epoch.number))
    number = max(site.db.scalar(select(func.max(epochs.c.number))) or 0, site.keys.reached().epoch) + 1
    rules, selects_items, key = site.rules, not site.has_catalog, site.keys.new_epoch_key(number)
    rho = Cost.of(rules.guarantee, selects_items=selects_items).rho
    crossing = draw_crossing(rho, share := count_share(rho, site.schedule.min_readers))
    row = {
        "number": number,
        "state": "open",
        "opened": math.floor(site.now * 1000) / 1000,
        "looked": site.now,
        "epsilon": rules.guarantee.epsilon,
        "delta": rules.guarantee.delta,
        "selects_items": selects_items,
        "count_share": share,
        "crossing": crossing and key.seal(msgspec.json.encode(crossing), _CROSSING_TAG),
    }
    site.db.execute(insert(epochs), row | {"arrangement": msgspec.json.encode(rules.arrangement)})
    if rules.arrangement != PLAIN and not rules.arrangement.second_server:
        site.set_epoch(number, **settings_columns(terms(site.epochs("open")[0]), rules.arrangement, key))


class Steward:
    def __init__(self, state: State, partner: Partner | None = None) -> None:
        self._state, self.first = state, First(state, partner)
        self._drawn: tuple[tuple[int, int], dict[str, object] | None] | None = None

    def step(self) -> bool:
        """Do the next thing that is due. True if there was one."""
        self._sweep()
        with self._state.reading() as site:
            epoch = site.epochs("open", "sealed", "folded")[0]
            is_due, key = self._is_due(site, epoch), self._key(site, epoch) if _awaits_cells(epoch) else None
        if key and epoch.state == "open":
            return is_due and self.first.prepare(epoch, key)
        if is_due and epoch.state == "sealed":
            with self._state.database.turn("fold") as is_mine:
                return is_mine and self._fold(epoch)
        if is_due and epoch.state == "folded":
            self._publish(epoch)
        elif is_due:
            with self._state.changing() as site:
                if epoch in site.epochs("open"):
                    self._consider_closing(site, epoch)
        return is_due

    def _is_due(self, site: Site, epoch: Row[Any]) -> bool:
        if epoch.state == "sealed":
            return not inbox.count_in(site.db, pending, epoch.number) or self._key(site, epoch) is None
        if epoch.state == "folded":
            return bool(site.now >= epoch.publish_at)
        if _awaits_cells(epoch):  # they come from the last epoch's result, and so wait for its beat
            return bool(site.now >= (site.db.scalar(select(func.max(epochs.c.publish_at))) or 0))
        look = site.rules.schedule.next_look(timedelta(seconds=max(epoch.looked - epoch.opened, 0)))
        return bool(site.now >= epoch.opened + look.total_seconds()) or self._key(site, epoch) is None

    def _consider_closing(self, site: Site, epoch: Row[Any]) -> None:
        if key := self._key(site, epoch):
            crossing = epoch.crossing and msgspec.json.decode(key.open(epoch.crossing, _CROSSING_TAG), type=Crossing)
            age, count = timedelta(seconds=site.now - epoch.opened), inbox.count(site.db, epoch.number)
            if not site.schedule.closes(age, count, crossing):
                site.set_epoch(epoch.number, looked=site.now + 0.001)  # just past the look, whatever the rounding
                return
        open_next(site)
        site.publish()  # the same model, so that devices learn of the new epoch without waiting for the sums

    def _fold(self, epoch: Row[Any]) -> bool:
        with self._state.reading() as site:
            if epoch not in site.epochs("sealed"):
                return True
            basis, key = (epoch.number, site.row.release), self._key(site, epoch)
        # If storing failed before, store that same result.
        if key and (self._drawn is None or self._drawn[0] != basis):
            self._drawn = self._draw(epoch, key)
            if self._drawn is None:
                return True
        with self._state.changing() as site:
            is_rolled_back = key and self._drawn and self._drawn[0] != (epoch.number, site.row.release)
            if is_rolled_back or epoch not in site.epochs("sealed"):
                return True
            delay = site.rules.schedule.publication_delay(timedelta(seconds=max(site.now - epoch.closed, 0)))
            site.set_epoch(epoch.number, publish_at=epoch.closed + delay.total_seconds())
            if epoch.seconding:
                site.set_epoch(epoch.number, contributions=inbox.count(site.db, epoch.number))
            if not key or not self._drawn:
                log.error(
                    "The key of epoch %d is not in %s, as after a restore or when it is given up. "
                    "Its contributions are dropped.",
                    epoch.number,
                    site.keys.epoch_folder,
                )
                site.set_epoch(epoch.number, state="lost")
            elif (columns := self._drawn[1]) is None:
                site.set_epoch(epoch.number, state="quiet")
            else:
                site.add_release(columns, epoch.number)
                site.set_epoch(epoch.number, state="folded")
        self._drawn = None
        self._sweep()
        return True

    def _draw(self, epoch: Row[Any], key: EpochKey) -> tuple[tuple[int, int], dict[str, object] | None] | None:
        """`None` if the epoch has had to be given up."""
        with self._state.reading() as site:
            basis, listing, rules = site.row.release, site.listing(), site.rules
            release = site.release(basis)
        period = Period(epoch.opened, max(epoch.closed, epoch.opened), rules.half_life.total_seconds(), listing)
        after: Release | None
        if _awaits_cells(epoch):
            after = release
        elif not epoch.seconding:
            after = self._summed_here(epoch, key, release, period)
        elif (after := self.first.summed(epoch, key, release, period)) is None:
            return None
        return (epoch.number, basis), None if after is release else release_columns(after)

    def _summed_here(self, epoch: Row[Any], key: EpochKey, release: Release, period: Period) -> Release:
        read = partial(self._state.inbox.readings, epoch.number, key)
        curator = Curator(terms(epoch).guarantee, selects_items=epoch.selects_items)
        if epoch.count_share:
            curator.spend(epoch.count_share)
        with TemporaryFile() as file:
            ids = release.public_ids(period.listing)
            return release.after(
                Contributions.gather(read, ids, Spool(file), select=period.listing is None), curator, period
            )

    def _publish(self, epoch: Row[Any]) -> None:
        def change(edition: Edition) -> None:
            with self._state.reading() as site:
                if epoch in site.epochs("folded"):
                    edition.show(edition.row.release)

        if revise(self._state, change, lambda site: site.set_epoch(epoch.number, state="published")):
            log.info("Published the model of epoch %d.", epoch.number)

    def _key(self, site: Site, epoch: Row[Any]) -> EpochKey | None:
        """A missing key means a restored database only if the folder is otherwise in place."""
        if (key := site.keys.epoch_key(epoch.number)) is None:
            site.keys.signing_key(site.signers[-1].key)
        try:
            _ = key and epoch.crossing and key.open(epoch.crossing, _CROSSING_TAG)
        except InvalidTag:  # another database, in the same place, had an epoch of this number
            return None
        return key

    def _sweep(self) -> None:
        """Keys go first: that needs no room on the disk, and leaves the rows as noise."""
        with self._state.reading() as site:
            retired = site.signers[:-1]
            needed = {epoch.number for epoch in site.epochs("open", "sealed")}
        for number in self._state.keys.epochs_with_keys():
            if number < max(needed) and number not in needed:
                self._state.keys.destroy_epoch_key(number)
        for signer in retired:
            self._state.keys.destroy_signing_key(signer.key)
        self._state.inbox.purge(before=min(needed))


def _awaits_cells(epoch: Row[Any]) -> bool:
    return bool(arrangement_of(epoch).second_server) and epoch.seconding is None
