"""Build each model at each ε on one split, exactly as `build` would, and score its lists."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import collect
from reticent.evaluation import metrics
from reticent.evaluation.results import Evaluation, Protocol, Result
from reticent.evaluation.splits import Split, by_readers, by_time
from reticent.models.batch import BatchRanker, Queries
from reticent.models.neighbours import NOTHING
from reticent.models.ratings import report_likes, vote_on_scale
from reticent.models.training import Plan, known_items, train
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
    log, ids, places = known_items(log, plan.listing, reporter)
    scale = plan.rating_scale or vote_on_scale(log, Curator(None))
    report_likes(log, collect(log, scale), scale, reporter)
    divide = by_time if protocol.split == "time" else by_readers
    split = divide(log, scale, places, np.random.default_rng(protocol.seed))

    runs = list(product(models, guarantees))
    repeats = [protocol.draws if guarantee else 1 for _, guarantee in runs]
    lists: list[list[metrics.Lists]] = [[] for _ in runs]
    with reporter.working("Evaluating", sum(repeats)) as advance:
        for (name, guarantee), times, draws in zip(runs, repeats, lists, strict=True):
            for _ in range(times):
                draws.append(_lists(split, ids, replace(plan, model=name), guarantee, protocol.n))
                advance(1)

    training = collect(split.training, scale).renumber(places).liked()
    listed = np.unique(np.concatenate([draw[draw != NOTHING] for draws in lists for draw in draws]))
    readership = metrics.Readership.of(training, len(ids), listed)
    results = []
    for (name, guarantee), draws in zip(runs, lists, strict=True):
        scores = [
            metrics.accuracy(draw, split.wanted)
            | {"coverage": metrics.coverage(draw, len(ids))}
            | readership.variety(draw)
            for draw in draws
        ]
        estimates = {
            metric: metrics.estimate([score[metric] for score in scores], math.inf if metric == "novelty" else 1)
            for metric in scores[0]
        }
        results.append(Result(name, guarantee.epsilon if guarantee else None, estimates))
    return Evaluation(
        results=results,
        protocol=protocol,
        delta=next((guarantee.delta for guarantee in guarantees if guarantee), None),
        training_readers=int(np.count_nonzero(training.lengths)),
        test_readers=len(split.shown),
        items=len(ids),
    )


def _lists(split: Split, ids: pl.Series, plan: Plan, guarantee: Guarantee | None, n: int) -> metrics.Lists:
    """The test readers' lists from one fresh model, numbered as in `ids`."""
    model = train(split.training, plan, Curator(guarantee, selects_items=plan.listing is None))
    model_ids = pl.Series(model.items, dtype=pl.String)
    places = places_among(ids, model_ids)
    latest = None if split.latest is None else np.append(places, NOTHING)[split.latest]
    ranked = BatchRanker(model.ranker(), n).rank(Queries(split.shown.renumber(places), latest)).items
    numbers = np.append(places_among(model_ids, ids), NOTHING)
    return np.pad(numbers[ranked], ((0, 0), (0, n - ranked.shape[1])), constant_values=NOTHING)
