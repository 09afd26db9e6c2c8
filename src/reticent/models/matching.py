"""Which of a model's items each of a log's items is."""

from dataclasses import replace

import numpy as np
import polars as pl

from reticent.data.ids import Codes, places_among
from reticent.data.interactions import Interactions
from reticent.models.contents import Contents


def matched(log: Interactions, model: Contents) -> tuple[Interactions, Codes]:
    """The log with one id for each item, so that a reader who met it under two counts once, and each id's number in
    the model, or −1."""
    others = model.details.other_names()
    places = places_among(log.item_ids, pl.Series(model.items, dtype=pl.String))
    if not others:
        return log, places
    numbers = np.array([*others.values(), -1], np.int32)
    places = np.where(places >= 0, places, numbers[places_among(log.item_ids, pl.Series(list(others)))])
    _, firsts, groups = np.unique(places, return_index=True, return_inverse=True)
    same = np.where(places >= 0, firsts[groups], np.arange(len(places))).astype(np.int32)
    return replace(log, items=same[log.items]), places
