"""The embeddings of the last catalogue's texts, so that a change runs the model on new texts alone."""

import hashlib
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from reticent.data import embeddings

_STORED_AS = "<f2"


class Embedded:
    def __init__(self, stored: bytes | None) -> None:
        self._vectors = msgspec.msgpack.decode(stored, type=dict[bytes, bytes]) if stored else {}

    def embed(self, texts: Sequence[str], model: str) -> NDArray[np.float32]:
        """All other texts are forgotten."""
        keys = [hashlib.blake2b(f"{model}\0{text}".encode(), digest_size=16).digest() for text in texts]
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._vectors}:
            vectors = embeddings.embed(list(new.values()), model).astype(_STORED_AS)
            self._vectors |= {key: vector.tobytes() for key, vector in zip(new, vectors, strict=True)}
        self._vectors = {key: self._vectors[key] for key in keys}
        joined = np.frombuffer(b"".join(self._vectors[key] for key in keys), _STORED_AS)
        return joined.reshape(len(keys), -1).astype(np.float32)

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self._vectors)
