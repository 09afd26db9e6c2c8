"""The device's proof.

Nearly all elements are zero. So each wire is the same polynomial but for its seed and a term for each entry that is
not, and no transform is needed: the work is `length` + `max_weight`·√`length`, which plain integers can do.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from reticent.wire.prio3.circuit import Circuit
from reticent.wire.prio3.field import MODULUS, Vector, inverse, roots_of_unity

_Polynomial = NDArray[np.object_]  # its values at the gadget's points, as Python integers


def prove(circuit: Circuit, entries: Mapping[int, int], wire_seeds: Vector, joint_randomness: Vector) -> Vector:
    seed_basis, *call_bases = _lagrange_basis(circuit)
    all_calls = np.sum(call_bases, axis=0)
    seeds, joint = wire_seeds.integers(), joint_randomness.integers()
    columns: list[list[tuple[int, int]]] = [[] for _ in range(circuit.chunk_length)]
    for position, value in entries.items():
        call, column = divmod(position, circuit.chunk_length)
        columns[column].append((call, value))

    def wire_product(column: int, terms: list[tuple[int, int]]) -> _Polynomial:
        left, right = seeds[2 * column] * seed_basis, seeds[2 * column + 1] * seed_basis - all_calls
        for call, value in terms:
            left += value * pow(joint[call], column + 1, MODULUS) % MODULUS * call_bases[call]
            right += value * call_bases[call]
        return np.asarray(left * right)

    gadget = np.zeros(circuit.gadget_points, object)
    for column, terms in enumerate(columns):
        gadget += wire_product(column, terms)
    # Decoys, so that the time taken says little about the number of ones.
    wire_product(circuit.chunk_length // 2, [(0, 1)] * (circuit.most_entries - len(entries)))
    return Vector.of([*seeds, *gadget])


def _lagrange_basis(circuit: Circuit) -> list[_Polynomial]:
    """For the seed and each call, the polynomial that is 1 at its point of a wire and 0 at the others.

    The first is (x^n − 1) / (n·(x − 1)) for n points, and the others are its rotations. The gadget's points are those
    of a wire, where x^n = 1, and one between each two, where x^n = −1.
    """
    points = circuit.wire_points
    first = [1] + [0] * (2 * points - 1)
    first[1::2] = [inverse(points // 2 * (1 - x)) for x in roots_of_unity(2 * points)[1::2]]
    twice = np.array(first * 2, object)
    return [twice[2 * (points - call) :][: circuit.gadget_points] for call in range(circuit.calls + 1)]
