"""From events to ratings, by Chan's formula in the form of Castagnos and Boyer.

    interest = 1 + 2·favourite + recency + 2·frequency·duration + links

Each term lies between 0 and 1, so interest runs from 1 to 7, and is scaled to a rating from 1 to 5.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from reticent.device.events import DAY, Event
from reticent.privacy.obfuscation import LOWEST_LIKE, STARS

_LONGEST_VISIT = 600  # seconds; beyond this the reader has probably walked away


class Interest(NamedTuple):
    rating: float
    source: str
    """"read" for the formula's rating, "rated" for the reader's own, or "disliked"."""

    def __repr__(self) -> str:
        return f"Interest(rating={self.rating:.3g}, source={self.source!r})"

    @property
    def is_like(self) -> bool:
        """Opening a page counts in its favour, however briefly. Only the reader can count against it."""
        return self.source == "read" or self.rating > (STARS[0] + STARS[-1] - 1) / 2

    @property
    def stars(self) -> int:
        """What may be shared: whole stars, too coarse to give away a time or a duration."""
        return max(int(self.rating + 0.5), LOWEST_LIKE) if self.is_like else round(self.rating)


def chan_rating(*, favourite: bool, recency: float, frequency: float, duration: float, links: float) -> float:
    interest = 1 + 2 * favourite + recency + 2 * frequency * duration + links
    return 1 + 4 * (interest - 1) / 6


@dataclass(slots=True, repr=False)
class _Usage:
    visits: int = 0
    last: float = 0
    pace: float = 0
    """The best visit's time for each unit of size."""
    links: float = 0
    favourite: bool = False
    verdict: Interest | None = None


def interests(events: Sequence[Event], now: float) -> dict[str, Interest]:
    """`events` go from oldest to newest."""
    if not events:
        return {}
    usages = _usages(events, usual_size=median([event.size for event in events if event.size] or [1]))
    start = min(events[0].at, now - DAY)  # in a log seconds old, recency would swing from one call to the next
    most_visits = max(usage.visits for usage in usages.values()) or 1
    slowest = max(usage.pace for usage in usages.values()) or 1

    def inferred(usage: _Usage) -> Interest:
        rating = chan_rating(
            favourite=usage.favourite,
            recency=min((usage.last - start) / (now - start), 1),
            frequency=usage.visits / most_visits,
            duration=usage.pace / slowest,
            links=usage.links,
        )
        return Interest(rating, "read")

    return {item: usage.verdict or inferred(usage) for item, usage in usages.items()}


def _usages(events: Iterable[Event], usual_size: float) -> dict[str, _Usage]:
    usages: dict[str, _Usage] = {}
    for event in events:
        if (usage := usages.get(event.item)) is None:
            usage = usages[event.item] = _Usage()
        usage.last = event.at
        if event.kind == "visit":
            usage.visits += 1
            usage.pace = max(usage.pace, min(event.seconds or 0, _LONGEST_VISIT) / (event.size or usual_size))
            usage.links = max(usage.links, event.links or 0)
        elif event.kind == "favourite":
            usage.favourite = True
            usage.verdict = usage.verdict if usage.verdict and usage.verdict.is_like else None
        else:
            usage.verdict = Interest(event.stars, "rated") if event.stars else Interest(STARS[0], "disliked")
    return usages
