"""How much one request may bring, and how often one address may upload."""

import asyncio
import time
from array import array
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv6Address

from starlette.types import Receive, Scope

BODY_SECONDS = 20

_COUNTERS = 1 << 18
_LOOPBACK = ("127.0.0.1", "::1")


class Refused(Exception):  # noqa: N818 (an answer, not a fault)
    def __init__(self, status: int, error: str, message: str, headers: dict[str, str] | None = None) -> None:
        self.status, self.error, self.message, self.headers = status, error, message, headers or {}


class RateLimit:
    """Counts by the minute, in a table of fixed size under Python's keyed hash, so that no address is kept."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute, self._clock = per_minute, clock
        self._minute, self._counts = -1.0, array("I")

    def admit(self, address: str) -> None:
        """A request from this machine that names no other comes from a tool, or a proxy that speaks for everyone."""
        if not self.per_minute or address in _LOOPBACK:
            return
        minute, second = divmod(self._clock(), 60)
        if minute != self._minute:
            self._minute, self._counts = minute, array("I", bytes(4 * _COUNTERS))
        counter = hash(f"{minute} {_network(address)}") % _COUNTERS
        if self._counts[counter] >= self.per_minute:
            message = f"One address may upload {self.per_minute:,} times a minute."
            raise Refused(429, "too_many", message, {"Retry-After": str(60 - int(second))})
        self._counts[counter] += 1


def _network(address: str) -> object:
    """One IPv6 subscriber has a whole /64."""
    if ":" in address:
        with suppress(ValueError):
            return (parsed := IPv6Address(address)).ipv4_mapped or int(parsed) >> 64
    return address


async def read_body(scope: Scope, receive: Receive, limit: int, seconds: float = BODY_SECONDS) -> bytes:
    """A declared length is refused before any of the body is read."""
    for name, value in scope["headers"]:
        if name == b"content-length" and int(value) > limit:
            raise _too_large(limit)
    parts, size, more = [], 0, True
    try:
        async with asyncio.timeout(seconds):
            while more:
                message = await receive()
                if message["type"] != "http.request":
                    raise Refused(400, "incomplete", "The connection closed before the body ended.")
                parts.append(message["body"])
                if (size := size + len(message["body"])) > limit:
                    raise _too_large(limit)
                more = message.get("more_body", False)
    except TimeoutError:
        raise Refused(408, "too_slow", f"The body must arrive within {seconds:g} s.", {"Connection": "close"}) from None
    return b"".join(parts)


def _too_large(limit: int) -> Refused:
    return Refused(413, "too_large", f"The body may have at most {limit:,} bytes.", {"Connection": "close"})
