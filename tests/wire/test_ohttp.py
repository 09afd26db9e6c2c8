import os
import secrets

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from oblivious_cases import BAD_KEY_LISTS, MIXED_KEYS, hpke_vector, key_list, read_vectors
from reticent.errors import MessageError, UnknownKeyError
from reticent.wire import hpke, ohttp
from reticent.wire.bhttp import Request, Response

KEY = os.urandom(32)
CONFIG = ohttp.KeyConfig(7, hpke.public_key_of(KEY))


@pytest.fixture
def one_time_key(monkeypatch):
    return lambda key: monkeypatch.setattr(
        X25519PrivateKey, "generate", lambda: X25519PrivateKey.from_private_bytes(key)
    )


def with_each_byte_changed(data):
    return (data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data)))


def test_the_published_hpke_vector(public_data, one_time_key):
    vector = hpke_vector(public_data)
    first = vector["encryptions"][0]
    one_time_key(vector["skEm"])
    assert hpke.public_key_of(vector["skRm"]) == vector["pkRm"]
    assert hpke.seal(vector["pkRm"], vector["info"], first["aad"], first["pt"]) == vector["enc"] + first["ct"]
    plaintext, context = hpke.receive(vector["skRm"], vector["info"], first["aad"], vector["enc"] + first["ct"])
    assert plaintext == first["pt"]
    for export in vector["exports"]:
        assert context.export(export["exporter_context"], export["L"]) == export["exported_value"]


def test_a_sealed_share_opens_only_with_its_key_and_for_its_purpose():
    share = os.urandom(1_200_000)
    sealed = hpke.seal(CONFIG.public_key, b"info", b"aad", share)
    assert len(sealed) == len(share) + hpke.OVERHEAD
    assert hpke.unseal(KEY, b"info", b"aad", sealed) == share
    for wrong in (
        (os.urandom(32), b"info", b"aad", sealed),
        (KEY, b"other", b"aad", sealed),
        (KEY, b"info", b"other", sealed),
        (KEY, b"info", b"aad", sealed[:-1]),
        (KEY, b"info", b"aad", bytes(32) + sealed[32:]),
        (KEY, b"info", b"aad", b""),
    ):
        with pytest.raises(MessageError):
            hpke.unseal(*wrong)


@pytest.mark.parametrize("key", [bytes(32), b"short"])
def test_nothing_is_sealed_to_a_key_that_would_hide_nothing(key):
    with pytest.raises(MessageError, match="X25519"):
        hpke.seal(key, b"", b"", b"share")


def test_the_published_exchange(public_data, one_time_key, monkeypatch):
    vector = read_vectors(public_data, "ohttp/rfc9458_appendix_a.json")
    one_time_key(vector["skE"])
    monkeypatch.setattr(secrets, "token_bytes", lambda length: vector["salt"][-length:])
    [config] = ohttp.decode_keys(key_list(vector["key_config"]))
    assert config == ohttp.KeyConfig(1, hpke.public_key_of(vector["skR"]))
    assert config.encode() == vector["key_config"][:35] + bytes.fromhex("0004 0001 0001")

    message, clients_key = ohttp.encapsulate(config, vector["request"])
    assert message == vector["encapsulated_request"]
    request, gateways_key = ohttp.decapsulate({1: vector["skR"]}, message)
    assert Request.decode(request) == Request("GET", "https", "example.com", "/")
    assert gateways_key.seal(vector["response"]) == vector["encapsulated_response"]
    assert Response.decode(clients_key.open(vector["encapsulated_response"])) == Response(200)


def test_a_large_exchange_is_never_the_same_twice():
    body = os.urandom(1_200_000)
    message, clients_key = ohttp.encapsulate(CONFIG, body)
    request, gateways_key = ohttp.decapsulate({6: os.urandom(32), 7: KEY}, message)
    assert request == body == clients_key.open(gateways_key.seal(body))
    assert message != ohttp.encapsulate(CONFIG, body)[0]
    assert gateways_key.seal(b"") != gateways_key.seal(b"")


def test_a_changed_or_cut_request_is_refused():
    message, _ = ohttp.encapsulate(CONFIG, b"request")
    for damaged in (*with_each_byte_changed(message), *(message[:length] for length in range(len(message)))):
        with pytest.raises(MessageError):
            ohttp.decapsulate({6: KEY, 7: KEY}, damaged)


def test_an_unknown_key_or_algorithm_is_told_from_damage():
    message, _ = ohttp.encapsulate(CONFIG, b"request")
    for keys, sent in (({8: KEY}, message), ({7: KEY}, message[:6] + b"\x03" + message[7:])):
        with pytest.raises(UnknownKeyError):
            ohttp.decapsulate(keys, sent)


def test_a_changed_cut_or_foreign_response_is_refused():
    (_, key), (_, other) = (ohttp.encapsulate(CONFIG, b"request") for _ in range(2))
    sealed = key.seal(b"response")
    for damaged in (*with_each_byte_changed(sealed), sealed[:-1], sealed[:5], b"", other.seal(b"response")):
        with pytest.raises(MessageError):
            key.open(damaged)


def test_a_list_of_keys_keeps_those_that_can_be_used():
    assert [config.id for config in ohttp.decode_keys(MIXED_KEYS)] == [3, 4]
    configs = [CONFIG, ohttp.KeyConfig(255, bytes(range(32)))]
    assert ohttp.decode_keys(ohttp.encode_keys(configs)) == configs


@pytest.mark.parametrize(("data", "cause"), BAD_KEY_LISTS.values(), ids=BAD_KEY_LISTS)
def test_a_faulty_list_of_keys_is_refused_whole(data, cause):
    with pytest.raises(MessageError, match=cause):
        ohttp.decode_keys(data)
