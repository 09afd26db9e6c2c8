import hashlib
import json
import secrets
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from hypothesis import given
from hypothesis import strategies as st

from oblivious_cases import read_vectors
from reticent.errors import MessageError, StateError, UnknownKeyError
from reticent.wire.tokens import blinding, headers, issuer, work
from reticent.wire.tokens.client import blind, finalise
from reticent.wire.tokens.directory import Directory
from reticent.wire.tokens.headers import Offer
from reticent.wire.tokens.issuer import IssuerKey, blind_sign
from reticent.wire.tokens.key import TokenKey
from reticent.wire.tokens.messages import Challenge, claim
from reticent.wire.tokens.origin import verify

CHALLENGE = Challenge("issuer.example", bytes(range(32)), ("a.example", "b.example:8443"))


@pytest.fixture(scope="module")
def key():
    return IssuerKey.generate()


@pytest.fixture(scope="module")
def other_key(key):
    return IssuerKey.generate(beside=[key.public])


@pytest.fixture(scope="module")
def token(key):
    request, state = blind(CHALLENGE, key.public)
    return finalise(state, key.sign(request))


@pytest.fixture(scope="module")
def issuances(public_data):
    return read_vectors(public_data, "privacy_pass/pub_verif_rfc9578.go.json")


@pytest.fixture
def draw(monkeypatch):
    """Sets the blinding factor, and the random bytes in their order."""

    def fix(factor, *random_bytes):
        queue = iter(random_bytes)
        monkeypatch.setattr(blinding, "random_factor", lambda _: factor)
        monkeypatch.setattr(secrets, "token_bytes", lambda _: next(queue))

    return fix


@pytest.mark.parametrize("number", range(4))
def test_the_published_blind_signatures(public_data, draw, number):
    vector = read_vectors(public_data, "blind_rsa/rfc9474_appendix_a.json")[number]
    p, q, n, e, d, inverse = (int.from_bytes(vector[name]) for name in ("p", "q", "n", "e", "d", "inv"))
    private = rsa.RSAPrivateNumbers(p, q, d, d % (p - 1), d % (q - 1), pow(q, -1, p), rsa.RSAPublicNumbers(e, n))
    assert blind_sign(private, vector["blinded_msg"]) == vector["blind_sig"]
    message = vector["prepared_msg"]
    if vector["salt"]:
        draw(pow(inverse, -1, n), vector["salt"])
        assert blinding.blind(n, message) == (vector["blinded_msg"], inverse)
        assert blinding.unblind(n, message, vector["blind_sig"], inverse) == vector["sig"]
    else:  # a token's signature must have a salt
        assert not blinding.is_signed(n, message, vector["sig"])


@pytest.mark.parametrize("number", range(5))
def test_the_published_issuances(issuances, draw, number):
    vector = issuances[number]
    key, challenge = IssuerKey.decode(vector["skS"]), Challenge.decode(vector["token_challenge"])
    assert key.public.encode() == vector["pkS"]
    draw(int.from_bytes(vector["blind"]), vector["nonce"], vector["salt"])
    request, state = blind(challenge, TokenKey.decode(vector["pkS"]))
    assert request == vector["token_request"]
    assert key.sign(request) == vector["token_response"]
    assert finalise(state, vector["token_response"]) == vector["token"]
    assert verify(vector["token"], challenge, key.public) == vector["nonce"]


def test_the_published_challenges(public_data, issuances):
    key, vectors = (
        TokenKey.decode(issuances[0]["pkS"]),
        read_vectors(public_data, "privacy_pass/auth_scheme_token_v14.json"),
    )
    assert len(vectors) == 5
    for vector in vectors:
        origins = tuple(filter(None, vector["origin_info"].decode().split(",")))
        challenge = Challenge(vector["issuer_name"].decode(), vector["redemption_context"], origins)
        assert key.id == vector["token_key_id"]
        assert claim(vector["nonce"], challenge, key) == vector["token_authenticator_input"]


