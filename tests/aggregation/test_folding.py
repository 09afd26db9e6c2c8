import math

import numpy as np
import pytest

from reticent.aggregation import contributions
from reticent.aggregation.contributions import Contributions
from reticent.aggregation.folding import star_shares
from reticent.aggregation.rates import Rates, Step
from reticent.aggregation.release import Period, Release
from reticent.aggregation.totals import Totals
from reticent.models.counts import item_counts
from reticent.models.model import Model
from reticent.privacy.accounting import Guarantee
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Curator

GUARANTEE = Guarantee(1, 1e-6, "contribution")


@pytest.fixture(scope="module")
def readers(magazine):
    histories = magazine[0].group_by("user", maintain_order=True).agg("item")["item"].to_list()
    return [dict.fromkeys(map(str, items), 3) for items in histories]


@pytest.fixture(scope="module")
def ids(magazine):
    return list(map(str, magazine[1]["item"]))


def gathered(ratings, ids):
    return Contributions.gather(lambda: [(each, {}) for each in ratings], ids, [], select=False)


def after(epochs, ids, release=None, half_lives=0.0, curator=None):
    release = release or Release.first(GUARANTEE)
    for epoch in epochs:
        release = release.after(gathered(epoch, ids), curator or Curator(GUARANTEE), Period(0, half_lives, 1))
        release = Release(Totals.decode(release.totals.encode()), release.model)
    return release


def hit_rate(release, readers):
    model, tests = Model(release.model), [list(items) for items in readers[-4000:] if len(items) > 2]
    return np.mean([items[0] in [entry.item for entry in model.recommend(items[1:], n=20)] for items in tests])


def test_rates_are_weighted_least_squares():
    sizes, sigmas, sums = np.array([100, 3000, 20]), np.array([5.0, 9, 2]), np.array([13.0, 290, -1])
    rates = Rates.none(1)
    for size, sigma, total in zip(sizes, sigmas, sums, strict=True):
        rates = rates.plus(np.array([total]), sigma, Step(size, 1))
    assert rates.values == pytest.approx(np.linalg.lstsq((sizes / sigmas)[:, None], sums / sigmas)[0])
    assert rates.noise == pytest.approx(1 / np.linalg.norm(sizes / sigmas))


def test_readers_over_four_epochs_are_worth_half_as_many_in_one(readers, ids):
    def mean_hit_rate(epochs):
        return np.mean([hit_rate(after(epochs, ids), readers) for _ in range(6)])

    epochs = [readers[first : first + 4000] for first in range(0, 16_000, 4000)]
    assert after(epochs, ids).model.readers == pytest.approx(16_000 / math.sqrt(4), rel=0.05)
    spread = mean_hit_rate(epochs)
    assert spread == pytest.approx(mean_hit_rate([readers[:8000]]), abs=0.035)
    assert spread > mean_hit_rate([readers[:4000]]) + 0.02


def test_a_year_of_quiet_epochs_does_no_harm(readers, ids):
    good = after([readers[:12_000]], ids)
    later = after([readers[12_000 : 12_000 + size] for size in (0, 3, 40, 200) * 3], ids, good, half_lives=1)
    assert later.totals.epochs > 1
    assert hit_rate(later, readers) > hit_rate(good, readers) - 0.01


def test_a_new_item_is_learned_at_its_own_rate_and_an_unread_one_fades():
    old, new = [{"a": 3, "b": 3}, {"c": 3, "d": 3}] * 2000, [{"a": 3, "new": 3}, {"c": 3, "d": 3}] * 2000
    release = after([new], [*"abcd", "new"], after([old] * 4, list("abcd")))
    popularity = dict(zip(release.model.items, release.model.popularity.tolist(), strict=True))
    assert popularity["new"] == pytest.approx(popularity["c"], rel=0.15)
    assert Model(release.model).recommend(["new"], n=1)[0].item == "a"
    assert popularity["b"] < 0.05 * popularity["c"]


@pytest.mark.parametrize("size", [0, 1, 300, 5000])
@pytest.mark.parametrize("closing_share", [1, 10])
def test_an_epoch_spends_what_the_closing_count_left_and_no_more(readers, ids, size, closing_share):
    curator, precisions = Curator(GUARANTEE), []
    curator.spend(closing_share)
    release = curator.release
    curator.release = lambda *given: (noisy := release(*given), precisions.append(noisy.sigma**-2))[0]
    after([readers[:size]], ids, curator=curator)
    assert sum(precisions) / 2 == pytest.approx(curator.cost.rho * (1 - closing_share / 100))


def test_blocks_add_up_to_the_whole_and_only_listed_likes_count(readers, ids, monkeypatch):
    monkeypatch.setattr(contributions, "_ENTRIES_PER_BLOCK", 100)
    batch = gathered([*readers[:500], {"unlisted": 5, ids[0]: 2}], ids)
    expected = [sum(len(items) ** -0.5 for items in readers[:500] if item in items) for item in ids]
    assert batch.total(lambda block: item_counts(block, len(ids))) / BOUND == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("stars", [[5], [3] * 2500, [1, 2, 3, 4, 5, 5, 5]])
def test_a_reader_s_vote_on_the_stars_is_bounded(stars):
    ratings = {str(item): each for item, each in enumerate(stars)}
    votes = gathered([ratings], list(ratings)).with_low_stars().total(star_shares).tolist()
    assert sum(vote**2 for vote in votes) <= BOUND**2
    assert np.array(votes) / BOUND == pytest.approx(np.bincount(stars, minlength=6)[1:] / len(stars))
