import numpy as np
import polars as pl
import pytest
import surprise
from scipy.spatial import distance
from sklearn.metrics import pairwise

import reticent
from rated import dense_ratings, table_of
from reticent.data.histories import Histories
from reticent.models.methods import similarity
from reticent.models.methods.base import transposed
from reticent.models.methods.neighbourhood import SIMILARITIES
from reticent.models.methods.partners import nearest

# The example of a push attack in Mobasher et al., "Toward Trustworthy Recommender Systems", 2007.
ALICE = "5233--"
USERS = ["2-4-41", "313-12", "4231-1", "332131", "-3-12-", "43-332", "-5-151"]
ATTACKS = ["5-3-25", "514-25", "5222-5"]


def exact(log, model):
    return reticent.build(log, model=model, no_privacy=True, quiet=True)


def rows_of(table):
    owners, items = np.nonzero(~np.isnan(table))
    return Histories(
        np.searchsorted(owners, np.arange(len(table) + 1)), items.astype(np.int32), table[owners, items].astype("f4")
    )


def similarities(first, others, measure):
    """Each is the vote of one neighbour who says 1."""
    count, others, first = len(others), rows_of(others), rows_of(first[None])
    each = Histories(np.arange(count + 1), np.arange(count, dtype=np.int32), np.ones(count, np.float32))
    jobs = Histories(np.array([0, count]), each.items, each.strengths)
    rule = np.array([SIMILARITIES.index(measure), 1, 0, 1, 0], np.float64)
    index = transposed(others, max(others.items.max(), first.items.max()) + 1)
    return similarity.votes(first.arrays, index.arrays, others.lengths, jobs.arrays, each.arrays, rule)[:, 0]


def test_the_fifteen_correlations_of_the_published_example():
    table = np.array([[float(cell.replace("-", "nan")) for cell in row] for row in [ALICE, *USERS, *ATTACKS]])
    with_alice = [-1, 0.7559, 0.7182, 0.2075, -1, 0.9449, -1, 1, 0.8910, 0.9272]
    assert similarities(table[0], table[1:], "pearson") == pytest.approx(with_alice, abs=5e-5)
    with_sixth = [0.8475, -0.5452, 0, 0.4841, -0.5859]
    assert similarities(table.T[5], table.T[:5], "pearson") == pytest.approx(with_sixth, abs=5e-5)


@pytest.mark.parametrize(("centre", "before", "after"), [("none", 2, 5), ("mean", 2.25, 4.5)])
def test_the_attack_of_that_example_moves_the_nearest_neighbours_prediction(centre, before, after):
    model = f"user-knn:similarity=pearson,neighbours=1,shrinkage=0,damping=0,centre={centre}"
    for rows, expected in ((USERS, before), (USERS + ATTACKS, after)):
        predicted = exact(table_of(dict(enumerate(rows))), model).predict({1: 5, 2: 2, 3: 3, 4: 3}, 6)
        assert predicted == pytest.approx([expected], abs=1e-5)


@pytest.mark.parametrize(("model", "expected"), [("grouplens", 4.19), ("grouplens:centre=co-rated", 4.56)])
def test_the_example_of_the_grouplens_paper(model, expected):
    known = exact(table_of({"a": "42-512", "b": "243--5"}), model)
    assert known.predict({1: 1, 2: 5, 4: 2, 5: 4}, [6]) == pytest.approx([expected], abs=0.005)


@pytest.mark.parametrize("by_reader", [False, True])
@pytest.mark.parametrize(
    ("peer", "theirs", "settings"),
    [
        (surprise.KNNBaseline, "pearson_baseline", ""),
        (surprise.KNNWithMeans, "pearson", ",similarity=pearson,centre=mean,shrinkage=0"),
        (surprise.KNNBasic, "cosine", ",similarity=cosine,centre=none,shrinkage=0"),
    ],
)
def test_predictions_are_those_of_surprise(peer, theirs, settings, by_reader):
    training, test = dense_ratings(90, 60, 0.6)
    rows = surprise.Dataset.load_from_df(
        training.to_pandas().astype({"rating": float}), surprise.Reader(rating_scale=(1, 5))
    )
    peer = peer(k=15, sim_options={"name": theirs, "user_based": by_reader}, verbose=False).fit(
        rows.build_full_trainset()
    )
    ours = exact(training, f"{'user-' * by_reader}knn:neighbours=15,damping=0{settings}")
    expected = [peer.predict(user, item).est for user, item, _ in test.iter_rows()]
    assert ours.predict_all(training, test, quiet=True)["prediction"].to_list() == pytest.approx(expected, abs=5e-5)


