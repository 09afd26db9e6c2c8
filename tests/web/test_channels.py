"""The browser with two servers, a relay and tokens."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from harness import CATALOG, IDS, SPORT, TRAVEL, free_port, wait_for
from pages import STRICT
from reticent.server import operations


@pytest.fixture
def visit(tab, publish, static):
    """A reader who shares, and has read some sport, on a site whose policy lets in just the server and the relay."""

    def reading(site, attributes='data-worker="off"', relay="", policy=""):
        url = publish(site, attributes)
        static.headers["Content-Security-Policy"] = policy or STRICT.format(f"{site.url} {relay}")
        tab.open(url()).call("remember", True)
        for call in ["share", True], *(["record", item] for item in SPORT[:5]):
            tab.call(*call)
        return url

    return reading


def test_a_browser_contributes_through_two_real_servers_and_a_real_relay(serve, tmp_path, tab, visit):
    (tmp_path / "items.csv").write_text("item\n" + "\n".join(IDS))
    second, port = serve("--role", "second", "--state", "second"), free_port()
    relay = serve("--to", f"http://127.0.0.1:{port}", command="relay")
    options = ["--second-server", second.url, "--second-secret", "second/keys/second-secret", "--relay", relay.url]
    site = serve("--catalog", "items.csv", "--sensitive", "none", "--port", port, "--work-bits", 17, *options)
    key = wait_for(lambda: site.manifest.second).key
    policy = (
        f"default-src 'none'; script-src {site.url}; connect-src {site.url} {relay.url}; worker-src blob: {site.url}"
    )
    visit(site, f'data-second-key="{key}"', policy=policy)
    workers, posts = [], []
    tab.page.on("worker", workers.append)
    tab.page.on("request", lambda request: request.method == "POST" and posts.append(request.url))

    panel = tab.open_panel()
    expect(panel).to_contain_text("Only the two together could read it")
    expect(panel).to_contain_text("by way of a relay")
    expect(panel.locator("[part=preview] li")).to_have_count(5)
    tab.press("Send this now")
    expect(panel).to_contain_text("You have sent a message for this round", timeout=30_000)
    expect(panel.get_by_role("button", name="Take it back")).to_have_count(0)
    wait_for(lambda: not site.status["waiting"])
    assert (site.status["epochs"][0]["contributions"], site.status["rejected"], tab.errors) == (1, 0, [])
    assert set(posts) == {f"{site.url}/v1/tokens", f"{relay.url}/"}
    assert len(workers) == 2
    tab.press("Erase everything")
    tab.press("Yes, erase")
    expect(panel.get_by_role("status")).to_contain_text("could not be taken back")


def test_where_a_worker_is_refused_the_page_does_the_work(start, second, tab, visit):
    site = start(**second.options)
    site.wait(0)
    visit(site, "")
    assert tab.call("send")["channel"] == "split"
    site.wait(0)
    assert (site.status["epochs"][0]["contributions"], site.status["rejected"]) == (1, 0)
    assert {error.split()[-1] for error in tab.thrown} == {"require-trusted-types-for"}  # the policy's own report
    tab.thrown.clear()


def test_the_token_comes_ahead_and_the_upload_later_with_no_request_to_the_server(start_relayed, tab, visit):
    site = start_relayed()
    visit(site, relay=site.settings.relay)
    direct = []
    tab.page.on("request", lambda request: request.url.startswith(f"{site.url}/v1") and direct.append(request.url))
    assert tab.call("sendWhenReady") is None
    tab.page.clock.set_system_time(tab.page.evaluate("Date.now()") / 1000 + 300)
    assert tab.call("sendWhenReady")["ratings"] == site.held()[0]
    assert tab.call("withdraw")
    assert (direct, site.held(), tab.errors) == ([f"{site.url}/v1/tokens"], [], [])
    assert len({len(body) for body in site.relayed}) == 1


def test_the_browser_never_settles_for_less_by_itself(start, second, tab, visit):
    site = start(tokens="off", **second.options)
    site.wait(0)
    url = visit(site)
    assert tab.call("preview")["channel"] == "split"
    later = start(channel="direct", clock=site.clock)
    site.state.refresh()
    tab.open(url()).call("sync")
    assert [tab.call("sendWhenReady"), tab.call("send"), tab.errors, later.held()] == [None, None, ["channel"], []]
    expect(tab.open_panel()).to_contain_text("changed or dropped the second server")
    tab.press("Share in the new way")
    tab.press("Send this now")
    wait_for(later.held, 10)


def test_settings_that_the_second_server_did_not_sign_get_nothing(start, second, tab, visit):
    site = start(tokens="off", **second.options)
    site.wait(0)
    tailored = site.published.replace(site.manifest.second.share_key.encode(), b"0" * 63 + b"9")
    tab.page.route(
        "**/v1/model", lambda route: route.fulfill(body=tailored, headers={"Access-Control-Allow-Origin": "*"})
    )
    visit(site)
    assert [tab.call("send"), tab.errors, tab.call("budget")["contributions"]] == [None, ["terms"], 0]


def test_a_report_goes_whatever_the_catalogue_withholds_after_the_preview(start, second, tab, visit):
    site = start(tokens="off", **second.options)
    site.wait(0)
    visit(site)
    assert len(tab.call("preview")["ratings"]) == 5
    categories = [("sport",) if item == SPORT[0] else ("Elections", "wellness") for item in IDS]
    operations.set_catalog(site.state, replace(CATALOG, categories=categories))
    tab.call("record", TRAVEL[0])
    assert list(tab.call("send")["ratings"]) == [SPORT[0]]


def test_only_the_login_gets_the_readers_cookie(start, tab, visit, static):
    site, cookies = start(tokens="login"), []

    def login(route):
        cookies.append(route.request.all_headers().get("cookie"))
        vouched = {"Authorization": f"Bearer {site.state.keys.voucher().decode()}", "Reticent-Reader": "17"}
        route.fulfill(
            body=site.http.post("/v1/tokens", content=route.request.post_data_buffer, headers=vouched).content
        )

    tab.page.route("**/token", login)
    visit(site, 'data-token-url="/token"')
    tab.page.evaluate("document.cookie = 'session=reader'")
    tab.call("record", TRAVEL[0])
    assert json.loads(tab.call("send")["body"])["ratings"] == site.held()[0]
    assert cookies == ["session=reader"]
