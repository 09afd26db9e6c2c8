import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace

import reticent
from harness import SPORT
from reticent.device import remote
from reticent.wire.publication import Signer, public_key, sign, unpack


@pytest.fixture
def device(site, tap):
    device = site.device(SPORT[0], server=tap.url)
    assert device.sync()
    return device


def test_an_unchanged_file_is_not_fetched_again_and_ranking_needs_no_server(site, device):
    assert not device.sync()
    site.next_day()
    assert device.sync()
    assert reticent.Device(device.folder, clock=site.clock).recommend() == device.recommend() != []


def test_any_changed_or_missing_byte_is_refused_and_the_last_model_stays(site, tap, device):
    before = device.recommend()
    site.next_day()
    data = site.published
    for place in range(0, len(data), 7):
        for damaged in (data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :], data[:place]):
            tap.serve_instead(damaged)
            with pytest.raises(reticent.ServerError):
                device.sync()
    assert device.recommend() == before


def test_an_older_version_is_refused_even_after_an_erasure(site, tap, device):
    old = site.published
    site.next_day()
    device.sync()
    device.erase()
    tap.serve_instead(old)
    with pytest.raises(reticent.ServerError, match="older"):
        site.device(folder=device.folder, server=tap.url).sync()


def test_another_key_is_refused_unless_it_is_given(start, site, device):
    other = start("other")
    with pytest.raises(reticent.ServerError, match="does not trust"):
        other.device(folder=device.folder).sync()
    with pytest.raises(reticent.ServerError, match="does not trust"):
        other.device(key=site.status["key"]).sync()
    assert other.device(folder=device.folder, key=other.status["key"]).sync()


def test_a_successor_needs_the_trusted_key_s_endorsement(site, tap, device):
    (manifest, model), forger = unpack(site.published), Ed25519PrivateKey.generate()
    signers = [*manifest.signers, Signer(public_key(forger), forger.sign(b"anything").hex())]
    tap.serve_instead(sign(replace(manifest, version=9, signers=signers), model, forger))
    with pytest.raises(reticent.ServerError, match="bad signature"):
        device.sync()


def test_devices_follow_rotations_and_then_refuse_the_old_key(site, tap, device):
    (manifest, model), first = unpack(site.published), site.status["key"]
    stolen = site.state.keys.signing_key(first)
    keys = [site.admin("POST", "keys").json()["key"] for _ in range(2)]
    assert [path.name for path in site.folder.glob("keys/signing-*")] == [f"signing-{keys[1]}"]
    assert device.sync()
    assert site.device(key=first).sync()

    tap.serve_instead(sign(replace(manifest, version=99), model, stolen))
    with pytest.raises(reticent.ServerError, match="does not trust"):
        site.device(folder=device.folder, server=tap.url, key=first).sync()


def test_loopback_never_goes_through_a_proxy(site, tap, monkeypatch, request):
    monkeypatch.setenv("http_proxy", tap.url)
    monkeypatch.setenv("no_proxy", "")
    remote._opener.cache_clear()
    request.addfinalizer(remote._opener.cache_clear)
    assert site.device(SPORT[0]).share()
    assert not tap.requests
