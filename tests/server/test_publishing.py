import gzip
import json

import numpy as np
import pytest

import reticent
from harness import CATALOG, DAY, IDS, SPORT, TRAVEL, LocalSite, wait_for
from reticent.cli import main
from reticent.server import operations
from reticent.server.edition import Edition
from reticent.wire.publication import unpack

TWO_TASTES = [SPORT[:5], TRAVEL[:5]] * 600


def section(item):
    return item.split("-")[0] if item in IDS else "wellness"


def as_json(ids):
    return [{"item": item, "title": f"New {item}", "category": section(item)} for item in ids]


def links(model):
    dense, items = model.contents.links.dense(), model.items
    return {(items[row], items[column]): value for (row, column), value in np.ndenumerate(dense)}


def test_the_file_is_compressed_cacheable_and_a_model_file(site, tmp_path, capsys):
    site.admin("PUT", "catalog", json=as_json(range(5000)))
    reply = site.http.get("/v1/model", headers={"Cookie": "reader=1"})
    assert reply.headers["cache-control"].startswith("public, max-age=60")
    assert not {"set-cookie", "vary"}.intersection(reply.headers)
    assert len(reply.content) < len(json.dumps(as_json(range(5000)))) / 10
    for held, status in ((f'"x", W/{reply.headers["etag"]}', 304), ('"x"', 200)):
        assert site.http.get("/v1/model", headers={"If-None-Match": held}).status_code == status
    (path := tmp_path / "site.model").write_bytes(reply.content)
    assert main(["inspect", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"unit": "contribution", "epsilon": 1, "epochs": 0}.items()


def test_a_new_catalogue_is_published_at_once_from_the_same_sums(start, database):
    site = start(database=database)
    site.store(TWO_TASTES)
    site.next_day()
    before, version = site.model, site.manifest.version
    assert site.admin("PUT", "catalog", json=as_json([*IDS[1:], "fresh"])).json()["version"] > version
    after = site.model
    assert ("fresh" in after, IDS[0] in after, after.contents.epochs) == (True, False, 1)
    assert after.recommend([SPORT[1]], n=1)[0].title.startswith("New sport")
    assert links(after) == pytest.approx(
        {pair: link for pair, link in links(before).items() if IDS[0] not in pair}, abs=1e-5
    )

    table = "Id;Title;Section\n" + "".join(f"{item};{item};{section(item)}\n" for item in IDS)
    assert site.admin("PUT", "catalog", content=gzip.compress(table.encode())).status_code == 200
    assert links(site.model) == links(before)


@pytest.mark.parametrize(
    ("upload", "cause"),
    [
        ({"json": []}, "no items"),
        ({"json": [{"name": "x"}]}, "unknown field"),
        ({"content": b""}, "the upload is empty"),
        ({"content": b"item,title\na,A\nb,B\n"}, "the catalogue has none"),
        ({"content": b"<h1>502 Bad Gateway</h1>\n<p>Back soon</p>\n"}, "markup"),
        ({"json": as_json(IDS[:2])}, "?confirm=true"),
    ],
)
def test_a_bad_catalogue_leaves_the_last_good_one(site, upload, cause):
    before, reply = site.published, site.admin("PUT", "catalog", **upload)
    assert (reply.status_code, site.published) == (400, before)
    assert cause in reply.json()["message"]


def test_an_uploaded_catalogue_keeps_every_field(site):
    hat = {"item": 1, "category": "sport", "text": "<p>Warm</p>", "tags": ["red, wool"], "publisher": "Acme"}
    hat |= {"address": "/hat", "picture": "/hat.png", "language": "en", "price": 1.299, "stock": 7}
    hat |= {"published": 1_709_640_000, "expires": "2100-01-01"}
    assert (
        site.admin("PUT", "catalog?confirm=true", json=[hat, {"item": 2, "title": None, "stock": False}]).status_code
        == 200
    )
    stored = Edition(site.state).catalog
    assert stored.texts == ["Warm", ""]
    assert vars(stored.details) == {
        "tags": [("red, wool",), ()],
        "publishers": ["Acme", ""],
        "addresses": ["/hat", ""],
        "pictures": ["/hat.png", ""],
        "languages": ["en", ""],
        "published": [1_709_640_000, None],
        "expires": [4_102_444_800, None],
        "prices": [1.299, None],
        "stock": [7, 0],
        "aliases": None,
    }
    assert "--catalog-expires" in site.admin("PUT", "catalog", json=[hat | {"expires": "soon"}]).json()["message"]


def test_a_json_list_is_known_without_its_type(site):
    assert site.admin("PUT", "catalog", content=json.dumps(as_json(IDS[1:]), indent=1)).status_code == 200
    assert set(site.model.items) == set(IDS[1:])


def test_a_json_feed_can_be_uploaded(start):
    site = start(catalog=None, sensitive="none")
    feed = {"version": "https://jsonfeed.org/version/1", "items": [{"id": "a", "tags": ["sport"]}]}
    assert site.admin("PUT", "catalog", json=feed).json()["notes"] == ["Catalogue: the upload is a feed of 1 item."]
    assert site.model.items == ("a",)


def test_the_catalogue_follows_its_file(serve, tmp_path):
    (path := tmp_path / "items.csv").write_text("item,title\na,A\nb,B\n")
    server = serve("--catalog", path)
    path.write_text("")
    wait_for(lambda: server.status["faults"])
    assert server.model.items == ("a", "b")
    path.write_text("item,title\nb,B\nc,C\n")
    wait_for(lambda: server.model.items == ("b", "c") and not server.status["faults"])


def test_a_restart_does_not_undo_an_uploaded_catalogue(start, tmp_path):
    with LocalSite(tmp_path / "state") as site:
        site.admin("PUT", "catalog?confirm=true", json=as_json("ab"))
    assert start().model.items == ("a", "b")


def test_a_rollback_republishes_under_a_higher_version_and_forgets_the_bad_epoch(start, database):
    site = start(database=database)
    device = site.device()
    site.store(TWO_TASTES)
    site.next_day()
    good = unpack(site.published)[1]
    site.store([[SPORT[0], SPORT[9]]] * 2000)
    site.next_day()
    assert device.sync()
    assert SPORT[9] in [entry.item for entry in device.recommend(2)]

    site.admin("POST", "rollback")
    assert device.sync()
    assert unpack(site.published)[1] == good
    site.store(TWO_TASTES)
    site.next_day()
    assert site.model.contents.epochs == 2
    assert SPORT[9] not in [entry.item for entry in site.model.recommend(n=10)]
    assert "Those kept are 1, 2, 3, 4" in site.admin("POST", "rollback", json={"release": 9}).json()["message"]


class TestWhileAnEpochWaitsForItsBeat:
    @pytest.fixture
    def site(self, start, database):
        site = start(database=database)
        for _ in range(2):
            site.store(TWO_TASTES)
            site.next_day()
        site.store(TWO_TASTES)
        site.wait(DAY)
        assert site.status["epochs"][1]["state"] == "folded"
        return site

    def test_nothing_shows_it_early(self, site):
        assert site.admin("PUT", "catalog", json=as_json(IDS)).status_code == 200
        assert site.admin("POST", "keys").status_code == 200
        assert site.admin("POST", "rollback", json={"release": 4}).status_code == 400
        operations.start(site.state, site.settings.rules())
        assert site.model.contents.epochs == 2
        site.wait(301)
        assert (site.model.contents.epochs, site.model.contents.titles[0][:3]) == (3, "New")

    def test_a_rollback_goes_back_from_what_is_served(self, site):
        site.admin("POST", "rollback")
        assert site.model.contents.epochs == 1
        site.wait(301)
        assert (site.model.contents.epochs, site.status["epochs"][1]["state"]) == (1, "undone")


class TestStartingFromABuild:
    def test_it_is_published_as_it_is_with_its_own_catalogue(self, start, model):
        site = start(built=model.contents, catalog=None, sensitive="none")
        assert site.model.recommend(model.items[50:53]) == model.recommend(model.items[50:53])
        assert not site.manifest.epoch.selects_items

    def test_its_links_stay_until_the_epochs_are_worth_more(self, start, model):
        site = start(built=model.contents, catalog=None, sensitive="none", half_life="1d")
        site.admin("PUT", "catalog", json=as_json([*model.items, *CATALOG.ids]))
        site.store(TWO_TASTES)
        site.next_day()
        # They shrink as their items are read less. Noise in one item's count may move all links to it further.
        now, built = links(site.model), links(model)
        assert now == pytest.approx(built, rel=0.5)
        assert sum(abs(now[pair] - link) <= 0.2 * abs(link) for pair, link in built.items()) > 0.98 * len(built)
        assert site.model.contents.guarantee.unit == "contribution or reader"
        popularity = site.model.contents.popularity  # the tenth place is as high as newcomers can come at first
        assert popularity[site.model.contents.numbers[SPORT[0]]] == sorted(popularity)[-10]
        for _ in range(2):
            site.store(TWO_TASTES * 4)
            site.next_day()
        assert {entry.item for entry in site.model.recommend(TRAVEL[:1], n=4)} == set(TRAVEL[1:5])
        assert site.model.recommend(n=1)[0].item in SPORT + TRAVEL

    def test_a_model_without_privacy_is_refused(self, start, magazine):
        with pytest.raises(reticent.OptionError, match="--no-privacy"):
            start(built=reticent.build(magazine[0], no_privacy=True, quiet=True).contents)
