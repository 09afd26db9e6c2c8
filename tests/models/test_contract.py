"""What holds for every model that --model can name."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import reticent
from rated import with_ratings
from reticent.data.sample import generate_sample
from reticent.models import file
from reticent.models.kinds import KINDS
from reticent.models.summary import figures, in_words

LOG, CATALOG = generate_sample(12_000, items=180)
LOG = LOG.with_columns(pl.col("time") % 86_400_000 + 1_704_067_200_000).sort("time")  # one day, for the timely models
LOG = with_ratings(LOG)
FOLLOWS = pl.DataFrame({"source": np.arange(3000) // 3, "target": np.arange(3000) * 7 % 1000})
EXPIRED, SOLD_OUT = (LOG["item"].value_counts(sort=True)["item"][rank] for rank in (0, 1))
CATALOG = CATALOG.with_columns(
    expires=pl.when(pl.col("item") == EXPIRED).then(pl.lit("2020-01-01")),
    stock=(pl.col("item") != SOLD_OUT).cast(pl.Int32),
)
LIVE = {str(item) for item in CATALOG["item"] if item not in (EXPIRED, SOLD_OUT)}
IMPERSONAL, SOCIAL = {"popularity", "trending"}, {"trust", "friends"}
# Their lists lean on popularity, so a history is seldom the reason. That of friends would give a link away.
PERSONAL = (
    {name for name, kind in KINDS.items() if not kind.needs_ratings} - IMPERSONAL - SOCIAL - {"typical", "private-als"}
)

QUICK = {
    "influence-limiter": "influence-limiter:reputation=1",
    "bayesian-mf": "bayesian-mf:rounds=8,rank=4",
    "microaggregation": "microaggregation:k=100",
    "polat-du-svd": "polat-du-svd:noise=0.2",  # at its usual noise, so few readers give lists no better than chance
    "grouplens": "grouplens:neighbours=40",
}

pytestmark = pytest.mark.parametrize("name", KINDS)


@cache
def built(name):
    privacy = {"epsilon": 4} if KINDS[name].is_private else {"no_privacy": True}
    return reticent.build(LOG, catalog=CATALOG, model=QUICK.get(name, name), quiet=True, **privacy, **more_for(name))


def more_for(name):
    return {"graph": FOLLOWS} if name == "trust" else {}


@cache
def histories():
    return dict(LOG.filter(pl.col("user") <= 40).group_by("user", maintain_order=True).agg("item").iter_rows())


def items(listed):
    return [entry.item for entry in listed]


def test_it_says_what_it_is_and_ranks_the_same_from_its_file(name, tmp_path):
    built(name).save(tmp_path / "site.model")
    loaded = reticent.load(tmp_path / "site.model")
    for history in list(histories().values())[:5]:
        assert loaded.recommend(history, 200) == built(name).recommend(history, 200)
    assert figures(loaded.contents)["model"] == name
    assert loaded.epsilon == ((4 if KINDS[name].learns else 0) if KINDS[name].is_private else None)
    assert in_words(loaded.contents) == in_words(built(name).contents)


def test_it_lists_every_item_but_the_seen_the_expired_and_the_sold_out(name):
    for history in ({"3": 1, "5": 0.2, "8": 0}, {"8": 0}, {str(EXPIRED): 1}, dict.fromkeys(LIVE, 1)):
        listed = built(name).recommend(history, 1000)
        assert sorted(items(listed)) == sorted(LIVE - set(history))
        scores = [entry.score for entry in listed]
        assert np.isfinite(scores).all()
        assert scores == sorted(scores, reverse=True)


def test_pages_make_up_one_list(name):
    for history in ([], [3, 5, 8]):
        pages = [entry for page in range(1, 31) for entry in built(name).recommend(history, 7, page=page)]
        assert pages == built(name).recommend(history, 210)


def test_an_empty_and_an_unknown_history_get_the_same_impersonal_list(name):
    listed = built(name).recommend([], 10)
    assert len(listed) == 10
    assert listed == built(name).recommend(["unknown"], 10)
    assert not any(entry.reason.startswith("because") for entry in listed)


def test_a_reason_names_something_that_was_liked(name):
    model, reasons = built(name), 0
    for first, *liked in (list(dict.fromkeys(history)) for history in histories().values()):
        possible = {f"because you read {title}" for title in CATALOG.filter(pl.col("item").is_in(liked))["title"]}
        given = {entry.reason for entry in model.recommend({first: 0} | dict.fromkeys(liked, 1))}
        assert given <= possible | {model.contents.plain_reason}
        reasons += bool(given & possible)
    assert reasons >= 10 or name not in PERSONAL
    assert reasons == 0 or name not in IMPERSONAL | SOCIAL


def test_a_batch_agrees_with_one_history_at_a_time(name):
    rows = [(user, item) for user, history in histories().items() for item in history] + [(0, 9999)]
    table = built(name).recommend_all(pl.DataFrame(rows, ["user", "item"], orient="row"), 10, quiet=True)
    for user, history in (histories() | {0: [9999]}).items():
        single, batch = built(name).recommend(history, 1000, reader=user), table.filter(pl.col("user") == str(user))
        by_item = {entry.item: entry for entry in single}
        # Rounding may swap two items of all but equal score.
        assert batch["score"].to_list() == pytest.approx([entry.score for entry in single[:10]], rel=1e-4)
        assert batch["score"].to_list() == pytest.approx([by_item[item].score for item in batch["item"]], rel=1e-4)
        assert batch["reason"].to_list() == [by_item[item].reason for item in batch["item"]]


def test_it_outlives_a_change_of_catalogue(name):
    newer = pl.concat([CATALOG[60:], CATALOG[:5].with_columns(pl.col("item") + 1000)]).drop("expires", "stock")
    listed = built(name).with_catalog(newer).recommend([3, 70], 1000)
    assert sorted(items(listed)) == sorted(str(item) for item in newer["item"] if item != 70)


def test_it_beats_a_random_order_and_with_ratings_their_mean(name):
    log = LOG.filter(pl.col("user") % 3 == 0) if not KINDS[name].is_private else LOG
    options = {"catalog": CATALOG, "epsilons": 1, "draws": 1, "quiet": True} | more_for(name)
    if name == "friends":
        log, options["catalog"] = (
            pl.DataFrame(
                [(a, b) for a in range(180) for b in range(a) if a // 15 == b // 15], ["user", "item"], orient="row"
            ),
            None,
        )
    (result,) = reticent.evaluate(log, models=QUICK.get(name, name), **options).results
    assert result.metrics["recall"].value > 1.5 * 20 / len(CATALOG)
    assert ("rmse" in result.metrics) == built(name).contents.predicts_ratings
    # Those that go by z-scores start from the reader's own mean, which a few ratings give only roughly.
    most = 1.1 if name in ("svd", "polat-du", "polat-du-svd") else 0.95
    assert "rmse" not in result.metrics or result.metrics["rmse"].value < most * LOG["rating"].std()


def test_it_predicts_every_pair_in_order_as_for_one_reader_at_a_time(name, tmp_path):
    known = LOG.filter(pl.col("user") <= 12).unique(["user", "item"], maintain_order=True).drop("time")
    pairs = pl.DataFrame({"user": [3, 1, 3, 99_999, 12, 3], "item": [7, 7, 9999, 20, 150, 7]})
    built(name).save(tmp_path / "site.model")
    model = reticent.load(tmp_path / "site.model")
    known = known if model.contents.predicts_ratings else known.drop("rating")
    table = model.predict_all(known, pairs, quiet=True)
    assert table.select("user", "item").equals(pairs.cast(pl.String))
    for user, item, prediction in table.iter_rows():
        own = known.filter(pl.col("user") == int(user))
        history = dict(own.select("item", "rating").iter_rows()) if "rating" in own else own["item"].to_list()
        assert [prediction] == pytest.approx(built(name).predict(history, [item], reader=user), rel=1e-4, abs=1e-6)
        if model.contents.predicts_ratings:
            assert 0 <= prediction <= 5
        elif listed := model.recommend(history, allow=[item], reader=user):
            assert prediction == pytest.approx(listed[0].score, rel=1e-4)


def test_without_a_guarantee_it_is_built_only_on_request_and_says_what_it_exposes(name, tmp_path):
    if KINDS[name].is_private:
        assert figures(built(name).contents)["exposes"] is None
        return
    with pytest.raises(reticent.OptionError, match="needs --no-privacy"):
        reticent.build(LOG, model=name, output=tmp_path / "site.model", **more_for(name))
    assert not (tmp_path / "site.model").exists()
    assert (
        in_words(built(name).contents)[0] == f"NOT PRIVATE. This file holds {KINDS[name].exposes}. Do not publish it."
    )


@pytest.mark.parametrize(
    "rows",
    [[(1, 1, 4)], [(user, item, 4) for user in range(12) for item in (1, 2)], [(1, 1, 4), (2, 2, None), (2, 3, 1)]],
)
@pytest.mark.parametrize("has_ratings", [True, False])
def test_a_tiny_log_gives_a_working_model_or_a_clear_error(name, rows, has_ratings):
    log = pl.DataFrame(rows, {"user": int, "item": int, "rating": float}, orient="row").with_columns(time=1_704_067_200)
    log = log if has_ratings else log.drop("rating")
    options = {"catalog": CATALOG[:9]} if KINDS[name].reads_text else {}
    for no_privacy in {True, not KINDS[name].is_private}:
        try:
            model = reticent.build(
                log, model=QUICK.get(name, name), no_privacy=no_privacy, quiet=True, **options, **more_for(name)
            )
        except reticent.DataError:
            assert (KINDS[name].needs_ratings and not has_ratings) or name == "microaggregation"
            continue
        model = reticent.Model(file.decode(file.encode(model.contents)))
        assert np.isfinite(
            [*model.predict({1: 4, 77: 2}, [1, 2, 88]), *(entry.score for entry in model.recommend([1]))]
        ).all()
