"""What fake accounts can move, with each defence and without it."""

import numpy as np
import pytest

import reticent
from rated import dense_ratings
from reticent.data.histories import Histories
from reticent.models import reach
from reticent.models.counts import item_counts
from reticent.models.methods.limiter import limited
from reticent.models.pairs import PairFrame, pair_sums, split
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Noisy
from reticent.shilling import attack

RATINGS = dense_ratings(300, 60, 0.4)[0]


def exact(log, model):
    return reticent.build(log, model=model, no_privacy=True, quiet=True)


def test_a_short_or_lopsided_history_weighs_little_more_than_a_usual_one():
    frame = PairFrame.from_counts(np.full(400, 100.0))
    capped = PairFrame(frame.weights, frame.direction, usual_length=100)

    def cells(strengths, frame):
        one = Histories(
            np.array([0, len(strengths)]), np.arange(len(strengths), dtype=np.int32), np.array(strengths, "f4")
        )
        parts = split(Noisy(pair_sums(one, frame) / BOUND, 0), frame, np.arange(400))
        return (parts.centred + parts.popular)[0]

    assert cells([1, 1], frame).max() > 0.9
    assert cells([1, 1], capped).max() < 0.125
    assert np.linalg.norm(cells([12] + [1] * 29, capped)) < 0.61 < np.linalg.norm(cells([12] + [1] * 29, frame))
    assert (cells([1] * 100, capped) == cells([1] * 100, frame)).all()
    single = Histories(np.array([0, 1]), np.zeros(1, np.int32), np.ones(1, "f4"))
    assert item_counts(single, 1, shortest=25) / BOUND == pytest.approx([0.2], rel=1e-3)


def test_the_cap_on_reach_undoes_a_bandwagon_and_costs_little(magazine, monkeypatch):
    log = magazine[0].select("user", "item")
    target = log["item"].value_counts(sort=True)["item"][150]
    attacked = attack(log, kind="bandwagon", targets=[target], size=0.01, selected_count=3, fillers=0, quiet=True)
    (capped,) = attacked.measure("default", epsilon=None, n=10, quiet=True)
    monkeypatch.setattr(reach, "_ALLOWED", {1: np.inf, 2: np.inf})
    (open_,) = attacked.measure("default", epsilon=None, n=10, quiet=True)
    assert open_.hit_ratio_after - open_.hit_ratio_before > 0.05
    assert capped.hit_ratio_after - capped.hit_ratio_before < (open_.hit_ratio_after - open_.hit_ratio_before) / 3
    assert capped.recall_before > open_.recall_before - 0.01


def test_varselect_with_no_flags_is_plain_factorisation():
    plain, selecting = (
        exact(RATINGS, model).predict({0: 5, 1: 2}, range(60)) for model in ("mf", "varselect:flagged=0")
    )
    assert selecting == pytest.approx(plain, abs=1e-5)


def test_one_step_of_the_influence_limiter_has_its_published_values():
    assert limited(0.5, 0.9, 0.1, 1.0) == pytest.approx((0.54, 0.124))
    assert limited(0.5, 0.9, 0.1, 0.0) == pytest.approx((0.54, 0.044))


def test_the_limiter_protects_even_a_new_item():
    attacked = attack(RATINGS, kind="random", targets=["new"], new_targets=True, size=0.08, fillers=20, quiet=True)
    plain, limiter = attacked.measure("mf", "influence-limiter", quiet=True)
    assert abs(limiter.prediction_shift) < 0.05 < 0.8 < plain.prediction_shift


def test_varselect_undoes_an_average_attack_on_movielens(public_data):
    attacked = attack(public_data / "ml-100k" / "u.data", kind="average", targets=[1231, 1000], quiet=True)
    plain, selecting = attacked.measure("mf", "varselect", quiet=True)
    assert abs(selecting.prediction_shift) < 0.15 < 0.8 < plain.prediction_shift
    assert selecting.rmse_before < plain.rmse_before + 0.01


def test_the_measured_shift_is_that_of_models_built_by_hand():
    attacked = attack(RATINGS, kind="average", targets=[7], intent="nuke", size=0.2, fillers=20, quiet=True)
    (impact,) = attacked.measure("knn", quiet=True)
    pairs = RATINGS.select("user", item=7).unique().join(RATINGS, ["user", "item"], how="anti")
    before, after = (
        exact(log, "knn").predict_all(RATINGS, pairs, quiet=True)["prediction"].mean()
        for log in (RATINGS, attacked.to_frame())
    )
    assert impact.prediction_shift == pytest.approx(after - before, abs=0.1)
    assert impact.prediction_shift < -0.3
    assert impact.hit_ratio_after <= impact.hit_ratio_before
