"""Epochs of the split channel, with additive shares standing in for the cryptography."""

import random
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from reticent.aggregation.contributions import Contributions
from reticent.aggregation.release import Period, Release
from reticent.aggregation.split import after_total, next_cells, noised
from reticent.aggregation.totals import Totals
from reticent.data.catalog import Catalog
from reticent.models import file
from reticent.models.cells import Cells, Encoder
from reticent.models.listing import describe
from reticent.models.model import Model
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator

GUARANTEE = Guarantee(1, 1e-6, "contribution")
MODULUS = 2**127 - 1
HOUR, DAY = 3600, 86_400
STORIES = describe(Catalog([str(number) for number in range(100)]))


@pytest.fixture(scope="module")
def readers(magazine):
    histories = magazine[0].group_by("user", maintain_order=True).agg("item")["item"].to_list()
    return [(dict.fromkeys(map(str, items), 3), {}) for items in histories]


@pytest.fixture(scope="module")
def listing(magazine):
    return describe(Catalog(list(map(str, magazine[1]["item"]))))


def gathered(readings, ids):
    return Contributions.gather(lambda: readings, ids, [], select=False)


def after(epochs, listing, release=None, seconds=DAY, cells=None):
    release = release or Release.first(GUARANTEE)
    for readings in epochs:
        asked = msgspec.json.decode(msgspec.json.encode(cells or next_cells(release, listing, GUARANTEE)), type=Cells)
        sums = gathered(readings, listing.items).total(Encoder(asked, listing.items).sums).tolist()
        mask = [random.randrange(MODULUS) for _ in sums]
        shares = mask, [(value - each) % MODULUS for value, each in zip(sums, mask, strict=True)]
        halves = (noised(share, asked, GUARANTEE, 1) for share in shares)
        total = [(sum(pair) + MODULUS // 2) % MODULUS - MODULUS // 2 for pair in zip(*halves, strict=True)]
        start = release.totals.seconds
        release = after_total(release, total, asked, GUARANTEE, 1, Period(start, start + seconds, 30 * DAY, listing))
        release = Release(
            Totals.decode(release.totals.encode()), file.decode(file.encode(release.model)), release.head_start
        )
    return release


def directly(epochs, listing, release=None):
    release = release or Release.first(GUARANTEE)
    for readings in epochs:
        release = release.after(gathered(readings, listing.items), Curator(GUARANTEE), Period(0, DAY, 30 * DAY))
    return release


def hit_rate(release, readers):
    model, tests = Model(release.model), [list(items) for items, _ in readers[-4000:] if len(items) > 2]
    return np.mean([items[0] in [entry.item for entry in model.recommend(items[1:], n=20)] for items in tests])


def sittings(first, readers=4000):
    """Each reader opens one of twenty stories, and goes on to its partner."""
    ways_in = first + np.random.default_rng(first).integers(0, 20, readers)
    return [({str(item): 3, str(item ^ 1): 3}, {str(item ^ 1): str(item)}) for item in ways_in.tolist()]


def top(release, history=(), n=20):
    return [int(entry.item) for entry in Model(release.model).recommend(history, n)]


def test_the_first_epoch_counts_and_later_ones_learn_much_of_what_the_direct_channel_does(readers, listing):
    epochs = [readers[:16_000]] * 3
    first = after(epochs[:1], listing)
    assert not len(first.model.links)
    assert first.model.readers == pytest.approx(16_000, rel=0.02)
    split = after(epochs[1:], listing, first)
    popular, direct = hit_rate(first, readers), hit_rate(directly(epochs, listing), readers)
    assert hit_rate(split, readers) - popular > 0.6 * (direct - popular) > 0.03
    assert not split.totals.trend.is_moving
    assert (split.model.channel, split.totals.star_shares()) == ("split", [0.2] * 5)


def test_where_stories_come_and_go_the_latest_are_shown_and_what_follows_them():
    release = after((sittings(first) for first in range(0, 40, 4)), STORIES, seconds=HOUR)
    assert release.is_news(STORIES)
    assert sorted(top(release)) == list(range(36, 56))
    assert [top(release, [item], 1)[0] for item in range(40, 50)] == [item ^ 1 for item in range(40, 50)]
    vast = describe(Catalog([str(number) for number in range(100_000)]))
    cells = next_cells(release, vast, GUARANTEE)
    assert (cells.steps, len(cells.rarities)) == (True, 192)
    assert cells.length <= 42_000


@pytest.mark.parametrize("size", [450, 4000])
def test_a_steady_site_is_not_taken_for_news(size):
    assert not after([sittings(0, size)] * 6, STORIES).is_news(STORIES)


def test_an_item_without_a_cell_of_its_own_can_rise_and_is_then_paired():
    vast = describe(Catalog([str(number) for number in range(5000)]))
    steady = after([sittings(0, 8000)] * 3, vast)
    cells, newer = next_cells(steady, vast, GUARANTEE), describe(Catalog([*vast.items, "7777"]))
    hit = [({"7777": 3, str(reader % 20): 3}, {}) for reader in range(2000)]
    risen = after([sittings(0, 8000) + hit], newer, steady, cells=cells)
    popularity = risen.model.popularity  # the tenth place is as high as a newcomer can come in its first release
    assert popularity[risen.model.numbers["7777"]] >= np.sort(popularity)[-11]
    assert top(after([sittings(0, 8000) + hit], newer, risen), n=1) == [7777]
    cells = next_cells(risen, newer, GUARANTEE)
    assert "7777" in cells.items[: len(cells.rarities)]


def test_a_total_is_folded_in_after_a_rollback_and_a_change_of_catalogue():
    cells = next_cells(after([sittings(0)] * 2, STORIES), STORIES, GUARANTEE)
    release = after([sittings(0, 20_000)], describe(Catalog(STORIES.items[:1:-1])), cells=cells)
    assert [top(release, [item], 1)[0] for item in range(2, 20)] == [item ^ 1 for item in range(2, 20)]


def test_a_built_model_keeps_its_links_until_the_pairs_outweigh_it(model, readers, listing):
    built = Release(Totals.none(), replace(model.contents, features=None), 3000)
    counted = after([readers[:16_000]], listing, built)
    assert (len(counted.model.links), counted.model.channel) == (len(model.contents.links), "mixed")
    paired = after([readers[:16_000]], listing, counted)
    assert not paired.head_start
    assert len(paired.model.links)


def test_a_site_keeps_what_it_learned_when_it_changes_channel(readers, listing):
    direct = directly([readers[:16_000]], listing)
    split = after([readers[:4000]], listing, direct)
    back = directly([readers[:4000]], listing, split)
    assert split.model.channel == back.model.channel == "mixed"
    assert min(hit_rate(split, readers), hit_rate(back, readers)) > hit_rate(direct, readers) - 0.03


def test_empty_epochs_do_no_harm():
    assert sorted(top(after([[]] * 2 + [sittings(0)] * 2 + [[]] * 3, STORIES))) == list(range(20))


@pytest.mark.parametrize("total", [[0], [0, 2**100]])
def test_shares_that_do_not_belong_together_are_refused(total):
    with pytest.raises(ValueError, match="do not add up"):
        after_total(Release.first(GUARANTEE), total, Cells(1), GUARANTEE, 0, Period(0, 1, 1, STORIES))