@pytest.mark.parametrize("number", range(2))
def test_the_published_headers(public_data, number):
    vector = read_vectors(public_data, "privacy_pass/auth_scheme_header_v14.json")[number]
    [offer] = headers.read_www_authenticate(vector["WWW-Authenticate"])
    assert offer.challenge.encode() == vector["token-challenge-0"]
    assert (offer.key.encode(), offer.max_age) == (vector["token-key-0"], vector["max-age-0"])
    published = vector["WWW-Authenticate"].replace(',unknownChallengeAttribute="ignore-me"', "")
    assert published.startswith(headers.write_www_authenticate(offer))


def test_a_token_shares_nothing_with_what_the_issuer_saw(key):
    request, state = blind(CHALLENGE, key.public)
    response = key.sign(request)
    token = finalise(state, response)
    assert not any(token[at : at + 8] in request + response for at in range(len(token) - 8))
    assert key.sign(request) == response
    assert verify(token, CHALLENGE, key.public) == token[2:34]


def test_a_token_with_any_byte_changed_or_of_another_length_is_refused(key, token):
    changed = [token[:at] + bytes([token[at] ^ 1]) + token[at + 1 :] for at in range(len(token))]
    for forged in (*changed, token[:-1], token + b"\0", b"", token[:98] + bytes(256), token[:98] + b"\xff" * 256):
        with pytest.raises(MessageError):
            verify(forged, CHALLENGE, key.public)


def test_a_token_is_good_only_for_its_key_and_challenge(key, other_key, token):
    with pytest.raises(UnknownKeyError, match="expired"):
        verify(token, CHALLENGE, other_key.public)
    with pytest.raises(MessageError, match="another challenge"):
        verify(token, Challenge("issuer.example"), key.public)


def test_an_answer_that_could_mark_the_device_is_refused(key, other_key):
    request, state = blind(CHALLENGE, key.public)
    response, foreign = key.sign(request), other_key.sign(blind(CHALLENGE, other_key.public)[0])
    for answer in (foreign, key.sign(blind(CHALLENGE, key.public)[0]), b"\0" + response, response[1:], b""):
        with pytest.raises(MessageError, match="not a signature"):
            finalise(state, answer)
    with pytest.raises(MessageError):
        finalise(state[:-1], response)


def test_a_modulus_with_a_small_divisor_is_refused(draw):
    draw(3, bytes(32), bytes(48))
    with pytest.raises(MessageError, match="not a sound"):
        blind(CHALLENGE, TokenKey(2**2048 - 1))


def test_a_malformed_request_is_not_signed(key, other_key):
    request = blind(CHALLENGE, key.public)[0]
    for bad in (b"", request[:-1], request + b"\0", b"\0\x01" + request[2:], request[:3] + b"\xff" * 256):
        with pytest.raises(MessageError):
            key.sign(bad)
    with pytest.raises(UnknownKeyError):
        other_key.sign(request)


def test_a_wrong_signature_is_withheld(key, monkeypatch):
    monkeypatch.setattr(issuer, "powmod_sec", lambda *numbers: pow(*numbers) ^ 1)
    with pytest.raises(StateError, match="withheld"):
        key.sign(blind(CHALLENGE, key.public)[0])


def test_a_new_key_is_told_apart_from_those_in_use(key, other_key, monkeypatch):
    drawn = iter(serialization.load_pem_private_key(each.encode(), None) for each in (key, other_key))
    monkeypatch.setattr(issuer, "generate_private_key", lambda *_: next(drawn))
    assert IssuerKey.generate(beside=[key.public]).public == other_key.public


def test_a_stored_key_comes_back_and_no_other_file_is_taken_for_one(key):
    assert IssuerKey.decode(key.encode()).public == key.public
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    others = (
        ed25519.Ed25519PrivateKey.generate(),
        rsa.generate_private_key(65_537, 1024),
        rsa.generate_private_key(3, 2048),
    )
    for pem in (b"", key.encode()[:900], *(other.private_bytes(*form) for other in others)):
        with pytest.raises(StateError):
            IssuerKey.decode(pem)


def test_a_public_key_has_one_encoding(key):
    encoded = key.public.encode()
    assert serialization.load_der_public_key(encoded).public_numbers().n == key.public.modulus
    for bad in (b"", encoded[1:], encoded + b"\0", encoded[:-1] + b"\x03", encoded[:81] + bytes(256) + encoded[-5:]):
        with pytest.raises(MessageError):
            TokenKey.decode(bad)


