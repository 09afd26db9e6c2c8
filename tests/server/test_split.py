"""Two servers. With noise far below one reader, the model's count of readers shows what was summed."""

import random
import shutil
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from sqlalchemy import func, select

import reticent
from harness import DAY, EXACT, SPORT, TRAVEL, Wiretap, free_port, message, wait_for
from reports import report_of, upload
from reticent.cli import main
from reticent.data.catalog import Catalog
from reticent.models.cells import Meaning
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import WHOLE_BUDGET, Curator
from reticent.server import inbox, schema
from reticent.server.split import first
from reticent.server.split.link import Open, Total, Verify
from reticent.server.split.partner import EpochLostError, Partner
from reticent.server.split.sums import RunningSum
from reticent.wire.epoch_settings import digest_of, settings_in
from reticent.wire.prio3 import LEADER, unshard
from reticent.wire.publication import Seconding
from reticent.wire.report import Reports


@pytest.fixture
def start_split(start, second):
    def started(**options):
        site = start(**{"epsilon": EXACT, "tokens": "off"} | second.options | options)
        site.wait(0)
        return site

    return started


@pytest.fixture
def split(start_split):
    return start_split()


def send(site, *histories):
    assert [upload(site, report_of(site.manifest, likes)).status_code for likes in histories] == [204] * len(histories)


def shares(site, second):
    """Each server's running sum, which only this test can put side by side."""
    reports, found = Reports(site.manifest.settings), []
    for database, keys in (site.state.database, site.state.keys), (second.database, second.keys):
        with database.reading() as db:
            found.append(RunningSum(reports, keys.epoch_key(site.manifest.epoch.number)).read(db))
    return found


def states(site):
    return [epoch["state"] for epoch in reversed(site.status["epochs"])]


def readers(site):
    return site.model.contents.readers


def test_a_site_learns_items_and_then_pairs_from_bits_alone(start_split, database):
    site, draw = start_split(database=database), random.Random(0)
    assert not settings_in(site.manifest).split.cells.rarities
    for _ in range(2):
        send(site, *(draw.sample(section, 4) for section in (SPORT, TRAVEL) for _ in range(40)))
        site.next_day()
    assert settings_in(site.manifest).split.cells.rarities
    model = reticent.Model(replace(site.model.contents, features=None))
    assert {each.item for each in model.recommend(TRAVEL[:2], 5)} <= set(TRAVEL)
    assert (model.contents.channel, states(site)) == ("split", ["published", "published", "open"])
    with site.state.database.reading() as db:
        assert not any(
            db.scalar(select(func.count()).select_from(table))
            for table in (schema.pending, schema.verdicts, schema.sums)
        )


def test_each_share_alone_is_random_and_together_they_are_the_bits(split, second):
    device = split.device(*SPORT[:3])
    device.set_policy(max_epsilon=EXACT, cap=1e12)
    with Wiretap(split.url) as tap:
        sent = split.device(folder=device.folder, server=tap.url).share()
    split.wait(0)
    ours, theirs = shares(split, second)
    assert np.flatnonzero(unshard([ours.vector, theirs.vector])).tolist() == sent["ones"]
    assert min(*ours.vector.integers(), *theirs.vector.integers()) > 2**90
    stored = b"".join(path.read_bytes() for path in second.keys.path.parent.glob("server.sqlite*"))
    assert b"sport" not in tap.bodies[0]
    assert theirs.vector.encode()[:32] not in stored


def test_a_cheating_report_is_rejected_and_spoils_nothing(split, second):
    manifest = split.manifest
    cells = settings_in(manifest).split.cells
    honest = report_of(manifest, SPORT[:1])
    cheats = [
        report_of(manifest, values=dict.fromkeys(range(cells.max_ones + 1), 1)),
        report_of(manifest, values={2: 2}),
        report_of(manifest, values={2: -1, 3: 1}),
        report_of(manifest, SPORT)._replace(for_second=honest.for_second),
        report_of(manifest, SPORT)._replace(for_first=bytes(len(honest.for_first))),
        report_of(manifest, SPORT)._replace(public_share=honest.public_share),
    ]
    for report in [*cheats, report_of(manifest, values={2: 1, 3: 1})]:
        assert upload(split, report).status_code == 204
    split.wait(0)
    assert (split.status["rejected"], split.status["epochs"][0]["contributions"]) == (len(cheats), 1)
    ours, theirs = shares(split, second)
    assert ours[1:] == theirs[1:]
    assert unshard([ours.vector, theirs.vector]).tolist() == [0, 0, 1, 1] + [0] * (cells.length - 4)


