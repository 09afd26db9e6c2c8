"""From a log in memory to a model. Nothing is read, written or charged here."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.data.graph import Graph
from reticent.data.histories import Histories
from reticent.data.ids import Codes, places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.ratings import on_scale, rated
from reticent.data.sequences import with_order
from reticent.errors import DataError, OptionError
from reticent.models import cell_recipes, clock
from reticent.models.contents import Contents
from reticent.models.freshness import is_brief
from reticent.models.kinds import FOLDABLE, choice_of, kind_named
from reticent.models.listing import aged, listed, require_something_to_rank_by
from reticent.models.matching import matched
from reticent.models.methods.lesson import Lesson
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


def train(log: Interactions, plan: Plan, curator: Curator, reporter: Reporter = SILENT) -> Model:
    """The curator must select items if, and only if, there is no catalogue."""
    choice, listing = choice_of(plan.model), plan.listing
    name, kind = choice.name, choice.kind
    if not kind.learns:
        return from_catalog(plan)
    if curator.guarantee and not (kind.is_private or plan.learner):
        raise ValueError("This model has no private form.")
    if curator.selects_items != (listing is None):
        raise ValueError("Items must come either from a catalogue or from private selection.")
    if len(log.user_ids) > MAX_READERS:
        raise DataError(f"The log has more than the {MAX_READERS:,} readers that one model can take.")
    if kind.is_timely and log.times is None:
        raise DataError(f"--model {plan.model} needs the time of each row. Name its column with --time.")
    if kind.needs_ratings and log.ratings is None:
        raise DataError(f"--model {name} needs ratings, and the log has none. Name their column with --rating.")
    log, ids, places = known_items(log, listing, reporter)

    scale = plan.rating_scale or vote_on_scale(log, curator)
    given, log = on_scale(log, scale), obfuscated(log, choice.settings, scale)
    seen = collect(log, scale)
    report_likes(log, seen, scale, reporter)
    liked = seen.liked()
    if not (kind.needs_ratings or (places[liked.items] >= 0).any()):
        raise DataError("No row of the log counts as a like. Check --rating-scale, --rating and --event-weight.")
    published = listing.details.published if listing and name == "default" else None
    typical_age = None
    if published and log.times is not None and not plan.learner:
        typical_age = clock.age_when_read(log, np.array([*published, None], np.float64)[places], curator)
    recipe, seconds = kind.recipe, math.inf
    lately = clock.recent(log, liked, curator) if kind.is_timely or is_brief(typical_age) else None
    if lately is not None:
        liked, seconds, recipe = lately, clock.RECENT_SECONDS, recipe if kind.is_timely else covisitation
    elif kind.is_timely:
        liked = replace(with_order(log, liked)[0], strengths=np.ones_like(liked.strengths))
    if plan.learner:
        learned = plan.learner(liked.renumber(places), ids.to_list(), curator)
    elif plan.channel == "split":
        summed = "covisitation" if recipe is covisitation else name
        learned = cell_recipes.learn(summed, liked.renumber(places), ids.to_list(), curator)
    elif recipe and (recipe is covisitation or not kind.method):
        learned = recipe(liked.renumber(places), len(ids), curator)
    else:
        ratings = None if log.ratings is None else rated(on_scale(log, scale)).renumber(places)
        if ratings is not None and not len(ratings.items) and (kind.needs_ratings or curator.cost is None):
            if kind.needs_ratings:
                raise DataError(f"--model {name} needs ratings, and the log has none of any item that it could list.")
            ratings = None
        learned = choice.learn(Lesson(ids, given, places, seen.renumber(places), ratings, scale, curator, plan.graph))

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


def known_items(
    log: Interactions, listing: Contents | None, reporter: Reporter
) -> tuple[Interactions, pl.Series, Codes]:
    """The log as `matched` gives it, the ids that a model could name, and the place of each of the log's, or −1."""
    if listing is None:
        # Sorting hides the order in which items first appear in the log, which could otherwise settle a tie.
        ids = log.item_ids.sort()
        return log, ids, places_among(log.item_ids, ids)
    log, places = matched(log, listing)
    if (places < 0).all():
        raise DataError("None of the log's items is in the catalogue. Check --item and --catalog-item.")
    if outside := np.count_nonzero((places < 0)[log.items]):
        reporter.note(f"Rows about items that are not in the catalogue, left out: {outside:,} of {len(log.items):,}.")
    return log, pl.Series(listing.items, dtype=pl.String), places
