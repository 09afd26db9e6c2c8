"""A rating as the overall mean, plus an offset for the item, plus one for the reader (Koren, "Factor in the
Neighbors", 2010)."""

from typing import NamedTuple

import numpy as np

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats, less, matrix, means_of

_ITEM_RIDGE, _READER_RIDGE, _ROUNDS = 10, 15, 10


class Baseline(NamedTuple):
    mean: float
    offsets: Floats
    """Of the items."""

    def of_readers(self, ratings: Histories) -> Floats:
        return means_of(less(ratings, self.mean + self.offsets[ratings.items]), pseudo_count=_READER_RIDGE)

    def at(self, ratings: Histories, asked: Histories) -> Floats:
        """For each entry of `asked`, which may name one item past the last."""
        offsets = np.append(self.offsets, np.float32(0))
        return np.asarray(self.mean + offsets[asked.items] + asked.spread(self.of_readers(ratings)))

    def residuals(self, ratings: Histories) -> Histories:
        return less(ratings, self.at(ratings, ratings))


def baseline(ratings: Histories, items: int) -> Baseline:
    mean = float(ratings.strengths.sum(dtype=np.float64) / max(len(ratings.items), 1))
    given = matrix(ratings, items, ratings.strengths.astype(np.float64) - mean)
    rated = matrix(ratings, items, np.ones(len(ratings.items)))
    by_reader, by_item, raters = given.sum(axis=1), given.sum(axis=0), rated.sum(axis=0)
    offsets, of_readers = np.zeros(items), np.zeros(len(ratings))
    for _ in range(_ROUNDS):
        offsets = (by_item - of_readers @ rated) / (_ITEM_RIDGE + raters)
        of_readers = (by_reader - rated @ offsets) / (_READER_RIDGE + ratings.lengths)
    return Baseline(mean, offsets.astype(np.float32))
