"""The second server, as the first calls it."""

import httpx
import msgspec
from msgspec import Struct

from reticent.errors import MessageError, ServerError
from reticent.progress import printable
from reticent.server.split.link import LINK_PATH, MAX_LINK_BYTES, Answer, Secret

_SECONDS_ALLOWED = 60
_IDLE_SECONDS = 2  # less than servers wait, so that no request meets a connection that is closing


class EpochLostError(ServerError):
    """The second server will never give a total for this epoch."""


class Partner:
    def __init__(self, address: str, secret: Secret) -> None:
        self.address, self._secret = address, secret
        self._transport = httpx.HTTPTransport(limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS))

    def ask[Result](self, message: Struct, kind: type[Result], began_with: str | None) -> Result:
        """Another server in the same place may be a slip, and is waited out. One in a new place is meant."""
        try:
            answer = self._secret.open(self._post(sealed := self._secret.seal(message)), Answer, sealed)
            if answer.declined is None:
                return msgspec.msgpack.decode(answer.result, type=kind)
        except MessageError, msgspec.DecodeError:
            raise ServerError("The answer is not the second server's. See --second-server.") from None
        why, cause = answer.declined.why, f"The second server declined. {printable(answer.declined.message)}"
        if why == "lost" or (why == "other_server" and began_with != self.address):
            raise EpochLostError(cause)
        hint = " If that one is gone for good, POST /v1/admin/drop gives the epoch up."
        raise ServerError(cause + hint * (why == "other_server"))

    def close(self) -> None:
        self._transport.close()

    def _post(self, body: bytes) -> bytes:
        patience = {"timeout": httpx.Timeout(_SECONDS_ALLOWED).as_dict()}
        request, answer = (
            httpx.Request("POST", self.address + LINK_PATH, content=body, extensions=patience),
            bytearray(),
        )
        try:
            reply = self._transport.handle_request(request)
            try:
                for part in reply.iter_raw():
                    answer += part
                    if len(answer) > MAX_LINK_BYTES:
                        raise ServerError("The second server's answer is too large.")
            finally:
                reply.close()
        except httpx.HTTPError as error:
            raise ServerError(f"Cannot reach the second server at {self.address}: {type(error).__name__}.") from None
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            raise ServerError("The two servers do not have the same --second-secret.")
        if reply.status_code != httpx.codes.OK:
            raise ServerError(f"{self.address} answered with status {reply.status_code}. Is it a second server?")
        return bytes(answer)
