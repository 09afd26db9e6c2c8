"""Several tabs, failing storage, a failing network and a hostile catalogue. No test may throw into its page."""

import json
import os
from dataclasses import replace
from shutil import which

import pytest
from playwright.sync_api import expect

from harness import CATALOG, SPORT, TRAVEL, wait_for
from pages import Tab
from reticent.data.details import Details
from reticent.models import file
from reticent.server import operations
from reticent.wire.publication import unpack


def devtools(tab, method, static, **parameters):
    tab.page.context.new_cdp_session(tab.page).send(method, {"origin": static.url, **parameters})


def test_two_tabs_lose_no_read_and_send_once(reader, new_tab, url, site):
    one = reader(shares=True)
    other = new_tab(beside=one).open(url())
    for tab, items in ((one, SPORT), (other, TRAVEL)):
        tab.page.evaluate(
            "(items) => { window.done = Promise.all(items.map((item) => reticent.record(item))); }", items
        )
    for tab in (one, other):
        tab.page.evaluate("done")
    posts = []
    one.page.context.on("request", lambda request: request.method == "POST" and posts.append(request))
    for tab in (one, other):
        tab.page.evaluate("() => { window.done = Promise.all([reticent.send(), reticent.sendWhenReady()]); }")
    for tab in (one, other):
        tab.page.evaluate("done")
    assert [set(ratings) for ratings in site.held()] == [{*SPORT, *TRAVEL}]
    assert len(posts) == other.call("budget")["contributions"] == 1
    assert one.errors == other.errors == []


def test_a_choice_in_one_tab_shows_in_the_other(reader, new_tab, url):
    one = reader(SPORT[0])
    other = new_tab(beside=one).open(url(TRAVEL[0]))
    panel = one.open_panel()
    expect(panel.locator("[part=reads] li")).to_have_count(2)
    one.press("Erase everything")
    one.press("Yes, erase")
    expect(other.page.locator("[part=reason]").first).to_have_text("in the catalogue")
    other.page.wait_for_timeout(1200)  # the open page saves its time again
    assert "story" not in json.dumps(other.stored)


@pytest.mark.parametrize(
    "blocking",
    [
        "Object.defineProperty(window, 'indexedDB', { get() { throw new DOMException('', 'SecurityError'); } })",
        "IDBFactory.prototype.open = () => { throw new DOMException('', 'InvalidStateError'); }",
    ],
)
def test_with_storage_blocked_it_ranks_by_the_page_and_shares_nothing(tab, url, site, blocking):
    tab.page.add_init_script(blocking)
    assert all(title.startswith("Sport") for title in tab.open(url(SPORT[0])).titles)
    assert not tab.call("remember", True)
    assert not tab.call("share", True)
    assert tab.call("send") is None
    assert tab.errors == ["storage", "consent"]
    panel = tab.open_panel()
    tab.press("Remember what I read", "switch")
    expect(panel.get_by_role("status")).to_contain_text("blocked or full")
    expect(panel.get_by_role("switch", name="Remember")).not_to_be_checked()
    assert not site.held()


def test_with_site_data_blocked_in_the_browsers_settings(browser, url, site, tmp_path):
    (settings := tmp_path / "profile" / "Default").mkdir(parents=True)
    (settings / "Preferences").write_text(json.dumps({"profile": {"default_content_setting_values": {"cookies": 2}}}))
    with browser.browser_type.launch_persistent_context(settings.parent, executable_path=which("chromium")) as context:
        tab = Tab(context).open(url(SPORT[0]))
        assert all(title.startswith("Sport") for title in tab.titles)
        assert not any([tab.call("remember", True), tab.call("share", True), tab.call("send"), site.held()])
        assert (tab.errors, tab.thrown) == (["storage", "consent"], [])


def test_in_a_sandboxed_frame_which_has_no_storage_at_all(tab, static, url):
    static.files["/outer"] = f'<iframe sandbox="allow-scripts" src="{url(SPORT[0])}" height="600"></iframe>'
    del static.headers["Content-Security-Policy"]
    tab.page.goto(f"{static.url}/outer")
    expect(tab.page.frame_locator("iframe").locator("[part=reason]").first).to_contain_text("because you read")


