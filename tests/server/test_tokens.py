"""Tokens and the gateway over HTTP, also with two other implementations as the clients."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import SPORT, TRAVEL, message
from reports import report_of, showing, token_from, token_request, upload
from reticent.wire import bhttp, ohttp
from reticent.wire.epoch_settings import CHALLENGE, settings_in
from reticent.wire.tokens import client
from reticent.wire.tokens.issuer import IssuerKey

PEERS = Path(__file__).parents[2] / "web" / "peers"


def peer(script, *arguments):
    return subprocess.run(["node", PEERS / script, *arguments], check=True, capture_output=True, text=True).stdout


def vouching(site, reader):
    return {"Authorization": f"Bearer {site.state.keys.voucher().decode()}", "Reticent-Reader": reader}


def test_a_token_lets_in_one_contribution_with_its_revisions_even_after_a_restart(start, database):
    site = start(tokens="work", database=database)
    shown, sent = showing(token_from(site)), message(SPORT)
    for each in sent, sent, message(TRAVEL, 2, sent.id):
        assert site.post(each, headers=shown).status_code == 204
    for server in site, start(tokens="work", database=database):
        assert server.post(message(SPORT), headers=shown).json()["error"] == "spent"
    assert site.held() == [dict.fromkeys(TRAVEL, 4)]


def test_of_many_that_show_one_token_at_once_to_two_replicas_one_gets_in(start, postgres):
    replicas = [start(tokens="work", database=postgres) for _ in range(2)]
    shown = showing(token_from(replicas[0]))
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda number: replicas[number % 2].post(message(SPORT), 1, headers=shown), range(32))
    assert sorted(reply.status_code for reply in replies) == [204] + [403] * 31
    assert len(replicas[0].held()) == 1


def test_a_missing_forged_foreign_or_expired_token_is_refused(start):
    site, stranger = start(tokens="work"), IssuerKey.generate()
    token, expired = token_from(site), token_from(site)
    request, state = client.blind(CHALLENGE, stranger.public)
    foreign = client.finalise(state, stranger.sign(request))
    forged = [token[:2] + bytes(32) + token[34:], token[:-1] + bytes([token[-1] ^ 1]), token[:98] + foreign[98:]]
    for headers in {}, {"Authorization": "Bearer x"}, *map(showing, [foreign, *forged, token[:-1]]):
        reply = site.post(message(SPORT), headers=headers)
        assert (reply.status_code, reply.headers["WWW-Authenticate"].split()[0]) == (401, "PrivateToken")
    assert not site.held()
    assert site.post(message(SPORT), headers=showing(token)).status_code == 204
    site.next_day()
    assert "expired" in site.post(message(SPORT), headers=showing(expired)).json()["message"]
    assert site.post(message(SPORT), 1, headers=showing(expired)).json()["error"] == "late"


def test_a_replica_that_is_a_moment_behind_lets_nothing_past_the_tokens(start):
    behind = start()
    start(tokens="work")
    assert behind.post(message(SPORT), 2).status_code == 503


def test_a_report_spends_its_token_too(start, second):
    site = start(**second.options)
    site.wait(0)
    report, shown = report_of(site.manifest, SPORT), showing(token_from(site))
    tries = (report, {}), (report, shown), (report, shown), (report_of(site.manifest, SPORT), shown)
    assert [upload(site, each, headers=headers).status_code for each, headers in tries] == [401, 204, 204, 403]


def test_a_token_costs_work_and_one_address_gets_only_so_many(start):
    site = start(tokens="work", work_bits=16, token_limit=3)
    (request, _, paid), (other, *_) = token_request(site), token_request(site)

    def status(body, headers):
        return site.http.post(
            "/v1/tokens", content=body, headers=headers | {"X-Forwarded-For": "192.0.2.1"}
        ).status_code

    site.http.post("/v1/tokens", content=request)
    statuses = [status(request, {}), status(other, paid), *(status(request, paid) for _ in range(5))]
    assert statuses[:3] == [403, 403, 200]
    assert 429 in statuses[3:]  # the minute may turn once


def test_a_login_gives_each_reader_one_token_an_epoch(start):
    site = start(tokens="login")

    def ask(request, headers):
        return site.http.post("/v1/tokens", content=request, headers=headers)

    (request, state, paid), (other, *_) = token_request(site), token_request(site)
    for headers in paid, {"Reticent-Reader": "a"}, site.token | {"Reticent-Reader": "a"}, vouching(site, ""):
        assert ask(request, headers).status_code == 403
    assert ask(request[:-1], vouching(site, "a")).status_code == 422
    assert ask(request + b"\0", vouching(site, "a")).status_code == 422
    response = ask(request, vouching(site, "reader-a")).content
    assert ask(request, vouching(site, "reader-a")).content == response
    assert [ask(other, vouching(site, reader)).status_code for reader in ("reader-a", "b")] == [429, 200]
    token = client.finalise(state, response)
    assert site.post(message(SPORT), headers=showing(token)).status_code == 204
    assert not any(token[at : at + 8] in request + response for at in range(2, len(token) - 8))
    assert not any(b"reader-a" in path.read_bytes() for path in site.folder.glob("server.sqlite*"))
    site.next_day()
    assert ask(request, vouching(site, "reader-a")).status_code in (200, 422)  # the short id may be the same
    assert ask(token_request(site)[0], vouching(site, "reader-a")).status_code == 200


@pytest.mark.parametrize("tokens", ["work", "login"])
def test_privacypass_ts_gets_a_token_and_ohttp_js_spends_it_through_the_relay(start_relayed, second, tmp_path, tokens):
    site = start_relayed(tokens=tokens, work_bits=0, **second.options)
    report = report_of(site.manifest, SPORT)
    (body := tmp_path / "report").write_bytes(report.encode())
    headers = vouching(site, "a") if tokens == "login" else {"Reticent-Work": "00000000"}
    options = [word for pair in headers.items() for word in ("--header", ": ".join(pair))]
    authorization = peer("privacy-pass.mjs", site.url, upload(site, report).headers["WWW-Authenticate"], *options)

    def through_relay(path, *options):
        return peer(
            "ohttp.mjs", site.url + ohttp.GATEWAY_PATH, site.settings.relay, f"https://site.example{path}", *options
        )

    assert through_relay("/v1/epochs/open") == f'200\n{{"epoch":1,"version":{site.manifest.version}}}'
    assert through_relay("/v1/epochs/1/reports", "--body", body).startswith("401\n")
    spending = "--header", f"Authorization: {authorization.strip()}"
    assert through_relay("/v1/epochs/1/reports", "--body", body, *spending) == "204\n"
    site.wait(0)
    assert (site.status["epochs"][0]["contributions"], site.status["rejected"], len(site.relayed)) == (1, 0, 3)


def test_the_gateway_answers_only_what_a_device_may_ask(start_relayed):
    site = start_relayed()
    config = ohttp.KeyConfig.of(settings_in(site.manifest).gateway)

    def outer(sealed, kind=ohttp.REQUEST_TYPE):
        return site.http.post(ohttp.GATEWAY_PATH, content=sealed, headers={"Content-Type": kind})

    def inner(message):
        sealed, key = ohttp.encapsulate(config, message)
        return bhttp.Response.decode(key.open(outer(sealed).content)).status

    for method, path in ("GET", "/v1/admin/status"), ("POST", "/v1/tokens"), ("GET", "/v1/model"):
        assert inner(bhttp.Request(method, "https", "", path, tuple(site.token.items())).encode()) == 404
    assert inner(b"\xff") == 400
    assert inner(bhttp.Request("GET", "https", "", "/v1/epochs/open", (("Expect", "100-Continue"),)).encode()) == 417
    assert inner(bhttp.Request("POST", "https", "", "/v1/epochs/1/contributions", (), bytes(300_000)).encode()) == 413
    sealed, _ = ohttp.encapsulate(config, b"")
    assert [outer(b"").status_code, outer(sealed[:-1]).status_code, outer(sealed, "text/plain").status_code] == [
        400,
        400,
        415,
    ]
    assert outer(bytes([config.id + 1]) + sealed[1:]).status_code == 422
