"""Read `--sensitive`, from its pairs, a file or the configuration. `sensitive.py` holds it against the catalogue."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reticent.errors import OptionError
from reticent.server.config import as_list, names_a_file, read_toml
from reticent.wire.sensitive import TOPICS, TopicMap, is_prefix

_BETWEEN_PAIRS = re.compile(r",|[;|\s](?=\s*+\w++\s*+=)")


def read_topic_map(given: str | Mapping[str, Any] | None) -> TopicMap | None:
    if given is None:
        return None
    if not isinstance(given, str):
        pairs = list(given.items())
    elif names_a_file(given):
        table = read_toml(Path(given))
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
    for text in as_list(value):
        if not isinstance(text, str) or not (parts := list(filter(None, map(str.strip, re.split(marks, text))))):
            raise OptionError(f"In --sensitive, {topic} must have categories or address prefixes, as text.")
        names += parts
    for name in names:
        if "=" in (name.partition("?")[0] if is_prefix(name) else name) or re.match(r"(/|\w+://).*\s(/|\w+://)", name):
            raise OptionError(f"In --sensitive, {name!r} looks like several names. Put TOPIC=NAME,TOPIC=NAME.")
    return names
