"""The group ristretto255 (RFC 9496), written additively. A point is its 32 bytes, and a scalar is an integer."""

import hashlib
import math
import secrets
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, reduce
from pathlib import Path

import msgspec

from reticent.errors import MessageError

# In each process, rbcl writes libsodium to a temporary file of 3 MB that it neither closes nor deletes.
with warnings.catch_warnings(action="ignore", category=ResourceWarning):
    import rbcl
    from rbcl._sodium import lib_path
with suppress(OSError):  # Windows keeps a loaded library
    Path(lib_path).unlink()

type Point = bytes

ORDER = 2**252 + 27742317777372353535851937790883648493
SIZE = 32
ZERO = bytes(SIZE)

_LARGEST_TABLE = 1 << 17


def add(first: Point, second: Point) -> Point:
    return bytes(rbcl.crypto_core_ristretto255_add(first, second))


def subtract(first: Point, second: Point) -> Point:
    return bytes(rbcl.crypto_core_ristretto255_sub(first, second))


def times(scalar: int, point: Point) -> Point:
    return bytes(rbcl.crypto_scalarmult_ristretto255_allow_scalar_zero(pack_scalars([scalar]), point))


def times_base(scalar: int) -> Point:
    return bytes(rbcl.crypto_scalarmult_ristretto255_base_allow_scalar_zero(pack_scalars([scalar])))


BASE = bytes(rbcl.crypto_scalarmult_ristretto255_base((1).to_bytes(SIZE, "little")))


def total(points: Iterable[Point]) -> Point:
    return reduce(add, points, ZERO)


def combination(scalars: Iterable[int], points: Iterable[Point]) -> Point:
    return total(times(scalar, point) for scalar, point in zip(scalars, points, strict=True))


def dot(first: Iterable[int], second: Iterable[int]) -> int:
    return int(math.sumprod(first, second)) % ORDER


def random_scalar() -> int:
    return secrets.randbelow(ORDER)


def hashed_scalars(count: int, *parts: object) -> list[int]:
    """MessagePack keeps the parts apart, so that no two lists of them hash alike."""
    wide = 2 * SIZE
    stream = hashlib.shake_256(msgspec.msgpack.encode(["reticent canny 1", *parts])).digest(count * wide)
    return [int.from_bytes(stream[at : at + wide]) % ORDER for at in range(0, len(stream), wide)]


@cache
def generator(number: int) -> Point:
    """Points between which nobody knows a relation."""
    return bytes(rbcl.crypto_core_ristretto255_from_hash(hashlib.sha512(b"reticent generator %d" % number).digest()))


def pack_scalars(scalars: Iterable[int]) -> bytes:
    return b"".join((scalar % ORDER).to_bytes(SIZE, "little") for scalar in scalars)


def read_scalars(packed: bytes, count: int) -> list[int]:
    scalars = [int.from_bytes(piece, "little") for piece in _pieces(packed, count)]
    if any(scalar >= ORDER for scalar in scalars):
        raise MessageError("a number in it is too large")
    return scalars


def read_points(packed: bytes, count: int) -> list[Point]:
    """Every point from another party passes through here, since libsodium would add a false one as if it were zero.
    It also overlooks the highest bit, which would give a point two spellings."""
    points = _pieces(packed, count)
    if not all(point[-1] < 0x80 and rbcl.crypto_core_ristretto255_is_valid_point(point) for point in points):
        raise MessageError("a point in it is not in the group")
    return points


def _pieces(packed: bytes, count: int) -> list[bytes]:
    if len(packed) != count * SIZE:
        raise MessageError("it has the wrong length")
    return [packed[at : at + SIZE] for at in range(0, len(packed), SIZE)]


def logarithms(points: Sequence[Point], limit: int) -> list[int]:
    """For each point the n with n·BASE = point and |n| ≤ limit, by baby steps and giant steps outwards from 0."""
    step = min(math.isqrt(len(points) * limit // 8) + 1, _LARGEST_TABLE)
    table, stride = {}, ZERO
    for number in range(step):
        table[stride], stride = number, add(stride, BASE)

    def search(point: Point) -> int:
        above, below = point, add(point, stride)
        for passed in range(0, limit + 1, step):
            if above in table:
                return table[above] + passed
            if below in table:
                return table[below] - passed - step
            above, below = subtract(above, stride), add(below, stride)
        raise MessageError("The total lies outside the range that its parts were proved to have.")

    return [search(point) for point in points]
