"""What an audit needs to know of a server, read without changing anything. It may be running."""

from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import URL, func, make_url, select

from reticent.errors import StateError
from reticent.files import FilePath
from reticent.privacy.accounting import composed
from reticent.server.database import Database
from reticent.server.keys import KeyFolder
from reticent.server.schema import contributions, epochs, pending, releases
from reticent.server.site import Site, terms
from reticent.server.state import Current
from reticent.server.statement import statement
from reticent.wire.publication import unpack


def read_facts(state: FilePath, database: str | None = None) -> dict[str, Any]:
    """The privacy statement, what is held, and the cost of one contribution to every closed epoch."""
    folder = Path(state)
    with closing(_opened(folder, database or None)) as store, store.reading() as db:
        site = Site(db, KeyFolder.of_state(folder), 0)
        if (published := site.document("publication")) is None:
            raise StateError(f"{state} has published nothing. Give --state the folder of the first server.")
        min_readers = site.schedule.min_readers if site.epochs("open")[0].count_share else 0
        stated = statement(Current(published, "", unpack(published)[0], site.rules, min_readers, []), 0)
        costs = [terms(row).cost for row in db.execute(select(epochs).where(epochs.c.state != "open"))]
        sealed = db.scalar(select(func.count(contributions.c.sealed))) or 0
        waiting, kept = (db.scalar(select(func.count()).select_from(table)) or 0 for table in (pending, releases))
    del stated["limits"], stated["paths"]  # the rate limit is not stored
    epsilon, delta = composed(costs)
    return {
        "statement": msgspec.to_builtins(stated),
        "budget": {"epochs": len(costs), "epsilon": epsilon, "delta": delta},
        "held": sealed + waiting,
        "releases": kept,
        "keys_inside": any((folder / "keys" / "epochs").glob("[0-9]*")),
    }


def _opened(folder: Path, database: str | None) -> Database:
    file = folder / "server.sqlite"
    if database is None:
        if not file.is_file():
            raise StateError(f"{folder} holds no server's database. If that is elsewhere, name it with --database.")
    elif not folder.is_dir():
        raise StateError(f"--state {folder} is no folder.")
    elif not (store := Database.at(database, folder)).is_sqlite:
        return store
    elif not (file := Path(make_url(database).database or "")).is_file():
        raise StateError(f"--database names {file}, which is no file.")
    return _unchanging(file.absolute())


def _unchanging(file: Path) -> Database:
    # Even a reader makes a journal where there is none, unless it is told that nobody writes.
    mode = {"mode": "ro"} if file.with_name(f"{file.name}-wal").exists() else {"mode": "ro", "immutable": "1"}
    return Database(URL.create("sqlite", database=file.as_uri(), query=mode | {"uri": "true"}))
