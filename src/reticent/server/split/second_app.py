"""The second server's routes. Devices never come here: their shares arrive, encrypted, by way of the first."""

from typing import Any, cast

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from reticent.errors import MessageError
from reticent.server.limits import Refused, Room, read_body
from reticent.server.replies import FOR_ANY_SITE, NEVER_CACHED, application, json_reply
from reticent.server.split.link import LINK_PATH, MAX_LINK_BYTES, Answer, Open, Secret, Total, Verify
from reticent.server.split.second import DeclinedError, Second
from reticent.server.statement import STATEMENT_PATH
from reticent.wire.epoch_settings import digest_of


def second_app(second: Second, secret: Secret) -> Starlette:
    room = Room()

    def answered(body: bytes) -> Response:
        try:
            message = secret.open(body, cast(Any, Open | Verify | Total))
        except MessageError as error:
            raise Refused(401, "unauthorised", str(error)) from None
        try:
            answer = Answer(msgspec.Raw(msgspec.msgpack.encode(second.answer(message))))
        except DeclinedError as error:
            answer = Answer(declined=error.declined)
        return Response(secret.seal(answer, body), 200, NEVER_CACHED, "application/octet-stream")

    async def link(request: Request) -> Response:
        with room.for_request(request.receive) as receive:
            return await run_in_threadpool(answered, await read_body(request.scope, receive, MAX_LINK_BYTES))

    def statement(_: Request) -> Response:
        """So that anyone can check the first server's word. When the total was given would tell of the load."""
        held = second.held()
        epoch = held and {"number": held.number, "settings": digest_of(held.settings).hex()}
        weakest = {"epsilon": second.weakest.epsilon, "delta": second.weakest.delta}
        body = {"statement": 1, "role": "second", "key": second.key, "weakest_guarantee": weakest, "epoch": epoch}
        return json_reply(body, headers=FOR_ANY_SITE)

    def health(_: Request) -> Response:
        second.held()
        return json_reply({"status": "ok"})

    return application(
        [Route(LINK_PATH, link, methods=["POST"]), Route(STATEMENT_PATH, statement), Route("/health", health)]
    )
