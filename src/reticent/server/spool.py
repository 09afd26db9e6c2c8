"""Room on disk for an epoch's histories while they are summed several times over."""

import secrets
from collections.abc import Iterator
from typing import IO

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


class Spool:
    """Its key is never written anywhere, so nothing in the file outlives this object."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._cipher = file, AESGCM(secrets.token_bytes(32))
        self._sizes: list[int] = []

    def append(self, block: bytes) -> None:
        self._sizes.append(self._file.write(self._cipher.encrypt(len(self._sizes).to_bytes(12), block, None)))

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        for number, size in enumerate(self._sizes):
            yield self._cipher.decrypt(number.to_bytes(12), self._file.read(size), None)
