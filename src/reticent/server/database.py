"""Connections and locks: the only place where SQLite and PostgreSQL differ."""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from reticent.errors import OptionError, StateError
from reticent.files import SQLITE_DURABLE

_WRITE_LOCK, _FIRST_TASK_LOCK = 0x5245_5449_0001, 0x5245_5450_0000_0000
# By default each end takes two hours to miss the other, and a replica whose machine has gone holds its locks that long.
_KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3, "tcp_user_timeout": 60_000}


class Database:
    """Every fault of the database comes out as a `StateError` that quotes no row and no password."""

    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        patience: dict[str, Any] = {"timeout": 60} if self.is_sqlite else {"connect_timeout": 10} | _KEEPALIVES
        self._engine = create_engine(url, hide_parameters=True, pool_pre_ping=not self.is_sqlite, connect_args=patience)
        # SQLite's own lock makes waiters sleep and retry, and a steady stream of uploads would starve them.
        self._turn = threading.Lock() if self.is_sqlite else nullcontext()
        event.listen(self._engine, "connect", _prepare_sqlite if self.is_sqlite else _prepare_postgres)

    @classmethod
    def at(cls, url: str | None, state: Path) -> Database:
        if url is None:
            return cls(URL.create("sqlite", database=str(state.absolute() / "server.sqlite")))
        try:
            parsed = make_url(url)
        except ArgumentError, ValueError:
            parsed = None
        if parsed and parsed.get_backend_name() in ("postgres", "postgresql"):
            return cls(parsed.set(drivername="postgresql+psycopg"))
        if parsed and parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
            return cls(parsed.set(drivername="sqlite"))
        raise OptionError("--database must be an address such as postgresql://user@host/name or sqlite:///file.")

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", f"{__package__}:migrations")
        with self.writing() as db:
            config.attributes["connection"] = db
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise StateError("The database was written by a newer Reticent. Upgrade to use it.") from error

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """All queries see the same moment."""
        with self._transaction() as db:
            db.exec_driver_sql("BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield db

    @contextmanager
    def writing(self, *, shared: bool = False) -> Iterator[Connection]:
        """On disk when the block ends. Uploads, which are `shared`, may overlap each other but nothing else."""
        with self._turn, self._transaction() as db:
            if self.is_sqlite:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                lock = f"pg_advisory_xact_lock{'_shared' if shared else ''}({_WRITE_LOCK})"
                # At a stricter level, what is read after the lock would date from before the wait for it.
                db.exec_driver_sql(
                    f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on; SELECT {lock}"
                )
            yield db

    @contextmanager
    def turn(self, task: str) -> Iterator[bool]:
        """This only saves other replicas from doing the same work. That one result is stored does not rest on it."""
        if self.is_sqlite:
            yield True
            return
        with self._transaction() as db:
            db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            lock = _FIRST_TASK_LOCK + zlib.crc32(task.encode())
            yield db.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({lock})").scalar_one()

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what to do on conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except SQLAlchemyError as error:
            cause = str(error.orig).partition("\n")[0] if isinstance(error, DBAPIError) else type(error).__name__
            raise StateError(f"The database failed: {cause}.") from None


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # or the driver would begin transactions itself, too late to lock
    connection.executescript(f"PRAGMA journal_mode = WAL; {SQLITE_DURABLE}; PRAGMA journal_size_limit = 16777216")


def _prepare_postgres(connection: DBAPIConnection, _: object) -> None:
    with closing(connection.cursor()) as cursor:
        cursor.execute("; ".join(f"SET tcp_{key.removeprefix('tcp_')} = {value}" for key, value in _KEEPALIVES.items()))
    connection.commit()
