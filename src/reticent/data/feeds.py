"""Tell a feed from a table, and read it into stories that are safe to publish."""

import codecs
import re
from collections.abc import Mapping
from itertools import islice
from typing import IO

import polars as pl

from reticent.data.addresses import linkable, resolved
from reticent.data.feed_json import read_json
from reticent.data.markup import MAX_TEXT_CHARACTERS, one_line, plain_text
from reticent.data.notes import Notes
from reticent.data.stories import Feed, Story, frame_of, give_ids
from reticent.data.table import LINE, Table
from reticent.errors import DataError

MAX_FEED_BYTES = 32 << 20
MAX_FEED_ITEMS = 100_000

_START_BYTES = 1 << 16
_XML = re.compile(rb"<(\?xml|!--|!doctype|(\w+:)?(rss|feed|rdf|html)[\s>])", re.IGNORECASE)
_JSON_FEED = re.compile(rb'"version"\s*:\s*"https?:[\\/]+(www\.)?jsonfeed\.org|\A\{[^{}]*"items"\s*:\s*\[\s*\{')
_BEFORE_JSON = (b"{", b"//", b"/*", b"```")  # with any but the first it is refused, and not taken for a list of ids
_ENTRY = re.compile(rb"<(item|entry)[\s>/]")
_FIRST_PICTURE = r"""(?i)<img\s(?:[^<>]*?\s)?src=["']([^"'<>]+)"""
_LONGEST = {"title": 1000, "publisher": 200, "language": 35}
_MAX_LABELS, _LONGEST_LABEL = 100, 200


def is_feed(stream: IO[bytes]) -> bool:
    start = stream.read(_START_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    stream.seek(0)
    is_json_lines = re.match(rb"\{.*\}\s*\n\s*\{", start)
    return bool(
        _XML.match(start) or (start.startswith(_BEFORE_JSON) and not is_json_lines and _JSON_FEED.search(start))
    )


def feed_table(name: str, stream: IO[bytes], notes: Notes) -> Table:
    stories = read_feed(name, stream.read(MAX_FEED_BYTES + 1), notes)
    notes.say(f"Catalogue: {name} is a feed of {len(stories):,} item{'' if len(stories) == 1 else 's'}.")
    rows = frame_of(stories)
    return Table(name, rows.columns, rows.clear(), lambda _: [rows], "item", is_feed=True)


def read_feed(name: str, content: bytes, notes: Notes, headers: Mapping[str, str] | None = None) -> list[Story]:
    """`headers` may have the `content-type` that it was served with, and its address as `content-location`."""
    if len(content) > MAX_FEED_BYTES:
        raise DataError(f"{name} is larger than {MAX_FEED_BYTES >> 20} MiB, the limit for a feed.")
    content, headers = content.removeprefix(codecs.BOM_UTF8), headers or {}
    if content.lstrip().startswith(_BEFORE_JSON):
        feed = read_json(name, content, headers.get("content-location", ""))
        _limit_items(name, len(feed.stories))
    else:
        from reticent.data.feed_xml import read_xml  # few runs need feedparser

        _limit_items(name, sum(1 for _ in _ENTRY.finditer(content)))
        feed = read_xml(name, content, headers)
    _clean(feed, headers.get("content-location") or feed.home)
    give_ids(feed)
    nameless = [number for number, story in enumerate(feed.stories, 1) if not story.item]
    notes.malformed("of the feed with no address and no guid", name, "item", pl.Series(LINE, nameless, pl.Int64))
    return [story for story in feed.stories if story.item]


def _limit_items(name: str, count: int) -> None:
    if count > MAX_FEED_ITEMS:
        raise DataError(f"{name} has more than {MAX_FEED_ITEMS:,} items, the limit for a feed.")


def _clean(feed: Feed, base: str) -> None:
    rows = frame_of(feed.stories)
    within = rows["text"].str.extract(_FIRST_PICTURE).str.replace_all("&amp;", "&")
    pictures = [story.picture or resolved(base, shown) for story, shown in zip(feed.stories, within, strict=True)]
    columns = {role: one_line(rows[role]).str.head(most) for role, most in _LONGEST.items()}
    columns["text"] = plain_text(rows["text"]).str.head(MAX_TEXT_CHARACTERS)
    columns["address"], columns["picture"] = linkable(rows["address"]), linkable(pl.Series(pictures, dtype=pl.String))
    for role, column in columns.items():
        for story, value in zip(feed.stories, column.to_list(), strict=True):
            setattr(story, role, value or None)
    for story in feed.stories:
        story.category, story.tags = _labels(story.category), _labels(story.tags)


def _labels(written: list[str]) -> list[str]:
    labels = dict.fromkeys(" ".join(label.split())[:_LONGEST_LABEL] for label in written)
    return list(islice(filter(None, labels), _MAX_LABELS))
