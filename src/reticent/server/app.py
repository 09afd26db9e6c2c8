"""The routes that anyone may use, and the application that holds them all."""

from collections.abc import Sequence
from importlib.metadata import version

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from reticent.server.admin import Admin
from reticent.server.faults import Faults
from reticent.server.gateway import ObliviousGateway
from reticent.server.intake import Intake
from reticent.server.issuing import Issuing
from reticent.server.limits import RateLimit, Refused
from reticent.server.metrics import Metrics
from reticent.server.openapi import description
from reticent.server.replies import FOR_ANY_SITE, NEVER_CACHED, application, cacheable, json_reply
from reticent.server.scripts import SCRIPT_PATH, script
from reticent.server.settings import Settings
from reticent.server.state import State
from reticent.server.statement import STATEMENT_PATH, statement
from reticent.wire.contribution import UPLOAD_PATH
from reticent.wire.epoch_settings import TOKEN_PATH
from reticent.wire.publication import MODEL_PATH
from reticent.wire.report import REPORT_PATH
from reticent.wire.tokens.directory import DIRECTORY_PATH
from reticent.wire.tokens.work import WORK_HEADER

REFRESHING = "Reading the database"
"""The task whose failure makes a replica unhealthy. With any other failing, it can still serve the model."""

_LONGEST_CACHING = 60
_PREFLIGHT_SECONDS = 86_400
_PREFLIGHT = {
    "Allow": "OPTIONS, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": str(_PREFLIGHT_SECONDS),
}


class App:
    def __init__(self, state: State, faults: Faults, settings: Settings, pages: Sequence[Route] = ()) -> None:
        self._state, self._faults, rate_limit = state, faults, settings.rate_limit
        self._intake = Intake(state, RateLimit(rate_limit), faults)
        self._admin = Admin(state, settings.catalog_options, faults)
        index = {"model": MODEL_PATH, "statement": STATEMENT_PATH, "api": "/openapi.json", "dashboard": "/dashboard"}
        api = description(version("reticent"))
        routes = [
            *pages,
            Route(MODEL_PATH, self._model),
            Route(SCRIPT_PATH, script),
            Route(UPLOAD_PATH, _no_such_epoch, methods=["POST"]),
            Route(REPORT_PATH, _no_such_epoch, methods=["POST"]),
            *ObliviousGateway(state, self._intake).routes(),
            Route(STATEMENT_PATH, lambda _: json_reply(statement(state.current, rate_limit))),
            Route("/", lambda _: json_reply(index)),
            Route("/openapi.json", lambda _: json_reply(api)),
            Route("/health", self._health),
            Route("/metrics", self._metrics),
            *self._admin.routes(),
        ]
        self._others = application(routes)
        issuing = application(Issuing(state, RateLimit(settings.token_limit)).routes())
        self._issuing = CORSMiddleware(issuing, ["*"], ["POST"], [WORK_HEADER], max_age=_PREFLIGHT_SECONDS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if route := self._intake.route(scope.get("method"), scope["path"]):
            await self._intake(route, scope, receive, send)
        elif scope["path"] in (TOKEN_PATH, DIRECTORY_PATH):
            await self._issuing(scope, receive, send)
        elif scope.get("method") == "OPTIONS" and self._intake.route("POST", scope["path"]):
            await Response(None, 204, FOR_ANY_SITE | _PREFLIGHT)(scope, receive, send)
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
