"""One server's running share of an epoch's sums, and the verdict on each report that it has seen."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from reticent.aggregation.split import noised
from reticent.errors import MessageError
from reticent.server.keys import EpochKey
from reticent.server.schema import sums, verdicts
from reticent.wire.prio3 import ShareError, Vector
from reticent.wire.report import Reports

REJECTED = b""
"""In place of a verifier message."""

_SUM_TAG = b"sum"


class Accepted(NamedTuple):
    message: bytes
    share: Vector


class Sum(NamedTuple):
    vector: Vector
    reports: int
    checksum: bytes
    """Of which reports are in it, whatever their order."""


@cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.process_cpu_count(), "verify")


def on_every_core[In, Out](verify: Callable[[In], Out], reports: Iterable[In]) -> list[Out | None]:
    """`None` for a report that fails, which is no reason for another to."""

    def attempt(report: In) -> Out | None:
        try:
            return verify(report)
        except MessageError, ShareError:
            return None

    return list(_workers().map(attempt, reports))


@dataclass(frozen=True)
class RunningSum:
    """It is stored under the epoch's key, since the two servers' backups together would show it without noise."""

    reports: Reports
    key: EpochKey

    @property
    def _epoch(self) -> int:
        return self.reports.settings.epoch.number

    def read(self, db: Connection) -> Sum:
        length = self.reports.split.cells.length
        if (row := db.execute(select(sums).where(sums.c.epoch == self._epoch)).first()) is None:
            return Sum(Vector.zeros(length), 0, bytes(32))
        return Sum(Vector.decode(self.key.open(row.sealed, _SUM_TAG), length), row.reports, row.checksum)

    def record(self, db: Connection, judged: Mapping[bytes, Accepted | None]) -> dict[bytes, bytes]:
        """Add those that are new, by their nonces. Gives the verdict that stands for each, which is the first."""
        from reticent.wire.prio3.verifier import added  # loads Numba, which a server with no second need not

        among = (verdicts.c.epoch == self._epoch) & verdicts.c.tag.in_(list(judged))
        earlier = {row.tag: row.message for row in db.execute(select(verdicts).where(among))}
        new = {nonce: each.message if each else REJECTED for nonce, each in judged.items() if nonce not in earlier}
        if new:
            vector, count, checksum = self.read(db)
            for nonce in new:
                if accepted := judged[nonce]:
                    vector, count = added(vector, accepted.share), count + 1
                    checksum = bytes(map(int.__xor__, checksum, hashlib.sha256(nonce).digest(), strict=True))
            sealed = self.key.seal_unpadded(vector.encode(), _SUM_TAG)
            db.execute(delete(sums).where(sums.c.epoch == self._epoch))
            db.execute(insert(sums), {"epoch": self._epoch, "sealed": sealed, "reports": count, "checksum": checksum})
            db.execute(insert(verdicts), [{"epoch": self._epoch, "tag": tag, "message": new[tag]} for tag in new])
        return earlier | new

    def with_noise(self, vector: Vector) -> Vector:
        """This server's half of it. Every call draws afresh."""
        split, guarantee = self.reports.split, self.reports.settings.epoch.guarantee
        return Vector.of(noised(vector.integers(), split.cells, guarantee, split.count_share))
