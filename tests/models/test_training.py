import zlib

import numpy as np
import polars as pl
import pytest

import reticent
from reticent.data.sample import generate_sample
from reticent.models import file
from reticent.models.summary import in_words
from reticent.privacy import curator


def body(model):
    return zlib.decompress(file.encode(model.contents)[44:])


def build(log, **options):
    return reticent.build(log, quiet=True, **options)


def rated(readers, rows):
    return pl.DataFrame(
        [(user, *row) for user in range(readers) for row in rows], ["user", "item", "rating"], orient="row"
    )


@pytest.mark.parametrize("epsilon", [1, 1000])
def test_no_reader_and_no_item_of_one_reader_is_in_the_file(magazine, epsilon):
    log = magazine[0].select(user=pl.format("reader-{}", "user"), item=pl.format("item-{}", "item"))
    one_each = log.select("user", item=pl.format("secret-{}", "user"))  # with as many repeats as the reader has rows
    hoarder = pl.DataFrame({"user": "reader-0", "item": [f"secret-{number}-0" for number in range(5000)]})
    loners = pl.DataFrame({"user": [f"reader-x{n}" for n in range(500)], "item": [f"secret-x{n}" for n in range(500)]})
    written = body(build(pl.concat([log, one_each, hoarder, loners]), epsilon=epsilon, delta=1e-12))
    assert b"item-" in written
    assert b"reader-" not in written
    assert b"secret" not in written


@pytest.mark.parametrize("with_catalog", [True, False])
def test_a_model_is_a_function_of_the_noisy_sums_alone(magazine, with_catalog, monkeypatch):
    """Replay one build's noisy sums into a build from another log, with other sizes, order and ratings."""
    log, catalog = magazine
    tape, add_noise = [], curator.Curator._add_noise
    options = {"catalog": catalog} if with_catalog else {}

    def record(self, sums, share):
        tape.append(add_noise(self, sums, share))
        return tape[-1]

    def replay(self, sums, share):
        add_noise(self, sums, share)
        return tape.pop(0)

    monkeypatch.setattr(curator.Curator, "_add_noise", record)
    first = body(build(log.with_columns(rating=5), **options))
    monkeypatch.setattr(curator.Curator, "_add_noise", replay)
    other = generate_sample(9000, items=360, seed=1)[0].with_columns(rating=90)
    assert body(build(other, **options)) == first
    assert not tape


def test_two_builds_draw_different_noise(magazine, model):
    assert body(build(magazine[0], catalog=magazine[1])) != body(model)


def test_without_noise_the_order_and_repeats_of_rows_do_not_matter(magazine):
    log = magazine[0]
    jumbled = pl.concat([log, log.head(5000)]).sample(fraction=1, shuffle=True, seed=1)
    assert body(build(log, no_privacy=True)) == body(build(jumbled, no_privacy=True))


@pytest.mark.parametrize(
    ("low", "high", "middle"),
    [(1, 5, 2.5), (2, 4.5, 2.5), (0, 1, 0.5), (-1, 1, 0), (4, 9, 5), (-9, 7, 0), (30, 90, 50)],
)
def test_a_low_rating_is_no_like_on_any_usual_scale(low, high, middle):
    model = build(rated(1000, [("hated", float(low)), ("loved", float(high))]))
    assert model.contents.rating_scale.middle == middle
    assert model.items == ("loved",)


def test_one_readers_ratings_do_not_change_the_scale_for_the_others():
    log = pl.concat([rated(1000, [("hated", 1), ("loved", 5)]), rated(1, [("odd", 100)])])
    assert build(log).items == ("loved",)


def test_a_given_scale_overrules_the_vote():
    log = rated(1000, [("fair", 3), ("loved", 5)])
    assert sorted(build(log).items) == ["fair", "loved"]
    assert build(log, rating_scale=(1, 5)).items == ("loved",)


def test_readers_times_items_above_two_to_the_31():
    size = 70_000
    log = pl.DataFrame({"user": np.arange(size), "item": np.arange(size)})
    fans = pl.DataFrame({"user": np.arange(size - 3000, size)}).join(
        pl.DataFrame({"item": [size - 1, size - 2]}), how="cross"
    )
    model = build(pl.concat([log, fans]), catalog=range(size), epsilon=8)
    assert [entry.item for entry in model.recommend([size - 1], n=1)] == [str(size - 2)]
    table = model.recommend_all(log, n=1, quiet=True)
    assert len(table) == size
    assert table["item"].tail(2).to_list() == [str(size - 1), str(size - 2)]


def test_a_small_site_gets_popularity_content_and_advice():
    log, catalog = generate_sample(200)
    model = build(log, catalog=catalog)
    assert not len(model.contents.links)
    assert any(entry.reason.startswith("because") for entry in model.recommend(model.items[-3:]))
    assert "Too few readers" in in_words(model.contents)[-1]


def test_a_tiny_site_without_a_catalogue_names_nothing_and_says_what_to_do():
    model = build(pl.DataFrame({"user": [1, 1, 2], "item": ["a", "b", "a"]}))
    assert (model.items, model.recommend(["a"])) == ((), [])
    assert model.recommend_all(pl.DataFrame({"user": [1], "item": ["a"]}), quiet=True).is_empty()
    assert "--catalog" in in_words(model.contents)[-1]


def test_a_small_catalogue_with_many_readers_is_learned():
    shelves = [("tea", "pot"), ("ink", "pen"), ("oar", "boat")]
    log = pl.DataFrame(
        [(user, item) for user in range(6000) for item in shelves[user % 3]], ["user", "item"], orient="row"
    )
    for options in ({}, {"catalog": [*log["item"].unique(), *map(str, range(1000))]}, {"no_privacy": True}):
        model = build(log, **options)
        assert [(best.item, best.reason) for best in model.recommend(["ink"], n=1)] == [("pen", "because you read ink")]


@pytest.mark.parametrize(
    "rows",
    [
        [(1, "a")],
        [(1, "a"), (2, "b")],
        [(1, "a"), (1, "b")],
        [(1, "a"), (1, "b"), (2, "c")],
        [(u, i) for u in (1, 2) for i in "abc"],
    ],
)
@pytest.mark.parametrize("privacy", [{"no_privacy": True}, {"epsilon": 1e-3}, {"epsilon": 1e9}])
def test_degenerate_logs_give_a_valid_file(rows, privacy):
    model = build(pl.DataFrame(rows, ["user", "item"], orient="row"), catalog=["a", "b", "c"], **privacy)
    reloaded = reticent.Model(file.decode(file.encode(model.contents)))
    assert sorted(entry.item for entry in reloaded.recommend(["a"])) == ["b", "c"]


def test_noise_is_not_taken_for_something_learned():
    log = pl.DataFrame({"user": np.repeat(np.arange(20), 2), "item": np.arange(40) % 12})
    assert sum(len(build(log, catalog=range(12)).contents.links) > 0 for _ in range(100)) <= 2


def test_a_log_is_refused_as_a_catalogue(magazine, tmp_path):
    log = magazine[0].head(100)
    log.write_csv(tmp_path / "bare.csv", include_header=False)
    for source, catalog in ((log, log), (log, log.clone()), (tmp_path / "*.csv", tmp_path / "bare.csv")):
        with pytest.raises(reticent.DataError, match="published whole"):
            build(source, catalog=catalog)


def test_a_log_with_no_like_is_refused_and_not_charged():
    with pytest.raises(reticent.DataError, match="counts as a like"):
        build(rated(500, [("a", 1), ("b", 2)]))
    assert reticent.Ledger().datasets() == []
