"""What the script records of a page, and what a site can do with the feed."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shutil import which

import pytest
from playwright.sync_api import Error, expect

from harness import CATALOG, IDS, SPORT, TRAVEL, wait_for
from pages import StaticSite, Tab
from reticent.browser.client import bundles
from reticent.data.details import Details

VISIBILITY = """(state) => {
    Object.defineProperty(document, "visibilityState", { value: state, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def addressed(start):
    return start(catalog=replace(CATALOG, details=Details(addresses=[f"/stories/{item}" for item in IDS])))


def events(tab):
    return json.loads(tab.call("export"))["events"]


def test_which_item_a_page_is(tab, static, addressed):
    def items(path, head="", attributes=""):
        static.page(
            path.partition("?")[0], f'<script src="{addressed.url}/web/reticent.js" {attributes}></script>', head=head
        )
        return list(tab.open(static.url + path).call("ratings"))

    canonical = f'<link rel="canonical" href="https://example.org/stories/{SPORT[1]}">'
    assert items(f"/stories/{SPORT[0]}?utm_source=mail#top") == [SPORT[0]]
    assert items("/amp", canonical) == [SPORT[1]]
    assert items("/amp", canonical + f'<meta name="reticent:item" content="{SPORT[2]}">') == [SPORT[2]]
    assert items("/amp", canonical, f'data-item="{SPORT[3]}"') == [SPORT[3]]
    assert items("/amp", canonical, 'data-item=""') == []
    assert items("/") == items("/search?q=secret") == []
    assert items("/just-out?token=secret", '<meta property="og:type" content="article">') == ["/just-out"]
    assert items(f"/stories/{SPORT[0]}/index.html") == [SPORT[0]]


def test_a_preview_of_the_site_finds_its_pages_in_the_live_sites_catalogue(tab, static, start):
    live = start(catalog=replace(CATALOG, details=Details(addresses=[f"https://example.org/{item}/" for item in IDS])))
    address = static.page(f"/{SPORT[0]}/", f'<script src="{live.url}/web/reticent.js" data-remember></script>')
    assert list(tab.open(f"{address}?token=hush").call("ratings")) == [SPORT[0]]
    assert "hush" not in json.dumps(tab.stored)


def test_time_counts_only_while_the_tab_is_visible(tab, url):
    tab.page.clock.install()
    tab.open(url(SPORT[0]))
    for state, seconds in ("visible", 40), ("hidden", 300), ("visible", 20), ("hidden", 300):
        tab.page.evaluate(VISIBILITY, state)
        tab.page.clock.run_for(seconds * 1000)
    assert [event["seconds"] for event in events(tab)] == [pytest.approx(61, abs=3)]


def test_the_time_survives_a_page_that_is_closed_without_warning(reader, new_tab, url):
    other = reader()
    tab = new_tab(beside=other)
    tab.page.clock.install()
    tab.open(url(SPORT[0])).page.clock.run_for(100_000)
    tab.call("status")
    tab.page.close()
    assert 90 <= events(other)[0]["seconds"] <= 105


def test_a_tab_opened_in_the_background_is_no_read_until_it_is_seen(tab, url):
    tab.page.add_init_script(f"({VISIBILITY})('hidden')")
    assert events(tab.open(url(SPORT[0]))) == []
    tab.page.evaluate(VISIBILITY, "visible")
    assert len(events(tab)) == 1


def test_reads_expire_from_storage(reader, url):
    tab = reader(*SPORT[:2], shares=True)
    tab.call("send")
    tab.page.clock.set_system_time(tab.page.evaluate("Date.now()") / 1000 + 30 * 86_400 + 60)
    assert "sport" in json.dumps(tab.stored)
    assert "sport" not in json.dumps(tab.open(url()).stored)


def test_the_two_ways_to_hide_and_their_undoing(reader):
    tab = reader(SPORT[0], TRAVEL[0], shares=True)
    before = tab.titles
    for button, is_shared in ("Less like this", True), ("I know this already", False):
        tab.press(button)
        expect(tab.page.get_by_role("status")).to_have_text(f"Hidden: {before[0]}")
        assert before[0] not in tab.titles
        assert (before[0].lower() in tab.call("preview")["ratings"]) is is_shared
        assert (tab.titles[:5] == before[1:]) is not is_shared
        tab.press("Undo")
        expect(tab.page.locator("[part=title]")).to_have_text(before)


def test_what_an_ab_test_needs(reader, new_tab, url, static):
    fresh, tab = new_tab().open(url()), reader(*TRAVEL[:3])
    tab.page.evaluate(
        """() => {
            window.heard = [];
            for (const name of ["reticent-view", "reticent-click"]) {
                document.addEventListener(name, ({ detail }) => heard.push(detail));
            }
        }"""
    )
    assert tab.titles != fresh.titles
    tab.page.locator("reticent-feed").evaluate("feed => feed.setAttribute('mode', 'popular')")
    expect(tab.page.locator("[part=title]")).to_have_text(fresh.titles)
    tab.page.wait_for_function("() => heard.some(({ mode }) => mode === 'popular')")
    with tab.page.context.expect_page() as opened:
        tab.page.locator("reticent-feed a").nth(1).click(button="middle")
    item = fresh.titles[1].lower()
    assert tab.page.evaluate("heard")[-2:] == [{"mode": "popular"}, {"item": item, "position": 2, "mode": "popular"}]
    opened.value.wait_for_url(url(item))


def test_the_back_button_restores_the_page_and_brings_its_list_up_to_date(browser, url):
    options = {"executable_path": which("chromium"), "ignore_default_args": ["--disable-back-forward-cache"]}
    with browser.browser_type.launch(**options) as other:
        tab = Tab(other.new_context()).open(url())
        devtools = tab.page.context.new_cdp_session(tab.page)
        tab.call("remember", True)
        tab.page.evaluate("window.mark = 'kept'")
        tab.open(url(TRAVEL[0])).page.evaluate("history.back()")
        shown = "window.mark + document.querySelector('reticent-feed').shadowRoot.querySelector('p').textContent"
        wait_for(lambda: _evaluated(devtools, shown) == "kepttravel", 10)


def _evaluated(devtools, expression):
    """Playwright itself loses track of a page that comes back from that cache."""
    with suppress(Error):
        return devtools.send("Runtime.evaluate", {"expression": expression})["result"].get("value")
    return None


def test_a_tap_follows_the_link(new_tab, url):
    tab = new_tab(has_touch=True, is_mobile=True).open(url())
    first = tab.titles[0]
    tab.page.locator("reticent-feed a").first.tap()
    tab.page.wait_for_url(url(first.lower()))


def test_attributes_and_variables(tab, static, site):
    feed = """<style>reticent-feed { --reticent-surface: rgb(1, 2, 3); } ::part(reason) { display: none; }</style>
        <reticent-feed n="2" categories="TRAVEL" heading="Elsewhere"></reticent-feed>
        <reticent-feed n="1" mode="related"></reticent-feed>"""
    tab.open(static.page("/", f'<script src="{site.url}/web/reticent.js" data-item="{SPORT[0]}"></script>', feed))
    expect(tab.page.locator("[part=category]")).to_have_text(["travel", "travel", "sport"])
    expect(tab.page.locator("h2")).to_have_text(["Elsewhere", "More like this"])
    expect(tab.page.locator("li").first).to_have_css("background-color", "rgb(1, 2, 3)")
    expect(tab.page.locator("[part=reason]").first).to_be_hidden()


def test_a_banner_can_answer_before_the_script_has_loaded(tab, static, site):
    early = "<script>(window.reticent ??= []).push((r) => r.share(true), (r) => r.remember(true))</script>"
    tag = f'<script src="{site.url}/web/reticent.js" async></script>'
    tab.open(static.page("/", early + tag + tag))
    assert tab.call("status")["share"]


def test_the_module_serves_a_site_that_never_loads_a_page(tab, static, addressed):
    static.files["/app.js"] = f"""
        import {{ start }} from "{addressed.url}/web/reticent.module.js";
        start({{ remember: true }});"""
    early = "<script>window.reticent = [(r) => r.share(true)]</script>"
    assert tab.open(static.page("/", early + '<script type="module" src="/app.js"></script>')).call("status")["share"]
    tab.page.evaluate(
        """async (address) => {
            const feed = document.querySelector("reticent-feed");
            feed.remove();
            history.pushState(null, "", address);
            await reticent.visit();
            document.body.append(feed);
        }""",
        f"/stories/{TRAVEL[0]}",
    )
    expect(tab.page.locator("[part=category]")).to_have_text(["travel"] * 6)
    tab.call("visit", SPORT[0])
    assert list(tab.call("ratings")) == [TRAVEL[0], SPORT[0]]


def test_every_word_can_be_translated(tab, static, site):
    def marked(text):
        return {form: marked(each) for form, each in text.items()} if isinstance(text, dict) else f"«{text}»"

    words = {key: marked(text) for key, text in json.loads(bundles()["words.json"]).items()}
    static.files["/words"] = json.dumps(
        words | {"days": {"one": "«1 dzień»", "few": "«{count} dni»", "many": "«wiele»"}}
    )
    tag = f'<script src="{site.url}/web/reticent.js" data-words="/words" data-item="{SPORT[0]}" data-remember></script>'
    static.page("/", tag)
    static.files["/"] = static.files["/"].replace('lang="en"', 'lang="pl"')
    tab.open(static.url).press("I know this")
    tab.call("setPolicy", {"keep_days": 3})
    panel = tab.open_panel()
    assert panel.locator("option").all_text_contents()[:3] == ["«1 dzień»", "«3 dni»", "«wiele»"]
    texts = tab.page.locator("section, .top, .intro, [part=card], [part=footer], [part=heading]").all_text_contents()
    left = re.sub(r"«.*?»+", " ", " ".join(texts))
    assert "«Your data»" in "".join(texts)
    assert not re.search(r"[a-z]{2}", re.sub(r'(?i)\{".*\}|(sport|travel|elections|wellness)(-story)?', "", left))


def test_the_tutorial_takes_a_static_site_to_recommendations(tab, tmp_path):
    text = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text("utf-8")
    blocks = re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)
    (catalog,), snippets = ([body for kind, body in blocks if kind == wanted] for wanted in ("csv", "html"))
    (tmp_path / "articles.csv").write_text(catalog)
    for row in catalog.splitlines()[1:]:
        (page := tmp_path / "public" / row.partition(",")[0].strip("/") / "index.html").parent.mkdir(parents=True)
        page.write_text(f"<!doctype html><title>A post</title><h1>A post</h1>{snippets[0]}")
    commands = [line.partition("#")[0].split() for kind, body in blocks if kind == "sh" for line in body.splitlines()]
    for command in [each for each in commands if each[0] == "reticent"][:2]:
        subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, check=True)
    with StaticSite() as site:
        site.files = {
            f"/{path.relative_to(tmp_path / 'public')}".removesuffix("index.html"): path.read_bytes()
            for path in (tmp_path / "public").rglob("*.*")
        }
        tab.open(f"{site.url}/posts/sourdough/")
        assert tab.titles[0] == "Rye bread without kneading"
        tab.press("Remember what I read here")
        wait_for(lambda: tab.call("status")["remember"])
        tab.press("Night trains", "link")
        expect(tab.page.locator("[part=reason]").first).to_contain_text("because you read")
        expect(tab.open_panel().locator("[part=reads] li")).to_have_count(2)
        expect(tab.page.get_by_role("dialog")).to_contain_text("This site collects nothing")
        assert tab.errors == []
