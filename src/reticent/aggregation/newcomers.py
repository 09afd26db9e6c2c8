"""Items that rise suddenly from one release to the next. A new item is the cheapest to push, since one epoch is all
that is known of it. Both functions see only published values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.screening import is_established
from reticent.models.contents import Contents
from reticent.models.reach import reaches

_KNOWN, _LEADERS = 100, 10
_SHOWN_AMONG, _JUMP = 100, 3.0


class Jump(NamedTuple):
    item: str
    place: int
    """From 1, by how much it is recommended."""
    place_before: int | None
    """`None` if the item is new."""


def on_probation(model: Contents, earlier: Contents) -> Contents:
    """An item that was not among the last release's hundred most popular cannot yet pass the tenth of those that
    were, and what links to it shrinks alike. By the next epoch the operator has had time to see it."""
    if not is_established(earlier) or model.is_news:
        return model
    known = model.places_of(earlier.items[item] for item in np.argsort(-earlier.popularity, kind="stable")[:_KNOWN])
    known = known[known >= 0]
    if len(known) < _LEADERS:
        return model
    popularity = np.minimum(model.popularity, np.sort(model.popularity[known])[-_LEADERS])
    popularity[known] = model.popularity[known]
    return model if (popularity == model.popularity).all() else model.with_popularity(popularity)


def jumps(model: Contents, earlier: Contents) -> list[Jump]:
    """The much recommended items whose share has grown severalfold, the most recommended first."""
    if not is_established(earlier) or model.is_news:
        return []
    now, before, places = _shares(model), _shares(earlier), earlier.places_of(model.items)
    # Below the last learned item, a share is mostly noise.
    floor, ranks = before[: len(earlier.links)].min(), np.argsort(np.argsort(-before, kind="stable")) + 1
    return [
        Jump(model.items[item], place, None if places[item] < 0 else int(ranks[places[item]]))
        for place, item in enumerate(np.argsort(-now, kind="stable")[:_SHOWN_AMONG].tolist(), 1)
        if now[item] > _JUMP * max(before[places[item]] * (places[item] >= 0), floor)
    ]


def _shares(model: Contents) -> NDArray[np.float64]:
    """Of all scores, for a reader of one item."""
    scores, learned = model.popularity.astype(np.float64), len(model.links)
    scores[:learned] += reaches(model.links, scores[:learned])[1]
    return np.asarray(scores / (scores.sum() or 1))
