"""Merge the rows that are one story. In doubt they stay apart, since a wrong merge takes an item off the site."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Any

import msgspec
import polars as pl

from reticent.data.addresses import page_key
from reticent.data.stories import SCHEMA, Story, frame_of

ORIGIN = "origin"

_CLOSE_SECONDS = 12 * 3600  # less than the day between two editions of a daily column
_SHORTEST_TEXT, _COMPARED_TEXT, _LEAST_OVERLAP = 40, 2000, 0.8
_MOST_COMPARISONS = 8  # for each row, which keeps the time linear
_LISTS = ("category", "tags", "aliases")
_FILLED_IN = ("title", "text", "publisher", "picture", "language", "published")
_ALL_BUT_THE_PATH = r"^[a-z]+://(www\.)?|:(80|443)\b|/*([?#].*)?$"


class Origin(IntEnum):
    """Of two duplicates, the one with the lower origin stays."""

    FIXED = 0
    """A product, film or episode in a table, or an item that is already published under its id."""
    TABLE = 1
    FEED = 2


@dataclass(repr=False)
class _Row:
    place: int
    origin: int
    story: Story

    @property
    def is_page(self) -> bool:
        """Its id is its address."""
        return not self.story.address

    @property
    def is_for_sale(self) -> bool:
        return self.story.price is not None or self.story.stock is not None

    @cached_property
    def title(self) -> str:
        return _folded(self.story.title or "")

    @cached_property
    def text(self) -> str:
        return _folded((self.story.text or "")[:_COMPARED_TEXT])

    @cached_property
    def numbers(self) -> list[str]:
        return re.findall(r"\d+", self.text)

    @cached_property
    def phrases(self) -> set[tuple[str, str]]:
        """Pairs of words, or of characters in a script with no spaces."""
        words = self.text.split()
        units = words if 12 * len(words) > len(self.text) else list(self.text)
        return set(pairwise(units))


def merge_duplicates(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` have an `ORIGIN`, and may repeat an id. In the result ids are distinct, and the others are `aliases`."""
    missing = [pl.lit(None, kind).alias(role) for role, kind in SCHEMA.items() if role not in rows]
    full = rows.with_columns(missing).with_row_index("place")
    candidates = full.filter(_may_be_duplicate())
    if candidates.is_empty():
        return rows
    stories = candidates.with_columns(pl.col(_LISTS).fill_null([]), pl.col("is_episode").fill_null(False))
    decoded = msgspec.json.decode(stories.write_json(), type=list[Story])
    found = [_Row(*parts) for parts in zip(candidates["place"], candidates[ORIGIN], decoded, strict=True)]
    found.sort(key=lambda row: row.origin)

    left = _merge(found, lambda row: row.story.item, _same_item)
    firsts = {row.story.item: row for row in reversed(left)}
    left = [row for row in left if firsts[row.story.item] is row]
    left = _merge(left, lambda row: _page(row.story), _same_page)
    left = _merge(left, _title_and_period(0), _same_story)
    left = _merge(left, _title_and_period(_CLOSE_SECONDS), _same_story)

    places = pl.Series("place", [row.place for row in left], full["place"].dtype)
    merged = frame_of([row.story for row in left]).with_columns(places)
    result = pl.concat([full.filter(~_may_be_duplicate()), merged], how="diagonal").sort("place")
    return _with_sole_aliases(result).select(role for role in SCHEMA if role in rows or result[role].count())


def _may_be_duplicate() -> pl.Expr:
    """A quick sieve, so that few rows are looked at one by one."""
    address = pl.coalesce("address", pl.when(pl.col("item").str.contains("^(https?://|/)")).then("item"))
    path = address.str.to_lowercase().str.replace_all(_ALL_BUT_THE_PATH, "")
    title = pl.when(pl.col(ORIGIN) == Origin.FEED).then(pl.col("title").str.to_lowercase().str.replace_all(r"\W", ""))
    shared = [key.is_not_null() & key.is_duplicated() for key in (pl.col("item"), path, title)]
    return pl.any_horizontal(*shared, pl.col("aliases").list.len() > 0).fill_null(False)


