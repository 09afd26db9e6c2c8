"""Lists from neighbours, by likes alone: those of each liked item, or those of the reader."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats, Method, Places, are_below, are_rows, matrix, stored_rows, transposed
from reticent.models.methods.ridge import in_blocks

MAX_NEIGHBOURS = 2000

_COSINE, _PARTNERS_FOR_REASONS = 1, 100


def nearest(
    sets: Histories, index: Histories, others: Histories, measure: int, most: int, fewest: int = 1
) -> tuple[Places, Floats]:
    """As `similarity.nearest`, among the others that the index leads to."""
    from reticent.models.methods import similarity

    lengths = others.lengths
    found = in_blocks(
        sets, lambda _, some: similarity.nearest(some.arrays, index.arrays, lengths, measure, most, fewest)
    )
    numbers, weights = zip(*found, strict=True)
    return np.concatenate(numbers), np.concatenate(weights)


@dataclass(frozen=True, repr=False, eq=False)
class Partners(Method):
    """score(j) is the sum, or for rules the greatest, of strength(i) · weight(i, j) over the liked items i."""

    NAME: ClassVar = "partners"
    TYPES: ClassVar = Method.TYPES | {"by_greatest": "u1", "partners": "<i4", "weights": "<f4"}
    by_greatest: NDArray[np.uint8]
    partners: Places
    weights: Floats
    """A row for each item, as in `partners`."""

    @classmethod
    def of(
        cls, items: Places, liked: Histories, measure: int, most: int, fewest: int, *, by_greatest: bool
    ) -> Partners:
        readers = transposed(liked, len(items))
        partners, weights = nearest(readers, liked, readers, measure, min(most + 1, len(items), MAX_NEIGHBOURS), fewest)
        weights[partners == np.arange(len(items))[:, None]] = 0
        return cls(items, np.array([by_greatest], np.uint8), partners, weights)

    def is_well_formed(self) -> bool:
        is_table = (
            self.partners.ndim == 2 and self.partners.shape == self.weights.shape and self.by_greatest.shape == (1,)
        )
        return is_table and len(self.partners) == len(self.items) and are_below(self.partners, len(self.items))

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        scores = np.zeros(len(seen) * len(self.items), np.float32)
        cells = seen.owners.astype(np.intp)[:, None] * len(self.items) + self.partners[seen.items]
        offers = self.weights[seen.items] * seen.strengths[:, None]
        (np.maximum if self.by_greatest[0] else np.add).at(scores, cells.ravel(), offers.ravel())
        return scores.reshape(len(seen), len(self.items))

    def affinity(self, own: Places, chosen: Places) -> Floats:
        rows, columns = np.broadcast_arrays(own[:, None].clip(0), chosen[..., None].clip(0))
        return np.asarray(self._table[rows.ravel(), columns.ravel()]).reshape(rows.shape)

    @cached_property
    def _table(self) -> csr_array[np.float32]:
        starts = np.arange(len(self.items) + 1) * self.partners.shape[1]
        table = matrix(Histories(starts, self.partners.flatten(), self.weights.flatten()), len(self.items))
        table.sum_duplicates()
        return table


@dataclass(frozen=True, repr=False, eq=False)
class Peers(Method):
    """score(j) is the sum of the similarities of those of the nearest readers who liked j."""

    NAME: ClassVar = "peers"
    TYPES: ClassVar = Method.TYPES | {"rule": "<i4", "starts": "<i4", "liked": "<i4"}
    rule: Places
    """The measure, and how many neighbours."""
    starts: Places
    liked: Places

    def is_well_formed(self) -> bool:
        is_rule = self.rule.shape == (2,) and 1 <= self.rule[1] <= MAX_NEIGHBOURS
        return bool(is_rule) and len(self.starts) > 1 and are_rows(self.starts, self.liked, len(self.items))

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        numbers, weights = nearest(seen.liked(), self._readers, self._everyone, *self.rule.tolist())
        neighbours = Histories(np.arange(len(seen) + 1) * numbers.shape[1], numbers.ravel(), weights.ravel())
        return np.asarray((matrix(neighbours, len(self._everyone)) @ self._likes).toarray())

    def affinity(self, own: Places, chosen: Places) -> Floats:
        """The cosine between the two items' readers, where either is among the other's nearest."""
        forward, backward = self._partners.affinity(own, chosen), self._partners.affinity(chosen, own)
        return np.maximum(forward, backward.transpose(0, 2, 1))

    @cached_property
    def _everyone(self) -> Histories:
        return stored_rows(self.starts, self.liked)

    @cached_property
    def _readers(self) -> Histories:
        return transposed(self._everyone, len(self.items))

    @cached_property
    def _likes(self) -> csr_array[np.float32]:
        return matrix(self._everyone, len(self.items))

    @cached_property
    def _partners(self) -> Partners:
        return Partners.of(self.items, self._everyone, _COSINE, _PARTNERS_FOR_REASONS, 1, by_greatest=False)
