"""The private methods: what one reader can move, what is spent, and that something is learned."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from rated import dense_ratings, rmse
from reticent.data.histories import Histories
from reticent.data.interactions import read_interactions
from reticent.data.ratings import rated
from reticent.models.methods import bounded
from reticent.models.training import Plan, train
from reticent.privacy.accounting import Guarantee
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Curator

PRIVATE = ["default", "means", "mcsherry", "private-als", "typical"]
TRAINING, TEST = dense_ratings(6000, 30, 0.7)
numbers = st.sampled_from([0, 1, -1, 1e-30, 3e38, np.inf, np.nan, 0.5**0.5]) | st.floats(-2, 2, width=32)


def norm(vector):
    return sum(value * value for value in vector.tolist()) ** 0.5


@given(st.lists(numbers, max_size=12), st.lists(numbers, min_size=1, max_size=5))
def test_no_numbers_take_a_statistic_past_the_bound(strengths, vector):
    one = Histories(np.array([0, len(strengths)]), np.arange(len(strengths), dtype=np.int32), np.array(strengths, "f4"))
    vectors = np.array([vector])
    for sums in (
        bounded.product_sums(one, 12, vectors),
        bounded.pair_sums(one, 12),
        bounded.item_sums(one, 12),
        bounded.vector_sums(vectors),
    ):
        assert sums.dtype == np.int64
        assert norm(sums) <= BOUND


def test_an_item_that_stands_twice_cannot_pass_the_bound():
    twice = Histories(np.array([0, 4]), np.array([0, 1, 0, 1], np.int32), np.full(4, 0.5, "f4"))
    assert max(norm(bounded.item_sums(twice, 2)), norm(bounded.pair_sums(twice, 2))) <= BOUND
    assert twice.items.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("name", ["default", "means", "private-als"])
def test_offsets_have_their_true_size_when_most_of_each_history_cannot_be_named(name):
    rare = TRAINING.select("user", item=pl.int_range(pl.len()) + 100, rating=pl.col("rating").shuffle(0))
    log = pl.concat([TRAINING, *(rare.with_columns(pl.col("item") + copy * 10**6) for copy in range(3))])
    means = TRAINING.group_by("item").agg(pl.col("rating").mean())
    predicted = reticent.build(log, model=name, epsilon=8, quiet=True).predict({}, means["item"])
    assert np.polyfit(means["rating"], predicted, 1)[0] == pytest.approx(1, abs=0.25)


def test_items_that_may_not_be_named_are_still_predicted():
    log = dense_ratings(5000, 1200, 0.06)[0]
    model, means = reticent.build(log, epsilon=1.5, quiet=True), log.group_by("item").agg(pl.col("rating").mean())
    unnamed = means.filter(~pl.col("item").cast(str).is_in(model.items))
    assert len(unnamed) > 500
    assert np.corrcoef(unnamed["rating"], model.predict({}, unnamed["item"]))[0, 1] > 0.5


def test_the_statistics_are_the_products_that_they_stand_for():
    rng = np.random.default_rng(0)
    table, vectors = rng.uniform(-0.3, 0.3, (20, 9)), rng.uniform(-0.5, 0.5, (20, 3))
    histories = Histories(np.arange(21) * 9, np.tile(np.arange(9, dtype=np.int32), 20), table.ravel().astype("f4"))
    assert bounded.product_sums(histories, 9, vectors) / BOUND == pytest.approx((table.T @ vectors).ravel(), abs=1e-4)
    assert bounded.pair_sums(histories, 9) / BOUND == pytest.approx(
        2**0.5 * (table.T @ table)[np.triu_indices(9, 1)], abs=1e-4
    )


@pytest.mark.parametrize("has_ratings", [True, False])
@pytest.mark.parametrize("name", PRIVATE)
def test_every_sum_of_a_build_is_over_readers_who_each_keep_to_the_bound(name, has_ratings, monkeypatch):
    """Each statistic that the build takes is also taken of single readers, and each release is added up."""
    if not has_ratings and name in ("means", "mcsherry"):
        name = "popularity"
    odd = pl.DataFrame({"user": [-1] * 30 + [-2], "item": [*range(30), 0], "rating": [1e9, -1e9] * 15 + [5.0]})
    log = pl.concat([odd, TRAINING.filter(pl.col("user") < 1500)], how="vertical_relaxed")
    log = read_interactions(log if has_ratings else log.drop("rating"))
    totals, spent, total, add_noise = [], [], Histories.total, Curator._add_noise

    def watched(self, statistic):
        alone = [statistic(self.between(reader, reader + 1)) for reader in range(5)]
        assert all(norm(each) <= BOUND for each in alone)
        assert statistic(self.between(0, 5)).tolist() == np.sum(alone, axis=0).tolist()
        totals.append(statistic)
        return total(self, statistic)

    def counted(self, sums, share):
        spent.append(1 / (2 * self.sigma(share) ** 2))
        return add_noise(self, sums, share)

    monkeypatch.setattr(Histories, "total", watched)
    monkeypatch.setattr(Curator, "_add_noise", counted)
    curator = Curator(Guarantee(30, 1e-6), selects_items=True)
    train(log, Plan(model=name), curator)
    assert len(totals) == len(spent) - has_ratings  # the vote on the scale is taken of the rows
    assert 0.9 * curator.cost.rho < sum(spent) <= curator.cost.rho


@pytest.mark.parametrize("name", PRIVATE)
def test_nothing_but_the_released_sums_reaches_the_model(name, monkeypatch):
    """With the noisy sums of one log played back, another log gives the same model."""
    tape, add_noise, default_rng = [], Curator._add_noise, np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed=0: default_rng(seed))

    def built(log):
        options = {"catalog": list(range(30)), "model": name, "epsilon": 8, "quiet": True}
        return reticent.models.file.encode(reticent.build(log, **options).contents)

    monkeypatch.setattr(Curator, "_add_noise", lambda *given: tape.append(add_noise(*given)) or tape[-1])
    first = built(TRAINING.filter(pl.col("user") < 2000))
    monkeypatch.setattr(Curator, "_add_noise", lambda self, _, share: self.spend(share) or tape.pop(0))
    assert built(pl.DataFrame({"user": [1, 2], "item": [9, 4], "rating": [4.0, 2.0]})) == first


def test_the_default_and_its_rivals_beat_private_item_means():
    errors = {name: rmse(reticent.build(TRAINING, model=name, quiet=True), TRAINING, TEST) for name in PRIVATE}
    assert errors["means"] < 0.95 * TEST["rating"].std()
    assert max(errors["default"], errors["mcsherry"], errors["private-als"]) < 0.85 * errors["means"]


def test_the_budget_stays_with_lists_where_ratings_say_nothing_or_are_too_few_or_unwanted():
    def learns(log, model="default"):
        predictor = reticent.build(log, model=model, quiet=True).contents.predictor
        return predictor and predictor.tables.shape[2] > 3

    few = TRAINING.filter(pl.col("user") < 1500)
    assert learns(TRAINING)
    assert learns(few, "default:ratings=30")
    assert learns(few) is learns(TRAINING.with_columns(rating=5)) is False
    assert learns(TRAINING, "default:ratings=0") is learns(TRAINING.drop("rating")) is None


def test_the_latest_rating_stands_whatever_the_order_of_the_rows():
    rows = pl.DataFrame(
        {
            "user": 1,
            "item": [1, 1, 1, 2, 2, 3],
            "rating": [1, 5, None, 2, 3, None],
            "time": [1_700_000_000 + day for day in (0, 1, 2, 0, 0, 0)],
        }
    )
    for table in (rows, rows.reverse()):
        log = read_interactions(table)
        ratings = rated(log)
        assert dict(zip(log.item_ids[ratings.items], ratings.strengths, strict=True)) == {"1": 5, "2": 2.5}


def test_a_part_set_aside_has_its_share_of_the_budget_and_the_one_selection():
    whole = Curator(Guarantee(1, 1e-6), selects_items=True)
    part, other = whole.set_aside(25, selects_items=True), whole.set_aside(75, selects_items=True)
    assert part.sigma(100) == pytest.approx(2 * whole.sigma(100))
    assert (part.selects_items, other.selects_items, whole.remaining) == (True, False, 0)
    with pytest.raises(RuntimeError):
        whole.set_aside(1)
