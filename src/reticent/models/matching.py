"""Which of a model's items each of a log's items is."""

from dataclasses import replace

import numpy as np
import polars as pl

from reticent.data.ids import Codes, places_among
from reticent.data.interactions import Interactions
from reticent.data.shards import ShardedLog
from reticent.errors import DataError
from reticent.models.contents import Contents
from reticent.progress import Reporter


def matched(log: Interactions, model: Contents) -> tuple[Interactions, Codes]:
    """The log with one id for each item, so that a reader who met it under two counts once, and each id's number in
    the model, or −1."""
    places = _places(log.item_ids, model)
    if not model.details.other_names():
        return log, places
    return replace(log, items=_first_alike(places)[log.items]), places


def known_items(log: ShardedLog, listing: Contents | None, reporter: Reporter) -> tuple[ShardedLog, pl.Series, Codes]:
    """The log as `matched` gives it, the ids that a model could name, and the place of each of the log's, or −1."""
    if listing is None:
        # Sorting hides the order in which items first appear in the log, which could otherwise settle a tie.
        ids = log.item_ids.sort()
        return log, ids, places_among(log.item_ids, ids)
    places = _places(log.item_ids, listing)
    if (places < 0).all():
        raise DataError("None of the log's items is in the catalogue. Check --item and --catalog-item.")
    if (places < 0).any():
        outside, rows = log.count(lambda shard: [np.count_nonzero((places < 0)[shard.items]), len(shard.items)])
        reporter.notes(
            [f"Rows about items that are not in the catalogue, left out: {outside:,} of {rows:,}."] * bool(outside)
        )
    if listing.details.other_names():
        log = log.renumbered(_first_alike(places), log.item_ids)
    return log, pl.Series(listing.items, dtype=pl.String), places


def in_model_order(log: ShardedLog, places: Codes) -> tuple[ShardedLog, Codes]:
    """With the log's items numbered in the order of their places. A reader's floating-point sums are then taken in one
    order, wherever their rows stood among other readers', and every engine gives the same integers."""
    order = np.argsort(places, kind="stable")
    return log.renumbered(np.argsort(order).astype(np.int32), log.item_ids.gather(order)), places[order]


def _places(item_ids: pl.Series, model: Contents) -> Codes:
    places = places_among(item_ids, pl.Series(model.items, dtype=pl.String))
    if others := model.details.other_names():
        numbers = np.array([*others.values(), -1], np.int32)
        return np.where(places >= 0, places, numbers[places_among(item_ids, pl.Series(list(others)))])
    return places


def _first_alike(places: Codes) -> Codes:
    _, firsts, groups = np.unique(places, return_index=True, return_inverse=True)
    return np.where(places >= 0, firsts[groups], np.arange(len(places))).astype(np.int32)
