"""The PrivateToken scheme of HTTP authentication (RFC 9577)."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from reticent.errors import MessageError
from reticent.wire.tokens.key import TokenKey
from reticent.wire.tokens.messages import Challenge

_SCHEME = "PrivateToken"
_BETWEEN_COMMAS = re.compile(r'(?s)(?:[^,"]++|"(?:[^"\\]|\\.)*+"?)++')
_ELEMENT = re.compile(r"(?s)(?:(?P<scheme>[^\s=]++)(?:\s++(?!=)|$))?(?P<name>[^\s=]*+)\s*+=?\s*+(?P<value>.*)")
_BASE64URL = re.compile(r"[A-Za-z0-9_-]*")
_SECONDS = re.compile(r"[0-9]{1,15}")


class Offer(NamedTuple):
    """One challenge of a WWW-Authenticate header."""

    challenge: Challenge
    key: TokenKey
    max_age: int | None = None


def write_www_authenticate(offer: Offer) -> str:
    challenge, key = to_base64url(offer.challenge.encode()), to_base64url(offer.key.encode())
    age = "" if offer.max_age is None else f', max-age="{offer.max_age}"'
    return f'{_SCHEME} challenge="{challenge}", token-key="{key}"{age}'


def read_www_authenticate(header: str) -> list[Offer]:
    """Other schemes, other types of token and malformed challenges are passed over, as the standard asks."""
    offers = []
    for given in _parameters(header):
        with suppress(MessageError):
            challenge = Challenge.decode(from_base64url(given.get("challenge", "")))
            key, age = TokenKey.decode(from_base64url(given.get("token-key", ""))), given.get("max-age", "")
            offers.append(Offer(challenge, key, int(age) if _SECONDS.fullmatch(age) else None))
    return offers


def write_authorization(token: bytes) -> str:
    return f'{_SCHEME} token="{to_base64url(token)}"'


def read_authorization(header: str) -> bytes:
    match [given.get("token") for given in _parameters(header)]:
        case [str(token)]:
            return from_base64url(token)
    raise MessageError(f'The Authorization header must have the form {_SCHEME} token="...".')


def to_base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode()


def from_base64url(text: str) -> bytes:
    """The padding may be missing."""
    digits = text.rstrip("=")
    if not _BASE64URL.fullmatch(digits) or len(digits) % 4 == 1:
        raise MessageError("A token, a challenge or a key is not written in base64url.")
    return base64.urlsafe_b64decode(digits + "=" * (-len(digits) % 4))


def _parameters(header: str) -> Iterator[dict[str, str]]:
    """Of each use of our scheme. A comma parts one scheme from the next, and also one parameter from the next."""
    uses: list[tuple[str, dict[str, str]]] = [("", {})]
    for text in _BETWEEN_COMMAS.findall(header):
        element = _ELEMENT.fullmatch(text.strip())
        assert element
        if element["scheme"]:
            uses.append((element["scheme"], {}))
        uses[-1][1][element["name"].lower()] = element["value"].strip('"')
    return (given for scheme, given in uses if scheme.lower() == _SCHEME.lower())