def test_what_is_not_a_report_of_this_epoch_is_refused_at_the_door(split):
    report = report_of(split.manifest, SPORT)
    for body in b"", report.encode()[:-1], report.encode() + b"x", report._replace(digest=bytes(32)):
        assert upload(split, body).status_code == 400
    assert upload(split, bytes(1_100_001)).status_code == 413
    assert upload(split, report, 2).json()["error"] == "no_such_epoch"
    assert split.post(message(SPORT)).json()["error"] == "other_channel"
    split.next_day()
    assert upload(split, report, 1).json()["error"] == "late"
    assert upload(split, report, 2).status_code == 400
    assert split.status["waiting"] == 0


def test_a_nonce_counts_once_however_it_is_sent_again(split):
    report = report_of(split.manifest, SPORT[:1])
    for _ in range(2):
        for again in report, report_of(split.manifest, SPORT[:1], nonce=report.nonce):
            assert upload(split, again).status_code == 204
        split.wait(0)
    send(split, *[SPORT[:1]] * 5)
    split.next_day()
    assert readers(split) == 6


def test_the_second_server_checks_the_settings_against_its_own_copy(split, second):
    """The first server here gives one device settings of its own, with the second's real key for shares."""
    manifest, key = split.manifest, split.state.keys.epoch_key(1)
    settings = settings_in(manifest)
    cells = msgspec.structs.replace(settings.split.cells, gain=settings.split.cells.gain / 2)
    tailored = msgspec.structs.replace(settings, split=msgspec.structs.replace(settings.split, cells=cells)).encode()
    singled_out = msgspec.structs.replace(manifest, settings=tailored)
    with pytest.raises(reticent.ServerError, match="second server's signature"):
        settings_in(singled_out)
    with pytest.raises(EpochLostError, match="already had an epoch 1"):
        split.partner.ask(Open(manifest.signers[0].key, tailored, key.verify_key), Seconding, second.url)

    def verdicts(made_for, named):
        report = report_of(made_for, SPORT)
        _, share = Reports(made_for.settings).begin(report, LEADER, key.share_key, key.verify_key)
        asked = Verify(1, manifest.second.key, [(report._replace(digest=digest_of(named.settings)), share)])
        return [bool(each) for each in split.partner.ask(asked, list[bytes], second.url)]

    assert verdicts(singled_out, singled_out) == verdicts(singled_out, manifest) == [False]
    assert verdicts(manifest, manifest) == [True]
    statement = split.http.get(f"{second.url}/.well-known/reticent.json").json()
    assert statement["epoch"]["settings"] == split.http.get("/.well-known/reticent.json").json()["settings"]


def test_the_second_server_gives_one_total_and_then_takes_nothing(start_split, second):
    site = start_split(epsilon=1)
    send(site, SPORT, TRAVEL)
    site.wait(0)
    manifest, (ours, _), key = site.manifest, shares(site, second), site.state.keys.epoch_key(1)

    def total(count=ours.reports, checksum=ours.checksum):
        return site.partner.ask(Total(1, manifest.second.key, count, checksum), bytes, second.url)

    with pytest.raises(EpochLostError, match="not summed the same"):
        total(1)
    assert total() == total() == total(1, bytes(32))
    assert second.keys.epochs_with_keys() == []
    report = report_of(manifest, SPORT)
    _, share = Reports(manifest.settings).begin(report, LEADER, key.share_key, key.verify_key)
    with pytest.raises(EpochLostError, match="had its total"):
        site.partner.ask(Verify(1, manifest.second.key, [(report, share)]), list[bytes], second.url)
    site.next_day()
    with pytest.raises(reticent.ServerError, match="already had an epoch 2"):
        site.partner.ask(Open(manifest.signers[0].key, manifest.settings, key.verify_key), Seconding, second.url)


def test_each_server_adds_half_of_the_variance(start_split, second, monkeypatch):
    site = start_split(epsilon=1, catalog=Catalog([str(item) for item in range(6000)]), sensitive="none")
    opened, halves, fold = [], [], first.after_total
    add_noise = RunningSum.with_noise
    monkeypatch.setattr(RunningSum, "with_noise", lambda *given: halves.append(add_noise(*given)) or halves[-1])
    monkeypatch.setattr(first, "after_total", lambda *given: opened.append(given[1]) or fold(*given))
    site.next_day()
    sigma = Curator(site.manifest.epoch.guarantee).sigma(WHOLE_BUDGET) * BOUND
    assert len(opened[0]) > 3000
    assert [unshard([half]).std() for half in halves] == [pytest.approx(sigma / 2**0.5, rel=0.06)] * 2
    assert np.std(opened[0]) == pytest.approx(sigma, rel=0.06)


