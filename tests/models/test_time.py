"""Recency, trending and co-visitation in a build."""

import time
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from reticent.data.histories import Histories
from reticent.data.interactions import read_interactions
from reticent.data.likes import collect
from reticent.data.sequences import last_reads, with_order
from reticent.models import clock
from reticent.models.counts import item_counts
from reticent.models.follows import follow_sums, follow_weights, onward
from reticent.privacy.bounds import BOUND

HOUR, DAY = 3600, 86_400
THEN = 1_700_000_000 // DAY * DAY


def build(*log, **options):
    return reticent.build(*log, quiet=True, **options)


def items(recommendations):
    return [entry.item for entry in recommendations]


def log_of(rows):
    return pl.DataFrame(rows, ["user", "item", "time"], orient="row")


def daily(days, newest=THEN):
    """Ten stories a day. Story 0 is the newest."""
    numbers = range(days * 10)
    return pl.DataFrame({"item": numbers, "published": [newest - number * DAY // 10 for number in numbers]})


def test_with_no_readers_the_newest_story_comes_first():
    listed = build(catalog=daily(5).sample(fraction=1, shuffle=True, seed=0)).recommend(n=3)
    assert [(entry.item, entry.reason) for entry in listed] == [("0", "new"), ("1", "new"), ("2", "new")]


def test_of_two_like_stories_the_newer_wins_and_one_still_to_come_is_left_out():
    catalog = daily(8).with_columns(title=pl.format("topic{} news", pl.col("item") % 7))
    slip = pl.DataFrame({"item": [99], "published": [int(time.time()) + 900 * DAY], "title": ["other"]})
    for listed in (catalog, pl.concat([catalog, slip])):
        model = build(catalog=listed)
        assert (items(model.recommend(["73", "66", "59"], 2)), "99" in model) == (["3", "10"], False)


@pytest.mark.parametrize("dates", ["yearly", "daily", "imported"])
def test_an_archive_is_not_taken_for_news_without_readers_to_say_so(dates):
    ages = {
        "yearly": np.arange(600) // 30 * 365,
        "daily": np.arange(600),
        "imported": np.maximum(np.arange(600) - 30, 0) * 7,
    }
    titles = [f"topic{number // 30} post" for number in range(600)]
    model = build(
        catalog=pl.DataFrame({"item": range(600), "title": titles, "published": THEN - ages[dates] * DAY}).reverse()
    )
    assert all(int(item) >= 570 for item in items(model.recommend(range(590, 595))))
    assert int(model.recommend(n=1)[0].item) < 31


def test_one_readers_date_never_settles_how_the_others_are_read():
    for date in ("03/04/2026", "31/01/2026", "01/31/2026"):
        rows = [(user, "a", "03/04/2026") for user in range(900)] + [
            (user, "b", "2026-03-20") for user in range(900, 1200)
        ]
        assert build(log_of([*rows, (-1, "a", date)]), model="trending", catalog=["a", "b"]).items == ("b", "a")


def test_a_months_old_hit_gives_way_where_stories_are_read_young():
    catalog, rng = daily(60), np.random.default_rng(0)
    read = np.concatenate([rng.integers(0, 600, 20_000), np.full(3000, 500)])
    times = catalog["published"].to_numpy()[read] + rng.exponential(20 * HOUR, len(read)).astype(int)
    log = pl.DataFrame({"user": np.arange(len(read)), "item": read, "time": times}).filter(pl.col("time") <= THEN)
    model = build(log, catalog=catalog)
    assert 12 * HOUR <= model.contents.half_life <= 2 * DAY
    assert max(map(int, items(model.recommend(n=5)))) < 30


def test_a_default_build_on_news_learns_what_is_read_next():
    steps = [(user, (user + step) % 10, THEN + 60 * step) for user in range(8000) for step in (0, 1)]
    model = build(log_of(steps), catalog=daily(3))
    assert [model.recommend([item], 1)[0].item for item in range(5)] == list("12345")


def test_an_evergreen_post_stays_on_top_however_often_the_site_publishes():
    catalog = daily(200)
    log = pl.DataFrame({"user": range(3000), "item": [1900, 1500, 1900] * 1000, "time": THEN})
    for known in (log, log.drop("time")):
        model = build(known, catalog=catalog)
        assert (model.contents.half_life, items(model.recommend(n=2))) == (None, ["1900", "1500"])


def test_a_story_one_minute_old_does_as_the_others_did_at_its_age():
    catalog = daily(3)
    log = pl.DataFrame({"user": range(3000), "item": list(range(30)) * 100})
    log = log.join(catalog, on="item").select("user", "item", time=pl.col("published") + 60)
    story = pl.DataFrame({"item": [99], "published": [THEN + 60]})
    model = build(log, catalog=catalog).with_catalog(pl.concat([catalog, story]))
    assert "99" in items(model.recommend(n=10))


@pytest.mark.parametrize("options", [{"no_privacy": True}, {"catalog": ["old", "new", "stray"]}, {}])
def test_trending_halves_with_each_day_before_the_last_busy_one(options):
    rows = [("old", THEN - 2 * DAY)] * 6000 + [("new", THEN + HOUR)] * 3000 + [("stray", THEN + 90 * DAY)]
    contents = build(log_of([(user, *row) for user, row in enumerate(rows)]), model="trending", **options).contents
    assert contents.items[:2] == ["new", "old"]
    assert contents.popularity[1] / contents.popularity[0] == pytest.approx(6000 / 4 / 3000, abs=0.02)


@pytest.mark.parametrize("options", [{"no_privacy": True}, {}])
def test_covisitation_knows_which_way_readers_go(options):
    """Everyone reads two neighbours on a ring, and an hour later the item opposite."""
    steps = [(0, 0), (1, 60), (5, HOUR)]
    log = log_of([(user, (user + step) % 10, THEN + wait) for user in range(8000) for step, wait in steps])
    model = build(log, model="covisitation", **options)
    assert [model.recommend([item], 1)[0].item for item in range(10)] == [str((item + 1) % 10) for item in range(10)]
    assert items(model.recommend([2, 7], 1)) == ["8"] == items(model.recommend([7, 2], 1, latest=[7]))
    asking = log_of([("u", 7, THEN + 9), ("u", 2, THEN)])
    assert model.recommend_all(asking, 1, quiet=True).select("item", "reason").rows() == [("8", "because you read 7")]


reads = st.lists(st.tuples(st.integers(0, 7), st.sampled_from([0, 60, 1800, 1801, 3 * DAY])), min_size=1, max_size=20)


def interactions(readers):
    rows = [
        (user, item, THEN + at)
        for user, own in readers.items()
        for (item, _), at in zip(own, np.cumsum([gap for _, gap in own]).tolist(), strict=True)
    ]
    log = read_interactions(log_of(rows), need_time=True)
    return replace(log, items=log.item_ids.cast(pl.Int32).to_numpy()[log.items])


@given(st.lists(reads, min_size=1, max_size=4))
def test_order_is_that_of_a_plain_loop(readers):
    log = interactions(dict(enumerate(readers)))
    ordered, latest = with_order(log, collect(log))[0], last_reads(log, collect(log), 3)
    for user, own in enumerate(readers):
        after, sitting = {}, []
        for item, gap in own:
            sitting = sitting if gap <= 1800 else []
            after.setdefault(item, sitting[-1] if sitting else -1)
            sitting.append(item)
        one = ordered.between(user, user + 1)
        assert dict(zip(one.items.tolist(), one.after.tolist(), strict=True)) == after
        assert latest[user].tolist() == [*dict.fromkeys(reversed(sitting)), -1, -1][:3]


@given(st.lists(reads, min_size=1, max_size=4), reads, st.lists(st.floats(1, 1e9), min_size=8, max_size=8))
def test_neighbouring_logs_differ_by_at_most_the_bound(others, reader, counts):
    def sums(readers):
        log = interactions(readers)
        liked, rows = with_order(log, collect(log))
        fading = replace(liked, strengths=np.float32(4) / (1 + liked.items))
        weights = follow_weights(np.array(counts))
        return [
            follow_sums(liked, weights),
            follow_sums(fading, weights, fades=True),
            item_counts(fading, 8, fades=True),
            clock.day_votes(liked, log.times[rows] // (DAY * 1000), 30_000),
            clock.age_votes(log, np.array([np.nan, *(THEN - HOUR * 3.0 ** np.arange(7))])),
        ]

    others = dict(enumerate(others))
    for without, added, alone in zip(sums(others), sums({"new": reader} | others), sums({"new": reader}), strict=True):
        assert sum(value * value for value in alone[alone != 0].tolist()) <= BOUND**2
        assert np.array_equal(added - without, alone)


def test_ways_in_are_counted_for_a_few_readers_and_lone_reads_for_all():
    pairs = Histories(np.arange(0, 20_001, 2), np.tile(np.int32([0, 1]), 10_000), np.ones(20_000, np.float32))
    assert np.bincount(onward(replace(pairs, after=pairs.items - 1)).items) == pytest.approx([1500, 10_000], abs=200)
    assert np.bincount(onward(replace(pairs, after=pairs.items * 0 - 1)).items).tolist() == [10_000, 10_000]
