"""A device with two servers, a relay and tokens."""

import json
import time

import httpx
import msgspec
import pytest

import reticent
from harness import IDS, POLITICS, SPORT, TRAVEL, Wiretap
from reticent.data.catalog import Catalog
from reticent.data.details import Details
from reticent.device import courier
from reticent.device.remote import Remote
from reticent.server import operations
from reticent.wire.epoch_settings import Gateway
from reticent.wire.publication import sign, unpack


@pytest.fixture
def split(start, second):
    site = start(tokens="off", **second.options)
    site.wait(0)
    return site


def counted(site):
    site.wait(0)
    assert site.status["rejected"] == 0
    return site.status["epochs"][0]["contributions"]


def paths(tap):
    return [request.split()[1].decode() for request in tap.requests]


def test_the_preview_names_every_bit_and_one_contribution_is_final(split):
    device = split.device(*SPORT[:3], POLITICS[0])
    device.dislike(TRAVEL[0])
    shown = device.preview()
    assert (shown.channel, shown["likes"]) == ("split", SPORT[:3])
    assert len(shown["ones"]) == len(shown["meanings"]) > 1
    assert {item for _, *items in shown["meanings"] for item in items} <= set(SPORT[:3])
    device.record(TRAVEL[1])
    assert device.share() == shown == device.shared() == json.loads(bytes(shown))
    assert "sport" not in repr(shown)
    assert (device.preview(), device.share(), device.withdraw(), counted(split)) == (None, None, False, 1)
    split.next_day()
    device.sync()
    assert device.preview() is None
    device.record(TRAVEL[2])
    assert device.preview()["likes"] == TRAVEL[1:3]


def test_a_forgotten_read_leaves_no_bit_behind_and_its_retry_is_empty(split):
    with Wiretap(split.url) as tap:
        device = split.device(*SPORT[:2], server=tap.url)
        device.sync()
        tap.meddle = lambda request, forward: None if request.startswith(b"POST") else forward()
        with pytest.raises(reticent.ServerError):
            device.share()
        device.forget(SPORT[0])
        tap.meddle = lambda _, forward: forward()
        assert device.share()["ones"] == device.shared()["ones"] == []
    assert counted(split) == 1


@pytest.mark.parametrize("call", ["share", "share_when_ready"])
def test_no_catalogue_makes_a_reports_arrival_tell_what_was_read(split, call):
    """The first server withholds all but one item, and merges two others, to see who then falls silent."""
    categories = [("sport",) if item == SPORT[0] else ("Elections", "wellness") for item in IDS if item != SPORT[2]]
    listed = [item for item in IDS if item != SPORT[2]]
    aliases = [(SPORT[2],) * (item == SPORT[1]) for item in listed]
    operations.set_catalog(split.state, Catalog(listed, listed, categories, details=Details(aliases=aliases)))
    devices = [split.device(*reads) for reads in (SPORT[:5], SPORT[1:6], TRAVEL[:5])]
    for epoch in 1, 2:
        sent = [(device.sync(), getattr(device, call)())[1] for device in devices]
        assert [each and each["likes"] for each in sent] == ([[SPORT[0]], [], []] if epoch == 1 else [None] * 3)
        assert counted(split) == (3 if epoch == 1 else 0)
        for _ in range(3):
            split.next_day()


def test_a_split_preview_does_not_stand_for_a_direct_contribution(split, start):
    device = split.device(*SPORT[:3])
    assert device.preview().channel == "split"
    direct = start(channel="direct", clock=split.clock)
    split.state.refresh()
    device.sync()
    device.accept_channel()
    with pytest.raises(reticent.SharingError, match="Preview again"):
        device.share()
    assert not direct.held()


def test_a_retry_counts_once(split):
    with Wiretap(split.url) as tap:
        device = split.device(*SPORT[:2], server=tap.url)
        tap.meddle = lambda request, forward: (reply := forward()) and not request.startswith(b"POST") and reply
        with pytest.raises(reticent.ServerError):
            device.share()
        split.wait(0)
        tap.meddle = lambda _, forward: forward()
        assert device.share()
    assert counted(split) == device.budget.contributions == 1


