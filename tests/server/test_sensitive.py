from dataclasses import replace

import pytest

import reticent
from feeds import HOME, FeedServer, entry, rss
from harness import CATALOG, DAY, HEALTH, IDS, POLITICS, SPORT, LocalSite, Polled
from reticent.data.catalog import Catalog
from reticent.data.details import Details
from reticent.server.settings import Settings


def renamed(name):
    return replace(CATALOG, categories=[(name,) if each == ("Elections",) else each for each in CATALOG.categories])


def as_json(catalog):
    return [{"item": item, "category": names} for item, names in zip(catalog.ids, catalog.categories, strict=True)]


def shared(site, *reads):
    return set(site.device(*reads).share()["ratings"])


@pytest.mark.parametrize("mark", [",", ";", " ", "|", "; ", "\n"])
def test_pairs_are_told_apart_however_they_are_joined(mark):
    given = mark.join(["politics=Local Elections|Government;Senate", "health = /?section=health"])
    wanted = {"politics": ["Local Elections", "Government", "Senate"], "health": ["/?section=health"]}
    assert Settings(sensitive=given).rules().sensitive == wanted


def test_names_in_one_text_of_the_configuration_are_told_apart():
    given = {"politics": "Elections, Government", "health": ["Mind, body"]}
    assert Settings(sensitive=given).rules().sensitive == given | {"politics": ["Elections", "Government"]}


@pytest.mark.parametrize("given", ["politics=Elections&health=Wellness", "health=/a/&sex=/b/", "health=/a/ /b/"])
def test_names_that_have_run_together_are_refused(given):
    with pytest.raises(reticent.OptionError, match="several names"):
        Settings(sensitive=given).rules()


def test_prefixes_need_addresses(start):
    with pytest.raises(reticent.OptionError, match="no addresses"):
        start(sensitive="politics=Elections,health=/mind/")
    addresses = [f"/mind/{item}" if item in HEALTH else "" for item in IDS]
    catalog = replace(CATALOG, details=Details(addresses=addresses))
    site = start(catalog=catalog, sensitive="politics=Elections,health=/mind/")
    assert (shared(site, POLITICS[0], HEALTH[0], SPORT[0]), site.status["notices"]) == ({SPORT[0]}, [])


def test_tags_will_do_for_categories(start):
    catalog = Catalog(IDS, details=Details(tags=CATALOG.categories))
    assert shared(start(catalog=catalog), POLITICS[0], SPORT[0]) == {SPORT[0]}


def test_a_map_that_matches_nothing_shares_nothing_until_it_does(start):
    site = start(sensitive="politics=Government,religion=Faith")
    with pytest.raises(reticent.SharingError):
        shared(site, SPORT[0])
    assert "Devices share nothing while no item" in site.http.get("/dashboard", headers=site.token).text
    notes = site.admin("PUT", "catalog", json=as_json(renamed("News > Government > Senate"))).json()["notes"]
    assert notes[-1] == "In --sensitive, no item of the catalogue falls under: Faith."
    assert shared(site, POLITICS[0], SPORT[0]) == {SPORT[0]}


@pytest.mark.parametrize(("name", "cause"), [("Election", "Did you mean 'election'"), ("Vote", "10 of the items")])
def test_a_renamed_category_is_refused_until_the_map_follows(start, tmp_path, name, cause):
    with LocalSite(tmp_path / "state") as site:
        before, reply = site.published, site.admin("PUT", "catalog", json=as_json(renamed(name)))
        assert (reply.status_code, site.published) == (400, before)
        assert cause in reply.json()["message"]
    with pytest.raises(reticent.OptionError, match=cause):
        start(catalog=renamed(name))
    site = start(catalog=renamed(name), sensitive=f"politics={name},health=wellness")
    assert shared(site, POLITICS[0], SPORT[0]) == {SPORT[0]}


def test_a_category_may_leave_with_its_items(site):
    assert site.admin("PUT", "catalog", json=as_json(CATALOG)[:20] + as_json(CATALOG)[30:]).status_code == 200
    assert site.status["accepts_contributions"]


def test_a_feed_that_renames_a_category_exposes_nothing(start):
    with FeedServer() as web:
        news = Polled(site := start(catalog=None, sensitive="politics=Elections"), f"{web.url}/feed")
        web.pages["/feed"] = rss(entry("/a", category="Elections"))
        news.poll()
        goal = entry("/c", category="Sport")
        web.pages["/feed"] = rss(entry("/a", category="Vote"), entry("/b", category="Election"), goal)
        news.poll()
        assert shared(site, *(f"{HOME}/{name}" for name in "abc")) == {f"{HOME}/c"}
        site.clock.now += 3 * DAY
        web.pages["/feed"] = rss(entry("/d", category="Vote"))
        assert (news.poll(), site.status["accepts_contributions"]) == ({f"{HOME}/d"}, False)
