import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import reticent
from harness import IDS, POLITICS
from reticent.data.interactions import read_interactions
from reticent.evaluation.sharers import Devices
from reticent.evaluation.timeline import Timeline

HOUR, DAY = 3600, 86_400
THEN = 1_700_000_000 // DAY * DAY


def hours(*stories, readers=2000):
    """In each hour, new readers open the front page and go on to that hour's stories, in turn."""
    rows = [
        row
        for hour, own in enumerate(stories)
        for user in range(hour * readers, (hour + 1) * readers)
        for row in ((user, "front", THEN + hour * HOUR), (user, own[user % len(own)], THEN + hour * HOUR + 60))
    ]
    return pl.DataFrame(rows, ["user", "item", "time"], orient="row")


def figures(log, metric="hit_rate", **options):
    results = reticent.evaluate(log, quiet=True, **{"replay": "1h"} | options).results
    return [result.metrics[metric].value for result in results]


def test_what_is_first_read_in_a_period_is_never_foreseen_in_it():
    assert figures(hours("a", "b", "c", "d")) == [0, 0, 0, 0]


def test_the_figures_are_those_worked_out_by_hand():
    log, options = hours("aaab", "abbb", "bccc"), {"models": "trending", "epsilons": None}
    assert figures(log, n=1, periods=(1, 1), **options) == [1 / 4]
    assert figures(log, "mrr", periods=(1, 1), **options) == [1 / 4 + 3 / 4 / 2]
    assert figures(log, **options) == [(1 + 1 / 4) / 2] == figures(pl.concat([log, log]), **options)


def test_an_item_is_listed_only_between_its_publication_and_its_expiry():
    times = {"published": [THEN, THEN, THEN + HOUR + 30], "expires": [None, THEN + 2 * HOUR, None]}
    catalog = pl.DataFrame({"item": ["front", "a", "b"], **times})
    for period, expected in ((1, 1 / 4), (2, 3 / 4)):
        assert (
            figures(hours("a", "abbb", "abbb"), catalog=catalog, epsilons=1, periods=(period, period)) == [expected] * 2
        )


def test_the_simulated_devices_share_what_real_ones_do(start):
    site, rng = start(epsilon=1, sensitive="politics=Elections"), np.random.default_rng(0)
    ids = [item for item in IDS if item not in POLITICS]
    times = site.clock.now + np.cumsum(rng.choice([60, 5 * HOUR], len(ids)))
    log = read_interactions(pl.DataFrame({"user": 1, "item": ids, "time": times}), need_time=True)
    timeline = Timeline.of(log, None, np.arange(len(ids), dtype=np.int32))
    simulated, device, shares = Devices(timeline, 1, site.manifest.epoch.cost, rng), site.device(), 0
    for read, (item, at) in enumerate(zip(ids, times, strict=True)):
        site.wait(at - site.clock.now)
        device.sync()
        device.record(item)
        theirs, ours = (
            device.share_when_ready(),
            simulated.contributions(np.array([read]), site.manifest.epoch.number, is_news=False),
        )
        assert set(theirs["ratings"] if theirs else ()) == {ids[number] for number in ours.items}
        shares += bool(theirs)
    assert shares >= 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"replay": "soon"}, "length of time"),
        ({"replay": "1d"}, "Too few reads"),
        ({"split": "time"}, "--split cannot"),
        ({"periods": (3, 1)}, "--periods takes"),
        ({"sharers": 0}, "--sharers must"),
        ({"models": "plsi"}, "not plsi"),
        ({"replay": None, "sharers": 5}, "only with --replay"),
    ],
)
def test_a_replay_that_cannot_be_run_says_why(options, cause):
    with pytest.raises(reticent.ReticentError, match=cause):
        figures(hours("a", "a", readers=5), **options)


def test_the_command_gives_json_and_a_report(tmp_path):
    hours("ab", "ab").write_csv(tmp_path / "log.csv")
    command = [
        sys.executable,
        "-m",
        "reticent",
        "evaluate",
        "log.csv",
        "--replay",
        "1h",
        "--json",
        "--report",
        "r.html",
    ]
    rows = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)["results"]
    expected = [(model, epsilon, 1) for model in ("default", "trending") for epsilon in (1, None)]
    assert [(row["model"], row["epsilon"], row["hit_rate"]) for row in rows] == expected
    assert "MRR" in (tmp_path / "r.html").read_text("utf-8")


def test_follows_beat_trending_on_real_news(public_data):
    log = pl.read_parquet(public_data / "globo" / "clicks.parquet")
    ours, trending = figures(log, epsilons=1, delta=1e-5, periods=(30, 70))
    assert ours > trending + 0.015