def test_the_other_measures_are_scipys_over_what_both_rated():
    table = np.where(
        np.random.default_rng(0).random((12, 30)) < 0.7, np.random.default_rng(1).integers(1, 6, (12, 30)), np.nan
    )
    for other, row in enumerate(table[1:]):
        both = ~np.isnan(table[0] + row)
        x, y = table[0][both], row[both]
        expected = {
            "jaccard": 1 - distance.jaccard(~np.isnan(table[0]), ~np.isnan(row)),
            "euclidean": 1 / (1 + distance.euclidean(x, y) / len(x) ** 0.5),
            "manhattan": 1 / (1 + distance.cityblock(x, y) / len(x)),
        }
        assert {name: similarities(table[0], table[1:], name)[other] for name in expected} == pytest.approx(expected)


def test_adjusted_cosine_takes_each_readers_mean_off_before_comparing_items():
    training, _ = dense_ratings(40, 8, 1.0)
    table = training.pivot("item", index="user", values="rating").select(map(str, range(8))).to_numpy()
    table = table - np.nanmean(table, axis=1, keepdims=True)
    ratings = {0: 5.0, 1: 1.0, 2: 4.0, 3: 2.0, 4: 3.0, 5: 1.5, 6: 4.5}
    weights = np.array(
        [1 - distance.cosine(*table[~np.isnan(table[:, [item, 7]]).any(axis=1)][:, [item, 7]].T) for item in ratings]
    ).clip(0)
    model = exact(training, "knn:similarity=adjusted-cosine,centre=none,shrinkage=0,damping=0")
    assert model.predict(ratings, [7]) == pytest.approx([np.average(list(ratings.values()), weights=weights)], abs=1e-4)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("cosine", pairwise.cosine_similarity),
        ("pearson", np.corrcoef),
        ("jaccard", lambda likes: 1 - pairwise.pairwise_distances(likes > 0, metric="jaccard")),
        ("euclidean", lambda likes: 1 / (1 + pairwise.euclidean_distances(likes))),
        ("manhattan", lambda likes: 1 / (1 + pairwise.manhattan_distances(likes))),
    ],
)
def test_the_nearest_sets_of_likes_are_scikit_learns(measure, expected):
    likes = (np.random.default_rng(2).random((50, 40)) < 0.5).astype(float)
    sets = rows_of(np.where(likes, 1, np.nan))
    _, weights = nearest(sets, transposed(sets, 40), sets, SIMILARITIES.index(measure), 6)
    assert np.sort(weights) == pytest.approx(np.sort(expected(likes))[:, -6:], abs=1e-6)


def test_lists_by_neighbours_add_up_similarities_and_rules_take_the_most_confident():
    baskets = ["ab", "ab", "abc", "bc", "bc", "bc", "cd"]
    log = pl.DataFrame(
        [(user, item) for user, basket in enumerate(baskets) for item in basket], ["user", "item"], orient="row"
    )
    expected = {
        "rules:support=1": {"b": 1, "d": 1 / 5},
        "rules:support=2": {"b": 1, "d": 0},
        "knn": {"b": 3 / 18**0.5 + 4 / 30**0.5, "d": 1 / 5**0.5},
        "user-knn": {"b": 5 * 0.5 + 2 / 6**0.5, "d": 0.5},
    }
    for model, scores in expected.items():
        assert {entry.item: entry.score for entry in exact(log, model).recommend(["a", "c"])} == pytest.approx(
            scores, abs=1e-5
        )
