"""How much one request may bring, and how often one address may upload."""

import asyncio
import time
from array import array
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv6Address
from itertools import takewhile
from typing import Self

from starlette.types import Message, Receive, Scope

BODY_SECONDS = 20
SLOW_BODY_SECONDS = 120
"""For a report, whose megabyte may come over a slow line."""
MAX_HELD_BYTES = 128 << 20
PATIENCE_SECONDS = 5
"""A body that has been arriving for longer gives way when there is no room."""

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
            message = f"One address may do this {self.per_minute:,} times a minute."
            raise Refused(429, "too_many", message, {"Retry-After": str(60 - int(second))})
        self._counts[counter] += 1


def _network(address: str) -> object:
    """One IPv6 subscriber has a whole /64."""
    if ":" in address:
        with suppress(ValueError):
            return (parsed := IPv6Address(address)).ipv4_mapped or int(parsed) >> 64
    return address


class Room:
    """Bounds the bodies that are held at once. What has arrived counts, so that idle senders cannot use it up."""

    def __init__(self) -> None:
        self.held = 0
        self.lodgers: dict[_Lodger, None] = {}
        """Oldest first."""

    def for_request(self, receive: Receive) -> _Lodger:
        return _Lodger(self, receive)

    def evict_slowest(self, *, for_bytes: bool = False) -> bool:
        """Or a few senders that never finish would keep everyone out. False if none has had its time."""
        latest = time.monotonic() - PATIENCE_SECONDS
        for lodger in takewhile(lambda each: each.began <= latest, self.lodgers):
            if lodger.waiting and not lodger.waiting.expired() and (lodger.held or not for_bytes):
                lodger.waiting.reschedule(0)
                lodger.leave()
                return True
        return False


class _Lodger:
    """Stands in for `receive` until its block ends."""

    def __init__(self, room: Room, receive: Receive) -> None:
        self._room, self._receive = room, receive
        self.held, self.began = 0, time.monotonic()
        self.waiting: asyncio.Timeout | None = None
        """Set while it waits for its sender."""

    def __enter__(self) -> Self:
        self._room.lodgers[self] = None
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    def leave(self) -> None:
        self.hold(-self.held)
        self._room.lodgers.pop(self, None)

    def hold(self, size: int) -> None:
        self.held, self._room.held = self.held + size, self._room.held + size

    async def __call__(self) -> Message:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self.waiting:
                    message = await self._receive()
        finally:
            self.waiting = None
        if self not in self._room.lodgers:
            raise busy()
        self.hold(len(message.get("body", b"")))
        while self._room.held > MAX_HELD_BYTES:
            if not self._room.evict_slowest(for_bytes=True):
                raise busy()
        return message


def busy() -> Refused:
    return Refused(
        503, "busy", "Too much is waiting. Send the same again.", {"Retry-After": "5", "Connection": "close"}
    )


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
