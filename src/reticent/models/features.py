"""What each item is about, as a vector of length at most 1. It comes from the public catalogue, and costs no privacy.

A profile is a weighted sum of such vectors. Arrays of items have a row for each reader.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from reticent.models.parts import Part, rows_at

if TYPE_CHECKING:
    from scipy import sparse

MAX_TERMS = 2**16 - 1
_RARITY = 0.3  # beyond the inverse document frequency: every history is full of what the whole catalogue is full of


class Features(Part):
    @property
    def dimensions(self) -> int:
        raise NotImplementedError

    @property
    def emphasis(self) -> NDArray[np.float32]:
        """A factor for each dimension of a profile, that brings out what is unusual in it."""
        raise NotImplementedError

    def profiles(self, items: NDArray[np.intp], weights: NDArray[np.float32]) -> NDArray[np.float32]:
        raise NotImplementedError

    def match(self, profiles: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each profile's product with every item."""
        raise NotImplementedError

    def own_match(self) -> NDArray[np.float32]:
        """What each item adds to its own match, with a weight of 1 in an emphasised profile."""
        raise NotImplementedError

    def sources(
        self, chosen: NDArray[np.intp], items: NDArray[np.intp], weights: NDArray[np.float32]
    ) -> NDArray[np.intp]:
        """For each chosen item, the column of `items` that has most to do with its match."""
        raise NotImplementedError

    def cosines(self, items: NDArray[np.intp]) -> NDArray[np.float32]:
        """Between each of a flat array of items and every item."""
        return self.match(self.profiles(items[:, None], np.ones((len(items), 1), np.float32)))


@dataclass(frozen=True, repr=False, eq=False)
class Words(Features):
    """TF-IDF. Each item has a row of term numbers and one of their weights in 255ths, padded with zeros."""

    TYPES: ClassVar = {"terms": "<u2", "weights": "u1"}
    terms: NDArray[np.uint16]
    weights: NDArray[np.uint8]

    def fits(self, items: int) -> bool:
        return self.terms.shape == self.weights.shape == (items, self.terms.shape[-1]) and self.terms.size > 0

    def take(self, places: NDArray[np.intp]) -> Self:
        return type(self)(rows_at(self.terms, places), rows_at(self.weights, places))

    @cached_property
    def dimensions(self) -> int:
        return int(self.terms.max()) + 1

    @cached_property
    def emphasis(self) -> NDArray[np.float32]:
        values, terms, _ = self._entries
        means = np.bincount(terms, values, self.dimensions) / len(self.terms)
        return ((means + 1e-3) ** -_RARITY).astype(np.float32)

    def profiles(self, items: NDArray[np.intp], weights: NDArray[np.float32]) -> NDArray[np.float32]:
        cells, values = self._cells(items).ravel(), self.weights.take(items, axis=0) * (weights / 255)[..., None]
        sums = np.bincount(cells, values.ravel(), len(items) * self.dimensions)
        return sums.astype(np.float32).reshape(len(items), self.dimensions)

    def match(self, profiles: NDArray[np.float32]) -> NDArray[np.float32]:
        if len(profiles) > 1:
            return np.ascontiguousarray((self._matrix @ profiles.T).T)
        values, terms, starts = self._entries  # SciPy takes longer to import than one history may take in all
        products = profiles[0].take(terms, mode="wrap")  # the quickest, and no term is out of range
        products *= values
        return np.add.reduceat(products, starts[:-1])[None]

    def own_match(self) -> NDArray[np.float32]:
        values, terms, starts = self._entries
        return np.add.reduceat(values * values * self.emphasis[terms], starts[:-1])

    def sources(
        self, chosen: NDArray[np.intp], items: NDArray[np.intp], weights: NDArray[np.float32]
    ) -> NDArray[np.intp]:
        """Comparing all pairs would cost more than the ranking. So each term is credited to the item that has most of
        it, and the item with the greatest credit wins."""
        length = items.shape[1]
        amounts = (self.weights.take(items, axis=0) * (weights * 255)[..., None]).astype(np.int64)
        owners = np.zeros(len(items) * self.dimensions, np.int64)
        np.maximum.at(owners, self._cells(items).ravel(), (amounts * length + np.arange(length)[:, None]).ravel())
        amounts, columns = np.divmod(owners.take(self._cells(chosen)), length)
        credits = amounts * self.weights[chosen] * self.emphasis[self.terms[chosen]]
        cells = columns + length * np.arange(chosen.size).reshape(*chosen.shape, 1)
        totals = np.bincount(cells.ravel(), credits.ravel(), chosen.size * length)
        return np.asarray(totals.reshape(*chosen.shape, length).argmax(-1))

    def _cells(self, items: NDArray[np.intp]) -> NDArray[np.intp]:
        """The items' terms, as places in the readers' profiles laid end to end."""
        cells = self.terms.take(items, axis=0).astype(np.intp)
        return cells if len(items) == 1 else cells + self.dimensions * np.arange(len(items))[:, None, None]

    @cached_property
    def _entries(self) -> tuple[NDArray[np.float32], NDArray[np.intp], NDArray[np.intp]]:
        """Without the padding, but for one entry in each row."""
        kept = self.weights > 0
        kept[:, 0] = True
        starts = np.concatenate([[0], np.cumsum(kept.sum(axis=1))])
        return np.divide(self.weights[kept], 255, dtype=np.float32), self.terms[kept].astype(np.intp), starts

    @cached_property
    def _matrix(self) -> sparse.csr_array[np.float32, tuple[int, int]]:
        from scipy import sparse

        return sparse.csr_array(self._entries, (len(self.terms), self.dimensions))


@dataclass(frozen=True, repr=False, eq=False)
class Embeddings(Features):
    """Sentence embeddings less their mean, along their main axes. Only each row's direction counts."""

    TYPES: ClassVar = {"vectors": "i1"}
    vectors: NDArray[np.int8]

    @classmethod
    def of(cls, embedded: NDArray[np.float32], dimensions: int = 96) -> Self:
        centred = embedded - embedded.mean(axis=0)
        reduced = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -dimensions:]
        return cls(np.rint(127 * reduced / np.abs(reduced).max(axis=1, keepdims=True, initial=1e-6)).astype(np.int8))

    def fits(self, items: int) -> bool:
        return self.vectors.shape == (items, self.dimensions) and self.vectors.size > 0

    def take(self, places: NDArray[np.intp]) -> Self:
        return type(self)(rows_at(self.vectors, places))

    @property
    def dimensions(self) -> int:
        return int(self.vectors.shape[-1])

    @cached_property
    def emphasis(self) -> NDArray[np.float32]:
        return np.ones(self.dimensions, np.float32)

    def profiles(self, items: NDArray[np.intp], weights: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray((weights[:, None] @ self._units[items])[:, 0])

    def match(self, profiles: NDArray[np.float32]) -> NDArray[np.float32]:
        return profiles @ self._units.T

    def own_match(self) -> NDArray[np.float32]:
        return np.asarray((self._units**2).sum(axis=1))

    def sources(
        self, chosen: NDArray[np.intp], items: NDArray[np.intp], weights: NDArray[np.float32]
    ) -> NDArray[np.intp]:
        return np.asarray((self._units[chosen] @ (self._units[items] * weights[..., None]).swapaxes(1, 2)).argmax(-1))

    @cached_property
    def _units(self) -> NDArray[np.float32]:
        vectors = self.vectors.astype(np.float32)
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1))
