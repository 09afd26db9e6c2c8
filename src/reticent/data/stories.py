"""A feed's entries, in the same form whatever the format, and how each gets its id."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import polars as pl

from reticent.data.addresses import canonical, page_key
from reticent.data.ids import MAX_ID_BYTES

SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("item", "title", "text", "publisher", "address", "picture", "language"), pl.String()),
        **dict.fromkeys(("category", "tags", "aliases"), pl.List(pl.String)),
        **dict.fromkeys(("published", "expires", "stock"), pl.Int64()),
        "price": pl.Float64(),
        "is_episode": pl.Boolean(),
    }
)


class Story(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Named as a catalogue's roles are. A server stores these, so a new field needs a default."""

    item: str = ""
    guid: str | None = None
    title: str | None = None
    text: str | None = None
    category: list[str] = []
    tags: list[str] = []
    publisher: str | None = None
    address: str | None = None
    """`None` once it has become the id."""
    picture: str | None = None
    language: str | None = None
    published: int | None = None
    expires: int | None = None
    price: float | None = None
    stock: int | None = None
    aliases: list[str] = []
    is_episode: bool = False
    """It comes with sound or video."""


class Feed(NamedTuple):
    home: str
    stories: list[Story]


def frame_of(stories: Sequence[Story]) -> pl.DataFrame:
    return pl.read_ndjson(b"{}\n" + msgspec.json.Encoder().encode_lines(stories), schema=SCHEMA).slice(1)


def give_ids(feed: Feed) -> None:
    """The address, unless it is a front page or several entries share it, as a podcast's episodes often do."""
    uses = Counter(story.guid for story in feed.stories)
    not_pages = (None, page_key(feed.home))
    pages: defaultdict[str, list[Story]] = defaultdict(list)
    for story in feed.stories:
        if story.guid and (uses[story.guid] > 1 or "\n" in story.guid or len(story.guid.encode()) > MAX_ID_BYTES):
            story.guid = None
        story.item = story.guid or ""
        if story.address and not (story.guid and page_key(story.address) in not_pages):
            pages[canonical(story.address)].append(story)
    for page, stories in pages.items():
        if len({_identity(story) for story in stories}) == 1:
            for story in stories:
                story.item, story.address = page, None
            continue
        parts = [canonical(story.address or "", keep_fragment=True) for story in stories]
        counts = Counter(parts)
        for story, part in zip(stories, parts, strict=True):
            if counts[part] == 1 or not story.guid:
                story.item, story.address = part, None


def _identity(story: Story) -> tuple[str | None, ...]:
    return (story.title, story.guid) if story.is_episode or story.price is not None else (story.title,)