def test_a_second_server_refuses_weaker_terms_and_a_stranger(start, start_second):
    strict, other = start_second("strict", epsilon=1), start_second("other", secret="t" * 32)
    site = start(epsilon=2, **strict.options)
    with pytest.raises(reticent.ServerError, match="at most --epsilon 1"):
        site.wait(0)
    assert (site.manifest.channel, site.manifest.settings) == ("split", None)
    stranger = start("stranger", **strict.options | {"second_secret": other.options["second_secret"]})
    with pytest.raises(reticent.ServerError, match="same --second-secret"):
        stranger.wait(0)
    assert strict.second.held() is None


def test_a_copy_of_the_configuration_cannot_take_the_second_server_over(split, start, second):
    send(split, *[SPORT[:1]] * 6)
    with pytest.raises(reticent.ServerError, match="serves another site"):
        start("staging", **second.options).wait(0)
    split.next_day()
    assert readers(split) == 6


def test_the_operator_can_give_up_on_a_second_server_that_was_replaced(split, start_second, monkeypatch):
    send(split, SPORT)
    other = start_second("other")
    monkeypatch.setattr(split.partner, "_post", Partner(other.url, other.secret)._post)
    with pytest.raises(reticent.ServerError, match="/v1/admin/drop"):
        split.wait(0)
    assert split.admin("POST", "drop").status_code == 200
    split.wait(0)
    assert (states(split), split.status["waiting"], split.manifest.second.key) == (
        ["lost", "open"],
        0,
        other.second.key,
    )
    split.partner._post.__self__.close()


def test_an_epoch_that_waited_long_for_its_cells_does_not_close_at_once(start, second):
    site = start(**second.options)
    site.wait(3.5 * DAY)
    assert (states(site), bool(site.manifest.settings)) == (["open"], True)


def test_nothing_between_the_servers_can_be_read_changed_or_swapped(start, second):
    with Wiretap(second.url) as tap:
        answers = []

        def closing(request, forward):
            reply = second_client.post("/v1/second", content=request.partition(b"\r\n\r\n")[2]).content
            answers.append(reply)
            body = tamper(reply)
            return b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)

        site = start(epsilon=EXACT, tokens="off", **second.options | {"second_server": tap.url})
        tap.meddle, tamper = closing, bytes
        with type(site.http)(base_url=second.url) as second_client:
            site.wait(0)
            assert not any(secret in tap.bodies[0] for secret in (b"cells", site.state.keys.epoch_key(1).verify_key))
            send(site, *[SPORT[:1]] * 6)
            for tamper in (lambda reply: reply[:-1] + bytes([reply[-1] ^ 1]), lambda _: answers[0]):  # noqa: B007
                with pytest.raises(reticent.ServerError, match="not the second server's"):
                    site.wait(0)
            tamper = bytes
            site.next_day()
    assert readers(site) == 6


def test_reports_wait_for_a_second_server_that_is_down_up_to_a_limit(split, monkeypatch):
    monkeypatch.setattr(inbox, "MAX_PENDING", 6)
    with monkeypatch.context() as down:
        down.setattr(split.partner, "address", split.url)
        send(split, *[SPORT[:1]] * 6)
        assert upload(split, report_of(split.manifest, SPORT)).status_code == 503
        with pytest.raises(reticent.ServerError, match="Is it a second server"):
            split.next_day()
        assert (states(split), split.manifest.settings) == (["sealed", "open"], None)
    split.wait(DAY)
    split.wait(301)
    assert readers(split) == 6


@pytest.mark.parametrize("restored", ["first", "second"])
def test_a_restore_from_a_backup_loses_the_epoch_and_never_gives_a_wrong_total(split, second, restored):
    database = split.state.database if restored == "first" else second.database
    send(split, SPORT)
    split.wait(0)
    with database.reading() as db:
        backup = {table: db.execute(select(table)).mappings().all() for table in (schema.sums, schema.verdicts)}
    send(split, TRAVEL)
    split.wait(0)
    with database.writing() as db:
        for table, rows in backup.items():
            db.execute(table.delete())
            db.execute(table.insert(), rows)
    split.next_day()
    assert (states(split), split.model.contents.epochs) == (["lost", "open"], 0)
    send(split, *[SPORT[:1]] * 6)
    split.next_day()
    assert readers(split) == 6


