"""The routes behind the operator's token."""

import base64
import secrets
from collections.abc import Iterable

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from reticent.data.options import CatalogOptions
from reticent.server import catalogs, operations
from reticent.server.dashboard import dashboard
from reticent.server.faults import Faults
from reticent.server.limits import Refused, read_body
from reticent.server.openapi import Republished, Rollback
from reticent.server.replies import json_reply
from reticent.server.state import State
from reticent.server.status import Status, status

_UPLOAD_SECONDS = 600


class Admin:
    def __init__(self, state: State, catalog_options: CatalogOptions, faults: Faults) -> None:
        self._state, self._catalog_options, self._faults = state, catalog_options, faults

    def routes(self) -> list[Route]:
        return [
            Route("/dashboard", self._dashboard),
            Route("/v1/admin/status", lambda request: json_reply(self.status(request))),
            Route("/v1/admin/catalog", self._catalog, methods=["PUT"]),
            Route("/v1/admin/rollback", self._rollback, methods=["POST"]),
            Route("/v1/admin/drop", self._drop, methods=["POST"]),
            Route("/v1/admin/keys", self._rotate, methods=["POST"]),
        ]

    def status(self, request: Request) -> Status:
        self._require_token(request)
        return status(self._state, self._faults.current)

    def _dashboard(self, request: Request) -> Response:
        return dashboard(self.status(request))

    async def _catalog(self, request: Request) -> Response:
        self._require_token(request)
        body = await read_body(request.scope, request.receive, catalogs.MAX_UPLOAD_BYTES, _UPLOAD_SECONDS)
        is_json = request.headers.get("content-type", "").partition(";")[0].strip().lower() == "application/json"
        catalog = await run_in_threadpool(catalogs.uploaded, body, self._catalog_options, is_json=is_json)
        confirmed = request.query_params.get("confirm", "").lower() == "true"
        await run_in_threadpool(operations.set_catalog, self._state, catalog, confirmed=confirmed)
        return self._republished([*catalog.notes, *self._state.current.notices])

    async def _rollback(self, request: Request) -> Response:
        self._require_token(request)
        try:
            wanted = msgspec.json.decode(await read_body(request.scope, request.receive, 1024) or b"{}", type=Rollback)
        except msgspec.DecodeError, UnicodeError:
            raise Refused(400, "invalid", 'The body must be empty, or such as {"release": 3}.') from None
        await run_in_threadpool(operations.roll_back, self._state, wanted.release)
        return self._republished()

    def _drop(self, request: Request) -> Response:
        self._require_token(request)
        operations.drop_epochs(self._state)
        return self._republished()

    def _rotate(self, request: Request) -> Response:
        self._require_token(request)
        operations.rotate_key(self._state)
        return self._republished()

    def _republished(self, notes: Iterable[str] = ()) -> Response:
        manifest = self._state.current.manifest
        return json_reply(Republished(manifest.version, manifest.signers[-1].key, list(notes)))

    def _require_token(self, request: Request) -> None:
        """A browser repeats a Basic password for any site that asks it to, so that will do only for reading."""
        scheme, _, given = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
        is_reading = request.method in ("GET", "HEAD")
        if scheme.lower() == b"basic" and is_reading:
            given = _password(given)
        elif scheme.lower() != b"bearer":
            given = b""
        if not given.strip() or not secrets.compare_digest(given.strip(), self._state.keys.token()):
            challenge = {"WWW-Authenticate": 'Basic realm="Reticent"' if is_reading else "Bearer"}
            raise Refused(401, "unauthorised", "This needs the token from the server's folder of keys.", challenge)


def _password(credentials: bytes) -> bytes:
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""
