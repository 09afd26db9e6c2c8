import gzip
import json
import socket
import time

import pytest

from feeds import HOME, FeedServer, entry, rss
from harness import DAY, IDS, LocalSite, Polled, wait_for
from reticent.data.feeds import MAX_FEED_BYTES
from reticent.errors import StateError
from reticent.server import download

A, B, C = (f"{HOME}/{name}" for name in "abc")


@pytest.fixture
def web():
    with FeedServer() as server:
        yield server


@pytest.fixture
def news(start, web):
    return Polled(start(catalog=None, sensitive="none"), f"{web.url}/feed")


def test_items_stay_until_they_expire(start, database, web):
    news = Polled(start(catalog=None, sensitive="none", database=database), f"{web.url}/feed")
    now = int(news.site.clock.now)
    stated = time.strftime("<expirationDate>%Y-%m-%dT%H:%M:%SZ</expirationDate>", time.gmtime(now + 5 * DAY))
    web.pages["/feed"] = rss(entry("/a", time=now - DAY), entry("/old", time=now - 3 * DAY), entry("/c", more=stated))
    assert news.poll() == {A, C}
    web.pages["/feed"] = rss(entry("/b", time=now))
    assert news.poll() == {A, B, C}
    assert news.detail("expires") == {A: now + DAY, B: now + 2 * DAY, C: now + 5 * DAY}
    assert [news.poll(DAY), news.poll(DAY), news.poll(3 * DAY)] == [{B, C}, {C}, set()]


def test_an_undated_or_postdated_item_is_as_old_as_its_first_sight(news, web):
    items = entry("/a"), entry("/b", time=news.site.clock.now + 100 * DAY)
    web.pages["/feed"] = rss(*items)
    assert news.poll() == {A, B}
    assert set(news.detail("published").values()) == {int(news.site.clock.now)}
    assert news.poll(3 * DAY) == set()
    web.pages["/feed"] = rss(entry("/c"), *items)
    assert news.poll() == {C}


def test_an_unchanged_feed_republishes_nothing(news, web):
    web.pages["/feed"] = rss(entry("/a"), entry("/b"))
    news.poll()
    before = news.site.published
    news.poll(10)
    news.poll()
    web.pages["/feed"] = rss(entry("/b"), entry("/a"), "<lastBuildDate>today</lastBuildDate>")
    news.poll()
    assert (web.statuses, news.site.published) == ([200, 304, 200], before)


def test_a_feed_with_only_a_date_is_asked_by_that(news, web):
    date = "Tue, 05 Mar 2024 12:00:00 GMT"
    web.pages["/feed"] = lambda reply: reply.answer(200, rss(entry("/a")).encode(), Last_Modified=date)
    assert news.poll() == news.poll() == {A}
    assert [request["If-Modified-Since"] for request in web.requests] == [None, date]


def test_a_story_that_is_corrected_and_moved_keeps_its_id(news, web):
    now = news.site.clock.now
    web.pages["/feed"] = rss(entry("/a", "Teh wall", now, guid="1"))
    news.poll()
    for title in ("The wall", "The wall falls"):
        web.pages["/feed"] = rss(entry("/b", title, now, guid="1"))
        assert (news.poll(), news.site.model.contents.titles) == ({A}, [title])
        assert (news.detail("addresses"), news.detail("aliases")) == ({A: B}, {A: (B,)})
    web.pages["/feed"] = rss(entry("/c", "Another", now + 60, guid="1"))
    assert news.poll() == {A, C}


def drip(reply):
    for _ in range(200):
        reply.wfile.write(b"H")
        time.sleep(0.05)


def endless(reply):
    reply.answer(200, b"<rss>")
    while True:
        reply.wfile.write(b" " * 65_536)


