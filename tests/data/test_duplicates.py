import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds import HOME, entry, rss
from reticent.data.catalog import Catalog, read_catalog, with_stories
from reticent.data.details import Details
from reticent.data.stories import Story

NOON, HOUR = 1_709_640_000, 3600
TEXT = (
    "The council voted on Tuesday to rebuild the harbour wall, which storms have breached 3 times since the autumn, "
    "and to move the fishing fleet to the north quay until the work is done."
)
CHINESE = "市议会周二投票决定重建自秋季以来被风暴多次冲毁的港口围墙并在工程完成之前将渔船队迁往北码头停泊以确保安全"
SOUND = '<enclosure url="https://news.example/a.mp3" type="audio/mpeg"/>'


@pytest.mark.parametrize(
    "other", ["https://news.example/a?id=1&utm_source=x", "http://WWW.news.example/a/?gclid=1&id=1#tk.rss"]
)
def test_rows_with_one_address_merge(other):
    rows = {"id": [1, 2, 3], "title": ["Wall", "Boats", "Wall falls"], "section": ["Local", "Sea", "Politics"]}
    catalog = read_catalog(pl.DataFrame(rows | {"url": [f"{HOME}/a?id=1", f"{HOME}/a?id=2", other]}))
    assert (catalog.ids, catalog.titles, catalog.details.aliases) == (["1", "2"], ["Wall", "Boats"], [("3",), ()])
    assert catalog.categories == [("Local", "Politics"), ("Sea",)]


def test_an_expired_copy_does_not_hide_a_live_one():
    rows = {"id": [1, 2], "title": "Wall", "url": "/a", "expires": [NOON, None]}
    assert read_catalog(pl.DataFrame(rows)).details.expires is None


@pytest.mark.parametrize(
    "columns",
    [
        {"id": [1, 2], "description": TEXT, "published": NOON},
        {"id": [1, 2], "url": ["/film/1", "/film/2"]},
        {"id": [1, 2], "url": ["/show#1", "/show#2"]},
        {"id": [1, 2], "url": HOME},
        {"id": [1, 2], "url": "/shirt", "price": 5},
        {"sku": [1, 2], "url": "/shirt"},
        {"id": [1, 2], "url": "/show", "description": [TEXT, "Another thing"]},
        {"id": [1, 2], "url": "/show", "published": [NOON, NOON + 24 * HOUR]},
        {"id": [1, 2], "url": "/show", "title": ["Start", "End"]},
        {"id": [1, 2], "url": ["/show?utm_id=1", "/show?utm_id=2"], "title": ["Part 1", "Part 2"]},
    ],
)
def test_different_things_in_a_table_never_merge(columns):
    assert read_catalog(pl.DataFrame({"title": "Pilot"} | columns)).ids == ["1", "2"]


@pytest.mark.parametrize(
    ("first", "second", "merges"),
    [
        ({}, {"title": "HARBOUR wall!", "description": f"<p>{TEXT} (Agency)</p>"}, True),
        *(({"time": NOON + hour * HOUR}, {"time": NOON + (hour + 11) * HOUR}, True) for hour in (0, 6, 18)),
        ({"description": CHINESE}, {"description": CHINESE + "记者"}, True),
        ({}, {"time": NOON + 24 * HOUR}, False),
        ({}, {"time": None}, False),
        ({}, {"title": "Harbour wall, again"}, False),
        ({}, {"description": TEXT.replace("3", "4")}, False),
        ({}, {"description": TEXT[:100] + " Critics say that it costs too much, and will not last."}, False),
        ({"description": "Read more"}, {"description": "Read more"}, False),
        ({"more": SOUND}, {"more": SOUND, "time": NOON + HOUR}, False),
        ({"more": "<g:price>5</g:price>"}, {"more": "<g:price>5</g:price>"}, False),
    ],
)
def test_stories_in_feeds(save, first, second, merges):
    story = {"title": "Harbour wall", "time": NOON, "description": TEXT}
    catalog = read_catalog(
        [save(rss(entry("/a", **story | first)), "a"), save(rss(entry("/b", **story | second)), "b")]
    )
    expected = ([f"{HOME}/a"], [(f"{HOME}/b",)]) if merges else ([f"{HOME}/a", f"{HOME}/b"], None)
    assert (catalog.ids, catalog.details.aliases) == expected


def test_a_story_in_two_section_feeds_has_both_categories(save):
    files = [save(rss(entry("/a", category=section)), section) for section in ("Front", "Health")]
    assert read_catalog(files).categories == [("Front", "Health")]


def test_a_tables_item_takes_in_its_story_and_keeps_its_id(save):
    files = [save(rss(entry("/a", description=TEXT)), "feed"), save(f"id,title,url\n7,Ours,{HOME}/a\n")]
    catalog = read_catalog(files)
    assert (catalog.ids, catalog.titles, catalog.texts) == (["7"], ["Ours"], [TEXT])
    assert catalog.details.aliases == [(f"{HOME}/a",)]


pages = st.sampled_from(["1", "2", "/a", "/a/", "/a?utm_id=1", "/b"])
stories = st.builds(
    Story,
    item=pages,
    address=st.none() | pages,
    title=st.sampled_from("AB"),
    text=st.just(TEXT),
    published=st.just(NOON),
    expires=st.just(NOON + HOUR),
    aliases=st.lists(pages, max_size=1),
)


@given(st.lists(pages, unique=True, min_size=1, max_size=3), st.lists(stories, max_size=6))
def test_no_id_is_lost_or_stands_twice(own, listed):
    catalog = with_stories(Catalog(own, details=Details(stock=[1] * len(own))), listed)
    names = catalog.ids + [alias for aliases in catalog.details.aliases or () for alias in aliases]
    assert len(names) == len(set(names))
    assert set(names) >= {story.item for story in listed}
    assert catalog.ids[: len(own)] == own
    assert not any((catalog.details.expires or [])[: len(own)])
