"""Start a server, and keep its clockwork going beside the requests."""

import gc
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

from starlette.routing import Route

from reticent.aggregation.closing import fewest_countable
from reticent.aggregation.release import Release
from reticent.data.choices import flag
from reticent.data.embeddings import embed
from reticent.device.policy import Policy
from reticent.errors import OptionError, StateError
from reticent.models.contents import Contents
from reticent.privacy.accounting import NO_READERS, Guarantee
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
from reticent.server.split.first import LANES
from reticent.server.split.link import Secret
from reticent.server.split.partner import Partner
from reticent.server.split.second import Second
from reticent.server.split.second_app import second_app
from reticent.server.state import State
from reticent.wire.envelope import read_model

log = logging.getLogger("reticent")

_TICK, _FILE_TICK, _PAUSE_AFTER_FAULT = 0.1, 1.0, 2.0
_WAIT_FOR_FEEDS = 3.0  # so that the first model served has their items, unless one is slow
_LAST_STEP_SECONDS = 0.5
_OBJECTS_PER_COLLECTION = 50_000
_OF_A_SECOND = (
    "role",
    "state",
    "keys",
    "database",
    "host",
    "port",
    "trusted_proxies",
    "epsilon",
    "delta",
    "second_secret",
)


def serve(settings: Settings, pages: Callable[[State], list[Route]] | None = None) -> None:
    """Until interrupted. Whatever can be refused is refused before the state is touched.

    `pages` are a site to show in front of the server's own routes.
    """
    if settings.role == "second":
        _serve_as_second(settings)
        return
    rules, options, address = settings.rules(), settings.catalog_options, settings.second_address
    partner = Partner(address, Secret(Path(settings.second_secret or ""))) if address else None
    watched = CatalogFile(settings.catalog_files, options) if settings.catalog_files else None
    feeds = [FeedAddress.of(text) for text in settings.feeds]
    interval, keep = settings.length_of("feed_interval"), settings.length_of("keep_items")
    proxies = settings.proxies
    if rules.embeddings:
        embed([""], rules.embeddings)  # or a wrong name might show only when a feed has something new
    catalog = watched.read() if watched else None
    built = _first_model(Path(settings.model)) if settings.model else None
    for note in catalog.notes if catalog else ():
        log.info("%s", printable(note))
    with (
        listen(settings.host, settings.port) as listener,
        closing(_database(settings)) as database,
        _clockwork(faults := Faults()) as repeat,
    ):
        state = State(database, settings.key_folder)
        operations.start(
            state, rules, catalog, built, keep if feeds else None, may_leave_split=settings.channel == "direct"
        )
        repeat(REFRESHING, state.refresh, _TICK)
        steward = Steward(state, partner)
        repeat("Closing an epoch", steward.step, _TICK)
        for lane in range(len(LANES) if partner else 0):
            repeat(f"Verifying reports, lane {lane + 1}", partial(steward.first.verify, lane), _TICK)
        if watched:
            repeat("Updating the catalogue", lambda: _follow(watched, state), _FILE_TICK)
        if feeds:
            poller = Poller(state, feeds, interval, faults)
            repeat("Storing the feeds' items", poller.step, _TICK)
            poller.has_polled.wait(_WAIT_FOR_FEEDS)
        server = http_server(App(state, faults, settings, pages(state) if pages else ()), proxies)
        _warn(state, settings)
        _greet(state, listener)
        gc.freeze()  # or every few hundred uploads, the collector would walk through all that was imported
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        server.run([listener])


def _first_model(path: Path) -> Contents:
    """The words typical and default, where no file has that name, stand for that model with nothing yet learned."""
    is_word = path.name in ("typical", "default") and not path.is_file()
    return Release.first(NO_READERS, path.name).model if is_word else read_model(path)


def _serve_as_second(settings: Settings) -> None:
    usual = Settings()
    if stray := [
        name for name, value in vars(settings).items() if name not in _OF_A_SECOND and value != vars(usual)[name]
    ]:
        raise OptionError(f"A second server takes no {flag(stray[0])}. That is for the first.")
    weakest, keys = Guarantee(settings.epsilon, settings.delta), settings.key_folder
    given = Secret(Path(settings.second_secret)) if settings.second_secret else None
    import_module("reticent.wire.prio3.verifier")  # so that the first report does not wait for the compiler
    with listen(settings.host, settings.port) as listener, closing(_database(settings)) as database:
        second = Second(database, keys, weakest)
        log.info("This second server's key is %s.", second.key)
        log.info("It allows each contribution at most ε = %g and δ = %g.", weakest.epsilon, weakest.delta)
        if given is None:
            keys.make_secrets(keys.second_secret_file)
            log.info("The first server needs, as its --second-secret, a copy of %s.", keys.second_secret_file)
        server = http_server(second_app(second, given or Secret(keys.second_secret_file)), settings.proxies)
        log.info("Serving on %s", url_of(listener))
        server.run([listener])


def _database(settings: Settings) -> Database:
    folder = Path(settings.state)
    try:
        if not folder.is_dir() and not (settings.database and settings.keys):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise StateError(f"Cannot use the folder {folder}: {error.strerror}.") from error
    return Database.at(settings.database, folder)


@contextmanager
def _clockwork(faults: Faults) -> Iterator[Callable[[str, Callable[[], bool | None], float], None]]:
    """Gives a way to repeat a step. A thread that is busy at the end dies with the process, which work must survive."""
    is_over, threads = threading.Event(), []

    def repeat(task: str, step: Callable[[], bool | None], pause: float) -> None:
        def loop() -> None:
            while not is_over.is_set():
                is_busy = None
                with faults.watching(task):
                    is_busy = step()
                is_over.wait(_PAUSE_AFTER_FAULT if task in faults.current else 0 if is_busy else pause)

        threads.append(threading.Thread(target=loop, name=task, daemon=True))
        threads[-1].start()

    try:
        yield repeat
    finally:
        is_over.set()
        for thread in threads:
            thread.join(_LAST_STEP_SECONDS)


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
    if state.current.rules.arrangement.tokens != "off":
        log.info("The site's login vouches for readers with the secret in %s.", state.keys.voucher_file)
    log.info('A page\'s script tag is <script src="%s/web/reticent.js" defer></script>', url)
    log.info("The dashboard is at %s/dashboard. Its password is the token in %s.", url, state.keys.token_file)
    log.info("Serving on %s", url)