def test_with_storage_full_it_ranks_sends_nothing_and_can_still_erase(reader, static, url, site):
    tab = reader(*SPORT[:3], shares=True)
    tab.page.add_init_script(
        """const put = IDBObjectStore.prototype.put;
        IDBObjectStore.prototype.put = function (...given) {
            const request = put.apply(this, given);
            request.onsuccess = () => { try { this.transaction.abort(); } catch {} };
            return request;
        };"""
    )
    assert all(title.startswith("Sport") for title in tab.open(url()).titles)
    assert tab.call("send") is None
    assert tab.errors == ["storage"]
    assert not site.held()
    assert not tab.call("status")["share"]
    assert len(tab.call("ratings")) == 3
    tab.call("erase")
    assert "sport" not in json.dumps(tab.stored)


def test_a_real_quota_keeps_the_history_and_gives_up_the_models_copy(new_tab, static, start, publish):
    titles = [os.urandom(6000).hex() for _ in CATALOG.ids]
    url = publish(start(catalog=replace(CATALOG, titles=titles)))
    tab = new_tab()
    devtools(tab, "Storage.overrideQuotaForOrigin", static, quotaSize=100_000)
    assert tab.open(url(SPORT[0])).call("remember", True)
    assert list(tab.open(url(SPORT[1])).call("ratings")) == SPORT[:2]
    assert "model" not in tab.stored

    devtools(tab, "Storage.overrideQuotaForOrigin", static)
    assert tab.open(url()).stored["model"]


def test_after_a_wipe_it_is_a_new_browser_that_has_agreed_to_nothing(reader, static, site):
    tab = reader(*SPORT[:3], shares=True)
    devtools(tab, "Storage.clearDataForOrigin", static, storageTypes="all")
    assert tab.call("ratings") == {}
    assert tab.call("send") is None
    assert not site.held()
    assert tab.stored == {}
    assert tab.call("remember", True)
    assert not tab.call("status")["share"]


@pytest.mark.parametrize("network", [lambda route: route.abort(), lambda route: None], ids=["down", "hanging"])
def test_it_ranks_from_its_copy_without_the_network(reader, url, network):
    tab = reader(*SPORT[:2])
    online = tab.titles
    tab.page.route("**/v1/model", network)
    assert tab.open(url()).titles == online
    tab.page.unroute_all(behavior="ignoreErrors")


def test_with_no_model_the_sites_own_fallback_stays(tab, static):
    tag = '<script src="/reticent/reticent.js" data-model="/missing" defer></script>'
    tab.page.goto(static.page("/", tag, "<reticent-feed><p>Most read</p></reticent-feed>"))
    assert tab.call("recommend") == []
    assert tab.errors == ["server"]
    tab.page.locator("reticent-feed slot").wait_for(state="attached")
    expect(tab.page.get_by_text("Most read")).to_be_visible()


def test_files_that_must_not_be_believed_are_refused(tab, static, site, start):
    def refusal(body, key=""):
        static.files["/model"] = body
        tab.page.goto(
            static.page("/", f'<script src="/reticent/reticent.js" data-model="/model" data-key="{key}"></script>')
        )
        tab.call("remember", True)
        tab.call("sync")
        return next((error["message"] for error in tab.page.evaluate("reported")), "")

    first, key = site.published, site.manifest.signers[-1].key
    plain = unpack(first)[1]
    assert "not from Reticent" in refusal(b"<html>" * 20)
    assert "truncated" in refusal(plain[:-1])
    assert "newer" in refusal(plain[:8] + b"\2" + plain[9:])
    assert "--no-privacy" in refusal(file.encode(replace(site.model.contents, guarantee=None)))
    assert "--model must be" in refusal(file.encode(replace(site.model.contents, name="newsweeder")))
    assert "64 hexadecimal" in refusal(first, "key")
    assert "not signed" in refusal(plain, key)
    assert "not signed" in refusal(start("other").published, key)
    assert "bad signature" in refusal(first.replace(b'"epsilon":1', b'"epsilon":2'), key)
    assert tab.call("recommend") == []

    assert refusal(first, key.upper()) == ""
    operations.rotate_key(site.state)
    endorsement = site.manifest.signers[-1].endorsement.encode()
    assert "bad signature" in refusal(site.published.replace(endorsement, endorsement[::-1]), key)
    assert refusal(site.published, key) == ""
    assert "older" in refusal(first, key)
    assert len(tab.call("recommend")) == 10


