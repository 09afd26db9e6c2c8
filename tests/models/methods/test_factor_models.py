import cornac
import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import reticent
from rated import dense_ratings, rmse
from reticent.data.histories import Histories
from reticent.models.methods.ridge import regress

TRAINING, TEST = dense_ratings(400, 50, 0.6)
LIKES = TRAINING.filter(pl.col("rating") > 3.2).drop("rating")


def exact(log, model):
    return reticent.build(log, model=model, no_privacy=True, quiet=True)


def table_of(log, values=1.0):
    table = np.zeros((400, 50))
    table[log["user"], log["item"]] = values
    return table


def predicted(model, histories):
    pairs = pl.DataFrame({"user": np.repeat(np.arange(400), 50), "item": np.tile(np.arange(50), 400)})
    return model.predict_all(histories, pairs, quiet=True)["prediction"].to_numpy().reshape(400, 50)


def test_the_regression_for_each_history_is_scikit_learns():
    rng = np.random.default_rng(0)
    table, lengths = rng.normal(size=(300, 7)), [1, 5, 0, 300] * 100
    items = np.concatenate([rng.permutation(300)[:length] for length in lengths]).astype(np.int32)
    histories = Histories(np.cumsum([0, *lengths]), items, rng.normal(size=len(items)).astype(np.float32))
    found = regress(histories, table, 2 * np.eye(7))
    assert not found[2].any()
    for row in (0, 1, 3, 399):
        own = histories.between(row, row + 1)
        assert found[row] == pytest.approx(
            Ridge(2, fit_intercept=False).fit(table[own.items], own.strengths).coef_, abs=1e-5
        )


@pytest.mark.parametrize("negatives", [True, False])
def test_ease_scores_as_cornacs(negatives):
    data = cornac.data.Dataset.from_uir([(user, item, 1.0) for user, item in LIKES.iter_rows()])
    peer = cornac.models.EASE(lamb=40, posB=not negatives, verbose=False).fit(data)
    ours = predicted(exact(LIKES, f"ease:ridge=40,negatives={negatives}"), LIKES)
    for user, number in list(data.uid_map.items())[:50]:
        assert ours[user, list(data.iid_map)] == pytest.approx(np.ravel(peer.score(number)), abs=5e-5)


def test_the_truncated_svd_is_numpys_for_likes_and_for_ratings():
    likes = table_of(LIKES)
    basis = np.linalg.svd(likes, full_matrices=False)[2][:4].T
    assert predicted(exact(LIKES, "svd:rank=4"), LIKES) == pytest.approx(likes @ basis @ basis.T, abs=1e-4)

    ratings = np.where(table_of(TRAINING) > 0, table_of(TRAINING, TRAINING["rating"]), np.nan)
    means, deviations = np.nanmean(ratings, axis=1, keepdims=True), np.nanstd(ratings, axis=1, keepdims=True)
    z = np.nan_to_num((ratings - means) / deviations)
    basis = np.linalg.svd(z, full_matrices=False)[2][:3].T
    expected = (means + deviations * (z @ basis @ basis.T)).clip(1, 5)
    for model in ("svd:rank=3", "polat-du-svd:rank=3,noise=0"):
        assert predicted(exact(TRAINING, model), TRAINING) == pytest.approx(expected, abs=1e-4)


def test_implicit_als_ends_where_neither_side_can_improve():
    model = exact(LIKES, "als:rank=4,ridge=2,gain=3,rounds=150")
    tastes, likes = model.contents.method, table_of(LIKES)
    columns = np.array(model.items, int)[tastes.items]
    likes, items = likes[:, columns], tastes.factors.astype(float)

    def best(rows, others):
        return np.array(
            [np.linalg.solve(others.T * (1 + 3 * row) @ others + 2 * np.eye(4), 4 * row @ others) for row in rows]
        )

    readers = best(likes, items)
    assert predicted(model, LIKES)[:, columns] == pytest.approx(readers @ items.T, abs=1e-4)
    assert best(likes.T, readers) == pytest.approx(items, abs=0.01)


@pytest.mark.parametrize(
    "model", ["default", "mf", "bayesian-mf:rounds=40,rank=6", "factor-analysis", "mcsherry", "private-als", "typical"]
)
def test_without_noise_it_finds_the_tastes_that_the_ratings_were_made_from(model):
    noise_alone, offsets_alone = 0.4, rmse(exact(TRAINING, "means"), TRAINING, TEST)
    found = (offsets_alone - rmse(exact(TRAINING, model), TRAINING, TEST)) / (offsets_alone - noise_alone)
    assert found > (0.15 if model == "typical" else 0.55)


@pytest.mark.parametrize(("model", "most"), [("knn", 0.931), ("mf", 0.915)])
def test_the_error_on_the_five_folds_of_movielens(public_data, model, most):
    assert np.mean([rmse(exact(training, model), training, test) for training, test in folds(public_data)]) <= most


def folds(public_data):
    def read(name):
        return pl.read_csv(
            public_data / "ml-100k" / name,
            separator="\t",
            has_header=False,
            new_columns=["user", "item", "rating", "time"],
        )

    tests = [read(f"u{fold}.test") for fold in range(1, 6)]
    return [(read("u.data").join(test, ["user", "item"], how="anti"), test) for test in tests]
