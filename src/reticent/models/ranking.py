"""Score, choose and explain, for one history or many of the same length at once.

    score(j) = popularity(j) + Σ s_i · link(i, j) / (PRIOR_READS + Σ s_i)

over the learned items i of the history, whose strengths s are scaled so that the greatest is 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PRIOR_READS = 2.5
"""Popularity weighs as much as this many reads, so that a short history moves the list less than a long one."""

NOTHING = -1
"""In `Ranked.items`, a place left empty; in `Ranked.causes`, an item that is there for being popular."""

_PERSONAL_SHARE = 0.2  # of an item's score, for the history to be given as its reason
_EXCLUDED = np.float32(-1e30)
_PLACE_MASK = (1 << 29) - 1  # a single-precision number leaves this many bits of a double unused


class Ranked(NamedTuple):
    """Each has a row for each history, best first."""

    items: NDArray[np.intp]
    scores: NDArray[np.float32]
    causes: NDArray[np.intp]


@dataclass(frozen=True, repr=False, eq=False)
class Ranker:
    """Ranks the candidates: all items, or those that pass a filter, in the model's order.

    That order is the learned items and then the others by falling popularity, so only the first few of the others can
    ever be chosen, however large the catalogue.
    """

    candidates: NDArray[np.intp]
    places: NDArray[np.intp]
    """For each of the model's items, its place among the candidates, or their number."""
    popularity: NDArray[np.float32]
    links: NDArray[np.float32]
    """From each learned item, and a last row of zeros, to each learned candidate."""

    @classmethod
    def of(cls, popularity: NDArray[np.float32], links: NDArray[np.float32]) -> "Ranker":
        return cls(np.arange(len(popularity)), np.arange(len(popularity)), popularity, links)

    def among(self, allowed: NDArray[np.bool_]) -> "Ranker":
        """With only some of these candidates left."""
        places = np.append(np.where(allowed, np.cumsum(allowed) - 1, allowed.sum()), allowed.sum())
        links = self.links.compress(allowed[: self.links.shape[1]], axis=1)
        return Ranker(self.candidates[allowed], places[self.places], self.popularity[allowed], links)

    def width(self, length: int, count: int) -> int:
        """How many candidates can matter."""
        return min(len(self.candidates), self.links.shape[1] + length + count)

    def rank(
        self,
        items: NDArray[np.integer],
        strengths: NDArray[np.float32],
        count: int,
        *,
        include_seen: bool = False,
        popularity_weight: float = 1.0,
    ) -> Ranked:
        """The best `count` for each row of `items`. A strength of 0 marks an item as seen and not liked."""
        readers, length = items.shape
        unlearned, learned_candidates = len(self.links) - 1, self.links.shape[1]
        width = self.width(length, count)
        count = min(count, width)

        rows = np.minimum(items, unlearned)
        weights = strengths * (rows < unlearned)
        strongest = weights.max(axis=1, keepdims=True, initial=1e-30)
        weights /= strongest
        weights /= weights.sum(axis=1, keepdims=True) + PRIOR_READS
        popularity = self.popularity[:width] * popularity_weight

        scores = np.empty((readers, width + 1), np.float32)  # the spare column takes what is seen and no candidate
        scores[:, :width] = popularity
        scores[:, :learned_candidates] += _weighted_rows(self.links, rows, weights)
        hidden = np.minimum(self.places[items], width)
        if include_seen:
            hidden[strengths > 0] = width
        each = np.arange(readers)[:, None]
        scores[each, hidden] = _EXCLUDED

        best = _best(scores[:, :width], count)
        chosen = scores[each, best]
        causes = np.full(best.shape, NOTHING)
        if length and learned_candidates:
            pulls = self.links[rows[:, None, :], np.minimum(best, learned_candidates - 1)[:, :, None]]
            pulls *= weights[:, None, :]
            personal = popularity[best] < chosen * (1 - _PERSONAL_SHARE)
            np.copyto(causes, items[each, pulls.argmax(axis=2)], where=personal)
        return Ranked(np.where(chosen > _EXCLUDED, self.candidates[best], NOTHING), chosen, causes)


def _weighted_rows(
    matrix: NDArray[np.float32], rows: NDArray[np.integer], weights: NDArray[np.float32]
) -> NDArray[np.float32]:
    if len(rows) == 1:  # SciPy takes longer to import than one history may take in all
        return np.asarray(weights @ matrix.take(rows[0], axis=0))
    from scipy import sparse

    starts = np.arange(len(rows) + 1) * rows.shape[1]
    return np.asarray(sparse.csr_array((weights.ravel(), rows.ravel(), starts), (len(rows), len(matrix))) @ matrix)


def _best(scores: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The places of each row's greatest scores, in order.

    Each score carries its place in its unused low bits. That breaks ties the same way whatever `count` is, so that
    pages never overlap, and lets the fast partition of values stand in for the slow one of indices.
    """
    keys = scores.astype(np.float64)
    bits = keys.view(np.int64)
    bits |= np.arange(_PLACE_MASK, _PLACE_MASK - scores.shape[1], -1)
    if count < scores.shape[1]:
        keys.partition(-count)
    top = keys[:, scores.shape[1] - count :]
    top.sort()
    return ~top.view(np.int64)[:, ::-1] & _PLACE_MASK
