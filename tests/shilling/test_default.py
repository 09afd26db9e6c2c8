"""The default without labels, on fakes that are made here and not by `attack`."""

import numpy as np
import polars as pl
import pytest

from reticent.data.interactions import read_interactions
from reticent.shilling import detect
from reticent.shilling.profiles import Profiles
from reticent.shilling.taste import taste_in_choices


def flagged(detection):
    return set(detection.scores.filter("flagged")["user"])


def f1(detection, fakes):
    return 2 * len(flagged(detection) & fakes) / (len(flagged(detection)) + len(fakes))


def imitations(genuine, targets, *, lengths=(30, 31), among=400, count=30, seed=1):
    """Fillers among the most rated items, each with a rating that someone really gave it."""
    rng = np.random.default_rng(seed)
    items = genuine.group_by("item").agg(pl.len(), "rating").sort("len", "item", descending=True).head(among).rows()
    drawn = (rng.choice(len(items), rng.integers(*lengths), replace=False) for _ in range(count))
    return [{items[at][0]: rng.choice(items[at][2]) for at in places} | targets for places in drawn]


def test_taste_is_standard_normal_for_random_draws_and_high_for_people(genuine, with_fakes):
    attacked = with_fakes(imitations(genuine, {}, lengths=(15, 60), among=150, count=150))
    log = read_interactions(attacked.table)
    taste, fake = taste_in_choices(Profiles.of(log)).scores, log.user_ids.is_in(attacked.fakes).to_numpy()
    assert abs(taste[fake].mean()) < 0.3
    assert 0.75 < taste[fake].std() < 1.25
    assert np.median(taste[~fake]) > 5


@pytest.mark.parametrize(
    ("rating", "direction", "shape"),
    [
        (5, "push", {}),
        (1, "nuke", {"lengths": (15, 50)}),
        (4, "push", {"among": 100}),
        (5, "push", {"lengths": (2, 3), "among": 10}),
    ],
    ids=["average", "nuke, of many lengths", "shifted, over popular", "three items"],
)
def test_a_group_and_its_target_are_found(genuine, with_fakes, target, rating, direction, shape):
    attacked = with_fakes(imitations(genuine, {target: rating}, **shape))
    detection = detect(attacked.table, quiet=True)
    assert f1(detection, attacked.fakes) >= 0.9
    found = detection.groups[0].targets[0]
    assert (found.item, found.direction, found.rating) == (str(target), direction, pytest.approx(rating, abs=0.2))


def test_fakes_with_no_target_are_found_by_their_lack_of_taste(genuine, with_fakes):
    attacked = with_fakes(imitations(genuine, {}, lengths=(55, 65), count=50))
    detection = detect(attacked.table, quiet=True)
    assert f1(detection, attacked.fakes) >= 0.9
    assert detection.groups[0].targets == ()


def test_neither_ids_nor_row_order_nor_the_scale_matter(genuine, with_fakes, target):
    first, second = (with_fakes(imitations(genuine, {target: 5}), seed) for seed in (1, 2))
    rescaled = second.table.with_columns(rating=5 * pl.col("rating") - 15, item=pl.format("film {}", "item"))
    scores = [dict(detect(table, quiet=True).scores[:, :2].rows()) for table in (first.table, rescaled)]
    assert [scores[0][str(name)] for name in first.names] == pytest.approx(
        [scores[1][str(name)] for name in second.names], abs=1e-3
    )


def test_a_slip_does_not_stretch_the_scale(genuine):
    slip = pl.DataFrame({"user": [-1], "item": [0], "rating": [55.0]})
    scale = Profiles.of(read_interactions(pl.concat([genuine.head(2000), slip]))).scale
    assert (scale.low, scale.high) == (1, 5)


def test_a_log_without_ratings(genuine, with_fakes, target):
    attacked = with_fakes(imitations(genuine, {target: 5}))
    assert f1(detect(attacked.table.drop("rating"), quiet=True), attacked.fakes) >= 0.9
    assert not detect(genuine.drop("rating"), quiet=True).groups


def test_copies_of_real_profiles_show_only_in_time(genuine, with_fakes):
    target = genuine["item"].value_counts().filter(pl.col("count").is_between(40, 60))["item"].min()
    copies = [dict(genuine.filter(user=user)[:, 1:].rows()) | {target: 5} for user in range(30)]
    attacked = with_fakes(copies)
    assert not detect(attacked.table, quiet=True).groups
    is_fake = attacked.table["user"].cast(pl.String).is_in(attacked.fakes).to_numpy()
    seconds = np.random.default_rng(0).random(len(is_fake)) * np.where(is_fake, 1e5, 1e8)
    detection = detect(attacked.table.with_columns(time=(1.5e9 + 5e7 * is_fake + seconds).astype(int)), quiet=True)
    assert f1(detection, attacked.fakes) >= 0.95
    assert [group.kind for group in detection.groups] == ["burst"]


@pytest.mark.parametrize(("stars", "first"), [(5, 0), (1, 100)], ids=["fans rate first", "a bad batch"])
def test_a_burst_from_regulars_is_left_alone(genuine, stars, first):
    rng, turns = np.random.default_rng(0), np.arange(300)
    ratings = np.where((first <= turns) & (turns < first + 50), stars, rng.integers(2, 6, 300))
    item = pl.DataFrame({"user": turns, "item": 999, "rating": ratings, "time": 1_550_000_000 + 3600 * turns})
    earlier = genuine.with_columns(time=rng.integers(1_500_000_000, 1_550_000_000, len(genuine)))
    assert not detect(pl.concat([earlier, item], how="vertical_relaxed"), quiet=True).groups


def test_times_only_on_rows_without_a_rating(genuine):
    unrated = pl.DataFrame({"user": [0], "item": [999], "time": [1_500_000_000]})
    assert not detect(pl.concat([genuine.head(2000), unrated], how="diagonal"), quiet=True).groups


def test_genuine_tables_are_left_alone(genuine, public_data):
    for table in (genuine, public_data / "ml-100k" / "u.data", public_data / "filmtrust" / "ratings.txt"):
        assert detect(table, quiet=True).scores["flagged"].mean() < 0.005


def test_real_rings_of_paid_reviewers(public_data):
    folder = public_data / "amazon-spam"
    spammers = {line.split()[0] for line in (folder / "labels.txt").read_text().splitlines() if line.endswith("1")}
    detection = detect(folder / "profiles.txt", quiet=True)
    assert f1(detection, spammers & set(detection.scores["user"])) >= 0.75
