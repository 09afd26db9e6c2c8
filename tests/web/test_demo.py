"""A newcomer's way through `reticent serve --demo`, in a real browser against the real server."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness import ServerProcess
from reticent.cli import main

AXE = Path(__file__).parents[2] / "web" / "node_modules" / "axe-core" / "axe.min.js"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with ServerProcess(folder, "--demo", "--state", folder) as server:
        yield server
        server.process.terminate()
        server.process.wait()
    assert not list(folder.iterdir())


def counted(tab, demo):
    tab.page.goto(f"{demo.url}/dashboard")
    return int(tab.page.locator("dd b").first.inner_text().replace(",", ""))


def read_three(tab, demo):
    tab.open(demo.url).press("Remember what I read")
    expect(tab.page.locator("#remember")).to_have_class("done")
    read = []
    for place in range(3):
        tab.open(f"{demo.url}/sections/music").page.locator(".grid a").nth(place).click()
        expect(tab.page.locator("reticent-feed [part=reason]").first).to_contain_text("because you read")
        read.append(tab.page.locator("h1").inner_text())
    return read


def test_a_newcomer_reads_sees_the_list_change_shares_and_is_counted(demo, tab):
    before, popular = counted(tab, demo), tab.open(demo.url).titles
    read = read_three(tab, demo)
    assert not set(tab.open(demo.url).titles) & {*popular, *read}
    assert set(tab.page.locator("reticent-feed [part=category]").all_text_contents()) == {"Music"}

    tab.press("Open the privacy panel")
    panel = tab.page.get_by_role("dialog")
    expect(panel.locator("[part=reads] li")).to_contain_text(read[::-1])
    expect(panel.locator("[part=preview] li")).to_have_count(3)
    expect(panel.get_by_role("switch", name="Help improve")).not_to_be_checked()
    expect(panel.get_by_role("button", name="Send this now")).to_be_disabled()
    shown = panel.locator("[part=message]").text_content()
    tab.press("Help improve", "switch")
    with tab.page.expect_request(re.compile("/contributions")) as upload:
        tab.press("Send this now")
    assert upload.value.post_data == shown
    expect(panel).to_contain_text("The site has a message from you")
    expect(panel).to_contain_text("1 of 4 used")
    expect(tab.page.locator(".guide .done")).to_have_count(3)
    assert tab.errors == []
    assert counted(tab, demo) == before + 1 > 1000


def test_all_of_it_works_by_keyboard(demo, tab):
    page, before = tab.page, counted(tab, demo)

    def press(role, name, key="Enter", within=page):
        target = within.get_by_role(role, name=name).first
        expect(target).to_be_enabled()
        for _ in range(60):
            if target.evaluate("element => element.matches(':focus')"):
                return page.keyboard.press(key)
            page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    tab.open(demo.url)
    press("button", "Remember what I read here")
    expect(page.get_by_role("button", name="Your privacy")).to_be_focused()
    first = tab.open(f"{demo.url}/sections/food").titles[0]
    press("link", first, within=page.locator("reticent-feed"))
    expect(page.locator("h1")).to_have_text(first)
    press("button", "I know this already", "Space")
    expect(page.get_by_role("button", name="I know this already").first).to_be_focused()
    press("button", "Your privacy")
    press("slider", "Variety", "ArrowRight")
    press("checkbox", "Health", "Space")
    press("switch", "Help improve", "Space")
    expect(page.get_by_role("switch", name="Help improve")).to_be_focused()
    press("button", "Send this now")
    expect(page.get_by_role("heading", name="Sharing")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Your privacy")).to_be_focused()
    assert tab.call("status")["variety"] == 0.1
    assert counted(tab, demo) == before + 1


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (320, "dark")])
def test_axe_finds_no_fault_and_nothing_overflows(demo, new_tab, width, scheme):
    tab = new_tab(viewport={"width": width, "height": 800}, color_scheme=scheme, bypass_csp=True)

    def check():
        tab.page.evaluate(AXE.read_text())
        found = tab.page.evaluate("axe.run()")
        assert len(found["passes"]) > 10
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found["violations"]] == []
        for box in tab.page.locator("html, dialog").all():
            assert box.evaluate("element => element.scrollWidth <= element.clientWidth")

    tab.open(demo.url)
    check()
    read_three(tab, demo)
    tab.press("Less like this")
    expect(tab.page.get_by_role("button", name="Undo")).to_be_visible()
    check()
    for folded in tab.open_panel().locator("summary").all():
        folded.click()
    tab.press("Help improve", "switch")
    tab.press("Erase everything")
    expect(tab.page.get_by_role("button", name="Yes, erase")).to_be_visible()
    check()


@pytest.mark.parametrize("option", ["--catalog", "--model", "--database", "--config"])
def test_it_keeps_away_from_a_real_site(option, capsys):
    assert main(["serve", "--demo", option, "x"]) == 2
    assert f"takes no {option}" in capsys.readouterr().err
