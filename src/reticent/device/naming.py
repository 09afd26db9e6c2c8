"""The site's own id for whatever the reader's history calls an item."""

from collections import defaultdict
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from reticent.models.contents import Contents
from reticent.wire.address import Address, bare, decoded, is_address

_Path = tuple[str, ...]
_Query = frozenset[tuple[str, str]]


class _Pages:
    """A model's addresses, to be found in any spelling and with more parameters than are listed."""

    def __init__(self, numbers: Mapping[str, int]) -> None:
        self._keys: dict[_Path, set[frozenset[str]]] = defaultdict(set)
        self._listed: dict[tuple[_Path, _Query], list[tuple[str, int]]] = defaultdict(list)
        for name in filter(is_address, numbers):
            address = Address.of(name)
            path, query = address.segments, _query(address)
            self._keys[path].add(frozenset(key for key, _ in query))
            self._listed[path, query].append((address.site, numbers[name]))

    def find(self, address: Address) -> int | None:
        """The item that fits most closely, unless another fits as well."""
        site, path, query = address.site, address.segments, _query(address)
        fits: dict[tuple[int, bool], set[int]] = defaultdict(set)
        for keys in self._keys.get(path, ()):
            wanted = frozenset(pair for pair in query if pair[0] in keys)
            for listed_site, number in self._listed.get((path, wanted), ()):
                if site == listed_site or not (site and listed_site):
                    fits[len(wanted), site == listed_site].add(number)
        closest = fits[max(fits)] if fits else ()
        return min(closest) if len(closest) == 1 else None


_PAGES: WeakKeyDictionary[Contents, _Pages] = WeakKeyDictionary()


def public_id(item: str, contents: Contents | None) -> str:
    """An alias or address becomes its item's id. An address that the site does not list is left bare."""
    if contents is None:
        return bare(item)
    if (number := contents.numbers.get(item)) is None and is_address(item):
        if contents not in _PAGES:
            _PAGES[contents] = _Pages(contents.numbers)
        number = _PAGES[contents].find(Address.of(item))
        number = contents.numbers.get(bare(item)) if number is None else number
    return bare(item) if number is None else contents.items[number]


def _query(address: Address) -> _Query:
    """The fragment counts as one more parameter."""
    query, mark, fragment = address.tail.removeprefix("?").partition("#")
    pairs = (part.replace("+", " ").partition("=") for part in query.split("&") if part)
    return frozenset([*((decoded(key), decoded(value)) for key, _, value in pairs), *[(mark, fragment)] * bool(mark)])
