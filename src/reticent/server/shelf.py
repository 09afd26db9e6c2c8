"""The stories that feeds have listed, kept until they expire. No I/O; the time is passed in."""

from collections.abc import Mapping

from msgspec import Struct, structs

from reticent.data.feeds import MAX_FEED_ITEMS
from reticent.data.names import ADDRESS_STARTS
from reticent.data.stories import Story

_MOST_ALIASES, _MOST_LABELS = 20, 200


class Shelf(Struct):
    keep_seconds: int
    feeds: dict[str, list[Story]] = {}
    """By a digest of the feed's address, which may hold a password. Each story is dated, and the oldest come first."""
    listed: dict[str, list[str]] = {}
    """The ids that each feed had when last read. They outlast their expiry, or an undated one would return as new."""
    shown: int = 0
    """How many were live when the catalogue was last made."""

    def after(self, fresh: Mapping[str, list[Story]], now: int) -> Shelf:
        """With the feeds that were just read, and without what has expired."""
        feeds, listed = (
            {key: {story.item: story for story in kept} for key, kept in self.feeds.items()},
            dict(self.listed),
        )
        for key, stories in fresh.items():
            listed[key] = self._update(feeds.setdefault(key, {}), stories, now)
        shelf = Shelf(self.keep_seconds, {}, listed, self.shown)
        for key, by_id in feeds.items():
            current = set(listed[key])
            kept = [story for story in by_id.values() if story.item in current or self._expiry(story) > now]
            shelf.feeds[key] = kept[-MAX_FEED_ITEMS:]
        return shelf

    def live(self, now: int) -> list[Story]:
        """The oldest first, so that of two duplicates the one that readers already know keeps its id."""
        stories = (
            structs.replace(story, expires=self._expiry(story)) for kept in self.feeds.values() for story in kept
        )
        return sorted((story for story in stories if self._expiry(story) > now), key=lambda story: story.published or 0)

    def _expiry(self, story: Story) -> int:
        return (story.published or 0) + self.keep_seconds if story.expires is None else story.expires

    def _update(self, kept: dict[str, Story], stories: list[Story], now: int) -> list[str]:
        fresh = {story.item: story for story in reversed(stories)}
        gone = {story.guid: story for story in kept.values() if story.guid and story.item not in fresh}
        ids = []
        for story in fresh.values():
            known = kept.get(story.item)
            if not known and (earlier := gone.get(story.guid or "")) and _has_moved(earlier, story):
                known, story = earlier, _under_its_first_id(earlier, story)
            elif known:
                story = structs.replace(story, aliases=known.aliases)
            if known:
                story = _with_its_earlier_labels(known, story)
            kept[story.item] = structs.replace(story, published=self._date(story, known, now))
            ids.append(story.item)
        return sorted(ids)

    def _date(self, story: Story, known: Story | None, now: int) -> int:
        """A story is no newer than when it was first seen. Editing does not renew it, but running it again does."""
        stated = now if story.published is None else min(story.published, now)
        if known is None or known.published is None or (stated < now and self._expiry(known) <= now):
            return stated
        return min(stated, known.published)


def _has_moved(earlier: Story, story: Story) -> bool:
    """Some feeds number their items afresh each time, so a guid is not enough."""
    return earlier.title == story.title or earlier.published == story.published or story.item in earlier.aliases


def _with_its_earlier_labels(earlier: Story, story: Story) -> Story:
    """A feed that renames or drops a category must not turn a sensitive story into one that is shared."""
    category, tags = (
        list(dict.fromkeys(labels))[:_MOST_LABELS]
        for labels in (earlier.category + story.category, earlier.tags + story.tags)
    )
    return structs.replace(story, category=category, tags=tags)


def _under_its_first_id(earlier: Story, story: Story) -> Story:
    """A corrected headline often changes the address. What was learned and read stays with the story."""
    address = story.address or (story.item if story.item.startswith(ADDRESS_STARTS) else None)
    aliases = list(dict.fromkeys([*earlier.aliases, story.item]))[-_MOST_ALIASES:]
    return structs.replace(story, item=earlier.item, address=address, aliases=aliases)
