"""Lists from a method's scores."""

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats, Method
from reticent.models.neighbours import NOTHING, Query, flat
from reticent.models.ranking import Scores

_TIE_BREAK = 1e-6  # the weight of popularity beside scores on another scale
_PERSONAL_LIFT = 1.05
_WORKING_ROWS = 4


class ByMethod:
    """An item's reason is the liked item with the greatest affinity to it."""

    def __init__(self, method: Method, popularity: Floats) -> None:
        self._method, self._columns = method, method.columns(len(popularity))
        self._popularity = np.append(popularity, np.float32(0))[method.items]
        self._plain = popularity * np.float32(1 if method.SCALES_POPULARITY else _TIE_BREAK)
        listed = np.flatnonzero(method.items >= 0)
        is_in_order = (method.items == np.arange(len(method.items))).all()  # as is usual, and far quicker to copy
        self._listed = slice(len(listed)) if is_in_order else listed
        self._items = slice(len(listed)) if is_in_order else method.items[listed]

    def cost(self, length: int) -> int:
        return _WORKING_ROWS * len(self._plain)

    def __call__(self, query: Query, popularity_weight: float) -> Scores:
        readers, length = query.items.shape
        seen = Histories(np.arange(readers + 1) * length, query.items.ravel().astype(np.int32), query.strengths.ravel())
        people = np.full(readers, NOTHING, np.int32) if query.people is None else query.people
        own_scores = self._method.scores(seen.renumber(self._columns), self._popularity, people)
        values, items = np.tile(self._plain, (readers, 1)), self._items
        values[:, items] = own_scores[:, self._listed] + (0 if self._method.SCALES_POPULARITY else self._plain[items])

        def causes(chosen: NDArray[np.intp]) -> NDArray[np.intp]:
            own, columns = self._columns[query.items], self._columns[chosen]
            pulls = self._method.affinity(own, columns) * (query.strengths * (own >= 0))[:, None]
            is_lifted = values.take(flat(chosen, values.shape[1])) > self._plain[chosen] * _PERSONAL_LIFT
            is_personal = is_lifted & (columns >= 0) & (pulls.max(axis=2) > 0)
            return np.where(is_personal, query.items.take(flat(pulls.argmax(axis=2), length)), NOTHING)

        return Scores(values, causes)
