"""Several arrays of numbers as the body of one message."""

from typing import Any

import numpy as np
from msgspec import msgpack
from numpy.typing import ArrayLike, NDArray

_decode = msgpack.Decoder(list[bytes]).decode


class Packet:
    """A message's form: the type of each array, which both ends know."""

    def __init__(self, *types: str) -> None:
        self._types = [np.dtype(name) for name in types]

    def write(self, *arrays: ArrayLike) -> bytes:
        return msgpack.encode([np.asarray(a, kind).tobytes() for a, kind in zip(arrays, self._types, strict=True)])

    def read(self, body: bytes) -> list[NDArray[Any]]:
        return [np.frombuffer(part, kind) for part, kind in zip(_decode(body), self._types, strict=True)]
