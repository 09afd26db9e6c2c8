"""With noise far below one reader, the model's count of readers shows a contribution lost or counted twice."""

import json
import os
import random
import resource
import subprocess
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from sqlalchemy import select

from harness import DAY, EXACT, SPORT, message, wait_for
from reticent.aggregation.totals import Totals
from reticent.models import file
from reticent.server.epochs import Steward
from reticent.server.schema import releases
from reticent.wire.publication import unpack


def test_a_kill_at_any_step_of_an_upload_or_a_close(tmp_path, database):
    program = Path(__file__).with_name("crash.py")
    environment = os.environ | {"PYTHONPATH": str(program.parents[1]), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, program, tmp_path, *filter(None, [database])]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False, timeout=300)
    assert done.returncode == 0, done.stderr
    outcomes = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(outcomes) > 30
    assert outcomes == [{"readers": 6, "models": 1, "left": 0, "keys": [2]}] * len(outcomes)


def test_kills_under_load_lose_nothing_acknowledged(serve, database):
    options = ["--epsilon", EXACT, "--min-readers", 1000, *(["--database", database] if database else [])]
    acknowledged, unanswered = set(), []

    def upload(server):
        with httpx.Client(verify=False) as http, suppress(httpx.TransportError):
            while True:
                unanswered.append(sent := message(SPORT))
                assert http.post(f"{server.url}/v1/epochs/1/contributions", content=sent.encode()).status_code == 204
                acknowledged.add(sent.id)

    for kills in range(1, 4):
        server = serve(*options)
        with ThreadPoolExecutor(8) as pool:
            uploads = [pool.submit(upload, server) for _ in range(8)]
            wait_for(lambda kills=kills: len(acknowledged) > 150 * kills)
            server.kill()
        assert not any(each.exception() for each in uploads)
    server = serve(*options)
    assert {server.post(sent).status_code for sent in unanswered if sent.id not in acknowledged} == {204}
    assert server.status["epochs"][0]["contributions"] == len(unanswered)


def test_a_full_disk_acknowledges_nothing_and_loses_nothing(serve):
    server = serve("--epsilon", EXACT, "--min-readers", 20, "--epoch", "4s", "--sensitive", "none")
    sent, before = [message(SPORT) for _ in range(30)], server.published

    def limit_files(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    assert {server.post(each).status_code for each in sent[:10]} == {204}
    limit_files(0)
    assert {server.post(each).status_code for each in sent[10:]} == {503}
    wait_for(lambda: "Closing an epoch" in server.status["faults"])
    assert (server.published, server.http.get("/health").json()) == (before, {"status": "degraded"})

    limit_files(resource.RLIM_INFINITY)
    acknowledged = 10 + sum(server.post(each, 1).status_code == 204 for each in sent[10:])
    wait_for(lambda: server.model.contents.epochs)
    assert server.model.contents.readers == acknowledged >= 20


def test_a_disk_that_fills_during_the_sums_stores_the_same_noise_later(start, monkeypatch):
    site, attempts = start(), []
    site.store([SPORT] * 300)
    site.clock.now += DAY + 1
    site.steward.step()

    def full(self, columns, epoch):
        attempts.append(columns["model"])
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("reticent.server.site.Site.add_release", full)
        for _ in range(2):
            with pytest.raises(OSError, match="No space"):
                site.steward.step()
    assert site.state.keys.epochs_with_keys().count(1)
    site.wait(0)
    with site.state.reading() as now:
        assert attempts == [file.encode(now.release(now.row.release).model)] * 2


def test_of_two_that_sum_the_same_epoch_only_one_stores_its_noise(start, monkeypatch):
    site, both = start(), threading.Barrier(2)
    site.store([SPORT] * 300)
    site.clock.now += DAY + 1
    site.steward.step()
    draw = Steward._draw
    monkeypatch.setattr(Steward, "_draw", lambda *given: (draw(*given), both.wait(30))[0])
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(Steward.step, [Steward(site.state), Steward(site.state)])) == [True, True]
    assert [release["epoch"] for release in site.status["releases"]] == [1, None]


def test_two_replicas_publish_one_model_for_each_epoch(serve, postgres, start):
    options = ["--database", postgres, "--keys", "keys", "--epsilon", EXACT, "--epoch", "1s", "--min-readers", 40]
    with ThreadPoolExecutor(2) as pool:  # they race to make the tables, too
        replicas = list(pool.map(lambda name: serve("--state", name, "--sensitive", "none", *options), "ab"))
    acknowledged, files, models, rng = defaultdict(int), defaultdict(set), defaultdict(set), random.Random(0)

    def look(replica):
        manifest, model = unpack(published := replica.published)
        files[manifest.version].add(published)
        models[file.decode(model).epochs].add(model)
        return manifest.epoch.number

    while (epoch := look(rng.choice(replicas))) < 5:
        sent = message(SPORT)
        with ThreadPoolExecutor(2) as pool:  # the same one to both
            answers = [pool.submit(replica.post, sent, epoch) for replica in replicas]
        statuses = {answer.result().status_code for answer in answers}
        assert statuses <= {204, 409}
        acknowledged[epoch] += 204 in statuses
        time.sleep(0.005)
    wait_for(
        lambda: (
            [look(replica) for replica in replicas] and replicas[0].published == replicas[1].published and 4 in models
        )
    )

    assert {len(versions) for versions in (*files.values(), *models.values())} == {1}
    closed = {epoch["number"]: epoch["contributions"] for epoch in replicas[1].status["epochs"][1:]}
    assert closed == acknowledged
    with start("a", database=postgres, keys=str(replicas[0]._folder / "keys"), epsilon=EXACT).state.reading() as site:
        stored = site.db.execute(select(releases.c.epoch, releases.c.totals).order_by("number")).all()
    assert [(epoch, Totals.decode(totals).epochs) for epoch, totals in stored[1:]] == [(n, n) for n in (1, 2, 3, 4)]


def test_postgresql_is_told_to_miss_a_replica_that_has_gone(start, postgres):
    with start(database=postgres).state.database.reading() as db:
        changed = set(db.exec_driver_sql("SELECT name FROM pg_settings WHERE source = 'session'").scalars())
        asked = db.connection.driver_connection.info.get_parameters()
    assert {"tcp_keepalives_idle", "tcp_keepalives_interval", "tcp_keepalives_count", "tcp_user_timeout"} <= changed
    assert asked["keepalives_idle"] == "30"
