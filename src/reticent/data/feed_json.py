"""JSON Feed, versions 1 and 1.1."""

import html

import msgspec
import polars as pl

from reticent.data.addresses import resolved
from reticent.data.stories import Feed, Story
from reticent.data.times import parse_times
from reticent.errors import DataError


class _Attachment(msgspec.Struct):
    mime_type: str | None = None


class _Item(msgspec.Struct):
    id: str | int | float | None = None
    url: str | None = None
    external_url: str | None = None
    title: str | None = None
    content_html: str | None = None
    content_text: str | None = None
    summary: str | None = None
    image: str | None = None
    banner_image: str | None = None
    date_published: str | None = None
    date_modified: str | None = None
    language: str | None = None
    tags: list[str] | None = None
    attachments: list[_Attachment] | None = None


class _Document(msgspec.Struct):
    items: list[_Item]
    title: str | None = None
    home_page_url: str | None = None
    language: str | None = None


def read_json(name: str, content: bytes, location: str) -> Feed:
    """Bodies are given as HTML."""
    try:
        feed = msgspec.json.decode(content, type=_Document)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise DataError(f"{name} is cut short or is not a valid JSON Feed: {error}.") from None
    home = resolved(location, feed.home_page_url) or ""
    dates = pl.Series([item.date_published or item.date_modified for item in feed.items], dtype=pl.String)
    times = parse_times(dates, None, name, each_alone=True) // 1000
    stories = [
        Story(
            guid=None if item.id is None else str(item.id).strip() or None,
            title=item.title,
            text=item.content_html or html.escape(item.content_text or item.summary or ""),
            category=item.tags or [],
            publisher=feed.title,
            address=resolved(location or home, item.url or item.external_url),
            picture=resolved(location or home, item.image or item.banner_image),
            language=item.language or feed.language,
            published=published,
            is_episode=any((file.mime_type or "").startswith(("audio", "video")) for file in item.attachments or ()),
        )
        for item, published in zip(feed.items, times, strict=True)
    ]
    return Feed(home, stories)
