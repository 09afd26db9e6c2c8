"""What a server can see of a browser, and what a browser keeps."""

import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from harness import IDS, POLITICS, SPORT, TRAVEL, wait_for
from pages import STRICT
from reticent.browser.pictures import pack, thumbnail

NEVER_ANSWERING = """() => {
    IDBDatabase.prototype.transaction = () => ({ objectStore: () => ({ get: () => ({}), put() {}, delete() {} }) });
}"""


def watch(tab):
    made = []
    tab.page.on("request", made.append)
    return made


def described(requests):
    return sorted(
        (each.method, each.url, each.post_data or "", sorted(each.all_headers().items())) for each in requests
    )


def test_two_histories_make_the_same_requests_until_one_consents(reader, publish, site, static, url):
    static.files["/site.pictures"] = pack(([item], thumbnail(Image.new("RGB", (9, 9), "red"))) for item in IDS)
    publish(site, f'data-pictures="/site.pictures" data-key="{site.manifest.signers[-1].key}"')
    seen, lists, tabs = [], [], [reader(*SPORT[:6]), reader(*TRAVEL[:2], POLITICS[0]), reader()]
    for tab, button in zip(tabs, ["Less like this", "I know this already", None], strict=True):
        tab.page.clock.install()
        made = watch(tab)
        lists.append(tab.open(url()).titles)
        for link in tab.page.locator("reticent-feed li").all():
            link.hover()
        if button:
            tab.press(button)
        tab.open_panel()
        for _ in range(10):
            tab.page.clock.run_for(600_000)
        tab.call("ratings")
        seen.append(described(made))
    assert len({tuple(titles) for titles in lists}) == 3
    assert seen[0] == seen[1] == seen[2]
    assert {method for method, *_ in seen[0]} == {"GET"}

    tabs[0].call("share", True)
    wait_for(lambda: tabs[0].page.clock.run_for(60_000) or site.held())
    assert [set(ratings) & set(SPORT[:6]) for ratings in site.held()] == [set(SPORT[:6])]


def test_a_page_that_prefetches_every_link_learns_nothing_of_the_list(tab, static, site):
    rules = {"prefetch": [{"where": {"href_matches": "/*"}, "eagerness": "immediate"}]}
    head = f'<script type="speculationrules">{json.dumps(rules)}</script>'
    tag = f'<script src="{site.url}/web/reticent.js" defer></script>'
    tab.open(static.page("/", tag, '<reticent-feed link="/{item}"></reticent-feed>', head))
    for link in tab.page.locator("reticent-feed a").all():
        link.hover()
        link.focus()
    tab.page.evaluate(
        """() => { const link = Object.assign(document.createElement("a"), { href: "/ordinary", text: "x" });
            document.querySelector("reticent-feed").shadowRoot.append(link); }"""
    )
    wait_for(lambda: tab.page.wait_for_timeout(50) or "/ordinary" in static.paths, 15)
    assert static.paths == ["/", "/ordinary"]


def test_the_panel_and_sharing_code_are_loaded_only_on_use(tab, static, site):
    def parts():
        return {request.url.rpartition("/")[2].partition("-")[0] for request in made if "/web/" in request.url}

    made, tag = watch(tab), f'<script src="{site.url}/web/reticent.js" data-remember defer></script>'
    tab.open(static.page("/", tag, "<reticent-feed></reticent-feed><details><summary>More</summary><reticent-panel>"))
    tab.press("Less like this")
    tab.press("Undo")
    assert parts() == {"reticent.js", "feed"}
    tab.page.locator("summary").first.click()
    expect(tab.page.get_by_role("heading", name="What this device knows")).to_be_visible()
    assert parts() == {"reticent.js", "feed", "panel", "sharing"}


def test_nothing_is_stored_before_remember_or_after_it_is_taken_back(tab, url, site):
    tab.open(url(SPORT[0])).press("I know this already")
    assert not tab.call("share", True)
    assert tab.open_panel().get_by_role("switch", name="Help improve").is_disabled()
    assert tab.call("send") is None
    assert tab.errors == ["consent"]
    assert tab.stored == {}
    assert not site.held()

    assert tab.call("remember", True)
    assert SPORT[0] in tab.stored["profile"]
    assert tab.call("status")["share"]
    assert tab.call("remember", False) is False
    assert tab.stored == {}
    assert tab.call("ratings") == {}


def test_the_ledger_outlasts_switching_off_and_erasing(reader, site):
    tab = reader(*SPORT[:2], shares=True)
    tab.call("send")
    tab.call("erase")
    assert "sport" not in json.dumps(tab.stored)
    assert not tab.call("status")["share"]
    tab.call("remember", False)
    assert set(tab.stored) == {"database", "ledger"}
    tab.call("remember", True)
    assert tab.call("budget")["epsilon"] == pytest.approx(1)


def test_no_request_of_the_client_carries_a_cookie_or_the_pages_address(reader, site):
    tab = reader(*SPORT[:2], shares=True)
    tab.page.goto(f"{site.url}/health")
    tab.page.evaluate("document.cookie = 'session=secret; path=/'")
    tab.page.add_script_tag(url="/web/reticent.js")
    made = watch(tab)
    for name, *given in ["remember", True], ["share", True], ["record", SPORT[0]], ["send"], ["withdraw"]:
        assert tab.call(name, *given) is not False
    ours = [request for request in made if "/v1/" in request.url]
    assert [request.method for request in ours].count("POST") == 2
    assert not any(request.all_headers().get(name) for request in ours for name in ("cookie", "referer"))
    assert "session=secret" in next(request for request in made if "/web/" in request.url).all_headers()["cookie"]


