"""Each control of the privacy panel does what it says."""

import pytest
from playwright.sync_api import expect

import reticent
from harness import HEALTH, SPORT, TRAVEL, wait_for


def previewed(panel):
    return panel.locator("[part=preview] li p:first-child")


def test_a_read_can_be_rated_deleted_and_unhidden(reader):
    tab = reader(*SPORT[:2])
    tab.call("dislike", TRAVEL[0])
    tab.call("know", TRAVEL[1])
    panel = tab.open_panel()
    expect(panel.locator("[part=reads] li").first).to_contain_text("Kept until")
    panel.get_by_label("Your rating of Sport-Story-0").select_option("5")
    tab.press("Delete Sport-Story-1")
    tab.press("Undo hiding Travel-Story-0")
    expect(panel.locator("[part=hidden] li")).to_have_count(1)
    tab.press("Undo hiding Travel-Story-1")
    expect(panel.locator("[part=hidden]")).to_have_count(0)
    assert {item: each["rating"] for item, each in tab.call("ratings").items()} == {SPORT[0]: 5}
    assert SPORT[1] not in tab.stored["profile"]


def test_a_long_history_is_shown_a_part_at_a_time(reader):
    tab = reader()
    for item in SPORT:
        tab.call("record", item)
    reads = tab.open_panel().locator("[part=reads] li")
    expect(reads).to_have_count(6)
    tab.press("Show 4 more")
    expect(reads).to_have_count(10)


def test_pausing_and_keeping_for_less_long(reader, url):
    tab = reader(SPORT[0])
    tab.call("record", SPORT[1], {"at": tab.page.evaluate("Date.now()") / 1000 - 3 * 86_400})
    panel = tab.open_panel()
    tab.press("Pause", "switch")
    panel.get_by_label("Forget each read after").select_option("1")
    expect(panel.get_by_role("alert")).to_have_text("That would delete 1 item now.")
    assert len(tab.call("ratings")) == 2
    tab.press("Yes, delete")
    expect(panel.locator("[part=reads] li")).to_have_count(1)
    assert list(tab.open(url(SPORT[2])).call("ratings")) == [SPORT[0]]


def test_the_preview_follows_what_is_withheld(reader):
    tab = reader(SPORT[0], TRAVEL[0], HEALTH[0])
    panel = tab.open_panel()
    expect(previewed(panel)).to_have_text(["Sport-Story-0", "Travel-Story-0"])
    expect(panel.locator("[part=reads] li").first).to_contain_text("Never shared")
    tab.press("Health", "checkbox")
    panel.get_by_text("Keep other sections private").click()
    tab.press("travel", "checkbox")
    expect(previewed(panel)).to_have_text(["Sport-Story-0", "Wellness-Story-0"])


def test_strong_ratings_are_disguised_apart_from_ordinary_ones(reader):
    tab = reader()
    for items, stars in (SPORT, 5), (TRAVEL, 4):
        for item in items:
            tab.call("rate", item, stars)
    panel = tab.open_panel()
    panel.get_by_text("Disguise what is sent").click()
    panel.get_by_label("Swap strong ratings").fill("1")
    expect(panel.get_by_label("Swap strong ratings")).to_have_attribute("aria-valuetext", "100%")
    sent = tab.call("preview")["ratings"]
    assert {sent[item] for item in TRAVEL} == {4}
    assert {sent[item] for item in SPORT} != {5}
    tab.press("Mix in items", "switch")
    expect(panel).to_contain_text("even the site cannot be sure")
    assert set(tab.call("preview")["ratings"].values()) == {3}


def test_variety_mixes_the_list(reader):
    tab = reader(*SPORT[:3])
    categories = tab.page.locator("[part=category]")
    assert set(categories.all_text_contents()) == {"sport"}
    tab.open_panel().get_by_label("Variety").fill("1")
    wait_for(lambda: len(set(categories.all_text_contents())) == 4, 10)


def test_taking_back_and_erasing_reach_the_server(reader, site):
    tab = reader(SPORT[0], shares=True)
    panel = tab.open_panel()
    tab.press("Send this now")
    tab.press("Take it back")
    expect(panel.get_by_role("status")).to_have_text("It has been taken back.")
    assert not any(site.held())
    tab.call("record", SPORT[1])
    tab.press("Send this now")
    expect(panel).to_contain_text("The site has a message from you")
    assert site.held() == [{SPORT[1]: 3}]
    tab.press("Erase everything")
    tab.press("Yes, erase")
    expect(panel.get_by_role("status")).to_have_text("Everything has been erased.")
    expect(panel.get_by_role("switch", name="Help improve")).not_to_be_checked()
    assert not any(site.held())


@pytest.mark.parametrize("presses", [[("Erase everything",), ("Yes, erase",)], [("Remember what I read", "switch")]])
def test_erasing_takes_back_even_what_the_device_no_longer_has(reader, site, presses):
    tab = reader(SPORT[0], shares=True)
    tab.call("send")
    tab.call("forget", SPORT[0])
    tab.open_panel()
    for press in presses:
        tab.press(*press)
    wait_for(lambda: not any(site.held()), 10)


def test_erasing_does_not_wait_for_a_slow_server(reader):
    tab = reader(SPORT[0], shares=True)
    tab.call("send")
    tab.page.route("**/contributions", lambda route: None)
    tab.open_panel()
    tab.press("Erase everything")
    tab.press("Yes, erase")
    wait_for(lambda: "sport" not in str(tab.stored), 10)
    tab.page.unroute_all(behavior="ignoreErrors")


def test_a_used_up_budget_is_explained(reader, site):
    tab = reader(SPORT[0], shares=True)
    tab.call("setPolicy", {"cap": 1})
    tab.call("send")
    site.next_day()
    tab.call("sync")
    tab.call("record", SPORT[1])
    expect(tab.open_panel()).to_contain_text("The privacy budget is used up")


def test_python_takes_over_a_downloaded_copy(reader, site, tmp_path):
    tab = reader(*SPORT[:2], shares=True)
    for call in ["send"], ["rate", TRAVEL[0], 5], ["know", TRAVEL[1]], ["setVariety", 0.5], ["setPolicy", {"cap": 3}]:
        tab.call(*call)
    tab.open_panel()
    with tab.page.expect_download() as download:
        tab.press("Download a copy")
    device = reticent.Device(tmp_path / "device", site.url)
    assert device.import_profile(download.value.path()) == 3
    assert (device.budget.cap, device.budget.epsilon, device.steering.diversity) == (3, pytest.approx(1), 0.5)
    device.set_policy(cap=4)
    assert device.preview()["ratings"] == {TRAVEL[0]: 5}
    assert {item: each.rating for item, each in device.ratings().items()} == {
        item: pytest.approx(each["rating"], abs=0.01) for item, each in tab.call("ratings").items()
    }
