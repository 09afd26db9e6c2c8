"""What a reader's withheld names come to on this site. A name that silently matched nothing would be a leak."""

from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache

from reticent.device.naming import public_id
from reticent.device.policy import Policy
from reticent.errors import OptionError, SharingError
from reticent.models.contents import Contents
from reticent.wire.sensitive import TOPICS, TopicMap, Withheld, is_prefix, names_of, plain_name

_LIKENESS = 0.8


class Withholding:
    def __init__(self, policy: Policy, topics: TopicMap, contents: Contents) -> None:
        """A category that the site lacks also stands for those a letter or two off it."""
        categories = list(filter(_is_category, policy.withheld_categories))
        if categories and not _labels(contents):
            raise SharingError(
                "The reader withholds a category, and this site gives its items none. Take it out of "
                "withheld_categories, or withhold an address prefix."
            )
        meant = [close for name in categories for close in _close_to(name, contents)]
        self._names = Withheld.of([*policy.withheld_topics, *policy.withheld_categories, *meant], topics)
        self._items, self._contents = {public_id(item, contents) for item in policy.withheld_items}, contents

    def covers(self, item: str) -> bool:
        if (number := self._contents.numbers.get(item)) is None:
            return item in self._items or self._names.covers(item)
        return self._contents.items[number] in self._items or _covers(self._names, self._contents, number)


def require_matches(names: Collection[str], contents: Contents) -> None:
    """Without a catalogue, nobody knows which addresses there are."""
    for name in names:
        if plain_name(name) in TOPICS or (is_prefix(name) and not contents.from_catalog):
            continue
        rule = Withheld([name])
        if not any(_covers(rule, contents, number) for number in range(len(contents.items))):
            guess = "".join(f" Did you mean {close!r}?" for close in _close_to(name, contents)[:1])
            raise OptionError(f"Nothing was withheld: a category or prefix given covers no item of this site.{guess}")


def _is_category(name: str) -> bool:
    return not is_prefix(name) and plain_name(name) not in TOPICS


def _covers(withheld: Withheld, contents: Contents, number: int) -> bool:
    categories = contents.categories[number] if contents.categories else ()
    return withheld.covers(contents.items[number], categories, contents.details, number)


def _close_to(name: str, contents: Contents) -> list[str]:
    plain, labels = plain_name(name), _labels(contents)
    return [] if plain in labels else get_close_matches(plain, labels, len(labels) or 1, _LIKENESS)


@lru_cache(maxsize=1)
def _labels(contents: Contents) -> frozenset[str]:
    labels = set().union(*contents.categories or (), *contents.details.tags or ())
    return frozenset(name for label in labels for name in names_of(label))
