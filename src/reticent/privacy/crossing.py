"""Ask again and again whether a count has reached a target, and pay only once.

This is the sparse vector technique (Lyu, Su and Li, "Understanding the Sparse Vector Technique for Differential
Privacy", 2017). The target gets noise once and each look at the count gets its own. One more reader can only raise the
counts, each by at most 1, so moving those two noises by 1 hides them: the first "yes" is 2/scale-DP, and so
(2/scale)²/2-zCDP. Nothing may be asked after it, and the target's noise must stay secret.
"""

import math
import secrets
from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Crossing:
    scale: int
    secret_offset: int

    @classmethod
    def draw(cls, rho: float) -> Crossing:
        scale = scale_for(rho)
        return cls(scale, discrete_laplace(scale))

    def has_reached(self, count: int, target: int) -> bool:
        return count + discrete_laplace(self.scale) >= target + self.secret_offset


def scale_for(rho: float) -> int:
    return math.floor(math.sqrt(2 / rho)) + 1


def discrete_laplace(scale: int) -> int:
    """Exactly P(x) ∝ (1 + 1/scale)^−|x|, in which neighbours differ by less than a factor e^(1/scale)."""
    return _geometric(scale) - _geometric(scale)


def _geometric(mean: int) -> int:
    failures = 0
    while secrets.randbelow(mean + 1):
        failures += 1
    return failures
