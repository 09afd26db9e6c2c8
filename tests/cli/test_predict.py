import csv
import json

import polars as pl
import pytest

import reticent
from rated import dense_ratings
from reticent.cli import main

TRAINING, TEST = dense_ratings(80, 20, 0.7)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TRAINING.write_csv("ratings.csv")
    TEST.write_csv("pairs.csv")

    def run(words, status=0):
        assert main(words.split()) == status
        return capsys.readouterr()

    return run


def test_predict_writes_what_python_gives_and_inspect_says_what_is_exposed(run):
    assert "NOT PRIVATE" in run("build ratings.csv -o m --no-privacy --model KNN:Similarity=pearson").err
    run("predict m --histories ratings.csv --pairs pairs.csv -o out.csv")
    expected = reticent.load("m").predict_all(TRAINING, TEST, quiet=True)
    assert pl.read_csv("out.csv", schema=expected.schema).equals(expected)
    figures = json.loads(run("inspect m --json").out)
    assert (figures["model"], figures["settings"], figures["predicts"]) == ("knn", "similarity=pearson", "ratings")
    assert "every reader's likes and ratings" in figures["exposes"]


def test_pairs_may_be_plain_or_laid_out_as_the_histories_are(run, tmp_path):
    for table, name in ((TRAINING, "odd.csv"), (TEST, "odd-pairs.csv")):
        table.select(film="item", stars="rating", who="user").write_csv(name, separator=";")
    (tmp_path / "bare.txt").write_text("".join(f"{user} {item}\n" for user, item, _ in TEST.iter_rows()))
    run("build ratings.csv -o m --no-privacy --model mf")
    expected = run("predict m --histories ratings.csv --pairs pairs.csv").out
    for pairs in ("pairs.csv", "odd-pairs.csv", "bare.txt"):
        assert (
            run(f"predict m --histories odd.csv --user who --item film --rating stars --pairs {pairs}").out == expected
        )


def test_the_pairs_own_header_comes_before_the_histories_positions(run):
    TRAINING.select("item", "user", "rating").write_csv("bare.csv", include_header=False)
    run("build ratings.csv -o m --no-privacy --model mf")
    expected = run("predict m --histories ratings.csv --pairs pairs.csv").out
    assert (
        run("predict m --histories bare.csv --no-header --user 2 --item 1 --rating 3 --pairs pairs.csv").out == expected
    )


def test_one_mistyped_rating_or_an_obfuscation_does_not_change_the_scale():
    slip = TRAINING.with_columns(pl.when(pl.int_range(pl.len()) == 7).then(55).otherwise("rating").alias("rating"))
    for log, model in ((slip, "svd"), (TRAINING, "mf:obfuscate=neutral,rate=1")):
        assert reticent.build(log, model=model, no_privacy=True, quiet=True).contents.predictor.ends.tolist() == [1, 5]
    clean, slipped = (reticent.evaluate(log, models="mf", folds=3, quiet=True).results[0] for log in (TRAINING, slip))
    assert slipped.metrics["mae_extreme"].value == pytest.approx(clean.metrics["mae_extreme"].value, abs=0.05)


def test_a_blank_column_of_ratings_is_as_good_as_none():
    blank = TRAINING.with_columns(rating=pl.lit(None, pl.Float64))
    evaluation = reticent.evaluate(blank, models=["default", "knn", "typical"], epsilons=[1, None], draws=1, quiet=True)
    assert "rmse" not in evaluation.metrics


def test_strangers_and_unknown_items_are_predicted_and_counted_and_ids_stay_text(run, tmp_path):
    (tmp_path / "new.csv").write_text("user,item\n=new,3\n3,007\n")
    run("build ratings.csv -o m --no-privacy")
    out, notes = run("predict m --histories ratings.csv --pairs new.csv")
    rows = list(csv.reader(out.splitlines()))[1:]
    assert [row[:2] for row in rows] == [["'=new", "3"], ["3", "007"]]
    for row, (column, value) in zip(rows, [("item", 3), ("user", 3)], strict=True):
        assert float(row[2]) == pytest.approx(TRAINING.filter(pl.col(column) == value)["rating"].mean(), abs=0.4)
    assert "no history: 1 of 2" in notes
    assert "does not know: 1 of 2" in notes


