"""Run an upload and an epoch's close in a child that dies at its n-th step, for every n, and recover after each.

A step is the moment after any statement or commit that writes, and any rename, deletion or flush, which is also the
moment before the next. This is a program of its own since a process with threads must not fork. It prints a line of
JSON for each n.
"""

import gc
import hashlib
import itertools
import json
import os
import signal
import sys
from pathlib import Path

from sqlalchemy import Connection, Engine, event, func, select

from harness import CATALOG, DAY, EXACT, SPORT, Clock, message
from reticent.models import file
from reticent.server import operations, schema
from reticent.server.database import Database
from reticent.server.epochs import Steward
from reticent.server.inbox import Outcome, Upload
from reticent.server.keys import KeyFolder
from reticent.server.settings import Settings
from reticent.server.state import State
from reticent.wire.publication import unpack

SENT = [message(SPORT[: number + 2]) for number in range(6)]


def die_at(last_step):
    """Gives a function that marks a further step."""
    steps, uncommitted = itertools.count(), set()

    def step():
        if next(steps) == last_step:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(function):
        def call(*arguments, **keywords):
            result = function(*arguments, **keywords)
            step()
            return result

        return call

    def after_statement(db, _, statement, *__):
        if not statement.startswith(("SELECT", "BEGIN", "SET")):
            uncommitted.add(db)
            step()

    def after_commit(db, close=Connection.close):
        close(db)
        if db in uncommitted:
            uncommitted.remove(db)
            step()

    for name in ("fsync", "replace", "unlink"):
        setattr(os, name, watched(getattr(os, name)))
    event.listen(Engine, "after_cursor_execute", after_statement)
    Connection.close = after_commit
    return step


def was_killed():
    """Waits for the child, which may end in only two ways."""
    ending = os.waitstatus_to_exitcode(os.wait()[1])
    assert ending in (0, -signal.SIGKILL)
    return bool(ending)


def note_model(state, folder):
    """Whatever is published may have been seen."""
    if file.decode(model := unpack(state.current.file)[1]).epochs:
        note(folder / "models", model)


def note(path, seen):
    with path.open("a") as out:
        print(hashlib.sha256(seen).hexdigest(), file=out)


def noted(path):
    """How many different things."""
    return len(set(path.read_text().split())) if path.exists() else 0


def live(folder, url, start):
    """Send whatever has no acknowledgement, close the epoch, and note all that anyone could have seen."""
    clock, acknowledged = Clock(), folder / "acknowledged"
    clock.now = start
    state = State(Database.at(url, folder), KeyFolder(folder / "keys"), clock)
    operations.start(state, Settings(epsilon=EXACT, min_readers=0).rules(), CATALOG)
    yield state
    for batch in (SENT[:3], SENT[3:]):
        if batch[0].id not in acknowledged.read_text():
            assert state.inbox.store([Upload(1, sent) for sent in batch]) == [Outcome.STORED] * 3
            with acknowledged.open("a") as out:
                out.write(batch[0].id)
    for clock.now in (start + DAY + 1, start + DAY + 400):
        while True:
            note_model(state, folder)
            if not Steward(state).step():
                break


def main(root, url=None):
    for last_step in itertools.count():
        gc.freeze()  # or each child would copy all memory as it collects garbage
        (folder := Path(root) / str(last_step)).mkdir()
        (folder / "acknowledged").touch()
        if url:
            with (database := Database.at(url, folder)).writing() as db:
                db.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            database.close()
        if not os.fork():
            for _ in live(folder, url, 1e9):
                die_at(last_step)
            os._exit(0)
        has_more_steps = was_killed()
        (state,) = live(folder, url, 1e9)
        with state.reading() as site:
            left = site.db.scalar(select(func.count()).select_from(schema.contributions))
        state.database.close()
        outcome = {"readers": state.current.figures["readers"], "models": noted(folder / "models"), "left": left}
        print(json.dumps(outcome | {"keys": state.keys.epochs_with_keys()}), flush=True)
        if not has_more_steps:
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
