"""What holds for every model that --model can name."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import reticent
from reticent.data.sample import generate_sample
from reticent.models.kinds import KINDS
from reticent.models.summary import figures, in_words

LOG, CATALOG = generate_sample(12_000, items=180)
LOG = LOG.with_columns(pl.col("time") % 86_400_000 + 1_704_067_200_000).sort("time")  # one day, for the timely models
EXPIRED, SOLD_OUT = (LOG["item"].value_counts(sort=True)["item"][rank] for rank in (0, 1))
CATALOG = CATALOG.with_columns(
    expires=pl.when(pl.col("item") == EXPIRED).then(pl.lit("2020-01-01")),
    stock=(pl.col("item") != SOLD_OUT).cast(pl.Int32),
)
LIVE = {str(item) for item in CATALOG["item"] if item not in (EXPIRED, SOLD_OUT)}
PERSONAL = set(KINDS) - {"popularity", "trending"}

pytestmark = pytest.mark.parametrize("name", KINDS)


@cache
def built(name):
    return reticent.build(LOG, catalog=CATALOG, model=name, epsilon=4, quiet=True)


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
    assert loaded.epsilon == (4 if KINDS[name].recipe else 0)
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
    assert reasons >= 10 if name in PERSONAL else reasons == 0


def test_a_batch_agrees_with_one_history_at_a_time(name):
    rows = [(user, item) for user, history in histories().items() for item in history] + [(0, 9999)]
    table = built(name).recommend_all(pl.DataFrame(rows, ["user", "item"], orient="row"), 10, quiet=True)
    for user, history in (histories() | {0: [9999]}).items():
        single, batch = built(name).recommend(history, 1000), table.filter(pl.col("user") == str(user))
        by_item = {entry.item: entry for entry in single}
        # Rounding may swap two items of all but equal score.
        assert batch["score"].to_list() == pytest.approx([entry.score for entry in single[:10]], rel=1e-4)
        assert batch["score"].to_list() == pytest.approx([by_item[item].score for item in batch["item"]], rel=1e-4)
        assert batch["reason"].to_list() == [by_item[item].reason for item in batch["item"]]


def test_it_outlives_a_change_of_catalogue(name):
    newer = pl.concat([CATALOG[60:], CATALOG[:5].with_columns(pl.col("item") + 1000)]).drop("expires", "stock")
    listed = built(name).with_catalog(newer).recommend([3, 70], 1000)
    assert sorted(items(listed)) == sorted(str(item) for item in newer["item"] if item != 70)


def test_it_beats_a_random_order(name):
    (result,) = reticent.evaluate(LOG, catalog=CATALOG, models=name, epsilons=1, draws=1, quiet=True).results
    assert result.metrics["recall"].value > 1.5 * 20 / len(CATALOG)
