"""The price of a token where nobody vouches for the reader: a number that makes a hash begin with zeros.

The hash covers the request, so the issuer need remember nothing: work sent again only buys the same token again.
Nor can it be done ahead of an epoch, since a request that yields a token depends on that epoch's key.
"""

import hashlib
import itertools
import re

from reticent.errors import MessageError

WORK_HEADER = "Reticent-Work"
MAX_BITS = 26
"""Or a server could keep a device busy for ever."""

_LABEL = b"Reticent: work for a token"
_COUNTER_BYTES = 4
_PROOF = re.compile(r"[0-9a-f]{8}")


def solve(request: bytes, bits: int) -> str:
    """The proof, in hexadecimal. It takes 2^bits hashes on average."""
    seed, highest = _puzzle(request, bits)
    counters = (number.to_bytes(_COUNTER_BYTES) for number in itertools.count())
    return next(counter for counter in counters if hashlib.sha256(seed + counter).digest() <= highest).hex()


def check(request: bytes, bits: int, proof: str) -> bool:
    seed, highest = _puzzle(request, bits)
    return bool(_PROOF.fullmatch(proof)) and hashlib.sha256(seed + bytes.fromhex(proof)).digest() <= highest


def _puzzle(request: bytes, bits: int) -> tuple[bytes, bytes]:
    if not 0 <= bits <= MAX_BITS:
        raise MessageError(f"The work for a token must be from 0 to {MAX_BITS} bits.")
    return hashlib.sha256(_LABEL + request).digest(), ((1 << 256 - bits) - 1).to_bytes(32)
