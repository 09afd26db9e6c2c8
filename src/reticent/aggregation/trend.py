"""How much each item is read now, and how fast that changes from one epoch to the next.

This is a Kalman filter for each item. What is known from earlier epochs loses weight by how far reading has been seen
to move, so on a steady site the trend stays with the long-run counts, and on a news site it follows the last epoch.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.rates import Rates, Step

_NEWS_TURNOVER, _STEADY_TURNOVER = 0.03, 0.005  # in an hour; between the two, as on a quiet night, nothing changes
_HOURS_OF_NEWS = 72  # a longer epoch must show that much more, since in a month any site's reading moves
_SIGMAS_TO_BE_SURE = 2.5
_SIGMAS_TO_DRIFT = 3
_SIGMAS_TO_SURPRISE = 4
_SMOOTHING = 0.3


@dataclass(frozen=True, repr=False)
class Trend:
    rates: Rates
    turnover: float | None = None
    """From 0, if every epoch's readers read the same, to 1, if no item outlasts one. `None` until two are compared."""
    is_news: bool = False
    """Whether items come and go too fast for their pairs to be gathered."""

    @property
    def is_moving(self) -> bool:
        """Clearly, if not yet fast enough for news."""
        return (self.turnover or 0) > _NEWS_TURNOVER

    def take(self, places: NDArray[np.intp]) -> Trend:
        return replace(self, rates=self.rates.take(places))

    def plus(self, counts: NDArray[np.float64], sigma: float | NDArray[np.float64], step: Step) -> Trend:
        is_known = self.rates.exposure > 0
        exposure = np.where(is_known, self.rates.exposure, np.inf)
        before, doubt, now = self.rates.sums / exposure, self.rates.variance / exposure**2, counts / step.readers
        level = np.maximum(now + before, 0)
        # Besides the noise, there is the chance in who happened to come.
        noise = (sigma / step.readers) ** 2 + doubt
        chance, moved = noise + level / step.readers, (now - before) ** 2
        shows = level > np.sqrt(2 * np.log(100 * len(level) + 1) * noise)  # more than noise alone gives any of so many
        turnover = self._smoothed(level[shows], moved[shows], chance[shows])
        # Were noise taken for drift, each unread item would keep its luckiest draw.
        drift = (turnover or 0) * np.maximum(level**2 - _SIGMAS_TO_DRIFT**2 * noise, 0)
        drift += np.maximum(moved - _SIGMAS_TO_SURPRISE**2 * chance, 0)
        kept = np.divide(doubt, doubt + drift, out=np.ones_like(doubt), where=is_known)
        earlier = Rates(self.rates.sums * kept, self.rates.exposure * kept, self.rates.variance * kept)
        hourly = (turnover or 0) / max(1, step.hours**0.25, step.hours / _HOURS_OF_NEWS)
        is_news = hourly > (_STEADY_TURNOVER if self.is_news else _NEWS_TURNOVER)
        return Trend(earlier.plus(counts, sigma, step), turnover, is_news)

    def _smoothed(
        self, level: NDArray[np.float64], moved: NDArray[np.float64], chance: NDArray[np.float64]
    ) -> float | None:
        """The triangular discrimination between this epoch and the ones before, less all that chance could give."""
        if not len(level) or not self.rates.exposure.any():
            return self.turnover
        margin = _SIGMAS_TO_BE_SURE * np.sqrt(2) * np.linalg.norm(chance / level)
        seen = float(np.clip((((moved - chance) / level).sum() - margin) / level.sum(), 0, 1))
        return seen if self.turnover is None else self.turnover + _SMOOTHING * (seen - self.turnover)
