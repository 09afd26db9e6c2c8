"""Exponential ElGamal on vectors: adding ciphertexts adds what they hold, and a threshold of trustees can open them.

A vector is laid out in rows. Each column has a key Y of its own, so that a row can share one random r (Kurosawa,
"Multi-recipient Public-Key Encryption with Shortened Ciphertext", 2002), which halves the bytes and the checking:

    head[row] = r·G,    body[row, column] = r·Y[column] + value·G.

Weighting rows by α and columns by β folds all of that into one ordinary ciphertext, under the key Σ β·Y. If the weights
are a hash of the ciphertext, a proof about the folded one is a proof about every cell.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from reticent.errors import MessageError
from reticent.protocols.canny import group, logs
from reticent.protocols.canny.group import BASE, ORDER, Point

COLUMNS = 16
"""A key is this many points."""


def shape_of(length: int) -> tuple[int, int]:
    """Rows and columns. What is left of the last row holds zeros."""
    rows = -(-length // COLUMNS)
    return rows, -(-length // rows)


@dataclass(frozen=True, repr=False)
class Ciphertext:
    heads: list[Point]
    bodies: list[Point]

    @classmethod
    def of_nothing(cls, length: int) -> Self:
        rows, columns = shape_of(length)
        return cls([group.ZERO] * rows, [group.ZERO] * (rows * columns))

    @classmethod
    def read(cls, packed: bytes, length: int) -> Self:
        rows, columns = shape_of(length)
        points = group.read_points(packed, rows + rows * columns)
        return cls(points[:rows], points[rows:])

    @property
    def columns(self) -> int:
        return len(self.bodies) // len(self.heads)

    def __bytes__(self) -> bytes:
        return b"".join([*self.heads, *self.bodies])

    def __add__(self, other: Ciphertext) -> Ciphertext:
        return Ciphertext(
            list(map(group.add, self.heads, other.heads, strict=True)),
            list(map(group.add, self.bodies, other.bodies, strict=True)),
        )

    def times(self, factor: int) -> Ciphertext:
        return Ciphertext(*([group.times(factor, point) for point in part] for part in (self.heads, self.bodies)))


class Folding:
    """Weights that nobody could know before all of `fixed` was."""

    def __init__(self, ciphertext: Ciphertext, *fixed: object) -> None:
        rows = len(ciphertext.heads)
        weights = group.hashed_scalars(rows + ciphertext.columns, "folding", bytes(ciphertext), *fixed)
        self.of_rows, self.of_columns = weights[:rows], weights[rows:]
        self.of_cells = [row * column % ORDER for row in self.of_rows for column in self.of_columns]


def encrypt(values: Sequence[int], key: Sequence[Point]) -> tuple[Ciphertext, list[int]]:
    """Also each row's r, for the proof."""
    rows, columns = shape_of(len(values))
    randoms = [group.random_scalar() for _ in range(rows)]
    padded = [*values, *[0] * (rows * columns - len(values))]
    points = {value: group.times_base(value) for value in set(padded)}
    pads = (group.times(random, point) for random in randoms for point in key[:columns])
    bodies = [group.add(pad, points[value]) for pad, value in zip(pads, padded, strict=True)]
    return Ciphertext([group.times_base(random) for random in randoms], bodies), randoms


def decryption_share(ciphertext: Ciphertext, secrets: Sequence[int], context: object) -> tuple[bytes, bytes]:
    """x·head for each cell, where x is a trustee's share of its column's key; and the proof that it is."""
    secrets = secrets[: ciphertext.columns]
    share = b"".join(group.times(secret, head) for head in ciphertext.heads for secret in secrets)
    folding = Folding(ciphertext, context, share)
    bases = [BASE, group.combination(folding.of_rows, ciphertext.heads)]
    return share, logs.prove(group.dot(folding.of_columns, secrets), bases, context)


def checked_share(
    ciphertext: Ciphertext, share: bytes, proof: bytes, public: Sequence[Point], context: object
) -> list[Point]:
    """`public` is x·G for each of that trustee's shares of the key."""
    points, folding = group.read_points(share, len(ciphertext.bodies)), Folding(ciphertext, context, share)
    bases = [BASE, group.combination(folding.of_rows, ciphertext.heads)]
    results = [
        group.combination(folding.of_columns, public[: ciphertext.columns]),
        group.combination(folding.of_cells, points),
    ]
    if not logs.holds(proof, bases, results, context):
        raise MessageError("its proof is false")
    return points


def opened(ciphertext: Ciphertext, shares: Mapping[int, Sequence[Point]]) -> list[Point]:
    """value·G for each cell, by Lagrange's interpolation at 0 of a threshold of shares, by their trustees' numbers."""
    weights = [
        math.prod(other * pow(other - number, -1, ORDER) for other in shares if other != number) for number in shares
    ]
    return [
        group.subtract(body, group.combination(weights, parts))
        for body, *parts in zip(ciphertext.bodies, *shares.values(), strict=True)
    ]
