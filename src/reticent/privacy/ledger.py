"""What all builds from one data set have spent together.

A data set is known by its name alone: a key made from its content would be one more thing that depends on readers.
A release is stored in the transaction that charges for it and stays until it has been written, so that a failed write
is retried with the same noise and at no further cost.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from reticent.errors import BudgetError, OptionError
from reticent.files import SQLITE_DURABLE
from reticent.privacy.accounting import Cost, composed, passes_cap

_VERSION = 1
_SCHEMA = (
    "CREATE TABLE caps (dataset TEXT PRIMARY KEY, epsilon REAL NOT NULL)",
    # A build without privacy has no cost that could be written down, so its three figures are NULL.
    "CREATE TABLE charges (dataset TEXT NOT NULL, day TEXT NOT NULL DEFAULT CURRENT_DATE,"
    " rho REAL, conversion_delta REAL, selection_delta REAL)",
    "CREATE TABLE unwritten (dataset TEXT PRIMARY KEY, request TEXT NOT NULL, release BLOB NOT NULL)",
    f"PRAGMA user_version = {_VERSION}",
)


@dataclass(frozen=True)
class Spending:
    """The guarantee that still holds for a reader who was in every private build."""

    dataset: str
    builds: int
    epsilon: float
    delta: float
    builds_without_privacy: int
    cap: float | None

    def in_words(self) -> str:
        builds = "1 private build has" if self.builds == 1 else f"{self.builds:,} private builds have"
        words = f'Ledger for "{self.dataset}": {builds} spent ε = {self.epsilon:.3g} in total, at δ = {self.delta:.3g}.'
        if self.cap is not None:
            words += f" The cap is ε = {self.cap:g}."
        if self.builds_without_privacy:
            words += f" That leaves out {self.builds_without_privacy:,} without privacy, which must stay unpublished."
        return words


class Ledger:
    """An SQLite file, by default the one named by RETICENT_LEDGER or else in the user's data folder."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path or os.environ.get("RETICENT_LEDGER") or user_data_path("reticent") / "ledger.sqlite")

    def datasets(self) -> list[str]:
        with self._transaction() as db:
            return [name for (name,) in db.execute("SELECT dataset FROM charges UNION SELECT dataset FROM caps")]

    def spending(self, dataset: str) -> Spending:
        with self._transaction() as db:
            return _spending(db, dataset, [])

    def set_cap(self, dataset: str, epsilon: float | None) -> None:
        """From now on, refuse any build that would take the total past `epsilon`. `None` lifts the cap."""
        if epsilon is not None and not (isinstance(epsilon, int | float) and epsilon > 0):
            raise OptionError(f"--cap must be a positive number, not {epsilon!r}.")
        with self._transaction() as db:
            db.execute("DELETE FROM caps WHERE dataset = ?", [dataset])
            if epsilon is not None and epsilon != float("inf"):
                db.execute("INSERT INTO caps VALUES (?, ?)", [dataset, epsilon])

    def check(self, dataset: str, cost: Cost | None) -> None:
        """Refuse now what `charge` would refuse after the work."""
        with self._transaction() as db:
            _within_cap(db, dataset, cost)

    def charge(self, dataset: str, cost: Cost | None, unwritten: tuple[str, bytes] | None = None) -> Spending:
        """Record a build. `unwritten` is a request and its release, kept until it is written or replaced."""
        with self._transaction() as db:
            total = _within_cap(db, dataset, cost)
            figures = (cost.rho, cost.conversion_delta, cost.selection_delta) if cost else (None, None, None)
            db.execute(
                "INSERT INTO charges (dataset, rho, conversion_delta, selection_delta) VALUES (?, ?, ?, ?)",
                [dataset, *figures],
            )
            if unwritten:
                db.execute("INSERT OR REPLACE INTO unwritten VALUES (?, ?, ?)", [dataset, *unwritten])
            return total

    def unwritten(self, dataset: str, request: str) -> bytes | None:
        """The release that this same request was charged for and never delivered."""
        with self._transaction() as db:
            row = db.execute(
                "SELECT release FROM unwritten WHERE dataset = ? AND request = ?", [dataset, request]
            ).fetchone()
            return row[0] if row else None

    def mark_written(self, dataset: str, request: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM unwritten WHERE dataset = ? AND request = ?", [dataset, request])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path.absolute(), timeout=60, isolation_level=None)) as db, db:
                db.executescript(SQLITE_DURABLE)
                db.execute("BEGIN IMMEDIATE")  # two builds must not both see room under the cap
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > _VERSION:
                    raise BudgetError(f"The ledger {self.path} was written by a newer Reticent. Upgrade to use it.")
                for statement in _SCHEMA if version == 0 else ():
                    db.execute(statement)
                yield db
        except (OSError, sqlite3.Error) as error:
            raise BudgetError(f"Cannot use the ledger {self.path}: {error}. --ledger names another.") from error


def _within_cap(db: sqlite3.Connection, dataset: str, cost: Cost | None) -> Spending:
    total = _spending(db, dataset, [cost])
    if total.cap is not None and (cost is None or passes_cap(total.epsilon, total.cap)):
        outcome = f"would bring the total to ε = {total.epsilon:.3g}" if cost else "has no privacy"
        raise BudgetError(
            f'This build {outcome}, and the data set "{dataset}" is capped at ε = {total.cap:g}. '
            "Use a smaller --epsilon, or change the cap with `reticent ledger`."
        )
    return total


def _spending(db: sqlite3.Connection, dataset: str, planned: list[Cost | None]) -> Spending:
    rows = db.execute("SELECT rho, conversion_delta, selection_delta FROM charges WHERE dataset = ?", [dataset])
    builds = [None if row[0] is None else Cost(*row) for row in rows] + planned
    costs = [cost for cost in builds if cost]
    epsilon, delta = composed(costs)
    cap = db.execute("SELECT epsilon FROM caps WHERE dataset = ?", [dataset]).fetchone()
    return Spending(dataset, len(costs), epsilon, delta, len(builds) - len(costs), cap[0] if cap else None)
