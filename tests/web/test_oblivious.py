import os

import pytest

from oblivious_cases import BAD_KEY_LISTS, BAD_RESPONSES, MIXED_KEYS, hpke_vector, key_list, read_vectors
from reticent.wire import hpke, ohttp
from reticent.wire.bhttp import Request, Response
from web_worker import WorkerError

SOURCE = """
import * as bhttp from "./src/oblivious/bhttp";
import * as hpke from "./src/oblivious/hpke";
import * as ohttp from "./src/oblivious/ohttp";

let exchange;
const functions = {
  ...bhttp, ...hpke, ...ohttp,
  encapsulate: async (...inputs) => (exchange = await ohttp.encapsulate(...inputs)).message,
  open: (response) => exchange.open(response),
  async fixOneTimeKey(privateKey, publicKey) {
    const { kem } = hpke.suite;
    const pair = {
      privateKey: await kem.deserializePrivateKey(privateKey),
      publicKey: await kem.deserializePublicKey(publicKey),
    };
    crypto.subtle.generateKey = async () => pair;
  },
};
"""
KEY = os.urandom(32)
CONFIG = {"id": 200, "publicKey": hpke.public_key_of(KEY)}


def as_in_browser(response):
    return {"status": response.status, "headers": list(map(list, response.headers)), "body": response.body}


def test_the_published_binary_messages(call, public_data):
    examples = [vector["hex"] for vector in read_vectors(public_data, "bhttp/rfc9292_section5.json")]
    assert call("encodeRequest", vars(Request.decode(examples[0]))) == examples[0]
    for example in examples[2:]:
        assert call("decodeResponse", example) == as_in_browser(Response.decode(example))


def test_binary_messages_are_those_of_python(call):
    for length in (0, 63, 64, 16_383, 16_384, 1_200_000):
        headers, body = (("Content-Type", "é" * min(length, 20_000)), ("a", "")), os.urandom(length)
        request, response = Request("POST", "https", "example.org", "/?a", headers, body), Response(409, headers, body)
        assert call("encodeRequest", vars(request), 500) == request.encode(pad_to=500)
        expected = as_in_browser(Response.decode(response.encode()))
        for data in (response.encode(), response.encode()[:-1], response.encode(pad_to=500)):
            assert call("decodeResponse", data) == expected


def test_malformed_messages_are_refused_as_in_python(call):
    for function, cases in (("decodeResponse", BAD_RESPONSES), ("decodeKeys", BAD_KEY_LISTS)):
        for data, cause in cases.values():
            with pytest.raises(WorkerError, match=cause):
                call(function, data)
    for change in ({"headers": [["a", "b\r\nc: d"]]}, {"headers": [["a", "€"]]}, {"path": "/ a"}, {"method": ""}):
        with pytest.raises(WorkerError, match="forbids"):
            call("encodeRequest", vars(Request("GET", "https", "", "/")) | change)
    assert [config["id"] for config in call("decodeKeys", MIXED_KEYS)] == [3, 4]


def test_the_published_hpke_vector_and_exchange(call, public_data):
    vector = hpke_vector(public_data)
    first = vector["encryptions"][0]
    call("fixOneTimeKey", vector["skEm"], vector["pkEm"])
    assert call("seal", vector["pkRm"], vector["info"], first["aad"], first["pt"]) == vector["enc"] + first["ct"]

    vector = read_vectors(public_data, "ohttp/rfc9458_appendix_a.json")
    call("fixOneTimeKey", vector["skE"], vector["pkE"])
    [config] = call("decodeKeys", key_list(vector["key_config"]))
    assert call("encapsulate", config, vector["request"]) == vector["encapsulated_request"]
    response = call("open", vector["encapsulated_response"])
    assert response == vector["response"]
    assert call("decodeResponse", response) == as_in_browser(Response(200))


def test_python_unseals_a_share(call):
    share = os.urandom(1_200_000)
    assert hpke.unseal(KEY, b"info", b"aad", call("seal", CONFIG["publicKey"], b"info", b"aad", share)) == share
    for key in (bytes(32), b"short"):
        with pytest.raises(WorkerError):
            call("seal", key, b"", b"", b"share")


def test_an_exchange_with_python_takes_only_its_own_response(call):
    body = os.urandom(1_200_000)
    earlier, message = (call("encapsulate", CONFIG, body) for _ in range(2))
    (_, earlier_key), (request, key) = (ohttp.decapsulate({200: KEY}, sent) for sent in (earlier, message))
    assert request == body
    sealed = key.seal(b"response")
    for damaged in (earlier_key.seal(b"response"), sealed[:-1], bytes([sealed[0] ^ 1]) + sealed[1:], b""):
        with pytest.raises(WorkerError, match="not the gateway's answer"):
            call("open", damaged)
    assert call("open", sealed) == b"response"
