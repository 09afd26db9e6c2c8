"""A device's folder: one SQLite file, in which whatever is deleted is overwritten."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from reticent.device.events import Event
from reticent.errors import StateError
from reticent.files import SQLITE_DURABLE

FILE = "device.sqlite"
OF_THE_DEVICE = ""
"""In place of a profile's name, for what outlasts an erasure."""

_VERSION = 1
_SCHEMA = (
    "CREATE TABLE events (profile TEXT NOT NULL, item TEXT NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL,"
    " seconds REAL, size REAL, links REAL, stars REAL)",
    "CREATE INDEX events_by_time ON events (profile, at)",
    "CREATE TABLE documents (profile TEXT NOT NULL, name TEXT NOT NULL, json BLOB NOT NULL,"
    " PRIMARY KEY (profile, name))",
    # These two belong to the device and not to a profile, and outlast an erasure.
    "CREATE TABLE charges (id TEXT NOT NULL UNIQUE, day TEXT NOT NULL, epoch_opened TEXT NOT NULL,"
    " rho REAL NOT NULL, conversion_delta REAL NOT NULL, selection_delta REAL NOT NULL)",
    "CREATE TABLE publication (etag TEXT, signature BLOB NOT NULL, file BLOB NOT NULL)",
    f"PRAGMA user_version = {_VERSION}",
)


@contextmanager
def transaction(folder: Path) -> Iterator[sqlite3.Connection]:
    """Each has a connection of its own, so that threads and processes may share a folder."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (path := folder / FILE).exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db, db:
            # VACUUM would otherwise copy the history to the system's temporary folder.
            db.executescript(f"{SQLITE_DURABLE}; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
            db.execute("BEGIN IMMEDIATE")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise StateError(f"{folder} was written by a newer Reticent. Upgrade to use it.")
            for statement in _SCHEMA if version == 0 else ():
                db.execute(statement)
            yield db
    except (OSError, sqlite3.Error) as error:
        raise StateError(f"Cannot use the folder {folder}: {getattr(error, 'strerror', error)}.") from error


def compact(folder: Path) -> None:
    """Rewrite the file, so that not even its size tells of what was erased."""
    with transaction(folder) as db:
        db.commit()
        db.execute("VACUUM")


def profile_names(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT DISTINCT profile FROM documents ORDER BY 1") if name]


class Shelf:
    """One profile's rows, within one transaction."""

    def __init__(self, db: sqlite3.Connection, profile: str) -> None:
        self.db, self._profile = db, profile

    def events(self) -> list[Event]:
        """Oldest first."""
        query = "SELECT item, kind, at, seconds, size, links, stars FROM events WHERE profile = ? ORDER BY at, rowid"
        return [Event(*row) for row in self.db.execute(query, [self._profile])]

    def items(self) -> set[str]:
        return {item for (item,) in self.db.execute("SELECT item FROM events WHERE profile = ?", [self._profile])}

    def add(self, events: Iterable[Event]) -> None:
        rows = ((self._profile, *msgspec.structs.astuple(event)) for event in events)
        self.db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def remove(self, item: str, kinds: Iterable[str]) -> None:
        rows = ((self._profile, item, kind) for kind in kinds)
        self.db.executemany("DELETE FROM events WHERE profile = ? AND item = ? AND kind = ?", rows)

    def remove_before(self, time: float) -> int:
        return self.db.execute("DELETE FROM events WHERE profile = ? AND at < ?", [self._profile, time]).rowcount

    def get[Document](self, kind: type[Document]) -> Document | None:
        """A profile has at most one document of each class, stored under that class's name."""
        query = "SELECT json FROM documents WHERE profile = ? AND name = ?"
        row = self.db.execute(query, [self._profile, kind.__name__]).fetchone()
        return msgspec.json.decode(row[0], type=kind) if row else None

    def put(self, document: object) -> None:
        row = [self._profile, type(document).__name__, msgspec.json.encode(document)]
        self.db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", row)

    def drop(self, kind: type) -> None:
        self.db.execute("DELETE FROM documents WHERE profile = ? AND name = ?", [self._profile, kind.__name__])

    def clear(self) -> None:
        self.db.execute("DELETE FROM events WHERE profile = ?", [self._profile])
        self.db.execute("DELETE FROM documents WHERE profile = ?", [self._profile])
