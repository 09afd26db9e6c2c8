"""What the operator does to a site: start it, change its catalogue, roll it back, rotate its key."""

import hashlib
import logging
import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

import msgspec
from sqlalchemy import func, insert, select

from reticent.aggregation.closing import count_share, enough_readers
from reticent.aggregation.release import Release
from reticent.data.catalog import Catalog
from reticent.data.stories import Story
from reticent.errors import OptionError, StateError
from reticent.models import file
from reticent.models.contents import Contents
from reticent.server import schema, sensitive
from reticent.server.arrangement import PLAIN, arrangement_of
from reticent.server.edition import Edition, revise
from reticent.server.epochs import open_next
from reticent.server.settings import Rules
from reticent.server.shelf import Shelf
from reticent.server.site import Site, release_columns, terms
from reticent.server.state import State
from reticent.wire.publication import Signer, endorse, public_key

log = logging.getLogger("reticent")

_FEWEST_TO_COMPARE, _FEW_KEPT, _MUCH_SMALLER = 20, 0.1, 0.25


def start(
    state: State,
    rules: Rules,
    catalog: Catalog | None = None,
    built: Contents | None = None,
    keep_items: timedelta | None = None,
    *,
    may_leave_split: bool = False,
) -> None:
    """Make or take up the site, with `keep_items` if it has feeds.

    It always publishes, since after a restore devices would refuse the version that the database has.
    """
    if built is not None and built.guarantee is None:
        raise OptionError("That model was built with --no-privacy, and cannot be published. Build it again without.")
    state.database.migrate()
    with state.changing() as site:
        if not site.db.scalar(select(func.count()).select_from(schema.site)):
            _create(site, rules)
        if (latest := site.keys.reached().signers)[: len(site.signers)] == site.signers:
            site.set(signers=msgspec.json.encode(latest))  # a backup may date from before a rotation
        site.keys.signing_key(site.signers[-1].key)
        site.keys.prepare()
        site.keys.make_secrets(site.keys.token_file, site.keys.voucher_file)
        needed = {epoch.number for epoch in site.epochs("open", "sealed")}
        for number in set(site.keys.epochs_with_keys()) - needed:  # of epochs that came after a backup, say
            site.keys.destroy_epoch_key(number)

    def change(edition: Edition) -> None:
        earlier = edition.own_catalog
        if edition.earlier_rules.arrangement.second_server and not (rules.arrangement.second_server or may_leave_split):
            raise OptionError("This site has had a second server. Give --second-server, or else --channel direct.")
        edition.set_rules(rules)
        if catalog:
            _take_file(edition, catalog)
        if built:
            _start_from(edition, built)
        if keep_items is not None:
            seconds = math.ceil(keep_items.total_seconds())
            edition.set_shelf(msgspec.structs.replace(edition.shelf or Shelf(seconds), keep_seconds=seconds))
        if rules.arrangement.second_server and edition.catalog is None:
            raise OptionError("The split channel needs a list of items. Give --catalog or --feed.")
        if rules.arrangement.second_server and edition.latest.model.name == "typical":
            raise OptionError("Typical profiles cannot be learned by the split channel. Start from another --model.")
        if edition.own_catalog != earlier or rules.sensitive != edition.earlier_rules.sensitive:
            _refuse_misfit(edition, earlier)

    revise(state, change, _open_on_the_terms_in_force)


def set_catalog(state: State, catalog: Catalog, *, from_file: bool = False, confirmed: bool = False) -> None:
    def change(edition: Edition) -> None:
        earlier = edition.own_catalog
        if not from_file:
            edition.set_catalog(catalog)
        elif not _take_file(edition, catalog):
            return
        _refuse_misfit(edition, earlier)
        if earlier and not confirmed and _looks_broken(catalog, earlier):
            raise OptionError(
                f"This catalogue has {len(catalog.ids):,} items, and next to none of the {len(earlier.ids):,} before. "
                f"If that is meant, {'restart the server' if from_file else 'send it with ?confirm=true'}."
            )

    if revise(state, change):
        log.info("Published a catalogue of %d items.", len(catalog.ids))


def shelve(state: State, fresh: Mapping[str, list[Story]]) -> None:
    """Take in the feeds that have changed, and drop what has expired. Republish only if the catalogue then differs."""

    def change(edition: Edition) -> None:
        if edition.shelf is None:  # a backup may date from before the first --feed
            raise StateError("The database has no place for the feeds' items. Start the server again.")
        shelf = edition.shelf.after(fresh, now := int(edition.now))
        if shelf == edition.shelf and len(shelf.live(now)) == shelf.shown:
            return
        edition.set_shelf(shelf)
        if fresh and not edition.shelf.shown and any(shelf.feeds.values()):
            log.warning("Every item in the feeds has expired. See --keep-items.")

    if revise(state, change):
        log.info("Published the catalogue with the feeds' current items.")