def test_a_backup_of_the_second_server_cannot_give_another_total(start_split, second, start_second, tmp_path):
    site = start_split(epsilon=1)
    send(site, SPORT)
    site.wait(0)
    manifest, (ours, _) = site.manifest, shares(site, second)
    shutil.copytree(tmp_path / "second", tmp_path / "backup", ignore=shutil.ignore_patterns("epochs"))
    site.next_day()
    site.partner.address = start_second("backup").url
    with pytest.raises(EpochLostError, match="does not hold"):
        site.partner.ask(Total(1, manifest.second.key, ours.reports, ours.checksum), bytes, None)


def test_a_second_server_in_a_new_place_is_taken(start_split, start_second):
    site, other = start_split(), start_second("other")
    send(site, SPORT)
    moved = start_split(**other.options, clock=site.clock)
    moved.wait(301)
    assert (states(moved), moved.manifest.second.key) == (["lost", "open"], other.second.key)


def test_a_site_leaves_the_split_channel_only_when_told_and_finishes_its_epoch(start, start_split, second):
    site = start_split()
    send(site, *[SPORT[:1]] * 6)
    with pytest.raises(reticent.OptionError, match="--channel direct"):
        start(epsilon=EXACT)
    direct = start_split(channel="direct", clock=site.clock)
    direct.wait(301)
    assert (direct.manifest.channel, readers(direct)) == ("direct", 6)
    assert upload(direct, b"x").json()["error"] == "other_channel"


def test_no_repr_names_an_item_a_token_or_a_key(split):
    report = report_of(split.manifest, SPORT)
    shown = [Meaning("pair", ("hush", "hush")), inbox.Upload(1, report, b"hush"), Open("", "", b"hush")]
    assert "hush" not in repr(shown)


def test_the_second_servers_statement_does_not_show_when_the_total_is_given(split, second):
    def statement():
        return split.http.get(f"{second.url}/.well-known/reticent.json").json()

    before = statement()
    split.wait(DAY)
    assert second.second.held().total
    assert statement() == before


def test_the_statement_gives_both_guarantees(start_split, second):
    statement = start_split(epsilon=1).http.get("/.well-known/reticent.json").json()
    assert statement["guarantee"]["epsilon_against_one_server"] == pytest.approx(1.45, abs=0.01)
    assert (statement["channel"], statement["retention"]["can_be_withdrawn"]) == ("split", "No.")
    assert statement["second_server"] == {"address": second.url, "key": second.second.key}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--channel split", "both --second-server and --second-secret"),
        ("--second-server http://127.0.0.1:1", "both --second-server and --second-secret"),
        ("--second-server nowhere --second-secret secret", "--second-server must be an address"),
        ("--second-server http://127.0.0.1:1 --second-secret absent", "Cannot read absent"),
        ("--second-server http://127.0.0.1:1 --second-secret short", "32 or more"),
        ("--second-server http://127.0.0.1:1 --second-secret secret", "Give --catalog or --feed"),
        ("--relay http://relay.example", "--relay must be an https address"),
        ("--work-bits 40", "from 0 to 26"),
        ("--role second --sensitive none", "takes no --sensitive"),
        ("--role second --state state", "belongs to a first server"),
        ("--state second --keys second/keys", "belongs to a second server"),
    ],
)
def test_a_mistake_in_the_options_is_named(site, second, tmp_path, monkeypatch, capsys, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text("\ufeff" + "s" * 32 + "\r\n")
    (tmp_path / "short").write_text("password")
    assert main(["serve", "--port", "0", *options.split()]) == 2
    assert cause in capsys.readouterr().err


def test_three_real_processes_take_a_devices_contribution(serve, tmp_path):
    (tmp_path / "items.csv").write_text("item\n" + "\n".join(SPORT))
    second = serve("--role", "second", "--state", "second")
    port = free_port()
    relay = serve("--to", f"http://127.0.0.1:{port}", command="relay")
    pair = ["--second-server", second.url, "--second-secret", "second/keys/second-secret"]
    site = serve("--catalog", "items.csv", "--sensitive", "none", "--port", port, "--relay", relay.url, *pair)
    wait_for(lambda: site.manifest.settings)
    device = reticent.Device(
        tmp_path / "device", site.url, second_key=site.http.get(f"{second.url}/.well-known/reticent.json").json()["key"]
    )
    device.record(SPORT[0])
    device.consent(True)
    assert device.share().channel == "split"
    wait_for(lambda: not site.status["waiting"])
    assert (site.status["epochs"][0]["contributions"], site.status["rejected"], site.status["faults"]) == (1, 0, {})
