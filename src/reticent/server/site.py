"""The site's state within one transaction, and the signed file that is made from it."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from reticent.aggregation.closing import Schedule
from reticent.aggregation.release import Release
from reticent.aggregation.totals import Totals
from reticent.data.catalog import Catalog, with_stories
from reticent.models import file
from reticent.models.contents import Contents
from reticent.models.listing import describe, listed
from reticent.server.keys import KeyFolder
from reticent.server.schema import documents, epochs, releases, site
from reticent.server.sensitive import can_be_applied
from reticent.server.settings import Rules
from reticent.server.shelf import Shelf
from reticent.wire.publication import Epoch, Manifest, Signer, sign

RELEASES_KEPT = 8


class Site:
    def __init__(self, db: Connection, keys: KeyFolder, now: float) -> None:
        self.db, self.keys, self.now = db, keys, now
        self.is_published = False

    @property
    def row(self) -> Row[Any]:
        return self.db.execute(select(site)).one()

    @property
    def rules(self) -> Rules:
        return msgspec.json.decode(self.row.rules, type=Rules)

    @property
    def signers(self) -> list[Signer]:
        return msgspec.json.decode(self.row.signers, type=list[Signer])

    def set(self, **columns: object) -> None:
        self.db.execute(update(site).values(columns))

    @cached_property
    def catalog(self) -> Catalog | None:
        """What is published: the operator's own catalogue, and beside it the feeds' stories."""
        body = self.document("catalog with stories")
        return self.own_catalog if body is None else msgspec.json.decode(body, type=Catalog)

    @property
    def listing(self) -> Contents | None:
        """`catalog` as the public half of a model."""
        body = self.document("listing")
        return None if body is None else file.decode(body)

    @property
    def schedule(self) -> Schedule:
        return self.rules.schedule.on_site(is_news=self.release().is_news(self.listing))

    @cached_property
    def own_catalog(self) -> Catalog | None:
        body = self.document("catalog")
        return None if body is None else msgspec.json.decode(body, type=Catalog)

    @cached_property
    def shelf(self) -> Shelf | None:
        body = self.document("shelf")
        return None if body is None else msgspec.json.decode(body, type=Shelf)

    def set_catalog(self, catalog: Catalog) -> None:
        self.catalog = self.own_catalog = replace(catalog, notes=())
        self._put("catalog", msgspec.json.encode(self.own_catalog))
        if self.shelf:
            self.set_shelf(self.shelf)
        else:
            self._put("listing", file.encode(describe(catalog)))

    def set_shelf(self, shelf: Shelf) -> bool:
        """True if that changes the catalogue."""
        live = shelf.live(int(self.now))
        self.shelf = msgspec.structs.replace(shelf, shown=len(live))
        self.catalog = with_stories(self.own_catalog, live)
        self._put("shelf", msgspec.json.encode(self.shelf))
        if is_new := (body := msgspec.json.encode(self.catalog)) != self.document("catalog with stories"):
            self._put("catalog with stories", body)
            self._put("listing", file.encode(describe(self.catalog)))
        return is_new

    def epochs(self, *states: str) -> list[Row[Any]]:
        return list(self.db.execute(select(epochs).where(epochs.c.state.in_(states)).order_by(epochs.c.number)))

    def set_epoch(self, number: int, **columns: object) -> None:
        self.db.execute(update(epochs).where(epochs.c.number == number).values(columns))

    def release(self) -> Release:
        row = self.db.execute(select(releases).where(releases.c.number == self.row.release)).one()
        return Release(Totals.decode(row.totals), file.decode(row.model), row.head_start)

    def add_release(self, columns: dict[str, object], epoch: int | None) -> None:
        """It becomes the current one. `columns` come from `release_columns`."""
        number = (self.db.scalar(select(func.max(releases.c.number))) or 0) + 1
        row = {"number": number, "parent": self.row.release or None, "epoch": epoch, "made": self.now}
        self.db.execute(insert(releases), row | columns)
        self.db.execute(delete(releases).where(releases.c.number <= number - RELEASES_KEPT))
        self.set(release=number)

    def publish(self) -> None:
        """Under a higher version than ever before. No noise is drawn, so this costs no privacy."""
        row, signers, (epoch,) = self.row, self.signers, self.epochs("open")
        query = select(releases.c.model, releases.c.star_shares).where(releases.c.number == row.release)
        model, star_shares = self.db.execute(query).one()
        if (listing := self.listing) is not None:
            model = file.encode(listed(file.decode(model), listing))
        sensitive = self.rules.sensitive if can_be_applied(self.rules.sensitive, self.catalog) else None
        version = max(row.version, self.keys.reached().version) + 1
        manifest = Manifest(version, signers, terms(epoch), sensitive, msgspec.json.decode(star_shares))
        self._put("publication", sign(manifest, model, self.keys.signing_key(signers[-1].key)))
        self.set(version=version)
        self.is_published = True

    def document(self, name: str) -> bytes | None:
        body: bytes | None = self.db.scalar(select(documents.c.body).where(documents.c.name == name))
        return body

    def _put(self, name: str, body: bytes) -> None:
        self.db.execute(delete(documents).where(documents.c.name == name))
        self.db.execute(insert(documents), {"name": name, "body": body})


def release_columns(release: Release) -> dict[str, object]:
    """Apart from `add_release`, so that the database is not locked while they are encoded."""
    return {
        "head_start": release.head_start,
        "star_shares": msgspec.json.encode(release.totals.star_shares()),
        "model": file.encode(release.model),
        "totals": release.totals.encode(),
    }


def terms(epoch: Row[Any]) -> Epoch:
    opened = datetime.fromtimestamp(epoch.opened, UTC)
    return Epoch(epoch.number, opened, epoch.epsilon, epoch.delta, epoch.selects_items)