def test_the_first_servers_word_that_it_was_late_earns_no_second_report(split):
    late = b'HTTP/1.1 409 Conflict\r\n\r\n{"error":"late","message":""}'
    with Wiretap(split.url) as tap:
        tap.meddle = lambda request, forward: late if request.startswith(b"POST") else forward()
        device = split.device(*SPORT[:2], server=tap.url)
        with pytest.raises(reticent.SharingError, match="has closed"):
            device.share()
        split.next_day()
        assert device.share() is None
    assert len(tap.bodies) == device.budget.contributions == 1


def test_between_two_epochs_nothing_is_sent_in_any_form(split):
    split.wait(86_400)
    device = split.device(*SPORT)
    assert device.preview() is device.share_when_ready() is None
    with pytest.raises(reticent.SharingError, match="between two epochs"):
        device.share()
    with pytest.raises(reticent.SharingError, match="no terms to accept"):
        device.accept_channel()
    split.wait(301)
    device.sync()
    assert device.preview() == device.share() is not None


@pytest.mark.parametrize("change", ["no longer splits", "another second server", "another relay"])
def test_a_device_never_settles_for_less_by_itself(start, start_relayed, second, start_second, change):
    site = start_relayed(tokens="off", **second.options)
    (device := site.device(*SPORT)).sync()
    device.erase()
    kept = second.options | {"relay": site.settings.relay, "tokens": "off", "clock": site.clock}
    changes = {"channel": "direct"}, start_second("other").options, {"relay": None}
    later = start(**kept | changes[["no longer splits", "another second server", "another relay"].index(change)])
    later.wait(0)
    later.wait(301)
    site.state.refresh()
    for item in SPORT:
        device.record(item)
    device.consent(True)
    device.sync()
    assert device.preview() is device.share_when_ready() is None
    with pytest.raises(reticent.SharingError, match=change):
        device.share()
    assert counted(later) == 0
    device.accept_channel()
    assert device.preview() == device.share() is not None
    assert counted(later) == 1


def test_a_program_can_insist_on_its_second_server_and_its_relay(split, start, second):
    plain = start("plain")
    for site, pins in (
        (plain, {"second_key": second.second.key}),
        (split, {"second_key": "0" * 64}),
        (split, {"relay": plain.url}),
    ):
        device = site.device(SPORT[0], **pins)
        device.sync()
        device.accept_channel()
        with pytest.raises(reticent.SharingError, match=r"second_key|relay"):
            device.share()
    assert split.device(SPORT[0], second_key=second.second.key.upper()).share()
    for wrong in {"second_key": "key"}, {"relay": "http://relay.example"}, {"token_url": "x"}, {"token_headers": "x"}:
        with pytest.raises(reticent.OptionError):
            split.device(**wrong)


@pytest.mark.parametrize("host", ["localhost", "a.localhost.", "127.1", "2130706433", "10.0.0.1", "[::1]"])
def test_a_server_elsewhere_cannot_name_this_network_as_its_relay(host):
    elsewhere = courier.Courier(Remote("https://site.example"), None, None, {})
    assert elsewhere.relay_for(Gateway("https://relay.example", 0, "")) == "https://relay.example"
    with pytest.raises(reticent.SharingError, match="may not use"):
        elsewhere.relay_for(Gateway(f"https://{host}", 0, ""))


def test_a_withdrawal_goes_only_the_way_that_its_contribution_went(start_relayed):
    site = start_relayed(tokens="off")
    with Wiretap(site.url) as tap:
        (device := site.device(SPORT[0], server=tap.url)).share()
        manifest, model = unpack(site.published)
        plain = msgspec.structs.replace(manifest, version=manifest.version + 1, settings=None)
        operations.rotate_key(site.state)  # any new version, so that the device comes to fetch it
        tap.serve_instead(
            sign(
                msgspec.structs.replace(plain, signers=site.manifest.signers),
                model,
                site.state.keys.signing_key(site.manifest.signers[-1].key),
            )
        )
        with pytest.raises(reticent.SharingError, match="another relay"):
            device.withdraw()
    assert not tap.bodies