BAD = {
    "status 404": None,
    "status 503": lambda reply: reply.answer(503),
    "cannot be fetched": lambda reply: None,
    "cut short": rss(entry("/b"), entry("/c"))[:-30],
    "not RSS": "<html><p>Back soon</p></html>",
    "no usable rows": rss(entry()),
    "within 3 seconds": drip,
    "larger than 32 MiB": endless,
    "larger than": lambda reply: reply.answer(200, gzip.compress(b" " * 2 * MAX_FEED_BYTES), Content_Encoding="gzip"),
    "not asked for": lambda reply: reply.answer(200, b"", Content_Encoding="gzip, gzip"),
    "more than 5 times": lambda reply: reply.answer(302, Location="/feed"),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_feed_leaves_the_last_good_catalogue_and_the_other_feeds(start, web, cause, monkeypatch):
    monkeypatch.setattr(download, "SECONDS_ALLOWED", 3)
    news = Polled(start(catalog=None, sensitive="none"), f"{web.url}/feed", f"{web.url}/other")
    web.pages.update({"/feed": (good := rss(entry("/a"))), "/other": rss()})
    news.poll()
    web.pages.update({"/feed": BAD[cause], "/other": rss(entry("/c"))})
    assert news.poll() == {A, C}
    assert cause in news.faults.current[f"Reading feed 1 ({web.url}/feed)"]
    web.pages["/feed"] = good
    assert (news.poll(), news.faults.current) == ({A, C}, {})


def test_a_redirect_is_followed_only_on_the_same_site(news, web):
    web.pages.update(
        {"/feed": lambda reply: reply.answer(301, Location="/new/feed"), "/new/feed": rss(entry(link="a"))}
    )
    assert news.poll() == {f"{web.url}/new/a"}
    with FeedServer() as other:
        web.pages["/feed"] = lambda reply: reply.answer(302, Location=f"{other.url}/feed")
        news.poll()
    assert not other.requests
    assert f"redirects to {other.url}/feed" in str(news.faults.current)


def test_items_that_could_not_be_stored_are_stored_later(news, web, monkeypatch):
    web.pages["/feed"] = rss(entry("/a"))

    def fail():
        raise StateError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(news.site.state, "changing", fail)
        with pytest.raises(StateError):
            news.poll()
    assert (news.poll(2), web.statuses) == ({A}, [200])


def test_stories_stand_beside_the_catalogue(site, web):
    web.pages["/feed"] = rss(entry("/a"), entry("/b"))
    news = Polled(site, f"{web.url}/feed")
    assert news.poll() == {*IDS, A, B}
    site.admin("PUT", "catalog?confirm=true", json=[{"item": "7", "category": "sport", "address": A}])
    assert news.poll() == {"7", B}
    assert (news.detail("aliases")["7"], news.detail("expires")["7"]) == ((A,), None)
    assert news.poll(3 * DAY) == {"7"}


def test_restarts_and_replicas_share_the_items(start, database, web, tmp_path):
    options = {"catalog": None, "sensitive": "none", "database": database}
    web.pages["/feed"] = rss(entry("/a"))
    with LocalSite(tmp_path / "state", **options) as site:
        Polled(site, f"{web.url}/feed").poll()
    web.pages["/feed"] = rss(entry("/b"))
    first, second = (Polled(start(clock=site.clock, **options), f"{web.url}/feed") for _ in range(2))
    assert first.site.model.items == (A,)
    assert (first.poll(), first.site.published) == (second.poll(), second.site.published)
    assert set(second.site.model.items) == {A, B}
    assert Polled(first.site, keep=0.001).poll() == set()


def test_epochs_close_with_no_items_and_learn_from_stories(news, web):
    news.site.store([["unlisted"]] * 20)
    news.site.next_day()
    web.pages["/feed"] = rss(entry("/a"), entry("/b"), entry("/c"))
    news.poll()
    news.site.store([[B]] * 600)
    news.site.next_day()
    assert news.site.model.recommend(n=1)[0].item == B


def test_the_command_polls_and_reports_without_showing_a_password(serve, web, tmp_path):
    web.pages["/feed"] = rss(entry("/a", category="Elections"))
    secret = web.url.replace("//", "//me:hunter2@") + "/feed?token=hunter2"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{closed.getsockname()[1]}/feed"
        (tmp_path / "serve.toml").write_text(f'feed = {json.dumps([secret, down])}\nfeed-interval = "0.2s"')
        server = serve("--config", "serve.toml", "--sensitive", "politics=Elections")
        wait_for(lambda: server.model.items == (A,))
        assert list(server.status["faults"]) == [f"Reading feed 2 ({down})"]
        assert server.status["accepts_contributions"]
        web.pages["/feed"] = rss(entry("/b"))
        wait_for(lambda: set(server.model.items) == {A, B})
        web.pages.clear()
        wait_for(lambda: len(server.status["faults"]) == 2)
        server.kill()
    assert web.requests[0]["Authorization"] == "Basic bWU6aHVudGVyMg=="
    assert "hunter2" not in "".join(server.log)
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.glob("reticent-state/server.sqlite*"))
