"""The classic methods against worked examples and plain dense arithmetic."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom, chi2_contingency, false_discovery_control
from sklearn.naive_bayes import GaussianNB

from reticent.data.interactions import read_interactions
from reticent.data.ratings import rated
from reticent.models.outliers import pca_loadings, pca_select_users
from reticent.shilling import neighbours
from reticent.shilling.burke import profile_features
from reticent.shilling.fraudar import dense_blocks
from reticent.shilling.hysad import naive_bayes, relief
from reticent.shilling.overlap import otsu
from reticent.shilling.profiles import Profiles
from reticent.shilling.significance import contrast, discoveries, surprise

# The example of Mobasher, Burke and others: Alice, seven users and three attackers, with 0 for not rated.
EXAMPLE = "523300 204041 313012 423101 332131 030120 430332 050151 503025 514025 522205"


def log_of(matrix):
    users, items = np.nonzero(matrix)
    return read_interactions(pl.DataFrame({"user": users, "item": items, "rating": matrix[users, items]}))


def random_stars(users, items, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(1, 6, (users, items)) * (rng.random((users, items)) < 0.5)


def test_burkes_features_of_the_first_attacker():
    features = profile_features(Profiles.of(log_of(np.array([list(map(int, row)) for row in EXAMPLE.split()]))))
    # Ours run from 0 to 1, and one to five stars span 4.
    in_stars = {"WDA": (4, 0.4765), "RDMA": (4, 0.1191), "WDMA": (4, 0.0136), "LengthVar": (1, 0.0811)}
    in_stars |= {"FMV (group, push)": (16, 0.28125), "FMD (group, push)": (4, 0.375), "FMTD (group, push)": (4, 2.5)}
    for name, (unit, value) in in_stars.items():
        assert unit * features[name][8] == pytest.approx(value, abs=1e-4), name


def test_likeness_to_the_nearest_is_the_same_in_blocks_as_pair_by_pair(monkeypatch):
    monkeypatch.setattr(neighbours, "_CELLS_PER_BLOCK", 1)
    stars = random_stars(40, 30)
    pearson, jaccard = np.full((2, 40, 40), -np.inf)
    for u, v in combinations(range(40), 2):
        both = stars[[u, v]][:, stars[[u, v]].all(axis=0)]
        pearson[u, v] = pearson[v, u] = np.corrcoef(both)[0, 1] if both.size and both.std(axis=1).all() else 0
        jaccard[u, v] = jaccard[v, u] = both.shape[1] / stars[[u, v]].any(axis=0).sum()
    profiles = Profiles.of(log_of(stars))
    degrees, overlaps = neighbours.degrees_of_similarity(profiles), neighbours.Overlaps(profiles)
    assert degrees["DegSim"] == pytest.approx(np.sort(pearson)[:, -25:].mean(axis=1), abs=1e-4)
    assert overlaps.features["overlap"] == pytest.approx(np.sort(jaccard)[:, -10:].mean(axis=1), abs=1e-6)


def test_pca_takes_the_least_loadings_of_whole_standardised_rows():
    stars = random_stars(30, 50)
    rows = (stars - stars.mean(axis=1, keepdims=True)) / stars.std(axis=1, keepdims=True)
    loadings = (np.linalg.eigh(np.cov(rows))[1][:, -3:] ** 2).sum(axis=1)
    ratings = rated(log_of(stars))
    assert pca_loadings(ratings) == pytest.approx(loadings, abs=1e-6)
    assert set(np.flatnonzero(pca_select_users(ratings, 4))) == set(loadings.argsort()[:4])
    assert not pca_select_users(ratings, 0).any()
    assert not pca_select_users(rated(log_of(stars[:2])), 1).any()


def test_fraudar_finds_blocks_in_turn():
    matrix = np.eye(9)
    matrix[:2, :2] = matrix[4:7, 4:7] = 1
    first, second, *_ = dense_blocks(Profiles.of(log_of(matrix)))
    assert (first.accounts.tolist(), first.density) == ([4, 5, 6], pytest.approx(9 / np.log(8) / 6))
    assert (second.accounts.tolist(), second.density) == ([0, 1], pytest.approx(0.514, abs=1e-3))


def test_hysad_is_plain_naive_bayes_until_the_unlabelled_count():
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 3
    table = np.column_stack([rng.random(300), truth / 2 + rng.normal(0, 0.15, 300)])
    classes = np.where(np.arange(300) < 15, truth, -1)
    supervised = GaussianNB(var_smoothing=0).fit(table[:15], truth[:15]).predict_proba(table)
    assert naive_bayes(table, classes, 0) == pytest.approx(supervised, abs=1e-6)
    assert (naive_bayes(table, classes).argmax(axis=1) == truth).sum() > (supervised.argmax(axis=1) == truth).sum()
    assert relief(table, truth).argmax() == 1


def test_the_statistics_against_scipy():
    hits = np.arange(11, 41)
    exact = -binom.logsf(hits - 1, 40, 0.25)
    assert (surprise(hits, 40, 0.25) <= exact + 1e-9).all()
    assert (surprise(hits, 40, 0.25) > exact - 3).all()
    assert surprise(5, 40, 0.25) == contrast(5, 60, 18, 20) == 0
    g = chi2_contingency([[18, 2], [5, 55]], correction=False, lambda_="log-likelihood").statistic
    assert 2 * contrast(18, 20, 5, 60) == pytest.approx(g)
    chances = np.random.default_rng(0).random(200) ** 4
    assert (discoveries(-np.log(chances), 0.05) == (false_discovery_control(chances) <= 0.05)).all()
    assert otsu(np.array([9.0, 1, 2, 11, 3])) == 3