def test_behind_a_relay_a_late_contribution_moves_on_and_a_late_withdrawal_is_just_too_late(start_relayed, monkeypatch):
    site, send = start_relayed(tokens="off"), courier.Courier.send
    (device := site.device(SPORT[0])).sync()
    monkeypatch.setattr(
        courier.Courier, "send", lambda *given: (given[1].epoch.number == 1 and site.next_day()) or send(*given)
    )
    assert (device.share().epoch, len(site.held()), device.budget.contributions) == (2, 1, 1)
    site.next_day()
    assert device.withdraw() is False


def test_behind_a_relay_the_server_sees_no_request_near_the_upload_and_the_relay_no_content(start_relayed):
    site = start_relayed()
    with Wiretap(site.url) as tap:
        short, long = (site.device(*reads, server=tap.url) for reads in (SPORT[:5], SPORT + TRAVEL))
        idle = site.device(server=tap.url)
        for device in short, long, idle:
            device.sync()
        assert paths(tap) == ["/v1/model", "/v1/tokens"] * 3
        assert short.share_when_ready() is None
        site.wait(301)
        site.relayed.clear()
        short.sync()
        assert short.share_when_ready()
        assert long.share_when_ready()
        assert long.withdraw()
        assert len(tap.requests) == 6
    assert [set(ratings) for ratings in site.held()] == [set(SPORT[:5])]
    assert len({len(body) for body in site.relayed}) == 1
    assert not any(b"sport" in body for body in site.relayed)


def test_automatic_sharing_waits_after_any_request_that_shows_who_is_asking(start_relayed, monkeypatch):
    site = start_relayed(tokens="off")
    (device := site.device(*SPORT)).sync()
    site.wait(301)
    operations.rotate_key(site.state)
    assert device.sync()
    assert device.share_when_ready() is None
    site.next_day()
    assert device.share_when_ready() is None
    monkeypatch.setattr(
        "time.sleep", lambda seconds, real=time.sleep: site.wait(seconds + 0.01) if seconds > 1 else real(seconds)
    )
    before = site.clock.now
    assert device.share_when_ready(wait=True).epoch == 2
    assert 30 <= site.clock.now - before <= 301


def test_no_token_is_fetched_without_consent(start):
    site = start(tokens="work")
    with Wiretap(site.url) as tap:
        device = site.device(*SPORT, server=tap.url, agrees=False)
        device.sync()
        assert device.preview()
        assert device.share_when_ready() is None
    assert paths(tap) == ["/v1/model"]


def test_a_late_direct_contribution_gets_the_next_epochs_token(start):
    site = start(tokens="work")
    with Wiretap(site.url) as tap:
        tap.meddle = lambda request, forward: (b"/epochs/1/" in request and site.next_day()) or forward()
        assert site.device(SPORT[0], server=tap.url).share().epoch == 2
    assert len(site.held()) == 1


def test_a_sites_login_vouches_and_a_lost_answer_does_not_burn_the_readers_token(start):
    site, losses = start(tokens="login"), [True]

    def login(request, _):
        head, _, body = request.partition(b"\r\n\r\n")
        if b"session=reader" not in head:
            return b"HTTP/1.1 200 OK\r\n\r\n<h1>Log in</h1>"
        vouched = {"Authorization": f"Bearer {site.state.keys.voucher().decode()}", "Reticent-Reader": "17"}
        reply = httpx.post(f"{site.url}/v1/tokens", content=body, headers=vouched)
        return None if losses and losses.pop() else b"HTTP/1.1 %d x\r\n\r\n%s" % (reply.status_code, reply.content)

    with Wiretap(site.url) as tap:
        tap.meddle, logged_in = login, {"token_url": tap.url, "token_headers": {"Cookie": "session=reader"}}
        with pytest.raises(reticent.SharingError, match="token_url"):
            site.device(SPORT[0]).share()
        with pytest.raises(reticent.ServerError, match="logged in"):
            site.device(SPORT[0], token_url=tap.url).share()
        (device := site.device(SPORT[0], **logged_in)).sync()
        assert device.share()
        with pytest.raises(reticent.ServerError, match="has had a token"):
            (another := site.device(SPORT[1], **logged_in)).share()
    assert (len(site.held()), another.budget.contributions) == (1, 0)
