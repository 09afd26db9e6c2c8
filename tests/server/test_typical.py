import numpy as np
import polars as pl
import pytest

import reticent
from harness import IDS, SPORT, TRAVEL, LocalSite
from reticent.aggregation.release import Release
from reticent.privacy.accounting import NO_READERS
from reticent.server.inbox import Upload
from reticent.wire.contribution import Message

BLANK = Release.first(NO_READERS, "typical").model


def opinions(readers, seed):
    """Half love sport and are cool about travel, and the others the reverse. All read both."""
    rng = np.random.default_rng(seed)
    for reader in range(readers):
        yield {
            item: 5 if (item in SPORT) == reader % 2 else 2
            for item in rng.choice(SPORT + TRAVEL, 12, replace=False).tolist()
        }


def close_epoch(site, readers):
    epoch = site.manifest.epoch.number
    site.state.inbox.store([Upload(epoch, Message(f"{number:032x}", 1, stars)) for number, stars in enumerate(readers)])
    site.next_day()


def gap(model):
    sport, travel = model.predict(dict.fromkeys(SPORT[:5], 5) | dict.fromkeys(TRAVEL[:5], 2), [SPORT[-1], TRAVEL[-1]])
    return sport - travel


def test_each_epoch_is_a_round_and_a_device_finds_its_own_profile(start):
    site = start(built=BLANK, epsilon=20)
    for seed in range(8):  # a random start may take several rounds to turn
        close_epoch(site, opinions(600, seed))
    assert (site.model.contents.name, site.model.contents.epochs, site.model.epsilon) == ("typical", 8, 20)
    assert gap(site.model) > 1.5
    device = site.device(*SPORT[:5], agrees=False)
    device.sync()
    assert len(device.recommend(5)) == 5
    assert all(1 <= stars <= 5 for stars in device.predict([SPORT[-1], "unknown"]))


def test_readers_are_grouped_by_what_they_read_too(start):
    site, rng = start(built=BLANK, epsilon=20), np.random.default_rng(0)
    for _ in range(6):
        reads = (rng.choice((SPORT, TRAVEL)[reader % 2], 5, replace=False).tolist() for reader in range(600))
        close_epoch(site, [{item: int(rng.integers(3, 6)) for item in items} for items in reads])
    for section in (SPORT, TRAVEL):
        assert {entry.item for entry in site.model.recommend(section[:4], 5)} <= set(section)


def test_a_running_site_keeps_its_list_when_the_kind_of_model_changes(tmp_path):
    with LocalSite(tmp_path, epsilon=20) as site:
        close_epoch(site, opinions(600, 0))
        listed, clock = site.model.recommend([], 5), site.clock
    for name in ("typical", "default"):
        with LocalSite(tmp_path, epsilon=20, clock=clock, built=Release.first(NO_READERS, name).model) as site:
            assert site.model.contents.name == name
            assert {entry.item for entry in site.model.recommend([], 20)} >= {entry.item for entry in listed}


def test_a_server_goes_on_from_built_centres(start):
    rows = [(user, item, stars) for user, own in enumerate(opinions(600, 9)) for item, stars in own.items()]
    log = pl.DataFrame(rows, ["user", "item", "rating"], orient="row")
    built = reticent.build(log, catalog=IDS, model="typical", epsilon=20, quiet=True)
    site = start(built=built.contents, epsilon=20)
    close_epoch(site, opinions(600, 0))
    assert gap(site.model) > gap(built) / 2 - 0.1  # a server takes stars to vary less than these do
    assert not np.array_equal(site.model.contents.predictor.centres, built.contents.predictor.centres)


def test_the_split_channel_refuses_typical_profiles(start, second):
    with pytest.raises(reticent.OptionError, match="split channel"):
        start(built=BLANK, **second.options)


def test_the_command_takes_the_name_for_a_file(serve):
    assert serve("--model", "typical", "--sensitive", "none").model.contents.name == "typical"
