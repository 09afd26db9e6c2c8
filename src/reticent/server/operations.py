"""What the operator does to a site: start it, change its catalogue, roll it back, rotate its key."""

import hashlib
import logging
import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

import msgspec
from sqlalchemy import func, insert, select

from reticent.aggregation.closing import enough_readers
from reticent.aggregation.release import Release
from reticent.data.catalog import Catalog
from reticent.data.stories import Story
from reticent.errors import OptionError, StateError
from reticent.models import file
from reticent.models.contents import Contents
from reticent.server import schema, sensitive
from reticent.server.epochs import open_next
from reticent.server.settings import Rules
from reticent.server.shelf import Shelf
from reticent.server.site import Site, release_columns, terms
from reticent.server.state import State
from reticent.wire.publication import Signer, endorse, public_key

log = logging.getLogger("reticent")


def start(
    state: State,
    rules: Rules,
    catalog: Catalog | None = None,
    built: Contents | None = None,
    keep_items: timedelta | None = None,
) -> None:
    """Make or take up the site, with `keep_items` if it has feeds. A restart that changes nothing publishes nothing."""
    if built is not None and built.guarantee is None:
        raise OptionError("That model was built with --no-privacy, and cannot be published. Build it again without.")
    state.database.migrate()
    with state.changing() as site:
        if is_new := not site.db.scalar(select(func.count()).select_from(schema.site)):
            _create(site, rules)
        if (latest := site.keys.reached().signers)[: len(site.signers)] == site.signers:
            site.set(signers=msgspec.json.encode(latest))  # a backup may date from before a rotation
        site.keys.signing_key(site.signers[-1].key)
        site.keys.prepare()
        earlier = site.rules
        site.set(rules=msgspec.json.encode(rules))
        changes = [is_new, rules != earlier, catalog and _take_file(site, catalog), built and _start_from(site, built)]
        changes.append(keep_items is not None and _keep_stories(site, keep_items))
        sensitive.require_categories(rules.sensitive, site.own_catalog)
        if rules.sensitive and site.catalog and (is_new or rules.sensitive != earlier.sensitive):
            sensitive.refuse_slips(rules.sensitive, site.catalog)
        if is_new or _must_reopen(site, earlier):
            open_next(site)
            changes.append(True)
        if any(changes) or site.row.version < site.keys.reached().version:
            site.publish()
    state.refresh()


def set_catalog(state: State, catalog: Catalog, *, from_file: bool = False) -> None:
    with state.changing() as site:
        sensitive.require_categories(site.rules.sensitive, catalog)
        if not from_file:
            site.set_catalog(catalog)
        elif not _take_file(site, catalog):
            return
        site.publish()
    log.info("Published a catalogue of %d items.", len(catalog.ids))


def shelve(state: State, fresh: Mapping[str, list[Story]]) -> None:
    """Take in the feeds that have changed, and drop what has expired. Republish only if the catalogue then differs."""
    with state.changing() as site:
        if site.shelf is None:  # a backup may date from before the first --feed
            raise StateError("The database has no place for the feeds' items. Start the server again.")
        shelf = site.shelf.after(fresh, now := int(site.now))
        if shelf == site.shelf and len(shelf.live(now)) == shelf.shown:
            return
        if site.set_shelf(shelf):
            site.publish()
            log.info("Published a catalogue with %d items from feeds.", site.shelf.shown)
        if fresh and not site.shelf.shown and any(shelf.feeds.values()):
            log.warning("Every item in the feeds has expired. See --keep-items.")


def roll_back(state: State, release: int | None = None) -> None:
    """To the release before the current one, by default. Later epochs are then folded into that one's totals."""
    releases = schema.releases
    with state.changing() as site:
        parents = {row.number: row.parent for row in site.db.execute(select(releases.c.number, releases.c.parent))}
        target = parents[site.row.release] if release is None else release
        if target not in parents:
            raise OptionError(f"There is no such release. Those kept are {', '.join(map(str, sorted(parents)))}.")
        site.set(release=target)
        site.publish()
    log.info("Rolled back to release %d.", target)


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
    site.keys.prepare()
    if site.keys.reached().version:
        raise OptionError(
            f"The database is empty, and the keys in {site.keys.path} belong to another. "
            "Check --database, or give a new --state."
        )
    signers = [Signer(public_key(site.keys.new_signing_key()))]
    row = {"rules": msgspec.json.encode(rules), "signers": msgspec.json.encode(signers)}
    site.db.execute(insert(schema.site), row | {"id": 1, "version": 0, "release": 0})
    site.add_release(release_columns(Release.first(rules.guarantee)), None)


def _must_reopen(site: Site, earlier: Rules) -> bool:
    """An epoch keeps the terms that it promised, and can be counted only if it opened with a count."""
    (epoch,), rules = site.epochs("open"), site.rules
    needs_a_count = not epoch.count_share and rules.schedule.min_readers > earlier.schedule.min_readers
    return terms(epoch).guarantee != rules.guarantee or needs_a_count


def _keep_stories(site: Site, keep: timedelta) -> bool:
    seconds = math.ceil(keep.total_seconds())
    if site.shelf and site.shelf.keep_seconds == seconds:
        return False
    return site.set_shelf(msgspec.structs.replace(site.shelf or Shelf(seconds), keep_seconds=seconds))


def _take_file(site: Site, catalog: Catalog) -> bool:
    digest = hashlib.sha256(msgspec.json.encode(replace(catalog, notes=()))).hexdigest()
    if is_new := digest != site.row.catalog_file:
        site.set(catalog_file=digest)
        site.set_catalog(catalog)
    return bool(is_new)


def _start_from(site: Site, built: Contents) -> bool:
    if (digest := hashlib.sha256(file.encode(built)).hexdigest()) == site.row.model_file:
        return False
    site.set(model_file=digest)
    if built.from_catalog and site.own_catalog is None:
        site.set_catalog(Catalog(built.items, built.titles, built.categories, details=built.details))
    current = site.release()
    if current.totals.epochs and built.guarantee and current.model.guarantee:
        built = replace(built, guarantee=built.guarantee.and_also(current.model.guarantee))
    worth = built.readers or (enough_readers(site.rules.guarantee) if built.epochs else 0)
    built = built if worth else replace(built, name="default")
    site.add_release(release_columns(Release(current.totals, built, worth)), None)
    return True
