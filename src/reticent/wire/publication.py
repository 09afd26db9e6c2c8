"""The one file that everybody fetches: what it says besides the model, and whether to believe it."""

from datetime import datetime
from itertools import pairwise
from typing import Annotated, Literal

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Meta, Struct

from reticent.errors import ModelFileError, OptionError, ServerError
from reticent.privacy.accounting import Cost, Guarantee
from reticent.wire import envelope
from reticent.wire.sensitive import TopicMap

MODEL_PATH = "/v1/model"
UNIT = "contribution"

_NAME = "The server's file"
_ENDORSEMENT = b"Reticent: the next signing key is "

_Counter = Annotated[int, Meta(ge=1, lt=2**31)]
_Shares = Annotated[list[Annotated[float, Meta(ge=0, le=1)]], Meta(min_length=5, max_length=5)]


class Epoch(Struct, frozen=True):
    """The terms on which contributions are being taken. They never change while the epoch is open."""

    number: _Counter
    opened: Annotated[datetime, Meta(tz=True)]
    epsilon: float
    delta: float
    selects_items: bool

    @property
    def guarantee(self) -> Guarantee:
        return Guarantee(self.epsilon, self.delta, UNIT)

    @property
    def cost(self) -> Cost:
        return Cost.of(self.guarantee, selects_items=self.selects_items)


class Signer(Struct, frozen=True):
    key: str
    """An Ed25519 public key, in hexadecimal."""
    endorsement: str = ""
    """The signature of the key before it."""


class Seconding(Struct, frozen=True):
    """The second server's word that it takes shares under an epoch's settings. All are in hexadecimal."""

    key: str
    """Its lasting Ed25519 key, by which devices know it."""
    share_key: str
    signature: str


class Manifest(Struct, frozen=True):
    version: Annotated[int, Meta(ge=1, lt=2**53)]
    signers: Annotated[list[Signer], Meta(min_length=1)]
    """Every key that the server has had. The last one signed this file."""
    epoch: Epoch
    sensitive: TopicMap | None
    """`None` until the operator has said which items are sensitive, and until then nothing is shared."""
    star_shares: _Shares
    channel: Literal["direct", "split"] = "direct"
    settings: str | None = None
    """The text of the `EpochSettings`, if there is more to them than `epoch`."""
    second: Seconding | None = None


def public_key(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def endorse(successor: Ed25519PrivateKey, by: Ed25519PrivateKey) -> Signer:
    key = public_key(successor)
    return Signer(key, by.sign(_ENDORSEMENT + key.encode()).hex())


def sign(manifest: Manifest, model: bytes, key: Ed25519PrivateKey) -> bytes:
    signed = envelope.to_sign(msgspec.json.encode(manifest), model)
    return signed + key.sign(signed)


def unpack(data: bytes) -> tuple[Manifest, bytes]:
    """The manifest and the model file, without asking who signed them."""
    try:
        parts = envelope.unwrap(data, _NAME)
        manifest = msgspec.json.decode(parts.manifest, type=Manifest)
        _ = manifest.epoch.guarantee, 1 / sum(manifest.star_shares)
    except ModelFileError as error:
        raise ServerError(str(error)) from None
    except (msgspec.DecodeError, UnicodeError, OptionError, ZeroDivisionError, RecursionError) as error:
        raise ServerError(f"{_NAME} has a manifest that is not valid.") from error
    return manifest, parts.model


def verify(data: bytes, trusted: str | None) -> Manifest:
    """The file must be signed by the `trusted` key or by one that it handed over to. `None` trusts the file's own."""
    manifest, parts = unpack(data)[0], envelope.unwrap(data, _NAME)
    keys = [signer.key for signer in manifest.signers]
    if trusted is not None and trusted not in keys:
        raise ServerError(f"{_NAME} is signed with a key that this device does not trust, and was refused.")
    try:
        for earlier, later in pairwise(manifest.signers[keys.index(trusted or keys[0]) :]):
            check_signature(earlier.key, bytes.fromhex(later.endorsement), _ENDORSEMENT + later.key.encode())
        check_signature(keys[-1], parts.signature, parts.signed)
    except InvalidSignature, ValueError:
        raise ServerError(f"{_NAME} has a bad signature, and was refused.") from None
    return manifest


def check_signature(key: str, signature: bytes, message: bytes) -> None:
    Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(signature, message)
