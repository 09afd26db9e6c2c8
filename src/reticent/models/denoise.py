"""Estimate true sums from the noisy ones. This costs no privacy, and is much of the model's accuracy.

Broad tastes show in the spectrum, above the edge that pure noise reaches. Links between particular items show as
single cells that stand out from what the tastes predict. Everything here is in units of the noise's deviation.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from reticent.models.pairs import Matrix, NoisyPairs, symmetric
from reticent.models.products import upper_triangle
from reticent.models.spectrum import leading_eigenpairs

_MAX_TASTES = 128
_CELLS_PER_BAND = 3000
_MAX_BANDS = (30, 6)  # by the predicted value, and by the two items' popularity

# Residuals are counted in bins. Beyond the last one, noise no longer matters.
_BIN, _REACH = 0.1, 11.0
_CENTRES = np.arange(-_REACH, _REACH + _BIN / 2, _BIN)
# A cell's true residual is 0, or normal with one of these deviations, or the positive half of such a normal.
_DEVIATIONS = np.array([0.4, 0.8, 1.6, 3.2, 8.0])
# Imagined cells of each kind, which keep a small band from fitting its noise.
_PSEUDO_CELLS = np.array([8, 0.8, 0.25, 0.08, 0.025, 0.008, 0.25, 0.08, 0.025, 0.008])
_EM_ROUNDS = 200


def denoise_counts(values: NDArray[np.float64], sigma: float | NDArray[np.float64]) -> NDArray[np.float64]:
    """In a large catalogue noise alone lifts some unread items among the popular ones, and this lowers them again."""
    if not np.any(sigma) or not len(values):
        return values
    bands = np.broadcast_to(np.log2(sigma / np.min(sigma)).astype(np.intp), values.shape)
    means = _posterior_means((values / sigma).astype(np.float32), bands)
    return np.maximum(means, 0).astype(np.float64) * sigma


def denoise_pairs(noisy: NoisyPairs) -> tuple[Matrix, float]:
    """The pairs without their item weights, in some unit, and the noise's spectrum as a share of their typical row."""
    if np.any(noisy.sigma):
        pairs = _estimate(noisy.centred, noisy.popular)
        noise_level = _edge(pairs) / max(float(pairs.sum()) / len(pairs), 1)
    else:
        pairs, noise_level = np.maximum(noisy.centred + noisy.popular, 0), 0
    if np.ndim(noisy.sigma):
        pairs *= np.maximum.outer(noisy.sigma, noisy.sigma)
    weights = noisy.weights.astype(np.float32)
    pairs /= weights
    pairs /= weights[:, None]
    return pairs, noise_level


def _estimate(centred: Matrix, popular: Matrix) -> Matrix:
    """The posterior mean of each cell of `centred + popular`, where `centred` has independent unit noise."""
    upper = upper_triangle(len(centred))
    baseline = popular[upper]
    observed, tastes = centred[upper], _predicted_by_others(centred)[upper]
    bands = _bands(baseline + tastes, baseline)
    predicted = tastes + _correction(observed - tastes, [tastes, baseline], bands)
    estimate = baseline + predicted + _posterior_means(observed - predicted, bands)
    return symmetric(np.maximum(estimate, 0), len(centred))


def _edge(noisy: Matrix) -> float:
    """The greatest eigenvalue that unit noise alone would give a matrix of this size."""
    return 2 * math.sqrt(len(noisy))


def _predicted_by_others(noisy: Matrix) -> Matrix:
    """A low-rank estimate of each cell from which that cell's own noise has been taken out.

    An eigenvalue above the edge e is best shrunk to √(λ² − e²) (Gavish and Donoho,
    "Optimal Shrinkage of Singular Values", 2017).
    """
    edge = _edge(noisy)
    values, vectors = leading_eigenpairs(noisy, _MAX_TASTES)
    values, vectors = values[values > edge], vectors[:, values > edge]
    shrunk = np.sqrt(values**2 - edge**2)
    # As in leave-one-out regression: a cell pulls its own estimate by the leverage of its row and column.
    free = 1 - np.minimum(vectors**2 @ (2 * shrunk / (values + shrunk)), 1)
    others = np.outer(free, free)
    estimate: Matrix = (vectors * shrunk) @ vectors.T
    estimate -= (1 - others) * noisy
    estimate /= np.maximum(others, 0.3)
    return estimate


