"""Vectors over Field128, the integers modulo a prime just below 2^128."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import add
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reticent.errors import ReticentError

MODULUS = 2**128 - 7 * 2**66 + 1
ELEMENT_SIZE = 16

Limbs = NDArray[np.uint64]
"""A row for each element: its low and its high 64 bits. In memory this is also the draft's encoding."""

_LIMB = np.dtype("<u8")
_MODULUS_HIGH = np.uint64(MODULUS >> 64)  # and its low limb is 1


class ShareError(ReticentError, ValueError):
    """Shares cannot be made or accepted: something is malformed, or the proof does not hold."""


class Vector:
    """A share, or a sum of shares. It never changes, so threads may use one together."""

    def __init__(self, limbs: Limbs) -> None:
        self.limbs = limbs

    @classmethod
    def zeros(cls, length: int) -> Self:
        return cls(np.zeros((length, 2), _LIMB))

    @classmethod
    def of(cls, values: Iterable[int]) -> Self:
        return cls(as_limbs(b"".join((value % MODULUS).to_bytes(ELEMENT_SIZE, "little") for value in values)))

    @classmethod
    def sparse(cls, entries: Mapping[int, int], length: int) -> Self:
        vector = cls.zeros(length)
        vector.limbs[list(entries)] = cls.of(entries.values()).limbs
        return vector

    @classmethod
    def join(cls, *parts: Vector) -> Self:
        return cls(np.concatenate([part.limbs for part in parts]))

    @classmethod
    def from_signed(cls, values: NDArray[np.int64]) -> Vector:
        """Such as noise."""
        magnitudes = np.abs(values.astype(np.int64, casting="safe")).view(np.uint64)
        gains, losses = cls.zeros(len(values)), cls.zeros(len(values))
        gains.limbs[:, 0], losses.limbs[:, 0] = magnitudes * (values > 0), magnitudes * (values < 0)
        return gains - losses

    @classmethod
    def decode(cls, data: bytes, length: int) -> Self:
        check_size("A vector", data, length * ELEMENT_SIZE)
        limbs = as_limbs(bytes(data))
        if not in_field(limbs).all():
            raise ShareError("A vector holds a number that is not below the field's modulus.")
        return cls(limbs)

    def encode(self) -> bytes:
        return self.limbs.tobytes()

    def integers(self) -> list[int]:
        return [high << 64 | low for low, high in self.limbs.tolist()]

    def __len__(self) -> int:
        return len(self.limbs)

    def __getitem__(self, part: slice) -> Vector:
        return Vector(self.limbs[part])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vector) and np.array_equal(self.limbs, other.limbs)

    def __repr__(self) -> str:
        return f"Vector({len(self):,} elements)"

    def __add__(self, other: Vector) -> Vector:
        return self - (Vector.zeros(len(other)) - other)

    def __sub__(self, other: Vector) -> Vector:
        if len(self) != len(other):
            raise ShareError(f"Vectors of {len(self):,} and {len(other):,} elements cannot be combined.")
        (low, high), (other_low, other_high) = self.limbs.T, other.limbs.T
        borrow = low < other_low
        negative = high < other_high + borrow  # the modulus leaves room for the borrow
        result = self.limbs - other.limbs
        low, high = result.T
        # Where the difference is negative, add the modulus, whose low limb of 1 may carry.
        low += negative
        high += negative * _MODULUS_HIGH + (negative & (low == 0)) - borrow
        return Vector(result)


def unshard(aggregate_shares: Iterable[Vector]) -> NDArray[np.int64]:
    """The total that the servers' sums stand for. Noise can make it negative."""
    total = reduce(add, aggregate_shares)
    low, high = (total - Vector.from_signed(np.full(len(total), -(2**63)))).limbs.T
    # A report that one sum holds and the other lacks leaves a random element, which is almost never so small.
    if high.any():
        raise ShareError("The shares do not add up to 64-bit numbers, so they are not sums of the same reports.")
    return np.asarray(low - np.uint64(2**63)).view(np.int64)


def as_limbs(data: bytes) -> Limbs:
    return np.frombuffer(data, _LIMB).reshape(-1, 2)


def in_field(limbs: Limbs) -> NDArray[np.bool_]:
    low, high = limbs.T
    is_below = high < _MODULUS_HIGH
    return np.asarray(is_below if is_below.all() else high < _MODULUS_HIGH + (low == 0))


def roots_of_unity(count: int) -> list[int]:
    """The powers of the draft's principal root of order `count`, a power of two."""
    root, powers = pow(7, (MODULUS - 1) // count, MODULUS), [1]
    while len(powers) < count:
        powers.append(powers[-1] * root % MODULUS)
    return powers


def inverse(value: int) -> int:
    return pow(value, -1, MODULUS)


def check_size(name: str, data: bytes, size: int) -> None:
    if len(data) != size:
        raise ShareError(f"{name} has {len(data):,} bytes and must have {size:,}.")
