"""Real servers on loopback, and a wiretap to put in front of them."""

import itertools
import os
import re
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

import httpx
import pytest

import reticent
from reticent.data.catalog import Catalog
from reticent.models import file
from reticent.privacy.accounting import Guarantee
from reticent.server import operations
from reticent.server.app import App
from reticent.server.database import Database
from reticent.server.download import FeedAddress
from reticent.server.edition import Edition
from reticent.server.epochs import Steward
from reticent.server.faults import Faults
from reticent.server.inbox import Upload
from reticent.server.keys import KeyFolder
from reticent.server.listening import http_server, listen, url_of
from reticent.server.polling import Poller
from reticent.server.settings import Settings
from reticent.server.split.link import Secret
from reticent.server.split.partner import Partner
from reticent.server.split.second import Second
from reticent.server.split.second_app import second_app
from reticent.server.state import State
from reticent.wire.contribution import Message
from reticent.wire.publication import unpack

DAY = 86_400
SECTIONS = ("sport", "travel", "Elections", "wellness")
IDS = [f"{section.lower()}-story-{number}" for section in SECTIONS for number in range(10)]
CATALOG = Catalog(IDS, [item.title() for item in IDS], [(section,) for section in SECTIONS for _ in range(10)])
SPORT, TRAVEL, POLITICS, HEALTH = (IDS[first : first + 10] for first in range(0, 40, 10))
SENSITIVE = "politics=Elections,health=wellness"
EXACT = 1e6
"""An ε at which the noise is far below one reader, so that a model shows how many were summed."""


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def free_port():
    with listen("127.0.0.1", 0) as listener:
        return listener.getsockname()[1]


def message(items, revision=1, id=None):
    return Message(id or secrets.token_hex(16), revision, dict.fromkeys(items, 4))


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


class Client:
    """What both kinds of server offer a test."""

    def connect(self, url, keys):
        self.url, self.http = url, httpx.Client(base_url=url, timeout=60, verify=False)
        self.token = keys and {"Authorization": f"Bearer {(keys / 'token').read_text().strip()}"}

    def post(self, sent, epoch=None, **options):
        return self.http.post(
            f"/v1/epochs/{epoch or self.manifest.epoch.number}/contributions", content=sent.encode(), **options
        )

    def admin(self, method, path, **options):
        return self.http.request(
            method, f"/v1/admin/{path}", headers=self.token | options.pop("headers", {}), **options
        )

    @property
    def published(self):
        return self.http.get("/v1/model").content

    @property
    def manifest(self):
        return unpack(self.published)[0]

    @property
    def model(self):
        return reticent.Model(file.decode(unpack(self.published)[1]))

    @property
    def status(self):
        return self.admin("GET", "status").json()


class Served:
    """An application on loopback, in a thread. Its address is known before it starts."""

    def __init__(self):
        self._listener = listen("127.0.0.1", 0)
        self.url, self._thread = url_of(self._listener), None

    def start(self, app):
        self._server = http_server(app, ["127.0.0.1"])
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],))
        self._thread.start()
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._thread:
            self._server.should_exit = True
            self._thread.join()
        self._listener.close()


class LocalSecond(Served):
    def __init__(self, folder, database=None, secret="s" * 32, epsilon=EXACT):
        super().__init__()
        folder.mkdir(exist_ok=True)
        (folder / "secret").write_text(secret)
        self.database, self.keys = Database.at(database, folder), KeyFolder(folder / "keys")
        self.second, self.secret = Second(self.database, self.keys, Guarantee(epsilon, 1e-6)), Secret(folder / "secret")
        self.options = {"second_server": self.url, "second_secret": str(folder / "secret")}
        """For the first server."""
        self.start(second_app(self.second, self.secret))

    def __exit__(self, *_):
        super().__exit__()
        self.database.close()


