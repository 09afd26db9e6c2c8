"""Whether the operator's map of sensitive topics fits the catalogue. Reads that it misses would be shared."""

from difflib import get_close_matches

from reticent.data.catalog import Catalog
from reticent.errors import OptionError
from reticent.wire.sensitive import TOPICS, TopicMap, Withheld, is_prefix, names_of, plain_name


def can_be_applied(topics: TopicMap | None, catalog: Catalog | None) -> bool:
    """Devices learn an item's categories from the catalogue."""
    return topics is not None and (not _categories(topics) or any((catalog and catalog.categories) or ()))


def require_categories(topics: TopicMap | None, catalog: Catalog | None) -> None:
    if topics and catalog and not can_be_applied(topics, catalog):
        raise OptionError("--sensitive names categories, and the catalogue has none. See --catalog-category.")


def refuse_slips(topics: TopicMap, catalog: Catalog) -> None:
    """A name may be for items still to come, but not if it is a letter or two off one that is in use and not mapped."""
    mapped = {plain_name(name) for name in _categories(topics)}.union(TOPICS)
    in_use = {name for category in set().union(*catalog.categories or ()) for name in names_of(category)}
    for name in sorted(mapped.difference(in_use, TOPICS)):
        if close := get_close_matches(name, in_use - mapped, 1, 0.85):
            raise OptionError(f"--sensitive names the category {name!r}, which no item has. Did you mean {close[0]!r}?")


def unmatched(topics: TopicMap, catalog: Catalog) -> list[str]:
    categories = catalog.categories or [()] * len(catalog.ids)
    items = [(item, categories[place], catalog.details, place) for place, item in enumerate(catalog.ids)]
    rules = {name: Withheld.of([name], {}) for names in topics.values() for name in names}
    return [name for name, rule in rules.items() if not any(rule.covers(*item) for item in items)]


def _categories(topics: TopicMap) -> list[str]:
    return [name for names in topics.values() for name in names if not is_prefix(name)]
