import os
import re
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness import SPORT, TRAVEL, message
from reticent.aggregation.closing import enough_for_news, enough_readers

GUARDED = [
    "GET /dashboard",
    "GET /v1/admin/status",
    "PUT /v1/admin/catalog",
    "POST /v1/admin/rollback",
    "POST /v1/admin/keys",
]


def metrics(reply):
    families = text_string_to_metric_families(reply.text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_nothing_public_changes_with_a_contribution(site):
    def public():
        return [
            site.http.get(path).content
            for path in ("/", "/v1/model", "/.well-known/reticent.json", "/health", "/metrics")
        ]

    before = public()
    assert site.post(message(SPORT)).status_code == 204
    assert public() == before


def test_exact_counts_and_changes_need_the_token(site):
    before, token = site.published, site.token["Authorization"].removeprefix("Bearer ")
    for route in GUARDED:
        for header in ("", "Bearer", "Bearer é", f"Bearer {token}x", "Basic ???", f"Other {token}"):
            assert site.http.request(*route.split(), headers={"Authorization": header.encode()}).status_code == 401
        assert site.http.request(*route.split(), auth=("", token)).status_code == (200 if "GET" in route else 401)
    assert site.published == before

    site.post(message(SPORT))
    site.post(message(SPORT), 9)
    exact = {("reticent_contributions",): 1, ("reticent_uploads_total", "stored"): 1}
    assert metrics(site.http.get("/metrics", headers=site.token)).items() > exact.items()
    assert metrics(site.http.get("/metrics")).keys().isdisjoint(exact)


def test_the_statement_follows_the_settings(start):
    site = start(epsilon=0.5, delta=1e-7, epoch="6h", min_readers=500, rate_limit=99, sensitive="health=wellness")
    statement = site.http.get("/.well-known/reticent.json").json()
    assert statement["guarantee"] == {"unit": "contribution", "epsilon": 0.5, "delta": 1e-7}
    assert (statement["epoch"]["shortest_seconds"], statement["epoch"]["min_readers"]) == (6 * 3600, 500)
    assert (statement["sensitive"], statement["accepts_contributions"]) == ({"health": ["wellness"]}, True)
    assert statement["limits"]["uploads_per_minute_and_address"] == 99
    assert site.device(key=statement["model"]["key"]).sync()


def stated_minimums(site):
    statement, page = site.http.get("/.well-known/reticent.json"), site.http.get("/dashboard", headers=site.token)
    shown = re.search(r"waits for about ([\d,]+)", page.text)[1]
    return {statement.json()["epoch"]["min_readers"], site.status["min_readers"], int(shown.replace(",", ""))}


@pytest.mark.parametrize("is_news", [False, True])
def test_the_minimum_and_the_order_of_reads_are_stated_as_they_are_in_force(start, is_news):
    site = start(min_readers=None)
    for day in range(4):
        site.store([TRAVEL[:5] if is_news and day % 2 else SPORT[:5]] * 5000)
        site.next_day()
    (minimum,), epoch = stated_minimums(site), site.manifest.epoch.number
    assert minimum == (enough_for_news if is_news else enough_readers)(site.manifest.epoch.guarantee)
    collects = site.http.get("/.well-known/reticent.json").json()["collects"]
    assert ("just before" in collects[-1]) == (site.model.contents.follows is not None) == is_news
    site.store([SPORT] * 1500)
    site.next_day()
    assert (site.manifest.epoch.number > epoch) == is_news


def test_a_minimum_too_small_to_count_and_an_epsilon_too_large_are_owned_up_to(serve):
    server = serve("--min-readers", 3, "--epsilon", 4)
    assert stated_minimums(server) == {0}
    assert all(warning in "".join(server.log) for warning in ("Every epoch will close on time", "above ε = 1"))


def test_the_dashboard_in_a_browser(site, browser):
    site.store([SPORT[:5]] * 1234)
    site.next_day()
    site.store([SPORT] * 56)
    password = site.token["Authorization"].removeprefix("Bearer ")
    with browser.new_context(http_credentials={"username": "", "password": password}) as context:
        page = context.new_page()
        page.goto(f"{site.url}/dashboard")
        coverage = f"{len(site.model.contents.links) / 40:.1%}"
        assert page.locator("dd b").all_inner_texts() == ["56", "ε = 1", "5 min", coverage]
        assert page.get_by_role("row").filter(has_text="published").get_by_role("cell").nth(4).inner_text() == "1,234"
        assert not context.cookies()


def test_the_log_holds_no_address_and_no_body(serve):
    server, sent = serve("--sensitive", "none", "--epoch", "0.5s", "--min-readers", 0), message(["private-page"])
    for content in (sent.encode(), sent.encode()[:-3], b'{"private-page":1}'):
        server.http.post("/v1/epochs/1/contributions", content=content, headers={"X-Forwarded-For": "192.0.2.55"})
    server.http.get("/private-page")
    server.process.terminate()
    server.kill()
    after_start = "".join(server.log).partition(f"Serving on {server.url}")[2]
    assert not any(secret in after_start for secret in ("private-page", sent.id, "192.0.2.55", "127.0.0.1"))
    assert server.token["Authorization"].split()[1] not in "".join(server.log)


@pytest.mark.parametrize("with_token", [False, True])
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(serve, tmp_path, with_token):
    server = serve("--sensitive", "none", *(["--relay", "http://localhost", "--work-bits", 0] * with_token))
    (tmp_path / "hooks.py").write_text(
        "import schemathesis\n"
        "kinds = ['message/ohttp-req', 'application/private-token-request']\n"
        "schemathesis.serializer.alias(kinds, 'application/octet-stream')"
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--checks", checks]
    command += ["--seed", "0", "--max-examples", "60", "--generation-database", "none"]
    command += ["--header", f"Authorization: {server.token['Authorization']}"] * with_token
    hooks = os.environ | {"SCHEMATHESIS_HOOKS": "hooks"}
    done = subprocess.run(command, cwd=tmp_path, env=hooks, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 17" in done.stdout
