import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

import reticent
from harness import DAY, SPORT, TRAVEL, Clock
from reticent.device.interest import chan_rating


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def device(tmp_path, clock):
    return reticent.Device(tmp_path / "device", clock=clock)


def on_disk(device):
    return b"".join(path.read_bytes() for path in device.folder.rglob("*"))


def test_the_formula_gives_the_worked_example():
    rating = chan_rating(favourite=True, recency=0.8, frequency=0.5, duration=0.5, links=0.25)
    assert rating == pytest.approx(3.367, abs=5e-4)


def test_events_give_the_terms_of_the_worked_example(device, clock):
    clock.now -= 10 * DAY
    device.record("other", seconds=4000, size=200)  # counts as ten minutes
    device.record("other", seconds=1)
    clock.now += 8 * DAY
    device.record("page", seconds=150, size=100, links=8, links_followed=2)
    device.favourite("page")
    clock.now += 2 * DAY
    assert device.ratings()["page"].rating == pytest.approx(3.367, abs=5e-4)
    assert device.ratings()["other"].rating == pytest.approx(1 + 4 * 2 / 6)


def test_the_reader_s_latest_word_overrules_the_formula(device):
    device.record(7, seconds=500)
    device.rate("7", 2)
    assert device.ratings() == {"7": (2, "rated")}
    device.dislike(7)
    device.record(7, seconds=500)
    assert device.ratings() == {"7": (1, "disliked")}
    device.favourite(7)
    assert device.ratings()["7"].rating > 4
    device.favourite(7, False)
    device.rate(7, None)
    assert [event.kind for event in device.events()] == ["visit", "visit"]


def test_it_ranks_offline_as_the_model_does(tmp_path, model):
    device = reticent.Device(tmp_path, model=model)
    assert device.recommend() == model.recommend()
    first, second = model.items[40], model.items[0]
    device.rate(first, 5)
    device.rate(second, 4)
    assert device.recommend(n=30) == model.recommend({first: 5, second: 4}, n=30) != model.recommend(n=30)
    device.dislike(second)
    assert {each.item for each in device.recommend(n=360)} == set(model.items) - {first, second}


def test_an_address_is_one_item_whatever_its_query(device):
    device.record("/story?from=mail")
    device.record("/story#comments")
    assert list(device.ratings()) == ["/story"]
    device.forget("/story")
    assert not device.events()


def test_expired_events_leave_the_disk_in_every_profile(device, clock):
    reticent.Device(device.folder, profile="guest", clock=clock).record("old-guest-story")
    device.record("old-story")
    clock.now += 29 * DAY
    device.record("new-story")
    assert b"old-story" in on_disk(device)
    clock.now += 2 * DAY
    assert list(device.ratings()) == ["new-story"]
    assert b"old-" not in on_disk(device)


def test_how_long_events_are_kept_is_remembered(device, clock):
    device.set_policy(keep_days=90)
    device.record("story")
    clock.now += 60 * DAY
    assert "story" in reticent.Device(device.folder, clock=clock).ratings()


def test_nothing_new_enters_while_paused_even_after_an_erasure(device):
    device.record("known")
    device.pause()
    device.record("visited")
    device.rate("rated", 5)
    device.rate("known", 1)
    assert device.ratings() == {"known": (1, "rated")}
    device.erase()
    device.record("visited")
    assert not device.events()
    device.pause(False)
    device.record("visited")
    assert len(device.events()) == 1


def test_erasing_leaves_only_dates_and_spend(site):
    device = site.device(*SPORT, profile="shared-tablet")
    device.withhold([TRAVEL[1]], categories=["rare-illness"])
    sent = device.share()
    device.record(TRAVEL[0])
    device.preview()
    device.record("/private/page?token=1")
    traces = [b"-story-", b"rare-illness", b"/private", b"shared-tablet", sent["id"].encode()]
    assert all(trace in on_disk(device) for trace in traces)
    budget = device.budget

    device.erase()
    assert not any(trace in on_disk(device) for trace in traces)
    assert (device.budget, device.consents, device.events()) == (budget, False, [])
    with closing(sqlite3.connect(device.folder / "device.sqlite")) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        assert {name for name in tables if db.execute(f"SELECT * FROM {name}").fetchall()} == {"charges", "publication"}
        ((_, day, opened, *spend),) = db.execute("SELECT * FROM charges")
    assert datetime.fromisoformat(day).date() == datetime.fromisoformat(opened).date()
    assert all(isinstance(figure, float) for figure in spend)


