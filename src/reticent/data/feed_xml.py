"""RSS, RDF and Atom."""

import calendar
import html
import io
import re
from collections.abc import Mapping
from html.entities import html5
from typing import Any
from xml.parsers import expat

import feedparser
import polars as pl
from feedparser.encodings import convert_to_utf8

from reticent.data import catalog_cells as cells
from reticent.data.addresses import resolved, site_of
from reticent.data.markup import plain_text, unescaped
from reticent.data.prices import parse_prices
from reticent.data.stories import Feed, Story
from reticent.data.times import parse_times
from reticent.errors import DataError

_AMPERSAND = re.compile(rb"(?s)(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(\w+;)?")
_CONTROL_CHARACTERS = bytes(set(range(32)) - set(b"\t\n\r"))
_MAX_DEPTH = 200


def read_xml(name: str, content: bytes, headers: Mapping[str, str]) -> Feed:
    """Bodies are left as HTML."""
    document = _well_formed(name, content, headers)
    # Given bytes, and not a stream, feedparser would take them for the name of a file. Nothing is shown as HTML.
    try:
        parsed = feedparser.parse(io.BytesIO(document), sanitize_html=False, resolve_relative_uris=False)
    except ValueError, LookupError, TypeError, AttributeError, OverflowError, AssertionError:
        raise DataError(f"{name} is not a readable feed.") from None
    if not parsed.get("version") and not parsed.entries:
        raise DataError(f"{name} is XML, but not RSS, RDF or Atom.")
    feed, is_atom = parsed.feed, parsed.get("version", "").startswith("atom")
    home = resolved(headers.get("content-location", ""), _text(feed, "link")) or ""
    shared = Story(publisher=_title(feed, is_atom), language=_text(feed, "language"))
    base = headers.get("content-location") or home
    stories = [_story(entry, shared, home, base, is_atom) for entry in parsed.entries]
    _add_terms(name, stories, parsed.entries)
    return Feed(home, stories)


def _well_formed(name: str, content: bytes, headers: Mapping[str, str]) -> bytes:
    """feedparser would make what it can of half a file. Only slips with one possible meaning are mended."""
    content = content.lstrip() if content.lstrip().startswith(b"<") else content
    content = convert_to_utf8(dict(headers), content, {}).translate(None, _CONTROL_CHARACTERS)
    content = _AMPERSAND.sub(_mended, content)
    parser, depth = expat.ParserCreate(), 0

    def step(by: int) -> None:
        nonlocal depth
        if (depth := depth + by) > _MAX_DEPTH:
            raise DataError(f"{name} nests its elements more than {_MAX_DEPTH} deep.")

    parser.StartElementHandler, parser.EndElementHandler = lambda *_: step(1), lambda _: step(-1)
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise DataError(f"{name} is cut short or is not valid XML: {error}.") from None
    return content


def _mended(match: re.Match[bytes]) -> bytes:
    """HTML's entities become characters. Any other is text, so none that a feed declares is ever expanded."""
    if match[1]:
        return match[1]
    name = match[2] or b""
    return "".join(f"&#{ord(each)};" for each in html5.get(name.decode(), "")).encode() or b"&amp;" + name


def _story(entry: Any, shared: Story, home: str, base: str, is_atom: bool) -> Story:
    bodies = [*entry.get("content", ()), entry.get("summary_detail") or {}]
    body = max((part for part in bodies if isinstance(part, dict)), key=lambda part: len(_text(part, "value") or ""))
    text = _text(body, "value")
    files = [link for link in entry.get("links", ()) if link.get("rel") == "enclosure"] + entry.get("media_content", [])
    keywords = _text(entry, "media_keywords") or _text(entry, "news_keywords") or ""
    return Story(
        guid=_text(entry, "id") or _text(entry, "g_id"),
        title=_title(entry, is_atom),
        text=html.escape(text) if text and is_atom and body.get("type") == "text/plain" else text,
        category=[unescaped(tag.get("label") or tag.get("term") or "") for tag in entry.get("tags", ())],
        tags=keywords.split(","),
        publisher=_title(entry.get("source", {}), is_atom) or shared.publisher,
        address=resolved(base, _link(entry, home)),
        picture=resolved(base, _picture(entry, files)),
        language=_text(entry, "language") or _text(body, "language") or shared.language,
        published=_time(entry, "published_parsed", "created_parsed", "updated_parsed"),
        expires=_time(entry, "expired_parsed"),
        is_episode=any(_kind(file).startswith(("audio", "video")) for file in files) or "yt_videoid" in entry,
    )


def _text(element: Any, key: str) -> str | None:
    """An element that feedparser does not know may come as anything."""
    value = dict.get(element, key) if isinstance(element, dict) else None
    return (value.strip() or None) if isinstance(value, str) else None


def _title(element: Any, is_atom: bool) -> str | None:
    """What looks like a tag stays, as text. Only real elements within the title are markup."""
    if not (title := _text(element, "title")):
        return None
    kind = _text(element.get("title_detail"), "type")
    if kind == "application/xhtml+xml":
        return str(plain_text(pl.Series([title])).item())
    return title if is_atom and kind == "text/plain" else unescaped(title)


def _link(entry: Any, home: str) -> str | None:
    """A link blog points to the page that it discusses, and gives its own as related."""
    link = _text(entry, "feedburner_origlink") or _text(entry, "link") or _text(entry, "g_link")
    if link and link == _text(entry, "id") and not link.lower().startswith(("http://", "https://")):
        return None  # a guid counts as a link unless the feed says otherwise, which many forget to
    related = (each.get("href", "") for each in entry.get("links", ()) if each.get("rel") == "related")
    own = next((address for address in related if site_of(address) == site_of(home) != ""), None)
    return own if own and link and site_of(link) not in ("", site_of(home)) else link


def _picture(entry: Any, files: list[Any]) -> str | None:
    pictures = [file for file in files if _kind(file).startswith("image")]
    listed = [*entry.get("media_thumbnail", ()), *pictures, entry.get("image")]
    addresses = (_text(each, "url") or _text(each, "href") for each in listed)
    return next(filter(None, addresses), None) or _text(entry, "thumbnail") or _text(entry, "g_image_link")


def _kind(file: Any) -> str:
    return (_text(file, "medium") or _text(file, "type") or "").lower()


def _time(entry: Any, *keys: str) -> int | None:
    parts = next(filter(None, (dict.get(entry, key) for key in keys)), None)
    return calendar.timegm(parts) if isinstance(parts, tuple) and 1 < parts[0] <= 9999 else None


def _add_terms(name: str, stories: list[Story], entries: list[Any]) -> None:
    """Dublin Core's period of validity, and a shop's offer in the vocabulary of Google Merchant."""

    def column(key: str) -> pl.Series:
        return pl.Series([_text(entry, key) for entry in entries], dtype=pl.String)

    ends = column("validity").str.extract(r"\bend=([^;]+)")
    times = parse_times(ends.fill_null(column("g_expiration_date")), None, name, each_alone=True) // 1000
    prices, stock = parse_prices(column("g_price"), "."), cells.stock(column("g_availability"), "")
    for story, expires, price, count in zip(stories, times, prices, stock, strict=True):
        story.expires, story.price, story.stock = story.expires or expires, price, count
