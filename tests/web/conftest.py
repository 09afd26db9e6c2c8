from contextlib import ExitStack

import pytest

from harness import IDS
from pages import STRICT, StaticSite, Tab
from web_worker import bundle, start_worker


@pytest.fixture(scope="module")
def script(request, tmp_path_factory):
    """The `SOURCE` of the test's module, with all that it imports."""
    return bundle(request.module.SOURCE, tmp_path_factory.mktemp("bundle"))


@pytest.fixture
def call(browser, script):
    return start_worker(browser, script)


@pytest.fixture
def static():
    """Under another host name than the server's, so that the two are not even the same site."""
    with StaticSite("localhost") as site:
        yield site


@pytest.fixture
def new_tab(browser):
    """A tab of a new browser, or one beside another tab. None may throw into its page, in any test."""
    tabs = []

    def new(beside=None, **options):
        context = beside.page.context if beside else contexts.enter_context(browser.new_context(**options))
        tabs.append(Tab(context))
        return tabs[-1]

    with ExitStack() as contexts:
        yield new
    assert [error for tab in tabs for error in tab.thrown] == []


@pytest.fixture
def tab(new_tab):
    return new_tab()


@pytest.fixture
def publish(static):
    """Gives a server's site a front page and a page for each story, under a strict policy, and a way to name them."""

    def pages(server, attributes=""):
        tag = f'<script src="{server.url}/web/reticent.js" {attributes} defer></script>'
        static.headers["Content-Security-Policy"] = STRICT.format(server.url)
        feed = '<reticent-feed link="/{item}"></reticent-feed>'
        static.page("/", tag, feed)
        for item in IDS:
            static.page(f"/{item}", tag, feed, f'<meta name="reticent:item" content="{item}">')
        return lambda item="": f"{static.url}/{item}"

    return pages


@pytest.fixture
def url(publish, site):
    return publish(site)


@pytest.fixture
def reader(new_tab, url):
    """A browser that is remembered, has read these, and is on the front page."""

    def having_read(*items, shares=False, **options):
        tab = new_tab(**options).open(url())
        assert tab.call("remember", True)
        for item in items:
            tab.open(url(item))
        if shares:
            assert tab.call("share", True)
        return tab.open(url())

    return having_read
