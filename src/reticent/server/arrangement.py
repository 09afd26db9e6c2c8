"""Who takes part in collecting, besides this server: a second one, a relay, and whoever hands out tokens."""

from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Row

from reticent.server.keys import EpochKey
from reticent.wire import hpke
from reticent.wire.epoch_settings import EpochSettings, Gateway, Split, Tokens
from reticent.wire.publication import Epoch
from reticent.wire.tokens.issuer import IssuerKey

_ISSUER_TAG = b"issuer"


class Arrangement(Struct, frozen=True):
    """An epoch keeps the one that it opened with."""

    second_server: str | None = None
    relay: str | None = None
    tokens: Literal["off", "work", "login"] = "off"
    work_bits: int = 0


PLAIN = Arrangement()


def arrangement_of(epoch: Row[Any]) -> Arrangement:
    return msgspec.json.decode(epoch.arrangement, type=Arrangement) if epoch.arrangement else PLAIN


def settings_columns(epoch: Epoch, arranged: Arrangement, key: EpochKey, split: Split | None = None) -> dict[str, Any]:
    """Every key in them is the epoch's own, and goes when that does."""
    issuer = IssuerKey.generate() if arranged.tokens != "off" else None
    work_bits = arranged.work_bits if arranged.tokens == "work" else None
    tokens = Tokens(issuer.public.encode().hex(), work_bits) if issuer else None
    gateway_key = hpke.public_key_of(key.gateway_key).hex()
    gateway = Gateway(arranged.relay, epoch.number % 256, gateway_key) if arranged.relay else None
    return {
        "settings": EpochSettings(epoch, tokens, gateway, split).encode(),
        "issuer": issuer and key.seal_unpadded(issuer.encode(), _ISSUER_TAG),
    }


def issuer_of(epoch: Row[Any], key: EpochKey) -> IssuerKey:
    return IssuerKey.decode(key.open(epoch.issuer, _ISSUER_TAG))
