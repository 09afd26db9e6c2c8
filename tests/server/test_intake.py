import json
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from harness import SPORT, TRAVEL, message
from reticent.server import intake
from reticent.server.limits import RateLimit, Refused
from reticent.wire.contribution import MAX_BYTES, MAX_ITEMS

PATH = "/v1/epochs/1/contributions"
GOOD = {"id": "0" * 32, "revision": 1, "ratings": {"a": 4}}


@pytest.fixture
def site(start, database):
    return start(database=database)


def test_only_the_latest_revision_is_held_and_a_withdrawn_one_cannot_come_back(site):
    first = message(SPORT)
    second, withdrawal = message(TRAVEL, 2, first.id), message([], 3, first.id)
    assert [site.post(sent).status_code for sent in (first, first, second, second, first)] == [204, 204, 204, 204, 409]
    assert site.post(message(SPORT, 2, first.id)).json()["error"] == "conflict"
    assert site.held() == [second.ratings]
    assert [site.post(sent).status_code for sent in (withdrawal, withdrawal, second)] == [204, 204, 409]
    assert (site.held(), site.status["epochs"][0]["contributions"]) == ([], 0)


def test_of_rivals_sent_at_once_only_the_stored_one_is_acknowledged(site):
    rivals = [message([f"item-{number}"], id=f"{number % 5:032}") for number in range(60)]
    with ThreadPoolExecutor(30) as pool:
        replies = list(pool.map(lambda sent: site.post(sent, 1), rivals))
    acknowledged = [sent.ratings for sent, reply in zip(rivals, replies, strict=True) if reply.status_code == 204]
    assert len(acknowledged) == 5
    assert sorted(acknowledged, key=str) == sorted(site.held(), key=str)


def test_only_the_open_epoch_takes_contributions(site):
    site.next_day()
    errors = [site.post(message(SPORT), epoch).json()["error"] for epoch in (1, 3, 10**30)]
    assert (errors, site.held()) == (["late", "no_such_epoch", "no_such_epoch"], [])


def test_a_contribution_is_checked_by_the_server_itself(start):
    site = start()
    changes = [
        {"id": "reader-1"},
        {"id": "0" * 32 + "\n"},
        {"revision": 0},
        {"seconds": 40},
        *({"ratings": {"secret": stars}} for stars in (0, 6, 1e300, 3.5, True, None)),
        {"ratings": {"": 4}},
        {"ratings": {"secret" * 400: 4}},
        {"ratings": {f"secret{number}": 4 for number in range(MAX_ITEMS + 1)}},
        {"ratings": {"secret\ud800": 4}},
    ]
    bodies = [json.dumps(GOOD | change).encode() for change in changes]
    for body in [*bodies, b"", b"[" * 100_000, json.dumps(GOOD).encode().replace(b'"a"', b'"\xff"')]:
        reply = site.http.post(PATH, content=body)
        assert reply.status_code == 400
        assert "secret" not in reply.text
    assert site.held() == []
    assert site.http.post(PATH, json=GOOD).status_code == 204


@pytest.mark.parametrize(
    "rest",
    [b"Content-Length: 9000000000\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\nfffffff\r\n" + b" " * (MAX_BYTES + 1)],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_ends(start, rest):
    url = httpx.URL(start().url)
    with socket.create_connection((url.host, url.port), timeout=30) as connection:
        connection.sendall(b"POST %s HTTP/1.1\r\nHost: test\r\n%s" % (PATH.encode(), rest))
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_full_queue_refuses_at_once(start, monkeypatch):
    monkeypatch.setattr(intake, "MAX_WAITING", 0)
    reply = start().post(message(SPORT))
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")


@pytest.mark.parametrize(("proxies", "refusals"), [("127.0.0.1", True), ("192.0.2.99", False)])
def test_the_rate_limit_believes_only_a_trusted_proxy(serve, proxies, refusals):
    server = serve("--rate-limit", 3, "--trusted-proxies", proxies)
    sent = [{"X-Forwarded-For": f"198.51.100.{number}, 192.0.2.1"} for number in range(8)]
    assert (429 in [server.post(message(SPORT), headers=headers).status_code for headers in sent]) == refusals
    assert server.post(message(SPORT), headers={"X-Forwarded-For": "192.0.2.2"}).status_code == 204


def test_the_rate_limit_counts_a_subscriber_s_network_by_the_minute():
    now = [0]
    limit = RateLimit(2, lambda: now[0])
    for address in ("2001:db8::1", "2001:db8::2", "2001:db8:0:1::1", *["127.0.0.1"] * 5):
        limit.admit(address)
    now[0] = 45
    with pytest.raises(Refused) as raised:
        limit.admit("2001:db8::3")
    assert raised.value.headers == {"Retry-After": "15"}
    now[0] = 60
    limit.admit("2001:db8::3")
