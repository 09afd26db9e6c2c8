"""Sum one epoch, noise it once, and fold it into the totals. The rounds are those of a build."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.contributions import Contributions
from reticent.aggregation.rates import Rates, Step
from reticent.aggregation.totals import Totals
from reticent.data.histories import Histories, Readers
from reticent.models.cell_totals import CellTotals
from reticent.models.counts import Audience, NoisyCounts, census
from reticent.models.follows import MAX_FOLLOWED
from reticent.models.pairs import PairFrame, weights_for
from reticent.models.recipes import CENSUS_SHARE, Past, count, count_and_follow, count_and_pair
from reticent.models.sums import Sums, ranked
from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import WHOLE_BUDGET, Curator
from reticent.privacy.obfuscation import STARS

_STARS_SHARE = 1
_SECOND_CENSUS_SHARE = 7
_MARGINS_TO_BE_SURE = 3


@dataclass(frozen=True, repr=False)
class Folded:
    totals: Totals
    audience: Audience
    """As many readers as would give a single release the same ratio of signal to noise."""
    is_complete: bool
    ageing: float


@dataclass(frozen=True, repr=False)
class Opened:
    """An epoch of the split channel, which arrives summed and noised. All of its ids are public."""

    ids: list[str]
    totals: CellTotals

    @property
    def named(self) -> int:
        return len(self.ids)


def wants_order(model: str, totals: Totals) -> bool:
    """Whether the next epoch's budget goes to follows, and not to pairs."""
    return model == "covisitation" or (model == "default" and totals.trend.is_news)


def fold(
    earlier: Totals,
    batch: Contributions | Opened,
    curator: Curator,
    model: str,
    *,
    hours: float,
    half_lives: float,
    enough: int,
    has_head_start: bool,
) -> Folded | None:
    """`None` if the epoch cannot be told from an empty one, and what came before can: then it is best left out.

    Earlier epochs lose weight by the half-lives that this one lasted, but hardly any unless it had `enough` readers.
    """
    arrivals = batch.totals.audience() if isinstance(batch, Opened) else _take_census(batch, curator)
    sigma = curator.sigma(WHOLE_BUDGET)
    has_better = has_head_start or (earlier.epochs and arrivals.margin < sigma / float(earlier.audience.noise[0]))
    if has_better and arrivals.readers < arrivals.margin:
        return None
    step = Step(arrivals.readers, 0.5 ** (half_lives * min(1, arrivals.readers / enough) ** 2), hours)
    lengths = earlier.audience.plus(np.array([step.readers * math.log2(arrivals.typical_length)]), sigma, step)
    audience = Audience(sigma / float(lengths.noise[0]), arrivals.margin, 2 ** float(lengths.values[0]))

    before, stars = earlier.for_items(batch.ids), earlier.stars
    if isinstance(batch, Contributions):
        votes = curator.release(batch.with_low_stars().total(star_shares), _STARS_SHARE)
        stars = stars.plus(votes.values, votes.sigma, step)
    if isinstance(batch, Opened):
        counts = batch.totals.counts()
        order, lately = ranked(_Lately(before, batch.named, step).with_counts(counts))
        sums = Sums(audience, counts, batch.totals.pairs(), batch.totals.follows(lately[np.argsort(order)]))
    elif wants_order(model, earlier):
        sums = count_and_follow(batch, len(batch.ids), curator, arrivals, _Lately(before, batch.named, step))
    elif model == "default":
        past = _AllAlong(before, batch.named, step, audience.readers)
        past.screen = batch.screen
        sums = count_and_pair(batch, len(batch.ids), curator, audience, past)
    else:
        sums = Sums(audience, count(batch, len(batch.ids), curator, _Lately(before, batch.named, step)))
    totals = replace(_joined(before, sums, step), audience=lengths, stars=stars, epochs=earlier.epochs + 1)
    return Folded(totals, audience, sums.counts.is_complete, step.ageing)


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


def _scaled(counts: NoisyCounts, rates: Rates, readers: float) -> NoisyCounts:
    return replace(counts, values=readers * rates.values, sigma=readers * rates.noise)


class _Lately(Past):
    """Follows are measured against what is read now."""

    def __init__(self, totals: Totals, named: int, step: Step) -> None:
        self._trend, self.named, self._step = totals.trend, named, step

    def with_counts(self, counts: NoisyCounts) -> NoisyCounts:
        trend = self._trend.take(counts.items).plus(counts.values, counts.sigma, self._step)
        return _scaled(counts, trend.rates, self._step.readers)


class _AllAlong(Past):
    def __init__(self, totals: Totals, named: int, step: Step, readers: float) -> None:
        self._totals, self.named, self._step, self._readers = totals, named, step, readers

    def with_counts(self, counts: NoisyCounts) -> NoisyCounts:
        rates = self._totals.counts.take(counts.items).plus(counts.values, counts.sigma, self._step)
        return _scaled(counts, rates, self._readers)

    def frame(self, items: NDArray[np.intp], counts: NDArray[np.float64]) -> PairFrame:
        earlier = np.append(self._totals.pairs.weights, 0)[self._totals.pairs.places_of(items)]
        return PairFrame.from_counts(counts, np.where(earlier > 0, earlier, weights_for(counts / self._readers)))


def _joined(totals: Totals, sums: Sums, step: Step) -> Totals:
    """Only of the items that may be named."""
    items, values, sigma = sums.counts.items, sums.counts.values, sums.counts.sigma
    totals = replace(
        totals,
        pairs=totals.pairs if sums.pairs is None else totals.pairs.plus(sums.pairs, step),
        follows=totals.follows if sums.follows is None else totals.follows.plus(sums.follows, step.ageing),
    ).take(items)
    totals = replace(
        totals, counts=totals.counts.plus(values, sigma, step), trend=totals.trend.plus(values, sigma, step)
    )

    now, is_news = totals.trend.rates, totals.trend.is_news
    most_read = np.argsort(-now.values[totals.follows.items], kind="stable")[:MAX_FOLLOWED]
    totals = replace(totals, follows=totals.follows.take(most_read))
    is_alive = now.values > now.noise / 2 if is_news else totals.counts.values > totals.counts.noise
    if is_news:
        totals = replace(totals, pairs=totals.pairs.take(np.flatnonzero(is_alive[totals.pairs.items])))
    # With no catalogue to say what is gone, an item goes when nobody reads it.
    return totals if sums.counts.is_complete else totals.take(np.flatnonzero(is_alive))
