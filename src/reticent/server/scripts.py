"""The browser client, from the server that it talks to."""

import gzip
import hashlib
from functools import cache

from starlette.requests import Request
from starlette.responses import Response

from reticent.browser.client import bundles, is_named_by_contents
from reticent.server.limits import Refused
from reticent.server.replies import cacheable

SCRIPT_PATH = "/web/{name}"

_KINDS = {"js": "text/javascript", "json": "application/json", "ts": "text/plain"}
_UNTIL_AN_UPGRADE_SHOWS, _FOR_EVER = 600, 365 * 86_400


async def script(request: Request) -> Response:
    if (name := request.path_params["name"]) not in bundles():
        raise Refused(404, "no_such_route", "The client has no such file.")
    is_packed = "gzip" in request.headers.get("accept-encoding", "")
    headers = {"Vary": "Accept-Encoding"} | ({"Content-Encoding": "gzip"} if is_packed else {})
    seconds = _FOR_EVER if is_named_by_contents(name) else _UNTIL_AN_UPGRADE_SHOWS
    return cacheable(request, *_prepared(name, is_packed), seconds, _KINDS[name.rpartition(".")[2]], headers)


@cache
def _prepared(name: str, is_packed: bool) -> tuple[bytes, str]:
    body = gzip.compress(bundles()[name], mtime=0) if is_packed else bundles()[name]
    return body, f'"{hashlib.sha256(body).hexdigest()[:32]}"'
