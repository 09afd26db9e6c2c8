"""The challenge, the request and the token, as bytes."""

import hashlib
from dataclasses import dataclass

from reticent.errors import MessageError
from reticent.wire.cursor import Cursor, prefixed
from reticent.wire.tokens.key import MODULUS_BYTES, TokenKey

REQUEST_TYPE, RESPONSE_TYPE = "application/private-token-request", "application/private-token-response"
TOKEN_TYPE = (2).to_bytes(2)
NONCE_BYTES = _CONTEXT_BYTES = _DIGEST_BYTES = 32
CLAIM_BYTES = len(TOKEN_TYPE) + NONCE_BYTES + 2 * _DIGEST_BYTES
REQUEST_BYTES = len(TOKEN_TYPE) + 1 + MODULUS_BYTES


@dataclass(frozen=True)
class Challenge:
    """What a token is good for. A token shows it when spent, so it must be the same for every device."""

    issuer: str
    """A host, with its port unless that is 443."""
    context: bytes = b""
    origins: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.issuer or not all(
            names.isascii() and len(names) < 1 << 16 for names in (self.issuer, ",".join(self.origins))
        ):
            raise MessageError("A token challenge must name its issuer, and any origins, in ASCII.")
        if len(self.context) not in (0, _CONTEXT_BYTES):
            raise MessageError(f"The context of a token challenge must be empty or have {_CONTEXT_BYTES} bytes.")

    def encode(self) -> bytes:
        origins = ",".join(self.origins).encode()
        return TOKEN_TYPE + prefixed(self.issuer.encode(), 2) + prefixed(self.context, 1) + prefixed(origins, 2)

    @classmethod
    def decode(cls, data: bytes) -> Challenge:
        cursor = _after_type(data, "The token challenge")
        issuer, context, origins = cursor.prefixed(2), cursor.prefixed(1), cursor.prefixed(2).decode("latin-1")
        cursor.finish()
        return cls(issuer.decode("latin-1"), context, tuple(origins.split(",")) if origins else ())


def claim(nonce: bytes, challenge: Challenge, key: TokenKey) -> bytes:
    """A token is this, and then the issuer's signature of it."""
    return TOKEN_TYPE + nonce + hashlib.sha256(challenge.encode()).digest() + key.id


def read_token(token: bytes) -> tuple[bytes, bytes]:
    """Its nonce, and the id of its key."""
    cursor = _after_type(token, "The token")
    nonce, _, key_id, _ = map(cursor.take, (NONCE_BYTES, _DIGEST_BYTES, _DIGEST_BYTES, MODULUS_BYTES))
    cursor.finish()
    return nonce, key_id


def write_request(key: TokenKey, blinded: bytes) -> bytes:
    return TOKEN_TYPE + key.short_id.to_bytes(1) + blinded


def read_request(request: bytes) -> tuple[int, bytes]:
    """The short id of the key that it asks for, and what to sign."""
    cursor = _after_type(request, "The token request")
    short_id, blinded = cursor.number(1), cursor.take(MODULUS_BYTES)
    cursor.finish()
    return short_id, blinded


def _after_type(data: bytes, name: str) -> Cursor:
    cursor = Cursor(data, name)
    if cursor.take(len(TOKEN_TYPE)) != TOKEN_TYPE:
        raise MessageError(f"{name} is not of type 2, blind RSA.")
    return cursor
