"""Floors that catch a broken model. They lie several deviations below the figures that the benchmark measures."""

import reticent


def recalls(log, draws=1, **options):
    evaluation = reticent.evaluate(log, quiet=True, draws=draws, **options)
    return {(result.model, result.epsilon): result.metrics["recall"].value for result in evaluation.results}


def test_on_news_a_private_model_keeps_most_of_the_gain_over_popularity(public_data):
    recall = recalls(public_data / "globo" / "clicks.parquet", epsilons=[1, None])
    floor = recall["popularity", None]
    assert recall["default", None] > 2 * floor
    assert recall["default", 1] - floor > 0.8 * (recall["default", None] - floor)


def test_on_long_histories_accuracy_rises_with_epsilon(public_data):
    folder = public_data / "ml-1m"
    catalog = {"catalog": folder / "movies.dat", "catalog_encoding": "latin-1"}
    recall = recalls(folder / "ratings.csv.gz", rating="none", epsilons=[1, 4], draws=4, **catalog)
    assert recall["popularity", 1] + 0.05 < recall["default", 1] < recall["default", 4] - 0.04
