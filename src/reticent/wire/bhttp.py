"""Binary HTTP (RFC 9292). Messages are written with known lengths, and read in either form."""

import re
from dataclasses import dataclass

from reticent.errors import MessageError
from reticent.wire.cursor import Cursor

Fields = tuple[tuple[str, str], ...]

MAX_PARTS = 20_000
"""Of names, values and chunks in one message. Or one made of single bytes would take seconds to read."""

_REQUEST, _RESPONSE, _INDETERMINATE = 0, 1, 2
_TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_VALUE = re.compile(r"(?![ \t])[\x01-\x09\x0b\x0c\x0e-\xff]*(?<![ \t])")
_TARGET = re.compile(r"[!-~]*")


@dataclass(frozen=True, repr=False)
class Request:
    method: str
    scheme: str
    authority: str
    path: str
    headers: Fields = ()
    body: bytes = b""
    trailers: Fields = ()

    def __post_init__(self) -> None:
        if not (_TOKEN.fullmatch(self.method) and _TARGET.fullmatch(self.scheme + self.authority + self.path)):
            raise MessageError("The method or the address of the request has a character that HTTP forbids.")
        _check(self.headers + self.trailers)

    def encode(self, pad_to: int = 0) -> bytes:
        control = b"".join(map(_text, (self.method, self.scheme, self.authority, self.path)))
        return _encode(_varint(_REQUEST) + control, self, pad_to)

    @classmethod
    def decode(cls, data: bytes) -> Request:
        reader = _Reader(data, _REQUEST)
        return cls(reader.text(), reader.text(), reader.text(), reader.text(), *reader.sections())


@dataclass(frozen=True, repr=False)
class Response:
    status: int
    headers: Fields = ()
    body: bytes = b""
    trailers: Fields = ()

    def __post_init__(self) -> None:
        if not 200 <= self.status < 600:
            raise MessageError("The status of a final response must be from 200 to 599.")
        _check(self.headers + self.trailers)

    def encode(self, pad_to: int = 0) -> bytes:
        return _encode(_varint(_RESPONSE) + _varint(self.status), self, pad_to)

    @classmethod
    def decode(cls, data: bytes) -> Response:
        """Informational responses are passed over: they arrive together with the final one."""
        reader = _Reader(data, _RESPONSE)
        while 100 <= (status := reader.varint()) < 200:
            _check(reader.fields())
        return cls(status, *reader.sections())


def _check(fields: Fields) -> None:
    if not all(_TOKEN.fullmatch(name) and _VALUE.fullmatch(value) for name, value in fields):
        raise MessageError("A field of the message has a name or a value that HTTP forbids.")


def _encode(start: bytes, message: Request | Response, pad_to: int) -> bytes:
    """Encryption hides everything but the length, which `pad_to` makes the same for all shorter messages."""
    parts = start, _fields(message.headers), _varint(len(message.body)), message.body, _fields(message.trailers)
    return b"".join(parts).ljust(pad_to, b"\0")


def _fields(fields: Fields) -> bytes:
    lines = b"".join(_text(name.lower()) + _text(value) for name, value in fields)
    return _varint(len(lines)) + lines


def _text(text: str) -> bytes:
    return _varint(len(text)) + text.encode("latin-1")


def _varint(number: int) -> bytes:
    """The first two bits say whether it takes 1, 2, 4 or 8 bytes."""
    size = next(size for size in range(4) if number.bit_length() <= (8 << size) - 2)
    return (size << ((8 << size) - 2) | number).to_bytes(1 << size)


class _Reader(Cursor):
    def __init__(self, data: bytes, kind: int) -> None:
        super().__init__(data, "The binary HTTP message")
        self._parts = 0
        framing = self.varint()
        if framing not in (kind, kind + _INDETERMINATE):
            raise MessageError(f"{self.name} is not a {'request' if kind == _REQUEST else 'response'}.")
        self._has_lengths = framing == kind

    def varint(self) -> int:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise MessageError(f"{self.name} has more than {MAX_PARTS:,} parts.")
        size, first = divmod(self.number(1), 64)
        return int.from_bytes(bytes([first]) + self.take((1 << size) - 1))

    def text(self) -> str:
        return self.take(self.varint()).decode("latin-1")

    def sections(self) -> tuple[Fields, bytes, Fields]:
        """A message may stop before any of them."""
        headers = self.fields() if self.left else ()
        body = self._body() if self.left else b""
        trailers = self.fields() if self.left else ()
        if self.rest().strip(b"\0"):
            raise MessageError(f"{self.name} is followed by something other than padding.")
        return headers, body, trailers

    def fields(self) -> Fields:
        if not self._has_lengths:
            return tuple((name.lower(), self.text()) for name in iter(self.text, ""))
        fields, end = [], self.varint() + self.position
        while self.position < end:
            fields.append((self.text().lower(), self.text()))
        if self.position > end:
            raise MessageError(f"{self.name} has a field that is longer than its section.")
        return tuple(fields)

    def _body(self) -> bytes:
        return self.take(self.varint()) if self._has_lengths else b"".join(map(self.take, iter(self.varint, 0)))
