"""From a log to a model. Nothing is read, written or charged here."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from reticent.data.graph import Graph
from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.ratings import on_scale, rated
from reticent.data.shards import ShardedLog, Shards, exact_counts, readers_of, whole
from reticent.errors import DataError, OptionError
from reticent.models import cell_recipes, clock
from reticent.models.contents import Contents
from reticent.models.freshness import is_brief
from reticent.models.kinds import FOLDABLE, choice_of, kind_named
from reticent.models.listing import aged, listed, require_something_to_rank_by
from reticent.models.matching import in_model_order, known_items
from reticent.models.methods.lesson import Lesson, SummedLesson
from reticent.models.methods.obfuscated import obfuscated
from reticent.models.model import Model
from reticent.models.ratings import report_likes, vote_on_scale
from reticent.models.recipes import covisitation
from reticent.models.sums import Learned
from reticent.privacy.bounds import MAX_READERS
from reticent.privacy.curator import Curator
from reticent.progress import SILENT, Reporter

type Learner = Callable[[Histories, list[str], Curator], Learned]
"""Learns from each reader's likes among these ids, in place of the model's own way, and answers for its privacy."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The operator's choices, all of them public."""

    model: str = "default"
    listing: Contents | None = None
    """The catalogue, from `describe`."""
    rating_scale: RatingScale | None = None
    channel: str = "direct"
    graph: Graph | None = None
    learner: Learner | None = None


def check_channel(channel: str, models: Iterable[str], *, has_catalog: bool) -> None:
    if channel not in ("direct", "split"):
        raise OptionError(f"--channel must be direct or split, not {channel!r}.")
    for name in models if channel == "split" else ():
        if kind_named(name).learns and choice_of(name).name not in FOLDABLE:
            raise OptionError(f"--channel split takes --model {', '.join(FOLDABLE)}, not {name}.")
        if not has_catalog:
            raise OptionError(
                "--channel split needs a --catalog. Its servers see no item's id, so the list of items must be public."
            )


def train(rows: Interactions | ShardedLog, plan: Plan, curator: Curator, reporter: Reporter = SILENT) -> Model:
    """The curator must select items if, and only if, there is no catalogue."""
    choice, listing = choice_of(plan.model), plan.listing
    name, kind = choice.name, choice.kind
    if not kind.learns:
        return from_catalog(plan)
    log = ShardedLog.of(rows)
    _check(log, plan, curator)
    log, ids, places = known_items(log, listing, reporter)
    if kind.is_private:
        log, places = in_model_order(log, places)

    scale = plan.rating_scale or vote_on_scale(log, curator)
    sent = log.shards.map(lambda shard: obfuscated(shard, choice.settings, scale))
    seen = sent.map(lambda shard: collect(shard, scale)).kept()
    report_likes(log.has_ratings, seen, scale, reporter)
    liked = seen.map(lambda shard: shard.liked().renumber(places))
    if not (kind.needs_ratings or _entries(liked)):
        raise DataError("No row of the log counts as a like. Check --rating-scale, --rating and --event-weight.")
    published = listing.details.published if listing and name == "default" else None
    typical_age = None
    if published and log.has_times and not plan.learner:
        typical_age = clock.age_when_read(sent, np.array([*published, None], np.float64)[places], curator)
    recipe, seconds = kind.recipe, math.inf
    if kind.is_timely or is_brief(typical_age):
        reads = sent.map(lambda shard: clock.timed_reads(shard, scale))
        if (day := clock.last_busy_day(reads, curator)) is not None:
            seconds, recipe = clock.RECENT_SECONDS, recipe if kind.is_timely else covisitation
        if day is not None or kind.is_timely:
            liked = reads.map(lambda shard: clock.recent(shard, day).renumber(places)).kept()

    if plan.learner:
        learned = plan.learner(whole(liked), ids.to_list(), curator)
    elif plan.channel == "split":
        summed = "covisitation" if recipe is covisitation else name
        learned = cell_recipes.learn(summed, readers_of(liked), ids.to_list(), curator)
    elif recipe and (recipe is covisitation or not kind.method):
        learned = recipe(readers_of(liked), len(ids), curator)
    else:
        ratings = (
            sent.map(lambda shard: rated(on_scale(shard, scale)).renumber(places)).kept() if log.has_ratings else None
        )
        if ratings and (kind.needs_ratings or curator.cost is None) and not _entries(ratings):
            if kind.needs_ratings:
                raise DataError(f"--model {name} needs ratings, and the log has none of any item that it could list.")
            ratings = None

        def in_full() -> Lesson:
            given, all_seen = on_scale(whole(log.shards), scale), whole(seen).renumber(places)
            return Lesson(ids, given, places, all_seen, whole(ratings) if ratings else None, scale, curator, plan.graph)

        rated_readers = readers_of(ratings) if ratings else None
        learned = choice.learn(SummedLesson(ids, readers_of(liked), rated_readers, scale, curator, in_full))

    contents = learned.contents(name, ids.gather(learned.items).to_list(), curator.guarantee)
    contents = replace(contents, rating_scale=scale, channel=plan.channel, settings=choice.given)
    contents = contents if curator.guarantee else replace(contents, exposes=kind.exposes)
    if listing is None:
        return Model(contents)
    if published:
        contents = aged(contents, listing, seconds, typical_age=typical_age)
    return Model(listed(contents, listing if kind.reads_text else replace(listing, features=None)))


def from_catalog(plan: Plan) -> Model:
    """A model that learns from no reader."""
    plan = replace(plan, model=choice_of(plan.model).name)
    if not kind_named(plan.model).reads_text:
        raise OptionError(f"--model {plan.model} needs a log.")
    if plan.listing is None:
        raise OptionError(
            "Give a log, a --catalog, or both."
            if plan.model == "default"
            else f"--model {plan.model} needs a --catalog."
        )
    require_something_to_rank_by(plan.model, plan.listing)
    return Model(listed(replace(plan.listing, name=plan.model).take(np.zeros(0, np.intp)), plan.listing))


def _check(log: ShardedLog, plan: Plan, curator: Curator) -> None:
    name, kind, *_ = choice_of(plan.model)
    if curator.guarantee and not (kind.is_private or plan.learner):
        raise ValueError("This model has no private form.")
    if curator.selects_items != (plan.listing is None):
        raise ValueError("Items must come either from a catalogue or from private selection.")
    if log.readers > MAX_READERS:
        raise DataError(f"The log has more than the {MAX_READERS:,} readers that one model can take.")
    if kind.is_timely and not log.has_times:
        raise DataError(f"--model {plan.model} needs the time of each row. Name its column with --time.")
    if kind.needs_ratings and not log.has_ratings:
        raise DataError(f"--model {name} needs ratings, and the log has none. Name their column with --rating.")


def _entries(histories: Shards[Histories]) -> int:
    return exact_counts(histories, lambda shard: [len(shard.items)])[0]
