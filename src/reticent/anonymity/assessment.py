"""How well a table protects its rows. The result holds figures and row numbers, and no cell."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from reticent.anonymity.demands import Demands
from reticent.anonymity.measures import Sensitive, Tally, Verdict, verdicts
from reticent.data.people import Integers, Mask, bounds_of, classes_of

_EXAMPLES = 10
_DIGITS = 12
_NARROW = 0.25  # of a column's range


@dataclass(frozen=True)
class Affected:
    classes: int
    rows: int
    first_rows: list[int]
    """Of the first few of those classes, counted from 1."""


@dataclass(frozen=True)
class Outcome:
    model: str
    column: str | None
    demanded: float
    measured: float | None
    """In the worst class. None if it is infinite."""
    holds: bool
    failing: Affected


@dataclass(frozen=True)
class Protection:
    """Of one sensitive column. Each figure is that of the worst class."""

    column: str
    l: int  # noqa: E741 (the model's own name)
    entropy_l: float
    alpha: float
    t: float
    distance: str
    homogeneity: Affected
    """Classes with a single value."""
    skewness: Affected
    """Classes of which one value makes up at least half, and at least twice its share of the table."""
    similarity: Affected | None
    """Classes whose values differ but lie in one branch, or in a quarter of the range. None if that is not known."""


@dataclass(frozen=True)
class Assessment:
    rows: int
    classes: int
    k: int
    unique_rows: int
    sensitive: list[Protection]
    demands: list[Outcome]

    @property
    def holds(self) -> bool | None:
        """None if nothing was demanded."""
        return all(outcome.holds for outcome in self.demands) if self.demands else None

    def to_dict(self) -> dict[str, Any]:
        worst = {
            name: pick((getattr(each, name) for each in self.sensitive), default=None)
            for name, pick in (("l", min), ("entropy_l", min), ("alpha", max), ("t", max))
        }
        return {"holds": self.holds} | worst | asdict(self)


def assess(
    cells: Sequence[Integers], sensitives: Sequence[Sensitive], demands: Demands, more: Sequence[Verdict] = ()
) -> Assessment:
    """`cells` has the codes of each column that defines the classes."""
    classes = classes_of(cells)
    sizes, firsts = np.bincount(classes), bounds_of(classes, np.arange(len(classes)))[0]

    def affected(chosen: Mask) -> Affected:
        examples = np.sort(firsts[chosen])[:_EXAMPLES] + 1
        return Affected(int(chosen.sum()), int(sizes[chosen].sum()), examples.tolist())

    def outcome(verdict: Verdict) -> Outcome:
        is_least = verdict.model in ("k", "l", "p", "m", "entropy l", "weight")
        worst = float(verdict.measured.min() if is_least else verdict.measured.max())
        measured = round(worst, _DIGITS) if np.isfinite(worst) else None
        return Outcome(
            *verdict[:2], float(verdict.demanded), measured, bool(verdict.holds.all()), affected(~verdict.holds)
        )

    def protection(sensitive: Sensitive) -> Protection:
        tally, domain = Tally(classes, sensitive), sensitive.domain
        distinct, similar = tally.distinct(), None
        skewed = tally.total((tally.shares >= 0.5) & (tally.shares >= 2 * sensitive.shares[tally.values])) > 0
        if domain is not None:
            costs = domain.cost(*bounds_of(classes, domain.codes))
            similar = affected((distinct > 1) & (costs < 1 if domain.positions is None else costs <= _NARROW))
        return Protection(
            sensitive.column.name,
            int(distinct.min()),
            round(float(tally.entropy_l().min()), _DIGITS),
            float(tally.alpha().max()),
            round(float(tally.distance().max()), _DIGITS),
            "ordered" if sensitive.is_ordered else "equal",
            affected(distinct <= 1),
            affected(skewed),
            similar,
        )

    outcomes = [outcome(verdict) for verdict in (*verdicts(classes, sensitives, demands, cells), *more)]
    protections = [protection(sensitive) for sensitive in sensitives]
    return Assessment(len(classes), len(sizes), int(sizes.min()), int((sizes == 1).sum()), protections, outcomes)
