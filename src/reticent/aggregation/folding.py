"""Sum one epoch, noise it once, and fold it into the totals. The rounds are those of a build."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.contributions import Contributions
from reticent.aggregation.totals import Step, Totals
from reticent.data.histories import Histories, Readers
from reticent.models.counts import Audience, NoisyCounts, census
from reticent.models.pairs import PairFrame, weights_for
from reticent.models.recipes import CENSUS_SHARE, Past, count_and_pair
from reticent.models.sums import FEWEST_ITEMS, Learned, Sums, finish, learnable, ranked
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import WHOLE_BUDGET, Curator
from reticent.privacy.obfuscation import STARS

_STARS_SHARE = 1
_SECOND_CENSUS_SHARE = 7
_MARGINS_TO_BE_SURE = 3


@dataclass(frozen=True, repr=False)
class Folded:
    totals: Totals
    learned: Learned
    """Numbered as in the totals."""
    ageing: float


def fold(earlier: Totals, batch: Contributions, curator: Curator, *, half_lives: float, enough: int) -> Folded | None:
    """`None` if the epoch cannot be told from an empty one, and the totals can: then it is best left out.

    Earlier epochs lose weight by the half-lives that this one lasted, but hardly any unless it had `enough` readers.
    """
    arrivals = _take_census(batch, curator)
    sigma = curator.sigma(WHOLE_BUDGET)
    if earlier.epochs and arrivals.readers < arrivals.margin < sigma / float(earlier.audience.noise[0]):
        return None
    step = Step(arrivals.readers, 0.5 ** (half_lives * min(1, arrivals.readers / enough) ** 2))
    lengths = earlier.audience.plus(np.array([step.readers * math.log2(arrivals.typical_length)]), sigma, step)
    # As many readers as would give a single release the same ratio of signal to noise.
    audience = Audience(sigma / float(lengths.noise[0]), arrivals.margin, 2 ** float(lengths.values[0]))

    stars = curator.release(batch.total_of_all_ratings(star_shares), _STARS_SHARE)
    past = _EarlierEpochs(earlier.for_items(batch.ids), batch.named, step, audience.readers)
    sums = count_and_pair(batch, len(batch.ids), curator, audience, past)
    all_stars = earlier.stars.plus(stars.values, stars.sigma, step)
    totals = replace(past.joined(sums), audience=lengths, stars=all_stars, epochs=earlier.epochs + 1)
    return Folded(totals, finish(_as_one_release(totals, audience, sums.counts.is_complete)), step.ageing)


def star_shares(histories: Histories) -> NDArray[np.int64]:
    """Each reader spreads one vote over the stars that they gave. Devices that obfuscate draw from the result."""
    votes = histories.spread(BOUND // np.maximum(histories.lengths, 1))
    return np.array([votes[histories.strengths == stars].sum() for stars in STARS], np.int64)


def _take_census(readers: Readers, curator: Curator) -> Audience:
    """The number of readers sets the epoch's weight, so a small one is counted twice."""
    sums = readers.total(census)
    noisy = curator.release(sums, CENSUS_SHARE)
    first = Audience.from_census(noisy)
    if first.readers > _MARGINS_TO_BE_SURE * first.margin:
        return first
    return Audience.from_census(noisy.blend(curator.release(sums, _SECOND_CENSUS_SHARE)))


class _EarlierEpochs(Past):
    def __init__(self, totals: Totals, named: int, step: Step, readers: float) -> None:
        self._totals, self.named, self._step, self._readers = totals, named, step, readers

    def with_counts(self, counts: NoisyCounts) -> NoisyCounts:
        rates = self._totals.counts.take(counts.items).plus(counts.values, counts.sigma, self._step)
        return replace(counts, values=self._readers * rates.values, sigma=self._readers * rates.noise)

    def frame(self, items: NDArray[np.intp], counts: NDArray[np.float64]) -> PairFrame:
        earlier = np.append(self._totals.pairs.weights, 0)[self._totals.pairs.places_of(items)]
        return PairFrame.from_counts(counts, np.where(earlier > 0, earlier, weights_for(counts / self._readers)))

    def joined(self, sums: Sums) -> Totals:
        """Only of the items that may be named."""
        totals, items = self._totals, sums.counts.items
        counts = totals.counts.take(items).plus(sums.counts.values, sums.counts.sigma, self._step)
        pairs = totals.pairs if sums.pairs is None else totals.pairs.plus(sums.pairs, self._step)
        if not sums.counts.is_complete:  # with no catalogue to say what is gone, an item goes when nobody reads it
            alive = np.flatnonzero(counts.values > counts.noise)
            items, counts = items[alive], counts.take(alive)
        return replace(replace(totals, pairs=pairs).for_items([totals.ids[item] for item in items]), counts=counts)


def _as_one_release(totals: Totals, audience: Audience, is_complete: bool) -> Sums:
    """Items are paired ahead of need, and given links only once their pairs have had time to show through."""
    readers, rates, pairs = audience.readers, totals.counts, totals.pairs
    counts = NoisyCounts(np.arange(len(totals.ids)), readers * rates.values, readers * rates.noise, is_complete)
    if not len(pairs.items):
        return Sums(audience, counts)
    order, estimates = ranked(counts)
    least_noise = pairs.rates.noise.min()
    visible = estimates[np.argsort(order)][pairs.items] * (least_noise / pairs.rates.noise)
    best = np.argsort(-visible, kind="stable")
    size = learnable(visible[best], readers * least_noise * (1 - 1e-9), audience, counts, FEWEST_ITEMS)
    return Sums(audience, counts, pairs.take(best[:size]).as_one_release(readers) if size else None)
