"""A server's part in checking a proof. Importing this compiles the kernels, or loads them from Numba's cache."""

from functools import lru_cache
from math import prod
from operator import mul

from reticent.wire.prio3 import kernels
from reticent.wire.prio3.circuit import Circuit
from reticent.wire.prio3.field import MODULUS, ShareError, Vector, inverse, roots_of_unity

QUERY_LENGTH = 3


def query(circuit: Circuit, encoded: Vector, proof: Vector, joint: Vector, randomness: Vector, shares: int) -> Vector:
    """From shares of a measurement and its proof, shares of: the checks, mixed; each wire at a point; the gadget."""
    bits_factor, weight_factor, point = randomness.integers()
    if pow(point, circuit.wire_points, MODULUS) == 1:
        raise ShareError("The point at which to check the proof would reveal a part of the measurement.")
    seeds, gadget = proof[: circuit.wires], proof[circuit.wires :]
    one = inverse(shares)

    bits_check = _total(gadget[2 : 2 * circuit.calls + 1 : 2])  # every second point is a call's
    weight_check = _total(encoded[: circuit.length]) - circuit.claimed_weight(encoded[circuit.length :].integers(), one)

    basis = _basis_at(point, circuit.wire_points, circuit.wire_points)
    minus_ones = Vector.of([-one * _total(basis[1 : circuit.calls + 1])])
    wires = Vector(kernels.wires(encoded.limbs, seeds.limbs, joint.limbs, basis.limbs, minus_ones.limbs))
    gadget_basis = _basis_at(point, 2 * circuit.wire_points, circuit.gadget_points)
    gadget_value = _total(Vector(kernels.products(gadget.limbs, gadget_basis.limbs)))
    return Vector.join(
        Vector.of([bits_factor * bits_check + weight_factor * weight_check]), wires, Vector.of([gadget_value])
    )


def decide(verifier: Vector) -> bool:
    """From the sum of all servers' queries: whether the checks gave zero, by a gadget that is true to the wires."""
    checks, *wires, gadget = verifier.integers()
    return checks == 0 and sum(map(mul, wires[::2], wires[1::2], strict=True)) % MODULUS == gadget


def added(a: Vector, b: Vector) -> Vector:
    """As `a + b`, which a device does without a compiler."""
    if len(a) != len(b):
        raise ShareError(f"Vectors of {len(a):,} and {len(b):,} elements cannot be combined.")
    return Vector(kernels.sums(a.limbs, b.limbs))


def _total(vector: Vector) -> int:
    low, high = kernels.total(vector.limbs)
    return int(high << 64 | low)


def _basis_at(point: int, order: int, count: int) -> Vector:
    """The factors that take a polynomial from its values at the first `count` roots of unity to that at `point`."""
    negated_roots, scales = _interpolation(order, count)
    return Vector(kernels.lagrange(Vector.of([point]).limbs, negated_roots.limbs, scales.limbs))


@lru_cache(16)
def _interpolation(order: int, count: int) -> tuple[Vector, Vector]:
    """−x, and 1 / Π(x − y) over the other roots y in use. Over all other roots, that product is order / x."""
    roots, per_order = roots_of_unity(order), inverse(order)
    used, unused = roots[:count], roots[count:]
    return Vector.of(-x for x in used), Vector.of(x * per_order * prod(x - y for y in unused) for x in used)
