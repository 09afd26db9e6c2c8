"""`reticent relay`: it sees who sends and not what, and tells the gateway nothing but the encrypted body."""

import asyncio
import logging
from contextlib import aclosing, suppress

import httpx
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from reticent.device.remote import Remote
from reticent.errors import OptionError, ServerError
from reticent.server.faults import Faults
from reticent.server.limits import SLOW_BODY_SECONDS, RateLimit, Refused, Room, busy, read_body
from reticent.server.listening import http_server, listen, url_of
from reticent.server.replies import NEVER_CACHED, json_reply, refusal
from reticent.server.settings import Settings
from reticent.wire.ohttp import GATEWAY_PATH, MAX_BYTES, REQUEST_TYPE

log = logging.getLogger("reticent")

CLIENT_SECONDS = SLOW_BODY_SECONDS
GATEWAY_SECONDS = 30
MAX_REQUESTS = 2000
MAX_FORWARDS = 32

_IDLE_SECONDS = 2  # less than servers wait, so that no request meets a connection that is closing
_CHUNK_BYTES = 1 << 16
_TO_GATEWAY = {"Content-Type": REQUEST_TYPE, "Accept-Encoding": "identity"}
_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "Retry-After"}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Max-Age": "86400",
}


def relay(gateway: httpx.URL, settings: Settings) -> None:
    """Until interrupted."""
    server = http_server(Relay(gateway, RateLimit(settings.rate_limit)), settings.proxies)
    with listen(settings.host, settings.port) as listener:
        log.info("Relaying to %s", gateway.copy_with(userinfo=b""))
        log.info("Serving on %s", url_of(listener))
        server.run([listener])


def gateway_at(text: str, *, allow_http: bool) -> httpx.URL:
    """A relay keeps the rules that a device keeps for a server's address."""
    try:
        Remote.at(text := text.strip(), allow_http=True)
        url = httpx.URL(text)
    except ValueError, httpx.InvalidURL:
        raise OptionError("--to must be an address such as https://example.org, with no password or query.") from None
    try:
        Remote.at(text, allow_http=allow_http)
    except OptionError:
        raise OptionError(
            "Over plain HTTP anyone on the way can replay a request, or match it to its sender. "
            "Give --to an https address, or add --allow-http."
        ) from None
    return url.copy_with(path=GATEWAY_PATH) if url.path == "/" else url


class Relay:
    def __init__(self, gateway: httpx.URL, limit: RateLimit) -> None:
        self._gateway, self._limit, self._faults = gateway, limit, Faults()
        # Not a client, which would add headers and keep cookies. This neither retries nor follows a redirect.
        self._transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS))
        self._forwards = asyncio.Semaphore(MAX_FORWARDS)
        self._room = Room()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._room.for_request(receive) as lodger:
            try:
                reply = await self._answer(scope, lodger)
            except Refused as refused:
                reply = refusal(refused)
            lodger.hold(len(reply.body))
            await _deliver(reply, send)

    async def _answer(self, scope: Scope, receive: Receive) -> Response:
        """Any path will do, so that a proxy in front need not rewrite it."""
        if scope["method"] in ("GET", "HEAD") and scope["path"] == "/health":
            return json_reply({"status": "degraded" if self._faults.current else "ok"})
        if scope["method"] == "OPTIONS":
            return Response(None, 204, _PREFLIGHT)
        if scope["method"] != "POST":
            raise Refused(405, "no_such_route", "A relay takes only POST.", {"Allow": "OPTIONS, POST"})
        if Headers(scope=scope).get("content-type", "").partition(";")[0].strip().lower() != REQUEST_TYPE:
            raise Refused(415, "invalid", f"The content type must be {REQUEST_TYPE}.")
        self._limit.admit(scope["client"][0] if scope["client"] else "")
        if len(self._room.lodgers) > MAX_REQUESTS and not self._room.evict_slowest():
            raise busy()
        if not (body := await read_body(scope, receive, MAX_BYTES, CLIENT_SECONDS)):
            raise Refused(400, "invalid", "The body is empty.")
        return await self._forward(body)

    async def _forward(self, body: bytes) -> Response:
        status = 502
        with self._faults.watching("Reaching the gateway"):
            try:
                async with asyncio.timeout(GATEWAY_SECONDS), self._forwards:
                    return await self._exchange(body)
            except TimeoutError:
                status = 504
                raise ServerError(f"It did not answer within {GATEWAY_SECONDS:g} s.") from None
            except httpx.ConnectError as error:
                raise ServerError(f"{str(error).rstrip('.')}.") from None
            except httpx.HTTPError as error:  # its text could quote what the gateway sent
                raise ServerError(f"The exchange broke off with a {type(error).__name__}.") from None
        raise Refused(status, "no_gateway", "The gateway gave no usable answer. It may have taken the request.")

    async def _exchange(self, body: bytes) -> Response:
        request = httpx.Request("POST", self._gateway, headers=_TO_GATEWAY, content=body)
        async with aclosing(await self._transport.handle_async_request(request)) as reply:
            reply.headers.encoding = "latin-1"
            if reply.headers.get("content-encoding", "identity") != "identity" or not 200 <= reply.status_code < 600:
                raise ServerError("Its answer is compressed, or has a status that HTTP lacks.")
            content = bytearray()
            async for part in reply.aiter_raw():
                content += part
                if len(content) > MAX_BYTES:
                    raise ServerError(f"Its answer has more than {MAX_BYTES:,} bytes.")
        kind = {"Content-Type": reply.headers["content-type"]} if "content-type" in reply.headers else {}
        return Response(bytes(content), reply.status_code, NEVER_CACHED | kind)


async def _deliver(reply: Response, send: Send) -> None:
    """In pieces, so that what a slow reader has not taken still counts as held."""
    reply.headers.update(_ANY_ORIGIN)
    with suppress(TimeoutError):
        async with asyncio.timeout(CLIENT_SECONDS):
            await send({"type": "http.response.start", "status": reply.status_code, "headers": reply.raw_headers})
            for start in range(0, len(reply.body), _CHUNK_BYTES):
                piece = reply.body[start : start + _CHUNK_BYTES]
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body"})
