"""The gateway of oblivious HTTP. What comes out of it is answered as a request from nowhere."""

import asyncio

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from reticent.errors import MessageError, UnknownKeyError
from reticent.server.intake import Intake
from reticent.server.limits import SLOW_BODY_SECONDS, Refused, read_body
from reticent.server.replies import NEVER_CACHED, json_reply, refusal
from reticent.server.state import State
from reticent.wire import bhttp, ohttp
from reticent.wire.epoch_settings import OPEN_EPOCH_PATH, Gateway

_PADDED_TO = 1024  # so that the relay cannot tell one answer from another


class ObliviousGateway:
    def __init__(self, state: State, intake: Intake) -> None:
        self._state, self._intake = state, intake
        self._recent_keys: dict[int, bytes] = {}
        self._forgetting: dict[int, asyncio.TimerHandle] = {}

    def routes(self) -> list[Route]:
        return [
            Route(ohttp.GATEWAY_PATH, self._serve, methods=["GET", "POST"]),
            Route(OPEN_EPOCH_PATH, self._open_epoch),
        ]

    def _offered(self) -> Gateway:
        if (settings := self._state.current.settings) is None or settings.gateway is None:
            raise Refused(404, "no_gateway", "The open epoch has no relay, or does not take anything yet.")
        return settings.gateway

    async def _open_epoch(self, _: Request | None = None) -> Response:
        manifest = self._state.current.manifest
        return json_reply({"epoch": manifest.epoch.number, "version": manifest.version})

    async def _serve(self, request: Request) -> Response:
        settings = self._state.current.settings
        if request.method != "POST":
            return Response(
                ohttp.encode_keys([ohttp.KeyConfig.of(self._offered())]), 200, NEVER_CACHED, ohttp.KEYS_TYPE
            )
        if not self._keys():
            self._offered()
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != ohttp.REQUEST_TYPE:
            raise Refused(415, "invalid", f"The content type must be {ohttp.REQUEST_TYPE}.")
        if (
            settings is None or settings.tokens is None
        ):  # a relay speaks for everyone, so with tokens its address is let be
            self._intake.limit.admit(request.client.host if request.client else "")
        with self._intake.room.for_request(request.receive) as receive:
            sealed = await read_body(request.scope, receive, ohttp.MAX_BYTES, SLOW_BODY_SECONDS)
            try:
                inner, response_key = ohttp.decapsulate(self._keys(), sealed)
            except UnknownKeyError as error:
                raise Refused(422, "other_key", str(error)) from None
            reply = await self._answer(inner)
        fields = tuple((name, value) for name, value in reply.headers.items() if name != "content-length")
        answer = bhttp.Response(reply.status_code, fields, bytes(reply.body)).encode(_PADDED_TO)
        return Response(response_key.seal(answer), 200, NEVER_CACHED, ohttp.RESPONSE_TYPE)

    def _keys(self) -> dict[int, bytes]:
        """A key stays in memory for a while after its last use, so that an upload under way is told that it is late."""
        settings = self._state.current.settings
        if settings and settings.gateway and (key := self._state.keys.epoch_key(settings.epoch.number)):
            key_id = settings.gateway.key_id
            if key_id in self._forgetting:
                self._forgetting[key_id].cancel()
            self._recent_keys[key_id] = key.gateway_key
            self._forgetting[key_id] = asyncio.get_running_loop().call_later(
                SLOW_BODY_SECONDS, self._recent_keys.pop, key_id
            )
        return self._recent_keys

    async def _answer(self, inner: bytes) -> Response:
        """Only what a device may ask. Nothing is passed on, whatever host the request names."""
        try:
            request = bhttp.Request.decode(inner)
        except MessageError as error:
            return refusal(Refused(400, "invalid", str(error)))
        if any(name == "expect" and "100-continue" in value.lower() for name, value in request.headers):
            return refusal(Refused(417, "invalid", "An encapsulated request cannot expect 100-continue."))
        if (request.method, request.path) == ("GET", OPEN_EPOCH_PATH):
            return await self._open_epoch()
        if (route := self._intake.route(request.method, request.path)) is None:
            return refusal(Refused(404, "no_such_route", "The gateway takes only uploads."))

        async def body(limit: int, _: float) -> bytes:
            if len(request.body) > limit:
                raise Refused(413, "too_large", f"The body may have at most {limit:,} bytes.")
            return request.body

        authorization = next((value for name, value in request.headers if name.lower() == "authorization"), "")
        refused = await self._intake.take(route, authorization, body)
        return refusal(refused) if refused else Response(None, 204)
