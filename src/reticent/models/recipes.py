"""The order in which each model asks for noisy sums, and how it chooses its settings from the ones before.

A recipe sees readers only through `Readers.total`, and hands each total straight to the curator. So every choice
made here depends on public or noised values alone. The constants were set on public data; docs/model.md says how.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers, Seen
from reticent.models.counts import Audience, NoisyCounts, census, item_counts, shortened
from reticent.models.follows import MAX_FOLLOWED, FollowEvidence, follow_sums, follow_weights, onward
from reticent.models.links import Links
from reticent.models.pairs import PairFrame, pair_sums, split
from reticent.models.sums import FEWEST_ITEMS, Learned, Sums, finish, learnable, ranked
from reticent.privacy.curator import WHOLE_BUDGET, Curator, Noisy

# Percentages of the budget. Naming items without a catalogue takes sharper counts.
CENSUS_SHARE = 1
_COUNT_SHARES = (6, 50)
_SELECTION_SHARES = (20, 95)
_KEPT_FOR_PAIRS = 36
_COUNT_SHARE_WITH_FOLLOWS, _FEWEST_FOR_FOLLOWS = 25, 20

_READERS_PER_SIGMA = 150  # with this many readers for each unit of noise, counts would need the whole budget
_AMPLE_ITEMS = 150  # with fewer learnable items, sharper counts are worth more than sharper pairs
_CONTENDERS_GAIN = 1.6  # roughly how much counts grow when the other items are left out
_SHORTEST = 0.3  # of the typical length: a shorter history counts as that long, or a fake of one item would weigh most
_SIGMAS_TO_FOLLOW = 1.5

Recipe = Callable[[Readers, int, Curator], Learned]
"""From the liked items of each reader, and how many items they are numbered among."""


class Past:
    """What earlier releases add to the choices of this one. As it stands, nothing."""

    named = 0
    """The items numbered below this are public already, and need not be selected."""
    screen: Callable[[Histories], Histories] | None = None
    """Judges each history by itself, and empties those whose pairs are not to count."""

    def with_counts(self, counts: NoisyCounts) -> NoisyCounts:
        return counts

    def frame(self, items: NDArray[np.intp], counts: NDArray[np.float64]) -> PairFrame:
        return PairFrame.from_counts(counts)


def popularity(readers: Readers, items: int, curator: Curator) -> Learned:
    """The same list for everyone, with the whole budget spent on counts."""
    return Learned(*ranked(count(readers, items, curator, Past())), Links.none())


def item_pairs(readers: Readers, items: int, curator: Curator) -> Learned:
    audience = Audience.from_census(curator.release(readers.total(census), CENSUS_SHARE))
    return finish(count_and_pair(readers, items, curator, audience, Past()))


def trending(readers: Readers, items: int, curator: Curator) -> Learned:
    """The same list for everyone, by counts that fade."""
    return Learned(*ranked(count(readers, items, curator, Past(), fades=True)), Links.none())


def covisitation(readers: Readers, items: int, curator: Curator) -> Learned:
    audience = Audience.from_census(curator.release(readers.total(census), CENSUS_SHARE))
    return finish(count_and_follow(readers, items, curator, audience, Past(), fades=True))


def count(readers: Readers, items: int, curator: Curator, past: Past, *, fades: bool = False) -> NoisyCounts:
    """With all that is left of the budget."""
    return Tally(readers, items, curator, curator.remaining, past, fades).counts


def count_and_follow(
    readers: Readers, items: int, curator: Curator, audience: Audience, past: Past, *, fades: bool = False
) -> Sums:
    """Count the items, then the steps between the most read. A few readers are only counted."""
    share = max(first_count_share(audience, curator, most=WHOLE_BUDGET), _COUNT_SHARE_WITH_FOLLOWS)
    if curator.remaining - share < _FEWEST_FOR_FOLLOWS:
        return Sums(audience, count(readers, items, curator, past, fades=fades))
    tally = Tally(readers if fades else Seen(readers, onward), items, curator, share, past, fades)
    order, counts = ranked(past.with_counts(tally.counts))
    size = int(np.count_nonzero(counts[:MAX_FOLLOWED] > _SIGMAS_TO_FOLLOW * curator.sigma(curator.remaining)))
    if size < 2:
        tally.count_again(curator.remaining)
        return Sums(audience, tally.counts)

    places, weights = places_for(order[:size], items), follow_weights(counts[:size])
    sums = readers.total(lambda block: follow_sums(block.renumber(places), weights, fades=fades))
    evidence = FollowEvidence.of(curator.release(sums, curator.remaining), order[:size], counts[:size] * weights)
    return Sums(audience, tally.counts, follows=evidence)


def count_and_pair(readers: Readers, items: int, curator: Curator, audience: Audience, past: Past) -> Sums:
    """Count items, then pairs among the items that have enough readers to show through the noise.

    A site too small for pairs spends everything on counts, and so loses nothing by having tried.
    """
    share = min(first_count_share(audience, curator), curator.remaining - 1)
    tally = Tally(readers, items, curator, share, past, shortest=math.ceil(audience.least_length * _SHORTEST))

    def worth_pairing(at_least: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        known = past.with_counts(tally.counts)
        order, counts = ranked(known)
        size = learnable(counts, curator.sigma(curator.remaining), audience, known, at_least)
        return order[:size], counts[:size]

    if curator.cost and not len(worth_pairing(_AMPLE_ITEMS)[0]):
        tally.count_again(min(share * 3 // 2, curator.remaining - _KEPT_FOR_PAIRS))
    chosen, counts = worth_pairing(FEWEST_ITEMS if curator.cost else 2)
    if not len(chosen):
        tally.count_contenders(curator.remaining, past.with_counts(tally.counts))
        return Sums(audience, tally.counts)

    places, frame = places_for(chosen, items), replace(past.frame(chosen, counts), usual_length=audience.least_length)
    trusted = Seen(readers, past.screen) if past.screen else readers
    sums = trusted.total(lambda block: pair_sums(block.renumber(places), frame))
    return Sums(audience, tally.counts, split(curator.release(sums, curator.remaining), frame, chosen))


class Tally:
    """Noisy counts of the items that may be named, which more budget can sharpen."""

    def __init__(
        self,
        readers: Readers,
        items: int,
        curator: Curator,
        share: int,
        past: Past,
        fades: bool = False,
        shortest: int = 1,
    ) -> None:
        self._readers, self._items, self._curator, self._fades = readers, items, curator, fades
        self._shortest = shortest
        if curator.selects_items:
            sums = readers.total(lambda block: self._count(shortened(block)))
            self._named, self._noisy = curator.select(sums, share, past.named)
        else:
            self._named, self._noisy = np.arange(items), curator.release(self._sums(), share)

    @property
    def counts(self) -> NoisyCounts:
        return NoisyCounts(self._named, self._noisy.values, self._noisy.sigma, not self._curator.selects_items)

    def count_again(self, share: int) -> None:
        if share > 0 and self._noisy.sigma:
            self._noisy = self._noisy.blend(self._curator.release(self._sums()[self._named], share))

    def count_contenders(self, share: int, known: NoisyCounts) -> None:
        """Count again only the items that did well, so that readers spend their whole bound on those."""
        if not self._noisy.sigma:
            return
        contends = known.values > known.sigma
        places, size = places_for(self._named[contends], self._items), int(contends.sum())
        noisy = self._curator.release(
            self._readers.total(lambda block: item_counts(block.renumber(places), size)), share
        )
        values = np.zeros(len(contends))
        values[contends] = noisy.values / _CONTENDERS_GAIN
        self._noisy = self._noisy.blend(Noisy(values, noisy.sigma / _CONTENDERS_GAIN))

    def _sums(self) -> NDArray[np.int64]:
        return self._readers.total(self._count)

    def _count(self, block: Histories) -> NDArray[np.int64]:
        return item_counts(block, self._items, fades=self._fades, shortest=self._shortest)


def places_for(chosen: NDArray[np.intp], items: int) -> NDArray[np.int32]:
    """For `Histories.renumber`, to keep just the chosen items."""
    places = np.full(items, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


def first_count_share(audience: Audience, curator: Curator, most: int | None = None) -> int:
    """The fewer the readers, the more of the budget it takes just to learn what is popular."""
    need = WHOLE_BUDGET * _READERS_PER_SIGMA * curator.sigma(WHOLE_BUDGET) / audience.readers
    least, usually_most = _SELECTION_SHARES if curator.selects_items else _COUNT_SHARES
    return int(np.clip(1.7 * need if curator.selects_items else need, least, most or usually_most))
