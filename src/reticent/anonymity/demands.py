"""What every class must satisfy."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

from reticent.data.choices import one_of
from reticent.errors import OptionError

Diversity = Literal["distinct", "entropy", "recursive"]
Distance = Literal["equal", "ordered"]
Method = Literal["local", "mondrian", "samarati", "top-down", "bottom-up", "anatomy", "slicing", "disassociation"]

SLACK = 1e-12
"""Rounding must not fail a class that meets a demand exactly."""


@dataclass(frozen=True, kw_only=True)
class Demands:
    """A class is the rows that share their quasi-identifiers; its sensitive values have counts c₁ ≥ c₂ ≥ ..."""

    k: int | None = None
    """At least this many rows."""
    l: int | None = None  # noqa: E741 (the model's own name)
    """At least this many values. By entropy, also −Σ p ln p ≥ ln l; if recursive, also c₁ < c·(c_l + c_l+1 + ...)."""
    diversity: Diversity = "distinct"
    c: float | None = None
    p: int | None = None
    """p-sensitivity: at least this many values."""
    t: float | None = None
    """The greatest earth mover's distance from the table's values."""
    n: int | None = None
    """(n,t)-closeness: any natural superset of at least n rows may stand for the table."""
    alpha: float | None = None
    """(α,k)-anonymity: the greatest share of one value."""
    min_weight: float | None = None
    """(L,α)-diversity: the least sum of the rows' weights, which are low for the most sensitive values."""
    m: int | None = None
    """m-invariance: at least m rows, no value twice, and for each person the same values in every release."""

    def __post_init__(self) -> None:
        for name in ("k", "l", "p", "n", "m"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, Integral) and int(value) >= 1):
                raise OptionError(f"-{name} must be a whole number, at least 1.")
        for option, value in (("-t", self.t), ("--alpha", self.alpha)):
            require_share(option, value)
        for option, value in (("-c", self.c), ("--min-weight", self.min_weight)):
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise OptionError(f"{option} must be a number above 0.")
        object.__setattr__(self, "diversity", one_of(get_args(Diversity), self.diversity, "--diversity"))
        if self.c is not None and self.diversity == "distinct":
            object.__setattr__(self, "diversity", "recursive")
        if (self.diversity == "recursive") != (self.c is not None):
            raise OptionError("Recursive diversity needs -c, and no other kind takes it.")
        if self.diversity != "distinct" and self.l is None:
            raise OptionError(f"{self.diversity.capitalize()} diversity needs -l.")
        if self.n is not None and self.t is None:
            raise OptionError("-n needs -t.")

    @property
    def least_rows(self) -> int:
        return max(self.k or 1, self.least_values)

    @property
    def least_values(self) -> int:
        return max(self.l or 0, self.p or 0, self.m or 0)

    def on_values(self) -> list[str]:
        """The options given that concern the sensitive columns."""
        options = {"-l": self.l, "-p": self.p, "-t": self.t, "--alpha": self.alpha, "--min-weight": self.min_weight}
        return [option for option, value in (options | {"-m": self.m}).items() if value is not None]


def require_share(option: str, value: object) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise OptionError(f"{option} must be a number from 0 to 1.")
