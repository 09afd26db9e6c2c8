import hashlib
import json
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

import reticent
from reticent.data.catalog import Catalog
from reticent.models import file, hybrid, tfidf
from reticent.models.hybrid import content_weight
from reticent.models.summary import figures, in_words
from reticent.models.tfidf import words_of

SHOP = pl.DataFrame(
    {
        "item": ["hat", "scarf", "gloves", "pan", "pot", "lid"],
        "title": ["Red wool hat", "Red wool scarf", "Wool gloves", "Steel pan", "Steel pot", "Glass lid"],
    }
)


def build(*log, **options):
    return reticent.build(*log, quiet=True, **options)


def items(recommendations):
    return [entry.item for entry in recommendations]


def cosines(titles, texts=None):
    return words_of(Catalog(list(map(str, range(len(titles)))), titles, texts=texts)).cosines(np.arange(len(titles)))


@pytest.mark.parametrize("step", [7, 5000])
def test_cosines_are_those_of_scikit_learns_counts(monkeypatch, step):
    monkeypatch.setattr(tfidf, "_ITEMS_PER_STEP", step)
    rng = np.random.default_rng(0)
    titles = [", ".join(f"W{word}" for word in rng.zipf(1.4, 9) % 999) for _ in range(60)]
    counts = CountVectorizer().fit_transform(titles).toarray()
    vectors = normalize(np.sqrt(counts) * np.log(61 / np.count_nonzero(counts, axis=0)))
    apart = ~np.eye(60, dtype=bool)
    assert cosines(titles)[apart] == pytest.approx((vectors @ vectors.T)[apart], abs=0.01)


@pytest.mark.parametrize(
    "titles",
    [
        ["北京今日大雪", "上海股市上涨", "明天北京有大雪", "深圳股市下跌"],
        ["Выборы президента", "Футбольный матч", "ПРЕЗИДЕНТУ доложили", "Футбольная лига"],
        ["Cafe\u0301 opens", "River floods", "A new CAFÉ", "Rivers and river banks"],
        ["ฟุตบอลโลก", "อาหารไทย", "ทีมฟุตบอล", "ร้านอาหาร"],
        ["Heat (1995)", "Casablanca (1942)", "Fargo (1996)", "Laura (1944)"],
    ],
)
def test_any_script_finds_its_like(titles):
    assert (cosines(titles) - 9 * np.eye(4)).argmax(axis=1).tolist() == [2, 3, 0, 1]


def test_copies_of_a_long_text_have_a_cosine_of_one():
    texts = [" ".join(f"w{word}" for word in range(first, first + 200)) for first in (0, 0, 150, 900)]
    assert cosines(list("abcd"), texts)[0, 1] == pytest.approx(1, abs=0.02)


def test_a_catalogue_alone_is_a_model_and_costs_nothing(tmp_path):
    build(catalog=SHOP, output=tmp_path / "site.model")
    model = reticent.load(tmp_path / "site.model")
    listed = model.recommend(["hat"])
    assert [(entry.item, entry.reason) for entry in listed[:3]] == [
        ("scarf", "because you read Red wool hat"),
        ("gloves", "because you read Red wool hat"),
        ("pan", "in the catalogue"),
    ]
    assert (model.epsilon, figures(model.contents)["private"], reticent.Ledger().datasets()) == (0, True, [])
    assert "nothing about any reader" in in_words(model.contents)[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Give a log"),
        ({"catalog": ["a", "b"]}, "nothing to rank"),
        ({"catalog": SHOP, "model": "popularity"}, "needs a log"),
        ({"log": pl.DataFrame({"user": [1], "item": [1]}), "model": "content"}, "needs a --catalog"),
        ({"catalog": ["a", "b"], "embeddings": "any"}, "titles or text"),
    ],
)
def test_a_build_with_nothing_to_go_by_says_what_it_needs(options, cause):
    with pytest.raises(reticent.ReticentError, match=cause):
        build(**options)


