import json
import secrets

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from harness import DAY, EXACT, POLITICS, SPORT, TRAVEL, Wiretap
from reticent.data.catalog import Catalog
from reticent.data.interactions import read_interactions
from reticent.data.options import ReadOptions
from reticent.device.events import Event
from reticent.device.order import order_among
from reticent.device.store import transaction
from reticent.evaluation.timeline import Timeline
from reticent.server.inbox import Upload
from reticent.wire.contribution import MAX_BYTES, Message

D, B, C, A = SPORT[:4]  # so that the order of reading is not that of the ids


def news_site(start, **options):
    """One where each day's readers have read something else."""
    site = start(**options)
    for item in site.model.items[-2:]:
        site.store([[item]] * 400)
        site.next_day()
    assert site.model.contents.follows is not None
    return site


@pytest.fixture
def site(start):
    return news_site(start)


def reader(site, *reads, minutes=1, **options):
    device = site.device(**options)
    for item in reads:
        site.clock.now += 60 * minutes
        device.record(item, seconds=40)
    return device


def held_orders(site):
    epoch = site.manifest.epoch.number
    return [after for _, after in site.state.inbox.readings(epoch, site.state.keys.epoch_key(epoch))]


def lose_the_answer(request, forward):
    reply = forward()
    return None if request.startswith(b"POST") else reply


def test_the_server_gets_the_order_that_the_preview_showed(site, tap):
    device = reader(site, A, POLITICS[0], B, A, TRAVEL[0], TRAVEL[1], C, server=tap.url)
    device.record(D, at=site.clock.now - 3 * 3600)
    device.withhold(TRAVEL[0])
    device.dislike(TRAVEL[1])
    preview = device.preview()
    assert preview["after"] == {B: A, C: B}
    device.share()
    assert tap.bodies == [bytes(preview)]
    assert held_orders(site) == [{B: A, C: B}]


def test_a_withheld_read_does_not_bridge_a_pause(site):
    assert "after" not in reader(site, A, POLITICS[0], B, minutes=20).preview()
    assert reader(site, A, B, minutes=30).preview()["after"] == {B: A}


@given(st.lists(st.tuples(st.integers(0, 7), st.sampled_from([0, 1, 900, 1800, 1801])), min_size=2, max_size=20))
def test_the_replay_works_out_the_same_order(reads):
    items, times = [f"a{item}" for item, _ in reads], 1_700_000_000 + np.cumsum([gap for _, gap in reads])
    log = read_interactions(pl.DataFrame({"user": "u", "item": items, "time": times}), ReadOptions(), need_time=True)
    ids = log.item_ids.to_list()
    sent = Timeline.of(log, None, np.arange(len(ids))).contributions(np.array([0]), np.array([len(reads)]))
    expected = {ids[item]: ids[before] for item, before in zip(sent.items, sent.after, strict=True) if before >= 0}
    events = [Event(item, "visit", float(at)) for item, at in zip(items, times, strict=True)]
    assert order_among(dict.fromkeys(items, 3), events) == expected


def test_no_order_goes_to_a_site_that_does_not_ask(start):
    assert "after" not in reader(start("shop"), A, B).share()


@pytest.mark.parametrize("policy", [{"share_order": False}, {"decoys": 5, "keep": 0.99}])
def test_no_order_goes_against_the_policy(site, policy):
    device = reader(site, A, B, C)
    assert device.preview()["after"]
    device.set_policy(**policy)
    assert "after" not in device.share()


def test_the_order_does_not_give_away_obfuscated_stars(site):
    device = reader(site, A, B, C)
    device.dislike(B)
    device.set_policy(substitute="positive", rate=1)
    assert device.preview()["after"] == {B: A, C: B}
    device.set_policy(substitute="negative")
    assert "after" not in device.preview()


def test_a_preview_binds_the_order(site):
    device = reader(site, A, B, C)
    device.set_policy(share_order=False)
    preview = device.preview()
    device.set_policy(share_order=True)
    assert device.share() == preview

    device = reader(site, A, B, C)
    device.preview()
    device.record(C, at=site.clock.now - 600)
    assert device.share()["after"] == {B: A}


