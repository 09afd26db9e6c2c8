"""Fetch one feed, within limits of time and size."""

import asyncio
import hashlib
import re
from dataclasses import dataclass, field

import httpx

from reticent.data.feeds import MAX_FEED_BYTES
from reticent.errors import DataError, OptionError

SECONDS_ALLOWED = 30
_MAX_REDIRECTS = 5
_HEADERS = {
    "User-Agent": "reticent",
    "Accept": "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.5",
    "Accept-Encoding": "gzip",
}
_VALIDATORS = {b"etag": b"If-None-Match", b"last-modified": b"If-Modified-Since"}


@dataclass(frozen=True, repr=False)
class FeedAddress:
    url: httpx.URL

    @classmethod
    def of(cls, text: str) -> FeedAddress:
        try:
            url = httpx.URL(text.strip())
            if url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65_536:
                return cls(url)
        except httpx.InvalidURL, ValueError:
            pass
        raise OptionError("--feed must be an address such as https://example.org/feed. For a file, use --catalog.")

    @property
    def key(self) -> str:
        return hashlib.sha256(str(self.url).encode()).hexdigest()[:32]

    def __str__(self) -> str:
        """Without the password or the query, which may hold a token."""
        return str(self.url.copy_with(userinfo=b"", query=None, fragment=None))


@dataclass(frozen=True, repr=False)
class Download:
    body: bytes
    headers: dict[str, str]
    """What is needed to understand the body."""
    conditions: dict[bytes, bytes] = field(default_factory=dict)
    """The headers that ask for the feed only if it has changed since."""


def new_client() -> httpx.AsyncClient:
    return httpx.AsyncClient(headers=_HEADERS, timeout=None)


async def download(client: httpx.AsyncClient, address: FeedAddress, conditions: dict[bytes, bytes]) -> Download | None:
    """`None` if it has not changed."""
    try:
        async with asyncio.timeout(SECONDS_ALLOWED):
            return await _follow(client, address.url, conditions)
    except TimeoutError:
        raise DataError(f"The feed did not arrive within {SECONDS_ALLOWED:g} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DataError(f"The feed cannot be fetched: {str(error).rstrip('.') or type(error).__name__}.") from None


async def _follow(client: httpx.AsyncClient, named: httpx.URL, conditions: dict[bytes, bytes]) -> Download | None:
    url = named
    for _ in range(_MAX_REDIRECTS + 1):
        async with client.stream("GET", url, headers=conditions) as reply:
            if reply.status_code == httpx.codes.NOT_MODIFIED and conditions:
                return None
            if not reply.next_request:
                return await _read(reply)
            if not _is_same_site(url, target := reply.next_request.url):
                raise DataError(f"The feed redirects to {FeedAddress(target)}. If that is right, name it with --feed.")
            url = target.copy_with(userinfo=named.userinfo)
    raise DataError(f"The feed redirects more than {_MAX_REDIRECTS} times.")


def _is_same_site(url: httpx.URL, target: httpx.URL) -> bool:
    """Or a feed's owner could send this server to any address that it can reach."""
    is_same_service = (target.scheme, target.port) in ((url.scheme, url.port), ("https", None))
    return is_same_service and url.host.removeprefix("www.") == target.host.removeprefix("www.")


async def _read(reply: httpx.Response) -> Download:
    if reply.status_code != httpx.codes.OK:
        raise DataError(f"The feed's server answered with status {reply.status_code}.")
    # One part of another kind, or of several layers, could fill the memory before its size is known.
    if re.search(",|br|zstd", reply.headers.get("content-encoding", "").lower()):
        raise DataError("The feed is compressed in a way that was not asked for.")
    body = bytearray()
    async for part in reply.aiter_bytes():
        body += part
        if len(body) > MAX_FEED_BYTES:  # enough for it to be refused
            break
    headers = {"content-location": str(FeedAddress(reply.url))}
    if reply.charset_encoding:
        headers["content-type"] = f"application/xml; charset={reply.charset_encoding}"
    conditions = {_VALIDATORS[name.lower()]: value for name, value in reply.headers.raw if name.lower() in _VALIDATORS}
    return Download(bytes(body), headers, conditions)
