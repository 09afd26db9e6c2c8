"""The routes that anyone may use, and the application that holds them all."""

import logging
from collections.abc import Sequence
from importlib.metadata import version

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from reticent.data.options import CatalogOptions
from reticent.errors import DataError, OptionError, ReticentError
from reticent.server.admin import Admin
from reticent.server.faults import Faults, described
from reticent.server.intake import Intake
from reticent.server.limits import RateLimit, Refused
from reticent.server.metrics import Metrics
from reticent.server.openapi import description
from reticent.server.replies import FOR_ANY_SITE, NEVER_CACHED, cacheable, json_reply, refusal
from reticent.server.scripts import SCRIPT_PATH, script
from reticent.server.state import State
from reticent.server.statement import STATEMENT_PATH, statement
from reticent.wire.contribution import UPLOAD_PATH
from reticent.wire.publication import MODEL_PATH

log = logging.getLogger("reticent")

REFRESHING = "Reading the database"
"""The task whose failure makes a replica unhealthy. With any other failing, it can still serve the model."""

_LONGEST_CACHING = 60


class App:
    def __init__(
        self,
        state: State,
        faults: Faults,
        rate_limit: int,
        catalog_options: CatalogOptions,
        pages: Sequence[Route] = (),
    ) -> None:
        self._state, self._faults = state, faults
        self._intake = Intake(state.inbox, RateLimit(rate_limit), faults)
        self._admin = Admin(state, catalog_options, faults)
        index = {"model": MODEL_PATH, "statement": STATEMENT_PATH, "api": "/openapi.json", "dashboard": "/dashboard"}
        api = description(version("reticent"))
        routes = [
            *pages,
            Route(MODEL_PATH, self._model),
            Route(SCRIPT_PATH, script),
            Route(UPLOAD_PATH, _no_such_epoch, methods=["POST"]),
            Route(STATEMENT_PATH, lambda _: json_reply(statement(state.current, rate_limit))),
            Route("/", lambda _: json_reply(index)),
            Route("/openapi.json", lambda _: json_reply(api)),
            Route("/health", self._health),
            Route("/metrics", self._metrics),
            *self._admin.routes(),
        ]
        handlers = dict.fromkeys((Refused, HTTPException, ReticentError, OSError), _refuse)
        self._others = Starlette(routes=routes, exception_handlers=handlers)
        self._others.router.redirect_slashes = False  # a redirect would trust the Host header

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (epoch := self._intake.epoch_in(scope)) is not None:
            await self._intake(epoch, scope, receive, send)
        else:
            await self._others(scope, receive, send)

    async def _model(self, request: Request) -> Response:
        """The file is compressed within, so it has one encoding and one tag wherever it is cached."""
        current = self._state.current
        seconds = min(int(current.rules.schedule.shortest.total_seconds()) // 20, _LONGEST_CACHING)
        return cacheable(request, current.file, current.etag, seconds, "application/octet-stream")

    async def _health(self, _: Request) -> Response:
        if REFRESHING in self._faults.current:
            raise Refused(503, "unavailable", "The database cannot be read.")
        return json_reply({"status": "degraded" if self._faults.current else "ok"})

    def _metrics(self, request: Request) -> Response:
        status = self._admin.status(request) if "authorization" in request.headers else None
        text = Metrics(self._state.current, status, self._intake.outcomes).text()
        return Response(text, 200, NEVER_CACHED, CONTENT_TYPE_PLAIN_0_0_4)


async def _no_such_epoch(_: Request) -> Response:
    raise Refused(404, "no_such_epoch", "An epoch is named by its number.", FOR_ANY_SITE)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = Refused(error.status_code, "no_such_route", f"{error.detail}.", dict(error.headers or {}))
    elif isinstance(error, DataError | OptionError):
        error = Refused(400, "invalid", str(error))
    elif not isinstance(error, Refused):
        log.error("A request failed. %s", described(error))
        error = Refused(503, "unavailable", "The database or the disk is failing. The server's log says how.")
    return refusal(error)
