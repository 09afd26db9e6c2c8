"""Noise cannot be seeded, so these tests are statistical. Each would fail by chance once in ten million runs."""

import math
import random

import numpy as np
import opendp.prelude as dp
import pytest
from scipy import stats

from reticent.privacy import noise
from reticent.privacy.noise import discrete_gaussian

UNLIKELY = 1e-7


def fit_to_the_definition(draws, sigma):
    support = np.arange(-12 * sigma, 12 * sigma + 1)
    chances = np.exp(-((support / sigma) ** 2) / 2)
    reach = 3 * sigma
    expected = np.bincount(support.clip(-reach, reach) + reach, chances / chances.sum()) * len(draws)
    return stats.chisquare(np.bincount(draws.clip(-reach, reach) + reach), expected).pvalue


@pytest.mark.parametrize("sigma", [1, 2, 7, 40])
def test_each_value_has_its_chance(sigma):
    assert fit_to_the_definition(discrete_gaussian(sigma, 2_000_000), sigma) > UNLIKELY


@pytest.mark.parametrize("sigma", [3, 5 * 2**36 + 1])
def test_agrees_with_opendp(sigma):
    dp.enable_features("contrib")
    peer = dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64"), float(sigma))
    edges = np.r_[-np.inf, (np.arange(-8, 8) + 0.5) * sigma / 3, np.inf]
    table = [np.histogram(draws, edges)[0] for draws in (peer([0] * 40_000), discrete_gaussian(sigma, 400_000))]
    assert stats.chi2_contingency(table).pvalue > UNLIKELY


def test_the_exact_comparison_gives_the_same_distribution_alone(monkeypatch):
    monkeypatch.setattr(noise, "_FLOAT_MARGIN", 1e9)  # floating point now settles next to nothing
    assert fit_to_the_definition(discrete_gaussian(2, 20_000), 2) > UNLIKELY


def test_a_close_comparison_is_settled_by_the_bits_that_follow():
    chance = math.exp(-1 / 2) * 2**15
    kept = sum(noise._keep_exactly(5, 0, 5, int(chance)) for _ in range(3000))
    assert stats.binomtest(kept, 3000, chance % 1).pvalue > UNLIKELY


def test_the_largest_scale_has_normal_tails_and_no_gaps():
    draws = discrete_gaussian(noise.MAX_SIGMA, 4_000_000)
    beyond = int(np.count_nonzero(np.abs(draws) > 4 * noise.MAX_SIGMA))
    assert stats.binomtest(beyond, len(draws), 2 * stats.norm.sf(4)).pvalue > UNLIKELY
    # Scaled floating-point noise would leave the low bits of large values empty.
    assert stats.chisquare(np.bincount(draws[np.abs(draws) > 2**53] % 16)).pvalue > UNLIKELY


def test_seeding_has_no_effect():
    def draw():
        random.seed(0)
        np.random.seed(0)
        return discrete_gaussian(10**9, 8).tolist()

    assert draw() != draw()
