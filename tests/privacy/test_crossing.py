import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from reticent.privacy.crossing import Crossing, discrete_laplace, scale_for


def test_the_noise_has_scipy_s_distribution():
    draws, law = np.array([discrete_laplace(3) for _ in range(20_000)]), stats.dlaplace(math.log(4 / 3))
    edges = np.array([-np.inf, *np.arange(-12.5, 13), np.inf])
    expected = np.diff(law.cdf(np.floor(edges))) * len(draws)
    assert stats.chisquare(np.histogram(draws, edges)[0], expected).pvalue > 1e-7


@pytest.mark.parametrize("arrives", [0, 2, 4])
def test_one_more_reader_changes_the_day_of_closing_by_no_more_than_was_paid(arrives):
    rho, counts = 0.3, np.array([0, 2, 2, 4, 9, 9])
    offsets, law = np.arange(-200, 201), stats.dlaplace(math.log1p(1 / scale_for(rho)))

    def chances(counts):
        passes = law.sf(5 + offsets[:, None] - counts - 1)
        waited = np.cumprod(np.column_stack([np.ones(len(offsets)), 1 - passes]), axis=1)
        return law.pmf(offsets) @ (waited * np.column_stack([passes, np.ones(len(offsets))]))

    def day(crossing):
        return next((day for day, count in enumerate(counts) if crossing.has_reached(count, 5)), len(counts))

    days = Counter(day(Crossing.draw(rho)) for _ in range(5000))
    assert stats.chisquare([days[each] for each in range(7)], chances(counts) * 5000).pvalue > 1e-7
    loss = np.abs(np.log(chances(counts) / chances(counts + (np.arange(6) >= arrives)))).max()
    assert 0.05 < loss <= math.sqrt(2 * rho)
