"""Check a token that is being spent."""

from reticent.errors import MessageError, UnknownKeyError
from reticent.wire.tokens.blinding import is_signed
from reticent.wire.tokens.key import TokenKey
from reticent.wire.tokens.messages import CLAIM_BYTES, Challenge, claim, read_token


def verify(token: bytes, challenge: Challenge, key: TokenKey) -> bytes:
    """Its nonce, which the caller must refuse if it has been spent, and otherwise record."""
    nonce, key_id = read_token(token)
    if key_id != key.id:
        raise UnknownKeyError("The token has expired, or comes from another issuer.")
    claimed = claim(nonce, challenge, key)
    if not token.startswith(claimed):
        raise MessageError("The token was made for another challenge.")
    if not is_signed(key.modulus, claimed, token[CLAIM_BYTES:]):
        raise MessageError("The token does not bear the issuer's signature.")
    return nonce
