import shutil
import sqlite3
from contextlib import closing

import pytest
from cryptography.exceptions import InvalidTag
from sqlalchemy import select

import reticent
from harness import DAY, EXACT, SPORT, TRAVEL, LocalSite, message
from reticent.server.schema import contributions
from reticent.wire.publication import unpack


def rows(site):
    with site.state.database.reading() as db:
        return db.execute(select(contributions)).all()


def backup(source, target):
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
        one.backup(other)


def test_an_epoch_waits_for_its_shortest_time_and_for_enough_readers(start, database):
    site = start(database=database, min_readers=3400)
    version = site.manifest.version
    site.store([SPORT] * 1500)
    for _ in range(3):
        site.next_day()
    site.store([TRAVEL] * 3800)
    site.wait(DAY / 2)
    assert (site.manifest.version, site.manifest.epoch.number) == (version, 1)
    site.next_day()
    site.wait(DAY / 2)
    assert (site.manifest.epoch.number, site.model.contents.epochs) == (2, 1)
    assert site.model.contents.readers == pytest.approx(5300, abs=450)


def test_an_epoch_closes_after_thirty_days_however_quiet(start):
    site = start(min_readers=3400, epoch="7d")
    for _ in range(29):
        site.wait(DAY)
    assert site.manifest.epoch.number == 1
    site.wait(DAY + 1)
    assert site.manifest.epoch.number == 2


def test_the_closing_count_is_noisy(start):
    site, closed = start(min_readers=100), []
    for _ in range(40):
        epoch = site.manifest.epoch.number
        site.store([SPORT[:1]] * 100)
        site.next_day()
        closed.append(site.manifest.epoch.number > epoch)
        while site.manifest.epoch.number == epoch:
            site.wait(31 * DAY)
        site.wait(301)
    assert 4 < sum(closed) < 36


def test_the_model_appears_on_a_fixed_beat_however_long_the_sums_took(site):
    site.store([SPORT] * 500)
    site.wait(DAY + 1)
    assert (site.manifest.epoch.number, site.model.contents.epochs) == (2, 0)
    site.wait(299)
    assert site.model.contents.epochs == 0
    site.wait(2)
    assert site.model.contents.epochs == 1


def test_a_quiet_epoch_leaves_the_model_as_it_is(site):
    site.store([SPORT[:5], TRAVEL[:5]] * 500)
    site.next_day()
    model = unpack(site.published)[1]
    outcomes = []
    for _ in range(3):  # noise passes for a few readers about once in 700 times
        site.next_day()
        outcomes.append(site.status["epochs"][1]["state"] == "quiet" and unpack(site.published)[1] == model)
        model = unpack(site.published)[1]
    assert sum(outcomes) >= 2


def test_without_a_catalogue_only_items_with_many_readers_are_named(start):
    site = start(catalog=None, sensitive="none")
    for common in (SPORT[:3], SPORT[:3] + TRAVEL[:3]):
        site.store([*[common] * 500, ["/my-own-page", *common]])
        site.next_day()
    assert set(site.model.items) == {*SPORT[:3], *TRAVEL[:3]}
    assert b"my-own-page" not in b"".join(path.read_bytes() for path in site.folder.glob("server.sqlite*"))


def test_new_terms_begin_a_new_epoch_and_the_file_states_the_weakest(start, tmp_path):
    with LocalSite(tmp_path / "state", epsilon=EXACT) as site:
        site.store([SPORT] * 7)
    site = start(epsilon=0.5)
    assert (site.manifest.epoch.number, site.manifest.epoch.epsilon) == (2, 0.5)
    site.wait(0)
    site.wait(301)
    assert (site.model.contents.readers, site.model.contents.guarantee.unit) == (7, "contribution")
    site.store([SPORT] * 1000)
    site.next_day()
    assert (site.model.epsilon, site.model.contents.epochs) == (EXACT, 2)


def test_a_restart_changes_only_the_version(start, tmp_path, database):
    with LocalSite(tmp_path / "state", database=database) as site:
        site.store([SPORT])
        epoch, model = site.manifest.epoch, unpack(site.published)[1]
    site = start(database=database)
    assert (site.manifest.epoch, unpack(site.published)[1], len(site.held())) == (epoch, model, 1)