def _merge(rows: list[_Row], key: Callable[[_Row], Any], is_same: Callable[[_Row, _Row], bool]) -> list[_Row]:
    """Each row goes into an earlier one with its key, or else is among those returned."""
    groups: defaultdict[Any, list[_Row]] = defaultdict(list)
    left = []
    for row in rows:
        group = [] if (shared := key(row)) is None else groups[shared]
        earlier = [] if row.origin == Origin.FIXED else group[-_MOST_COMPARISONS:]
        matches = [other for other in earlier if is_same(other, row)]
        if len(matches) == 1:
            _absorb(matches[0].story, row.story, is_peer=row.origin in (Origin.TABLE, matches[0].origin))
        else:
            group.append(row)
            left.append(row)
    return left


def _page(story: Story) -> str | None:
    address = story.address or story.item
    return page_key(address) if address.lower().startswith(("http://", "https://", "/")) else None


def _title_and_period(shift: int) -> Callable[[_Row], tuple[str, int] | None]:
    """Two times that are close fall in one period, under one of the two shifts."""

    def key(row: _Row) -> tuple[str, int] | None:
        published = row.story.published
        if row.origin != Origin.FEED or row.is_for_sale or not row.title or published is None:
            return None
        return row.title, (published + shift) // (2 * _CLOSE_SECONDS)

    return key


def _same_item(first: _Row, second: _Row) -> bool:
    """A guid such as 1 may mean something else in another feed."""
    return _page(second.story) is not None or first.title == second.title


def _same_page(first: _Row, second: _Row) -> bool:
    """Sizes of a product and episodes of a show often share a page, under ids of their own."""
    if second.is_page:
        return first.is_page or first.origin != Origin.FEED
    if first.is_for_sale or second.is_for_sale or second.story.is_episode:
        return False
    if first.title == second.title:
        times = first.story.published, second.story.published
        is_close = None in times or _seconds_apart(first, second) <= _CLOSE_SECONDS
        return is_close and bool(first.title) and (not (first.text and second.text) or _same_text(first, second))
    is_tracked_copy = second.origin == Origin.TABLE and first.story.address != second.story.address
    return is_tracked_copy and re.findall(r"\d+", first.title) == re.findall(r"\d+", second.title)


def _same_story(first: _Row, second: _Row) -> bool:
    """Each episode of an hourly bulletin has the same title and text."""
    most = 0 if first.story.is_episode or second.story.is_episode else _CLOSE_SECONDS
    return _seconds_apart(first, second) <= most and len(first.text) >= _SHORTEST_TEXT and _same_text(first, second)


def _seconds_apart(first: _Row, second: _Row) -> int:
    return abs((first.story.published or 0) - (second.story.published or 0))


def _same_text(first: _Row, second: _Row) -> bool:
    """Texts from one template, such as results or forecasts, differ in little but their numbers."""
    if first.text == second.text or first.numbers != second.numbers:
        return first.text == second.text
    shared = len(first.phrases & second.phrases)
    return shared >= _LEAST_OVERLAP * max(len(first.phrases), len(second.phrases), 1)


def _absorb(kept: Story, duplicate: Story, *, is_peer: bool) -> None:
    """Every category is kept, since any may be a sensitive one. A feed has no say in when a table's item expires."""
    if is_peer:
        kept.expires = max(kept.expires, duplicate.expires) if kept.expires and duplicate.expires else None
    kept.aliases.append(duplicate.item)
    for role in _LISTS:
        getattr(kept, role).extend(getattr(duplicate, role))
    for role in _FILLED_IN:
        if getattr(kept, role) in (None, ""):
            setattr(kept, role, getattr(duplicate, role))


def _with_sole_aliases(rows: pl.DataFrame) -> pl.DataFrame:
    """No alias is an item's id, or stands twice."""
    pairs = (
        rows.select("place", "aliases")
        .explode("aliases")
        .drop_nulls()
        .unique("aliases", keep="first", maintain_order=True)
    )
    pairs = pairs.join(rows, left_on="aliases", right_on="item", how="anti", maintain_order="left")
    aliases = pairs.group_by("place", maintain_order=True).agg("aliases")
    rows = rows.drop("aliases").join(aliases, on="place", how="left", maintain_order="left")
    labels = pl.col("category", "tags")
    return rows.with_columns(pl.when(labels.list.len() > 0).then(labels.list.unique(maintain_order=True)).name.keep())


def _folded(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