@pytest.mark.parametrize("row", [",3", "3,", "-,3"])
def test_a_pair_that_lacks_an_id_is_named_and_an_empty_row_passed_over(run, tmp_path, row):
    run("build ratings.csv -o m --no-privacy --model svd")
    (tmp_path / "new.csv").write_text("user,item\n1,3\n,\n2,3\n")
    out, notes = run("predict m --histories ratings.csv --pairs new.csv")
    assert len(out.splitlines()) == 3
    assert "Pairs: Read the user" in notes
    (tmp_path / "new.csv").write_text(f"user,item\n1,3\n{row}\n2,3\n")
    assert "new.csv, line 3" in run("predict m --histories ratings.csv --pairs new.csv", 2).err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("build ratings.csv -o x --model ease", "needs --no-privacy"),
        ("build ratings.csv -o x --no-privacy --model mf --rating none", "needs ratings"),
        ("build ratings.csv -o x --no-privacy --model knn:k=3", "no setting 'k'. It takes"),
        ("build ratings.csv -o x --no-privacy --model knn:similarity=dice", "It takes baseline, cosine"),
        ("build ratings.csv -o x --no-privacy --model mf:rank=0", "cannot use that rank"),
        ("build ratings.csv -o x --no-privacy --model mf:ridge=nan", "cannot use that ridge"),
        ("build ratings.csv -o x --no-privacy --model knn:centre=co-rated", "neighbourhoods of readers"),
        ("build ratings.csv -o x --no-privacy --model knn:rate=0.9", "go with obfuscate"),
        ("build ratings.csv -o x --model popularity:rank=3", "It takes none"),
        ("evaluate ratings.csv --model default --obfuscate all", "such as user-knn"),
        ("evaluate ratings.csv --obfuscate random", "It takes positive"),
        ("evaluate ratings.csv --obfuscate all --rate 50", "cannot use that rate"),
        ("evaluate ratings.csv --rate 0.5", "only with --obfuscate"),
        ("evaluate ratings.csv --folds 1", "from 2 to"),
        ("evaluate ratings.csv --folds 3 --split time", "readers or rows"),
        ("predict m --histories pairs.csv --rating none --pairs pairs.csv", "histories have none"),
        ("predict m --histories percent.csv --pairs pairs.csv", "knows ratings from 1 to 5"),
        ("predict m --histories ratings.csv --pairs pairs.csv -o pairs.csv", "pairs.csv"),
    ],
)
def test_a_mistake_is_named(run, words, cause):
    TRAINING.with_columns(pl.col("rating") * 20).write_csv("percent.csv")
    run("build ratings.csv -o m --no-privacy --model svd")
    assert cause in run(words, 2).err


def test_evaluate_shows_lists_ratings_and_privacy_for_the_models_that_have_them(run, tmp_path):
    words = "evaluate ratings.csv --model ease mf means --epsilon 2 --folds 3"
    ease, mf, means = json.loads(run(f"{words} --json --report r.html").out)["results"]
    assert (ease["epsilon"], ease["rmse"], mf["epsilon"], means["epsilon"], means["entropy"]) == (
        None,
        None,
        None,
        2,
        None,
    )
    assert mf["intervals"]["rmse"][0] < mf["rmse"] < mf["intervals"]["rmse"][1]
    assert "Anonymity set" in (tmp_path / "r.html").read_text()
    assert [line.split()[2] for line in run(words).out.splitlines() if line.startswith("model ")] == [
        "recall",
        "rmse",
        "entropy",
    ]