def test_a_malformed_challenge_is_refused():
    good = CHALLENGE.encode()
    assert Challenge.decode(good) == CHALLENGE
    no_issuer, short_context, not_ascii = b"\0\x02\0\0\0\0\0", b"\0\x02\0\x01a\x01x\0\0", b"\0\x02\0\x01\xe9\0\0\0"
    for bad in (good[:-1], good + b"\0", b"\0\x01" + good[2:], no_issuer, short_context, not_ascii):
        with pytest.raises(MessageError):
            Challenge.decode(bad)


def test_challenges_are_found_among_other_schemes(key):
    offer = Offer(CHALLENGE, key.public)
    ours = headers.write_www_authenticate(offer)
    loose = ours.replace('"', "").replace("PrivateToken challenge=", "privatetoken  Challenge = ")
    header = (
        f'Basic realm="a\\", PrivateToken b", {ours}, Negotiate abc==, max-age=5,, PrivateToken challenge="?", {loose}'
    )
    assert headers.read_www_authenticate(header) == [offer, offer]


@pytest.mark.parametrize(
    "form", ['PrivateToken token="{}"', "privatetoken TOKEN={}", 'PrivateToken a="b,c", token = {}']
)
def test_an_authorization_is_read_in_each_spelling(token, form):
    assert headers.read_authorization(form.format(headers.to_base64url(token))) == token
    assert headers.read_authorization(headers.write_authorization(token)) == token


@pytest.mark.parametrize(
    "header",
    ["", "Bearer token=abcd", "PrivateToken", "PrivateToken token=a+b/", "PrivateToken token=abcde", '"\\' * 50_000],
    ids=range(6),
)
def test_any_other_authorization_is_refused(header):
    with pytest.raises(MessageError):
        headers.read_authorization(header)


@given(st.lists(st.sampled_from(["PrivateToken", "challenge", "token-key", "AAIA", *' ="\\,\né'])).map("".join))
def test_a_garbled_header_offers_nothing(header):
    assert headers.read_www_authenticate(header) == []


def test_the_directory_lists_the_keys_in_use(key, other_key):
    directory = Directory("/tokens", (key.public, other_key.public))
    assert Directory.decode(directory.encode(), now=0) == directory
    listing = json.loads(directory.encode())
    assert listing["issuer-request-uri"] == "/tokens"
    assert listing["token-keys"][0] == {"token-type": 2, "token-key": headers.to_base64url(key.public.encode())}
    listing["token-keys"][0]["not-before"] = 100
    listing["token-keys"].append({"token-type": 1, "token-key": "AAAA"})
    assert Directory.decode(json.dumps(listing).encode(), now=99).keys == (other_key.public,)
    assert Directory.decode(json.dumps(listing).encode(), now=100) == directory


@pytest.mark.parametrize("data", [b"", b"[]", b"{}", b'{"issuer-request-uri": "/", "token-keys": []}', b"\xff"])
def test_a_malformed_directory_is_refused(data):
    with pytest.raises(MessageError, match="directory"):
        Directory.decode(data, now=0)


@pytest.mark.parametrize("bits", [0, 1, 7, 8, 13])
def test_work_is_the_first_number_whose_hash_begins_with_that_many_zeros(bits):
    seed = hashlib.sha256(b"Reticent: work for a token" + b"request").digest()
    tried = range(int(work.solve(b"request", bits), 16) + 1)
    enough = [int.from_bytes(hashlib.sha256(seed + n.to_bytes(4)).digest()) >> 256 - bits == 0 for n in tried]
    assert enough == [work.check(b"request", bits, f"{n:08x}") for n in tried] == [False] * tried[-1] + [True]


def test_work_counts_for_one_request_only():
    proof = work.solve(b"request", 16)
    assert work.check(b"request", 16, proof)
    assert not work.check(b"another", 16, proof)
    assert not any(work.check(b"request", 16, bad) for bad in ("", proof + "00", f"{proof}\n", "z" * 8))


def test_a_server_cannot_ask_for_endless_work():
    with pytest.raises(MessageError, match="bits"):
        work.solve(b"request", work.MAX_BITS + 1)


def test_a_device_does_not_load_the_issuers_library():
    modules = ", ".join(f"reticent.wire.tokens.{name}" for name in ("client", "directory", "origin", "work"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'gmpy2' not in sys.modules"], check=True)
