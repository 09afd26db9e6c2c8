"""What all of a device's calls rest on: its folder, its clock and its copy of the model."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reticent.device import store
from reticent.device.events import item_id
from reticent.device.policy import Choices
from reticent.device.profile import Profile
from reticent.device.protection import Pins, key_named
from reticent.device.remote import Remote
from reticent.device.steering.stereotypes import Stereotypes
from reticent.device.sync import Mirror
from reticent.errors import OptionError
from reticent.files import FilePath
from reticent.models.model import Model


class Base:
    def __init__(
        self,
        folder: FilePath,
        server: str | None = None,
        *,
        key: str | None = None,
        second_key: str | None = None,
        relay: str | None = None,
        token_url: str | None = None,
        token_headers: Mapping[str, str] | None = None,
        model: Model | None = None,
        profile: str = "default",
        stereotypes: Mapping[str, Any] | None = None,
        opt_out: bool | None = None,
        allow_http: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        if not isinstance(model, Model | None):
            raise OptionError("model must come from reticent.load or reticent.build.")
        if not isinstance(profile, str | int) or not isinstance(opt_out, bool | None):
            raise OptionError("profile must be a name, and opt_out True, False or None.")
        self.folder, self._name = path_of("folder", folder).absolute(), item_id(profile, "A profile's name")
        self._clock, self._stereotypes = clock, Stereotypes({} if stereotypes is None else stereotypes)
        self._remote = None if server is None else Remote.at(server, allow_http=allow_http)
        relay, self._token_url = (
            None if url is None else Remote.at(url, allow_http=allow_http, name=name).url + "/" * url.endswith("/")
            for name, url in (("relay", relay), ("token_url", token_url))
        )
        if not isinstance(token_headers, Mapping | None):
            raise OptionError("token_headers must map the names of headers to their values.")
        self._pins, self._token_headers = Pins(key_named("second_key", second_key), relay), token_headers or {}
        self._mirror = Mirror(self.folder, key, model)
        self._opt_out = os.environ.get("DO_NOT_TRACK", "0") not in ("", "0") if opt_out is None else opt_out
        with self._open():
            pass

    def __repr__(self) -> str:
        return f"Device({str(self.folder)!r})"

    @property
    def model(self) -> Model | None:
        with self._open() as profile:
            return profile.model

    @contextmanager
    def _open(self) -> Iterator[Profile]:
        with store.transaction(self.folder) as db:
            yield Profile.opened(db, self._name, self._mirror, self._clock())

    def _choices(self) -> Choices:
        with self._open() as profile:
            return profile.choices

    def _server(self) -> Remote:
        if self._remote is None:
            raise OptionError("This device has no server. Give one with Device(folder, server=...).")
        return self._remote


def path_of(name: str, value: FilePath) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in str(value):
        raise OptionError(f"{name} must be a path, as text or a Path.")
    return Path(value)


def yes_or_no(answer: bool) -> bool:
    """The text "false" from a form must not pass for a yes."""
    if not isinstance(answer, bool):
        raise OptionError("Give True or False.")
    return answer