def test_plain_http_to_another_machine_is_refused_before_any_request(tab, static):
    made = []
    tab.page.route("http://recommendations.test/**", lambda route: made.append(route) or route.abort())
    tab.page.goto(
        static.page("/", '<script src="/reticent/reticent.js" data-server="http://recommendations.test"></script>')
    )
    assert [tab.call("recommend"), tab.call("remember", True)] == [[], None]
    assert set(tab.errors) == {"option"}
    assert not made


def test_wrong_arguments_are_reported_and_change_nothing(reader):
    tab = reader(SPORT[0], shares=True)
    before = tab.stored
    calls = [
        ["remember", "false"],
        ["share", "true"],
        ["share"],
        ["record", ""],
        ["record", 1.5],
        ["record", "a", {"seconds": -1}],
        ["record", "a", {"at": 1e15}],
        ["rate", SPORT[0], 6],
        ["recommend", 0],
        ["setVariety", 2],
        ["setPolicy", {"cap": "4"}],
        ["setPolicy", {"withheld_topics": ["sport"]}],
        ["setPolicy", {"keepDays": 1}],
    ]
    assert not any(tab.call(*call) for call in calls)
    assert tab.errors == ["option"] * len(calls)
    for call in ["recommend", 3, None], ["record", "a", None], ["setPolicy", None], ["push", None], ["translate", 3]:
        tab.call(*call)
    assert tab.stored == before


def test_a_catalogue_cannot_run_script(tab, static, site):
    attack = "<img src=x onerror=\"throw 'ran'\"><script>throw 'ran'</script> $& {title}"
    addresses = [
        "javascript:throw 'ran'",
        " JaVa\tScript:throw 'ran'",
        "data:text/html,<script>throw 1</script>",
        "/ok",
    ]
    contents = site.model.contents
    size = len(contents.items)
    static.files["/model"] = file.encode(
        replace(
            contents,
            items=[f"javascript:throw 'ran'//{place}" for place in range(size)],
            titles=[attack] * size,
            categories=[(attack,)] * size,
            details=Details(addresses=addresses * (size // 4), pictures=["/picture"] * size),
        )
    )
    tag = '<script src="/reticent/reticent.js" data-model="/model" data-item="javascript:throw \'ran\'//9"></script>'
    tab.open(static.page("/", tag, '<reticent-feed n="40"></reticent-feed>'))
    assert set(tab.titles) == {attack}
    assert tab.page.locator("[part=reason]").first.text_content() == f"because you read “{attack}”"
    tab.page.evaluate("addEventListener('click', (event) => event.preventDefault())")
    targets = set()
    for link in tab.page.locator("reticent-feed a").all()[:12]:
        link.click()
        targets.add(link.get_attribute("href"))
    assert targets == {None, f"{static.url}/ok"}
    expect(tab.open_panel().locator("[part=reads] li")).to_contain_text(attack)
    assert tab.page.locator("img").count() == 0
    assert not {"/x", "/picture"} & set(static.paths)


def test_an_upload_that_is_lost_or_late_counts_once(reader, site):
    tab = reader(*SPORT[:2], shares=True)
    tab.page.route("**/contributions", lambda route: route.fetch() and route.abort(), times=1)
    assert tab.call("send") is None
    assert tab.call("send")["ratings"] == site.held()[0]
    assert len(site.held()) == tab.call("budget")["contributions"] == 1

    site.next_day()
    tab.call("record", TRAVEL[0])
    tab.page.route("**/contributions", lambda route: site.next_day() or route.continue_(), times=1)
    assert tab.call("send")["ratings"] == wait_for(site.held)[0] == {TRAVEL[0]: 3}
    assert tab.call("budget")["contributions"] == 2
