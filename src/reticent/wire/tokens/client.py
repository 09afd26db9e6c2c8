"""Get a token that the issuer will not recognise."""

import secrets

from reticent.wire.cursor import Cursor
from reticent.wire.tokens import blinding
from reticent.wire.tokens.key import MODULUS_BYTES, TokenKey
from reticent.wire.tokens.messages import CLAIM_BYTES, NONCE_BYTES, Challenge, claim, write_request


def blind(challenge: Challenge, key: TokenKey) -> tuple[bytes, bytes]:
    """The request, and the state for `finalise`. The state links the request to the token, so it must stay secret."""
    claimed = claim(secrets.token_bytes(NONCE_BYTES), challenge, key)
    blinded, inverse = blinding.blind(key.modulus, claimed)
    return write_request(key, blinded), claimed + inverse.to_bytes(MODULUS_BYTES) + key.encode()


def finalise(state: bytes, response: bytes) -> bytes:
    """The token. It is checked, since one signed with a key of its own would mark this device."""
    cursor = Cursor(state, "The state of the token request")
    claimed, inverse = cursor.take(CLAIM_BYTES), cursor.number(MODULUS_BYTES)
    return claimed + blinding.unblind(TokenKey.decode(cursor.rest()).modulus, claimed, response, inverse)
