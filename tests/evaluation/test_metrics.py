import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import ndcg_score
from sklearn.metrics.pairwise import cosine_distances

from reticent.data.histories import Histories
from reticent.evaluation import metrics


def histories(likes):
    matrix = sparse.csr_array(likes)
    return Histories(matrix.indptr.astype(np.int64), matrix.indices, np.ones(matrix.nnz, np.float32))


def test_accuracy_by_hand():
    wanted = histories([[1, 0, 1, 0, 0], [1, 1, 1, 1, 0], [0, 0, 0, 0, 1]])
    scores = metrics.accuracy(np.array([[1, 0, 4], [3, 2, 1], [0, -1, -1]]), wanted)
    assert scores["recall"].tolist() == [0.5, 1, 0]
    assert scores["precision"].tolist() == [1 / 3, 1, 0]
    assert scores["f1"].tolist() == [0.4, 1, 0]
    assert scores["hit_rate"].tolist() == [1, 1, 0]


def test_ndcg_and_diversity_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    likes, scores = rng.random((50, 40)) < 0.3, rng.random((50, 40))
    lists = np.argsort(-scores)[:, :10]
    assert metrics.accuracy(lists, histories(likes))["ndcg"].mean() == pytest.approx(ndcg_score(likes, scores, k=10))
    variety = metrics.Readership.of(histories(likes), 40, np.unique(lists)).variety(lists)
    assert variety["diversity"] == pytest.approx([cosine_distances(likes.T[row]).sum() / 90 for row in lists], rel=1e-5)
    assert variety["novelty"] == pytest.approx(-np.log2(likes.mean(axis=0))[lists].mean(axis=1))


def test_coverage_is_the_jackknife_of_the_share_shown():
    lists = np.array([[0, 1], [1, 2], [3, 4], [1, -1]])
    without_each = np.array([4, 4, 3, 5]) / 10
    values = metrics.coverage(lists, 10)
    assert values.mean() == pytest.approx(0.5)
    assert values.var(ddof=1) / 4 == pytest.approx(3 * without_each.var())


def test_intervals_cover_the_truth_when_both_readers_and_noise_vary():
    rng = np.random.default_rng(0)
    samples = 0.5 + rng.normal(0, 0.1, (1000, 1, 200)) + rng.normal(0, 0.01, (1000, 5, 1))
    covered = [low <= 0.5 <= high for _, low, high in map(metrics.estimate, samples)]
    assert 0.93 < np.mean(covered) < 0.99
