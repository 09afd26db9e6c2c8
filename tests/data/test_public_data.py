"""Every public log and catalogue, against its published figures or a reading by pandas."""

import html
import json
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from reticent.data.catalog import read_catalog
from reticent.data.options import CatalogOptions
from reticent.errors import DataError

NO_HEADER = {"header": None}
LOGS = {
    "retail/baskets.csv.gz": ({}, "user", "item", None),
    "ml-1m/ratings.csv.gz": ({}, "user_id", "movie_id", "rating"),
    "ml-100k/u.data": ({"sep": "\t", **NO_HEADER}, 0, 1, 2),
    "ml-100k/u1.test": ({"sep": "\t", **NO_HEADER}, 0, 1, 2),
    "ml-latest-small/ratings.csv": ({}, "userId", "movieId", "rating"),
    "movietweetings-100k/ratings.dat": ({"sep": "::", "engine": "python", **NO_HEADER}, 0, 1, 2),
    "goodbooks/ratings.csv.zip": ({}, "user_id", "book_id", "rating"),
    "deskdrop/users_interactions.zip": ({}, "personId", "contentId", None),
    "amazon-spam/profiles.txt": ({"sep": " ", **NO_HEADER}, 0, 1, 2),
    "filmtrust/ratings.txt": ({"sep": " ", **NO_HEADER}, 0, 1, 2),
}
FEEDS = {
    "DaringFireball.atom": 48,
    "DaringFireball.json": 48,
    "DaringFireball.rss": 47,
    "aktuality.rss": 30,
    "bio.rdf": 30,
    "livemint.xml": 25,
    "macworld.rss": 30,
}
DATES = ("published", "pubDate", "date")


@pytest.mark.parametrize("name", LOGS)
def test_logs_agree_with_pandas(public_data, read, name):
    options, user, item, rating = LOGS[name]
    expected, log = pd.read_csv(public_data / name, dtype=str, **options), read(public_data / name)
    for column, ids, codes in ((user, log.user_ids, log.users), (item, log.item_ids, log.items)):
        expected_codes, expected_ids = pd.factorize(expected[column])
        assert ids.to_list() == expected_ids.to_list()
        np.testing.assert_array_equal(codes, expected_codes)
    np.testing.assert_array_equal(log.ratings, None if rating is None else expected[rating].astype(np.float32))
    assert len(log.notes) == 1


def test_globo(public_data, read):
    log = read(public_data / "globo/clicks.parquet", need_time=True)
    assert (len(log.users), len(log.user_ids), len(log.item_ids)) == (2_988_181, 322_897, 46_033)
    np.testing.assert_array_equal(log.times, pd.read_parquet(public_data / "globo/clicks.parquet")["click_timestamp"])


def test_jester(public_data, read):
    path = public_data / "jester/jester-data-1.zip"
    log, matrix = read(path, layout="wide", missing="99", skip_columns=1), pd.read_csv(path, header=None).to_numpy()
    assert (len(log.user_ids), len(log.item_ids)) == (24_983, 100)
    np.testing.assert_array_equal(np.bincount(log.users), matrix[:, 0])
    np.testing.assert_allclose(log.ratings, matrix[:, 1:][matrix[:, 1:] != 99], rtol=1e-6)


def test_mind(public_data, read):
    path = public_data / "mind-sample/behaviors.tsv"
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    clicks = [(row[1], item) for row in rows for item in row[3].split() + re.findall(r"(N\d+)-1", row[4])]
    log = read(path, layout="mind")
    liked = log.weights > 0
    assert list(zip(log.user_ids[log.users[liked]], log.item_ids[log.items[liked]], strict=True)) == clicks


def test_apache(public_data, read, pairs):
    path = public_data / "apache-log/access.log"
    log = read(path, user="address")
    words = [line.split() for line in path.read_text().splitlines()]
    got = [(word[0], word[6].split("?")[0]) for word in words if word[5] == '"GET' and word[8] in ("200", "206", "304")]
    assert [pair for pair in pairs(log) if pair[1].endswith(("/", ".html"))] == [
        pair for pair in got if pair[1].endswith(("/", ".html"))
    ]
    assert not log.item_ids.str.contains(r"\?|\.(png|css|js|ico)$").any()
    assert any("line 8899)" in note for note in log.notes)


