"""What a reader did. None of it ever leaves the device."""

import math
import re
from datetime import datetime
from numbers import Real
from typing import Literal

from msgspec import Struct

from reticent.errors import OptionError
from reticent.models.request import Id, id_text
from reticent.privacy.obfuscation import STARS
from reticent.wire.contribution import MAX_ID_LENGTH

DAY = 86_400

Kind = Literal["visit", "favourite", "rating", "dislike"]


class Event(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    item: str
    kind: Kind
    at: float
    """Unix seconds."""
    seconds: float | None = None
    size: float | None = None
    """Of the page, in any one unit."""
    links: float | None = None
    """The share of the page's links that were followed."""
    stars: float | None = None

    def __repr__(self) -> str:
        return f"Event({self.kind!r})"

    def checked(self) -> Event:
        """For an event that comes from outside, with its numbers as plain floats."""
        if (self.kind == "rating") != (self.stars is not None):
            raise OptionError("A rating, and nothing else, has stars.")
        return Event(
            item_id(self.item),
            self.kind,
            number("at", self.at),
            None if self.seconds is None else number("seconds", self.seconds),
            None if self.size is None else number("size", self.size, low=1),
            None if self.links is None else number("The share of links followed", self.links, high=1),
            None if self.stars is None else number("A rating", self.stars, STARS[0], STARS[-1]),
        )


def item_id(item: Id, what: str = "An item's id") -> str:
    text = id_text(item)
    if not 0 < len(text) <= MAX_ID_LENGTH or re.search("[\ud800-\udfff]", text):
        raise OptionError(f"{what} must be valid text of 1 to {MAX_ID_LENGTH:,} characters.")
    return text


def number(name: str, value: object, low: float = 0, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= min(high, 1e300):  # type: ignore[operator]
        allowed = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise OptionError(f"{name} must be a number {allowed}.")
    return float(value)


def moment(at: datetime | float | None, now: float) -> float:
    """A time ahead of the clock would put off the event's expiry."""
    try:
        seconds = now if at is None else number("at", at.timestamp() if isinstance(at, datetime) else at)
    except ValueError, OverflowError, OSError:
        raise OptionError("at must be a datetime or Unix seconds, from 1970 on.") from None
    if seconds > now + DAY:
        raise OptionError("An event cannot lie in the future. Give its time as a datetime or in Unix seconds.")
    return min(seconds, now)
