"""Score, choose and explain. The same code takes one history, or many of one length as the rows of an array.

    score(j) = popularity(j) + Σ s_i · link(i, j) / (PRIOR_READS + Σ s_i)

over the learned items i of the history, whose strengths s are at most 1. For one history the time goes into NumPy's
overhead for each call, which is why there are few calls, and `take` and `put` stand in for indexing.
"""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

PRIOR_READS = 2.5
"""Popularity weighs as much as this many reads, so that a short history moves the list less than a long one."""

NOTHING = -1
"""In `Ranked.items`, a place left empty; in `Ranked.causes`, an item that is there for being popular."""

POPULAR, BECAUSE = "popular", "because you read "

_PERSONAL_LIFT = 1.25  # over popularity alone, for the history to be given as the reason
_EXCLUDED = np.float32(-1e30)
_PLACE_MASK = np.int64((1 << 29) - 1)  # a single-precision number leaves this many bits of a double unused
_ROUNDING = 1.001

Ceiling: TypeAlias = Callable[[NDArray[np.intp], NDArray[np.float32]], NDArray[np.float32]]


class Ranked(NamedTuple):
    """For each history, best first."""

    items: NDArray[np.intp]
    scores: NDArray[np.float32]
    causes: NDArray[np.intp]


def padded(links: NDArray[np.float32]) -> NDArray[np.float32]:
    """A last column of ones adds up the strengths. A last row of zeros stands for every item that was not learned."""
    matrix = np.pad(links, (0, 1))
    matrix[:-1, -1] = 1
    return matrix


class Ranker:
    """Ranks the allowed items, which it calls candidates and keeps in the model's order.

    That order is the learned items and then the others by falling popularity, so only the first few of the others can
    ever be chosen, however large the catalogue.
    """

    def __init__(self, popularity: NDArray[np.float32], links: NDArray[np.float32], allowed: NDArray[np.bool_]) -> None:
        """`links` comes from `padded`, and is shared with the model's other rankers."""
        self.candidates = np.flatnonzero(allowed)
        self._places = np.full(len(allowed), len(self.candidates))
        self._places[self.candidates] = np.arange(len(self.candidates))
        self._popularity = np.append(popularity[allowed], np.float32(0))
        self._place_bits = _PLACE_MASK - np.arange(len(self.candidates))
        self._links = links
        self.learned = int(np.count_nonzero(allowed[: len(links) - 1]))
        self._column_of = self.candidates
        self._columns = slice(-1) if self.learned == len(links) - 1 else self.candidates[: self.learned]

    def width(self, length: int, count: int) -> int:
        """How many candidates can matter to a history of this length."""
        return min(len(self.candidates), self.learned + length + count)

    def rank(
        self,
        items: NDArray[np.intp],
        strengths: NDArray[np.float32],
        count: int,
        *,
        include_seen: bool = False,
        popularity_weight: float = 1.0,
    ) -> Ranked:
        """The best `count` for each history. A strength of 0 marks an item as seen and not liked."""
        length, width = items.shape[-1], self.width(items.shape[-1], count)
        linked = _weighted_rows(self._links, items, strengths)
        reads = linked[..., -1:] + PRIOR_READS
        base = reads if popularity_weight == 1 else reads * popularity_weight
        scores = self._popularity[: width + 1] * base  # the spare column takes what is seen and is no candidate
        scores[..., : self.learned] += linked[..., self._columns]

        seen = np.minimum(self._places.take(items), width)
        if include_seen:
            seen[strengths > 0] = width
        scores.put(_flat(seen, width + 1), _EXCLUDED)
        best = self._best(scores[..., :width], count)
        listed, chosen = self.candidates.take(best), scores.take(_flat(best, width + 1))

        if length:
            pulls = self._links.take(
                (items * self._links.shape[1])[..., None, :] + self._column_of.take(best)[..., None], mode="clip"
            )
            pulls *= strengths[..., None, :]
            causes = items.take(_flat(pulls.argmax(-1), length))
            causes[chosen <= self._popularity.take(best) * base * _PERSONAL_LIFT] = NOTHING
        else:
            causes = np.full_like(best, NOTHING)
        listed[chosen == _EXCLUDED] = NOTHING
        return Ranked(listed, chosen / reads, causes)

    def shortlist(self, size: int) -> tuple["Ranker", Ceiling]:
        """A quicker ranker of just the first learned candidates, and the most that any of the others could score."""
        kept, others = self.candidates[:size], self.candidates[size : self.learned]
        short = copy(self)
        short.candidates, short.learned, short._column_of, short._columns = kept, size, np.arange(size), slice(-1)
        short._links = self._links.take([*kept, -1], axis=1)
        strongest = np.column_stack([self._links.take(others, axis=1).max(axis=1, initial=0), self._links[:, -1]])
        most_popular = self._popularity[size:].max()

        def ceiling(items: NDArray[np.intp], strengths: NDArray[np.float32]) -> NDArray[np.float32]:
            linked, reads = _weighted_rows(strongest, items, strengths).T
            return np.asarray((most_popular + linked / (reads + PRIOR_READS)) * _ROUNDING)

        return short, ceiling

    def _best(self, scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
        """The places of the greatest scores, in order.

        Each score carries its place in its unused low bits. That breaks ties the same way whatever `count` is, so that
        pages never overlap, and lets the fast partition of values stand in for the slow one of indices.
        """
        keys = scores.astype(np.float64)
        bits = keys.view(np.int64)
        bits |= self._place_bits[: scores.shape[-1]]
        if count < scores.shape[-1]:
            keys.partition(-count)
        keys[..., -count:].sort()
        return ~bits[..., : -count - 1 : -1] & _PLACE_MASK


def _weighted_rows(
    matrix: NDArray[np.float32], rows: NDArray[np.intp], weights: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Rows past the matrix's last are taken to be the last."""
    if rows.ndim == 1:  # SciPy takes longer to import than one history may take in all
        return np.asarray(weights.dot(matrix.take(rows, axis=0, mode="clip")))
    from scipy import sparse

    entries = (weights.ravel(), np.minimum(rows, len(matrix) - 1).ravel(), np.arange(len(rows) + 1) * rows.shape[1])
    return np.asarray(sparse.csr_array(entries, (len(rows), len(matrix))) @ matrix)


def _flat(columns: NDArray[np.intp], row_length: int) -> NDArray[np.intp]:
    """Each row's columns, as places in the flattened array."""
    return columns if columns.ndim == 1 else columns + np.arange(len(columns))[:, None] * row_length
