"""The one place where exact sums become publishable ones.

A recipe asks for several noisy sums in turn, and may choose each from the ones before. The discrete Gaussian with
scale σ on sums bounded by B is B²/2σ²-zCDP, and adaptively chosen releases compose as long as their total never
passes a limit fixed beforehand (Feldman and Zrnic, "Individual Privacy Accounting via a Rényi Filter", 2021).
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from reticent.privacy.accounting import Cost, Guarantee
from reticent.privacy.bounds import BOUND
from reticent.privacy.halves import half_of
from reticent.privacy.noise import discrete_gaussian
from reticent.privacy.selection import threshold

WHOLE_BUDGET = 100
"""Shares of the budget are whole percentages of ρ, so that they add up exactly."""


@dataclass(frozen=True, repr=False)
class Noisy:
    """Sums that are safe to publish, in units of one reader's bound."""

    values: NDArray[np.float64]
    sigma: float
    """The noise's standard deviation in each cell; 0 without privacy."""

    def blend(self, other: Noisy) -> Noisy:
        """The best estimate from two measurements of the same sums."""
        weight = self.sigma**2 / (self.sigma**2 + other.sigma**2)
        return Noisy(self.values + weight * (other.values - self.values), weight**0.5 * other.sigma)


class Curator:
    """Spends one guarantee, and refuses to spend more. With `None` for the guarantee it adds no noise."""

    def __init__(self, guarantee: Guarantee | None, *, selects_items: bool = False) -> None:
        self.guarantee = guarantee
        self.selects_items = selects_items
        self.remaining = WHOLE_BUDGET
        self.cost = None if guarantee is None else Cost.of(guarantee, selects_items=selects_items)
        self._has_selected = False

    def sigma(self, share: int) -> float:
        """The noise that `release` would add for this share."""
        return self._integer_sigma(share) / BOUND

    def release(self, sums: NDArray[np.int64], share: int) -> Noisy:
        """Noise every cell. Which cells there are must be public, or follow from earlier releases."""
        return Noisy(self._add_noise(sums, share) / BOUND, self.sigma(share))

    def select(self, counts: NDArray[np.int64], share: int, named: int = 0) -> tuple[NDArray[np.intp], Noisy]:
        """Which of the items that readers touched may be named, and their noisy counts. See `selection`.

        The first `named` items are public already, and are kept whether touched or not.
        """
        if not self.selects_items or self._has_selected:
            raise RuntimeError("No δ is set aside for this selection.")
        self._has_selected = True
        touched = np.concatenate([np.arange(named), named + np.flatnonzero(counts[named:])])
        noisy = self._add_noise(counts[touched], share)
        passed = noisy > (threshold(self._integer_sigma(share), self.cost.selection_delta) if self.cost else 0)
        passed[:named] = True
        return touched[passed], Noisy(noisy[passed] / BOUND, self.sigma(share))

    def set_aside(self, share: int, *, selects_items: bool = False) -> Curator:
        """A curator whose whole budget is this share of ours. It can take over the selection, if one is still due."""
        self.spend(share)
        other = Curator(self.guarantee, selects_items=selects_items and self.selects_items and not self._has_selected)
        self._has_selected |= other.selects_items
        # Rounded down, so that the parts never add up to more than the whole.
        other.cost = self.cost and replace(self.cost, rho=self.cost.rho * share / WHOLE_BUDGET * (1 - 1e-12))
        return other

    def half_of_the_noise(self, size: int, share: int) -> NDArray[np.int64]:
        """What each of two servers adds in place of `release`. See `halves`."""
        self.spend(share)
        return discrete_gaussian(half_of(self._integer_sigma(share)), size)

    def spend(self, share: int) -> None:
        """Take a share off what remains. Called from outside, it pays for a mechanism that ran elsewhere."""
        if not 0 < share <= self.remaining:
            raise RuntimeError("The recipe asks for more budget than remains.")
        self.remaining -= share

    def _add_noise(self, sums: NDArray[np.int64], share: int) -> NDArray[np.int64]:
        if sums.dtype != np.int64:
            raise TypeError("Sums must be taken in 64-bit integers.")
        self.spend(share)
        return sums + discrete_gaussian(self._integer_sigma(share), len(sums)) if self.cost else sums

    def _integer_sigma(self, share: int) -> int:
        if self.cost is None:
            return 0
        variance = Fraction(BOUND**2 * WHOLE_BUDGET, 2 * share) / Fraction(self.cost.rho)
        return math.isqrt(math.ceil(variance)) + 1
