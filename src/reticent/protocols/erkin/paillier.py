"""Paillier's encryption, E(m) = (1 + n)^m · r^n mod n², made quick for bulk work. Keys and decryption are `phe`'s.

Each r is a power of one public number, so r^n is a product of entries from a table (Damgård, Jurik and Nielsen, "A
Generalization of Paillier's Public-Key System with Applications to Electronic Voting", 2010).
"""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, batched, repeat

from gmpy2 import mpz  # type: ignore[import-untyped]
from phe import PaillierPrivateKey, generate_paillier_keypair  # type: ignore[import-untyped]

KEY_BITS = 2048
HIDING_BITS = 64
"""A mask is this much longer than what it hides."""

type Encrypted = int

_ONE: int = mpz(1)  # GMP's integers act as Python's, and what is multiplied by one becomes one
_WIDTH = KEY_BITS // 4  # bytes of a ciphertext


def write(numbers: Iterable[int]) -> bytes:
    return b"".join(number.to_bytes(_WIDTH) for number in numbers)


def read(body: bytes) -> list[int]:
    return [mpz.from_bytes(body[at : at + _WIDTH]) for at in range(0, len(body), _WIDTH)]


def generate() -> tuple[Key, PaillierPrivateKey]:
    public, private = generate_paillier_keypair(n_length=KEY_BITS)
    return Key(mpz(public.n), mpz(public.raw_encrypt(0))), private


@dataclass(frozen=True)
class Key:
    n: int
    zero: Encrypted

    @cached_property
    def square(self) -> int:
        return self.n * self.n

    def encrypt(self, value: int) -> Encrypted:
        """Hidden from those who cannot factor n, for which an exponent of half its length is enough."""
        return self._shifted(self._noise(KEY_BITS // 2), value)

    def masked(self, ciphertext: Encrypted, mask: int) -> Encrypted:
        """With the mask added, and so fresh that not even the key's owner can tell how it was made."""
        return self._shifted(self.add(ciphertext, self._noise(KEY_BITS + HIDING_BITS)), mask)

    def add(self, first: Encrypted, second: Encrypted) -> Encrypted:
        return first * second % self.square

    def negated(self, ciphertext: Encrypted) -> Encrypted:
        return pow(ciphertext, -1, self.square)

    def total(self, ciphertexts: Iterable[Encrypted]) -> Encrypted:
        product, square = _ONE, self.square
        for ciphertext in ciphertexts:
            product = product * ciphertext % square
        return product

    def combinations(self, ciphertexts: Sequence[Encrypted], weights: Sequence[Sequence[int]]) -> list[Encrypted]:
        """Σ weight·ciphertext for each row of weights, none negative. By Straus's method: all of a row's powers share
        their squarings, and all rows share the small powers."""
        bits = max(max(row) for row in weights).bit_length()
        window = min(range(1, 7), key=lambda window: 2**window + len(weights) * bits / window)
        tables, sums = [self._powers(ciphertext, 2**window) for ciphertext in ciphertexts], []
        for row in weights:
            total = _ONE
            for shift in reversed(range(0, bits, window)):
                digits = (weight >> shift & 2**window - 1 for weight in row)
                picked = [table[digit] for table, digit in zip(tables, digits, strict=True) if digit]
                total = self.total([pow(total, 2**window, self.square), *picked])
            sums.append(total)
        return sums

    def _shifted(self, ciphertext: Encrypted, value: int) -> Encrypted:
        return self.add(ciphertext, 1 + value % self.n * self.n)

    def _powers(self, base: int, count: int) -> list[int]:
        return list(accumulate(repeat(base, count - 1), self.add, initial=_ONE))

    def _noise(self, bits: int) -> int:
        rows = _table(self)
        while len(rows) < bits // 8:
            rows.append(self._powers(self.add(rows[-1][-1], rows[-1][1]), 256))
        return self.total(row[byte] for row, byte in zip(rows, secrets.token_bytes(bits // 8), strict=False))


@lru_cache(1)
def _table(key: Key) -> list[list[int]]:
    """Row i holds the powers of zero^(256^i). It is public, so the parties of one process share it."""
    return [key._powers(key.zero, 256)]


@dataclass(frozen=True)
class Packing:
    """Many numbers side by side in one plaintext. Some may be negative on the way, as long as none is when unpacked."""

    bits: int

    @property
    def slots(self) -> int:
        return (KEY_BITS - 1) // self.bits

    def pack(self, values: Iterable[int]) -> list[int]:
        blocks = batched(values, self.slots, strict=False)
        return [sum(int(value) << self.bits * slot for slot, value in enumerate(block)) for block in blocks]

    def unpack(self, blocks: Iterable[int], count: int) -> list[int]:
        top = 2**self.bits - 1
        return [int(block >> self.bits * slot & top) for block in blocks for slot in range(self.slots)][:count]