def roll_back(state: State, release: int | None = None) -> None:
    """To the release before the published one, by default. One that waits for its beat builds on that, so goes too."""

    def change(edition: Edition) -> None:
        with state.reading() as site:
            kept = site.db.execute(select(*schema.releases.c["number", "parent", "epoch"])).all()
            early = {epoch.number for epoch in site.epochs("folded", "undone") if site.now < epoch.publish_at}
        parents = {row.number: row.parent for row in kept if row.epoch not in early}
        target = parents.get(edition.row.published) if release is None else release
        if target is None or target not in parents:
            raise OptionError(f"There is no such release. Those kept are {', '.join(map(str, sorted(parents)))}.")
        edition.show(target)

    def undo(site: Site) -> None:
        for epoch in site.epochs("folded"):
            site.set_epoch(epoch.number, state="undone")
        log.info("Rolling back to release %d.", site.row.published)

    revise(state, change, undo)


def drop_epochs(state: State) -> None:
    """For when a second server is gone for good, or an epoch has been flooded. Their contributions are lost."""
    with state.changing() as site:
        dropped = site.epochs("open", "sealed")
        open_next(site)
        for epoch in dropped:
            site.set_epoch(epoch.number, state="lost")
        site.publish()
    log.warning("Dropped the epochs from %d on.", dropped[0].number)


def rotate_key(state: State) -> None:
    """The old key endorses the new one, and devices follow on their next sync."""
    with state.changing() as site:
        signers = site.signers
        successor = endorse(site.keys.new_signing_key(), by=site.keys.signing_key(signers[-1].key))
        site.set(signers=msgspec.json.encode([*signers, successor]))
        site.publish()
    state.keys.destroy_signing_key(signers[-1].key)
    log.info("The signing key is now %s.", successor.key)


def _create(site: Site, rules: Rules) -> None:
    if site.db.scalar(select(func.count()).select_from(schema.documents)):
        raise OptionError("That state belongs to a second server. Add --role second, or give another --state.")
    site.keys.prepare()
    if site.keys.reached().version:
        raise OptionError(
            f"The database is empty, and the keys in {site.keys.path} belong to another. "
            "Check --database, or give a new --state."
        )
    signers = [Signer(public_key(site.keys.new_signing_key()))]
    # With no map, so that the first start checks its own as a new one.
    row = {
        "rules": msgspec.json.encode(replace(rules, sensitive=None, arrangement=PLAIN)),
        "signers": msgspec.json.encode(signers),
    }
    counters = dict.fromkeys(("version", "edition", "release", "published"), 0)
    site.db.execute(insert(schema.site), row | counters | {"id": 1, "is_news": False, "notices": b"[]"})
    site.add_release(release_columns(Release.first(rules.guarantee)), None)
    site.set(published=site.row.release)


def _open_on_the_terms_in_force(site: Site) -> None:
    """An epoch keeps the terms that it promised, and can be counted only if it opened with a count."""
    for epoch in site.epochs("open"):
        lacks_a_count = not epoch.count_share and count_share(terms(epoch).cost.rho, site.schedule.min_readers)
        is_as_promised = (terms(epoch).guarantee, arrangement_of(epoch)) == (
            site.rules.guarantee,
            site.rules.arrangement,
        )
        if is_as_promised and not lacks_a_count:
            return
    open_next(site)


def _refuse_misfit(edition: Edition, earlier: Catalog | None) -> None:
    if edition.own_catalog and edition.catalog:
        sensitive.refuse_misfit(edition.rules.sensitive, edition.own_catalog, earlier, edition.catalog)


def _looks_broken(catalog: Catalog, earlier: Catalog) -> bool:
    """As when an export has failed. A news site's items may all be new, but there are then about as many."""
    before, kept = len(earlier.ids), len(set(earlier.ids).intersection(catalog.ids))
    return before >= _FEWEST_TO_COMPARE and kept < _FEW_KEPT * before and len(catalog.ids) < _MUCH_SMALLER * before


def _take_file(edition: Edition, catalog: Catalog) -> bool:
    digest = hashlib.sha256(msgspec.json.encode(replace(catalog, notes=()))).hexdigest()
    if is_new := digest != edition.row.catalog_file:
        edition.columns["catalog_file"] = digest
        edition.set_catalog(catalog)
    return bool(is_new)


def _start_from(edition: Edition, built: Contents) -> None:
    if (digest := hashlib.sha256(file.encode(built)).hexdigest()) == edition.row.model_file:
        return
    edition.columns["model_file"] = digest
    if built.from_catalog and (edition.own_catalog is None or edition.has_catalog_of_a_model):
        edition.set_catalog(Catalog(built.items, built.titles, built.categories, details=built.details), built)
    current = edition.release(edition.row.release)
    if not built.items and not built.epochs:  # only the kind of model changes
        edition.start_from(replace(current, model=replace(current.model, name=built.name, predictor=None)))
        return
    if current.totals.epochs and built.guarantee and current.model.guarantee:
        built = replace(built, guarantee=built.guarantee.and_also(current.model.guarantee))
    worth = built.readers or (enough_readers(edition.rules.guarantee) if built.epochs else 0)
    edition.start_from(
        Release(current.totals, built if worth or built.name == "typical" else replace(built, name="default"), worth)
    )
