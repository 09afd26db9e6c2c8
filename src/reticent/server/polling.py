"""Read the operator's feeds again and again. Each replica does, and all add to the one shelf in the database."""

import asyncio
import hashlib
import logging
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import httpx

from reticent.data.feeds import read_feed
from reticent.data.notes import Notes
from reticent.data.stories import Story
from reticent.server import operations
from reticent.server.download import FeedAddress, download, new_client
from reticent.server.faults import Faults
from reticent.server.state import State

log = logging.getLogger("reticent")

_AT_ONCE = 8


@dataclass(repr=False)
class _Feed:
    address: FeedAddress
    name: str
    conditions: dict[bytes, bytes] = field(default_factory=dict)
    digest: bytes = b""
    """Of the last good body, for a server that sends it again unchanged."""


class Poller:
    def __init__(self, state: State, addresses: Sequence[FeedAddress], interval: timedelta, faults: Faults) -> None:
        self._state, self._interval, self._faults = state, interval.total_seconds(), faults
        self._feeds = [_Feed(address, f"feed {number} ({address})") for number, address in enumerate(addresses, 1)]
        self._polled = -math.inf
        self._unstored: dict[str, list[Story]] | None = None
        self.has_polled = threading.Event()

    def step(self) -> None:
        """If the database fails, storing is tried again, and the feeds are not asked any sooner."""
        if abs(self._state.clock() - self._polled) >= self._interval:
            self._polled = self._state.clock()
            self._unstored = (self._unstored or {}) | asyncio.run(self._poll_all())
        if self._unstored is not None:
            operations.shelve(self._state, self._unstored)
            self._unstored = None
            self.has_polled.set()

    async def _poll_all(self) -> dict[str, list[Story]]:
        changed: dict[str, list[Story]] = {}
        turns = asyncio.Semaphore(_AT_ONCE)

        async def poll(feed: _Feed) -> None:
            async with turns:
                with self._faults.watching(f"Reading {feed.name}"):
                    if (stories := await _news(client, feed)) is not None:
                        changed[feed.address.key] = stories

        async with new_client() as client:
            await asyncio.gather(*map(poll, self._feeds))
        return {key: changed[key] for feed in self._feeds if (key := feed.address.key) in changed}


async def _news(client: httpx.AsyncClient, feed: _Feed) -> list[Story] | None:
    """The feed's stories, if it has changed. Only a good feed is remembered, so a bad one stays a fault."""
    if not (fetched := await download(client, feed.address, feed.conditions)):
        return None
    stories = None
    if (digest := hashlib.sha256(fetched.body).digest()) != feed.digest:
        notes = Notes()
        stories = await asyncio.to_thread(read_feed, "The feed", fetched.body, notes, fetched.headers)
        if notes.all():
            notes.require_enough(len(stories), "")
        if not feed.digest:
            log.info("There are %d items in %s. %s", len(stories), feed.name, " ".join(notes.all()))
    feed.conditions, feed.digest = fetched.conditions, digest
    return stories