def test_after_the_close_no_leftover_can_be_decrypted(start, database):
    site, sent = start(database=database), message(SPORT)
    site.post(sent)
    (leftover,), keys = rows(site), site.state.keys
    secret = (keys.epoch_folder / "1").read_bytes()
    assert b"sport" in keys.epoch_key(1).open(leftover.sealed, leftover.tag)
    assert b"sport" not in leftover.sealed
    assert leftover.tag not in (sent.id.encode(), bytes.fromhex(sent.id))
    (other_name := site.folder / "hard-link").hardlink_to(keys.epoch_folder / "1")

    site.wait(DAY + 1)
    assert (rows(site), keys.epochs_with_keys()) == ([], [2])
    assert other_name.read_bytes() == bytes(len(secret))
    everything = b"".join(path.read_bytes() for path in site.folder.parent.rglob("*") if path.is_file())
    assert not any(secret[start : start + 16] in everything for start in range(0, len(secret), 16))
    with pytest.raises(InvalidTag):
        keys.epoch_key(2).open(leftover.sealed, leftover.tag)


def test_neither_the_key_nor_a_contribution_is_ever_in_the_database_files(start):
    site, sent = start(catalog=None, sensitive="none"), message(SPORT)
    site.post(sent)
    files = b"".join(path.read_bytes() for path in site.folder.glob("server.sqlite*"))
    secret = (site.state.keys.epoch_folder / "1").read_bytes()
    assert rows(site)[0].sealed in files
    assert not any(part in files for part in (secret[:16], secret[-16:], b"sport", sent.id.encode()))


def test_a_restored_backup_repeats_no_epoch_and_no_version(start, tmp_path):
    with LocalSite(tmp_path / "state", epsilon=EXACT) as site:
        site.store([SPORT] * 5)
        backup(site.folder / "server.sqlite", tmp_path / "backup")
        site.next_day()
        site.admin("POST", "keys")
        site.next_day()
        device = site.device()
        device.sync()
    backup(tmp_path / "backup", site.folder / "server.sqlite")

    site = start(epsilon=EXACT)
    site.wait(0)
    assert [(epoch["number"], epoch["state"]) for epoch in site.status["epochs"]] == [(4, "open"), (1, "lost")]
    assert (rows(site), site.model.contents.epochs) == ([], 0)
    assert site.device(folder=device.folder).sync()


@pytest.mark.parametrize("epochs", [0, 3])
def test_devices_follow_a_server_whose_keys_were_restored_too(start, tmp_path, epochs):
    with LocalSite(tmp_path / "state") as site:
        shutil.copytree(site.folder, tmp_path / "backup")
        for _ in range(epochs):
            site.next_day()
        for _ in range(5):
            site.admin("POST", "rollback", json={"release": 1})
        (device := site.device()).sync()
    shutil.rmtree(site.folder)
    shutil.move(tmp_path / "backup", site.folder)

    site.clock.now += 60
    site = start(clock=site.clock)
    assert site.device(folder=device.folder).sync()
    site.wait(0)
    assert site.state.keys.epochs_with_keys() == [site.manifest.epoch.number]
    assert site.device(*SPORT, folder=device.folder).share()


def test_a_copy_of_the_state_folder_can_neither_open_nor_publish_an_epoch(start, tmp_path):
    site = start(epsilon=EXACT)
    site.store([SPORT] * 5)
    shutil.copytree(site.folder, tmp_path / "copy")
    secret = (site.state.keys.epoch_folder / "1").read_bytes()
    assert not any(secret[:16] in path.read_bytes() for path in (tmp_path / "copy").rglob("*") if path.is_file())
    copy = start("copy", epsilon=EXACT)
    copy.next_day()
    site.next_day()
    assert (copy.model.contents.epochs, rows(copy), site.model.contents.readers) == (0, [], 5)


def test_a_mounted_state_folder_is_all_that_a_new_container_needs(start, tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.ismount", lambda path: path.name == "volume")
    for container in ("old", "new"):
        (tmp_path / container).mkdir()
    with LocalSite(tmp_path / "old" / "volume", epsilon=EXACT) as site:
        site.store([SPORT] * 5)
    shutil.move(site.folder, tmp_path / "new")
    site = start("new/volume", epsilon=EXACT)
    site.next_day()
    assert site.model.contents.readers == 5


def test_a_folder_of_keys_that_has_gone_missing_loses_nothing(start, tmp_path):
    site = start(epsilon=EXACT, keys=str(tmp_path / "keys"))
    site.store([SPORT] * 5)
    shutil.move(site.state.keys.path, tmp_path / "away")
    site.state.keys.epoch_folder.mkdir(parents=True)
    assert site.post(message(SPORT)).status_code == 503
    with pytest.raises(reticent.StateError, match="signing key"):
        site.next_day()
    shutil.copytree(tmp_path / "away", site.state.keys.path, dirs_exist_ok=True)
    site.next_day()
    assert site.model.contents.readers == 5


def test_keys_and_database_must_belong_together(start, postgres):
    start(database=postgres)
    with pytest.raises(reticent.StateError, match="same folder of keys"):
        start("other", database=postgres)
    with pytest.raises(reticent.OptionError, match="belong to another"):
        start()
