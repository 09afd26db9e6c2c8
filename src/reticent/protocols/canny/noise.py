"""The noise that trustees add under encryption, and why the guarantee survives some of them.

A total is opened only if it holds the noise of a quorum. Of those, the dishonest may add none, or take theirs off
again. So each adds the curator's variance divided by the number that must then be left. The k honest discrete Gaussians
of scale s ≥ 4 add up to one of k times the variance, but for a factor within 10·k·exp(−π²s²) < 10⁻⁶⁶ of 1 (Kairouz, Liu
and Steinke, "The Distributed Discrete Gaussian Mechanism", 2021), which costs less than rounding s up gains.

Noise comes with the same proof as a contribution. So it cannot be made from another trustee's to cancel that, and it
cannot be so large that the total will not open. A dishonest trustee can still move each cell by the whole range, of 14
scales or more either way. An honest draw is cut off there, and a chance p of that adds (1 + e^ε)·p to δ. So the range
grows with ε and 1/δ, until this is below 10⁻⁹·δ over all cells, trustees and rounds.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reticent.privacy.bounds import BOUND
from reticent.privacy.curator import Curator, Noisy
from reticent.privacy.halves import unit
from reticent.privacy.noise import discrete_gaussian
from reticent.protocols.canny.bounds import Bounds
from reticent.protocols.canny.committee import Committee

_LEAST_REACH = 14
_MARGIN = 42  # e⁻⁴² times 4 times the 10⁸ draws of the largest run is below 10⁻⁹
_LEAST_SCALE = 4
_FINE_SCALE, _MOST_GAIN = 32, 256  # rounding a scale of 32 up adds at most 3% to the noise


@dataclass(frozen=True)
class Noise:
    of_readers: Bounds
    scale: int
    """Of each trustee's draws; 0 with noise off."""
    gain: int
    """The readers' sum is multiplied by this first, where the noise would be too slight for whole numbers."""
    reach: int = 0
    """How many scales a draw may lie from 0."""

    @classmethod
    def of(cls, committee: Committee, share: int, of_readers: Bounds) -> Self:
        if (guarantee := committee.guarantee) is None:
            return cls(of_readers, 0, 1)
        sigma = Curator(guarantee, selects_items=committee.selects_items).sigma(share)
        assert of_readers.squared_norm is not None
        variance = Fraction(sigma) ** 2 * of_readers.squared_norm / (committee.quorum - committee.dishonest)
        gain = min(math.ceil(_FINE_SCALE / math.sqrt(variance)), _MOST_GAIN)
        scale = max(math.isqrt(math.ceil(variance * gain**2)) + 1, _LEAST_SCALE)
        reach = math.ceil(math.sqrt(2 * (guarantee.epsilon - math.log(guarantee.delta) + _MARGIN)))
        return cls(of_readers, scale, gain, max(reach, _LEAST_REACH))

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.of_readers.length, -self.reach * self.scale, self.reach * self.scale)

    def draw(self) -> list[int]:
        bounds = self.bounds
        values: list[int] = discrete_gaussian(self.scale, bounds.length).clip(bounds.low, bounds.high).tolist()
        return values

    def largest_total(self, readers: int, draws: int) -> int:
        return readers * self.gain * max(self.of_readers.high, -self.of_readers.low) + draws * self.bounds.high

    def noisy(self, total: NDArray[np.int64], draws: int) -> Noisy:
        """In the curator's units, of one reader's bound."""
        assert self.of_readers.squared_norm is not None
        each = unit(self.of_readers.squared_norm) / BOUND / self.gain
        return Noisy(total.astype(np.float64) * each, self.scale * math.sqrt(draws) * each)
