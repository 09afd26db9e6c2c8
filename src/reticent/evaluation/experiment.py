"""Build each model at each ε on each fold, exactly as `build` would, and score its lists and its ratings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.shards import ShardedLog, Whole, whole
from reticent.evaluation import metrics
from reticent.evaluation.bench import Bench, Run, Scores
from reticent.evaluation.glossary import METRICS
from reticent.evaluation.results import Evaluation, Protocol, Result
from reticent.evaluation.splits import splits_of
from reticent.models.kinds import choice_of
from reticent.models.matching import known_items
from reticent.models.methods.lesson import Exposed
from reticent.models.ratings import report_likes, vote_on_scale
from reticent.models.training import Plan
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator
from reticent.progress import Reporter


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
    known, ids, places = known_items(ShardedLog.of(log), plan.listing, reporter)
    log = whole(known.shards)
    scale = plan.rating_scale or vote_on_scale(log, Curator(None))
    report_likes(known.has_ratings, Whole(collect(log, scale)), scale, reporter)
    bench = Bench(log, ids, places, scale, plan, protocol.n)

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
