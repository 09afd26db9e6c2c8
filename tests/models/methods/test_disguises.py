"""Perturbation, microaggregation and obfuscation, and the measures of what they hide."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import sparse, stats

import reticent
from rated import dense_ratings, rmse, with_ratings
from reticent.data.interactions import read_interactions
from reticent.evaluation.disclosure import uncertainty
from reticent.models.kinds import choice_of
from reticent.models.methods.microaggregation import mdav
from reticent.models.methods.obfuscated import obfuscated
from reticent.privacy.obfuscation import substitutes

TRAINING, TEST = dense_ratings(1500, 30, 0.7)
STARS = with_ratings(TRAINING.filter(pl.col("user") < 500))


def exact(model):
    return reticent.build(TRAINING, model=model, no_privacy=True, quiet=True)


def test_mdav_on_the_textbook_example():
    points = np.array([10.0, 1, 12, 3, 2, 11])
    groups = mdav(sparse.csr_array(points[:, None]), 3)
    centroids = (np.bincount(groups, points) / 3)[groups]
    assert centroids.tolist() == [11, 2, 11, 2, 2, 11]
    assert ((points - centroids) ** 2).sum() == 4


@pytest.mark.parametrize("size", [4, 7, 8, 11, 12, 103])
def test_mdav_makes_the_groups_of_a_plain_version(size):
    points, k = np.random.default_rng(size).normal(size=(size, 3)), 4
    left, expected = list(range(size)), set()

    def take(around):
        farthest = max(left, key=lambda row: math.dist(points[row], around))
        expected.add(group := frozenset(sorted(left, key=lambda row: math.dist(points[row], points[farthest]))[:k]))
        left[:] = set(left) - group
        return points[farthest]

    while len(left) >= 3 * k:
        take(take(points[left].mean(axis=0)))
    if len(left) >= 2 * k:
        take(points[left].mean(axis=0))
    groups = mdav(sparse.csr_array(points), k)
    assert {frozenset(np.flatnonzero(groups == group).tolist()) for group in groups} == expected | {frozenset(left)}


def test_more_disguise_costs_more_accuracy():
    for milder, stronger in [
        ("microaggregation:k=5", "microaggregation:k=700"),
        ("polat-du:noise=0.3", "polat-du:noise=30"),
        ("polat-du-svd:rank=3,shape=uniform", "polat-du-svd:rank=3,noise=30"),
    ]:
        assert rmse(exact(milder), TRAINING, TEST) < 0.9 * rmse(exact(stronger), TRAINING, TEST)


def test_polat_and_dus_tables_are_the_sums_over_each_items_raters():
    table = TRAINING.pivot("item", index="user", values="rating").drop("user")
    model = exact("polat-du:noise=0")
    ratings = table.select(np.array(model.items)[model.contents.predictor.items]).to_numpy()
    z = np.nan_to_num(stats.zscore(ratings, axis=1, nan_policy="omit"))
    assert model.contents.predictor.products == pytest.approx(z.T @ z * (1 - np.eye(30)), abs=0.01)
    assert model.contents.predictor.sums == pytest.approx(z.T @ ~np.isnan(ratings), abs=0.01)


def test_conditional_entropy_has_its_published_values():
    channel = 0.5 * np.eye(5) + 0.5 * np.array(substitutes("uniform", range(1, 6), [1] * 5))
    assert uncertainty(channel / 5) == pytest.approx((1.771, 0.317), abs=5e-4)
    # Agrawal and Aggarwal's example: uniform on [0, 1] and [4, 5], plus noise that is uniform on [−1, 1].
    step = 0.004
    x, z = np.append(*(np.arange(low + step / 2, low + 1, step) for low in (0, 4))), np.arange(-1, 6, step)
    bits, loss = uncertainty((np.abs(x[:, None] - z) < 1).astype(float))
    assert (2**bits * step, loss) == pytest.approx((0.779, 0.611), abs=0.002)


@pytest.mark.parametrize(
    ("policy", "expected"), [("positive", {5}), ("negative", {1}), ("neutral", {3}), ("uniform", {1, 2, 3, 4, 5})]
)
@pytest.mark.parametrize("only", ["extreme", "moderate"])
def test_obfuscation_replaces_the_chosen_ratings_by_the_policys(policy, expected, only):
    log = read_interactions(STARS)
    sent = obfuscated(log, choice_of(f"mf:obfuscate={policy},rate=1,only={only}").settings, None).ratings
    chosen = np.isin(log.ratings, [1, 5]) == (only == "extreme")
    assert set(sent[chosen].tolist()) == expected
    assert (sent == log.ratings)[~chosen].all()


def test_the_sweep_shows_accuracy_falling_as_privacy_rises(tmp_path):
    evaluation = reticent.evaluate(STARS, obfuscate=["uniform", "neutral"], rates=[0.3, 1], split="rows", quiet=True)
    plain, some, every, *_ = rows = evaluation.to_dict()["results"]
    assert [(row["obfuscation"], row["rate"]) for row in rows] == [
        (None, None),
        ("uniform", 0.3),
        ("uniform", 1),
        ("neutral", 0.3),
        ("neutral", 1),
    ]
    assert plain["mae"] < some["mae"] < every["mae"]
    assert plain["mae_moderate"] < plain["mae"] < plain["mae_extreme"]
    prior = STARS["rating"].value_counts().sort("rating")["count"].to_numpy()
    assert plain["entropy"] == pytest.approx(0, abs=1e-6)
    assert some["entropy"] == pytest.approx(uncertainty(prior[:, None] * (0.7 * np.eye(5) + 0.06))[0], abs=0.08)
    assert every["entropy"] == pytest.approx(stats.entropy(prior, base=2), abs=0.03)
    assert plain["anonymity_set"] < 2 < every["anonymity_set"]
    evaluation.save_report(tmp_path / "sweep.html")
    assert "The share of ratings replaced" in (tmp_path / "sweep.html").read_text()


def test_nobody_in_a_microaggregated_table_stands_out_from_their_group():
    (result,) = reticent.evaluate(STARS, models="microaggregation:k=25", quiet=True).results
    assert result.metrics["anonymity_set"].low >= 25
