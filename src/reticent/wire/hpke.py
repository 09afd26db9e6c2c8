"""Encryption to a public key: HPKE (RFC 9180) in its base mode, with X25519, HKDF-SHA256 and AES-128-GCM."""

from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from pyhpke import AEADId, CipherSuite, ContextInterface, KDFId, KEMId, OpenError

from reticent.errors import MessageError

KEY_BYTES, _TAG_BYTES = 32, 16
OVERHEAD = KEY_BYTES + _TAG_BYTES
SUITE = CipherSuite.new(KEMId.DHKEM_X25519_HKDF_SHA256, KDFId.HKDF_SHA256, AEADId.AES128_GCM)


class Exchange(NamedTuple):
    """What was sealed or unsealed, and the context from which both sides can export secrets."""

    message: bytes
    context: ContextInterface

    def __repr__(self) -> str:
        return "Exchange(...)"


def public_key_of(private_key: bytes) -> bytes:
    return X25519PrivateKey.from_private_bytes(private_key).public_key().public_bytes_raw()


def seal(public_key: bytes, info: bytes, aad: bytes, plaintext: bytes) -> bytes:
    """The one-time public key, then the ciphertext."""
    return send(public_key, info, aad, plaintext).message


def unseal(private_key: bytes, info: bytes, aad: bytes, sealed: bytes) -> bytes:
    return receive(private_key, info, aad, sealed).message


def send(public_key: bytes, info: bytes, aad: bytes, plaintext: bytes) -> Exchange:
    try:
        one_time_key, context = SUITE.create_sender_context(SUITE.kem.deserialize_public_key(public_key), info)
    except ValueError:
        raise MessageError("The key to encrypt to is not a usable X25519 key.") from None
    return Exchange(one_time_key + context.seal(plaintext, aad), context)


def receive(private_key: bytes, info: bytes, aad: bytes, sealed: bytes) -> Exchange:
    key = SUITE.kem.deserialize_private_key(private_key)
    try:
        context = SUITE.create_recipient_context(sealed[:KEY_BYTES], key, info)
        return Exchange(context.open(sealed[KEY_BYTES:], aad), context)
    except ValueError, OpenError:
        raise MessageError("The message is damaged, or was encrypted for another key or purpose.") from None
