"""How far an attack moves a model: it is built with and without the fakes, and asked for readers that it never saw."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.catalog import Catalog
from reticent.data.histories import Histories
from reticent.data.likes import RatingScale
from reticent.errors import OptionError
from reticent.evaluation import metrics
from reticent.evaluation.bench import Bench
from reticent.evaluation.splits import Split, by_readers, rows_where
from reticent.models.kinds import choice_of
from reticent.models.listing import describe
from reticent.models.ratings import vote_on_scale
from reticent.models.training import Plan
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator
from reticent.progress import Reporter

if TYPE_CHECKING:
    from reticent.shilling.attacks import Attack


@dataclass(frozen=True)
class Impact:
    """Each figure is `None` where it does not apply. Those about targets are over readers who have not seen them."""

    model: str
    epsilon: float | None
    hit_ratio_before: float | None = None
    hit_ratio_after: float | None = None
    """The share of lists that hold a target."""
    prediction_shift: float | None = None
    """The mean change in a target's predicted rating."""
    recall_before: float | None = None
    recall_after: float | None = None
    rmse_before: float | None = None
    rmse_after: float | None = None


def measure(
    attack: Attack,
    models: Sequence[str],
    guarantee: Guarantee | None,
    n: int,
    draws: int,
    scale: RatingScale | None,
    reporter: Reporter,
) -> list[Impact]:
    """The table's items are taken for a public catalogue. Nothing is published, and no budget is spent."""
    if social := {choice_of(model).name for model in models} & {"trust", "friends"}:
        raise OptionError(f"--model {social.pop()} goes by links between people, and these fakes have none.")
    log, is_fake = attack.log, attack.fake[attack.log.users]
    genuine, places = rows_where(log, ~is_fake), np.arange(len(log.item_ids), dtype=np.int32)
    scale = scale or vote_on_scale(genuine, Curator(None))
    plan = Plan(listing=describe(Catalog(log.item_ids.to_list(), None, None)), rating_scale=scale)
    bench, split = (
        Bench(genuine, log.item_ids, places, scale, plan, n),
        by_readers(genuine, scale, places, np.random.default_rng(attack.plan.seed)),
    )
    # Test readers are left out of training, and as many fakes in proportion, so that the attack keeps its size.
    kept = round(attack.fake.sum() * (1 - len(split.readers) / np.count_nonzero(~attack.fake)))
    is_left_out = np.isin(np.arange(len(attack.fake)), split.readers) | (attack.fake.cumsum() > max(kept, 1))
    attacked = replace(split, training=rows_where(log, ~is_left_out[log.users]))

    impacts = []
    with reporter.working("Measuring", len(models)) as advance:
        for model in models:
            kind = choice_of(model).kind
            own = guarantee if kind.is_private else None
            before, after = (
                _figures(bench, each, model, own, attack.targets.astype(np.int32), draws if own else 1)
                for each in (split, attacked)
            )
            shift = after.pop("prediction") - before.pop("prediction") if "prediction" in before else None
            pairs = {
                f"{name}_{when}": side[name] for when, side in (("before", before), ("after", after)) for name in side
            }
            impacts.append(Impact(model, own.epsilon if own else None, prediction_shift=shift, **pairs))
            advance(1)
    return impacts


def _figures(
    bench: Bench, split: Split, name: str, guarantee: Guarantee | None, targets: NDArray[np.int32], draws: int
) -> dict[str, float]:
    found: dict[str, list[Any]] = defaultdict(list)
    readers = len(split.shown)
    pairs = Histories(
        np.arange(readers + 1) * len(targets), np.tile(targets, readers), np.zeros(readers * len(targets), "f4")
    )
    unseen = pairs.where(~np.isin(pairs.keys(), split.shown.keys()))
    for _ in range(draws):
        model = bench.built(split, name, guarantee)
        lists = bench.lists(model, split)
        found["recall"].append(metrics.accuracy(lists, split.wanted)["recall"].mean())
        if errors := bench.errors(model, split):
            found["rmse"].append(errors["rmse"].mean())
        if len(unseen.items):
            found["hit_ratio"].append((lists[unseen.owners] == unseen.items[:, None]).any(axis=1).mean())
        if len(unseen.items) and split.known and model.contents.predicts_ratings:
            found["prediction"].append(
                bench.ratings(model, split.known.readers(split.readers), unseen, split.readers).mean()
            )
    return {figure: float(np.mean(values)) for figure, values in found.items()}