@pytest.mark.parametrize("remove", ["forget", "withhold", "dislike"])
@pytest.mark.parametrize("steps", [["preview"], ["share"], ["share", "preview"]])
def test_an_item_taken_out_later_leaves_no_name_and_no_gap(site, remove, steps):
    device = reader(site, A, B, C, D)
    for step in steps:
        getattr(device, step)()
    getattr(device, remove)(B)
    if remove == "forget":
        device.export(site.folder / "mine.json")
        assert B not in (site.folder / "mine.json").read_text()
        assert all(B.encode() not in document for document in documents(device))
    device.share()
    assert held_orders(site) == [{C: A, D: C}]


def documents(device):
    with transaction(device.folder) as db:
        return [document for (document,) in db.execute("SELECT json FROM documents")]


def test_a_revision_continues_the_order_and_the_next_epoch_starts_anew(site):
    reader(site, A, folder=(folder := site.folder / "reader")).share()
    device = reader(site, B, folder=folder)
    assert device.share()["after"] == {B: A}
    device.set_policy(share_order=False)
    assert device.share()["revision"] == 3
    assert held_orders(site) == [{}]
    device.set_policy(share_order=True)
    reader(site, C, D, folder=folder)
    site.next_day()
    assert device.share()["after"] == {D: C}
    assert device.withdraw()
    assert held_orders(site) == []


def test_a_retry_resends_the_same_bytes_unless_the_order_was_turned_off(site, tap):
    device = reader(site, A, B, C, server=tap.url)
    tap.meddle = lose_the_answer
    for change in (
        lambda: device.record(C, at=site.clock.now - 600),
        lambda: device.set_policy(share_order=False),
        int,
    ):
        with pytest.raises(reticent.ServerError):
            device.share()
        change()
    assert tap.bodies[0] == tap.bodies[1]
    assert [(body["revision"], "after" in body) for body in map(json.loads, tap.bodies[1:])] == [(1, True), (2, False)]
    assert held_orders(site) == [{}]


@pytest.mark.parametrize("ending", ["erase", "expire"])
def test_the_order_goes_with_the_history(site, ending):
    device = reader(site, A, B)
    device.share()
    device.record(C)
    device.preview()
    if ending == "erase":
        device.erase()
    site.clock.now += 31 * DAY * (ending == "expire")
    assert device.events() == []
    assert not any(b"story" in document for document in documents(device))


def test_the_order_gives_way_to_the_size_limit(start):
    ids = [f"{number:03}{'é' * 1000}" for number in range(80)]
    site = news_site(start, folder="long", catalog=Catalog(ids), sensitive="none")
    sent = reader(site, *ids).share()
    assert len(sent["ratings"]) == 80
    assert MAX_BYTES - 4200 < len(bytes(sent)) <= MAX_BYTES
    assert held_orders(site) == [sent["after"]]


def test_an_import_keeps_the_order_off(site, tmp_path):
    old, new = site.device(), site.device()
    old.set_policy(share_order=False)
    old.export(tmp_path / "mine.json")
    new.import_profile(tmp_path / "mine.json")
    assert not new.policy.share_order
    with pytest.raises(reticent.OptionError, match="True or False"):
        new.set_policy(share_order="no")


def test_what_others_read_next_is_recommended_only_during_the_sitting(start):
    site = news_site(start, folder="exact", epsilon=EXACT)
    for reads, readers in [((D, A, B), 100), (TRAVEL[:3], 150), (TRAVEL[3:6], 150), (TRAVEL[6:9], 150)]:
        device = reader(site, *reads)
        device.set_policy(max_epsilon=EXACT, cap=1e9)
        sent = device.share()
        copies = [Message(secrets.token_hex(16), 1, sent["ratings"], sent["after"]) for _ in range(readers)]
        site.state.inbox.store([Upload(sent.epoch, copy) for copy in copies])
    site.next_day()
    with Wiretap(site.url) as tap:
        device = reader(site, A, server=tap.url)
        device.sync()
        assert [(each.item, each.reason) for each in device.recommend(1)] == [(B, f"because you read {A.title()}")]
        site.clock.now += 1801
        assert device.recommend(1)[0].item in TRAVEL
        assert len(tap.requests) == 1


def test_on_a_news_site_only_the_latest_reads_are_shared_automatically(site):
    device = reader(site, A)
    site.clock.now += 13 * 3600
    device.sync()
    device.record(B)
    assert device.share_when_ready() is None
    device.record(C)
    assert set(device.share_when_ready()["ratings"]) == {B, C}
