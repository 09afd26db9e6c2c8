"""The device's copy of the published file, which also holds the key that it has pinned and the newest version seen."""

import sqlite3
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reticent.device.protection import Protection, key_named
from reticent.device.remote import Remote
from reticent.device.store import transaction
from reticent.errors import ModelFileError, ServerError
from reticent.models import file
from reticent.models.cells import Cells
from reticent.models.model import Model
from reticent.wire.epoch_settings import EpochSettings, Tokens, settings_in
from reticent.wire.publication import Manifest, unpack, verify


@dataclass(frozen=True, repr=False)
class Published:
    etag: str | None
    signature: bytes
    manifest: Manifest
    model_file: bytes

    @classmethod
    def of(cls, etag: str | None, data: bytes) -> Published:
        return cls(etag, data[-64:], *unpack(data))

    @cached_property
    def settings(self) -> EpochSettings | None:
        return settings_in(self.manifest)

    @property
    def protection(self) -> Protection:
        return Protection.offered(self.manifest, self.settings)

    @property
    def cells(self) -> Cells | None:
        return self.settings.split.cells if self.settings and self.settings.split else None

    @property
    def tokens(self) -> Tokens | None:
        return self.settings.tokens if self.settings else None

    @cached_property
    def model(self) -> Model:
        try:
            return Model(file.decode(self.model_file, "The server's model"))
        except ModelFileError as error:
            raise ServerError(str(error)) from error


class Mirror:
    def __init__(self, folder: Path, key: str | None, stand_in: Model | None) -> None:
        self._folder, self._key = folder, key_named("key", key)
        self._kept: Published | None = None
        self.stand_in = stand_in
        """The model to use until there is a published one."""

    def current(self, db: sqlite3.Connection) -> Published | None:
        """A file that does not descend from the key given counts as none."""
        if (row := db.execute("SELECT signature FROM publication").fetchone()) is None:
            return None
        if (kept := self._kept) is None or kept.signature != row[0]:
            kept = self._kept = Published.of(*db.execute("SELECT etag, file FROM publication").fetchone())
        return kept if self._key in (None, *(signer.key for signer in kept.manifest.signers)) else None

    def update(self, remote: Remote, *, uncached: bool = False) -> bool:
        """Whether there was a newer file."""
        with transaction(self._folder) as db:
            held = self.current(db)
        if (fetched := remote.fetch(held.etag if held else None, uncached=uncached)) is None:
            return False
        with transaction(self._folder) as db:
            latest = self.current(db)  # another process may have synced meanwhile
            version = verify(fetched[1], held.manifest.signers[-1].key if held else self._key).version
            if held and version < held.manifest.version:
                raise ServerError(
                    f"The server sent version {version}, older than the {held.manifest.version} that this device has. "
                    "It was refused."
                )
            if latest and version <= latest.manifest.version:
                return False
            if latest is not held and latest:
                verify(fetched[1], latest.manifest.signers[-1].key)
            published = Published.of(*fetched)
            if published.model.epsilon is None:
                raise ServerError("The server's model was made without privacy, and was refused.")
            Protection.held(db).or_else(published.protection).hold(db)
            db.execute("DELETE FROM publication")
            db.execute("INSERT INTO publication VALUES (?, ?, ?)", [published.etag, published.signature, fetched[1]])
        self._kept = published
        return True
