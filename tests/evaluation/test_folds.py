import numpy as np
import polars as pl
import pytest
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

import reticent
from rated import dense_ratings, with_ratings
from reticent.data.interactions import read_interactions
from reticent.data.likes import RatingScale
from reticent.data.ratings import rated
from reticent.evaluation.results import Protocol
from reticent.evaluation.splits import splits_of

ROWS = with_ratings(dense_ratings(150, 25, 0.6)[0])
LOG = read_interactions(pl.concat([ROWS, ROWS[::3]]))


def splits(split):
    return list(
        splits_of(
            LOG, RatingScale(0, 5), np.arange(25, dtype=np.int32), Protocol(split=split, n=5, draws=1, seed=0, folds=4)
        )
    )


def test_folds_by_rows_test_every_rating_once_and_never_one_that_was_learned():
    folds = splits("rows")
    assert sorted(np.concatenate([fold.hidden.keys() for fold in folds])) == sorted(rated(LOG).keys())
    assert not any(np.isin(fold.hidden.keys(), rated(fold.training).keys()).any() for fold in folds)


def test_folds_by_readers_test_every_reader_once_and_learn_from_none_of_them():
    folds = splits("readers")
    tested = np.concatenate([fold.readers for fold in folds])
    assert len(set(tested)) == len(tested) > 140
    assert not any(np.isin(fold.hidden.owners, fold.training.users).any() for fold in folds)


def test_the_errors_are_scikit_learns_for_what_build_and_predict_give():
    def frame(ratings):
        return pl.DataFrame({"user": ratings.owners, "item": ratings.items, "rating": ratings.strengths})

    expected = []
    for fold in splits("rows"):
        known, hidden = frame(fold.known), frame(fold.hidden)
        model = reticent.build(known, model="grouplens", no_privacy=True, quiet=True)
        truth, predicted = (
            hidden["rating"].to_numpy(),
            model.predict_all(known, hidden, quiet=True)["prediction"].to_numpy(),
        )
        parts = (slice(None), np.isin(truth, [1, 5]), np.isin(truth, [2, 3, 4]))
        expected.append(
            [
                error(truth[part], predicted[part])
                for part in parts
                for error in (root_mean_squared_error, mean_absolute_error)
            ]
        )
    (result,) = reticent.evaluate(pl.concat([ROWS, ROWS[::3]]), models="grouplens", folds=4, quiet=True).results
    found = [result.metrics[name + part].value for part in ("", "_extreme", "_moderate") for name in ("rmse", "mae")]
    assert found == pytest.approx(np.mean(expected, axis=0), abs=1e-3)
