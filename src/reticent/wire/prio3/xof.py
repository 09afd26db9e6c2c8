"""All that Prio3 derives from seeds, by XofTurboShake128."""

import struct
from collections.abc import Callable, Iterable
from enum import IntEnum

from Crypto.Hash import TurboSHAKE128

from reticent.errors import OptionError
from reticent.wire.prio3.field import ELEMENT_SIZE, Vector, as_limbs, in_field

SEED_SIZE = 32

_VERSION = 18  # as draft 20 has it
_VDAF_CLASS = 0
_TAG = struct.Struct(">BBIH")  # version, class, algorithm, usage
_MAX_CONTEXT = 0xFFFF - _TAG.size
_PROOFS = bytes([1])

Stream = Callable[[int], bytes]
"""Gives as many further bytes as it is asked for."""


class _Usage(IntEnum):
    MEASUREMENT_SHARE = 1
    PROOF_SHARE = 2
    JOINT_RANDOMNESS = 3
    PROVE_RANDOMNESS = 4
    QUERY_RANDOMNESS = 5
    JOINT_SEED = 6
    JOINT_PART = 7


class Xof:
    """For one algorithm and one application context. Under any other, the same seeds give unrelated values."""

    def __init__(self, algorithm: int, ctx: bytes) -> None:
        if len(ctx) > _MAX_CONTEXT:
            raise OptionError(f"A Prio3 context has at most {_MAX_CONTEXT:,} bytes.")
        self._algorithm, self._ctx = algorithm, ctx

    def measurement_share(self, seed: bytes, agg_id: int, length: int) -> Vector:
        return read_vector(self._open(_Usage.MEASUREMENT_SHARE, seed, bytes([agg_id])), length)

    def proof_share(self, seed: bytes, agg_id: int, length: int) -> Vector:
        return read_vector(self._open(_Usage.PROOF_SHARE, seed, _PROOFS, bytes([agg_id])), length)

    def wire_seeds(self, seed: bytes, length: int) -> Vector:
        return read_vector(self._open(_Usage.PROVE_RANDOMNESS, seed, _PROOFS), length)

    def query_randomness(self, verify_key: bytes, nonce: bytes, length: int) -> Vector:
        return read_vector(self._open(_Usage.QUERY_RANDOMNESS, verify_key, _PROOFS, nonce), length)

    def joint_part(self, blind: bytes, agg_id: int, nonce: bytes, measurement_share: Vector) -> bytes:
        return self._open(_Usage.JOINT_PART, blind, bytes([agg_id]), nonce, measurement_share.encode())(SEED_SIZE)

    def joint_seed(self, parts: Iterable[bytes]) -> bytes:
        return self._open(_Usage.JOINT_SEED, bytes(SEED_SIZE), *parts)(SEED_SIZE)

    def joint_randomness(self, joint_seed: bytes, length: int) -> Vector:
        return read_vector(self._open(_Usage.JOINT_RANDOMNESS, joint_seed, _PROOFS), length)

    def _open(self, usage: _Usage, seed: bytes, *binder: bytes) -> Stream:
        return open_stream(seed, _TAG.pack(_VERSION, _VDAF_CLASS, self._algorithm, usage) + self._ctx, *binder)


def open_stream(seed: bytes, tag: bytes, *binder: bytes) -> Stream:
    sponge = TurboSHAKE128.new(domain=1, data=len(tag).to_bytes(2, "little") + tag + bytes([len(seed)]) + seed)
    for part in binder:
        sponge.update(part)
    return sponge.read


def read_vector(stream: Stream, length: int) -> Vector:
    """Passes over numbers outside the field, which are one in 2^59."""
    limbs = as_limbs(stream(length * ELEMENT_SIZE))
    while not (usable := in_field(limbs)).all():
        limbs = as_limbs(limbs[usable].tobytes() + stream((length - int(usable.sum())) * ELEMENT_SIZE))
    return Vector(limbs)
