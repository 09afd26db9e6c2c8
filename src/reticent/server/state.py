"""The database and the keys together, and this replica's copy of what is published."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from reticent.errors import OutputError
from reticent.models import file
from reticent.models.summary import figures
from reticent.progress import printable
from reticent.server.database import Database
from reticent.server.inbox import Inbox
from reticent.server.keys import KeyFolder, Reached
from reticent.server.settings import Rules
from reticent.server.site import Site
from reticent.wire.epoch_settings import EpochSettings, settings_in
from reticent.wire.publication import Manifest, unpack
from reticent.wire.report import Reports

log = logging.getLogger("reticent")


@dataclass(frozen=True, repr=False)
class Current:
    file: bytes
    etag: str
    manifest: Manifest
    rules: Rules
    min_readers: int
    """What the open epoch waits for."""
    notices: list[str]

    @cached_property
    def settings(self) -> EpochSettings | None:
        return settings_in(self.manifest)

    @cached_property
    def reports(self) -> Reports | None:
        return Reports(self.manifest.settings) if self.manifest.second and self.manifest.settings else None

    @property
    def figures(self) -> dict[str, Any]:
        return self._of_the_model[0]

    @property
    def asks_for_order(self) -> bool:
        return self._of_the_model[1]

    @cached_property
    def _of_the_model(self) -> tuple[dict[str, Any], bool]:
        model = file.decode(unpack(self.file)[1])
        return figures(model), model.follows is not None


class State:
    current: Current

    def __init__(self, database: Database, keys: KeyFolder, clock: Callable[[], float] = time.time) -> None:
        self.database, self.keys, self.clock = database, keys, clock
        self.inbox = Inbox(database, keys)
        self._version, self._refreshing = 0, threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Site]:
        with self.database.reading() as db:
            yield Site(db, self.keys, self.clock())

    @contextmanager
    def changing(self) -> Iterator[Site]:
        """All or nothing, and one replica at a time."""
        with self.database.writing() as db:
            yield (site := Site(db, self.keys, self.clock()))
        if site.is_published:
            self.refresh()

    def refresh(self) -> None:
        """Take up whatever any replica has published."""
        with self._refreshing:
            with self.reading() as site:
                if site.row.version == self._version:
                    return
                published, rules = site.document("publication") or b"", site.rules
                min_readers = site.schedule.min_readers if site.epochs("open")[0].count_share else 0
                notices = msgspec.json.decode(site.row.notices, type=list[str])
            manifest, reached = unpack(published)[0], self.keys.reached()
            if manifest.version > reached.version:
                with suppress(OutputError):  # a full disk must not stop the file from being served
                    self.keys.mark_reached(
                        Reached(manifest.version, max(manifest.epoch.number, reached.epoch), manifest.signers)
                    )
            for notice in notices:
                if not self._version or notice not in self.current.notices:
                    log.warning("%s", printable(notice))
            etag = f'"{hashlib.sha256(published).hexdigest()[:32]}"'
            self.current = Current(published, etag, manifest, rules, min_readers, notices)
            self._version = manifest.version
