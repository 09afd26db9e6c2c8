"""Conversion between (ε, δ) and zero-concentrated differential privacy (zCDP), in which releases add up.

ρ-zCDP implies (ε, δ)-DP for every order α > 1 with

    ε = α·ρ + ln(1 − 1/α) − (ln δ + ln α) / (α − 1)

(Canonne, Kamath and Steinke, "The Discrete Gaussian for Differential Privacy", 2020). Since every α gives a valid
bound, searching a grid can only err on the safe side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from reticent.errors import OptionError

DEFAULT_EPSILON = 1.0
DEFAULT_DELTA = 1e-6

# Within these ranges the noise, as an integer, is far inside 64 bits and far above 1.
_EPSILON_RANGE = (1e-3, 1e9)
_DELTA_RANGE = (1e-30, 1e-2)


@dataclass(frozen=True)
class Guarantee:
    """Adding or removing one `unit` changes the chance of any outcome by at most a factor e^ε, plus δ."""

    epsilon: float
    delta: float
    unit: str = "reader"

    def __post_init__(self) -> None:
        for name, (low, high) in (("epsilon", _EPSILON_RANGE), ("delta", _DELTA_RANGE)):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
                raise OptionError(f"--{name} must be a positive number from {low:g} to {high:g}, not {value!r}.")
            object.__setattr__(self, name, float(value))

    @classmethod
    def asked(cls, epsilon: float | None, delta: float | None, no_privacy: bool) -> Guarantee | None:
        """From a build's options."""
        if not isinstance(no_privacy, bool):
            raise OptionError("no_privacy must be True or False.")
        if not no_privacy:
            return cls(DEFAULT_EPSILON if epsilon is None else epsilon, DEFAULT_DELTA if delta is None else delta)
        if epsilon is not None or delta is not None:
            raise OptionError("--no-privacy cannot go with --epsilon or --delta.")
        return None

    def and_also(self, other: Guarantee) -> Guarantee:
        """What holds for each unit of a model that was made under both."""
        if NO_READERS in (self, other):
            return other if self == NO_READERS else self
        units = sorted({*self.unit.split(" or "), *other.unit.split(" or ")})
        return Guarantee(max(self.epsilon, other.epsilon), max(self.delta, other.delta), " or ".join(units))


class _Absolute(Guarantee):
    def __post_init__(self) -> None:
        """Nobody may ask for ε = 0 of a model that does learn from readers."""


NO_READERS = _Absolute(0.0, 0.0)
"""What holds for a model that was made from public data alone."""


@dataclass(frozen=True)
class Cost:
    """ρ-zCDP, to be converted at `conversion_delta`, except for an event of chance `selection_delta`."""

    rho: float
    conversion_delta: float
    selection_delta: float

    @classmethod
    def of(cls, guarantee: Guarantee, *, selects_items: bool) -> Cost:
        selection_delta = guarantee.delta / 2 if selects_items else 0.0
        conversion_delta = guarantee.delta - selection_delta
        return cls(rho_for(guarantee.epsilon, conversion_delta), conversion_delta, selection_delta)


def composed(costs: Sequence[Cost]) -> tuple[float, float]:
    """The ε and δ that hold for someone who was in all of these releases."""
    if not costs:
        return 0.0, 0.0
    # The strictest δ used so far, so that a laxer release cannot make the total look smaller.
    delta = min(cost.conversion_delta for cost in costs)
    return epsilon_for(sum(cost.rho for cost in costs), delta), delta + sum(cost.selection_delta for cost in costs)


def passes_cap(epsilon: float, cap: float) -> bool:
    """One release at ε must fit under a cap of ε, whatever the rounding."""
    return epsilon > cap * (1 + 1e-9)


def rho_for(epsilon: float, delta: float) -> float:
    """The largest ρ for which ρ-zCDP gives (ε, δ)-DP."""
    return float(np.max((epsilon - _slack(delta)) / _orders()))


def epsilon_for(rho: float, delta: float) -> float:
    """The smallest ε for which ρ-zCDP gives (ε, δ)-DP."""
    return max(0.0, float(np.min(rho * _orders() + _slack(delta))))


@cache
def _orders() -> NDArray[np.float64]:
    return 1 + np.logspace(-5, 7, 24_001)


@lru_cache(16)
def _slack(delta: float) -> NDArray[np.float64]:
    orders = _orders()
    slack: NDArray[np.float64] = np.log1p(-1 / orders) - np.log(delta * orders) / (orders - 1)
    return slack
