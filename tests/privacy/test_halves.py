import math

import numpy as np
import opendp.prelude as dp
import pytest

from reticent.aggregation.split import noised
from reticent.models.cells import MAX_ONES, Cells
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator
from reticent.privacy.halves import epsilon_against_one_server, half_of, unit

dp.enable_features("contrib")


def peers_epsilon(sigma, max_ones, delta):
    peer = dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="f64"), float(sigma))
    return dp.c.make_zCDP_to_approxDP(peer).map(unit(max_ones) * math.sqrt(max_ones)).epsilon(delta)


@pytest.mark.parametrize("max_ones", [1, 7, MAX_ONES])
@pytest.mark.parametrize("epsilon", [0.05, 1, 8])
def test_by_opendps_account_both_halves_give_the_guarantee_and_one_the_weaker(epsilon, max_ones):
    guarantee = Guarantee(epsilon, 1e-6)
    half = half_of(Curator(guarantee)._integer_sigma(100))
    for sigma, stated in ((half * math.sqrt(2), epsilon), (half, epsilon_against_one_server(guarantee))):
        assert stated * 0.9999 < peers_epsilon(sigma, max_ones, 1e-6) <= stated * (1 + 1e-9)


@pytest.mark.parametrize("scale", [0.6, 1, 1.5])
def test_two_discrete_gaussians_add_up_to_one_within_the_stated_factor(scale):
    one = np.exp(-(np.arange(-20, 21) ** 2) / (2 * scale**2))
    ratios = np.convolve(one, one)[32:49] / np.exp(-(np.arange(-8, 9) ** 2) / (4 * scale**2))
    assert 3 < (ratios.max() / ratios.min() - 1) / math.exp(-((math.pi * scale) ** 2)) < 5


def test_a_half_is_wide_enough_for_that_factor_to_vanish_at_any_epsilon():
    assert half_of(Curator(Guarantee(1e9, 1e-2))._integer_sigma(100)) > 1e5


@pytest.mark.parametrize("count_share", [0, 10])
def test_a_server_adds_half_of_the_variance_afresh_to_every_cell(count_share):
    cells, guarantee = Cells(16, width=20_000), Guarantee(1, 1e-6)
    first, second = (np.array(noised([5] * cells.length, cells, guarantee, count_share)) / unit(16) for _ in range(2))
    variance = 16 / (2 * Curator(guarantee).cost.rho * (1 - count_share / 100))
    assert (first.var(), (first + second).var()) == pytest.approx((variance / 2, variance), rel=0.035)
    assert first.mean() == pytest.approx(5, abs=0.35)
    assert (first != 5).all()
