"""The operator's choices, from options and a configuration file."""

import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

import msgspec

from reticent.aggregation.closing import LONGEST_EPOCH, Schedule
from reticent.aggregation.release import DEFAULT_HALF_LIFE
from reticent.data.choices import flag
from reticent.data.durations import duration
from reticent.data.options import CatalogOptions, read_and_catalog_options
from reticent.device.remote import Remote
from reticent.errors import OptionError
from reticent.privacy.accounting import DEFAULT_DELTA, DEFAULT_EPSILON, Guarantee
from reticent.server.arrangement import PLAIN, Arrangement
from reticent.server.config import read_config
from reticent.server.keys import KeyFolder
from reticent.server.topics import read_topic_map
from reticent.wire.publication import UNIT
from reticent.wire.sensitive import TopicMap
from reticent.wire.tokens.work import MAX_BITS

_SHORTEST_EPOCH = timedelta(seconds=0.1)
_MOST = {"port": 65_535, "rate_limit": 10**9, "token_limit": 10**9, "min_readers": 10**8, "work_bits": MAX_BITS}


@dataclass(frozen=True)
class Rules:
    """What all replicas must agree on. They are kept in the database, where the last replica to start sets them."""

    guarantee: Guarantee
    schedule: Schedule
    half_life: timedelta
    sensitive: TopicMap | None
    embeddings: str | None
    arrangement: Arrangement = PLAIN


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Named as the options are."""

    state: str = "reticent-state"
    keys: str | None = None
    database: str | None = field(default=None, repr=False)
    host: str = "127.0.0.1"
    port: int = 8000
    trusted_proxies: str | list[str] = "127.0.0.1,::1"
    rate_limit: int = 6000
    catalog: str | list[str] | None = None
    catalog_item: str | int | None = None
    catalog_title: str | int | None = None
    catalog_category: str | int | None = None
    catalog_text: str | int | None = None
    catalog_tags: str | int | None = None
    catalog_publisher: str | int | None = None
    catalog_address: str | int | None = None
    catalog_picture: str | int | None = None
    catalog_language: str | int | None = None
    catalog_published: str | int | None = None
    catalog_expires: str | int | None = None
    catalog_price: str | int | None = None
    catalog_stock: str | int | None = None
    catalog_time_format: str | None = None
    catalog_decimal: str | None = None
    catalog_separator: str | None = None
    catalog_header: bool | None = None
    catalog_encoding: str | None = None
    feed: str | list[str] | None = field(default=None, repr=False)
    feed_interval: str | float = "5m"
    keep_items: str | float = "30d"
    model: str | None = None
    embeddings: str | None = None
    sensitive: str | dict[str, list[str] | str] | None = None
    epsilon: float = DEFAULT_EPSILON
    delta: float = DEFAULT_DELTA
    epoch: str | float = "24h"
    min_readers: int | None = None
    half_life: str | float = f"{DEFAULT_HALF_LIFE.days}d"
    role: Literal["first", "second"] = "first"
    channel: Literal["direct", "split"] | None = None
    second_server: str | None = None
    second_secret: str | None = None
    relay: str | None = None
    tokens: Literal["off", "work", "login"] | None = None
    work_bits: int = 20
    token_limit: int = 60

    @classmethod
    def of(cls, options: Mapping[str, Any], config: str | None = None) -> Settings:
        """Options come before RETICENT_DATABASE, and that before the file."""
        database = {"database": url} if (url := os.environ.get("RETICENT_DATABASE")) else {}
        configured = read_config(Path(config), {each.name for each in fields(cls)}) if config else {}
        try:
            settings = msgspec.convert(configured | database | dict(options), cls)
        except msgspec.ValidationError as error:
            raise OptionError(f"{config or 'An option'} is not valid: {error}.") from None
        for name, most in _MOST.items():
            if not 0 <= (getattr(settings, name) or 0) <= most:
                raise OptionError(f"{flag(name)} must be a whole number from 0 to {most:,}.")
        return settings

    @property
    def key_folder(self) -> KeyFolder:
        return KeyFolder(Path(self.keys)) if self.keys else KeyFolder.of_state(Path(self.state))

    @property
    def proxies(self) -> list[str]:
        names = ",".join(_several(self.trusted_proxies)).replace(",", " ").split()
        try:
            return names if names == ["*"] else [str(ipaddress.ip_network(name, strict=False)) for name in names]
        except ValueError as error:
            raise OptionError(f"--trusted-proxies takes addresses or networks such as 10.0.0.0/8: {error}.") from None

    @property
    def catalog_files(self) -> list[str]:
        return _several(self.catalog)

    @property
    def feeds(self) -> list[str]:
        return _several(self.feed)

    def rules(self) -> Rules:
        guarantee, shortest = Guarantee(self.epsilon, self.delta, UNIT), self.length_of("epoch")
        if not _SHORTEST_EPOCH <= shortest <= LONGEST_EPOCH:
            raise OptionError(f"--epoch must be from {_SHORTEST_EPOCH.total_seconds():g}s to {LONGEST_EPOCH.days}d.")
        schedule = Schedule.of(shortest, self.min_readers, guarantee)
        half_life, topics = self.length_of("half_life"), read_topic_map(self.sensitive)
        return Rules(guarantee, schedule, half_life, topics, self.embeddings or None, self._arrangement())

    @property
    def catalog_options(self) -> CatalogOptions:
        given = {name: value for name, value in vars(self).items() if name.startswith("catalog_") and value is not None}
        return read_and_catalog_options(given)[1]

    @property
    def second_address(self) -> str | None:
        """What passes between the servers is encrypted, so plain HTTP will do."""
        return self.second_server and _address("--second-server", self.second_server, allow_http=True)

    def _arrangement(self) -> Arrangement:
        """Without tokens, nothing would hold back a flood of what the server cannot see into or trace."""
        if bool(self.second_server) != bool(self.second_secret) or (self.channel == "split" and not self.second_server):
            raise OptionError("The split channel takes both --second-server and --second-secret.")
        second = self.second_address if self.channel != "direct" else None
        relay = self.relay and _address("--relay", self.relay, allow_http=False)
        tokens = self.tokens or ("work" if second or relay else "off")
        return Arrangement(second or None, relay or None, tokens, self.work_bits if tokens == "work" else 0)

    def length_of(self, name: str) -> timedelta:
        """A bare number in the configuration is refused as it is in an option, for lack of a unit."""
        return duration(flag(name), str(getattr(self, name)))


def _address(option: str, text: str, *, allow_http: bool) -> str:
    try:
        return Remote.at(text.strip(), allow_http=allow_http).url
    except OptionError:
        kind = "an address" if allow_http else "an https address"
        raise OptionError(f"{option} must be {kind} such as https://example.org, with no password or query.") from None


def _several(given: str | list[str] | None) -> list[str]:
    return list(dict.fromkeys(filter(None, [given] if isinstance(given, str) else given or ())))
