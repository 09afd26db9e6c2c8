"""Kills of either server. With noise far below one reader, the model's count shows a report lost or counted twice."""

import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from functools import partial
from pathlib import Path

import httpx
import pytest
from alembic import command
from sqlalchemy import MetaData, select

from harness import EXACT, SPORT, free_port, message, wait_for
from reports import report_of, showing, token_from, upload
from reticent.server import schema
from reticent.server.database import Database


def one_reader(manifest):
    return report_of(manifest, values={0: 1, 2: 1})


@pytest.mark.parametrize(("victim", "fewest_steps"), [("first", 80), ("second", 40)])
def test_a_kill_at_any_step_from_opening_an_epoch_to_publishing_it(tmp_path, victim, fewest_steps):
    program = Path(__file__).with_name("split_crash.py")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    run = [sys.executable, program, tmp_path, victim]
    done = subprocess.run(run, env=environment, capture_output=True, text=True, check=False, timeout=300)
    assert done.returncode == 0, done.stderr
    outcomes = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(outcomes) > fewest_steps
    whole = {"readers": 6, "models": 1, "shares": 1, "left": [{"rows": 0, "keys": [2]}] * 2, "agree": True}
    assert outcomes == [whole] * len(outcomes)


def test_kills_of_either_process_under_load_lose_nothing_acknowledged(serve, start, tmp_path, postgres):
    (tmp_path / "items.csv").write_text("item\n" + "\n".join(SPORT))
    port, secret = free_port(), str(tmp_path / "second" / "keys" / "second-secret")
    options = {"epsilon": EXACT, "sensitive": "none", "min_readers": 0, "work_bits": 0, "database": postgres}
    options |= {"second_server": f"http://127.0.0.1:{port}", "second_secret": secret}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    start_first = partial(serve, "--catalog", "items.csv", *flags)
    start_second = partial(serve, "--epsilon", EXACT, "--role", "second", "--state", "second", "--port", port)
    second, first = start_second(), start_first()
    manifest = wait_for(lambda: first.manifest.settings and first.manifest)
    sent, acknowledged = {}, set()

    def send(server):
        with suppress(httpx.TransportError):
            while True:
                report = one_reader(manifest)
                sent[report] = showing(token_from(server))
                assert upload(server, report, 1, headers=sent[report]).status_code == 204
                acknowledged.add(report)

    def wait_for_more_to_be_summed():
        def summed():
            status = first.status
            return status["epochs"][0]["contributions"] - status["waiting"]

        before = summed()
        wait_for(lambda: summed() > before + 20)

    with ThreadPoolExecutor(4) as pool:
        senders = [pool.submit(send, first) for _ in range(4)]
        try:
            wait_for_more_to_be_summed()
            second.kill()
            start_second()
            wait_for_more_to_be_summed()
        finally:
            first.kill()
    assert not any(each.exception() for each in senders)

    first = start_first()
    for report in sent.keys() - acknowledged:
        assert upload(first, report, 1, headers=sent[report]).status_code == 204
    assert upload(first, one_reader(manifest), 1, headers=sent[acknowledged.pop()]).json()["error"] == "spent"
    first.kill()
    closer = start("reticent-state", catalog=None, **options)  # on a clock that can be moved
    closer.next_day()
    assert closer.model.contents.readers == closer.status["epochs"][-1]["contributions"] == len(sent)


def test_two_replicas_that_verify_the_same_reports_at_once_count_each_once(start, second, postgres, tmp_path):
    options = {"database": postgres, "keys": str(tmp_path / "keys"), "epsilon": EXACT, "tokens": "off"} | second.options
    one = start("one", **options)
    one.wait(0)
    replicas, both = [one, start("other", clock=one.clock, **options)], threading.Barrier(2)
    reports = [report_of(one.manifest, values={0: 1, 2: 1}, nonce=bytes([number]) * 16) for number in range(0, 256, 3)]
    for replica in replicas:
        assert {upload(replica, report, 1).status_code for report in reports} == {204}

    def drain(replica, lane):
        while replica.steward.first.verify(lane):
            pass

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(2) as pool:
        for replica in replicas:  # as if each had lost its connection, and with that its turn, in mid-batch
            patch.setattr(replica.state.database, "turn", lambda _: nullcontext(True))
            patch.setattr(
                replica.partner, "ask", lambda *given, ask=replica.partner.ask: (ask(*given), both.wait(30))[0]
            )
        assert list(pool.map(lambda replica: replica.steward.first.verify(0), replicas)) == [True, True]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(drain, replicas * 2, (0, 0, 1, 1)))
    assert one.status["waiting"] == 0
    one.next_day()
    assert one.model.contents.readers == len(reports)


def test_an_open_epoch_in_the_first_migrations_tables_is_summed_whole(start, database, tmp_path, monkeypatch):
    """Its rows are made by today's code, and moved without all that came with the second migration."""
    donor, sent = start("donor", epsilon=EXACT), [message(SPORT) for _ in range(20)]
    assert {donor.post(each).status_code for each in sent[:-1]} == {204}
    (tmp_path / "old").mkdir()
    with closing(Database.at(database, tmp_path / "old")) as old, monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _, upgrade=command.upgrade: upgrade(config, "1"))
        old.migrate()
        with donor.state.database.reading() as source, old.writing() as db:
            (tables := MetaData()).reflect(db, only=lambda name, _: name != "alembic_version")
            assert "pending" not in tables.tables
            for table in tables.sorted_tables:
                db.execute(table.insert(), source.execute(select(table)).mappings().all())
            rules = json.loads(db.scalar(select(schema.site.c.rules)))
            del rules["arrangement"]
            db.execute(schema.site.update().values(rules=json.dumps(rules).encode()))
    shutil.copytree(donor.state.keys.path, tmp_path / "keys")
    shutil.copytree(donor.state.keys.epoch_folder, tmp_path / "keys" / "epochs", dirs_exist_ok=True)

    site = start("old", database=database, keys=str(tmp_path / "keys"), epsilon=EXACT, clock=donor.clock)
    assert {site.post(each, 1).status_code for each in sent[-2:]} == {204}  # a retry, and a new one
    site.next_day()
    assert (site.model.contents.epochs, site.model.contents.readers) == (1, len(sent))
