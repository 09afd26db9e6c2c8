"""All that a list is made from, as of one moment."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.device.events import DAY, Event
from reticent.device.interest import interests
from reticent.device.steering.settings import Steering
from reticent.device.steering.stereotypes import Traits
from reticent.device.steering.terms import about, published_by
from reticent.models.freshness import HOUR
from reticent.models.model import Model
from reticent.models.request import Ids, id_texts

_LIKE_HOURS = 4
_SAME_HOUR_WEIGHT = 3


class Wish(NamedTuple):
    """Something that the reader has asked for more of."""

    items: NDArray[np.bool_]
    reason: str


@dataclass(frozen=True, repr=False)
class Reader:
    model: Model
    events: list[Event]
    """Oldest first, under the site's own ids."""
    steering: Steering
    traits: Traits
    now: float
    secret: bytes

    def history(self) -> dict[str, float]:
        """As `Model.recommend` takes it."""
        history = {item: each.rating if each.is_like else 0 for item, each in interests(self.events, self.now).items()}
        for item, nearness in self._hours().items() if self.steering.time_of_day else ():
            history[item] *= 1 + (_SAME_HOUR_WEIGHT - 1) * nearness
        return history

    def wishes(self) -> Iterator[Wish]:
        contents, steering = self.model.contents, self.steering
        if steering.place:
            yield Wish(about(contents, steering.place), f"about {steering.place}")
        for interest in sorted(steering.interests):
            yield Wish(about(contents, interest), f"because you are interested in {interest}")
        for publisher in sorted(steering.publishers):
            yield Wish(published_by(contents, publisher), f"because you follow {publisher}")

    def allowed(self, allow: Ids | None, deny: Ids | None, categories: Ids | None) -> NDArray[np.bool_]:
        """What is on offer now, and passes both the call's filters and the reader's constraints."""
        allowed = np.zeros(len(self.model.items), np.bool_)
        allowed[self.model.ranker(allow, deny, categories, self.now).candidates] = True
        return allowed & ~self._ruled_out()

    def denied(self, deny: Ids | None) -> list[str]:
        """With what the reader's constraints rule out."""
        ruled_out = [self.model.items[item] for item in np.flatnonzero(self._ruled_out()).tolist()]
        return ruled_out if deny is None else ruled_out + id_texts(deny)

    def _ruled_out(self) -> NDArray[np.bool_]:
        """A limit on prices means nothing on a site without any. Elsewhere, an item without one does not meet it."""
        contents, steering = self.model.contents, self.steering
        ruled_out = np.zeros(len(contents.items), np.bool_)
        for text in steering.avoid:
            ruled_out |= about(contents, text)
        for limit, meets in ((steering.min_price, np.greater_equal), (steering.max_price, np.less_equal)):
            if limit is not None and contents.details.prices:
                ruled_out |= ~meets(np.array(contents.details.prices, np.float64), limit)
        return ruled_out

    def _hours(self) -> dict[str, float]:
        """From 1 for an item ever visited at this hour of the day, to 0. Whole hours keep it still between pages."""
        nearness: dict[str, float] = {}
        for event in self.events:
            if event.kind == "visit":
                hours = (self.now // HOUR - event.at // HOUR) % (DAY // HOUR)
                near = 1 - min(hours, DAY // HOUR - hours) / _LIKE_HOURS
                nearness[event.item] = max(nearness.get(event.item, 0), near)
        return nearness