def test_p_tangos_published_weight():
    assert content_weight(np.float32(0.5), np.float32(1.5)) == 0.75


@given(st.sets(st.integers(0, 359), min_size=2, max_size=25))
def test_the_blend_is_the_manuals(model, history):
    with patch.object(hybrid, "_YARDSTICK_ITEMS", 360):  # the errors are otherwise taken on a sample of the items
        listed = reticent.Model(model.contents).recommend([model.items[item] for item in history], 10)
    contents, liked = model.contents, sorted(history)
    size, learned = len(contents.items), len(contents.links)
    vectors = np.zeros((size, contents.features.dimensions))
    np.put_along_axis(vectors, contents.features.terms.astype(int), contents.features.weights / 255, axis=1)
    similar = (vectors * (vectors.mean(axis=0) + 0.001) ** -0.3) @ vectors.T
    unit = max(contents.popularity.sum(), 1)
    popularity, links = contents.popularity / unit, np.pad(contents.links.dense(), (0, size - learned)) / unit
    reads = 2.5 + sum(item < learned for item in liked)
    together = popularity * np.minimum(popularity / np.sort(popularity)[-learned], 1) + links[liked].sum(axis=0) / reads
    likeness = similar[liked].mean(axis=0)

    def error(scores, left_out):
        shares = [np.mean(scores > value + 1e-9) + np.mean(abs(scores - value) <= 1e-9) / 2 for value in left_out]
        return ((sum(shares) + 1) / (len(liked) + 2)) ** 3

    errors = (
        error(likeness, [similar[item, [other for other in liked if other != item]].mean() for item in liked]),
        error(together, [together[item] - links[item, item] / reads for item in liked]),
    )
    weight = errors[1] / sum(errors) * len(liked) / (len(liked) + 5) * max(1 - popularity[:learned].sum(), 0.2)
    alike = likeness**3 * np.sqrt(popularity * size + 1.5)
    alike[liked] = 0
    scores = (1 - weight) * together + weight * alike / alike.sum()
    assert [entry.score for entry in listed] == pytest.approx(
        scores[contents.places_of(items(listed))].tolist(), rel=0.02
    )


def test_each_reader_gets_the_side_that_explains_their_history():
    """Everyone reads one letter's items, whatever their topic. A topic's items share a word."""
    catalog = pl.DataFrame(
        [(f"{letter}{n}", f"topic{n:02}") for letter in "abcdefghijkl" for n in range(12)],
        ["item", "title"],
        orient="row",
    )
    catalog = catalog.with_columns(title=pl.col("title").str.slice(3))
    rng = np.random.default_rng(0)
    rows = [(user, f"{'abcdefghijkl'[user % 12]}{n}") for user in range(1200) for n in rng.choice(12, 6, replace=False)]
    model = build(pl.DataFrame(rows, ["user", "item"], orient="row"), catalog=catalog, no_privacy=True)
    assert {item[0] for item in items(model.recommend([f"a{n}" for n in range(8)], 4))} == {"a"}
    assert {item[1:] for item in items(model.recommend([f"{letter}3" for letter in "abcdefgh"], 4))} == {"3"}


def test_the_noise_of_fifty_readers_does_not_drown_the_text(magazine):
    log, catalog = magazine
    history = catalog.filter(pl.col("category") == catalog["category"][0])["item"].head(3).to_list()
    by_text = set(items(build(catalog=catalog).recommend(history, 5)))
    models = [build(log.filter(pl.col("user") <= 50), catalog=catalog) for _ in range(9)]
    assert np.median([len(by_text.intersection(items(model.recommend(history, 5)))) for model in models]) >= 4


def test_expired_and_sold_out_items_are_never_listed_and_still_tell_of_taste():
    model = build(
        catalog=SHOP.with_columns(
            stock=pl.Series([0, 1, 1, 1, 0, 1]), expires=pl.Series([None, 4_000_000_000, *[None] * 4])
        )
    )
    assert items(model.recommend(["hat"], 2)) == ["scarf", "gloves"]
    assert set(items(model.recommend(allow=SHOP["item"], now=4_000_000_000))) == {"gloves", "pan", "lid"}
    assert "pot" not in items(model.similar("pan"))


