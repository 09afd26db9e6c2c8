"""Build each model at each ε on each fold, exactly as `build` would, and score its lists and its ratings."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.ratings import are_extreme, graded, levels_of, rated
from reticent.evaluation import metrics
from reticent.evaluation.disclosure import disclosure
from reticent.evaluation.glossary import METRICS
from reticent.evaluation.results import Evaluation, Protocol, Result
from reticent.evaluation.splits import Split, splits_of
from reticent.models.batch import BatchRanker, Queries, people_of
from reticent.models.kinds import choice_of
from reticent.models.methods.lesson import Exposed, Lesson
from reticent.models.methods.obfuscated import obfuscated
from reticent.models.methods.records import Records
from reticent.models.model import Model
from reticent.models.neighbours import NOTHING
from reticent.models.predicting import ratings_for
from reticent.models.ratings import report_likes, vote_on_scale
from reticent.models.training import Plan, known_items, train
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator
from reticent.progress import Reporter

Run = tuple[str, Guarantee | None]
Scores = dict[str, metrics.PerReader]


def run_experiment(
    log: Interactions,
    plan: Plan,
    models: Sequence[str],
    guarantees: Sequence[Guarantee | None],
    protocol: Protocol,
    reporter: Reporter,
) -> Evaluation:
    if plan.listing:
        # A split has no one moment at which to say what is new or gone. That takes a replay.
        timeless = replace(plan.listing.details, published=None, expires=None, stock=None)
        plan = replace(plan, listing=replace(plan.listing, details=timeless))
    log, ids, places = known_items(log, plan.listing, reporter)
    scale = plan.rating_scale or vote_on_scale(log, Curator(None))
    report_likes(log, collect(log, scale), scale, reporter)
    bench = _Bench(log, ids, places, scale, plan, protocol.n)

    runs = [(name, each) for name in models for each in (guarantees if choice_of(name).kind.is_private else [None])]
    repeats = {run: protocol.draws if run[1] else 1 for run in runs}
    folds, learners, tested = [], 0, 0
    with reporter.working("Evaluating", sum(repeats.values()) * (protocol.folds or 1)) as advance:
        for split in splits_of(log, scale, places, protocol):
            folds.append(bench.scores(split, repeats, advance))
            learners, tested = learners + _learners(split.training, places, scale), tested + len(split.shown)
    return Evaluation(
        results=[_result(run, [fold[run] for fold in folds]) for run in runs],
        protocol=protocol,
        delta=next((guarantee.delta for _, guarantee in runs if guarantee), None),
        training_readers=learners // len(folds),
        test_readers=tested // len(folds),
        items=len(ids),
    )


def _learners(training: Interactions, places: NDArray[np.int32], scale: RatingScale | None) -> int:
    return int(np.count_nonzero(collect(training, scale).renumber(places).liked().lengths))


def _result(run: Run, folds: list[list[Scores]]) -> Result:
    """A draw's readers from all folds are taken together."""
    (name, guarantee), draws, estimates = run, list(zip(*folds, strict=True)), {}
    for metric, described in METRICS.items():
        if all(metric in scores for draw in draws for scores in draw):
            pooled = [np.concatenate([scores[metric] for scores in draw]) for draw in draws]
            estimates[metric] = metrics.estimate(pooled, described.highest)
    result, settings = Result(name, guarantee.epsilon if guarantee else None, estimates), choice_of(name).settings
    if isinstance(settings, Exposed) and settings.obfuscate:
        return replace(result, obfuscation=settings.obfuscate, rate=settings.rate)
    return result


@dataclass(frozen=True, repr=False)
class _Bench:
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
                curator = Curator(guarantee, selects_items=self.plan.listing is None)
                model = train(split.training, replace(self.plan, model=name), curator)
                places = places_among(self.ids, pl.Series(model.items, dtype=pl.String))
                scores[name, guarantee].append(
                    found := self._errors(model, places, split) | self._disclosure(name, split)
                )
                lists.append((found, self._lists(model, places, split)))
                advance(1)

        training = collect(split.training, self.scale).renumber(self.places).liked()
        listed = np.unique(np.concatenate([draw[draw != NOTHING] for _, draw in lists]))
        readership = metrics.Readership.of(training, len(self.ids), listed)
        for found, draw in lists:
            found |= metrics.accuracy(draw, split.wanted) | readership.variety(draw)
            found["coverage"] = metrics.coverage(draw, len(self.ids))
        return scores

    def _lists(self, model: Model, places: NDArray[np.int32], split: Split) -> metrics.Lists:
        shown, people = split.shown, people_of(model.contents, self.log.user_ids.gather(split.readers))
        if model.contents.ranks_by_ratings:
            shown = graded(shown, rated(self.log).renumber(self.places).readers(split.readers), self.scale)
        latest = None if split.latest is None else np.append(places, NOTHING)[split.latest]
        ranked = BatchRanker(model.ranker(), self.n).rank(Queries(shown.renumber(places), latest, people)).items
        numbers = np.append(places_among(pl.Series(model.items, dtype=pl.String), self.ids), NOTHING)
        return np.pad(numbers[ranked], ((0, 0), (0, self.n - ranked.shape[1])), constant_values=NOTHING)

    def _errors(self, model: Model, places: NDArray[np.int32], split: Split) -> Scores:
        if not (model.contents.predicts_ratings and split.known and split.hidden) or self.log.ratings is None:
            return {}
        asked = split.hidden.numbered(places)
        people = people_of(model.contents, self.log.user_ids)
        predictions = ratings_for(model.contents, split.known.numbered(places), asked, people)
        return metrics.errors(split.hidden, predictions, are_extreme(asked.strengths, levels_of(self.log.ratings)))

    def _disclosure(self, name: str, split: Split) -> Scores:
        """Only for a model with no guarantee: for the others, ε says more."""
        choice, training = choice_of(name), split.training
        if choice.kind.is_private or training.ratings is None:
            return {}
        truth, sent = (rated(log).renumber(self.places) for log in (training, obfuscated(training, choice.settings)))
        lesson = Lesson(self.ids, training.user_ids, truth, truth, self.scale, Curator(None))
        return disclosure(choice.own_records(lesson) or Records.of(truth, sent, len(self.ids)))
