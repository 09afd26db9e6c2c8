"""Choose and explain. The same code takes one history, or many of one length as the rows of an array.

For one history the time goes into NumPy's overhead for each call, which is why there are few calls, and `take` and
`put` stand in for indexing.
"""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from reticent.models.neighbours import NOTHING, PRIOR_READS, Neighbours, Query, flat, strongest_pulls, weighted_rows

BECAUSE = "because you read "
PERSONAL_LIFT = 1.25
"""Over popularity alone, for the history to be given as the reason."""

EXCLUDED = np.float32(-1e30)
_PLACE_MASK = np.int64((1 << 29) - 1)  # a single-precision number leaves this many bits of a double unused
_ROUNDING = 1.001

type Ceiling = Callable[[Query], NDArray[np.float32]]


class Ranked(NamedTuple):
    """For each history, best first."""

    items: NDArray[np.intp]
    """`NOTHING` for a place left empty."""
    scores: NDArray[np.float32]
    causes: NDArray[np.intp]
    """`NOTHING` for an item that would be there whatever the history."""


class Scores(NamedTuple):
    values: NDArray[np.float32]
    """A row for each history and a column for each of the model's items."""
    causes: Callable[[NDArray[np.intp]], NDArray[np.intp]]
    """From some chosen items for each history, to their `Ranked.causes`."""


class Scorer(Protocol):
    def cost(self, length: int) -> int:
        """Roughly how many numbers are held at once for one history of this length."""

    def __call__(self, query: Query, popularity_weight: float) -> Scores:
        """The query's arrays always have rows, and may have no columns."""


