"""Whether the operator's map of sensitive topics fits the catalogue. Reads that it misses would be shared.

What the operator gives is refused if it does not fit. A feed cannot be refused, so then the map is widened to cover
it, or sharing stops.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from reticent.data.catalog import Catalog
from reticent.data.details import Details
from reticent.errors import OptionError
from reticent.models.contents import Contents
from reticent.wire.sensitive import TOPICS, TopicMap, Withheld, is_prefix, names_of, plain_name

_LIKENESS, _MOST_SPELLINGS = 0.85, 10
_IF_NONE = "If no item is sensitive, give --sensitive none."


class Fit(NamedTuple):
    topics: TopicMap | None
    """The map for devices, or `None` if they are to share nothing."""
    notices: list[str]


class _Items(NamedTuple):
    ids: list[str]
    categories: list[tuple[str, ...]] | None
    details: Details

    @classmethod
    def of(cls, catalog: Catalog) -> _Items:
        return cls(catalog.ids, catalog.categories, catalog.details)

    def labels(self) -> set[str]:
        return _plain_names(set().union(*self.categories or (), *self.details.tags or ()))

    def under(self, names: Iterable[str]) -> Iterator[str]:
        covers = Withheld(names).covers
        for place, item in enumerate(self.ids):
            if covers(item, self.categories[place] if self.categories else (), self.details, place):
                yield item

    def unmatched(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not any(self.under([name]))]


def fit(topics: TopicMap | None, listing: Contents | None) -> Fit:
    if topics is None:
        return Fit(None, [f"Devices share nothing until you give --sensitive. {_IF_NONE}"])
    names = _names(topics)
    if listing is None and not all(map(is_prefix, names)):
        return Fit(None, ["Devices share nothing until there is a catalogue with the categories of --sensitive."])
    if listing is None or not names:
        return Fit(topics, [])
    items = _Items(listing.items, listing.categories, listing.details)
    labels = items.labels().difference(map(plain_name, names), TOPICS)
    spellings = {name: _other_spellings(name, labels) for name in names}
    missed = [name for name in items.unmatched(names) if not spellings[name]]
    if missed == names:
        return Fit(None, [f"Devices share nothing while no item of the catalogue falls under --sensitive. {_IF_NONE}"])
    if lack := _lack(missed, items):
        return Fit(None, [f"Devices share nothing for now. {lack}"])
    notices = [f"In --sensitive, no item of the catalogue falls under: {', '.join(missed)}."] if missed else []
    notices += [f"Withheld as spellings of {name}: {', '.join(close)}." for name, close in spellings.items() if close]
    wider = {topic: [each for name in own for each in (name, *spellings[name])] for topic, own in topics.items()}
    return Fit(wider, notices)


def refuse_misfit(topics: TopicMap | None, own: Catalog, earlier: Catalog | None, whole: Catalog) -> None:
    """`own` is the operator's catalogue, which replaces `earlier`. `whole` also has the feeds' stories."""
    if not topics:
        return
    names, items = _names(topics), _Items.of(whole)
    missed = items.unmatched(names)
    # Stories still to come may have addresses, but cannot give the operator's own items a category.
    if lack := _lack([name for name in missed if whole is own or not is_prefix(name)], _Items.of(own)):
        raise OptionError(lack)
    unmapped = _plain_names(set().union(*own.categories or ())).difference(map(plain_name, names), TOPICS)
    for name in missed:
        if close := _other_spellings(name, unmapped):
            raise OptionError(f"--sensitive names the category {name!r}, which no item has. Did you mean {close[0]!r}?")
    if not (earlier and missed):
        return
    bare = set(whole.ids).difference(items.under([*names, *TOPICS]))
    for name in missed:
        if exposed := len(bare.intersection(_Items.of(earlier).under([name]))):
            raise OptionError(
                f"This catalogue has nothing under {name!r}, and {exposed:,} of the items that were under it would now "
                "be shared. If that was renamed or is no longer sensitive, change --sensitive."
            )


def _lack(missed: list[str], items: _Items) -> str | None:
    """A name may be for items still to come, but not if no item has anything that it could match."""
    if not all(map(is_prefix, missed)) and not (items.categories or items.details.tags):
        return "--sensitive names categories, and the catalogue has none. See --catalog-category."
    has_addresses = items.details.addresses or items.details.aliases or any("/" in item for item in items.ids)
    if any(map(is_prefix, missed)) and not has_addresses:
        return "--sensitive names address prefixes, and the catalogue has no addresses. See --catalog-address."
    return None


def _other_spellings(name: str, labels: Collection[str]) -> list[str]:
    """A letter or two off. Labels with other numbers in them are other things."""
    if is_prefix(name) or (plain := plain_name(name)) in TOPICS:
        return []
    close = get_close_matches(plain, labels, _MOST_SPELLINGS, _LIKENESS)
    return [label for label in close if re.findall(r"\d+", label) == re.findall(r"\d+", plain)]


def _names(topics: TopicMap) -> list[str]:
    return list(dict.fromkeys(name for names in topics.values() for name in names))


def _plain_names(labels: Iterable[str]) -> set[str]:
    return {name for label in labels for name in names_of(label)}
