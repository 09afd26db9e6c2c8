"""Recency. Where items go stale, each one's appeal is taken to halve every `half_life` from its publication.

As time passes, all items then fade by the same factor, and their order stays. So recency can be worked into the
published popularity once, and a device needs no clock for it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

HOUR = 3600
SHORTEST_LIFE, LONGEST_LIFE = 12 * HOUR, 30 * 24 * HOUR
"""Items that keep for longer than this have their age left out of the ranking."""

_LIFE_OF_NEWS = 48 * HOUR
_FRONT_PAGE = 20
_STANDS_OUT = 3  # times the median popularity, which may be all noise
_TELLING_SHARE = 0.3  # of all popularity; noise alone makes less than this stand out
_PRIOR_EXPOSURE = 0.5


def is_brief(half_life: float | None) -> bool:
    return half_life is not None and half_life <= _LIFE_OF_NEWS


def dates(published: Sequence[int | None] | None) -> NDArray[np.float64] | None:
    """An item with no date is taken to be of middling age."""
    times = np.array(published or (), np.float64)
    return None if np.isnan(times).all() else np.nan_to_num(times, nan=np.nanmedian(times))


def halved(seconds: NDArray[np.float64], half_life: float) -> NDArray[np.float64]:
    return np.exp2(-np.clip(seconds / half_life, 0, 40))


def pace(published: NDArray[np.float64]) -> float:
    """How long the site takes to fill a front page. Items that share a date, such as a year, came out over at least
    the time since the date before."""
    in_order = np.sort(published)
    gap = in_order[-1] - in_order[in_order < in_order[-1]].max(initial=-np.inf)
    return float(max(np.ptp(in_order[-_FRONT_PAGE:]), gap, SHORTEST_LIFE))


def looks_like_news(published: NDArray[np.float64]) -> bool:
    """Without readers to tell, only a site that publishes fast, or keeps no archive, is taken to go stale."""
    return is_brief(pace(published)) or bool(np.ptp(published) <= 2 * LONGEST_LIFE)


def typical_age(popularity: NDArray[np.float32], ages: NDArray[np.float64]) -> float | None:
    """The median age of what is read, if anything stands out. Under a steady fading, that is the half-life."""
    clear = _above_noise(popularity)
    return weighted_median(ages, clear) if clear.sum() > _TELLING_SHARE * max(float(popularity.sum()), 1) else None


def weighted_median(values: NDArray[np.float64], weights: NDArray[np.floating]) -> float | None:
    order = np.argsort(values)
    sums = np.cumsum(weights[order], dtype=np.float64)
    return float(values[order][np.searchsorted(sums, sums[-1] / 2)]) if sums[-1] > 0 else None


def rates_at_end(
    popularity: NDArray[np.float32], published: NDArray[np.float64], start: float, end: float, half_life: float
) -> NDArray[np.float32]:
    """From how much each item was read between two times, to how fast it is being read at the second.

    An item that came out just before the end has had little time to show itself, and is taken to be like the others.
    The popularity that may be noise is shared out by age alone.
    """
    since = np.clip(published, start, end)
    at_first, left = halved(since - published, half_life), halved(end - since, half_life)
    exposure = 1 - left
    clear = _above_noise(popularity)
    usual = clear.sum() / (at_first @ exposure or 1)
    doubt = _PRIOR_EXPOSURE * exposure.max() or 1
    rates, expected = (clear + doubt * usual * at_first) / (exposure + doubt) * left, at_first * left
    unclear = max(float(popularity.sum()), 1) - clear.sum()
    return np.asarray(rates * clear.sum() / (rates.sum() or 1) + expected * unclear / expected.sum(), np.float32)


def _above_noise(popularity: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.maximum(popularity - _STANDS_OUT * np.median(popularity), 0))
