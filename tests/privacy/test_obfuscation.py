import math

import numpy as np
import pytest
from scipy import stats

from reticent.privacy.obfuscation import Blur, Dice, RandomisedResponse

ITEMS, DICE = [str(number) for number in range(20_000)], Dice(b"fixed")
OVERALL = np.array([0.06, 0.11, 0.27, 0.35, 0.21])
MEAN = OVERALL @ np.arange(1, 6)


def rounded(mean, deviation):
    return np.diff(stats.norm(mean, deviation).cdf([-np.inf, 1.5, 2.5, 3.5, 4.5, np.inf]))


def shares(blur, stars):
    return np.bincount([blur.apply(item, stars, DICE) for item in ITEMS], minlength=6)[1:] / len(ITEMS)


@pytest.mark.parametrize(
    ("substitute", "expected"),
    [
        ("positive", np.eye(5)[4]),
        ("negative", np.eye(5)[0]),
        ("neutral", np.eye(5)[2]),
        ("uniform", np.full(5, 0.2)),
        ("distribution", OVERALL),
        ("bell-curve", rounded(MEAN, math.sqrt(OVERALL @ (np.arange(1, 6) - MEAN) ** 2))),
    ],
)
@pytest.mark.parametrize(("stars", "rate"), [(1, 0.8), (4, 0.3), (5, 0.8)])
def test_substitution(substitute, expected, stars, rate):
    blur = Blur(substitute, moderate_rate=0.3, extreme_rate=0.8, noise=0, overall=OVERALL.tolist())
    assert shares(blur, stars) == pytest.approx(rate * expected + (1 - rate) * np.eye(5)[stars - 1], abs=0.012)


def test_noise():
    assert shares(Blur(None, 1, 1, 1.5, OVERALL.tolist()), 4) == pytest.approx(rounded(4, 1.5), abs=0.012)


@pytest.mark.parametrize(("keep", "decoys"), [(0.75, 1000), (0.95, 8000), (0.5, 10**6)])
def test_the_stated_epsilon_is_the_one_that_reports_show(keep, decoys):
    response = RandomisedResponse.among(len(ITEMS), keep=keep, decoys=decoys)
    read, unread = (len(response.report(reads, ITEMS, DICE)) / len(ITEMS) for reads in (set(ITEMS), ()))
    losses = math.log(read / unread), math.log((1 - unread) / (1 - read))
    assert response.epsilon(3) == pytest.approx((max(losses), 3 * sum(losses)), rel=0.04)