def test_a_reader_who_met_one_story_under_two_ids_counts_once():
    ids = ["https://a.example/x", "https://a.example/x?utm_source=mail", "https://a.example/y"]
    catalog = pl.DataFrame({"id": list("abc"), "url": ids, "title": ["Storm", "Storm", "Calm"]})
    log = pl.DataFrame({"user": [1, 1, 2], "item": ["a", "b", "c"]})
    model = build(log, catalog=catalog, model="popularity", no_privacy=True)
    assert dict(zip(model.items, model.contents.popularity.tolist(), strict=True)) == {"a": 0.5, "c": 0.5}
    assert items(model.recommend(["b"])) == ["c"] == model.recommend_all(log.head(2), quiet=True)["item"].to_list()


def test_a_newer_catalogue_keeps_the_links_and_brings_its_items_in(model, magazine):
    catalog = magazine[1].with_columns(pl.col("item").cast(pl.String))
    twin = catalog.head(1).with_columns(item=pl.lit("new"))
    later = model.with_catalog(pl.concat([catalog, twin]))
    assert np.array_equal(later.contents.links.dense(), model.contents.links.dense())
    assert "new" in items(later.similar(catalog["item"][0], 5))
    assert later.epsilon == model.epsilon
    with pytest.raises(reticent.DataError, match="drop_unlisted"):
        model.with_catalog(twin)
    assert model.with_catalog(twin, drop_unlisted=True).items == ("new",)


def test_embeddings_find_meaning_with_no_word_in_common(embedding_model, tmp_path):
    titles = ["Puppies need daily walks", "Shares fall on inflation fears", "Training your dog", "Stock markets tumble"]
    build(
        catalog=pl.DataFrame({"item": list("abcd"), "title": titles}), embeddings=embedding_model, output=tmp_path / "m"
    )
    model = reticent.load(tmp_path / "m")
    assert [model.recommend([item], 1)[0].item for item in "abcd"] == list("cdab")


json_values = st.recursive(
    st.none() | st.integers(-1, 9) | st.integers() | st.floats() | st.text(max_size=2), st.lists, max_leaves=7
)


@given(st.data())
def test_forged_parts_and_details_are_refused_or_safe_to_use(data):
    log = pl.DataFrame({"user": [1, 1, 1], "item": ["hat", "pan", "pot"], "time": 1_700_000_000})
    catalog = SHOP.with_columns(published=1_700_000_000, expires=4_000_000_000, stock=1)
    follows = build(log, catalog=catalog, model="covisitation", no_privacy=True).contents.follows
    body = zlib.decompress(file.encode(replace(build(catalog=catalog).contents, follows=follows))[44:])
    end = 4 + int.from_bytes(body[:4], "little")
    header, arrays = json.loads(body[4:end]), bytearray(body[end:])
    holder = data.draw(st.sampled_from([header, header["details"], header["parts"], *header["parts"].values(), arrays]))
    if holder is arrays:
        arrays[data.draw(st.integers(28, len(arrays) - 1))] = data.draw(st.integers(0, 255))
    else:
        holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(json_values)
    text = json.dumps(header).encode()
    packed = zlib.compress(struct.pack("<I", len(text)) + text + arrays)
    with suppress(reticent.ModelFileError):
        model = reticent.Model(file.decode(b"RETICENT\1\0\0\0" + hashlib.sha256(packed).digest() + packed))
        assert all(np.isfinite(entry.score) for entry in model.recommend(model.items[:2]))


def test_text_beats_private_popularity_on_a_small_site(public_data):
    films = public_data / "ml-latest-small"
    results = reticent.evaluate(
        films / "ratings.csv", catalog=films / "movies.csv", epsilons=1, draws=5, quiet=True
    ).results
    assert results[0].metrics["recall"].value > results[1].metrics["recall"].value + 0.02
