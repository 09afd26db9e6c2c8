import time

import pytest

import reticent
from harness import DAY
from reticent.data.catalog import Catalog


@pytest.fixture
def site(start):
    return start(catalog=None, sensitive="health=/wellness/")


@pytest.fixture
def describe(site):
    """Uploads a catalogue of the items a to f. Each role is a mapping from id to value."""

    def describe(duplicates=None, **roles):
        items = {item: {"item": item, "title": item, "address": f"/pages/{item}"} for item in "abcdef"}
        items["a"]["address"] = "/wellness/a"
        for role, cells in roles.items():
            for item, value in cells.items():
                items[item][role] = value
        copies = [items[item] | {"item": alias} for item, alias in (duplicates or {}).items()]
        assert site.admin("PUT", "catalog", json=[*items.values(), *copies]).status_code == 200

    return describe


def test_tags_addresses_and_aliases_withhold_an_item(site, describe):
    describe(tags={"b": ["Health"]}, address={"c": "https://example.org/wellness/c"}, duplicates={"d": "/wellness/d"})
    assert set(site.device(*"bcde").share()["ratings"]) == {"e"}


def test_an_alias_or_address_stands_for_its_item(site, describe):
    describe(address={"b": "https://example.org/b", "c": "/c"}, duplicates={"d": "old-d", "e": "old-e"})
    device = site.device("/b?from=mail", "https://www.example.org/c/", "old-d", "d", "e")
    device.withhold("old-e")
    assert set(device.share()["ratings"]) == {"b", "c", "d"}
    assert {each.item for each in device.recommend()} == {"a", "f"}
    device.forget("d")
    assert set(device.share()["ratings"]) == {"b", "c"}
    assert b"old-d" not in (device.folder / "device.sqlite").read_bytes()


def test_a_read_is_shared_once_whatever_expires_and_whichever_id_it_comes_to_have(site, describe):
    describe(address={"b": "/story"})
    device = site.device("/story")
    device.record("f", at=site.clock.now - 29.5 * DAY)
    assert set(device.share()["ratings"]) == {"b", "f"}
    site.next_day()
    assert device.share() is None
    describe(address={"c": "/story"})
    site.next_day()
    assert (device.share(), list(device.ratings())) == (None, ["c"])


def test_with_no_catalogue_every_spelling_of_an_address_is_filtered(start):
    hidden = ["example.org/wellness/c", "//example.org/wellness/e", "/health/z", "/politics/z"]
    cleaned = ["HTTPS://example.org/x?token=1", "search?q=hiv", "https://jo:pw@example.org/y", "/x;jsessionid=AB12"]
    device = start(catalog=None, sensitive="health=/wellness/").device(*hidden, *cleaned, "C#")
    assert set(device.share()["ratings"]) == {"https://example.org/x", "search", "https://example.org/y", "/x", "C#"}


@pytest.mark.parametrize("is_offline", [False, True])
def test_a_log_s_pages_meet_the_catalogue_s(start, tmp_path, is_offline):
    read = ["/?p=1", "/?p=2&lang=en", "https://example.org/a", "/café", "/th%C3%A9", "/b"]
    unread = ["/", "/?p=3", "https://example.org/twin", "https://example.net/twin"]
    site = start(catalog=Catalog(read + unread), sensitive="none")
    pages = ["/?p=1&utm_source=x", "/?lang=en&p=2", "/a", "/caf%C3%A9", r"/th\xc3\xa9", "/b?" + "q" * 9000, "/twin"]
    at = time.strftime("%d/%b/%Y:%H:%M:%S", time.gmtime(site.clock.now - 600))
    log = tmp_path / "access.log"
    log.write_text("".join(f'::1 - - [{at} +0000] "GET {page} HTTP/1.1" 200 512\n' for page in pages))
    device = reticent.Device(tmp_path / "offline", model=site.model) if is_offline else site.device()
    assert device.import_log(log) == len(pages)
    if not is_offline:
        assert set(device.share()["ratings"]) == set(read)
    assert {each.item for each in device.recommend()} == set(unread)