def _bands(predicted: NDArray[np.float32], baseline: NDArray[np.float32]) -> NDArray[np.intp]:
    """Group cells that are alike before their own value is seen. Bands narrow towards the top, where cells vary."""
    wanted = len(predicted) / _CELLS_PER_BAND
    rows = int(np.clip(wanted**0.6, 2, _MAX_BANDS[0]))
    columns = int(np.clip(wanted / rows, 1, _MAX_BANDS[1]))
    bands = np.zeros(len(predicted), np.uint8)
    for values, count in ((predicted, rows), (baseline, columns)):
        sample = values[:: len(values) // 50_000 + 1]
        bands *= count
        for cut in np.quantile(sample, 1 - (np.arange(1, count) / count) ** 2.5).astype(np.float32):
            bands += values > cut
    return bands.astype(np.intp)


def _correction(
    residuals: NDArray[np.float32], features: list[NDArray[np.float32]], bands: NDArray[np.intp]
) -> NDArray[np.float32]:
    """In each band, a ridge regression of the residuals on the tastes, the baseline and a constant."""
    features = [*features, np.ones_like(residuals)]
    targets = np.clip(residuals, -4, 4)  # outliers are links, and must not drag their band along
    gram = np.zeros((bands.max() + 1, 3, 3))
    for i, j in zip(*np.triu_indices(3), strict=True):
        gram[:, i, j] = gram[:, j, i] = np.bincount(bands, features[i] * features[j])
    moments = np.stack([np.bincount(bands, feature * targets) for feature in features], axis=1)
    slopes = np.linalg.solve(gram + np.diag([25, 400, 400]), moments[..., None])[..., 0].T.astype(np.float32)
    return np.asarray(sum(slope[bands] * feature for slope, feature in zip(slopes, features, strict=True)))


def _posterior_means(residuals: NDArray[np.float32], bands: NDArray[np.intp]) -> NDArray[np.float32]:
    """Empirical Bayes: fit each band's mixture of true residuals by EM, and give each cell its posterior mean."""
    places = bands * len(_CENTRES) + np.rint((np.clip(residuals, -_REACH, _REACH) + _REACH) / _BIN).astype(np.intp)
    histograms = np.bincount(places, minlength=(bands.max() + 1) * len(_CENTRES)).reshape(-1, len(_CENTRES))

    likelihoods, first_moments = _kinds_of_cell()
    mixtures = np.tile(_PSEUDO_CELLS, (len(histograms), 1))  # each row's scale cancels throughout
    for _ in range(_EM_ROUNDS):
        mixtures = mixtures * ((histograms / (mixtures @ likelihoods)) @ likelihoods.T) + _PSEUDO_CELLS
    means = ((mixtures @ first_moments) / (mixtures @ likelihoods)).astype(np.float32)
    return np.where(np.abs(residuals) < _REACH, means.ravel()[places], residuals)


@cache
def _kinds_of_cell() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each kind and bin, the likelihood of the bin, and that times the mean true residual."""
    truths = np.arange(-200, 201) * _BIN
    normals = np.exp(-((truths / _DEVIATIONS[:, None]) ** 2) / 2)
    kinds = np.vstack([truths == 0, normals, normals[1:] * (truths > 0)])
    kinds /= kinds.sum(axis=1, keepdims=True)
    noise = np.exp(-((truths[:, None] - _CENTRES) ** 2) / 2)
    return kinds @ noise, (kinds * truths) @ noise
