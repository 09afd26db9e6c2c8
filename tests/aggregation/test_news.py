"""What a server makes of reading that moves, and of epochs that should change nothing."""

from dataclasses import replace

import numpy as np
import pytest

from reticent.aggregation.contributions import Contributions
from reticent.aggregation.release import Period, Release
from reticent.aggregation.totals import Totals
from reticent.data.catalog import Catalog
from reticent.data.details import Details
from reticent.models.listing import describe, listed
from reticent.models.model import Model
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator

GUARANTEE = Guarantee(1, 1e-6, "contribution")
IDS = [str(number) for number in range(100)]
LISTING = describe(Catalog(IDS))
HOUR, DAY = 3600, 86_400


def after(epochs, release=None, seconds=HOUR, listing=LISTING):
    release = release or Release.first(GUARANTEE)
    for readings in epochs:
        batch = Contributions.gather(lambda readings=readings: readings, release.public_ids(listing), [], select=False)
        start = release.totals.seconds
        release = release.after(batch, Curator(GUARANTEE), Period(start, start + seconds, 30 * DAY, listing))
        release = replace(release, totals=Totals.decode(release.totals.encode()))
    return release


def sittings(first, readers=4000):
    """Each reader opens one of twenty stories, and goes on to its partner."""
    ways_in = first + np.random.default_rng(first).integers(0, 20, readers)
    return [({str(item): 3, str(item ^ 1): 3}, {str(item ^ 1): str(item)}) for item in ways_in.tolist()]


def top(release, history=(), n=20):
    return [int(entry.item) for entry in Model(release.model).recommend(history, n)]


def test_where_stories_come_and_go_the_latest_are_shown_and_what_follows_them():
    release = after(sittings(first) for first in range(0, 40, 4))
    assert release.is_news(LISTING)
    assert sorted(top(release)) == list(range(36, 56))
    assert [top(release, [item], 1)[0] for item in range(40, 50)] == [item ^ 1 for item in range(40, 50)]


@pytest.mark.parametrize("readers", [450, 4000])
def test_a_steady_site_is_not_taken_for_news_and_asks_for_no_order(readers):
    release = after([sittings(0, readers)] * 6, seconds=DAY)
    assert not release.is_news(LISTING)
    assert release.model.follows is None


def test_epochs_stay_short_while_it_is_unclear_whether_a_site_is_news():
    """The turnover is about 0.06 ± 0.003, and unclear is from 0.03 to 0.087."""
    unclear = after([sittings(0, 40_000), sittings(0, 40_000) + sittings(40, 5200)], seconds=3 * DAY)
    assert (unclear.totals.trend.is_news, unclear.is_news(LISTING)) == (False, True)


def test_a_months_change_of_season_is_not_news():
    assert not after([sittings(0), sittings(2), sittings(4)], seconds=30 * DAY).is_news(LISTING)


def test_a_sudden_hit_on_a_steady_site_shows_at_once():
    steady = after([sittings(0)] * 8, seconds=DAY)
    hit = [({"99": 3, str(reader % 20): 3}, {}) for reader in range(1200)]
    assert top(after([sittings(0) + hit], steady, DAY), n=1) == [99]


def test_an_empty_epoch_leaves_a_built_model_as_it_was(model):
    built = Release(Totals.none(), model.contents, model.contents.readers)
    listing = describe(Catalog(list(model.items)))
    kept = [
        np.array_equal(after([[]], built, DAY, listing).model.popularity, model.contents.popularity) for _ in range(9)
    ]
    assert sum(kept) >= 8  # once in some hundred times, noise passes for readers


def test_the_noise_of_empty_epochs_leaves_the_newest_story_first():
    listing = describe(Catalog(IDS, details=Details(published=[DAY - HOUR * number for number in range(100)])))
    models = [Model(listed(after([[]], seconds=DAY, listing=listing).model, listing)) for _ in range(9)]
    assert np.median([int(model.recommend(n=1)[0].item) for model in models]) == 0


def test_an_item_that_is_briefly_unlisted_keeps_what_was_learned_and_then_goes():
    learned, without = after([sittings(0)] * 3, seconds=DAY), describe(Catalog(IDS[1:]))
    assert top(after([sittings(0)], learned, DAY, without), [1], 1) == [0]
    assert "0" not in after([sittings(0)] * 4, learned, DAY, without).totals.ids


def test_a_step_from_an_item_that_the_reader_did_not_rate_is_dropped():
    readings = [({"a": 3}, {"a": "b"}), ({"a": 3, "b": 3}, {"a": "b", "c": "a"})]
    (block,) = Contributions.gather(lambda: readings, [], [], select=True).blocks()
    assert block.after.tolist() == [-1, 1, -1]
