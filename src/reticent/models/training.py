"""From a log in memory to a model. Nothing is read, written or charged here."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from reticent.data.catalog import Catalog
from reticent.data.ids import Codes, places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.errors import DataError
from reticent.models.contents import Contents
from reticent.models.model import Model
from reticent.models.ratings import report_likes, vote_on_scale
from reticent.models.recipes import recipe_named
from reticent.privacy.bounds import MAX_READERS
from reticent.privacy.curator import Curator
from reticent.progress import SILENT, Reporter

_Value = TypeVar("_Value")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The operator's choices, all of them public."""

    model: str = "default"
    catalog: Catalog | None = None
    rating_scale: RatingScale | None = None


def train(log: Interactions, plan: Plan, curator: Curator, reporter: Reporter = SILENT) -> Model:
    """The curator must select items if, and only if, there is no catalogue."""
    recipe, catalog = recipe_named(plan.model), plan.catalog
    if curator.selects_items != (catalog is None):
        raise ValueError("Items must come either from a catalogue or from private selection.")
    if len(log.user_ids) > MAX_READERS:
        raise DataError(f"The log has more than the {MAX_READERS:,} readers that one model can take.")
    ids, places = known_items(log, catalog, reporter)

    scale = plan.rating_scale or vote_on_scale(log, curator)
    seen = collect(log, scale)
    report_likes(log, seen, scale, reporter)
    liked = seen.liked().renumber(places)
    if not len(liked.items):
        raise DataError("No row of the log counts as a like. Check --rating-scale, --rating and --event-weight.")
    learned = recipe(liked, len(ids), curator)

    order = learned.items.tolist()
    contents = Contents(
        name=plan.model,
        guarantee=curator.guarantee,
        from_catalog=catalog is not None,
        readers=learned.readers,
        rating_scale=scale,
        items=ids.gather(learned.items).to_list(),
        titles=_in_order(catalog.titles, order) if catalog else None,
        categories=_in_order(catalog.categories, order) if catalog else None,
        popularity=learned.popularity(),
        links=learned.links,
    )
    return Model(contents)


def known_items(log: Interactions, catalog: Catalog | None, reporter: Reporter) -> tuple[pl.Series, Codes]:
    """The ids that a model could name, and the place among them of each of the log's items, or −1."""
    # Sorting hides the order in which items first appear in the log, which could otherwise settle a tie.
    ids = log.item_ids.sort() if catalog is None else pl.Series(catalog.ids, dtype=pl.String)
    places = places_among(log.item_ids, ids)
    if (places < 0).all():
        raise DataError("None of the log's items is in the catalogue. Check --item and --catalog-item.")
    if outside := np.count_nonzero((places < 0)[log.items]):
        reporter.note(f"Rows about items that are not in the catalogue, left out: {outside:,} of {len(log.items):,}.")
    return ids, places


def _in_order(values: list[_Value] | None, order: list[int]) -> list[_Value] | None:
    return None if values is None else [values[place] for place in order]
