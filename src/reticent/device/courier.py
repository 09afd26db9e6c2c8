"""Gets a contribution to the server by the way that the epoch asks for: split or whole, through a relay or not."""

import socket
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

import msgspec

from reticent.device.outbox import Outgoing
from reticent.device.remote import Remote, Reply, exchange, refusal_in, refused
from reticent.device.sync import Published
from reticent.errors import MessageError, OptionError, ServerError, SharingError
from reticent.wire import bhttp, ohttp
from reticent.wire.contribution import LATE, UPLOAD_PATH
from reticent.wire.epoch_settings import OPEN_EPOCH_PATH, TOKEN_PATH, Gateway, Tokens
from reticent.wire.report import REPORT_PATH, Reports
from reticent.wire.tokens import work
from reticent.wire.tokens.headers import write_authorization
from reticent.wire.tokens.messages import REQUEST_TYPE

_SMALLEST_PADDED = 4096


@dataclass(frozen=True)
class Courier:
    server: Remote
    relay: str | None
    token_url: str | None
    token_headers: Mapping[str, str] = field(repr=False)

    def send(self, outgoing: Outgoing, published: Published, token: bytes | None) -> bool:
        """True once it is stored. False if the epoch has closed, and so this request changed nothing."""
        manifest, gateway = published.manifest, published.settings.gateway if published.settings else None
        if outgoing.ones is None:
            path, kind, body = UPLOAD_PATH, "application/json", outgoing.message.encode()
        else:
            assert manifest.settings
            assert manifest.second
            try:
                ids = bytes.fromhex(outgoing.id), bytes.fromhex(manifest.second.share_key)
                report = Reports(manifest.settings).make(outgoing.ones, *ids)
            except MessageError as error:
                raise ServerError(str(error)) from None
            path, kind, body = REPORT_PATH, "application/octet-stream", report.encode()
        path = path.format(epoch=outgoing.epoch.number)
        headers = {"Authorization": write_authorization(token)} if token else {}
        if gateway:
            # A report's size is the same for all. Any other's would tell the relay how much was read.
            size = max(1 << len(body).bit_length() + 1, _SMALLEST_PADDED) if outgoing.ones is None else 0
            reply = self._through_relay(gateway, "POST", path, headers, body, size)
        else:
            reply = exchange(self.server.url + path, headers | {"Content-Type": kind}, body)
        if reply.status == HTTPStatus.NO_CONTENT:
            return True
        if reply.status == HTTPStatus.CONFLICT and refusal_in(reply).error == LATE:
            return False
        raise refused(reply)

    def is_up_to_date(self, published: Published) -> bool:
        """Asked through the relay, since a request straight before an upload would show where that came from."""
        if not (published.settings and (gateway := published.settings.gateway)):
            return False
        try:
            reply = self._through_relay(gateway, "GET", OPEN_EPOCH_PATH, {}, b"", _SMALLEST_PADDED)
            held = {"epoch": published.manifest.epoch.number, "version": published.manifest.version}
            return bool(msgspec.json.decode(reply.body) == held)
        except ServerError, SharingError, msgspec.DecodeError, UnicodeError:
            return False

    def ask_for_token(self, request: bytes, tokens: Tokens) -> bytes:
        if self.token_url:
            url, headers = self.token_url, dict(self.token_headers)
        elif tokens.work_bits is None:
            raise SharingError("This site gives tokens only through its login. See token_url.")
        else:
            url, headers = self.server.url + TOKEN_PATH, {work.WORK_HEADER: work.solve(request, tokens.work_bits)}
        reply = exchange(url, headers | {"Content-Type": REQUEST_TYPE}, request)
        if reply.status != HTTPStatus.OK:
            raise refused(reply)
        return reply.body

    def relay_for(self, gateway: Gateway) -> str:
        """A server elsewhere must not be able to send this device's requests to its own network, or in the clear."""
        if self.relay:
            return self.relay
        try:
            named = Remote.at(gateway.relay, allow_http=False)
            if self.server.is_local or not _is_private(urlsplit(named.url).hostname or ""):
                return named.url
        except OptionError:
            pass
        raise SharingError("Nothing was shared: the site names a relay that this device may not use.")

    def _through_relay(
        self, gateway: Gateway, method: str, path: str, headers: dict[str, str], body: bytes, size: int
    ) -> Reply:
        try:
            inner = bhttp.Request(method, "https", "", path, tuple(headers.items()), body)
            sealed, key = ohttp.encapsulate(ohttp.KeyConfig.of(gateway), inner.encode(size))
            outer = exchange(self.relay_for(gateway), {"Content-Type": ohttp.REQUEST_TYPE}, sealed)
            if outer.status != HTTPStatus.OK:  # the relay's word, which can never pass for the server's
                raise refused(outer)
            answer = bhttp.Response.decode(key.open(outer.body))
        except MessageError as error:
            raise ServerError(str(error)) from None
        return Reply(answer.status, None, answer.body)


def _is_private(host: str) -> bool:
    """In any of the ways that an address can be written."""
    with suppress(OSError, UnicodeError):
        found = socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)
        return not all(ip_address(each[4][0]).is_global for each in found)
    return host.rstrip(".").rpartition(".")[2] == "localhost"
