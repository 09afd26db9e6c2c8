"""Answers in JSON, and files that any cache may hold."""

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from reticent.server.limits import Refused
from reticent.wire.contribution import Refusal

NEVER_CACHED = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
FOR_ANY_SITE = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}
"""For the routes that devices use. They take no credentials, so no origin gains anything by being let in."""


def cacheable(
    request: Request, body: bytes, etag: str, seconds: int, kind: str, headers: dict[str, str] | None = None
) -> Response:
    headers = FOR_ANY_SITE | {"ETag": etag, "X-Content-Type-Options": "nosniff"} | (headers or {})
    headers["Cache-Control"] = f"public, max-age={seconds}, stale-if-error=86400"
    held = [tag.strip().removeprefix("W/") for tag in request.headers.get("if-none-match", "").split(",")]
    return Response(None, 304, headers) if etag in held or "*" in held else Response(body, 200, headers, kind)


def json_reply(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(body), status, NEVER_CACHED | (headers or {}), "application/json")


def refusal(refused: Refused, headers: dict[str, str] | None = None) -> Response:
    return json_reply(Refusal(refused.error, refused.message), refused.status, refused.headers | (headers or {}))
