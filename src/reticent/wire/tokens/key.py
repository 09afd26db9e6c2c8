"""An issuer's public key."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from reticent.errors import MessageError

MODULUS_BYTES = 256

# Libraries write RSA keys under another algorithm's name, and the id is a hash of exactly this DER.
_SHA384 = "300b 0609608648016503040202"
_BEFORE_MODULUS = bytes.fromhex(
    "30820152 303d 06092a864886f70d01010a 3030"  # a public key for RSASSA-PSS,
    f"a00d {_SHA384}"  # with this hash,
    f"a11a 3018 06092a864886f70d010108 {_SHA384}"  # MGF1 on the same hash,
    "a203 020130"  # and 48 bytes of salt
    "0382010f00 3082010a 0282010100"
)
_AFTER_MODULUS = bytes.fromhex("0203 010001")  # the exponent


@dataclass(frozen=True)
class TokenKey:
    modulus: int

    def __post_init__(self) -> None:
        if self.modulus.bit_length() != 8 * MODULUS_BYTES or self.modulus % 2 == 0:
            raise _unusable()

    def encode(self) -> bytes:
        return _BEFORE_MODULUS + self.modulus.to_bytes(MODULUS_BYTES) + _AFTER_MODULUS

    @classmethod
    def decode(cls, data: bytes) -> TokenKey:
        key = cls(int.from_bytes(data[len(_BEFORE_MODULUS) : -len(_AFTER_MODULUS)]))
        if key.encode() != data:
            raise _unusable()
        return key

    @cached_property
    def id(self) -> bytes:
        return hashlib.sha256(self.encode()).digest()

    @property
    def short_id(self) -> int:
        """All that a request says of the key."""
        return self.id[-1]


def _unusable() -> MessageError:
    return MessageError("A token key must be for RSA-PSS with SHA-384, and have 2,048 bits and the exponent 65,537.")
