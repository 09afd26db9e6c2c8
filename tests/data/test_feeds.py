import gzip
import json

import pytest

from feeds import HOME, entry, rss
from reticent import load
from reticent.cli import main
from reticent.data import feeds
from reticent.data.catalog import read_catalog
from reticent.data.options import CatalogOptions
from reticent.errors import DataError

NOON = 1_709_640_000
TITLE = "Café <b>au</b> lait & <script>alert(1)</script>"
BODY = '<p>One<br>two &amp; <i>th</i>ree</p><script>alert(1)</script><img src="/pic.png?a=1&amp;b=2">'
ESCAPED = TITLE.replace("&", "&amp;").replace("<", "&lt;")
RSS = rss(entry("/a?utm_source=rss#top", TITLE, NOON, description=BODY, category="Food"))
ATOM = f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="{HOME}/"><title>The Example</title><link href="/"/>
<entry><id>tag:1</id><title>{ESCAPED}</title><link rel="self" href="/a.xml"/><link href="a"/><category term="Food"/>
<updated>2024-03-05T13:00:00+01:00</updated><content type="html"><![CDATA[{BODY}]]></content></entry></feed>"""
RDF = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>The Example</title><link>{HOME}</link></channel>
<item><title><![CDATA[{TITLE}]]></title><link>{HOME}/a</link><dc:date>2024-03-05T12:00:00Z</dc:date>
<dc:subject>Food</dc:subject><description><![CDATA[{BODY}]]></description></item></rdf:RDF>"""
ITEM = {"id": 1, "url": "/a", "title": TITLE, "content_html": BODY, "date_published": "2024-03-05T07:00:00-05:00"}
JSON = {
    "version": "https://jsonfeed.org/version/1.1",
    "title": "The Example",
    "home_page_url": HOME,
    "items": [ITEM | {"tags": ["Food"]}],
}


@pytest.mark.parametrize(
    "content",
    [
        *(RSS, ATOM, RDF, json.dumps(JSON), "\ufeff" + json.dumps(JSON, indent=1, sort_keys=True)),
        *("\ufeff\r\n " + RSS, RSS.replace("lait &amp;", "lait\x0b &").replace("é", "&eacute;")),
        gzip.compress(RSS.encode()),
        RSS.replace('"1.0"?>', '"1.0" encoding="ISO-8859-1"?>').encode("latin-1"),
        RSS.replace('"1.0"?>', '"1.0" encoding="UTF-16"?>').encode("utf-16"),
    ],
    ids=range(10),
)
def test_every_format_gives_the_same_item(save, content):
    catalog = read_catalog(save(content))
    assert (catalog.ids, catalog.titles, catalog.texts) == ([f"{HOME}/a"], [TITLE], ["One two & three"])
    assert catalog.categories == [("Food",)]
    assert {name: column for name, column in vars(catalog.details).items() if column} == {
        "publishers": ["The Example"],
        "pictures": [f"{HOME}/pic.png?a=1&b=2"],
        "published": [NOON],
    }


def test_only_web_addresses_are_kept(save):
    picture = '<media:thumbnail url="data:image/svg+xml,x"/>'
    links = ["javascript:alert(1)", "JaVa\tScript:alert(1)", "file:///a", "https://me:secret@news.example/a", None]
    catalog = read_catalog(save(rss(*(entry(link=link, guid=f"g{n}", more=picture) for n, link in enumerate(links)))))
    assert (catalog.ids, catalog.details.addresses, catalog.details.pictures) == (
        [f"g{n}" for n in range(5)],
        None,
        None,
    )


def test_a_query_that_names_the_page_stays(save):
    content = rss(entry("/?p=1&utm_medium=x"), entry("/?p=2&fbclid=x&ref=rss"), entry("/shop?for=feed"))
    assert read_catalog(save(content)).ids == [f"{HOME}/?p=1", f"{HOME}/?p=2", f"{HOME}/shop?for=feed"]


def test_entries_that_share_a_page_stay_apart(save):
    sound = '<enclosure url="https://news.example/a.mp3" type="audio/mpeg"/>'
    episodes = [entry("/show", "The show", NOON, sound, guid=f"episode-{number}") for number in (1, 2)]
    notes = [entry("/changes#v1", "One"), entry("/changes#v2", "Two"), entry("/", "Three", guid="3")]
    catalog = read_catalog(save(rss(*episodes, *notes)))
    assert catalog.ids == ["episode-1", "episode-2", f"{HOME}/changes#v1", f"{HOME}/changes#v2", "3"]
    assert catalog.details.addresses == [f"{HOME}/show", f"{HOME}/show", "", "", f"{HOME}/"]


def test_expiry_keywords_price_and_stock(save):
    more = (
        "<dcterms:valid>start=2024-01-01T00:00:00Z; end=2024-03-05T12:00:00Z</dcterms:valid>"
        "<media:keywords>red, wool</media:keywords>"
        "<g:price>15.00 USD</g:price><g:availability>out of stock</g:availability>"
    )
    details = read_catalog(path := save(rss(entry("/hat", more=more)))).details
    assert (details.expires, details.prices, details.stock) == ([NOON], [15], [0])
    assert details.tags == [("red", "wool")]
    assert read_catalog(path, CatalogOptions(price="none")).details.prices is None


def test_a_title_in_atom_may_have_real_elements(save):
    title = '<title type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">A <em>b</em> &lt;c&gt;</div></title>'
    assert read_catalog(save(ATOM.replace(f"<title>{ESCAPED}</title>", title))).titles == ["A b <c>"]


def test_declared_entities_are_not_expanded(save):
    secret = save("secret", "secret.txt")
    declared = f'<!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "{secret.as_uri()}">]>'
    content = rss(entry("/a", "TITLE")).replace("\n", declared, 1).replace("TITLE", "&b; &c;")
    assert read_catalog(save(content)).titles == ["&b; &c;"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RSS[:-20], "cut short"),
        (RSS.replace("</link>", "", 1), "not valid XML"),
        (json.dumps(JSON)[:-5], "cut short"),
        ("// saved today\n" + json.dumps(JSON, indent=1), "not a valid JSON Feed"),
        (json.dumps(JSON | {"items": [3]}), r"items\[0\]"),
        ("<!doctype html><html><p>Not found", "not valid XML"),
        ('<?xml version="1.0"?><urlset/>', "not RSS"),
        (rss(entry(more="<a>" * 500 + "</a>" * 500)), "deep"),
        (rss(), "no rows"),
        (rss(entry()), "no address and no guid"),
        (rss("<item/>" * (feeds.MAX_FEED_ITEMS + 1)), "more than 100,000 items"),
    ],
    ids=range(11),
)
def test_a_bad_feed_is_refused(save, content, cause):
    with pytest.raises(DataError, match=cause):
        read_catalog(save(content))


def test_a_huge_feed_is_refused(save):
    with pytest.raises(DataError, match="larger than 32 MiB"):
        read_catalog(save(RSS + " " * feeds.MAX_FEED_BYTES))


def test_feeds_and_tables_go_together(save, tmp_path):
    files = [save(RSS, "a.rss"), save("item,title\nb,B\n", "b.csv"), save(rss(), "empty.rss")]
    assert read_catalog(files).ids == [f"{HOME}/a", "b"]
    with pytest.raises(DataError, match="Path"):
        read_catalog([str(file) for file in files])
    options = [word for file in files for word in ("--catalog", str(file))]
    assert main(["build", *options, str(save("user,item\n1,b\n")), "-o", str(tmp_path / "model"), "-q"]) == 0
    assert set(load(tmp_path / "model").items) == {f"{HOME}/a", "b"}
