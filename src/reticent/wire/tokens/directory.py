"""Where an issuer takes requests, and under which keys (RFC 9578)."""

from dataclasses import dataclass

import msgspec
from msgspec import Struct

from reticent.errors import MessageError
from reticent.wire.tokens.headers import from_base64url, to_base64url
from reticent.wire.tokens.key import TokenKey
from reticent.wire.tokens.messages import TOKEN_TYPE

DIRECTORY_PATH = "/.well-known/private-token-issuer-directory"
DIRECTORY_TYPE = "application/private-token-issuer-directory"

_TYPE = int.from_bytes(TOKEN_TYPE)


class _Entry(Struct, rename="kebab", omit_defaults=True):
    token_type: int
    token_key: str
    not_before: int = 0


class _Listing(Struct, rename="kebab"):
    issuer_request_uri: str
    token_keys: list[_Entry]


@dataclass(frozen=True)
class Directory:
    request_uri: str
    """It may be relative to the directory's own address."""
    keys: tuple[TokenKey, ...]
    """The preferred one comes first."""

    def encode(self) -> bytes:
        entries = [_Entry(_TYPE, to_base64url(key.encode())) for key in self.keys]
        return msgspec.json.encode(_Listing(self.request_uri, entries))

    @classmethod
    def decode(cls, data: bytes, now: float) -> Directory:
        """Keys of other types, and those that are not yet in use, are left out."""
        try:
            listing = msgspec.json.decode(data, type=_Listing)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            raise MessageError("The issuer's directory is not JSON with issuer-request-uri and token-keys.") from None
        usable = [entry for entry in listing.token_keys if entry.token_type == _TYPE and entry.not_before <= now]
        if not usable:
            raise MessageError("The issuer's directory has no key of type 2 that is in use.")
        keys = tuple(TokenKey.decode(from_base64url(entry.token_key)) for entry in usable)
        return cls(listing.issuer_request_uri, keys)
