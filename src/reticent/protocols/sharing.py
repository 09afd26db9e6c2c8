"""Sums over two servers, of which neither alone learns anything of a reader's numbers.

A reader gives the second server a random key, once. In each round it gives the first its numbers less that round's
stream of AES under the key, modulo 2³². Each server adds up what it holds, and the two sums add up to the readers'.
Both servers are trusted to follow these steps and not to collude, and readers to send true numbers.
"""

import secrets
from itertools import batched

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from msgspec import msgpack
from numpy.typing import NDArray

from reticent.errors import MessageError
from reticent.protocols.faults import Fault, blaming, read
from reticent.protocols.parties import Link

FIRST, SECOND = "first server", "second server"
UNIT = 2**12
"""Numbers are rounded to multiples of 1/UNIT."""
LARGEST = 32
"""And held to ± this, so that the sum over so many readers cannot wrap around:"""
MAX_READERS = 2**31 // (UNIT * LARGEST) - 1

_KEY_BYTES = 32
_CALLED_AT_ONCE = 128


def rounded(numbers: NDArray[np.floating]) -> NDArray[np.int32]:
    return np.asarray(np.rint(numbers.clip(-LARGEST, LARGEST) * UNIT), np.int32)


class Sharer:
    """A reader's side."""

    def __init__(self, link: Link) -> None:
        self._link, self._key, self._round = link, secrets.token_bytes(_KEY_BYTES), 0
        link.send(SECOND, "key", self._key)

    def send(self, numbers: NDArray[np.int32]) -> None:
        """Once in each round."""
        self._link.send(FIRST, "share", (numbers - _mask(self._key, self._round, len(numbers))).tobytes())
        self._round += 1


class Collector:
    """The first server's side. A reader who misses a round is asked no more."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self.readers: list[str] = []
        self.faults: list[Fault] = []

    async def enrol(self) -> None:
        with blaming(SECOND, "list of readers"):
            body = (await self._link.receive("readers", SECOND)).body
            self.readers, self.faults = read(body, tuple[list[str], list[Fault]])

    async def total(self, call: bytes, size: int) -> NDArray[np.float64]:
        link, total, counted = self._link, np.zeros(size, np.int32), []
        for readers in batched(self.readers, _CALLED_AT_ONCE, strict=False):
            for reader in readers:
                link.send(reader, "call", call)
            for reader in readers:
                if message := await link.listen("share", reader):
                    with blaming(reader, "share", self.faults):
                        total += read_numbers(message.body, size, np.int32)
                        counted.append(reader)
        self.readers = counted
        link.send(SECOND, "counted", msgpack.encode((counted, size)))
        with blaming(SECOND, "sum"):
            return (total + read_numbers((await link.receive("sum", SECOND)).body, size, np.int32)) / UNIT


async def second_server(link: Link, rounds: int) -> None:
    keys, faults = {}, list[Fault]()
    while message := await link.listen("key"):
        with blaming(message.sender, "key", faults):
            if len(message.body) != _KEY_BYTES:
                raise MessageError("it has the wrong length")
            keys[message.sender] = message.body
    link.send(FIRST, "readers", msgpack.encode((sorted(keys), faults)))
    for done in range(rounds):
        with blaming(FIRST, "list of readers"):
            counted, size = read((await link.receive("counted", FIRST)).body, tuple[set[str], int])
            if not counted <= keys.keys() or size < 0:
                raise MessageError("it names a stranger, or an impossible size")
        if len(counted) < 2:
            raise MessageError("Fewer than two readers are left, and the sum of one would be that reader's numbers.")
        total = np.zeros(size, np.int32)
        for reader in counted:
            total += _mask(keys[reader], done, size)
        link.send(FIRST, "sum", total.tobytes())


def read_numbers[Number: np.number](packed: bytes, size: int, kind: type[Number]) -> NDArray[Number]:
    if len(packed) != size * np.dtype(kind).itemsize:
        raise MessageError("it has the wrong length")
    return np.frombuffer(packed, kind)


def _mask(key: bytes, done: int, size: int) -> NDArray[np.int32]:
    stream = Cipher(algorithms.AES(key), modes.CTR(done.to_bytes(8) + bytes(8))).encryptor()
    return np.frombuffer(stream.update(bytes(4 * size)), np.int32)
