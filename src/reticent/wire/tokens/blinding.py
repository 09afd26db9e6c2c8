"""The public half of blind RSA signatures (RFC 9474), as RSABSSA-SHA384-PSS-Deterministic."""

import hashlib
import math
import secrets

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.padding import MGF1, PSS
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicNumbers
from cryptography.hazmat.primitives.hashes import SHA384

from reticent.errors import MessageError

EXPONENT = 65_537

_HASH_BYTES = _SALT_BYTES = 48


def blind(modulus: int, message: bytes) -> tuple[bytes, int]:
    """What to have signed, and the secret that undoes the blinding."""
    padded, factor = _padded(message, modulus.bit_length() - 1), random_factor(modulus)
    if math.gcd(padded * factor, modulus) != 1:  # a shared divisor would show through the blinding
        raise MessageError("The issuer's key is not a sound RSA key.")
    return to_bytes(padded * pow(factor, EXPONENT, modulus) % modulus, modulus), pow(factor, -1, modulus)


def unblind(modulus: int, message: bytes, blind_signature: bytes, inverse: int) -> bytes:
    signature = to_bytes(int.from_bytes(blind_signature) * inverse % modulus, modulus)
    if len(blind_signature) != len(signature) or not is_signed(modulus, message, signature):
        raise MessageError("The issuer's answer is not a signature of this request under its key.")
    return signature


def is_signed(modulus: int, message: bytes, signature: bytes) -> bool:
    key = RSAPublicNumbers(EXPONENT, modulus).public_key()
    try:
        key.verify(signature, message, PSS(MGF1(SHA384()), _SALT_BYTES), SHA384())
    except InvalidSignature:
        return False
    return True


def random_factor(modulus: int) -> int:
    return 1 + secrets.randbelow(modulus - 1)


def to_bytes(number: int, modulus: int) -> bytes:
    return number.to_bytes((modulus.bit_length() + 7) // 8)


def _padded(message: bytes, bits: int) -> int:
    """EMSA-PSS of RFC 8017, which `cryptography` does not offer apart from signing."""
    salt = secrets.token_bytes(_SALT_BYTES)
    digest = _hash(bytes(8) + _hash(message) + salt)
    length = (bits + 7) // 8 - _HASH_BYTES - 1
    mask = b"".join(_hash(digest + block.to_bytes(4)) for block in range(length // _HASH_BYTES + 1))[:length]
    masked = int.from_bytes(b"\x01" + salt) ^ int.from_bytes(mask)
    return int.from_bytes(masked.to_bytes(length) + digest + b"\xbc") % (1 << bits)


def _hash(data: bytes) -> bytes:
    return hashlib.sha384(data).digest()