def test_a_banner_that_repeats_its_yes_does_not_undo_the_readers_no(reader, url):
    tab = reader(SPORT[0], shares=True)
    tab.page.evaluate("document.addEventListener('reticent-consent', ({ detail }) => (window.heard = detail))")
    tab.open_panel()
    tab.press("Help improve", "switch")
    tab.page.wait_for_function("() => window.heard?.share === false")
    tab.press("Remember what I read", "switch")
    tab.page.wait_for_function("() => window.heard?.remember === false")
    tab.open(url(SPORT[1]))
    assert [tab.call("remember", True), tab.call("share", True)] == [False, False]
    assert set(tab.stored) == {"database", "banner"}
    assert [tab.call("remember", False), tab.call("remember", True)] == [False, True]
    assert [tab.call("share", False), tab.call("share", True)] == [False, True]


@pytest.mark.parametrize("no", ["share(false)", "remember(false)", "erase()"])
def test_a_no_outlives_a_reload_straight_after_it(reader, url, no):
    tab = reader()
    for attempt in range(4):
        for call in ["remember", False], ["remember", True], ["share", True], ["record", SPORT[0]]:
            tab.call(*call)
        if attempt % 2:  # as when the page is gone before the database has answered
            tab.page.evaluate(NEVER_ANSWERING)
        with tab.page.expect_navigation():
            tab.page.evaluate(f"() => {{ reticent.{no}; location.reload(); }}")
        assert not tab.call("status")["share"]
        assert bool(tab.call("ratings")) == no.startswith("share")


def test_an_erasure_covers_the_calls_made_before_it(reader):
    tab = reader()
    tab.page.evaluate("(item) => { reticent.record(item); reticent.rate(item, 5); return reticent.erase(); }", SPORT[0])
    assert tab.call("ratings") == {}


def test_a_yes_that_waits_for_remember_yields_to_a_later_no(tab, new_tab, url):
    other = new_tab(beside=tab).open(url())
    for asked, no in (other, "share"), (tab, "remember"):
        tab.open(url()).call("share", True)
        asked.call(no, False)
        tab.page.wait_for_timeout(100)
        assert tab.call("remember", True)
        assert not tab.call("status")["share"]
        tab.call("remember", False)


def test_a_yes_is_for_one_server(reader, publish, start):
    tab, other = reader(*SPORT[:6], shares=True), start("other")
    tab.open(publish(other)())
    assert [tab.call("status")["share"], tab.call("sendWhenReady"), other.held()] == [False, None, []]


def test_only_the_readers_own_switch_overrules_an_opt_out_signal(reader, url):
    tab = reader(SPORT[0], shares=True)
    tab.page.add_init_script("Object.defineProperty(navigator, 'globalPrivacyControl', { value: true })")
    assert not tab.open(url()).call("status")["share"]
    assert [tab.call("share", False), tab.call("share", True), tab.call("send")] == [False, False, None]
    expect(tab.open_panel()).to_contain_text("Your browser asks sites not to share")
    tab.press("Help improve", "switch")
    wait_for(lambda: tab.call("status")["share"])


def test_sending_keeps_to_the_preview(reader, site):
    tab = reader(*SPORT[:2], POLITICS[0], shares=True)
    shown = tab.call("preview")
    tab.open_panel()  # its own preview binds only its own button
    tab.call("record", TRAVEL[0], {"seconds": 500})
    assert tab.call("send") == shown
    assert site.held() == [shown["ratings"]]
    assert set(shown["ratings"]) == set(SPORT[:2])

    tab.call("preview")
    tab.call("rate", TRAVEL[0], 1)
    assert tab.call("send") is None
    assert tab.errors == ["changed"]
    assert site.held() == [shown["ratings"]]


def test_the_time_of_sharing_is_drawn_afresh_for_each_page(tab, url):
    tab.page.add_init_script(
        """const later = setTimeout; window.waits = []; window.sharesAnyTime = true;
        window.setTimeout = (call, wait) => (wait % 1 && waits.push(wait), later(call, wait));"""
    )
    waits = [tab.open(url()).page.evaluate("waits[0]") for _ in range(12)]
    assert len(set(waits)) == 12
    assert max(waits) > 10_000


def test_pictures_are_drawn_from_the_bundle(tab, static, site):
    colours = {item: (20 * (place % 10), 60 * (place // 10), 200) for place, item in enumerate(IDS)}
    static.files["/p"] = pack(([item], thumbnail(Image.new("RGB", (9, 9), colour))) for item, colour in colours.items())
    static.headers["Content-Security-Policy"] = STRICT.format(site.url)
    tab.open(static.page("/", f'<script src="{site.url}/web/reticent.js" data-pictures="/p" defer></script>'))

    def shows_its_own():
        canvas = tab.page.locator("canvas").first
        shown = Image.open(io.BytesIO(canvas.screenshot())).getpixel((40, 40))[:3]
        return shown == pytest.approx(colours[canvas.get_attribute("data-item")], abs=5)

    wait_for(shows_its_own, 10)
    tab.press("I know this already")
    expect(tab.page.get_by_role("button", name="Undo")).to_be_visible()
    wait_for(shows_its_own, 10)
    assert static.paths == ["/", "/p"]
