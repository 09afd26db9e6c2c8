import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from reticent.errors import DataError
from reticent.exposure import irt

GRID = np.linspace(-8, 8, 801)


def test_lsat_has_the_published_parameters(score, public_data):
    """Those of R's ltm."""
    fitted = score(public_data / "irt" / "LSAT.csv", "irt").attributes
    assert np.allclose(fitted["difficulty"], [-3.3597, -1.3696, -0.2799, -1.8659, -3.1236], rtol=0, atol=0.005)
    assert np.allclose(fitted["discrimination"], [0.8254, 0.7229, 0.8905, 0.6886, 0.6575], rtol=0, atol=0.005)


def test_an_attitude_at_the_threshold_gives_even_chances():
    model = irt.GradedModel(np.array([1.7]), np.array([[0.4]]))
    assert model.chances(np.array([0.4])).ravel().tolist() == [0.5, 0.5]


@pytest.mark.parametrize("most_patterns", [irt.MAX_PATTERNS, 3000])
def test_a_graded_model_is_recovered_from_its_own_draws(score, monkeypatch, most_patterns):
    monkeypatch.setattr(irt, "MAX_PATTERNS", most_patterns)
    random = np.random.default_rng(0)
    slopes, thresholds = np.linspace(1, 2, 8), np.linspace(-0.5, 0.5, 8)[:, None] + [-1, 0.2, 1]
    tendencies = random.normal(size=(20_000, 1)) + random.logistic(size=(20_000, 8)) / slopes
    fitted = score(pl.DataFrame((tendencies[:, :, None] > thresholds).sum(axis=2)), "irt").attributes
    assert np.allclose(fitted["discrimination"], slopes, rtol=0.1)
    assert np.allclose(fitted["thresholds"].to_list(), thresholds, atol=0.15)


def test_the_graded_score_and_its_change_follow_the_formula(score, public_data):
    path = public_data / "irt" / "Environment.csv"
    exposure = score(path, "irt")
    slopes, cuts = (
        exposure.attributes["discrimination"].to_numpy(),
        np.array(exposure.attributes["thresholds"].to_list()),
    )
    shifted = cuts - cuts.min()

    def chances(item, attitude):
        some, most = (expit(slopes[item] * (attitude - cut)) for cut in cuts[item])
        return 1 - some, some - most, most

    def by_formula(levels):
        posterior = np.exp(-(GRID**2) / 2) * np.prod(
            [chances(*[item, GRID])[k] for item, k in enumerate(levels)], axis=0
        )
        at = [chances(item, posterior @ GRID / posterior.sum()) for item in range(6)]
        return sum(b.mean() * p[1] + b[1] * 2 * p[2] for b, p in zip(shifted, at, strict=True))

    order = ["not very concerned", "slightly concerned", "very concerned"]
    for row, change in list(zip(pl.read_csv(path).rows(), exposure.changes.to_dicts(), strict=True))[::20]:
        levels = np.array([order.index(word) for word in row])
        hidden = [by_formula(levels * (np.arange(6) != item)) for item in range(6)]
        assert change["score"] == pytest.approx(by_formula(levels), rel=1e-3)
        assert change["score_after"] == pytest.approx(min(hidden), rel=1e-3)


def test_one_level_is_the_binary_model(score, public_data):
    table = pl.read_csv(public_data / "irt" / "LSAT.csv")
    graded = score(table * 3, "irt-binary")
    assert graded.scores.equals(score(table, "irt").scores)
    slopes, difficulties = graded.attributes["discrimination", "difficulty"].to_numpy().T
    chances = expit(slopes * (graded.changes["attitude"].to_numpy()[:, None] - difficulties))
    assert np.allclose(graded.scores["score"], chances @ (difficulties - difficulties.min()))


def test_constant_and_copied_attributes_leave_the_scores_finite_and_in_order(scores):
    listed = scores("all,no,a,copy,b\n1,0,0,0,0\n1,0,0,0,0\n1,0,2,2,0\n1,0,2,2,3\n", "irt")
    assert 0 <= listed[0] == listed[1] < listed[2] < listed[3] < 100


def test_profiles_that_are_all_alike_cannot_be_fitted(score):
    with pytest.raises(DataError, match="profiles that differ"):
        score("a,b\n1,0\n1,0\n", "irt")
