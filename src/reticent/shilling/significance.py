"""How the default detector stays quiet: each search pays for every place where it looked."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from reticent.shilling.profiles import Floats, Mask

FALSE_ALARMS = 0.001
"""The chance, for each search, that it finds a group in a table that follows its model of genuine accounts."""


def surprise(hits: ArrayLike, trials: ArrayLike, chance: ArrayLike) -> Floats:
    """A lower bound on −ln P(at least this many hits): n·KL(hits/n ‖ chance), or 0 at or below the chance.

    It holds as well for independent trials whose chances differ and have this mean (Hoeffding, 1963).
    """
    chance = np.clip(chance, 1e-12, 1 - 1e-12)
    share = np.maximum(np.divide(hits, np.maximum(trials, 1)), chance)
    return np.asarray(np.multiply(trials, rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)))


def contrast(hits: ArrayLike, trials: ArrayLike, other_hits: ArrayLike, other_trials: ArrayLike) -> Floats:
    """The same when the chance is known only from other trials: half the statistic of a one-sided G-test."""
    pooled = np.add(hits, other_hits) / np.maximum(np.add(trials, other_trials), 1)
    return surprise(hits, trials, pooled) + surprise(np.subtract(other_trials, other_hits), other_trials, 1 - pooled)


def discoveries(surprises: Floats, false_share: float) -> Mask:
    """Those that Benjamini and Hochberg's rule keeps, of which at most this share is expected to be false."""
    falling = np.sort(surprises)[::-1]
    passed = falling[falling >= np.log(len(falling) / np.arange(1, len(falling) + 1) / false_share)]
    return np.asarray(surprises >= passed.min(initial=np.inf))


def bar(tests: float) -> float:
    """The surprise that one of so many tests must reach (Bonferroni)."""
    return math.log(max(tests, 1) / FALSE_ALARMS)
