"""Samejima's graded response model, which with two levels is the two-parameter logistic model.

P(R_i ≥ k | θ) = 1 / (1 + exp(−α_i (θ − b_ik))), with θ ~ Normal(0, 1) summed over a grid.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array
from scipy.special import expit, logit, softmax

from reticent.exposure.profiles import Floats

NODES = np.linspace(-5, 5, 41)
MAX_PATTERNS = 50_000
_PRIOR = softmax(-(NODES**2) / 2)
# These keep the fit finite where a level is unused or one attribute copies another, and else hardly move it.
_SLOPES = (0.2, 5.0)
_IMAGINED_PEOPLE = 0.02
_LEAST_GAP = 1e-4


@dataclass(frozen=True, eq=False)
class GradedModel:
    discriminations: Floats
    thresholds: Floats
    """Attributes by levels 1 to L, rising."""

    def at_least(self, attitudes: Floats) -> Floats:
        """P(R ≥ k): attributes by levels 1 to L by attitudes."""
        return expit(self.discriminations[:, None, None] * (attitudes - self.thresholds[:, :, None]))

    def chances(self, attitudes: Floats) -> Floats:
        """P(R = k): attributes by levels 0 to L by attitudes."""
        return np.maximum(-np.diff(self.at_least(attitudes), axis=1, prepend=1, append=0), 1e-15)

    def log_odds(self) -> Floats:
        """log P(R = k) − log P(R = 0) at the nodes, with a row for each column of `indicators`."""
        logs = np.log(self.chances(NODES))
        return (logs[:, 1:] - logs[:, :1]).reshape(-1, len(NODES))

    def posteriors(self, shown: csr_array) -> tuple[Floats, Floats]:
        """For each row of `indicators`, the distribution of θ over the nodes, and the row's log-likelihood."""
        joint = shown @ self.log_odds()
        joint += np.log(self.chances(NODES)[:, 0]).sum(axis=0) + np.log(_PRIOR)
        peaks = joint.max(axis=1)
        joint -= peaks[:, None]
        sums = np.exp(joint, out=joint).sum(axis=1)
        joint /= sums[:, None]
        return joint, peaks + np.log(sums)


def indicators(levels: NDArray[np.int8], top: int) -> csr_array:
    """A column for each attribute and each level from 1."""
    people, attributes = np.nonzero(levels)
    columns = attributes * top + levels[people, attributes] - 1
    return csr_array((np.ones(len(people)), (people, columns)), shape=(len(levels), levels.shape[1] * top))


def distinct_rows(levels: NDArray[np.int8]) -> tuple[NDArray[np.int8], NDArray[np.intp]]:
    """The patterns, sorted, and each person's place among them."""
    width = levels.shape[1]
    patterns, places = np.unique(np.ascontiguousarray(levels).view(f"V{width}").ravel(), return_inverse=True)
    return patterns.view(np.int8).reshape(-1, width), places


def fit(patterns: NDArray[np.int8], counts: NDArray[np.intp], top: int) -> GradedModel:
    """Marginal maximum likelihood. The E-step of Bock and Aitkin's EM gives the gradient for L-BFGS."""
    if len(patterns) > MAX_PATTERNS:  # evenly through the sorted people, so that the order of rows does not matter
        chosen = np.searchsorted(counts.cumsum(), (np.arange(MAX_PATTERNS) + 0.5) * counts.sum() / MAX_PATTERNS)
        chosen, counts = np.unique(chosen, return_counts=True)
        patterns = patterns[chosen]
    shown, width, people = indicators(patterns, top), patterns.shape[1], counts.sum()
    holders = csr_array(shown.T.multiply(counts))
    totals = holders.sum(axis=1).reshape(width, top) + _IMAGINED_PEOPLE
    reaching = totals[:, ::-1].cumsum(axis=1)[:, ::-1] / (people + (top + 1) * _IMAGINED_PEOPLE)
    # A row for each attribute: α, then α·b_1, then the steps from each α·b_k to the next.
    start = np.column_stack([np.ones(width), np.diff(-1.2 * logit(reaching), axis=1, prepend=0)])
    information = people * reaching * (1 - reaching)
    information[:, 1:] += totals[:, :-1] / start[:, 2:] ** 2
    units = 1 / np.sqrt(np.column_stack([information[:, 0], information]) + 0.1)

    def model(point: Floats) -> GradedModel:
        rows = point.reshape(width, -1) * units
        return GradedModel(rows[:, 0], rows[:, 1:].cumsum(axis=1) / rows[:, :1])

    def loss(point: Floats) -> tuple[float, Floats]:
        current = model(point)
        posteriors, likelihoods = current.posteriors(shown)
        expected = (holders @ posteriors).reshape(width, top, -1)
        hiding = (counts @ posteriors - expected.sum(axis=1, keepdims=True)).clip(0)
        chances, curves, imagined = current.chances(NODES), current.at_least(NODES), _IMAGINED_PEOPLE * _PRIOR
        pulls = (
            np.diff((np.concatenate([hiding, expected], axis=1) + imagined) / chances, axis=1) * curves * (1 - curves)
        )
        by_step = pulls.sum(axis=2)[:, ::-1].cumsum(axis=1)[:, ::-1]
        gradient = np.column_stack([-pulls.sum(axis=1) @ NODES, by_step]) * units
        return -float(counts @ likelihoods + (np.log(chances) @ imagined).sum()), gradient.ravel()

    lows, highs = [_SLOPES[0], -np.inf, *[_LEAST_GAP] * (top - 1)], [_SLOPES[1], *[np.inf] * top]
    bounds = Bounds((lows / units).ravel(), (highs / units).ravel())
    found = minimize(
        loss, (start / units).ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-12, "gtol": 1e-4}
    )
    return model(found.x)
