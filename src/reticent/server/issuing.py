"""Handing out Privacy Pass tokens. The server signs blindly, and so does not know a token when it is spent."""

import secrets
from http import HTTPStatus

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from reticent.errors import MessageError
from reticent.server.arrangement import issuer_of
from reticent.server.claims import claim
from reticent.server.limits import RateLimit, Refused, read_body
from reticent.server.replies import NEVER_CACHED
from reticent.server.state import State
from reticent.wire.epoch_settings import TOKEN_PATH, Tokens
from reticent.wire.tokens import work
from reticent.wire.tokens.directory import DIRECTORY_PATH, DIRECTORY_TYPE, Directory
from reticent.wire.tokens.issuer import IssuerKey
from reticent.wire.tokens.messages import REQUEST_BYTES, RESPONSE_TYPE

READER_HEADER = "Reticent-Reader"


class Issuing:
    def __init__(self, state: State, limit: RateLimit) -> None:
        self._state, self._limit = state, limit
        self._issuer: tuple[int, IssuerKey] | None = None

    def routes(self) -> list[Route]:
        return [Route(DIRECTORY_PATH, self._directory), Route(TOKEN_PATH, self._issue, methods=["POST"])]

    def _offered(self) -> tuple[int, Tokens]:
        if (settings := self._state.current.settings) is None or settings.tokens is None:
            raise Refused(404, "no_tokens", "The open epoch takes no tokens, or does not take anything yet.")
        return settings.epoch.number, settings.tokens

    async def _directory(self, _: Request) -> Response:
        listed = Directory(TOKEN_PATH, (self._offered()[1].token_key,))
        return Response(listed.encode(), 200, NEVER_CACHED, DIRECTORY_TYPE)

    async def _issue(self, request: Request) -> Response:
        (epoch, tokens), reader = self._offered(), self._vouched_for(request)
        if reader is None:
            if tokens.work_bits is None:
                raise Refused(403, "login", "Tokens come only through the site's login.")
            self._limit.admit(request.client.host if request.client else "")
        try:
            body = await read_body(request.scope, request.receive, REQUEST_BYTES)
        except Refused as refused:
            if refused.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
                refused.status = HTTPStatus.UNPROCESSABLE_CONTENT  # what RFC 9578 asks for any wrong size
            raise
        if reader is None and not work.check(body, tokens.work_bits or 0, request.headers.get(work.WORK_HEADER, "")):
            raise Refused(403, "work", f"A token costs {tokens.work_bits} bits of work, given as {work.WORK_HEADER}.")
        return Response(await run_in_threadpool(self._sign, epoch, body, reader), 200, NEVER_CACHED, RESPONSE_TYPE)

    def _vouched_for(self, request: Request) -> str | None:
        """The site's own name for the reader, if the request comes from its login."""
        if (reader := request.headers.get(READER_HEADER)) is None:
            return None
        given = request.headers.get("authorization", "").encode("latin-1")
        if not reader or not (voucher := self._state.keys.voucher()):
            raise Refused(403, "login", "The site has named no reader.")
        if not secrets.compare_digest(given, b"Bearer " + voucher):
            raise Refused(403, "login", "To vouch for a reader takes the voucher from the server's folder of keys.")
        return reader

    def _sign(self, epoch: int, request: bytes, reader: str | None) -> bytes:
        key, issuer = self._state.keys.epoch_key(epoch), self._issuer
        if key and (issuer is None or issuer[0] != epoch):
            with self._state.reading() as site:
                rows = [row for row in site.epochs("open", "sealed") if row.number == epoch]
            issuer = self._issuer = (epoch, issuer_of(rows[0], key)) if rows else None
        try:
            if key is None or issuer is None:
                raise MessageError("The epoch has closed.")
            response = issuer[1].sign(request)
        except MessageError as error:
            raise Refused(422, "invalid", str(error)) from None
        if reader is not None:
            with self._state.database.writing(shared=True) as db:
                wanted = key.tag(f"reader {reader}"), key.tag(f"request {request.hex()}")
                (is_theirs,) = claim(self._state.database, db, epoch, [wanted])
            if not is_theirs:
                raise Refused(429, "one_each", "This reader has had a token for this epoch.")
        return response
