"""Oblivious HTTP (RFC 9458): a binary HTTP request that only the gateway can read, and its response."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from reticent.errors import MessageError, UnknownKeyError
from reticent.wire import hpke
from reticent.wire.cursor import Cursor, prefixed
from reticent.wire.epoch_settings import Gateway

GATEWAY_PATH = "/.well-known/ohttp-gateway"
KEYS_TYPE, REQUEST_TYPE, RESPONSE_TYPE = "application/ohttp-keys", "message/ohttp-req", "message/ohttp-res"
MAX_BYTES = 2 << 20

_KEM = hpke.SUITE.kem.id.value.to_bytes(2)
_CIPHERS = hpke.SUITE.kdf.id.value.to_bytes(2) + hpke.SUITE.aead.id.value.to_bytes(2)
_REQUEST_LABEL, _RESPONSE_LABEL = b"message/bhttp request\0", b"message/bhttp response"
_SECRET_BYTES, _NONCE_BYTES = 16, 12


@dataclass(frozen=True)
class KeyConfig:
    id: int
    """From 0 to 255."""
    public_key: bytes

    @classmethod
    def of(cls, gateway: Gateway) -> KeyConfig:
        return cls(gateway.key_id, bytes.fromhex(gateway.key))

    def encode(self) -> bytes:
        return self.id.to_bytes(1) + _KEM + self.public_key + prefixed(_CIPHERS, 2)

    @classmethod
    def decode(cls, data: bytes) -> KeyConfig | None:
        """`None` if it offers only other algorithms than ours."""
        cursor = Cursor(data, "The gateway's key configuration")
        key_id, kem = cursor.number(1), cursor.take(len(_KEM))
        if kem != _KEM:
            return None
        public_key, offers = cursor.take(hpke.KEY_BYTES), Cursor(cursor.prefixed(2), cursor.name)
        cursor.finish()
        offered = [offers.take(len(_CIPHERS))]
        while offers.left:
            offered.append(offers.take(len(_CIPHERS)))
        return cls(key_id, public_key) if _CIPHERS in offered else None


def encode_keys(configs: Iterable[KeyConfig]) -> bytes:
    return b"".join(prefixed(config.encode(), 2) for config in configs)


def decode_keys(data: bytes) -> list[KeyConfig]:
    """Those that can be used. One fault voids the list, or a gateway could tell clients apart by what they save."""
    cursor, configs = Cursor(data, "The gateway's list of keys"), []
    while cursor.left:
        if config := KeyConfig.decode(cursor.prefixed(2)):
            configs.append(config)
    if not configs:
        raise MessageError("The gateway offers no key for X25519 with HKDF-SHA256 and AES-128-GCM.")
    return configs


class ResponseKey:
    """What the two ends of one request share. The gateway seals its response with it, and the client opens that."""

    def __init__(self, sealed_request: bytes, exchange: hpke.Exchange) -> None:
        self._one_time_key = sealed_request[: hpke.KEY_BYTES]
        self._secret = exchange.context.export(_RESPONSE_LABEL, _SECRET_BYTES)

    def seal(self, response: bytes) -> bytes:
        salt = secrets.token_bytes(_SECRET_BYTES)
        cipher, nonce = self._cipher(salt)
        return salt + cipher.encrypt(nonce, response, None)

    def open(self, message: bytes) -> bytes:
        cipher, nonce = self._cipher(message[:_SECRET_BYTES])
        try:
            return cipher.decrypt(nonce, message[_SECRET_BYTES:], None)
        except InvalidTag:
            raise MessageError("The response is damaged, or is not the gateway's answer to this request.") from None

    def _cipher(self, salt: bytes) -> tuple[AESGCM, bytes]:
        kdf = hpke.SUITE.kdf
        root = kdf.extract(self._one_time_key + salt, self._secret)
        return AESGCM(kdf.expand(root, b"key", _SECRET_BYTES)), kdf.expand(root, b"nonce", _NONCE_BYTES)


def encapsulate(config: KeyConfig, request: bytes) -> tuple[bytes, ResponseKey]:
    """Call it anew for a retry: the same bytes sent twice would show the relay that they are one request."""
    header = _header(config.id)
    exchange = hpke.send(config.public_key, _REQUEST_LABEL + header, b"", request)
    return header + exchange.message, ResponseKey(exchange.message, exchange)


def decapsulate(private_keys: Mapping[int, bytes], message: bytes) -> tuple[bytes, ResponseKey]:
    """The request is left as bytes, since a fault in it must be answered under the response key."""
    cursor = Cursor(message, "The encapsulated request")
    header, sealed = cursor.take(len(_header(0))), cursor.rest()
    if (key_id := header[0]) not in private_keys or header != _header(key_id):
        raise UnknownKeyError("The request is encrypted for a key or with algorithms that the gateway does not have.")
    exchange = hpke.receive(private_keys[key_id], _REQUEST_LABEL + header, b"", sealed)
    return exchange.message, ResponseKey(sealed, exchange)


def _header(key_id: int) -> bytes:
    return key_id.to_bytes(1) + _KEM + _CIPHERS
