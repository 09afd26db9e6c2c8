"""Answers in JSON."""

import msgspec
from starlette.responses import Response

from reticent.server.limits import Refused
from reticent.wire.contribution import Refusal

NEVER_CACHED = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def json_reply(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(body), status, NEVER_CACHED | (headers or {}), "application/json")


def refusal(refused: Refused) -> Response:
    return json_reply(Refusal(refused.error, refused.message), refused.status, refused.headers)
