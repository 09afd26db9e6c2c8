"""Noise that two servers add between them, to a sum of bits of which each holds only a random share.

Each multiplies its share by `unit`, which brings any m ones, wherever they lie, within the bound of all statistics.
Then it adds a discrete Gaussian of scale s, with 2s² above the σ² that one curator would use. Two of those add up to

    P(z) ∝ exp(−z² / 4s²) · Σₓ exp(−(x − z/2)² / s²).

The first factor is the discrete Gaussian of variance 2s². The second depends only on whether z is even, and by Poisson
summation its two values differ by a factor below 1 + 5·exp(−π²s²). Thanks to `unit`, s is above 10⁵ at any ε. So that
factor, over any number of cells, costs far less than was gained by rounding s up, and the curator's account holds.
"""

import math

from reticent.privacy.accounting import Guarantee, epsilon_for, rho_for
from reticent.privacy.bounds import BOUND


def unit(max_ones: int) -> int:
    """What each one counts for."""
    return math.isqrt(BOUND**2 // max_ones)


def half_of(sigma: int) -> int:
    """The scale with just over half the variance."""
    return math.isqrt(sigma**2 // 2) + 1


def epsilon_against_one_server(guarantee: Guarantee) -> float:
    """A server can take its own noise off again, or add none, which leaves half the variance and so twice the ρ.

    It sees that a contribution arrived. This is the ε, at the same δ, between that one and an empty one.
    """
    return epsilon_for(2 * rho_for(guarantee.epsilon, guarantee.delta), guarantee.delta)
