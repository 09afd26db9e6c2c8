"""The layout of the published file: a manifest, a model file, and a signature over all that comes before it."""

import struct
from typing import NamedTuple

from reticent.errors import ModelFileError
from reticent.files import FilePath
from reticent.models import file
from reticent.models.contents import Contents

_MAGIC, _FORMAT = b"RETISIGN", 1
_PREAMBLE = struct.Struct("<8sII")  # magic, format, the manifest's length
_SIGNATURE_BYTES = 64


class Envelope(NamedTuple):
    manifest: bytes
    model: bytes
    signed: bytes
    signature: bytes


def to_sign(manifest: bytes, model: bytes) -> bytes:
    return _PREAMBLE.pack(_MAGIC, _FORMAT, len(manifest)) + manifest + model


def unwrap(data: bytes, name: str) -> Envelope:
    if not data.startswith(_MAGIC) or len(data) < _PREAMBLE.size + _SIGNATURE_BYTES:
        raise ModelFileError(f"{name} is not a whole file as a Reticent server publishes it.")
    _, version, length = _PREAMBLE.unpack_from(data)
    if version != _FORMAT:
        raise ModelFileError(
            f"{name} has format version {version}, and only {_FORMAT} is known here. Upgrade Reticent."
        )
    signed, model_start = data[:-_SIGNATURE_BYTES], _PREAMBLE.size + length
    return Envelope(signed[_PREAMBLE.size : model_start], signed[model_start:], signed, data[-_SIGNATURE_BYTES:])


def read_model(path: FilePath) -> Contents:
    """From a plain or a published file. Whose signature it bears is for a device to check, which knows the key."""
    data = file.read_bytes(path)
    return file.decode(unwrap(data, str(path)).model if data.startswith(_MAGIC) else data, str(path))
