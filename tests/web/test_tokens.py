import pytest

from oblivious_cases import read_vectors
from reticent.wire.tokens import work
from reticent.wire.tokens.client import finalise
from reticent.wire.tokens.headers import read_authorization
from reticent.wire.tokens.issuer import IssuerKey
from reticent.wire.tokens.key import TokenKey
from reticent.wire.tokens.messages import Challenge
from reticent.wire.tokens.origin import verify
from web_worker import WorkerError

SOURCE = """
import * as blinding from "./src/tokens/blinding";
import * as client from "./src/tokens/client";
import * as work from "./src/tokens/work";

const functions = {
  ...blinding, ...client, ...work,
  fixRandomBytes(...draws) {
    crypto.getRandomValues = (array) => (array.set(draws.shift()), array);
  },
};
"""
CHALLENGE = Challenge("issuer.example", bytes(range(32)), ("a.example", "b.example"))


@pytest.fixture(scope="module")
def key():
    return IssuerKey.generate()


def test_the_published_blind_signatures(call, public_data):
    vectors = [vector for vector in read_vectors(public_data, "blind_rsa/rfc9474_appendix_a.json") if vector["salt"]]
    assert len(vectors) == 2
    for vector in vectors:
        modulus, message, inverse = vector["n"], vector["prepared_msg"], vector["inv"]
        factor = pow(int.from_bytes(inverse), -1, int.from_bytes(modulus)).to_bytes(len(modulus))
        call("fixRandomBytes", vector["salt"], bytes(len(modulus)), modulus, factor)  # two draws are out of range
        assert call("blindMessage", modulus, message) == {"blinded": vector["blinded_msg"], "inverse": inverse}
        assert call("unblind", modulus, message, vector["blind_sig"], inverse) == vector["sig"]


def test_the_published_issuances(call, public_data):
    vectors = read_vectors(public_data, "privacy_pass/pub_verif_rfc9578.go.json")
    assert len(vectors) == 5
    for vector in vectors:
        assert call("encodeChallenge", vars(Challenge.decode(vector["token_challenge"]))) == vector["token_challenge"]
        call("fixRandomBytes", vector["nonce"], vector["salt"], vector["blind"])
        pending = call("blind", vector["token_challenge"], vector["pkS"])
        assert pending["request"] == vector["token_request"]
        assert call("finalise", pending["state"], vector["token_response"]) == vector["token"]


def test_python_issues_and_accepts_the_browsers_tokens(call, key):
    nonces = set()
    for _ in range(20):
        pending = call("blind", call("encodeChallenge", vars(CHALLENGE)), key.public.encode())
        response = key.sign(pending["request"])
        token = read_authorization(call("authorization", call("finalise", pending["state"], response)))
        assert token == finalise(pending["state"], response)
        nonces.add(verify(token, CHALLENGE, key.public))
    assert len(nonces) == 20


def test_an_answer_or_a_key_that_could_mark_the_device_is_refused(call, key):
    encoded = key.public.encode()
    pending, other = (call("blind", CHALLENGE.encode(), encoded) for _ in range(2))
    for answer in (key.sign(other["request"]), b"\0" + key.sign(pending["request"]), bytes(256), b""):
        with pytest.raises(WorkerError, match="not a signature"):
            call("finalise", pending["state"], answer)
    for bad in (b"", encoded[1:], encoded + b"\0", encoded[:-1] + b"\x03", encoded[:81] + bytes(256) + encoded[-5:]):
        with pytest.raises(WorkerError, match="2,048 bits"):
            call("blind", CHALLENGE.encode(), bad)
    call("fixRandomBytes", bytes(32), bytes(48), (3).to_bytes(256))
    with pytest.raises(WorkerError, match="not a sound"):
        call("blind", CHALLENGE.encode(), TokenKey(2**2048 - 1).encode())


def test_work_is_that_of_python(call):
    for bits in (0, 1, 8, 13, 16):
        assert call("solve", b"request", bits) == work.solve(b"request", bits)
    with pytest.raises(WorkerError, match=f"to {work.MAX_BITS} bits"):
        call("solve", b"request", work.MAX_BITS + 1)
