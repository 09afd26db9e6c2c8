"""Build a model on a split, and ask it what the test readers would."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.ratings import are_extreme, graded, levels_of, on_scale, rated
from reticent.evaluation import metrics
from reticent.evaluation.disclosure import disclosure
from reticent.evaluation.splits import Split
from reticent.models.batch import BatchRanker, Queries, people_of
from reticent.models.kinds import choice_of
from reticent.models.methods.lesson import Lesson
from reticent.models.methods.obfuscated import obfuscated
from reticent.models.methods.records import Records
from reticent.models.model import Model
from reticent.models.neighbours import NOTHING
from reticent.models.predicting import columns_for, ratings_for
from reticent.models.training import Plan, train
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator

Run = tuple[str, Guarantee | None]
Scores = dict[str, metrics.PerReader]


@dataclass(frozen=True, repr=False)
class Bench:
    """What all runs share. Items are numbered as in `ids`, to which `places` leads from the log's."""

    log: Interactions
    ids: pl.Series
    places: NDArray[np.int32]
    scale: RatingScale | None
    plan: Plan
    n: int

    def scores(self, split: Split, repeats: dict[Run, int], advance: Callable[[int], None]) -> dict[Run, list[Scores]]:
        scores: dict[Run, list[Scores]] = defaultdict(list)
        lists: list[tuple[Scores, metrics.Lists]] = []
        for (name, guarantee), times in repeats.items():
            for _ in range(times):
                model = self.built(split, name, guarantee)
                scores[name, guarantee].append(found := self.errors(model, split) | self._disclosure(name, split))
                lists.append((found, self.lists(model, split)))
                advance(1)

        training = collect(split.training, self.scale).renumber(self.places).liked()
        listed = np.unique(np.concatenate([draw[draw != NOTHING] for _, draw in lists]))
        readership = metrics.Readership.of(training, len(self.ids), listed)
        for found, draw in lists:
            found |= metrics.accuracy(draw, split.wanted) | readership.variety(draw)
            found["coverage"] = metrics.coverage(draw, len(self.ids))
        return scores

    def built(self, split: Split, name: str, guarantee: Guarantee | None) -> Model:
        curator = Curator(guarantee, selects_items=self.plan.listing is None)
        return train(split.training, replace(self.plan, model=name), curator)

    def lists(self, model: Model, split: Split) -> metrics.Lists:
        places = self._numbers(model)
        shown, people = split.shown, people_of(model.contents, self.log.user_ids.gather(split.readers))
        if model.contents.ranks_by_ratings:
            shown = graded(shown, rated(self.log).renumber(self.places).readers(split.readers), self.scale)
        latest = None if split.latest is None else np.append(places, NOTHING)[split.latest]
        ranked = BatchRanker(model.ranker(), self.n).rank(Queries(shown.renumber(places), latest, people)).items
        numbers = np.append(places_among(pl.Series(model.items, dtype=pl.String), self.ids), NOTHING)
        return np.pad(numbers[ranked], ((0, 0), (0, self.n - ranked.shape[1])), constant_values=NOTHING)

    def ratings(
        self, model: Model, known: Histories, asked: Histories, readers: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        columns = columns_for(model.contents, self.ids, self._numbers(model))
        people = people_of(model.contents, self.log.user_ids.gather(readers))
        return ratings_for(model.contents, known.numbered(columns), asked.numbered(columns), people)

    def errors(self, model: Model, split: Split) -> Scores:
        if not (model.contents.predicts_ratings and split.known and split.hidden and len(split.hidden.items)):
            return {}
        predictions = self.ratings(model, split.known, split.hidden, np.arange(len(split.known)))
        return metrics.errors(split.hidden, predictions, are_extreme(split.hidden.strengths, self._levels))

    @cached_property
    def _levels(self) -> NDArray[np.float32]:
        return levels_of(rated(on_scale(self.log, self.scale)).strengths)

    def _numbers(self, model: Model) -> NDArray[np.int32]:
        return places_among(self.ids, pl.Series(model.items, dtype=pl.String))

    def _disclosure(self, name: str, split: Split) -> Scores:
        """Only for a model with no guarantee: for the others, ε says more."""
        choice, training = choice_of(name), on_scale(split.training, self.scale)
        if choice.kind.is_private or training.ratings is None or np.isnan(training.ratings).all():
            return {}
        truth, sent = (
            rated(log).renumber(self.places) for log in (training, obfuscated(training, choice.settings, self.scale))
        )
        lesson = Lesson(self.ids, training, self.places, truth, truth, self.scale, Curator(None))
        return disclosure(choice.own_records(lesson) or Records.of(truth, sent, len(self.ids)))
