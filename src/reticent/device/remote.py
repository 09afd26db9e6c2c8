"""How a device makes a request. Unless the caller adds one, it has no cookie, and nothing about the device."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import OpenerDirector, ProxyHandler, Request, build_opener

import msgspec

from reticent.errors import OptionError, ServerError
from reticent.models.file import MAX_BYTES
from reticent.progress import printable
from reticent.wire.contribution import Refusal
from reticent.wire.publication import MODEL_PATH

_TIMEOUT, _UPLOAD_TIMEOUT = 30, 120
_MAX_ANSWER_BYTES = 8192


class Reply(NamedTuple):
    status: int
    etag: str | None
    body: bytes


@dataclass(frozen=True)
class Remote:
    url: str

    @classmethod
    def at(cls, url: str, *, allow_http: bool, name: str = "server") -> Remote:
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError, AttributeError:
            is_valid = False
        if not is_valid or parts.username or parts.query or parts.fragment:
            raise OptionError(f"{name} must be an address such as https://example.org, with no password or query.")
        if parts.scheme == "http" and not (allow_http or _is_loopback(parts.hostname or "")):
            raise OptionError(
                "Over plain HTTP anyone on the way can read a contribution. Use https, or allow_http=True."
            )
        return cls(url.rstrip("/"))

    def fetch(self, etag: str | None, *, uncached: bool = False) -> tuple[str | None, bytes] | None:
        """The published file and its tag, or `None` if it is still the one tagged `etag`."""
        headers = ({"If-None-Match": etag} if etag else {}) | ({"Cache-Control": "no-cache"} if uncached else {})
        reply = exchange(self.url + MODEL_PATH, headers, None)
        if reply.status == HTTPStatus.OK:
            return reply.etag, reply.body
        if reply.status == HTTPStatus.NOT_MODIFIED and etag:
            return None
        raise refused(reply)

    @property
    def is_local(self) -> bool:
        return _is_loopback(urlsplit(self.url).hostname or "")


def exchange(url: str, headers: dict[str, str], body: bytes | None) -> Reply:
    request = Request(url, body, {"User-Agent": "reticent"})
    for name, value in headers.items():  # a token or a login must not follow a redirect
        (request.add_header if body is None else request.add_unredirected_header)(name, value)
    try:
        try:
            response = _opener(Remote(url).is_local).open(
                request, timeout=_TIMEOUT if body is None else _UPLOAD_TIMEOUT
            )
        except HTTPError as error:
            response = error
        with response:
            limit = MAX_BYTES if response.status == HTTPStatus.OK and body is None else _MAX_ANSWER_BYTES
            return Reply(response.status, response.headers["ETag"], response.read(limit))
    except (OSError, HTTPException, ValueError) as error:
        origin = urlsplit(url)._replace(path="", query="").geturl()
        cause = "a header is not valid" if isinstance(error, ValueError) else getattr(error, "reason", error)
        raise ServerError(f"Cannot reach {origin}: {cause}.") from None


@cache
def _opener(is_direct: bool) -> OpenerDirector:
    """Plain HTTP is allowed to loopback because it stays on this machine, which through a proxy it would not."""
    return build_opener(ProxyHandler({} if is_direct else None))


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def refusal_in(reply: Reply) -> Refusal:
    try:
        return msgspec.json.decode(reply.body, type=Refusal)
    except msgspec.DecodeError, UnicodeError:
        return Refusal("", "")


def refused(reply: Reply) -> ServerError:
    return ServerError(
        f"The server answered with status {reply.status}. {printable(refusal_in(reply).message)}".strip()
    )