@pytest.mark.parametrize(
    ("name", "encoding", "count", "item", "title"),
    [
        ("ml-1m/movies.dat", "latin-1", 3883, "73", "Misérables, Les (1995)"),
        ("ml-100k/u.item", "latin-1", 1682, "543", "Misérables, Les (1995)"),
        ("ml-latest-small/movies.csv", "utf-8", 9742, "11", "American President, The (1995)"),
        ("movietweetings-100k/movies.dat", "utf-8", 10_506, "0004936", "The Bank (1915)"),
        ("goodbooks/books.csv", "utf-8", 10_000, "1", "The Hunger Games (The Hunger Games, #1)"),
        (
            "mind-sample/news.tsv",
            "utf-8",
            2000,
            "N18474",
            '"It\'s not like him:" Mother of missing man appeals for help',
        ),
    ],
)
def test_catalogues(public_data, name, encoding, count, item, title):
    catalog = read_catalog(public_data / name, CatalogOptions(encoding=encoding))
    assert len(catalog.ids) == count
    assert catalog.titles[catalog.ids.index(item)] == title
    if encoding != "utf-8":
        with pytest.raises(DataError, match="--catalog-encoding latin-1"):
            read_catalog(public_data / name)


def test_minds_articles(public_data):
    path = public_data / "mind-sample/news.tsv"
    rows, catalog = [line.split("\t") for line in path.read_text("utf-8").split("\n")[:-1]], read_catalog(path)
    assert catalog.categories == [tuple(dict.fromkeys(row[1:3])) for row in rows]
    assert catalog.details.addresses == [row[5] for row in rows]
    entities = [{entity["Label"] for cell in row[6:] for entity in json.loads(cell)} for row in rows]
    assert list(map(set, catalog.details.tags)) == entities
    # An abstract that is one quotation loses its quotes.
    assert [re.findall(r"\w+", text) for text in catalog.texts] == [re.findall(r"\w+", row[4]) for row in rows]


def test_goodbooks_details(public_data):
    path = public_data / "goodbooks/books.csv"
    books, details = pd.read_csv(path, keep_default_na=False), read_catalog(path).details
    assert details.publishers == [" ".join(authors.split()) for authors in books["authors"]]
    assert (details.pictures, details.languages) == (books["image_url"].to_list(), books["language_code"].to_list())


def plainly_parsed(path):
    """Each entry's title and time, by the standard library alone."""
    if path.suffix == ".json":
        entries = [(item["title"], item["date_published"]) for item in json.loads(path.read_bytes())["items"]]
    else:
        root = ElementTree.fromstring(path.read_bytes())
        entries = [
            (item.findtext("{*}title"), next(filter(None, (item.findtext(f"{{*}}{tag}") for tag in DATES))).strip())
            for item in root.findall(".//{*}item") + root.findall("{*}entry")
        ]
    for title, text in entries:
        time = datetime.fromisoformat(text) if text[0].isdigit() else parsedate_to_datetime(text)
        yield " ".join(html.unescape(title).split()), time.replace(tzinfo=time.tzinfo or UTC).timestamp()


@pytest.mark.parametrize(("name", "count"), FEEDS.items())
def test_feeds(public_data, name, count):
    catalog = read_catalog(path := public_data / "feeds" / name)
    assert len(catalog.ids) == count
    assert list(zip(catalog.titles, catalog.details.published, strict=True)) == list(plainly_parsed(path))
    assert all(re.fullmatch(r"https?://[^?#]+", item) for item in catalog.ids)
    assert not any(re.search("</p>|<img|&#", text) for text in catalog.texts)


def test_one_site_in_two_formats_is_listed_once(public_data):
    assert {path.name for path in (public_data / "feeds").iterdir()} == set(FEEDS)
    assert len(read_catalog(public_data / "feeds").ids) == sum(FEEDS.values()) - FEEDS["DaringFireball.json"]
