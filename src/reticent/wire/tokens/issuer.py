"""Sign token requests. Only a server imports this, and with it gmpy2."""

from collections.abc import Iterable

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPrivateNumbers, generate_private_key
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from gmpy2 import invert, powmod, powmod_sec  # type: ignore[import-untyped]

from reticent.errors import MessageError, StateError, UnknownKeyError
from reticent.wire.tokens.blinding import EXPONENT, random_factor, to_bytes
from reticent.wire.tokens.key import MODULUS_BYTES, TokenKey
from reticent.wire.tokens.messages import read_request


class IssuerKey:
    """It signs whatever it is given, so it must serve no other purpose."""

    def __init__(self, key: RSAPrivateKey) -> None:
        self._key, self._numbers = key, key.private_numbers()
        self.public = TokenKey(self._numbers.public_numbers.n)

    @classmethod
    def generate(cls, beside: Iterable[TokenKey] = ()) -> IssuerKey:
        """Its short id is not that of any of the few keys that will be in use `beside` it."""
        taken = {key.short_id for key in beside}
        while True:
            key = cls(generate_private_key(EXPONENT, 8 * MODULUS_BYTES))
            if key.public.short_id not in taken:
                return key

    def encode(self) -> bytes:
        return self._key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())

    @classmethod
    def decode(cls, pem: bytes) -> IssuerKey:
        """This tests the primes, which is slow: keep the result."""
        try:
            key = load_pem_private_key(pem, None)
            if isinstance(key, RSAPrivateKey) and key.public_key().public_numbers().e == EXPONENT:
                return cls(key)
        except ValueError, TypeError, UnsupportedAlgorithm:
            pass
        raise StateError("The key for tokens is damaged, or is not a private RSA key of 2,048 bits.")

    def sign(self, request: bytes) -> bytes:
        """The same request always gets the same response."""
        short_id, blinded = read_request(request)
        if short_id != self.public.short_id:
            raise UnknownKeyError("The token request is for a key that is not in use.")
        return blind_sign(self._numbers, blinded)


def blind_sign(key: RSAPrivateNumbers, blinded: bytes) -> bytes:
    modulus, message = key.public_numbers.n, int.from_bytes(blinded)
    if message >= modulus:
        raise MessageError("The token request holds a number that is too large for the key.")
    # Only the powers take constant time. The mask keeps the sender from choosing what the other steps work on.
    mask = random_factor(modulus)
    masked = message * powmod(mask, EXPONENT, modulus) % modulus
    by_p, by_q = powmod_sec(masked, key.dmp1, key.p), powmod_sec(masked, key.dmq1, key.q)
    signature = (by_q + (by_p - by_q) * key.iqmp % key.p * key.q) * invert(mask, modulus) % modulus
    if powmod(signature, EXPONENT, modulus) != message:  # one wrong signature would give the primes away
        raise StateError("A token's signature came out wrong, and was withheld. The machine's memory may be failing.")
    return to_bytes(int(signature), modulus)
