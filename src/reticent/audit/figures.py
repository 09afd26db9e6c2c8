"""Figures with their 95% intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

CONFIDENCE = 0.95

_TAIL = (1 - CONFIDENCE) / 2
_Z = float(special.ndtri(1 - _TAIL))


class Figure(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        value = "<0.001" if 0 < self.value < 0.0005 else f"{self.value:.3f}"
        return value + (f" ({self.low:.3f}–{self.high:.3f})" if self.low < self.high < np.inf else "")


def exactly(value: float) -> Figure:
    """For what was counted over everyone, or follows from a formula."""
    return Figure(float(value), float(value), float(value))


def share(hits: int, tries: int) -> Figure:
    """With the interval of Clopper and Pearson."""
    low = special.betaincinv(hits, tries - hits + 1, _TAIL) if hits else 0
    high = special.betaincinv(hits + 1, tries - hits, 1 - _TAIL) if hits < tries else 1
    return Figure(hits / tries, float(low), float(high))


def share_of(happened: NDArray[np.bool_]) -> Figure:
    return share(int(happened.sum()), len(happened))


def ratio(hits: NDArray[Any], tries: NDArray[Any]) -> Figure:
    """Σ hits / Σ tries, from a count of each for every person. One person's tries go together, so the interval is
    widened to that of a ratio over people, by the delta method."""
    if not tries.any():
        return share(0, len(tries))
    value, low, high = share(int(hits.sum()), int(tries.sum()))
    around = _around(value, float(np.var(hits - value * tries) * len(tries) / tries.sum() ** 2))
    return Figure(value, min(low, around.low), max(high, around.high))


def auc(positives: NDArray[Any], negatives: NDArray[Any], *, paired: bool = False) -> Figure:
    """The chance that a positive scores above a negative, with DeLong's interval. `paired` scores are the same
    people's."""
    above, below = _beaten(positives, negatives), 1 - _beaten(negatives, positives)
    parts = [above + below] if paired else [above, below]
    return _around(float(above.mean()), float(sum(np.var(part, ddof=1) / len(part) for part in parts)))


def mean_of(figures: Sequence[Figure]) -> Figure:
    """Its interval is the mean of theirs, which holds however much they go together."""
    return Figure(*np.mean(figures, axis=0).tolist())


def best_of(figures: Sequence[Figure]) -> Figure:
    """Its interval is widened for having been picked, by Bonferroni's rule."""
    wider = float(special.ndtri(1 - _TAIL / len(figures))) / _Z
    widened = [_around(value, (wider * max(value - low, high - value) / _Z) ** 2) for value, low, high in figures]
    return max(widened, key=lambda figure: figure.low)


def _beaten(scores: NDArray[Any], others: NDArray[Any]) -> NDArray[np.float64]:
    """The share of the others that each score beats. A tie is half."""
    others = np.sort(others)
    return (np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")) / (2 * len(others))


def _around(value: float, variance: float) -> Figure:
    margin = _Z * variance**0.5
    return Figure(value, max(value - margin, 0.0), min(value + margin, 1.0))
