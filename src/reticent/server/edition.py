"""A change to the catalogue or to the release that is published.

Describing a large catalogue takes seconds, and uploads wait for the database's lock. So an edition is worked out with
no lock, and is stored only if no other was stored meanwhile.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import msgspec

from reticent.aggregation.release import Release
from reticent.data.catalog import Catalog, with_stories
from reticent.models import file
from reticent.models.contents import Contents
from reticent.models.listing import describe, listed, with_features
from reticent.server import sensitive
from reticent.server.embedded import Embedded
from reticent.server.settings import Rules
from reticent.server.shelf import Shelf
from reticent.server.site import Offer, Site, release_columns
from reticent.server.state import State


class Edition:
    def __init__(self, state: State) -> None:
        self._state, self._documents = state, dict[str, bytes]()
        with state.reading() as site:
            self.row, self.now, self.earlier_rules = site.row, site.now, site.rules
        self.rules: Rules = self.earlier_rules
        self.columns: dict[str, Any] = {}
        """To be set in the site's row."""
        self._started: tuple[Release, dict[str, object]] | None = None
        self._has_new_items = False

    @cached_property
    def catalog(self) -> Catalog | None:
        """What is published: the operator's own catalogue, and beside it the feeds' stories."""
        return self._decoded("catalog with stories", Catalog) or self.own_catalog

    @cached_property
    def own_catalog(self) -> Catalog | None:
        return self._decoded("catalog", Catalog)

    @cached_property
    def shelf(self) -> Shelf | None:
        return self._decoded("shelf", Shelf)

    @property
    def has_catalog_of_a_model(self) -> bool:
        return bool(self._document("built"))

    def release(self, number: int) -> Release:
        with self._state.reading() as site:
            return site.release(number)

    def set_catalog(self, catalog: Catalog, built: Contents | None = None) -> None:
        """`built` is the model that it was taken from, whose features were made from texts that are not here."""
        self.catalog = self.own_catalog = replace(catalog, notes=())
        self._documents["catalog"] = msgspec.json.encode(self.own_catalog)
        self._documents["built"] = file.encode(built) if built else b""
        self._has_new_items = True
        if self.shelf:
            self.set_shelf(self.shelf)

    def set_shelf(self, shelf: Shelf) -> None:
        live = shelf.live(int(self.now))
        self.shelf = msgspec.structs.replace(shelf, shown=len(live))
        self.catalog = with_stories(self.own_catalog, live)
        self._documents["shelf"] = msgspec.json.encode(self.shelf)
        if (body := msgspec.json.encode(self.catalog)) != self._document("catalog with stories"):
            self._documents["catalog with stories"], self._has_new_items = body, True

    def set_rules(self, rules: Rules) -> None:
        self.rules, self.columns["rules"] = rules, msgspec.json.encode(rules)
        self._has_new_items |= rules.embeddings != self.earlier_rules.embeddings

    def show(self, release: int) -> None:
        """Later epochs are folded into that one's totals."""
        self.columns |= {"release": release, "published": release}

    def start_from(self, release: Release) -> None:
        self._started = release, release_columns(release)

    @property
    def latest(self) -> Release:
        """What the next epoch will build on."""
        return self._started[0] if self._started else self.release(self.row.release)

    def offer(self) -> Offer | None:
        """`None` if what is published stays as it is."""
        if not (self._has_new_items or self._started or self.columns):
            return None
        release = self._started[0] if self._started else self.release(self.columns.get("published", self.row.published))
        listing = self._listing()
        self.columns["is_news"] = release.is_news(listing)
        model = listed(release.model, listing) if listing else release.model
        fit = sensitive.fit(self.rules.sensitive, listing)
        self.columns["notices"] = msgspec.json.encode(fit.notices)
        return Offer(file.encode(model), fit.topics, release.totals.star_shares())

    def store(self, site: Site) -> None:
        for name, body in self._documents.items():
            site.put(name, body)
        site.set(edition=self.row.edition + 1, **self.columns)
        if self._started:
            site.add_release(self._started[1], None)
            site.set(published=site.row.release)

    def _listing(self) -> Contents | None:
        if not (self._has_new_items and self.catalog):
            return file.decode(body) if (body := self._document("listing")) else None
        built = file.decode(body) if (body := self._document("built")) else None
        if built and built.items == self.catalog.ids:
            listing = with_features(self.catalog, built.features)
        elif self.rules.embeddings:
            embedded = Embedded(self._document("embedded"))
            listing = describe(self.catalog, self.rules.embeddings, embedded.embed)
            self._documents["embedded"] = embedded.encode()
        else:
            listing = describe(self.catalog)
        self._documents["listing"] = file.encode(listing)
        return listing

    def _decoded[Document](self, name: str, kind: type[Document]) -> Document | None:
        return msgspec.json.decode(body, type=kind) if (body := self._document(name)) else None

    def _document(self, name: str) -> bytes | None:
        if name in self._documents:
            return self._documents[name]
        with self._state.reading() as site:
            return site.document(name)

    def __bool__(self) -> bool:
        """Whether there is anything to store."""
        return bool(self._documents or self.columns or self._started)


def revise(state: State, change: Callable[[Edition], None], also: Callable[[Site], None] = lambda _: None) -> bool:
    """True if that published. `change` may be called again; `also` runs once, in the transaction that stores it."""
    while True:
        change(edition := Edition(state))
        if (offer := edition.offer()) is None and not edition:
            return False
        with state.changing() as site:
            if site.row.edition == edition.row.edition:
                edition.store(site)
                also(site)
                if offer:
                    site.publish(offer)
                return offer is not None