def test_a_forgotten_or_expired_item_leaves_no_trace_in_what_was_to_be_sent(site):
    device = site.device(*SPORT[:3])
    device.share()
    device.record(TRAVEL[0])
    device.preview()
    for item in (SPORT[0], TRAVEL[0]):
        device.forget(item)
        assert item.encode() not in on_disk(device)
    site.clock.now += 31 * DAY
    assert not device.events()
    assert b"-story-" not in on_disk(device)


def test_profiles_are_separate(device):
    guest = reticent.Device(device.folder, profile="guest")
    guest.record("theirs")
    guest.consent(True)
    device.record("mine")
    assert (list(device.ratings()), device.consents, device.profiles()) == (["mine"], False, ["default", "guest"])
    device.erase()
    assert (list(guest.ratings()), guest.consents) == (["theirs"], True)


def test_an_export_moves_all_but_consent_to_another_device(site, tmp_path):
    old, new = site.device(*SPORT), site.device(agrees=False)
    old.withhold(categories="travel")
    old.rate(SPORT[0], 5)
    old.share()
    old.export(path := tmp_path / "mine.json")
    assert json.loads(path.read_text())["open_contribution"] == old.shared()["ratings"]

    assert (new.import_profile(path), new.import_profile(path)) == (11, 0)
    assert (new.events(), new.policy, new.budget, new.consents) == (old.events(), old.policy, old.budget, False)
    assert new.preview() is None


def test_an_import_can_tighten_the_policy_and_never_loosen_it(site, tmp_path):
    strict, lax, fresh = site.device(SPORT[0]), site.device(TRAVEL[0]), site.device()
    strict.set_policy(
        decoys=3, keep=0.6, cap=1, keep_days=2, max_delta=1e-6, noise=1, substitute="neutral", min_reads=9
    )
    lax.set_policy(max_epsilon=1e9, cap=99, keep_days=90, substitute="positive", rate=0, withheld_topics=[])
    policy = strict.policy
    strict.export(tmp_path / "strict.json")
    lax.export(tmp_path / "lax.json")

    strict.import_profile(tmp_path / "lax.json")
    lax.import_profile(tmp_path / "strict.json")
    fresh.import_profile(tmp_path / "lax.json")
    assert strict.policy == policy
    assert lax.policy == policy.changed(keep_days=90)
    assert fresh.policy == site.device().policy.changed(keep_days=90)


def test_merged_ledgers_cost_what_one_device_would_have_paid(site, tmp_path):
    phone, tablet, alone = site.device(SPORT[0]), site.device(SPORT[1]), site.device(SPORT[2])
    for device in (phone, tablet, alone, site.device(SPORT[3], folder=alone.folder, profile="other")):
        device.share()
    for source, target in [(phone, tablet), (tablet, phone)] * 2:
        source.export(tmp_path / "mine.json")
        target.import_profile(tmp_path / "mine.json")
        assert target.budget == alone.budget
    assert (phone.budget.contributions, phone.budget.epsilon) == (2, pytest.approx(2.1, abs=0.1))


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-9],
        lambda text: text.replace('"visit"', '"rating"'),
        lambda text: text.replace('"seconds": 4.0', '"seconds": -4'),
        lambda text: text.replace('"keep_days": 30.0', '"keep_days": 0'),
        lambda text: "item,seconds\nstory,4",
    ],
)
def test_a_damaged_export_changes_nothing(device, tmp_path, damage):
    device.record("story", seconds=4)
    device.export(path := tmp_path / "mine.json")
    path.write_text(damage(path.read_text()))
    device.erase()
    with pytest.raises(reticent.DataError, match="not a profile"):
        device.import_profile(path)
    assert not device.events()


