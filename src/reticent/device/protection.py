"""The most that this site has ever kept from itself. A device does not settle for less by itself."""

import re
import secrets
import sqlite3
from dataclasses import dataclass

from reticent.device.store import OF_THE_DEVICE, Shelf
from reticent.errors import OptionError, SharingError
from reticent.wire.epoch_settings import EpochSettings
from reticent.wire.publication import Manifest

_QUIET_SECONDS = 30, 300


@dataclass(frozen=True)
class Protection:
    is_split: bool = False
    second_key: str | None = None
    relay: str | None = None

    @classmethod
    def offered(cls, manifest: Manifest, settings: EpochSettings | None) -> Protection:
        relay = settings.gateway.relay if settings and settings.gateway else None
        return cls(manifest.channel == "split", manifest.second.key if manifest.second else None, relay)

    @classmethod
    def held(cls, db: sqlite3.Connection) -> Protection:
        return Shelf(db, OF_THE_DEVICE).get(cls) or cls()

    def hold(self, db: sqlite3.Connection) -> None:
        if self != self.held(db):
            Shelf(db, OF_THE_DEVICE).put(self)

    def or_else(self, other: Protection) -> Protection:
        return Protection(
            self.is_split or other.is_split, self.second_key or other.second_key, self.relay or other.relay
        )


@dataclass(frozen=True)
class Quiet:
    """After a request that shows who is asking, an upload could be matched to it. Automatic sharing waits this out."""

    until: float = 0

    @classmethod
    def begin(cls, db: sqlite3.Connection, now: float) -> None:
        Shelf(db, OF_THE_DEVICE).put(cls(now + secrets.SystemRandom().uniform(*_QUIET_SECONDS)))

    @classmethod
    def seconds_left(cls, db: sqlite3.Connection, now: float) -> float:
        left = (Shelf(db, OF_THE_DEVICE).get(cls) or cls()).until - now
        return left if 0 < left <= _QUIET_SECONDS[1] else 0  # the clock may have been put back


@dataclass(frozen=True)
class Pins:
    """What the program has fixed, and no file from the server can change."""

    second_key: str | None
    relay: str | None

    def require(self, offered: Protection, held: Protection) -> None:
        if self.second_key and offered.second_key != self.second_key:
            raise SharingError("Nothing was shared: the site does not use the second server that second_key names.")
        if self.relay and not offered.relay:
            raise SharingError("Nothing was shared: a relay is given, and the site takes nothing through one.")
        if held.is_split and not offered.is_split:
            change = "no longer splits contributions between two servers"
        elif not self.second_key and held.second_key not in (None, offered.second_key):
            change = "has another second server than before"
        elif not self.relay and held.relay not in (None, offered.relay):
            change = "has another relay than before, or none"
        else:
            return
        raise SharingError(f"Nothing was shared: the site {change}. If the reader agrees, call accept_channel().")


def key_named(name: str, key: str | None) -> str | None:
    if key is not None and not (isinstance(key, str) and re.fullmatch("[0-9a-fA-F]{64}", key)):
        raise OptionError(f"{name} must be that server's public key: 64 hexadecimal digits.")
    return key and key.lower()
