"""What makes a measurement valid, and the shape of its proof.

An encoded measurement is the cells, then the number of ones as bits that cannot spell more than `max_weight`. It is
valid if every element x is a bit and the cells add up to that number.

The elements are laid out in rows of `chunk_length`, padded with zeros. Each row is one call of the gadget
Σ left·right, where in column j = 0, 1, ... left = r^(j+1)·x and right = x − 1, for the row's joint random r. So a row
of bits gives zero. A wire is the polynomial through a random seed and then one column's lefts, or its rights, at the
roots of unity. The proof is the seeds, then the values of the gadget polynomial Σ left wire·right wire.
"""

from collections.abc import Iterable
from operator import index

from reticent.errors import OptionError
from reticent.wire.prio3.field import ShareError

MAX_LENGTH = 1_000_000
MAX_WEIGHT = 10_000


class Circuit:
    algorithm = 5

    def __init__(self, length: int, max_weight: int, chunk_length: int | None = None) -> None:
        if not 1 <= length <= MAX_LENGTH:
            raise OptionError(f"A split contribution has from 1 to {MAX_LENGTH:,} cells, not {length:,}.")
        most = min(length, MAX_WEIGHT)
        if not 1 <= max_weight <= most:
            raise OptionError(f"The most ones in a split contribution must be from 1 to {most:,}, not {max_weight:,}.")
        if chunk_length is not None and not 1 <= chunk_length <= MAX_LENGTH:
            raise OptionError(f"The chunk length must be from 1 to {MAX_LENGTH:,}, not {chunk_length:,}.")
        self.length, self.max_weight = length, max_weight
        self.encoded_length = length + len(self.weight_places())
        self.most_entries = max_weight + len(self.weight_places())
        self.chunk_length = chunk_length or best_chunk_length(self.encoded_length)
        self.calls = -(-self.encoded_length // self.chunk_length)
        self.wires = 2 * self.chunk_length
        self.wire_points = 1 << self.calls.bit_length()
        self.gadget_points = 2 * self.wire_points - 1
        self.proof_length = self.wires + self.gadget_points
        self.verifier_length = self.wires + 2

    def weight_places(self) -> list[int]:
        """What each bit of the number of ones is worth: powers of two, and the rest of `max_weight`."""
        powers = [1 << bit for bit in range(self.max_weight.bit_length() - 1)]
        return [*powers, self.max_weight - sum(powers)]

    def encode(self, ones: Iterable[int]) -> dict[int, int]:
        """The elements that are not zero, by position."""
        cells = set(map(index, ones))
        if any(not 0 <= cell < self.length for cell in cells):
            raise ShareError(f"The position of a one must be from 0 to {self.length - 1:,}.")
        if len(cells) > self.max_weight:
            raise ShareError(f"A split contribution has at most {self.max_weight:,} ones.")
        return dict.fromkeys(cells, 1) | self.encode_weight(len(cells))

    def encode_weight(self, weight: int) -> dict[int, int]:
        *powers, last = self.weight_places()
        bits = weight if weight <= sum(powers) else (weight - last) | 1 << len(powers)
        return {self.length + bit: 1 for bit in range(len(powers) + 1) if bits >> bit & 1}

    def claimed_weight(self, weight_bits: list[int], one: int) -> int:
        """From shares of the bits and of the number one, a share of what the cells must add up to."""
        return sum(place * bit for place, bit in zip(self.weight_places(), weight_bits, strict=True))


def best_chunk_length(encoded_length: int) -> int:
    """For the shortest proof. Wires have a power of two of points, so the calls should be one fewer than that."""

    def chunk_for(points: int) -> int:
        return -(-encoded_length // (points - 1))

    choices = [2 << bit for bit in range(encoded_length.bit_length())]
    return chunk_for(min(choices, key=lambda points: points + chunk_for(points)))
