"""A contribution to the split channel: two Prio3 shares, each encrypted to its own server."""

from collections.abc import Iterable
from typing import NamedTuple

from reticent.errors import MessageError
from reticent.wire import hpke
from reticent.wire.cursor import Cursor
from reticent.wire.epoch_settings import EpochSettings, digest_of
from reticent.wire.prio3 import HELPER, LEADER, NONCE_SIZE, Prio3, VerifyState

REPORT_PATH = "/v1/epochs/{epoch}/reports"
MAX_REPORT_BYTES = 1_100_000

_PURPOSE = b"Reticent: a report for "
_SHARE_FOR = {LEADER: b"Reticent: the first server's share", HELPER: b"Reticent: the second server's share"}


class Report(NamedTuple):
    digest: bytes
    """Of the settings that it was made for."""
    nonce: bytes
    public_share: bytes
    for_second: bytes
    for_first: bytes

    def __repr__(self) -> str:
        return "Report(...)"

    def encode(self) -> bytes:
        return b"".join(self)

    @property
    def bound_to(self) -> bytes:
        """Neither share opens under other settings or another nonce."""
        return self.digest + self.nonce + self.public_share


class Reports:
    """Makes and opens those of one epoch."""

    def __init__(self, settings: str) -> None:
        self.settings, self.digest = EpochSettings.decode(settings), digest_of(settings)
        if self.settings.split is None:
            raise MessageError("Those settings are not for the split channel.")
        self.split = self.settings.split
        self.prio3, self.context = Prio3(self.split.cells.length, self.split.cells.max_ones), _PURPOSE + self.digest

    def make(self, ones: Iterable[int], nonce: bytes, second_key: bytes) -> Report:
        return self.sealed(nonce, *self.prio3.shard(self.context, ones, nonce), second_key)

    def sealed(self, nonce: bytes, public_share: bytes, shares: list[bytes], second_key: bytes) -> Report:
        head = Report(self.digest, nonce, public_share, b"", b"")
        return head._replace(
            for_second=hpke.seal(second_key, _SHARE_FOR[HELPER], head.bound_to, shares[HELPER]),
            for_first=hpke.seal(bytes.fromhex(self.split.first_key), _SHARE_FOR[LEADER], head.bound_to, shares[LEADER]),
        )

    def decode(self, body: bytes) -> Report:
        cursor = Cursor(body, "The report")
        shares = (self.prio3.input_share_size(server) + hpke.OVERHEAD for server in (HELPER, LEADER))
        if cursor.take(len(self.digest)) != self.digest:
            raise MessageError("The report was made for other settings than this epoch's.")
        report = Report(self.digest, *map(cursor.take, (NONCE_SIZE, self.prio3.public_share_size, *shares)))
        cursor.finish()
        return report

    def begin(self, report: Report, server: int, private_key: bytes, verify_key: bytes) -> tuple[VerifyState, bytes]:
        """One server's state and verifier share. The digest that counts is that server's own."""
        if report.digest != self.digest:
            raise MessageError("The report was made for other settings than this server's.")
        sealed = report.for_first if server == LEADER else report.for_second
        share = hpke.unseal(private_key, _SHARE_FOR[server], report.bound_to, sealed)
        return self.prio3.verify_init(verify_key, self.context, server, report.nonce, report.public_share, share)
