"""The recipes of the models that group readers. As in `recipes`, each total goes straight to the curator.

All begin by counting items, and group readers by the items that show through the noise. A site with too few readers
for two groups spends the rest on counts, and gets a list by popularity.
"""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Readers, Seen
from reticent.models import acr, minhash
from reticent.models.contents import rounded
from reticent.models.counts import Audience, census
from reticent.models.groups import KEY_WORDS, MAX_GROUPED_ITEMS, MAX_GROUPS, Groups, click_sums
from reticent.models.links import Links
from reticent.models.plsi import Topics
from reticent.models.recipes import CENSUS_SHARE, Past, Recipe, Tally, first_count_share, places_for
from reticent.models.sums import Learned, ranked
from reticent.privacy.curator import Curator

_LEAST_COUNT_SHARE, _FEWEST_FOR_GROUPS = 15, 20
_SIGMAS_TO_GROUP = 8.0
_SIZE_SHARE = 0.15  # of what the counts left
_SIGMAS_FOR_A_CLUSTER, _FEWEST_IN_A_CLUSTER = 4.5, 10
_MOST_CENTRES = 48
_SIGMAS_FOR_A_CENTRE, _FEWEST_FOR_A_CENTRE = 15.0, 50
_NOISY_ROUNDS, _EXACT_ROUNDS = (1, 2, 4), (1,) * 6  # each one's part of the budget
_ANCHOR = 0.4
_SPREAD = 1.5  # groups differ from an expected sum with a variance that grows as this power of it


class _Survey:
    """What the first rounds found, and the readers with just the items to group them by."""

    def __init__(self, readers: Readers, items: int, curator: Curator) -> None:
        self.curator = curator
        self.audience = Audience.from_census(curator.release(readers.total(census), CENSUS_SHARE))
        share = max(first_count_share(self.audience, curator), _LEAST_COUNT_SHARE)
        self.tally = Tally(readers, items, curator, share, Past())
        order, counts = ranked(self.tally.counts)
        size = 0
        if curator.remaining >= _FEWEST_FOR_GROUPS:
            size = int(np.count_nonzero(counts[:MAX_GROUPED_ITEMS] > _SIGMAS_TO_GROUP * self.sigma))
        self.items, self.shares = order[:size].astype(np.uint32), counts[:size] / counts[:size].sum()
        places = places_for(order[:size], items)
        self.readers = Seen(readers, lambda block: block.renumber(places))
        self.key = np.frombuffer(secrets.token_bytes(4 * KEY_WORDS), np.uint32)
        self.rng = np.random.default_rng(self.key)

    @property
    def sigma(self) -> float:
        return self.curator.sigma(self.curator.remaining)

    def click_shares(self, groups: Groups, share: int) -> NDArray[np.float32]:
        """Each item's share of each group's clicks, drawn towards its share of all clicks as far as noise hides it."""
        noisy = self.curator.release(self.readers.total(partial(click_sums, groups=groups)), share)
        table = noisy.values.reshape(groups.weights.shape)
        expected = np.outer(np.maximum(table @ self.shares / (self.shares @ self.shares), 1e-6), self.shares)
        if noisy.sigma:
            spread = expected**_SPREAD
            excess = np.vdot((table - expected) ** 2 - noisy.sigma**2, spread**0.5)
            variances = spread * max(float(excess / np.vdot(spread, spread**0.5)), 0)
            table = expected + (table - expected) * variances / (variances + noisy.sigma**2)
        table = np.maximum(table, 0.01 * expected)  # EM could never bring back a share of 0
        return rounded(table / table.sum(axis=1, keepdims=True))

    def refined[Kind: Groups](self, kind: type[Kind]) -> Kind | None:
        """Rounds of EM or of k-means. Each group starts as everyone's taste, with a liking for one item at random."""
        most = self.audience.readers / max(
            _SIGMAS_FOR_A_CENTRE * self.sigma * self.audience.typical_length**0.25, _FEWEST_FOR_A_CENTRE
        )
        if (count := min(int(most), _MOST_CENTRES, len(self.items))) < 2:
            return None
        start = np.tile(self.shares * (1 - _ANCHOR), (count, 1))
        start[np.arange(count), self.rng.choice(len(self.items), count, replace=False, p=self.shares)] += _ANCHOR
        groups = kind(self.key, self.items, start.astype(np.float32))
        parts = _NOISY_ROUNDS if self.curator.cost else _EXACT_ROUNDS
        for done, part in enumerate(parts):
            share = self.curator.remaining * part // sum(parts[done:])
            groups = replace(groups, weights=self.click_shares(groups, share))
        return groups


def _recipe(group: Callable[[_Survey], Groups | None]) -> Recipe:
    def recipe(readers: Readers, items: int, curator: Curator) -> Learned:
        survey = _Survey(readers, items, curator)
        groups = group(survey) if len(survey.items) >= 2 else None
        survey.tally.count_again(curator.remaining)
        learned = Learned(*ranked(survey.tally.counts), Links.none(), round(survey.audience.readers))
        return learned if groups is None else replace(learned, parts={"groups": groups})

    return recipe


@_recipe
def minhash_clusters(survey: _Survey) -> Groups | None:
    """Count the readers of every possible cluster, then the clicks of those that are large enough."""
    curator = survey.curator
    hashes = minhash.random_hashes(survey.rng, minhash.HASHES_PER_KEY * minhash.KEYS, len(survey.items))
    sums = survey.readers.total(partial(minhash.cluster_sizes, hashes=hashes))
    sizes = curator.release(sums, round(curator.remaining * _SIZE_SHARE))
    largest = np.argsort(-sizes.values, kind="stable")[:MAX_GROUPS]
    least = max(_SIGMAS_FOR_A_CLUSTER * sizes.sigma, _FEWEST_IN_A_CLUSTER / minhash.KEYS**0.5)
    kept = np.sort(largest[sizes.values[largest] > least]).astype(np.uint32)
    if len(kept) < 2:
        return None
    blank = np.zeros((len(kept), len(survey.items)), np.float32)
    clusters = minhash.Clusters(survey.key, survey.items, blank, hashes, kept)
    return replace(clusters, weights=survey.click_shares(clusters, curator.remaining))


@_recipe
def plsi_topics(survey: _Survey) -> Groups | None:
    return survey.refined(Topics)


@_recipe
def usage_profiles(survey: _Survey) -> Groups | None:
    """A centroid's weights are taken against its greatest, since a cluster's size is not counted."""
    if (centres := survey.refined(acr.Profiles)) is None:
        return None
    weights = rounded(centres.weights / centres.weights.max(axis=1, keepdims=True))
    return replace(centres, weights=weights * (weights >= acr.LEAST_WEIGHT))
