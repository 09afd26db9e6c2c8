"""Start a server, and keep its clockwork going beside the requests."""

import gc
import logging
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from starlette.routing import Route

from reticent.aggregation.closing import fewest_countable
from reticent.data.embeddings import embed
from reticent.data.options import CatalogOptions, read_and_catalog_options
from reticent.device.policy import Policy
from reticent.errors import StateError
from reticent.progress import printable
from reticent.server import operations
from reticent.server.app import REFRESHING, App
from reticent.server.catalogs import CatalogFile
from reticent.server.database import Database
from reticent.server.download import FeedAddress
from reticent.server.epochs import Steward
from reticent.server.faults import Faults
from reticent.server.listening import http_server, listen, url_of
from reticent.server.polling import Poller
from reticent.server.settings import Settings
from reticent.server.state import State
from reticent.wire.envelope import read_model

log = logging.getLogger("reticent")

_TICK, _FILE_TICK, _PAUSE_AFTER_FAULT = 0.1, 1.0, 2.0
_WAIT_FOR_FEEDS = 3.0  # so that the first model served has their items, unless one is slow
_OBJECTS_PER_COLLECTION = 50_000


def serve(settings: Settings, pages: Callable[[State], list[Route]] | None = None) -> None:
    """Until interrupted. Whatever can be refused is refused before the state is touched.

    `pages` are a site to show in front of the server's own routes.
    """
    rules, options = settings.rules(), _catalog_options(settings)
    watched = CatalogFile(settings.catalog_files, options) if settings.catalog_files else None
    feeds = [FeedAddress.of(text) for text in settings.feeds]
    interval, keep = settings.length_of("feed_interval"), settings.length_of("keep_items")
    proxies = settings.proxies
    if rules.embeddings:
        embed([""], rules.embeddings)  # or a wrong name might show only when a feed has something new
    catalog = watched.read() if watched else None
    built = read_model(settings.model) if settings.model else None
    for note in catalog.notes if catalog else ():
        log.info("%s", printable(note))
    with listen(settings.host, settings.port) as listener, closing(_database(settings)) as database:
        state, faults = State(database, settings.key_folder), Faults()
        operations.start(state, rules, catalog, built, keep if feeds else None)
        _repeat(REFRESHING, state.refresh, _TICK, faults)
        _repeat("Closing an epoch", Steward(state).step, _TICK, faults)
        if watched:
            _repeat("Updating the catalogue", lambda: _follow(watched, state), _FILE_TICK, faults)
        if feeds:
            poller = Poller(state, feeds, interval, faults)
            _repeat("Storing the feeds' items", poller.step, _TICK, faults)
            poller.has_polled.wait(_WAIT_FOR_FEEDS)
        server = http_server(App(state, faults, settings.rate_limit, options, pages(state) if pages else ()), proxies)
        _warn(state, settings)
        _greet(state, listener)
        gc.freeze()  # or every few hundred uploads, the collector would walk through all that was imported
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        server.run([listener])


def _catalog_options(settings: Settings) -> CatalogOptions:
    given = {
        name: value for name, value in asdict(settings).items() if name.startswith("catalog_") and value is not None
    }
    return read_and_catalog_options(given)[1]


def _database(settings: Settings) -> Database:
    folder = Path(settings.state)
    try:
        if not folder.is_dir() and not (settings.database and settings.keys):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise StateError(f"Cannot use the folder {folder}: {error.strerror}.") from error
    return Database.at(settings.database, folder)


def _repeat(task: str, step: Callable[[], bool | None], pause: float, faults: Faults) -> None:
    """The thread dies with the process, which the work must survive in any case."""

    def loop() -> None:
        while True:
            is_busy = None
            with faults.watching(task):
                is_busy = step()
            time.sleep(_PAUSE_AFTER_FAULT if task in faults.current else 0 if is_busy else pause)

    threading.Thread(target=loop, name=task, daemon=True).start()


def _follow(watched: CatalogFile, state: State) -> None:
    if catalog := watched.changed():
        operations.set_catalog(state, catalog, from_file=True)
        watched.mark_taken()


def _warn(state: State, settings: Settings) -> None:
    """Of settings that are allowed, and will not do what they seem to."""
    current, usual = state.current, Policy()
    epoch = current.manifest.epoch
    if epoch.epsilon > usual.max_epsilon or epoch.delta > usual.max_delta:
        log.warning("By default, devices share nothing above ε = %g or δ = %g.", usual.max_epsilon, usual.max_delta)
    if settings.min_readers and not current.min_readers:
        fewest = fewest_countable(epoch.cost.rho)
        log.warning("A private count needs a --min-readers of %d or more. Every epoch will close on time.", fewest)
    if settings.embeddings and current.figures["items"] and current.figures["content"] != "embeddings":
        log.warning("--embeddings does nothing until there is a catalogue with the items' texts.")
    if state.keys.epoch_folder.resolve().is_relative_to(Path(settings.state).resolve()):
        log.warning(
            "The epochs' keys are in %s. Leave that out of every copy of the state folder, or give --keys a volume of "
            "its own.",
            state.keys.epoch_folder,
        )


def _greet(state: State, listener: socket.socket) -> None:
    url, manifest = url_of(listener), state.current.manifest
    log.info("Each contribution has ε = %g and δ = %g.", manifest.epoch.epsilon, manifest.epoch.delta)
    log.info("The signing key is %s.", manifest.signers[-1].key)
    log.info('A page\'s script tag is <script src="%s/web/reticent.js" defer></script>', url)
    log.info("The dashboard is at %s/dashboard. Its password is the token in %s.", url, state.keys.token_file)
    log.info("Serving on %s", url)
