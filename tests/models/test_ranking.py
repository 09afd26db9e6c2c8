import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from reticent import OptionError
from reticent.data.sample import generate_sample
from reticent.models import batch

histories = st.lists(st.integers(1, 730), max_size=30)


@pytest.fixture(scope="module")
def partial_model(tmp_path_factory):
    """Some of its items are learned, and many of the others tie."""
    log, catalog = generate_sample(8000)
    model = reticent.build(log, catalog=catalog, ledger=tmp_path_factory.mktemp("ledger") / "ledger", quiet=True)
    assert 45 < len(model.contents.links) < 600
    return model


def items(recommendations):
    return [entry.item for entry in recommendations]


@given(
    histories, st.integers(1, 800), st.sets(st.integers(1, 720), max_size=50), st.none() | st.sets(st.integers(1, 720))
)
def test_the_list_is_the_top_of_the_documented_scores(partial_model, without_text, history, n, deny, allow):
    partial_model = without_text(partial_model)
    contents, learned = partial_model.contents, len(partial_model.contents.links)
    liked = [number for number in range(learned) if int(contents.items[number]) in history]
    scores = contents.popularity.astype(np.float64)
    scores[:learned] += contents.links.dense()[liked].sum(axis=0) / (2.5 + len(liked))
    left = {
        item: score
        for item, score in zip(contents.items, scores, strict=True)
        if int(item) not in {*history, *deny} and (allow is None or int(item) in allow)
    }
    listed = partial_model.recommend(history, n, allow=allow, deny=deny)
    assert len(set(items(listed))) == len(listed) == min(n, len(left))
    assert [entry.score for entry in listed] == pytest.approx(sorted(left.values(), reverse=True)[:n], abs=1e-6)
    assert [entry.score for entry in listed] == pytest.approx([left[item] for item in items(listed)], abs=1e-6)


