"""The two requests that a device makes. Neither carries a cookie, a credential or anything about the device."""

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
from reticent.wire.contribution import LATE, UPLOAD_PATH, Refusal
from reticent.wire.publication import MODEL_PATH

_TIMEOUT = 30
_MAX_REFUSAL_BYTES = 4096


class _Reply(NamedTuple):
    status: int
    etag: str | None
    body: bytes


@dataclass(frozen=True)
class Remote:
    url: str

    @classmethod
    def at(cls, url: str, *, allow_http: bool) -> "Remote":
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except (ValueError, AttributeError):
            is_valid = False
        if not is_valid or parts.username or parts.query or parts.fragment:
            raise OptionError("server must be an address such as https://example.org, with no password or query.")
        if parts.scheme == "http" and not (allow_http or _is_loopback(parts.hostname or "")):
            raise OptionError(
                "Over plain HTTP anyone on the way can read a contribution. Use https, or allow_http=True."
            )
        return cls(url.rstrip("/"))

    def fetch(self, etag: str | None, *, uncached: bool = False) -> tuple[str | None, bytes] | None:
        """The published file and its tag, or `None` if it is still the one tagged `etag`."""
        headers = ({"If-None-Match": etag} if etag else {}) | ({"Cache-Control": "no-cache"} if uncached else {})
        reply = self._request(MODEL_PATH, headers, None)
        if reply.status == HTTPStatus.OK:
            return reply.etag, reply.body
        if reply.status == HTTPStatus.NOT_MODIFIED and etag:
            return None
        raise _refused(reply)

    def send(self, epoch: int, body: bytes) -> bool:
        """True once it is stored. False if the epoch has closed, and so this request changed nothing."""
        reply = self._request(UPLOAD_PATH.format(epoch=epoch), {"Content-Type": "application/json"}, body)
        if reply.status == HTTPStatus.NO_CONTENT:
            return True
        if reply.status == HTTPStatus.CONFLICT and _refusal(reply).error == LATE:
            return False
        raise _refused(reply)

    def _request(self, path: str, headers: dict[str, str], body: bytes | None) -> _Reply:
        request = Request(self.url + path, body, headers | {"User-Agent": "reticent"})
        try:
            try:
                response = _opener(_is_loopback(urlsplit(self.url).hostname or "")).open(request, timeout=_TIMEOUT)
            except HTTPError as error:
                response = error
            with response:
                limit = MAX_BYTES if response.status == HTTPStatus.OK and body is None else _MAX_REFUSAL_BYTES
                return _Reply(response.status, response.headers["ETag"], response.read(limit))
        except (OSError, HTTPException, ValueError) as error:
            raise ServerError(f"Cannot reach {self.url}: {getattr(error, 'reason', error)}.") from error


@cache
def _opener(is_direct: bool) -> OpenerDirector:
    """Plain HTTP is allowed to loopback because it stays on this machine, which through a proxy it would not."""
    return build_opener(ProxyHandler({} if is_direct else None))


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _refusal(reply: _Reply) -> Refusal:
    try:
        return msgspec.json.decode(reply.body, type=Refusal)
    except (msgspec.DecodeError, UnicodeError):
        return Refusal("", "")


def _refused(reply: _Reply) -> ServerError:
    return ServerError(f"The server answered with status {reply.status}. {printable(_refusal(reply).message)}".strip())