class Ranker:
    """Ranks the allowed items, which it calls candidates and keeps in the model's order."""

    def __init__(self, allowed: NDArray[np.bool_]) -> None:
        self.candidates = np.flatnonzero(allowed)
        self._places = np.full(len(allowed), len(self.candidates))
        self._places[self.candidates] = np.arange(len(self.candidates))
        self._place_bits = _PLACE_MASK - np.arange(len(self.candidates))

    def cost(self, length: int, count: int) -> int:
        """As `Scorer.cost`."""
        raise NotImplementedError

    def rank(self, query: Query, count: int, *, include_seen: bool = False, popularity_weight: float = 1.0) -> Ranked:
        """The best `count` for each history."""
        raise NotImplementedError

    def scores_at(self, query: Query, rows: NDArray[np.int32], items: NDArray[np.int32]) -> NDArray[np.float32]:
        """The score of each item for the history in that row, whether or not it is a candidate."""
        raise NotImplementedError

    def _best(
        self, scores: NDArray[np.float32], query: Query, count: int, include_seen: bool
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The places of the greatest scores, in order, and those scores. A spare last column takes what is seen and
        is no candidate.

        Each score carries its place in its unused low bits. That breaks ties the same way whatever `count` is, so that
        pages never overlap, and lets the fast partition of values stand in for the slow one of indices.
        """
        width = scores.shape[-1] - 1
        seen = np.minimum(self._places.take(query.items), width)
        if include_seen:
            seen[query.strengths > 0] = width
        scores.put(flat(seen, width + 1), EXCLUDED)
        keys = scores[..., :width].astype(np.float64)
        bits = keys.view(np.int64)
        bits |= self._place_bits[:width]
        if count < width:
            keys.partition(-count)
        keys[..., -count:].sort()
        best = ~bits[..., : -count - 1 : -1] & _PLACE_MASK
        return best, scores.take(flat(best, width + 1))


class ScoreRanker(Ranker):
    """For models that score every item."""

    def __init__(self, scorer: Scorer, allowed: NDArray[np.bool_]) -> None:
        super().__init__(allowed)
        self._scorer, self._columns = scorer, np.append(self.candidates, 0)

    def cost(self, length: int, count: int) -> int:
        return max(self._scorer.cost(length), length * count)

    def rank(self, query: Query, count: int, *, include_seen: bool = False, popularity_weight: float = 1.0) -> Ranked:
        if query.items.ndim == 1:
            rows = Query(*(None if column is None else column[None] for column in query))  # type: ignore[arg-type]
            return Ranked(*(column[0] for column in self._rank(rows, count, include_seen, popularity_weight)))
        # In the order that one history comes in, so that ties among its items fall alike.
        order = flat(query.items.argsort(axis=1), query.items.shape[1])
        rows = query._replace(items=query.items.take(order), strengths=query.strengths.take(order))
        return self._rank(rows, count, include_seen, popularity_weight)

    def scores_at(self, query: Query, rows: NDArray[np.int32], items: NDArray[np.int32]) -> NDArray[np.float32]:
        return np.asarray(self._scorer(query, 1.0).values[rows, items])

    def _rank(self, query: Query, count: int, include_seen: bool, popularity_weight: float) -> Ranked:
        scores = self._scorer(query, popularity_weight)
        best, chosen = self._best(scores.values.take(self._columns, axis=1), query, count, include_seen)
        listed = self.candidates.take(best)
        causes = scores.causes(listed) if query.items.size and listed.size else np.full_like(listed, NOTHING)
        listed[chosen == EXCLUDED] = NOTHING
        return Ranked(listed, chosen, causes)


class LinkRanker(Ranker):
    """For models of popularity, links and follows alone.

    Past the head of such a model, items stand by falling popularity. So only the first few of those can ever be
    chosen, however large the catalogue.
    """

    def __init__(self, neighbours: Neighbours, allowed: NDArray[np.bool_]) -> None:
        super().__init__(allowed)
        self._neighbours, self._matrix = neighbours, neighbours.matrix
        self._popularity = np.append(neighbours.popularity[allowed], np.float32(0))
        self.head = int(np.count_nonzero(allowed[: neighbours.head]))
        self._column_of = self.candidates
        self._columns = slice(-1) if self.head == neighbours.head else self.candidates[: self.head]

    def cost(self, length: int, count: int) -> int:
        return max(self.head + length + count, length * count)

    def rank(self, query: Query, count: int, *, include_seen: bool = False, popularity_weight: float = 1.0) -> Ranked:
        terms = self._neighbours.terms(query)
        width = min(len(self.candidates), self.head + query.items.shape[-1] + count)
        linked = weighted_rows(self._matrix, terms)
        reads = linked[..., -1:] + PRIOR_READS
        base = reads if popularity_weight == 1 else reads * popularity_weight
        scores = self._popularity[: width + 1] * base
        scores[..., : self.head] += linked[..., self._columns]

        best, chosen = self._best(scores, query, count, include_seen)
        listed, causes = self.candidates.take(best), strongest_pulls(self._matrix, terms, self._column_of.take(best))
        causes[chosen <= self._popularity.take(best) * base * PERSONAL_LIFT] = NOTHING
        listed[chosen == EXCLUDED] = NOTHING
        return Ranked(listed, chosen / reads, causes)

    def scores_at(self, query: Query, rows: NDArray[np.int32], items: NDArray[np.int32]) -> NDArray[np.float32]:
        linked, head = weighted_rows(self._matrix, self._neighbours.terms(query)), self._neighbours.head
        links = linked[rows, np.minimum(items, head)] * (items < head)
        return np.asarray(self._neighbours.popularity[items] + links / (linked[rows, -1] + PRIOR_READS))

    def shortlist(self, size: int) -> tuple[LinkRanker, Ceiling]:
        """A quicker ranker of just the first candidates, and the most that any of the others could score."""
        kept, others = self.candidates[:size], self.candidates[size : self.head]
        short = copy(self)
        short.candidates, short.head, short._column_of, short._columns = kept, size, np.arange(size), slice(-1)
        short._matrix = self._matrix.take([*kept, -1], axis=1)
        strongest = np.column_stack([self._matrix.take(others, axis=1).max(axis=1, initial=0), self._matrix[:, -1]])
        most_popular = self._popularity[size:].max()

        def ceiling(query: Query) -> NDArray[np.float32]:
            linked, reads = weighted_rows(strongest, self._neighbours.terms(query)).T
            return np.asarray((most_popular + linked / (reads + PRIOR_READS)) * _ROUNDING)

        return short, ceiling
