"""How an epoch takes contributions, beyond the plain way: against tokens, through a relay, or split in two.

The settings travel as text, and are named by the digest of that very text.
"""

import hashlib
from typing import Annotated

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import Meta, Struct

from reticent.errors import MessageError, ServerError
from reticent.models.cells import Cells
from reticent.wire.publication import Epoch, Manifest, Seconding, check_signature, public_key
from reticent.wire.tokens.key import TokenKey
from reticent.wire.tokens.messages import Challenge
from reticent.wire.tokens.work import MAX_BITS

TOKEN_PATH = "/v1/tokens"
OPEN_EPOCH_PATH = "/v1/epochs/open"
CHALLENGE = Challenge("reticent")
"""The same everywhere. It is the key, one for each epoch, that says what a token is good for."""

_SECONDED = b"Reticent: the second server takes shares for "

_Key = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]


class Tokens(Struct, frozen=True, forbid_unknown_fields=True):
    key: Annotated[str, Meta(pattern=r"^([0-9a-f]{2})+\Z")]
    work_bits: Annotated[int, Meta(ge=0, le=MAX_BITS)] | None
    """`None` if only the site's login gives tokens."""

    @property
    def token_key(self) -> TokenKey:
        return TokenKey.decode(bytes.fromhex(self.key))


class Gateway(Struct, frozen=True, forbid_unknown_fields=True):
    relay: str
    key_id: Annotated[int, Meta(ge=0, le=255)]
    key: _Key


class Split(Struct, frozen=True, forbid_unknown_fields=True):
    cells: Cells
    first_key: _Key
    """What the first server's share is encrypted to. The second names its own key."""
    count_share: Annotated[int, Meta(ge=0, le=50)]
    """The hundredths of the budget that went to the count which closes the epoch."""


class EpochSettings(Struct, frozen=True, forbid_unknown_fields=True):
    epoch: Epoch
    tokens: Tokens | None = None
    gateway: Gateway | None = None
    split: Split | None = None

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def decode(cls, text: str) -> EpochSettings:
        try:
            return msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise MessageError(f"The epoch's settings are not valid: {error}.") from None


def digest_of(settings: str) -> bytes:
    return hashlib.sha256(settings.encode()).digest()


def second(settings: str, share_key: bytes, identity: Ed25519PrivateKey) -> Seconding:
    signature = identity.sign(_SECONDED + digest_of(settings) + share_key)
    return Seconding(public_key(identity), share_key.hex(), signature.hex())


def settings_in(manifest: Manifest) -> EpochSettings | None:
    """`None` while a split epoch waits for its cells, when it takes nothing."""
    is_split, seconding = manifest.channel == "split", manifest.second
    if manifest.settings is None:
        return None if is_split else EpochSettings(manifest.epoch)
    try:
        settings = EpochSettings.decode(manifest.settings)
        if seconding:
            signed = _SECONDED + digest_of(manifest.settings) + bytes.fromhex(seconding.share_key)
            check_signature(seconding.key, bytes.fromhex(seconding.signature), signed)
    except ValueError, InvalidSignature:
        raise ServerError("The epoch's settings are not valid, or lack the second server's signature.") from None
    if settings.epoch != manifest.epoch or not is_split == bool(settings.split) == bool(seconding):
        raise ServerError("The epoch's settings do not agree with the rest of the server's file.")
    return settings
