from dataclasses import replace

import numpy as np
import pytest

from reticent.aggregation.contributions import Contributions
from reticent.aggregation.newcomers import jumps, on_probation
from reticent.aggregation.release import Period, Release
from reticent.aggregation.screening import screened
from reticent.data.catalog import Catalog
from reticent.models.links import Links
from reticent.models.listing import describe, listed
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator


def kept(model, histories, ids):
    batch = Contributions.gather(lambda: [(dict.fromkeys(items, 4), {}) for items in histories], ids, [], select=False)
    screen = screened(batch, model).screen or (lambda block: block)
    return np.concatenate([screen(block).lengths > 0 for block in batch.blocks()])


@pytest.fixture(scope="module")
def long_tailed(model):
    """The magazine, and a large archive that nobody reads."""
    return listed(model.contents, describe(Catalog([*model.items, *(f"old-{n}" for n in range(3000))], None, None)))


def test_profiles_filled_at_random_are_dropped_and_readers_are_not(magazine, long_tailed):
    rng, ids = np.random.default_rng(0), long_tailed.items
    readers = magazine[0].group_by("user").agg("item")["item"].cast(list[str]).to_list()
    fakes = [rng.choice(ids, 100, replace=False).tolist() for _ in range(200)]
    together = kept(long_tailed, readers + fakes, ids)
    assert together[: len(readers)].all()
    assert not together[len(readers) :].any()


def test_nothing_is_held_against_new_items_or_against_a_model_that_knows_little(long_tailed):
    new, archive = [f"new-{n}" for n in range(50)], long_tailed.items[-50:]
    assert kept(long_tailed, [new, archive], long_tailed.items + new).tolist() == [True, False]
    assert kept(replace(long_tailed, links=Links.none()), [archive], long_tailed.items).all()


def test_screened_readers_make_no_links_at_first_but_move_the_counts_and_then_are_believed(magazine, long_tailed):
    guarantee, ids, season = Guarantee(50, 1e-6, "contribution"), long_tailed.items, long_tailed.items[-25:]
    readers = magazine[0].group_by("user").agg("item")["item"].cast(list[str]).to_list()[:3000]
    release, pairs = Release.first(guarantee), []
    for histories in (readers, readers + [season] * 300, readers + [season] * 300):
        batch = Contributions.gather(
            lambda own=histories: [(dict.fromkeys(each, 4), {}) for each in own], ids, [], select=False
        )
        release = release.after(batch, Curator(guarantee), Period(0, 30 * 86_400, 1e9, long_tailed))
        totals = release.totals.pairs.as_one_release(1)
        places = release.totals.pairs.places_of(np.array([release.totals.ids.index(item) for item in season]))
        pairs.append(None if (places < 0).any() else (totals.centred + totals.popular)[np.ix_(places, places)].mean())
    assert pairs[0] is None
    assert abs(pairs[1]) < 1 < 10 < pairs[2]


def test_a_sudden_riser_waits_behind_the_leaders_for_one_release_and_is_reported(long_tailed):
    popularity = long_tailed.popularity.copy()
    popularity[long_tailed.numbers["old-7"]] = 5 * popularity.max()
    pushed = long_tailed.with_popularity(popularity)
    first = on_probation(pushed, long_tailed)
    assert (first.popularity > first.popularity[first.numbers["old-7"]]).sum() == 9
    assert [jump.item for jump in jumps(first, long_tailed)] == ["old-7"]
    assert on_probation(pushed, first) is pushed
    assert on_probation(long_tailed, long_tailed) is long_tailed
    assert jumps(long_tailed, long_tailed) == []
