"""How much each item is read now, and how fast that changes from one epoch to the next.

This is a Kalman filter for each item. What is known from earlier epochs loses weight by how far reading has been seen
to move, so on a steady site the trend stays with the long-run counts, and on a news site it follows the last epoch.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.rates import Rates, Step

NEWS_TURNOVER = 0.02
"""Beyond this, what was read together in one epoch says little of the next."""

_SIGMAS_TO_COMPARE = 5
_SIGMAS_TO_SURPRISE = 4
_SMOOTHING = 0.3


@dataclass(frozen=True, repr=False)
class Trend:
    rates: Rates
    turnover: float | None = None
    """From 0, if every epoch's readers read the same, to 1, if no item outlasts one. `None` until two are compared."""

    @property
    def is_news(self) -> bool:
        return (self.turnover or 0) > NEWS_TURNOVER

    def take(self, places: NDArray[np.intp]) -> "Trend":
        return replace(self, rates=self.rates.take(places))

    def plus(self, counts: NDArray[np.float64], sigma: float | NDArray[np.float64], step: Step) -> "Trend":
        is_known = self.rates.exposure > 0
        exposure = np.where(is_known, self.rates.exposure, np.inf)
        before, doubt, now = self.rates.sums / exposure, self.rates.variance / exposure**2, counts / step.readers
        level = np.maximum(now + before, 0)
        # Besides the noise, there is the chance in who happened to come.
        noise = (sigma / step.readers) ** 2 + doubt
        chance, moved = noise + level / step.readers, (now - before) ** 2
        turnover = self._smoothed(level, moved - chance, level > _SIGMAS_TO_COMPARE * np.sqrt(noise))
        drift = (turnover or 0) * level**2 + np.maximum(moved - _SIGMAS_TO_SURPRISE**2 * chance, 0)
        kept = np.divide(doubt, doubt + drift, out=np.ones_like(doubt), where=is_known)
        earlier = Rates(self.rates.sums * kept, self.rates.exposure * kept, self.rates.variance * kept)
        return Trend(earlier.plus(counts, sigma, step), turnover)

    def _smoothed(
        self, level: NDArray[np.float64], excess: NDArray[np.float64], shows: NDArray[np.bool_]
    ) -> float | None:
        """The triangular discrimination between this epoch and the ones before, less what chance would give."""
        if not shows.any() or not self.rates.exposure.any():
            return self.turnover
        seen = float(np.clip((excess[shows] / level[shows]).sum() / level[shows].sum(), 0, 1))
        return seen if self.turnover is None else self.turnover + _SMOOTHING * (seen - self.turnover)
