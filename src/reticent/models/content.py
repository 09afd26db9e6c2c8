"""Ranking by content alone: the cosine of each item with the mean of what the reader liked."""

import numpy as np
from numpy.typing import NDArray

from reticent.models.features import Features
from reticent.models.hybrid import taste
from reticent.models.neighbours import NOTHING, Query, flat
from reticent.models.ranking import Scores

UNRATED = 0.3
"""Among `ratings`, that of an item of which nothing is known."""


class Content:
    def __init__(self, features: Features, items: int) -> None:
        self._features, self._items = features, items

    def cost(self, length: int) -> int:
        return max(self._items, self._features.dimensions)

    def __call__(self, query: Query, popularity_weight: float) -> Scores:
        profiles = self._features.profiles(query.items, taste(query.strengths)) * self._features.emphasis
        profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-30)
        return by_likeness(self._features, query, self._features.match(profiles), above=0)


def ratings(strengths: NDArray[np.float32]) -> NDArray[np.float32]:
    """0 for what was not liked, and from ½ to 1 for a like, so that even the faintest is above `UNRATED`."""
    return np.asarray((strengths + (strengths > 0)) / 2)


def by_likeness(
    features: Features, query: Query, values: NDArray[np.float32], *, above: float | NDArray[np.float32]
) -> Scores:
    """A score above this level is put down to the liked item that is most like the chosen one."""

    def causes(chosen: NDArray[np.intp]) -> NDArray[np.intp]:
        sources = flat(features.sources(chosen, query.items, query.strengths), query.items.shape[1])
        is_personal = (values.take(flat(chosen, values.shape[1])) > above) & (query.strengths.take(sources) > 0)
        return np.where(is_personal, query.items.take(sources), NOTHING)

    return Scores(values, causes)
