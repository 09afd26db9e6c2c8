"""What one check found, and how that is turned into a risk."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from reticent.audit.figures import Figure

type Risk = Literal["high", "some", "unknown", "low"]

MATTERS = 0.1


class CannotRunError(Exception):
    """A check lacks what it needs. The message says what."""


class Check(NamedTuple):
    title: str
    measure: str
    """The key of its main figure."""
    meaning: str
    baseline: str
    advice: str


class Bound(NamedTuple):
    """The most that the claimed ε allows of one of a finding's figures."""

    figure: str
    limit: float
    holds: bool


@dataclass(frozen=True)
class Outcome:
    figure: Figure
    baseline: Figure
    details: Mapping[str, Figure | float] = field(default_factory=dict)
    method: str = ""
    bound: Bound | None = None
    verdict: Risk | None = None
    """For a figure that is no share, in place of the usual rule."""

    @property
    def beats_baseline(self) -> bool:
        return self.figure.low > self.baseline.high

    @property
    def risk(self) -> Risk:
        """Low takes evidence too: an interval that leaves room for a gain that matters is unknown."""
        if self.bound and not self.bound.holds:
            return "high"
        if self.verdict:
            return self.verdict
        if self.beats_baseline:
            return "high" if self.figure.value - self.baseline.value >= MATTERS else "some"
        return "low" if self.figure.high - self.baseline.value < MATTERS else "unknown"


@dataclass(frozen=True)
class Finding:
    check: Check
    outcome: Outcome | None
    reason: str | None = None
    """Why there is no outcome."""

    @classmethod
    def of(cls, check: Check, run: Callable[..., Outcome], *arguments: Any) -> Finding:
        try:
            return cls(check, run(*arguments))
        except CannotRunError as error:
            return cls(check, None, str(error))

    @property
    def risk(self) -> Risk:
        return self.outcome.risk if self.outcome else "unknown"

    @property
    def advice(self) -> str | None:
        return self.check.advice if self.outcome and self.risk != "low" else None

    def to_dict(self) -> dict[str, Any]:
        check, outcome = self.check, self.outcome
        if outcome is None:
            return {"ran": False, "risk": self.risk, check.measure: None, "reason": self.reason}
        return {
            "ran": True,
            "risk": self.risk,
            **_plain(outcome.figure, check.measure),
            "baseline": _plain(outcome.baseline) | {"meaning": check.baseline},
            "beats_baseline": outcome.beats_baseline,
            "bound": outcome.bound and outcome.bound._asdict(),
            "details": {
                name: _plain(each) if isinstance(each, Figure) else each for name, each in outcome.details.items()
            },
            "meaning": check.meaning,
            "method": outcome.method,
            "advice": self.advice,
        }


def _plain(figure: Figure, name: str = "value") -> dict[str, Any]:
    value, *interval = (float(f"{number:.6g}") if math.isfinite(number) else None for number in figure)
    return {name: value, "interval": interval}
