"""Which items fall under a category, an address prefix or a sensitive topic. In doubt, an item does."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import unquote

from reticent.data.names import ADDRESS_STARTS

TOPICS = ("politics", "sex", "religion", "health")

TopicMap: TypeAlias = dict[str, list[str]]
"""For each topic, the site's own categories and address prefixes."""

_ADDRESS = re.compile(r"(?:https?://(?:www\.)?([^/]*))?/*(.*)", re.DOTALL)
_LEVELS = re.compile(r"\s*[/>,;]\s*")


def is_prefix(name: str) -> bool:
    return name.lower().startswith(ADDRESS_STARTS)


def names_of(category: str) -> set[str]:
    """An item in "News > Politics" is also in "News" and in "Politics"."""
    return {category.casefold(), *_LEVELS.split(category.casefold())}


@dataclass(frozen=True, repr=False)
class Withheld:
    categories: frozenset[str]
    prefixes: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, names: Iterable[str], topics: TopicMap) -> "Withheld":
        """A topic stands for a category of its own name as well as for whatever the operator mapped to it."""
        meant = {each.casefold() for name in names for each in (name, *topics.get(name.casefold(), ()))}
        prefixes = tuple(_host_and_path(name.rstrip("/")) for name in meant if is_prefix(name))
        return cls(frozenset(name for name in meant if not is_prefix(name)), prefixes)

    def covers(self, item: str, categories: Iterable[str]) -> bool:
        if any(not self.categories.isdisjoint(names_of(category)) for category in categories):
            return True
        host, path = _host_and_path(item) if self.prefixes else ("", "")
        return any(path.startswith(start) and (host == site or not (host and site)) for site, start in self.prefixes)


def _host_and_path(address: str) -> tuple[str, str]:
    match = _ADDRESS.fullmatch(unquote(address).casefold())
    return (match[1] or "", match[2]) if match else ("", "")