def test_an_access_log_gives_visits_and_reading_times(device, clock, tmp_path):
    clock.now = datetime(2026, 3, 2, tzinfo=UTC).timestamp()
    requests = [
        ("::1", "01/Jan/2026:10:00:00", "/expired"),
        ("::1", "01/Mar/2026:10:00:00", "/first?from=mail"),
        ("::1", "01/Mar/2026:10:00:01", "/style.css"),
        ("192.0.2.7", "01/Mar/2026:10:00:30", "/theirs"),
        ("::1", "01/Mar/2026:10:01:30", "/second"),
    ]
    log = tmp_path / "access.log"
    log.write_text("".join(f'{who} - - [{at} +0000] "GET {page} HTTP/1.1" 200 512\n' for who, at, page in requests))
    with pytest.raises(reticent.DataError, match="2 visitors"):
        device.import_log(log)
    assert (device.import_log(log, visitor="::1"), device.import_log(log, visitor="::1")) == (2, 0)
    assert [(event.item, event.seconds) for event in device.events()] == [("/first?from=mail", 90), ("/second", None)]
    assert list(device.ratings()) == ["/first", "/second"]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda device: device.record(""),
        lambda device: device.record("secret\ud800"),
        lambda device: device.record("secret" * 1000),
        lambda device: device.record("secret", seconds=float("nan")),
        lambda device: device.record("secret", seconds="40"),
        lambda device: device.record("secret", links=1, links_followed=2),
        lambda device: device.record("secret", at=1.8e12),
        lambda device: device.rate("secret", 10),
        lambda device: device.consent("false"),
        lambda device: device.set_policy(substitute="secret"),
        lambda device: device.set_policy(decoy=3),
        lambda device: device.sync(),
        lambda device: reticent.Device(device.folder, "http://example.org"),
        lambda device: reticent.Device(device.folder, "file:///secret"),
    ],
)
def test_a_mistake_is_named_without_the_item(device, mistake):
    with pytest.raises(reticent.OptionError) as raised:
        mistake(device)
    assert "secret" not in str(raised.value)
    assert not device.events()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda device: device.record("a", at=date(2026, 1, 1)), "datetime or Unix seconds"),
        (lambda device: device.record("a", at="2026-01-01"), "datetime or Unix seconds"),
        (lambda device: device.record("a", at=datetime.min), "from 1970"),
        (lambda device: device.set_policy(decoys=0.4), "whole number"),
        (lambda device: device.set_policy(withheld_topics="Sport"), "among politics"),
        (lambda device: device.withhold(categories=""), "A category"),
        (lambda device: device.export(None), "must be a path"),
        (lambda device: device.import_profile(None), "must be a path"),
        (lambda _: reticent.Device(None), "folder must be a path"),
        (lambda device: reticent.Device(device.folder, profile=""), "profile's name"),
        (lambda device: reticent.Device(device.folder, opt_out=""), "opt_out"),
    ],
)
def test_a_mistake_s_message_names_its_cause(device, mistake, cause):
    with pytest.raises(reticent.OptionError, match=cause):
        mistake(device)


def test_nothing_is_imported_while_paused(device, clock, tmp_path):
    other = reticent.Device(tmp_path / "other", clock=clock)
    other.record("story")
    other.set_policy(cap=1)
    other.export(tmp_path / "mine.json")
    at = f"{datetime.fromtimestamp(clock.now - 60, UTC):%d/%b/%Y:%H:%M:%S}"
    (tmp_path / "access.log").write_text(f'::1 - - [{at} +0000] "GET /story HTTP/1.1" 200 512\n')
    device.pause()
    for take, name in ((device.import_profile, "mine.json"), (device.import_log, "access.log")):
        with pytest.raises(reticent.OptionError, match="paused"):
            take(tmp_path / name)
    assert (device.events(), device.policy.cap) == ([], 4)


def test_no_repr_shows_the_history(site):
    device = site.device(*SPORT)
    device.withhold(TRAVEL[0], categories="travel-story")
    shown = [device, device.events(), device.ratings(), device.policy, device.budget, device.preview()]
    assert "-story" not in repr(shown)


def test_threads_lose_no_event(device):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(device.record, range(100)))
    assert len(device.events()) == 100


def test_a_folder_from_a_newer_release_is_left_alone(device):
    with closing(sqlite3.connect(device.folder / "device.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(reticent.StateError, match="newer"):
        device.erase()
