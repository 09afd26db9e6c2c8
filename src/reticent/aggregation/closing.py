"""When an epoch closes. N readers spread over E epochs are worth only N/√E in one, so an epoch waits for enough."""

import math
from dataclasses import dataclass, replace
from datetime import timedelta

from reticent.privacy.accounting import Guarantee
from reticent.privacy.crossing import Crossing, scale_for
from reticent.privacy.curator import WHOLE_BUDGET, Curator

LONGEST_EPOCH = timedelta(days=30)

_READERS_PER_SIGMA = 750  # about where pairs begin to beat plain popularity on the public logs
_NEWS_READERS_PER_SIGMA = 100  # about where the most read items begin to show
_COUNT_SHARES = range(1, 11)
_TARGET_PER_SCALE = 30
_LONGEST_BEAT = timedelta(minutes=5)


def enough_readers(guarantee: Guarantee) -> int:
    """How many an epoch needs to beat its noise."""
    return math.ceil(_READERS_PER_SIGMA * Curator(guarantee).sigma(WHOLE_BUDGET))


def enough_for_news(guarantee: Guarantee) -> int:
    """Where items are gone within days, a rough trend today is worth more than sharp sums next week."""
    return math.ceil(_NEWS_READERS_PER_SIGMA * Curator(guarantee).sigma(WHOLE_BUDGET))


def fewest_countable(rho: float) -> int:
    """No count that the budget can pay for could tell fewer from none."""
    return scale_for(rho * _COUNT_SHARES[-1] / WHOLE_BUDGET) + 1


def count_share(rho: float, min_readers: int) -> int:
    """The part of the budget for the count that closes an epoch; 0 if there is to be no count."""
    if min_readers < fewest_countable(rho):
        return 0
    scales = {share: scale_for(rho * share / WHOLE_BUDGET) for share in _COUNT_SHARES}
    return next((share for share, scale in scales.items() if scale * _TARGET_PER_SCALE <= min_readers), max(scales))


def draw_crossing(rho: float, share: int) -> Crossing | None:
    return Crossing.draw(rho * share / WHOLE_BUDGET) if share else None


@dataclass(frozen=True)
class Schedule:
    """Everything happens at times fixed by the epoch's opening, so that no time tells how many took part."""

    shortest: timedelta
    min_readers: int
    min_readers_for_news: int

    @classmethod
    def of(cls, shortest: timedelta, min_readers: int | None, guarantee: Guarantee) -> Schedule:
        if min_readers is None:
            return cls(shortest, enough_readers(guarantee), enough_for_news(guarantee))
        return cls(shortest, min_readers, min_readers)

    def on_site(self, *, is_news: bool) -> Schedule:
        return replace(self, min_readers=self.min_readers_for_news) if is_news else self

    def next_look(self, last_looked: timedelta) -> timedelta:
        """The age at which an epoch is next considered for closing."""
        return min((last_looked // self.shortest + 1) * self.shortest, LONGEST_EPOCH)

    def closes(self, age: timedelta, contributions: int, crossing: Crossing | None) -> bool:
        if age >= LONGEST_EPOCH or crossing is None or not self.min_readers:
            return True
        return crossing.has_reached(contributions, self.min_readers)

    def publication_delay(self, work: timedelta) -> timedelta:
        """Summing takes longer the more there is to sum, so the result waits for the next beat."""
        beat = min(self.shortest / 2, _LONGEST_BEAT)
        return (work // beat + 1) * beat
