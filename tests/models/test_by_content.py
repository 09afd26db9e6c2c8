"""DailyLearner and NewsWeeder, against figures worked by hand and against scikit-learn."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import BernoulliNB

import reticent
from reticent.models.features import Embeddings, Words


def model_of(name, features, size):
    catalog = pl.DataFrame({"item": range(size), "category": ["any"] * size})
    return reticent.Model(replace(reticent.build(catalog=catalog, model=name, quiet=True).contents, features=features))


def of_vectors(name, vectors):
    """Item i has row i, scaled to length 1."""
    vectors = np.asarray(vectors, float)
    weights = np.rint(255 * vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.uint8)
    return model_of(name, Words(np.indices(weights.shape, np.uint16)[1], weights), len(weights))


def scores(model, history, **options):
    return {int(entry.item): entry.score for entry in model.recommend(history, 1000, **options)}


def test_a_duplicate_of_a_story_scored_1_gets_a_tenth_and_a_stranger_the_default():
    model = of_vectors("daily-learner", [[1, 0, 0], [1, 0, 0], [1, 1, 0], [0, 0, 1]])
    assert scores(model, [0]) == pytest.approx({1: 0.1, 2: 1, 3: 0.3}, abs=0.004)


def test_near_stories_vote_by_their_cosines_and_far_ones_not_at_all():
    model = of_vectors("daily-learner", [[1, 0, 0], [0, 1, 0], [0, 0, 1], [8, 6, 2]])
    assert scores(model, {0: 1, 1: 0, 2: 1})[3] == pytest.approx(8 / 14, abs=0.005)


def test_only_the_last_hundred_stories_count_as_known():
    model = of_vectors("daily-learner", np.eye(120)[[*range(120), 0, 119]])
    for order, forgotten, known in ((range(120), 120, 121), (range(119, -1, -1), 121, 120)):
        single = scores(model, order)
        assert single[known] < 0.11 < 0.29 < single[forgotten]
        batch = model.recommend_all(pl.DataFrame({"user": [1] * 120, "item": order}), quiet=True)
        assert dict(zip(map(int, batch["item"]), batch["score"], strict=True)) == pytest.approx(single)
    assert scores(model, range(120), latest=[0])[120] < 0.11


def test_with_no_voters_three_words_are_needed_and_naive_bayes_decides():
    vectors = np.zeros((12, 18))
    vectors[0, :3] = vectors[1, 3:6] = 1  # liked, and not
    vectors[2, :3] = vectors[3, 3:6] = vectors[4, :2] = 0.1  # they have those words, and are mostly about others
    vectors[range(2, 12), range(8, 18)] = 1
    found = scores(of_vectors("daily-learner", vectors), {0: 1, 1: 0})

    # Ten stories with the catalogue's frequencies stand behind each class.
    present = vectors[:, :6] > 0
    frequencies = (present.sum(axis=0) + 0.5) / 13
    peer = BernoulliNB().fit(present[:2], [1, 0])
    peer.feature_log_prob_ = np.log((present[[1, 0]] + 10 * frequencies) / 11)
    assert [found[2], found[3]] == pytest.approx(peer.predict_proba(present[2:4])[:, 1], abs=0.01)
    assert found[3] < 0.3 < 0.5 < found[2]
    assert found[4] == pytest.approx(0.3, abs=0.004)


def test_newsweeder_is_a_regression_on_the_cosines_with_each_ratings_prototype():
    vectors = np.random.default_rng(0).random((40, 12)) ** 6
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    prototypes = np.array([vectors[first : first + 3].mean(axis=0) for first in (0, 3, 6)])
    cosines = vectors @ (prototypes / np.linalg.norm(prototypes, axis=1, keepdims=True)).T
    ratings = np.repeat([1, 0.75, 0, 0.3], [3, 3, 3, 31])
    peer = LinearRegression().fit(cosines, ratings, np.repeat([1 / 9, 1 / 31], [9, 31]))
    found = scores(of_vectors("newsweeder", vectors), dict(enumerate(np.repeat([1, 0.5, 0], 3))))
    assert [found[item] for item in range(9, 40)] == pytest.approx(peer.predict(cosines[9:]), abs=0.01)


@pytest.mark.parametrize("name", ["daily-learner", "newsweeder"])
@pytest.mark.parametrize("is_embedded", [False, True])
def test_what_is_like_a_faint_like_comes_before_a_stranger_and_that_before_what_is_like_a_dislike(name, is_embedded):
    vectors = np.eye(30)
    vectors[[3, 4, 5], [0, 1, 2]] = 1
    model = model_of(name, Embeddings(vectors.astype(np.int8)), 30) if is_embedded else of_vectors(name, vectors)
    found = scores(model, {0: 1, 1: 0.1, 2: 0})
    assert found[3] > found[4] > found[6] > found[5]
    assert model.recommend([0], 1)[0][::2] == ("3", "because you read 0")
