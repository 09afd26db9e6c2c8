"""NewsWeeder's TF-IDF method (Lang, "NewsWeeder: Learning to Filter Netnews", 1995), in outline.

The items of each rating are averaged into a prototype, and the ratings are regressed on the cosines with those:

    score(j) = β₀ + Σ_r β_r · cos(j, prototype_r)

A history of likes alone would leave nothing to regress. So the unread items take part too, with a middling rating, and
together weigh as much as the history.
"""

import numpy as np

from reticent.models.content import UNRATED, by_likeness, ratings
from reticent.models.features import Features
from reticent.models.neighbours import Query, flat
from reticent.models.ranking import Scores

_LEVELS = 5  # not liked, and four quarters of strength
_RIDGE = 1e-3  # keeps the slope of a missing prototype at 0


class NewsWeeder:
    def __init__(self, features: Features, items: int) -> None:
        self._features, self._items = features, items

    def cost(self, length: int) -> int:
        return 2 * _LEVELS * max(self._items, self._features.dimensions)

    def __call__(self, query: Query, popularity_weight: float) -> Scores:
        readers, length = query.items.shape
        levels = np.ceil(query.strengths * (_LEVELS - 1))
        cosines = np.zeros((readers, _LEVELS + 1, self._items))
        cosines[:, -1] = 1
        for level in np.unique(levels).astype(np.intp):
            prototypes = self._features.profiles(query.items, (levels == level).astype(np.float32))
            prototypes /= np.maximum(np.linalg.norm(prototypes, axis=1, keepdims=True), 1e-30)
            cosines[:, level] = self._features.match(prototypes)

        seen = flat(query.items, self._items)
        weights = np.full((readers, self._items), 1 / max(self._items - length, 1))
        weights.put(seen, 1 / max(length, 1))
        surprises = np.zeros_like(weights)
        surprises.put(seen, ratings(query.strengths) - UNRATED)
        weighted = cosines * weights[:, None]
        gram = weighted @ cosines.swapaxes(1, 2) + np.diag([_RIDGE] * _LEVELS + [0])
        slopes = np.linalg.solve(gram, weighted @ surprises[..., None]).swapaxes(1, 2)
        scores = ((slopes @ cosines)[:, 0] + UNRATED).astype(np.float32)
        return by_likeness(self._features, query, scores, above=(slopes[..., -1] + UNRATED).astype(np.float32))
