import numpy as np
import opendp.prelude as dp
import pytest
from scipy import stats

from reticent import OptionError
from reticent.privacy import selection
from reticent.privacy.accounting import Guarantee, epsilon_for, rho_for
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Curator

dp.enable_features("contrib")


def peer(sigma):
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64"), float(sigma))


@pytest.mark.parametrize("delta", [1e-3, 1e-6, 1e-12])
@pytest.mark.parametrize("epsilon", [0.05, 1, 4, 30])
def test_conversion_agrees_with_opendp(epsilon, delta):
    rho = rho_for(epsilon, delta)
    theirs = dp.c.make_zCDP_to_approxDP(peer((2 * rho) ** -0.5)).map(1).epsilon(delta)
    assert theirs == pytest.approx(epsilon, rel=1e-5)
    assert theirs <= epsilon * (1 + 1e-9)
    assert epsilon_for(rho, delta) == pytest.approx(epsilon, rel=1e-9)


def test_by_opendps_account_a_curators_releases_spend_its_guarantee():
    curator = Curator(Guarantee(1, 1e-6))
    sigmas = [curator.release(np.zeros(1, np.int64), share).sigma for share in (1, 8, 91)]
    composed = dp.c.make_composition([peer(sigma * BOUND) for sigma in sigmas])
    assert 0.9999 < dp.c.make_zCDP_to_approxDP(composed).map(BOUND).epsilon(1e-6) <= 1


def test_a_curator_refuses_more_budget_and_floating_point():
    curator = Curator(Guarantee(1, 1e-6))
    with pytest.raises(TypeError):
        curator.release(np.zeros(1), 1)
    curator.release(np.zeros(1, np.int64), 60)
    with pytest.raises(RuntimeError, match="more budget"):
        curator.release(np.zeros(1, np.int64), 41)
    with pytest.raises(RuntimeError, match="No δ"):
        curator.select(np.ones(1, np.int64), 1)


@pytest.mark.parametrize("sigma", [0.01, 0.3, 10])
def test_the_threshold_holds_for_every_length_of_history_and_is_tight(sigma):
    lengths = np.arange(1, selection.MAX_ITEMS_PER_READER + 1)
    level = selection.threshold(int(sigma * BOUND), 1e-6) / BOUND
    any_passes = -np.expm1(lengths * stats.norm.logcdf(level, lengths**-0.5, sigma))
    assert 0.99e-6 < any_passes.max() <= 1e-6


def test_selection_takes_half_of_delta_and_never_names_an_untouched_item():
    curator = Curator(Guarantee(1, 1e-2), selects_items=True)
    assert curator.cost.selection_delta == curator.cost.conversion_delta == 5e-3
    counts = np.zeros(2_000_000, np.int64)  # noise alone would lift about ten of these over the threshold
    counts[17] = 500 * BOUND
    assert curator.select(counts, 100)[0].tolist() == [17]


@pytest.mark.parametrize("epsilon", [0, -1, float("nan"), float("inf"), "1", True])
def test_an_unusable_epsilon_is_refused(epsilon):
    with pytest.raises(OptionError, match="--epsilon must be a positive number"):
        Guarantee(epsilon, 1e-6)
