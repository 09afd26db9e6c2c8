import numpy as np
import pytest

from reticent.models.denoise import _estimate, denoise_counts
from reticent.models.pairs import symmetric
from reticent.models.spectrum import leading_eigenpairs


def noise(rng, size):
    return symmetric(rng.standard_normal(size * (size - 1) // 2), size)


@pytest.mark.parametrize("noise_scale", [0, 1])
def test_leading_eigenpairs_match_lapack(noise_scale):
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((900, 12), np.float32) * np.linspace(0.4, 1, 12, dtype=np.float32)
    matrix = factors @ factors.T + noise_scale * noise(rng, 900)
    values, vectors = leading_eigenpairs(matrix, 64)
    true_values, true_vectors = np.linalg.eigh(matrix)
    np.testing.assert_allclose(values[:12], true_values[:-13:-1], rtol=2e-3)
    assert np.abs(np.sum(vectors[:, :12] * true_vectors[:, :-13:-1], axis=0)).min() > 0.99


def test_denoising_recovers_both_tastes_and_single_links():
    rng = np.random.default_rng(0)
    groups = rng.integers(5, size=600)
    ties = symmetric(rng.random(600 * 599 // 2) < 0.002, 600)
    truth = 1.5 * (groups == groups[:, None]).astype(np.float32) + 7 * ties
    np.fill_diagonal(truth, 0)
    estimate = _estimate(truth + noise(rng, 600), np.zeros_like(truth))
    assert np.mean((estimate - truth) ** 2) < 0.04  # the noise's is 1
    assert np.mean((truth - estimate)[ties > 0]) < 1


def test_denoised_counts_keep_popular_items_and_lower_lucky_ones():
    truth = np.r_[np.full(50, 300.0), np.zeros(50_000)]
    estimate = denoise_counts(truth + 10 * np.random.default_rng(0).standard_normal(len(truth)), 10)
    assert estimate[:50].mean() == pytest.approx(300, abs=5)
    assert np.quantile(estimate[50:], 0.999) < 5  # raw, it is 31
