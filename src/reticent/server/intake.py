"""Taking contributions. Those that arrive during one write to disk share the next, and none is acknowledged before."""

import asyncio
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import msgspec
from starlette.types import Receive, Scope, Send

from reticent.server.faults import Faults
from reticent.server.inbox import Inbox, Outcome, Upload
from reticent.server.limits import RateLimit, Refused, read_body
from reticent.server.replies import FOR_ANY_SITE, refusal
from reticent.wire.contribution import LATE, MAX_BYTES, UPLOAD_PATH, Message

MAX_WAITING = 10_000
_MAX_WAITING_BYTES = 64 << 20
_LARGEST_WRITE = 2000

_PATH = re.compile(UPLOAD_PATH.format(epoch="([0-9]{1,9})"))
_DECODER = msgspec.json.Decoder(Message)
_HEADERS = [(name.lower().encode(), value.encode()) for name, value in FOR_ANY_SITE.items()]
_STORED = {"type": "http.response.start", "status": 204, "headers": _HEADERS}, {"type": "http.response.body"}
_REFUSALS = {
    Outcome.LATE: (409, LATE, "That epoch has closed, and nothing was stored."),
    Outcome.EARLY: (404, "no_such_epoch", "That epoch has not begun."),
    Outcome.CONFLICT: (409, "conflict", "This id already has a later revision, or this revision with other contents."),
}


class Intake:
    """This is the one busy route, so it speaks ASGI directly."""

    def __init__(self, inbox: Inbox, limit: RateLimit, faults: Faults) -> None:
        self._inbox, self.limit, self._faults = inbox, limit, faults
        self.outcomes: Counter[str] = Counter()
        self._waiting: list[tuple[Upload, asyncio.Future[Outcome | None]]] = []
        self._waiting_bytes = 0
        self._writer: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "intake")

    @staticmethod
    def epoch_in(scope: Scope) -> int | None:
        """`None` for any request but an upload."""
        match = scope["type"] == "http" and scope["method"] == "POST" and _PATH.fullmatch(scope["path"])
        return int(match[1]) if match else None

    async def __call__(self, epoch: int, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self.limit.admit(scope["client"][0] if scope["client"] else "")
            await self._store(epoch, await read_body(scope, receive, MAX_BYTES))
        except Refused as refused:
            self.outcomes[refused.error] += 1
            await refusal(refused, FOR_ANY_SITE)(scope, receive, send)
            return
        self.outcomes["stored"] += 1
        await send(_STORED[0])
        await send(_STORED[1])

    async def _store(self, epoch: int, body: bytes) -> None:
        if len(self._waiting) >= MAX_WAITING or self._waiting_bytes > _MAX_WAITING_BYTES:
            raise Refused(503, "busy", "Too many uploads are waiting. Send the same again.", {"Retry-After": "5"})
        try:
            upload = Upload(epoch, _DECODER.decode(body))
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Refused(400, "invalid", f"This is not a contribution: {str(error)[:200]}.") from None
        outcome = asyncio.get_running_loop().create_future()
        self._waiting.append((upload, outcome))
        self._waiting_bytes += len(body)
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        try:
            result = await outcome
        finally:
            self._waiting_bytes -= len(body)
        if result is None:
            raise Refused(503, "unavailable", "It could not be stored. Send the same again.", {"Retry-After": "30"})
        if result is not Outcome.STORED:
            raise Refused(*_REFUSALS[result])

    async def _write_all(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_LARGEST_WRITE], self._waiting[_LARGEST_WRITE:]
            outcomes: list[Outcome] | list[None] = [None] * len(batch)
            with self._faults.watching("Storing uploads"):
                uploads = [upload for upload, _ in batch]
                outcomes = await asyncio.get_running_loop().run_in_executor(self._thread, self._inbox.store, uploads)
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                if not future.done():
                    future.set_result(outcome)
