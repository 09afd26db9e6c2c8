"""Ratings from the most similar items that the reader rated, or the most similar readers who rated the item.

    prediction = centre + Σ w·(rating − its centre) / Σ |w|

as in Resnick et al., "GroupLens", 1994, Sarwar et al., "Item-Based Collaborative Filtering", 2001, and Koren, "Factor
in the Neighbors", 2010. Damping adds one more neighbour, of that weight, who says the baseline.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods import similarity
from reticent.models.methods.base import Floats, Places, Predictor, are_rows, less, means_of, stored_rows, transposed
from reticent.models.methods.baseline import Baseline, baseline
from reticent.models.methods.ridge import in_blocks

Similarity = Literal["baseline", "cosine", "adjusted-cosine", "pearson", "jaccard", "euclidean", "manhattan"]
Centre = Literal["baseline", "mean", "co-rated", "none"]
SIMILARITIES, CENTRES = get_args(Similarity), get_args(Centre)


@dataclass(frozen=True)
class Rule:
    by_reader: bool
    similarity: Similarity
    centre: Centre
    neighbours: int
    negatives: bool
    shrinkage: float
    damping: float

    def packed(self) -> Floats:
        choices = [SIMILARITIES.index(self.similarity), CENTRES.index(self.centre)]
        return np.array([self.by_reader, *choices, self.neighbours, self.negatives, self.shrinkage, self.damping], "f4")


@dataclass(frozen=True, repr=False, eq=False)
class Neighbourhood(Predictor):
    NAME: ClassVar = "neighbourhood"
    TYPES: ClassVar = Predictor.TYPES | {"packed_rule": "<f4", "starts": "<i4", "rated": "<i4", "ratings": "<f4"}
    packed_rule: Floats
    starts: Places
    rated: Places
    ratings: Floats
    """Every reader's, as in `Histories`."""

    def is_well_formed(self) -> bool:
        rule = self.packed_rule
        is_rule = rule.shape == (7,) and rule.min() >= 0 and rule[1] < len(SIMILARITIES) and rule[2] < len(CENTRES)
        return bool(is_rule and rule[3] >= 1) and are_rows(self.starts, self.rated, len(self.items), self.ratings)

    @cached_property
    def rule(self) -> Rule:
        by_reader, measure, centre, neighbours, negatives, shrinkage, damping = self.packed_rule.tolist()
        choices = SIMILARITIES[int(measure)], CENTRES[int(centre)]
        return Rule(bool(by_reader), *choices, int(neighbours), bool(negatives), shrinkage, damping)

    def predict(self, ratings: Histories, asked: Histories, people: Places) -> Floats:
        rule = self.rule
        sums, weights = (self._by_readers if rule.by_reader else self._by_items)(ratings, asked).T
        usual = self._baseline.at(ratings, asked)
        departures = sums + weights * (self._centres(rule.centre, ratings, asked) - usual)
        return np.asarray(usual + departures / np.maximum(weights + rule.damping, 1e-30), np.float32)

    def _by_readers(self, ratings: Histories, asked: Histories) -> NDArray[np.float64]:
        index, voters = self._by_item
        return self._votes(self._compared(ratings), index, self._everyone.lengths, asked, voters)

    def _by_items(self, ratings: Histories, asked: Histories) -> NDArray[np.float64]:
        order, columns = np.argsort(asked.items, kind="stable"), len(self.items) + 1
        starts = np.searchsorted(asked.items[order], np.arange(columns + 1))
        jobs = Histories(starts, asked.owners[order], asked.strengths)
        anchors, totals = self._by_item[0], np.empty((len(order), 2))
        totals[order] = self._votes(anchors, self._by_reader, anchors.lengths, jobs, self._voted(ratings))
        return totals

    def _votes(
        self, anchors: Histories, index: Histories, lengths: NDArray[np.int64], jobs: Histories, voters: Histories
    ) -> NDArray[np.float64]:
        rule = self.rule
        is_shared = rule.centre == "co-rated" and rule.by_reader and rule.similarity == "pearson"
        numbers = [SIMILARITIES.index(rule.similarity), rule.neighbours, rule.shrinkage, rule.negatives, is_shared]

        def work(rows: slice, some: Histories) -> NDArray[Any]:
            own = anchors.between(rows.start, rows.stop)
            return similarity.votes(
                own.arrays, index.arrays, lengths, some.arrays, voters.arrays, np.array(numbers, "f8")
            )

        return np.concatenate(list(in_blocks(jobs, work)))

    def _centres(self, centre: str, ratings: Histories, asked: Histories) -> NDArray[Any] | float:
        if centre == "none":
            return 0.0
        if centre == "baseline":
            return self._baseline.at(ratings, asked)
        return self._means(ratings, asked, of_readers=self.rule.by_reader)

    def _means(self, ratings: Histories, asked: Histories, *, of_readers: bool) -> NDArray[Any]:
        return asked.spread(means_of(ratings, self._baseline.mean)) if of_readers else self._item_means[asked.items]

    def _compared(self, ratings: Histories) -> Histories:
        """The values between which similarity is taken."""
        if self.rule.similarity == "adjusted-cosine":
            return less(ratings, self._means(ratings, ratings, of_readers=not self.rule.by_reader))
        return self._baseline.residuals(ratings) if self.rule.similarity == "baseline" else ratings

    def _voted(self, ratings: Histories) -> Histories:
        """A mean over co-rated items differs from pair to pair, and is taken off as the votes are counted."""
        return (
            ratings
            if self.rule.centre == "co-rated"
            else less(ratings, self._centres(self.rule.centre, ratings, ratings))
        )

    @cached_property
    def _everyone(self) -> Histories:
        return stored_rows(self.starts, self.rated, self.ratings)

    @cached_property
    def _baseline(self) -> Baseline:
        return baseline(self._everyone, len(self.items))

    @cached_property
    def _item_means(self) -> Floats:
        return means_of(transposed(self._everyone, len(self.items) + 1), self._baseline.mean)

    @cached_property
    def _by_reader(self) -> Histories:
        return self._compared(self._everyone)

    @cached_property
    def _by_item(self) -> tuple[Histories, Histories]:
        """The values that are compared, and for neighbourhoods of readers their votes."""
        compared = transposed(self._by_reader, len(self.items) + 1)
        return compared, transposed(
            self._voted(self._everyone), len(self.items) + 1
        ) if self.rule.by_reader else compared
