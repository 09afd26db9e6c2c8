"""The operator's choices, from options and a configuration file."""

import ipaddress
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

import msgspec

from reticent.aggregation.closing import LONGEST_EPOCH, Schedule
from reticent.aggregation.release import DEFAULT_HALF_LIFE
from reticent.data.durations import duration
from reticent.data.options import CatalogOptions, read_and_catalog_options
from reticent.device.remote import Remote
from reticent.errors import OptionError
from reticent.privacy.accounting import DEFAULT_DELTA, DEFAULT_EPSILON, Guarantee
from reticent.server.arrangement import PLAIN, Arrangement
from reticent.server.keys import KeyFolder
from reticent.wire.publication import UNIT
from reticent.wire.sensitive import TOPICS, TopicMap, is_prefix
from reticent.wire.tokens.work import MAX_BITS

_SHORTEST_EPOCH = timedelta(seconds=0.1)
_MOST = {"port": 65_535, "rate_limit": 10**9, "token_limit": 10**9, "min_readers": 10**8, "work_bits": MAX_BITS}
_PATHS = ("state", "keys", "catalog", "model", "second_secret")
_BETWEEN_PAIRS = re.compile(r",|[;|\s](?=\s*+\w++\s*+=)")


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
        try:
            settings = msgspec.convert((_configured(Path(config)) if config else {}) | database | dict(options), cls)
        except msgspec.ValidationError as error:
            raise OptionError(f"{config or 'An option'} is not valid: {error}.") from None
        for name, most in _MOST.items():
            if not 0 <= (getattr(settings, name) or 0) <= most:
                raise OptionError(f"--{name.replace('_', '-')} must be a whole number from 0 to {most:,}.")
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
        half_life, topics = self.length_of("half_life"), _topic_map(self.sensitive)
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
        return duration(f"--{name.replace('_', '-')}", str(getattr(self, name)))


def _address(option: str, text: str, *, allow_http: bool) -> str:
    try:
        return Remote.at(text.strip(), allow_http=allow_http).url
    except OptionError:
        kind = "an address" if allow_http else "an https address"
        raise OptionError(f"{option} must be {kind} such as https://example.org, with no password or query.") from None


def _several(given: str | list[str] | None) -> list[str]:
    return list(dict.fromkeys(filter(None, [given] if isinstance(given, str) else given or ())))


def _configured(path: Path) -> dict[str, Any]:
    """A path in the file is relative to the file."""
    values = {name.replace("-", "_").lower(): value for name, value in _toml(path).items()}
    if unknown := sorted(values.keys() - {each.name for each in fields(Settings)}):
        raise OptionError(f"{path} has a setting {unknown[0]}, and there is no such option.")
    for name, value in values.items():
        if name in (*_PATHS, "sensitive") and any(not str(each).strip() for each in _as_list(value)):
            raise OptionError(f"In {path}, {name} is empty. Give it a value, or leave it out.")
        if name == "embeddings" and isinstance(value, str) and value and (path.parent / value).is_dir():
            values[name] = str(path.parent / value)
        elif isinstance(value, str) and (name in _PATHS or (name == "sensitive" and _names_a_file(value))):
            values[name] = str(path.parent / Path(value).expanduser())
        elif name == "catalog" and isinstance(value, list):
            values[name] = [
                str(path.parent / Path(each).expanduser()) if isinstance(each, str) else each for each in value
            ]
    return values


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise OptionError(f'{path} is not TOML in UTF-8, with lines such as name = "value": {error}.') from None


def _names_a_file(sensitive: str) -> bool:
    return sensitive.strip().lower() != "none" and "=" not in sensitive


def _topic_map(given: str | Mapping[str, Any] | None) -> TopicMap | None:
    if given is None:
        return None
    if not isinstance(given, str):
        pairs = list(given.items())
    elif _names_a_file(given):
        table = _toml(Path(given))
        headed = [table.pop(name) for name in list(table) if name.lower() == "sensitive" and type(table[name]) is dict]
        pairs = [pair for each in (table, *headed) for pair in each.items()]
    elif "=" in given:
        pairs = [pair.partition("=")[::2] for pair in _BETWEEN_PAIRS.split(given) if pair.strip()]
    else:
        return {}
    topics: TopicMap = {}
    for topic, value in pairs:
        if (topic := topic.strip().lower()) not in TOPICS:
            raise OptionError(
                f"--sensitive takes TOPIC=NAME, where a topic is one of {', '.join(TOPICS)}; not {topic!r}."
            )
        topics.setdefault(topic, []).extend(_mapped_names(topic, value))
    if not any(topics.values()):
        raise OptionError("--sensitive maps nothing. If no item is sensitive, give --sensitive none.")
    return topics


def _mapped_names(topic: str, value: object) -> list[str]:
    """Several names that were taken for one would match nothing. Cutting one in two only withholds more."""
    names, marks = [], "[|;]" if isinstance(value, list) else "[|;,]"
    for text in _as_list(value):
        if not isinstance(text, str) or not (parts := list(filter(None, map(str.strip, re.split(marks, text))))):
            raise OptionError(f"In --sensitive, {topic} must have categories or address prefixes, as text.")
        names += parts
    for name in names:
        if "=" in (name.partition("?")[0] if is_prefix(name) else name) or re.match(r"(/|\w+://).*\s(/|\w+://)", name):
            raise OptionError(f"In --sensitive, {name!r} looks like several names. Put TOPIC=NAME,TOPIC=NAME.")
    return names
