"""A proof that one secret x gives x·B for each of some bases B, which tells nothing else of it.

With one base this is Schnorr's proof of knowledge, and with two Chaum and Pedersen's of equal logarithms. The challenge
is a hash of the claim and of a context, outside which the proof is worthless.
"""

from collections.abc import Sequence

from reticent.protocols.canny import group
from reticent.protocols.canny.group import Point


def prove(secret: int, bases: Sequence[Point], context: object) -> bytes:
    nonce = group.random_scalar()
    results, masks = ([group.times(scalar, base) for base in bases] for scalar in (secret, nonce))
    [challenge] = group.hashed_scalars(1, "logs", context, bases, results, masks)
    return group.pack_scalars([challenge, nonce + challenge * secret])


def holds(proof: bytes, bases: Sequence[Point], results: Sequence[Point], context: object) -> bool:
    challenge, response = group.read_scalars(proof, 2)
    masks = [group.combination([response, -challenge], pair) for pair in zip(bases, results, strict=True)]
    return [challenge] == group.hashed_scalars(1, "logs", context, bases, results, masks)
