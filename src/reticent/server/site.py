"""The site's state within one transaction, and the signed file that is made from it."""

from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from reticent.aggregation.closing import Schedule
from reticent.aggregation.release import Release
from reticent.aggregation.totals import Totals
from reticent.errors import StateError
from reticent.models import file
from reticent.models.contents import Contents
from reticent.server.arrangement import arrangement_of
from reticent.server.keys import KeyFolder
from reticent.server.schema import documents, epochs, releases, site
from reticent.server.settings import Rules
from reticent.wire.publication import Epoch, Manifest, Seconding, Signer, sign, unpack
from reticent.wire.sensitive import TopicMap

RELEASES_KEPT = 8


class Offer(NamedTuple):
    """The parts of the published file that come from the catalogue and the release."""

    model: bytes
    sensitive: TopicMap | None
    star_shares: list[float]


class Documents:
    def __init__(self, db: Connection) -> None:
        self.db = db

    def document(self, name: str) -> bytes | None:
        body: bytes | None = self.db.scalar(select(documents.c.body).where(documents.c.name == name))
        return body

    def put(self, name: str, body: bytes) -> None:
        self.db.execute(delete(documents).where(documents.c.name == name))
        self.db.execute(insert(documents), {"name": name, "body": body})


class Site(Documents):
    def __init__(self, db: Connection, keys: KeyFolder, now: float) -> None:
        super().__init__(db)
        self.keys, self.now = keys, now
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

    @property
    def schedule(self) -> Schedule:
        return self.rules.schedule.on_site(is_news=self.row.is_news)

    @property
    def has_catalog(self) -> bool:
        return self.db.scalar(select(documents.c.name).where(documents.c.name == "listing")) is not None

    def listing(self) -> Contents | None:
        """The catalogue, as the public half of a model."""
        body = self.document("listing")
        return None if body is None else file.decode(body)

    def epochs(self, *states: str) -> list[Row[Any]]:
        return list(self.db.execute(select(epochs).where(epochs.c.state.in_(states)).order_by(epochs.c.number)))

    def set_epoch(self, number: int, **columns: object) -> None:
        self.db.execute(update(epochs).where(epochs.c.number == number).values(columns))

    def release(self, number: int) -> Release:
        if (row := self.db.execute(select(releases).where(releases.c.number == number)).first()) is None:
            raise StateError(f"Release {number} is no longer kept.")
        return Release(Totals.decode(row.totals), file.decode(row.model), row.head_start)

    def add_release(self, columns: dict[str, object], epoch: int | None) -> None:
        """The next epoch builds on it, but it is not yet published. `columns` come from `release_columns`."""
        row, number = self.row, (self.db.scalar(select(func.max(releases.c.number))) or 0) + 1
        added = {"number": number, "parent": row.published or None, "epoch": epoch, "made": self.now}
        self.db.execute(insert(releases), added | columns)
        is_old = releases.c.number <= number - RELEASES_KEPT
        self.db.execute(delete(releases).where(is_old, releases.c.number != row.published))
        self.set(release=number, edition=row.edition + 1)

    def publish(self, offer: Offer | None = None) -> None:
        """By default the same model again. No noise is drawn, so this costs no privacy."""
        signers, (epoch,) = self.signers, self.epochs("open")
        if offer is None:
            last, model = unpack(self.document("publication") or b"")
            offer = Offer(model, last.sensitive, last.star_shares)
        # Devices refuse a version that goes back. A backup takes every counter back, but not the clock.
        version = max(self.row.version + 1, self.keys.reached().version + 1, int(self.now))
        manifest = Manifest(version, signers, terms(epoch), offer.sensitive, offer.star_shares, *_channel(epoch))
        self.put("publication", sign(manifest, offer.model, self.keys.signing_key(signers[-1].key)))
        self.set(version=version)
        self.is_published = True


def release_columns(release: Release) -> dict[str, object]:
    """Apart from `add_release`, so that the database is not locked while they are encoded."""
    return {
        "head_start": release.head_start,
        "model": file.encode(release.model),
        "totals": release.totals.encode(),
    }


def _channel(epoch: Row[Any]) -> tuple[Literal["direct", "split"], str | None, Seconding | None]:
    """A split epoch's settings are shown only once the second server has agreed to them."""
    if not arrangement_of(epoch).second_server:
        return "direct", epoch.settings, None
    if epoch.seconding is None:
        return "split", None, None
    return "split", epoch.settings, msgspec.json.decode(epoch.seconding, type=Seconding)


def terms(epoch: Row[Any]) -> Epoch:
    opened = datetime.fromtimestamp(epoch.opened, UTC)
    return Epoch(epoch.number, opened, epoch.epsilon, epoch.delta, epoch.selects_items)
