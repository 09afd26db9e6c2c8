"""Take a split epoch from its opening to its model, with one server in a child that dies at its n-th step, for every n.

The other server lives on in this process, and the dead one is started again beside it. Steps are those of crash.py,
and the moments before and after each message. Messages go by a pipe, and no kill gives the second cause to decline one.
"""

import gc
import itertools
import json
import os
import shutil
import sys
from contextlib import suppress
from functools import cache, partial
from multiprocessing import Pipe
from pathlib import Path
from types import SimpleNamespace

from crash import die_at, note, note_model, noted, was_killed
from sqlalchemy import func, select

from harness import CATALOG, DAY, EXACT, Clock
from reports import report_of
from reticent.errors import ServerError
from reticent.privacy.accounting import Guarantee
from reticent.server import operations, schema
from reticent.server.database import Database
from reticent.server.epochs import Steward
from reticent.server.inbox import Outcome, Upload
from reticent.server.keys import KeyFolder
from reticent.server.settings import Settings
from reticent.server.split import sums
from reticent.server.split.link import Total
from reticent.server.split.second import Second
from reticent.server.state import State
from reticent.wire.tokens.issuer import IssuerKey

RULES = Settings(
    epsilon=EXACT, min_readers=0, sensitive="none", second_server="http://second.invalid", second_secret="unread"
).rules()
START = 1e9
CHEAT = 2
BATCHES = (0, 1, CHEAT, 200), (3, 4, 5)
"""Each number fills a report's nonce, and so picks its lane, and names its token. The last batch waits at the close."""
_GONE = EOFError, ConnectionError

_database = cache(partial(Database.at, None))  # closed after each life, but it keeps its compiled statements


class FirstServer:
    def __init__(self, folder, ask=None):
        self.folder, self.ask, self.clock = folder, ask, Clock()
        self.clock.now = START
        self.database, self.keys = _database(folder / "first"), KeyFolder(folder / "first" / "keys")
        self.state = State(self.database, self.keys, self.clock)
        operations.start(self.state, RULES, CATALOG)
        self.steward = Steward(self.state, partner=self)

    def live(self):
        for batch in BATCHES:
            self._work()
            self._upload(batch)
        for self.clock.now in (START + DAY + 1, START + DAY + 400):
            self._work()

    def _work(self):
        while True:
            note_model(self.state, self.folder)
            with suppress(ServerError):
                if not (self.steward.step() or any(map(self.steward.first.verify, (0, 1)))):
                    return

    def _upload(self, batch):
        """Only what has no acknowledgement is sent again. Its tokens must then stay spent."""
        acknowledged = self.folder / f"acknowledged {batch}"
        if not acknowledged.exists():
            assert self._store(batch, batch) == {Outcome.STORED}
            acknowledged.touch()
        if self.state.current.manifest.epoch.number == 1:
            assert self._store([255], batch[:1]) == {Outcome.SPENT}

    def _store(self, numbers, tokens):
        manifest, uploads = self.state.current.manifest, []
        for number, token in zip(numbers, tokens, strict=True):
            report = report_of(manifest, values={0: 2 if number == CHEAT else 1, 2: 1}, nonce=bytes([number]) * 16)
            uploads.append(Upload(1, report, bytes([token])))
        return set(self.state.inbox.store(uploads))


class SecondServer:
    def __init__(self, folder):
        self.folder = folder
        self.database, self.keys = _database(folder / "second"), KeyFolder(folder / "second" / "keys")
        self.second = Second(self.database, self.keys, Guarantee(EXACT, 1e-6))

    def ask(self, message, *_):
        answer = self.second.answer(message)
        if isinstance(message, Total):
            note(self.folder / "shares", answer)
        return answer

    def serve(self, pipe, step=lambda: None):
        with suppress(*_GONE):
            while True:
                step()
                message = pipe.recv()
                step()
                answer = self.ask(message)
                step()
                pipe.send(answer)


def kill_first(folder, last_step):
    here, there = Pipe()
    if not os.fork():

        def ask(message, *_):
            step()
            there.send(message)
            step()
            answer = there.recv()
            step()
            return answer

        here.close()
        first = FirstServer(folder, ask)
        step = die_at(last_step)
        first.live()
        os._exit(0)
    there.close()
    (second := SecondServer(folder)).serve(here)
    here.close()
    (first := FirstServer(folder, second.ask)).live()
    return first, second


def kill_second(folder, last_step):
    here, there = Pipe()
    if not os.fork():
        here.close()
        SecondServer(folder).serve(there, die_at(last_step))
        os._exit(0)
    there.close()
    restarted = []

    def ask(message, *_):
        if restarted:
            return restarted[0].ask(message)
        try:
            here.send(message)
            return here.recv()
        except _GONE:
            restarted.append(SecondServer(folder))
            raise ServerError("Cannot reach the second server.") from None

    (first := FirstServer(folder, ask)).live()
    here.close()
    os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
    return first, restarted[0] if restarted else SecondServer(folder)


def leftovers(server):
    tables = schema.pending, schema.verdicts, schema.sums, schema.claims
    with server.database.reading() as db:
        rows = sum(db.scalar(select(func.count()).select_from(table)) for table in tables)
    return {"rows": rows, "keys": server.keys.epochs_with_keys()}


def main(root, victim):
    issuer = IssuerKey.generate()
    IssuerKey.generate = lambda: issuer  # finding primes would take most of the time
    sums._workers = lambda: SimpleNamespace(map=map)  # no threads, since this process forks
    new, folder = Path(root) / "new", Path(root) / "used"
    for name, server in ("first", FirstServer), ("second", SecondServer):
        (new / name).mkdir(parents=True)
        server(new).database.close()
    Database.migrate = lambda _: None  # the copies are up to date
    for last_step in itertools.count():
        gc.freeze()  # or each child would copy all memory as it collects garbage
        shutil.copytree(new, folder)
        first, second = {"first": kill_first, "second": kill_second}[victim](folder, last_step)
        outcome = {
            "readers": first.state.current.figures["readers"],
            "models": noted(folder / "models"),
            "shares": noted(folder / "shares"),
            "left": [leftovers(first), leftovers(second)],
            "agree": first.state.current.manifest.settings == second.second.held().settings,
        }
        print(json.dumps(outcome), flush=True)
        for server in first, second:
            server.database.close()
        if not was_killed():
            return
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
