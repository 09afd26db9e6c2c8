"""Answers in JSON, files that any cache may hold, and the refusal that each error becomes."""

import logging

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from reticent.errors import DataError, MessageError, OptionError, ReticentError
from reticent.server.faults import described
from reticent.server.limits import Refused
from reticent.wire.contribution import Refusal

log = logging.getLogger("reticent")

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


def application(routes: list[Route]) -> Starlette:
    made = Starlette(
        routes=routes, exception_handlers=dict.fromkeys((Refused, HTTPException, ReticentError, OSError), _refuse)
    )
    made.router.redirect_slashes = False  # a redirect would trust the Host header
    return made


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = Refused(error.status_code, "no_such_route", f"{error.detail}.", dict(error.headers or {}))
    elif isinstance(error, DataError | OptionError | MessageError):
        error = Refused(400, "invalid", str(error))
    elif not isinstance(error, Refused):
        log.error("A request failed. %s", described(error))
        error = Refused(503, "unavailable", "The database or the disk is failing. The server's log says how.")
    return refusal(error)
