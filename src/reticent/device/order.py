"""The order of reads: what a contribution may tell of it, and which reads belong to the sitting under way."""

from collections.abc import Container, Mapping, Sequence
from itertools import pairwise

from reticent.data.sequences import SITTING
from reticent.device.events import Event
from reticent.privacy.obfuscation import LOWEST_LIKE


def order_among(ratings: Mapping[str, int], events: Sequence[Event]) -> dict[str, str]:
    """For each like, the one first read just before it. Whatever else was read leaves no name and no gap.

    It goes by the stars as they are sent, or it would show which had been obfuscated.
    """
    firsts: dict[str, float] = {}
    for event in events:
        if event.kind == "visit" and ratings.get(event.item, 0) >= LOWEST_LIKE:
            firsts.setdefault(event.item, event.at)
    return {item: before for before, item in pairwise(firsts) if firsts[item] - firsts[before] <= SITTING}


def closed_up(after: Mapping[str, str], gone: Container[str]) -> dict[str, str]:
    """Without these items, each of which hands on what came before it."""

    def standing(item: str | None) -> str | None:
        while item is not None and item in gone:
            item = after.get(item)
        return item

    return {item: before for item in after if item not in gone and (before := standing(after[item]))}


def sitting(events: Sequence[Event], now: float) -> list[str]:
    """The visits since the last long pause, oldest first."""
    reads = []
    for event in reversed(events):
        if now - event.at > SITTING:
            break
        if event.kind == "visit":
            reads.append(event.item)
            now = event.at
    return reads[::-1]