class LocalSite(Client):
    def __init__(self, folder, *, catalog=CATALOG, built=None, clock=None, **options):
        folder.mkdir(exist_ok=True)
        self.folder, self.clock, self._numbers = folder, clock or Clock(), itertools.count()
        usual = {"state": str(folder), "sensitive": SENSITIVE, "min_readers": 0, "work_bits": 4}
        self.settings = settings = Settings(**usual | options)
        self.state = State(Database.at(settings.database, folder), settings.key_folder, self.clock)
        self.partner = settings.second_server and Partner(settings.second_address, Secret(Path(settings.second_secret)))
        self.steward = Steward(self.state, self.partner)
        self._start = partial(
            operations.start, catalog=catalog, built=built, may_leave_split=settings.channel == "direct"
        )

    def __enter__(self):
        try:
            self._start(self.state, self.settings.rules())
        except reticent.ReticentError:
            self.state.database.close()
            raise
        self._served = Served().start(App(self.state, Faults(), self.settings))
        self.connect(self._served.url, self.state.keys.path)
        return self

    def __exit__(self, *_):
        self.http.close()
        self._served.__exit__()
        self.state.database.close()
        if self.partner:
            self.partner.close()

    def device(self, *reads, folder=None, server=None, agrees=True, **options):
        folder = folder or self.folder.parent / f"device-{self.folder.name}-{next(self._numbers)}"
        device = reticent.Device(folder, server or self.url, clock=self.clock, **options)
        for item in reads:
            device.record(item, seconds=40)
        if agrees:
            device.consent(True)
        return device

    def store(self, histories):
        """Past HTTP, for tests that need many."""
        epoch = self.state.current.manifest.epoch.number
        self.state.inbox.store([Upload(epoch, message(items)) for items in histories])

    def held(self):
        """The open epoch's contributions, decrypted."""
        epoch = self.state.current.manifest.epoch.number
        return [ratings for ratings, _ in self.state.inbox.readings(epoch, self.state.keys.epoch_key(epoch))]

    def wait(self, seconds):
        self.clock.now += seconds
        while self.steward.step() or (self.partner and any(map(self.steward.first.verify, (0, 1)))):
            pass

    def next_day(self):
        self.wait(DAY)
        self.wait(301)


class Polled:
    """A site that keeps items for two days, and polls when told to."""

    def __init__(self, site, *urls, keep=2):
        operations.start(site.state, site.settings.rules(), keep_items=timedelta(days=keep))
        self.site, self.faults = site, Faults()
        self.poller = Poller(site.state, list(map(FeedAddress.of, urls)), timedelta(minutes=5), self.faults)

    def poll(self, after=301):
        """The ids then published."""
        self.site.clock.now += after
        self.poller.step()
        self.site.state.refresh()
        return set(self.site.model.items)

    def detail(self, name):
        catalog = Edition(self.site.state).catalog
        return dict(zip(catalog.ids, getattr(catalog.details, name), strict=True))


class ServerProcess(Client):
    def __init__(self, folder, *options, command="serve"):
        self._folder, self._options, self.log = folder, [command, "--port", "0", *map(str, options)], []

    def __enter__(self):
        command = [sys.executable, "-m", "reticent", *self._options]
        self.process = subprocess.Popen(command, cwd=self._folder, stderr=subprocess.PIPE, text=True)
        for line in self.process.stderr:
            self.log.append(line)
            if ready := re.search(r"Serving on (\S+)", line):
                break
        else:
            self.process.communicate()
            raise AssertionError("".join(self.log))
        self._reader = threading.Thread(target=self.log.extend, args=(self.process.stderr,))
        self._reader.start()
        token = re.search(r"token in (\S+)\.", "".join(self.log))
        self.connect(ready[1], token and self._folder / Path(token[1]).parent)
        return self

    def __exit__(self, *_):
        self.kill()
        self.http.close()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stderr.close()


class Wiretap:
    """Keeps each request as it crossed the wire. `meddle(request, forward)` gives the reply, or `None` to hang up."""

    def __init__(self, url):
        self.requests, self.meddle = [], lambda request, forward: forward()
        self._target, self._listener = httpx.URL(url), socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()

    @property
    def bodies(self):
        return [request.partition(b"\r\n\r\n")[2] for request in self.requests if request.startswith(b"POST")]

    def serve_instead(self, body):
        self.meddle = lambda *_: b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)

    def _run(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as client, client.makefile("rb") as stream:
                    head = b"".join(iter(stream.readline, b"\r\n")) + b"\r\n"
                    length = re.search(rb"(?i)content-length: (\d+)", head)
                    self.requests.append(request := head + stream.read(int(length[1]) if length else 0))
                    client.sendall(self.meddle(request, partial(self._forward, request)) or b"")

    def _forward(self, request):
        with socket.create_connection((self._target.host, self._target.port)) as server, server.makefile("rb") as reply:
            server.sendall(request)
            return reply.read()
