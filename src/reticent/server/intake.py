"""Taking contributions. Those that arrive during one write to disk share the next, and none is acknowledged before."""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import msgspec
from starlette.types import Receive, Scope, Send

from reticent.errors import MessageError
from reticent.server.faults import Faults
from reticent.server.inbox import Outcome, Upload
from reticent.server.limits import BODY_SECONDS, SLOW_BODY_SECONDS, RateLimit, Refused, Room, read_body
from reticent.server.replies import FOR_ANY_SITE, refusal
from reticent.server.state import State
from reticent.wire.contribution import LATE, MAX_BYTES, UPLOAD_PATH, Message
from reticent.wire.epoch_settings import CHALLENGE, Tokens
from reticent.wire.report import MAX_REPORT_BYTES, REPORT_PATH
from reticent.wire.tokens import headers, origin

MAX_WAITING = 10_000
_LARGEST_WRITE = 2000

_PATH = re.compile("|".join(path.format(epoch="([0-9]{1,9})") for path in (UPLOAD_PATH, REPORT_PATH)))
_DECODER = msgspec.json.Decoder(Message)
_HEADERS = [(name.lower().encode(), value.encode()) for name, value in FOR_ANY_SITE.items()]
_STORED = {"type": "http.response.start", "status": 204, "headers": _HEADERS}, {"type": "http.response.body"}
_BUSY = (503, "busy", "Too many uploads are waiting. Send the same again.", {"Retry-After": "5"})
_REFUSALS: dict[Outcome, tuple[int, str, str, dict[str, str]]] = {
    Outcome.LATE: (409, LATE, "That epoch has closed, and nothing was stored.", {}),
    Outcome.EARLY: (404, "no_such_epoch", "That epoch has not begun.", {}),
    Outcome.CONFLICT: (409, "conflict", "This id has a later revision, or this revision with other contents.", {}),
    Outcome.OTHER_CHANNEL: (409, "other_channel", "That epoch does not take contributions in this form.", {}),
    Outcome.SPENT: (403, "spent", "That token has been spent on another contribution.", {}),
    Outcome.NOT_NOW: _BUSY,
}

Body = Callable[[int, float], Awaitable[bytes]]
"""From a limit on its size and on its time."""


class UploadRoute(NamedTuple):
    epoch: int
    is_report: bool


class Intake:
    """This is the one busy route, so it speaks ASGI directly."""

    def __init__(self, state: State, limit: RateLimit, faults: Faults) -> None:
        self._state, self.limit, self._faults = state, limit, faults
        self.outcomes: Counter[str] = Counter()
        self.room = Room()
        self._waiting: list[tuple[Upload, asyncio.Future[Outcome | None]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "intake")

    @staticmethod
    def route(method: str | None, path: str) -> UploadRoute | None:
        """`None` for any request but an upload."""
        match = method == "POST" and _PATH.fullmatch(path)
        return UploadRoute(int(match[1] or match[2]), bool(match[2])) if match else None

    async def __call__(self, route: UploadRoute, scope: Scope, receive: Receive, send: Send) -> None:
        authorization = next((value for name, value in scope["headers"] if name == b"authorization"), b"")
        with self.room.for_request(receive) as receive_if_room:
            body, address = partial(read_body, scope, receive_if_room), scope["client"][0] if scope["client"] else ""
            refused = await self.take(route, authorization.decode("latin-1"), body, address)
        if refused:
            await refusal(refused, FOR_ANY_SITE)(scope, receive, send)
        else:
            await send(_STORED[0])
            await send(_STORED[1])

    async def take(
        self, route: UploadRoute, authorization: str, body: Body, address: str | None = None
    ) -> Refused | None:
        """`None` once it is on disk."""
        try:
            if address is not None:
                self.limit.admit(address)
            await self._store(await self._read(route, authorization, body))
        except Refused as refused:
            self.outcomes[refused.error] += 1
            return refused
        self.outcomes["stored"] += 1
        return None

    async def _read(self, route: UploadRoute, authorization: str, body: Body) -> Upload:
        """This replica may be a moment behind, so it is the inbox that says which epoch is open."""
        current = self._state.current
        is_known = route.epoch == current.manifest.epoch.number
        tokens = current.settings.tokens if is_known and current.settings else None
        try:
            if not route.is_report:
                message = _DECODER.decode(await body(MAX_BYTES, BODY_SECONDS))
                return Upload(route.epoch, message, _spent(authorization, tokens))
            report = await body(MAX_REPORT_BYTES, SLOW_BODY_SECONDS)
            known = current.reports.decode(report) if is_known and current.reports else None
            return Upload(route.epoch, known, _spent(authorization, tokens))
        except MessageError as error:
            raise Refused(400, "invalid", str(error)) from None
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Refused(400, "invalid", f"This is not a contribution: {str(error)[:200]}.") from None

    async def _store(self, upload: Upload) -> None:
        if len(self._waiting) >= MAX_WAITING:
            raise Refused(*_BUSY)
        outcome = asyncio.get_running_loop().create_future()
        self._waiting.append((upload, outcome))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        if (result := await outcome) is None:
            raise Refused(503, "unavailable", "It could not be stored. Send the same again.", {"Retry-After": "30"})
        if result is not Outcome.STORED:
            raise Refused(*_REFUSALS[result])

    async def _write_all(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting[:_LARGEST_WRITE], self._waiting[_LARGEST_WRITE:]
            outcomes: list[Outcome] | list[None] = [None] * len(batch)
            with self._faults.watching("Storing uploads"):
                uploads = [upload for upload, _ in batch]
                outcomes = await loop.run_in_executor(self._thread, self._state.inbox.store, uploads)
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                if not future.done():
                    future.set_result(outcome)


def _spent(authorization: str, tokens: Tokens | None) -> bytes | None:
    """The token's nonce."""
    if tokens is None:
        return None
    try:
        return origin.verify(headers.read_authorization(authorization), CHALLENGE, tokens.token_key)
    except MessageError as error:
        challenge = headers.write_www_authenticate(headers.Offer(CHALLENGE, tokens.token_key))
        raise Refused(401, "token", str(error), {"WWW-Authenticate": challenge}) from None
