"""Lists and ratings from the people whom a reader trusts, and at half the weight those whom they trust in turn
(Massa and Avesani, "Trust-aware Recommender Systems", 2007).

    rating = baseline + Σ trust·(their rating − their baseline) / (Σ trust + damping)
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from reticent.data.histories import Histories
from reticent.data.ids import places_among
from reticent.errors import DataError
from reticent.models.methods.base import Floats, Places, Predictor, are_rows, matrix, stored_rows
from reticent.models.methods.baseline import Baseline, baseline
from reticent.models.methods.lesson import Exposed, Lesson
from reticent.models.sums import Learned

_FURTHER, _DAMPING = 0.5, 6.0
_READERS_PER_STEP = 512


@dataclass(frozen=True, repr=False, eq=False)
class Trust(Predictor):
    NAME: ClassVar = "trust"
    TYPES: ClassVar = (
        Predictor.TYPES
        | {"means": "<f4", "link_starts": "<i4", "trusted": "<i4", "levels": "<f4"}
        | {"starts": "<i4", "rated": "<i4", "ratings": "<f4"}
    )
    SCALES_POPULARITY: ClassVar = False
    means: Floats
    """Each item's baseline, and last the overall mean."""
    link_starts: Places
    trusted: Places
    levels: Floats
    """From 0 to 1."""
    starts: Places
    rated: Places
    ratings: Floats
    """Each person's, or with no ratings a 1 for each like."""

    @property
    def people(self) -> int:
        return len(self.starts) - 1

    def is_well_formed(self) -> bool:
        is_sized = self.means.shape == (len(self.items) + 1,) and self.link_starts.shape == self.starts.shape
        is_graph = are_rows(self.link_starts, self.trusted, self.people, self.levels) and bool((self.levels >= 0).all())
        return is_sized and is_graph and are_rows(self.starts, self.rated, len(self.items), self.ratings)

    def predict(self, ratings: Histories, asked: Histories, people: Places) -> Floats:
        predictions, residuals = self._baseline.at(ratings, asked), self._baseline.residuals(self._theirs)
        votes, voters = (matrix(residuals, len(self.means), residuals.strengths**power) for power in (1, 0))
        for first in range(0, len(asked), _READERS_PER_STEP):
            some = asked.between(first, first + _READERS_PER_STEP)
            if len(some.items):
                trust = self._trust_of(people[first : first + len(some)])
                sums, weights = ((trust @ table)[some.owners, some.items] for table in (votes, voters))
                predictions[asked.starts[first] :][: len(sums)] += sums / (weights + _DAMPING)
        return predictions

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        """The trust in those who liked the item, with everyone else as a few more friends."""
        is_like = self.ratings > (self.ends.mean() if len(self.ends) else 0)
        likes = matrix(self._theirs, len(self.items), is_like.astype(np.float32))
        everyone = _DAMPING * popularity / (popularity.max(initial=0) or 1)
        return np.asarray((self._trust_of(people) @ likes).toarray() + everyone)

    def affinity(self, own: Places, chosen: Places) -> Floats:
        return np.zeros((*chosen.shape, own.shape[1]), np.float32)

    def _trust_of(self, people: Places) -> sparse.csr_array[Any]:
        known = np.flatnonzero(people >= 0)
        selves = sparse.csr_array((np.ones(len(known), np.float32), (known, people[known])), (len(people), self.people))
        direct = selves @ self._links
        trust = direct.maximum(_FURTHER * (direct @ self._links).minimum(1))
        return sparse.csr_array(trust - trust * selves)

    @cached_property
    def _links(self) -> sparse.csr_array[Any]:
        return matrix(stored_rows(self.link_starts, self.trusted, self.levels), self.people)

    @cached_property
    def _theirs(self) -> Histories:
        return stored_rows(self.starts, self.rated, self.ratings)

    @cached_property
    def _baseline(self) -> Baseline:
        return Baseline(float(self.means[-1]), self.means[:-1] - self.means[-1])


def trusted_ratings(lesson: Lesson, settings: Exposed) -> Learned:
    graph = lesson.graph
    assert graph
    if ((readers := places_among(graph.ids, lesson.log.user_ids)) < 0).all():
        raise DataError("Nobody in the graph is in the log. Both must know people by the same ids.")
    given = (
        replace(lesson.liked, strengths=np.ones_like(lesson.liked.strengths))
        if lesson.ratings is None
        else lesson.rated
    )
    ends = np.zeros(0, np.float32) if lesson.ratings is None else lesson.ends
    items, ratings = lesson.head(given, lesson.size)
    usual = baseline(ratings, len(items))
    theirs, kept = ratings.readers(readers), graph.weights > 0
    link_starts = np.searchsorted(graph.sources[kept], np.arange(len(graph.ids) + 1)).astype(np.int32)
    links = link_starts, graph.targets[kept], graph.weights[kept] / graph.weights.max(initial=1e-30)
    means = np.append(usual.mean + usual.offsets, usual.mean).astype(np.float32)
    trust = Trust(items, ends, means, *links, theirs.starts.astype(np.int32), theirs.items, theirs.strengths)
    return replace(lesson.exposing(trust), people=graph.ids.to_list())