@given(histories, st.integers(30, 250))
def test_pages_join_into_the_whole_list(partial_model, history, n):
    pages = [entry for page in range(1, 720 // n + 3) for entry in partial_model.recommend(history, n, page=page)]
    assert pages == partial_model.recommend(history, 10**30)


@pytest.mark.parametrize("request_", [{}, {"page": 3}, {"categories": ["Science", "food"]}, {"include_seen": True}])
@pytest.mark.parametrize("has_text", [False, True])
def test_a_batch_agrees_with_one_history_at_a_time(partial_model, without_text, has_text, request_):
    partial_model = partial_model if has_text else without_text(partial_model)
    log = generate_sample(300, seed=2)[0].unique(["user", "item"], maintain_order=True)
    weights = {"view": 1, "purchase": 4, "dislike": -1}
    log = log.with_columns(event=pl.Series(np.random.default_rng(0).choice(list(weights), len(log))))
    table = partial_model.recommend_all(log, 5, quiet=True, **request_)
    assert table.columns == ["user", "item", "rank", "score", "reason"]
    for (user,), rows in log.group_by("user"):
        history = {item: weights[event] for _, item, _, event in rows.rows()}
        alone = partial_model.recommend(history, 5, **request_)
        together = table.filter(user=str(user))
        assert together["score"].to_list() == pytest.approx([entry.score for entry in alone], rel=1e-3, abs=1e-6)
        # Items with the same text can tie, and then rounding orders them.
        tied = partial_model.recommend(history, 720, **request_ | {"page": 1}) if has_text else alone
        expected = [next(entry for entry in tied if entry.item == item) for item in together["item"]]
        assert together["reason"].to_list() == [entry.reason for entry in expected]
        assert together["score"].to_list() == pytest.approx([entry.score for entry in expected], rel=1e-3, abs=1e-6)
        assert together["rank"].to_list() == [(request_.get("page", 1) - 1) * 5 + rank for rank in range(1, 6)]


@pytest.mark.parametrize("request_", [{}, {"deny": range(0, 360, 3)}, {"include_seen": True}])
def test_the_shortlist_changes_no_list(model, without_text, magazine, request_, monkeypatch):
    model, log = without_text(model), magazine[0].head(30_000)
    whole = model.recommend_all(log, 3, quiet=True, **request_)
    monkeypatch.setattr(batch, "_SHORTLIST_PER_PLACE", 1)
    assert model.recommend_all(log, 3, quiet=True, **request_).equals(whole)
    assert 0.01 < whole["item"].is_in(model.items[90:]).mean() < 0.9  # both from within the shortlist and from beyond


@pytest.mark.parametrize("history", [[], ["unknown", "other"], {"unknown": 3}])
def test_an_empty_or_unknown_history_gives_popular_items(model, magazine, history):
    listed = model.recommend(history, 5)
    most_read = magazine[0].unique(["user", "item"])["item"].value_counts(sort=True)["item"].head(10)
    assert {entry.reason for entry in listed} == {"popular"}
    assert set(items(listed)) <= set(most_read.cast(pl.String))


def test_a_reader_who_has_seen_everything_gets_nothing_and_the_batch_goes_on(model):
    log = pl.DataFrame({"user": ["before", *["glutton"] * 360, "after"], "item": ["1", *model.items, "unknown"]})
    assert model.recommend(model.items) == []
    assert model.recommend_all(log, 2, quiet=True)["user"].to_list() == ["before", "before", "after", "after"]


def test_recommendations_follow_the_theme_and_name_their_cause(model):
    first, second = (model.recommend(categories=topic, n=1)[0] for topic in ("Science", "Food"))
    category = dict(zip(model.items, model.contents.categories, strict=True))
    causes = {category[read.item]: f"because you read {read.title}" for read in (first, second)}
    for entry in model.recommend([first.item, second.item], 4):
        assert entry.reason == causes[category[entry.item]]
    for entry in model.similar(first.item, 4):
        assert (category[entry.item], entry.reason) == (category[first.item], f"similar to {first.title}")
        assert entry.item != first.item


def test_liked_items_come_back_on_request_and_disliked_ones_never(model):
    liked, disliked = model.items[:2]
    listed = items(model.recommend({liked: 1, disliked: -1}, 1000, include_seen=True))
    assert liked in listed[:10]
    assert disliked not in listed
    assert model.recommend({disliked: 0}) == model.recommend([], deny=[disliked])


def test_integers_mean_their_text_and_one_id_is_a_history(model):
    expected = model.recommend(["17"])
    for history in ([17], np.array([17]), 17, "17", (" 17",), pl.Series([17]), iter([17, 17]), {17: 1e300}):
        assert model.recommend(history) == expected
    assert model.recommend(["017"]) != expected


@pytest.mark.parametrize(
    "request_",
    [
        {"n": 0},
        {"n": 2.5},
        {"page": 0},
        {"history": [None]},
        {"history": pl.DataFrame({"item": [1]})},
        {"history": {"1": float("nan")}},
    ],
)
def test_an_unusable_request_is_refused(model, request_):
    with pytest.raises(OptionError):
        model.recommend(**request_)


def test_a_repr_shows_no_history(model):
    best = model.recommend(model.items[:1])[0]
    assert best.reason.startswith("because")
    assert best.reason not in repr(best)
    assert repr(model) == "Model('default', 360 items, ε=1, δ=1e-06)"


def test_a_rating_of_one_is_never_guessed_to_be_a_like(model):
    log = pl.DataFrame({"user": ["u"], "item": [model.items[0]], "rating": [1]})
    with pytest.raises(reticent.DataError, match="--rating-scale"):
        model.recommend_all(log, quiet=True)
    assert set(model.recommend_all(log, rating_scale=(1, 5), quiet=True)["reason"]) == {"popular"}


def test_an_address_is_known_with_its_query():
    site = reticent.build(pl.DataFrame({"user": 1, "url": ["/a?x=1", "/b"]}), no_privacy=True, quiet=True)
    assert items(site.recommend(["/a?y=2"])) == ["/b"]
