"""How the noisy sums of several epochs are added up.

An epoch of n readers measures n times a rate, with noise σ. The best estimate of the rate weighs it by w = n/σ²:

    rate = Σ w·sum / Σ w·n,    with noise √(Σ w²σ²) / Σ w·n.

So an epoch can only lessen the noise, and a quiet one counts for next to nothing. Each item has its own denominators,
over the epochs that measured it, so that a new article is not held back by the time before it was written.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, repr=False)
class Rates:
    """For each of some cells, the three sums of the formula."""

    sums: NDArray[np.float64]
    exposure: NDArray[np.float64]
    variance: NDArray[np.float64]

    @classmethod
    def none(cls, size: int = 0) -> Rates:
        return cls(*np.zeros((3, size)))

    @property
    def values(self) -> NDArray[np.float64]:
        return self.sums / self.exposure

    @property
    def noise(self) -> NDArray[np.float64]:
        return np.sqrt(self.variance) / self.exposure

    def take(self, places: NDArray[np.intp]) -> Rates:
        """A place of −1 gives a cell of which nothing is known."""
        return Rates(*(np.append(column, 0)[places] for column in (self.sums, self.exposure, self.variance)))

    def plus(self, sums: NDArray[np.float64], sigma: float | NDArray[np.float64], step: Step) -> Rates:
        weight = step.readers / sigma**2
        return Rates(
            step.ageing * self.sums + weight * sums,
            step.ageing * self.exposure + weight * step.readers,
            step.ageing**2 * self.variance + weight * step.readers,
        )


@dataclass(frozen=True)
class Step:
    """How one epoch joins the totals."""

    readers: float
    """A noisy estimate."""
    ageing: float
    """The factor on the weights of all earlier epochs."""
    hours: float = 1
