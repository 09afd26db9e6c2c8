"""A zero-knowledge proof that an encrypted vector is in bounds: each value in a range, and the whole not too long.

The prover writes each value, and what the squared length falls short of its limit, in binary digits d. It commits to
all of them at once (Pedersen), and to as many random masks a. To a challenge e it answers z = e·d + a, which is uniform
whatever d is. The verifier checks, against points that were fixed before e:

1. z opens the two commitments. So the prover knows d.
2. A random combination of z·(z − e) for each digit, and of the equation of the length, has no term in e². That term is
   the same combination of d·(d − 1) and of the error in the length. So the digits are digits, and the length is right.
3. The folded ciphertext holds the same fold of the values that the digits spell. So those are what is encrypted.

It is the argument of Groth's "Linear Algebra with Sub-linear Zero-Knowledge Arguments" (2009) in its plain, linear
form. Every challenge is a hash of all that came before, with the key and a context that names sender and round. So
nobody can pass off a copy of another's vector, or a multiple, or its negative.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched

from msgspec import Struct

from reticent.protocols.canny import group
from reticent.protocols.canny.elgamal import Ciphertext, Folding, encrypt
from reticent.protocols.canny.group import BASE, ORDER, Point

type Equation = list[tuple[int, Point]]
"""It holds if these multiples add up to zero."""

_BLINDER = group.generator(-1)


class Bounds(Struct, frozen=True):
    length: int
    low: int
    high: int
    squared_norm: int | None = None

    @property
    def digits(self) -> int:
        return self.length * (self.high - self.low).bit_length() + (self.squared_norm or 0).bit_length()


class Sealed(Struct, frozen=True, array_like=True):
    ciphertext: bytes
    commitments: bytes
    responses: bytes


def seal(values: Sequence[int], bounds: Bounds, key: Sequence[Point], context: object) -> Sealed:
    """Encrypt and prove. For values out of bounds, the proof comes out false."""
    ciphertext, randoms = encrypt(values, key)
    digits = [digit for value in values for digit in _digits_of(value - bounds.low, bounds.high - bounds.low)]
    if bounds.squared_norm is not None:
        digits += _digits_of(bounds.squared_norm - sum(value * value for value in values), bounds.squared_norm)
    masks = [group.random_scalar() for _ in digits]
    of_digits, of_masks, of_constant, of_slope, nonce = (group.random_scalar() for _ in range(5))

    to_digits = _commitment_to(digits, of_digits)
    claim = _Claim(bounds, key, context, ciphertext, to_digits)
    constant = claim.quadratic(masks, 0)
    slope = claim.quadratic([digit + mask for digit, mask in zip(digits, masks, strict=True)], 1) - constant
    folded_key = group.combination(claim.folding.of_columns, key[: ciphertext.columns])
    commitments = b"".join(
        [
            to_digits,
            group.combination([of_masks, *masks], [_BLINDER, *map(group.generator, range(len(masks)))]),
            group.combination([constant, of_constant], [BASE, _BLINDER]),
            group.combination([slope, of_slope], [BASE, _BLINDER]),
            group.times_base(nonce),
            group.combination([nonce, claim.folded(masks, 0)], [folded_key, BASE]),
        ]
    )
    e = claim.challenge(commitments)
    responses = [
        e * of_digits + of_masks,
        e * of_slope + of_constant,
        e * group.dot(claim.folding.of_rows, randoms) + nonce,
        *(e * digit + mask for digit, mask in zip(digits, masks, strict=True)),
    ]
    return Sealed(bytes(ciphertext), commitments, group.pack_scalars(responses))


def read(sealed: Sealed, bounds: Bounds, key: Sequence[Point], context: object) -> tuple[Ciphertext, list[Equation]]:
    """The ciphertext, which is in bounds only if the equations `hold`."""
    ciphertext = Ciphertext.read(sealed.ciphertext, bounds.length)
    to_digits, to_masks, to_constant, to_slope, mask_head, mask_body = group.read_points(sealed.commitments, 6)
    of_digits, of_quadratic, random, *z = group.read_scalars(sealed.responses, 3 + bounds.digits)
    claim = _Claim(bounds, key, context, ciphertext, to_digits)
    e, folding = claim.challenge(sealed.commitments), claim.folding
    opening = [(each, group.generator(place)) for place, each in enumerate(z)]
    heads = _scaled(-e, folding.of_rows, ciphertext.heads)
    bodies = _scaled(-e, folding.of_cells, ciphertext.bodies)
    pads = _scaled(random, folding.of_columns, key[: ciphertext.columns])
    return ciphertext, [
        [*opening, (of_digits, _BLINDER), (-e, to_digits), (-1, to_masks)],
        [(claim.quadratic(z, e), BASE), (of_quadratic, _BLINDER), (-e, to_slope), (-1, to_constant)],
        [(random, BASE), *heads, (-1, mask_head)],
        [(claim.folded(z, e), BASE), *pads, *bodies, (-1, mask_body)],
    ]


def hold(equations: Iterable[Equation]) -> bool:
    """All at once, by a random combination, in which a point that many share is multiplied only once."""
    scalars: defaultdict[Point, int] = defaultdict(int)
    for equation in equations:
        weight = group.random_scalar()
        for scalar, point in equation:
            scalars[point] += weight * scalar
    return group.combination(scalars.values(), scalars) == group.ZERO


class _Claim:
    """What prover and verifier both work out once the ciphertext and the digits are fixed."""

    def __init__(
        self, bounds: Bounds, key: Sequence[Point], context: object, ciphertext: Ciphertext, to_digits: Point
    ) -> None:
        self._bounds = bounds
        self._seed = group.pack_scalars(
            group.hashed_scalars(1, "bounds", bounds, key, context, bytes(ciphertext), to_digits)
        )
        self._weights = group.hashed_scalars(bounds.digits, "digits", self._seed)
        self.folding = Folding(ciphertext, self._seed)

    def challenge(self, commitments: bytes) -> int:
        return group.hashed_scalars(1, "challenge", self._seed, commitments)[0]

    def quadratic(self, z: Sequence[int], e: int) -> int:
        total = group.dot(self._weights, (each * (each - e) for each in z))
        if (limit := self._bounds.squared_norm) is not None:
            values, shortfall = self._values(z, e), group.dot(_places(limit), z[len(z) - limit.bit_length() :])
            total += group.dot(values, values) + e * shortfall - e * e * limit
        return total

    def folded(self, z: Sequence[int], e: int) -> int:
        return group.dot(self.folding.of_cells[: self._bounds.length], self._values(z, e))

    def _values(self, z: Sequence[int], e: int) -> list[int]:
        low, places = self._bounds.low, _places(self._bounds.high - self._bounds.low)
        each_value = batched(z[: self._bounds.length * len(places)], len(places), strict=True)
        return [(e * low + group.dot(places, digits)) % ORDER for digits in each_value]


def _commitment_to(digits: Sequence[int], blind: int) -> Point:
    ones = (group.generator(place) for place, digit in enumerate(digits) if digit)
    return group.total([group.times(blind, _BLINDER), *ones])


def _places(most: int) -> list[int]:
    """What each digit is worth: powers of two, but for a first one that makes them add up to exactly `most`."""
    lower = [1 << power for power in reversed(range(most.bit_length() - 1))]
    return [most - sum(lower), *lower]


def _digits_of(number: int, most: int) -> list[int]:
    digits = []
    for place in _places(most):
        digits.append(int(number >= place))
        number -= digits[-1] * place
    return digits


def _scaled(factor: int, scalars: Iterable[int], points: Iterable[Point]) -> Equation:
    return [(factor * scalar, point) for scalar, point in zip(scalars, points, strict=True)]
