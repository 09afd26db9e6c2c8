"""Which items fall under a category, an address prefix or a sensitive topic. In doubt, an item does."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from reticent.data.details import Details
from reticent.wire.address import Address, decoded

TOPICS = ("politics", "sex", "religion", "health")

type TopicMap = dict[str, list[str]]
"""For each topic, the site's own categories and address prefixes."""

_LEVELS = re.compile(r"[/\\>›»|,;:]")  # noqa: RUF001 (breadcrumbs have these)
_BELOW = " > "
_WORDS = re.compile(r"[^\W_]+")
_NO_DETAILS = Details()


def is_prefix(name: str) -> bool:
    return name.startswith("/") or bool(Address.of(name).host)


def plain_name(category: str) -> str:
    """The same whatever the letter case, Unicode form, spacing and mark between levels."""
    return _BELOW.join(_levels(category))


def names_of(category: str, depth: int = 4) -> set[str]:
    """The plain name, and each run of up to `depth` levels: "News > Politics" is also "news" and "politics"."""
    levels = _levels(category)
    runs = (levels[first : first + length] for first in range(len(levels)) for length in range(1, depth + 1))
    return set(map(_BELOW.join, (levels, *runs))) - {""}


class Withheld:
    def __init__(self, names: Iterable[str]) -> None:
        names = set(names)
        # Without a scheme, "Node.js/React" could be either.
        self._categories = {plain_name(name) for name in names if not (name.startswith("/") or "://" in name)}
        self._prefixes = [(each.site, _folded_path(each)) for each in map(Address.of, filter(is_prefix, names))]
        self._topics = self._categories.intersection(TOPICS)
        self._depth = max((name.count(_BELOW) + 1 for name in self._categories), default=0)
        self._covers_label = cache(self._match_label)

    @classmethod
    def of(cls, names: Iterable[str], topics: TopicMap) -> Withheld:
        """A topic stands for its own name as well as for whatever the operator mapped to it."""
        return cls(each for name in names for each in (name, *topics.get(plain_name(name), ())))

    def covers(self, item: str, categories: Iterable[str] = (), details: Details = _NO_DETAILS, place: int = 0) -> bool:
        """By its id and categories, and by the tags, address and aliases that `details` has at its `place`."""
        tags, aliases = (column[place] if column else () for column in (details.tags, details.aliases))
        addresses = filter(None, (item, details.addresses[place] if details.addresses else "", *aliases))
        return any(map(self._covers_label, (*categories, *tags))) or any(map(self._covers_address, addresses))

    def _match_label(self, label: str) -> bool:
        return self._names_a_topic(label) or not self._categories.isdisjoint(names_of(label, self._depth))

    def _covers_address(self, text: str) -> bool:
        if not (self._prefixes or (self._topics and "/" in text)):
            return False
        address = Address.of(text)
        site, segments = address.site, address.segments
        # The last segment is the page's own name, in which a word says little.
        sections = (*site.split(".")[:-2], *(segments[:-1] or segments)) if "/" in text else ()
        if any(map(self._names_a_topic, sections)):
            return True
        path = _folded_path(address)
        return any(
            (path.startswith(start) and (site == wanted or not (site and wanted)))
            or (not wanted and not address.scheme.endswith("://") and f"{site}/{path}".startswith(start))  # index.php/x
            for wanted, start in self._prefixes
        )

    def _names_a_topic(self, text: str) -> bool:
        return not self._topics.isdisjoint(_WORDS.findall(_folded(text)))


def _levels(category: str) -> list[str]:
    return [" ".join(words) for level in _LEVELS.split(_folded(category)) if (words := level.split())]


def _folded_path(address: Address) -> str:
    return _folded("/".join(address.segments) + decoded(address.tail))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
