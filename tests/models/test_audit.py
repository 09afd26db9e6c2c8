"""Hide 100,000 canary readers, each in the log or not by a coin's toss, and try to tell which from the release.

The attack's error rates give a lower bound on ε, by way of Gaussian differential privacy (Nasr et al., "Tight Auditing
of Differentially Private Machine Learning", 2023). None of the product's own accounting is used.
"""

from itertools import combinations, islice

import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats

import reticent
from reticent.data.histories import Histories
from reticent.models.pairs import symmetric
from reticent.models.recipes import item_pairs
from reticent.privacy import curator
from reticent.privacy.accounting import Guarantee

CANARIES, EPSILON, DELTA = 100_000, 1.0, 1e-6
PRESENT = np.random.default_rng(0).random(CANARIES) < 0.5


def attack_the_file(tmp_path):
    """Each canary reads one item of its own, and is guessed at from that item's place in the published list."""
    log = pl.DataFrame({"user": np.flatnonzero(PRESENT), "item": np.flatnonzero(PRESENT)})
    reticent.build(log, catalog=range(CANARIES), model="popularity", output=tmp_path / "audit.model", quiet=True)
    return -np.argsort(np.array(reticent.load(tmp_path / "audit.model").items, int))


def attack_the_pair_sums(_):
    """Each canary reads one pair of its own, and the attacker sees the noisy sums before any denoising blurs them."""

    class Watched(curator.Curator):
        def release(self, sums, share):
            self.last = super().release(sums, share)
            return self.last

    items = 448
    pairs = np.array(list(islice(combinations(range(items), 2), CANARIES)), np.int32)
    read = pairs[PRESENT].ravel()
    watched = Watched(Guarantee(EPSILON, DELTA))
    learned = item_pairs(
        Histories(np.arange(0, len(read) + 1, 2), read, np.ones(len(read), np.float32)), items, watched
    )
    size = len(learned.links)
    cells = np.zeros((items, items))
    cells[np.ix_(learned.items[:size], learned.items[:size])] = symmetric(watched.last.values[: -size - 1], size)
    return cells[pairs[:, 0], pairs[:, 1]]


def epsilon_at_least(scores):
    guessed = scores > np.median(scores)
    errors = [guessed[~PRESENT], ~guessed[PRESENT]]
    at_most = [stats.beta.isf(1e-7, wrong.sum() + 1, (~wrong).sum()) for wrong in errors]
    mu = stats.norm.isf(at_most).sum()

    def excess_delta(epsilon):
        return stats.norm.cdf(mu / 2 - epsilon / mu) - np.exp(epsilon) * stats.norm.cdf(-mu / 2 - epsilon / mu) - DELTA

    return optimize.brentq(excess_delta, 0, 50)


@pytest.mark.parametrize("attack", [attack_the_file, attack_the_pair_sums])
class TestAudit:
    def test_passes_with_an_attack_that_is_strong(self, attack, tmp_path):
        assert 0.4 * EPSILON < epsilon_at_least(attack(tmp_path)) < EPSILON

    def test_fails_when_the_noise_is_halved(self, attack, tmp_path, monkeypatch):
        sample = curator.discrete_gaussian
        monkeypatch.setattr(curator, "discrete_gaussian", lambda sigma, size: sample(sigma // 2, size))
        assert epsilon_at_least(attack(tmp_path)) > EPSILON
