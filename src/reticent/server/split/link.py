"""What the two servers say to each other, encrypted and authenticated under a secret that their operators share.

Every message may be repeated, by a retry or by a stranger, and then only gets the same answer again.
"""

import hashlib
import secrets
from pathlib import Path
from typing import Literal

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import Struct

from reticent.errors import MessageError, OptionError
from reticent.wire.report import Report

LINK_PATH = "/v1/second"
MAX_LINK_BYTES = 8 << 20
MAX_BATCH = 64

_NONCE_BYTES = 12
_SHORTEST_SECRET = 32

Why = Literal["lost", "other_server", "refused"]
"""Why the second server declines. "lost" is for good: that epoch can never have a total."""


class Open(Struct, tag=True):
    """Answered with a `Seconding`."""

    site: str
    """The first server's first signing key, which stays the same for as long as its database does."""
    settings: str
    verify_key: bytes

    def __repr__(self) -> str:
        return "Open(...)"


class Verify(Struct, tag=True):
    """Answered with each report's verifier message, which is empty for one that is rejected."""

    epoch: int
    second: str
    reports: list[tuple[Report, bytes]]
    """Without the first server's share, and with its verifier share."""


class Total(Struct, tag=True):
    """Answered with the second server's noised sum."""

    epoch: int
    second: str
    count: int
    checksum: bytes


class Declined(Struct):
    why: Why
    message: str


class Answer(Struct):
    result: msgspec.Raw = msgspec.Raw(msgspec.msgpack.encode(None))
    declined: Declined | None = None


class Secret:
    def __init__(self, path: Path) -> None:
        try:
            text = path.read_bytes().decode("utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            raise OptionError(f"Cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8')}.") from error
        if len(text) < _SHORTEST_SECRET or len(text.split()) > 1:
            raise OptionError(
                f"{path} must hold just the secret: one random word of {_SHORTEST_SECRET} or more letters."
            )
        self._cipher = AESGCM(hashlib.sha256(b"Reticent: the link between the servers " + text.encode()).digest())

    def seal(self, message: Struct, answering: bytes = b"") -> bytes:
        """An answer is bound to its request, so that none can be passed off for another."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, msgspec.msgpack.encode(message), answering[:_NONCE_BYTES])

    def open[Message](self, sealed: bytes, kind: type[Message], answering: bytes = b"") -> Message:
        try:
            plain = self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], answering[:_NONCE_BYTES])
            return msgspec.msgpack.decode(plain, type=kind)
        except InvalidTag, ValueError:
            raise MessageError("The two servers do not have the same --second-secret, or the same version.") from None
