"""Ratings, or failing that scores, for given pairs of a reader and an item."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from reticent.data.histories import Histories
from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale
from reticent.data.ratings import rated
from reticent.errors import DataError, OptionError
from reticent.models.batch import Queries, histories_for, people_of, rectangles, scale_for
from reticent.models.contents import Contents
from reticent.models.matching import matched
from reticent.models.neighbours import NOTHING
from reticent.models.ranking import EXCLUDED, Ranker
from reticent.models.request import History, Ids, by_id, id_texts, number_of, query_of
from reticent.progress import Reporter


def columns_for(model: Contents, ids: Sequence[str] | pl.Series, places: NDArray[np.int32]) -> NDArray[np.int32]:
    """The predictor's column for each id, from its place in the model or −1. Unknown items come after the last."""
    assert model.predictor
    columns = model.predictor.columns(len(model.items))[places]
    if (hashed := model.predictor.columns_by_id(ids)) is not None:
        columns = np.where(columns < 0, hashed, columns)
    return np.where(columns < 0, np.int32(len(model.predictor.items)), columns)


def ratings_for(
    model: Contents, ratings: Histories, asked: Histories, people: NDArray[np.int32] | None
) -> NDArray[np.float32]:
    """One for each entry of `asked`. Both have the same readers, and items numbered by `columns_for`."""
    assert model.predictor
    predictor, nobody = model.predictor, np.full(len(ratings), -1, np.int32)
    known = replace(ratings, strengths=ratings.strengths.clip(*predictor.ends))
    known = known if predictor.READS_UNKNOWN else known.where(known.items < len(predictor.items))
    return np.clip(predictor.predict(known, asked, nobody if people is None else people), *predictor.ends)


def scores_for(ranker: Ranker, queries: Queries, asked: Histories) -> NDArray[np.float32]:
    """As `ratings_for`, but with the model's numbers. An unknown item has −1, and scores 0."""
    scores = np.zeros(len(asked.items), np.float32)
    entries = replace(asked, after=np.arange(len(scores), dtype=np.int32)).where(asked.items >= 0)
    for readers in rectangles(ranker, queries.histories.lengths, np.flatnonzero(entries.lengths), 1):
        some = entries.readers(readers)
        scores[some.after] = ranker.scores_at(queries.rectangle(readers), some.owners, some.items)
    return np.where(scores == EXCLUDED, np.float32(0), scores)


def for_one(model: Contents, ranker: Ranker, history: History, items: Ids, person: int) -> list[float]:
    def places(ids: list[str]) -> NDArray[np.int32]:
        return np.array([number_of(item, model.numbers) for item in ids], np.int32)

    wanted, people = id_texts(items), np.array([person], np.int32)
    if not model.predicts_ratings:
        own, strengths, latest, _ = query_of(history, None, model)
        queries = Queries(_one(own, strengths), None if latest is None else latest[None], people)
        return list(scores_for(ranker, queries, _one(places(wanted), np.zeros(len(wanted)))).tolist())
    if not isinstance(history, Mapping) and id_texts(history):
        raise OptionError("This model predicts from ratings. Give them as a mapping from each item to its rating.")
    # An item may be named by its id and again by its address.
    given = {
        item if (number := number_of(item, model.numbers)) == NOTHING else model.items[number]: rating
        for item, rating in (by_id(history) if isinstance(history, Mapping) else {}).items()
    }
    ratings = _one(columns_for(model, list(given), places(list(given))), list(given.values()))
    asked = _one(columns_for(model, wanted, places(wanted)), np.zeros(len(wanted)))
    return list(ratings_for(model, ratings, asked, people).tolist())


def _one(items: ArrayLike, strengths: ArrayLike) -> Histories:
    return Histories(
        np.array([0, np.size(items)]),
        np.array(items, np.int32),
        np.array(strengths, np.float64).clip(-1e30, 1e30).astype(np.float32),
    )


def predictions(
    model: Contents,
    ranker: Ranker,
    log: Interactions,
    pairs: Interactions,
    scale: RatingScale | None,
    reporter: Reporter,
) -> pl.DataFrame:
    """The columns user, item and prediction, in the order of the pairs."""
    readers, places = places_among(pairs.user_ids, log.user_ids), matched(pairs, model)[1]
    if model.predicts_ratings:
        places = columns_for(model, pairs.item_ids, places)
    unknown = len(model.predictor.items) if model.predictor and model.predicts_ratings else NOTHING
    order = np.argsort(pairs.users, kind="stable")
    starts = np.append(0, np.bincount(pairs.users).cumsum())
    asked = Histories(starts, places[pairs.items[order]], np.zeros(len(order), np.float32))
    for which, count in (
        ("reader has no history", (readers < 0)[pairs.users]),
        ("item the model does not know", asked.items == unknown),
    ):
        if count.any():
            reporter.note(f"Pairs whose {which}: {np.count_nonzero(count):,} of {len(order):,}.")

    values, people = np.empty(len(order), np.float32), people_of(model, pairs.user_ids)
    if model.predicts_ratings:
        values[order] = ratings_for(model, _ratings(model, log, reporter).readers(readers), asked, people)
    else:
        reporter.note("This model predicts no ratings, so each prediction is the score that it ranks by.")
        histories, latest, _ = histories_for(model, log, scale_for(model, log, scale), reporter)
        latest = None if latest is None else np.where(readers[:, None] < 0, -1, latest[readers])
        values[order] = scores_for(ranker, Queries(histories.readers(readers), latest, people), asked)
    return pl.DataFrame(
        {"user": pairs.user_ids.gather(pairs.users), "item": pairs.item_ids.gather(pairs.items), "prediction": values}
    )


def _ratings(model: Contents, log: Interactions, reporter: Reporter) -> Histories:
    assert model.predictor
    if log.ratings is None:
        raise DataError(
            "This model predicts ratings from ratings, and the histories have none. Name their column with --rating."
        )
    log, places = matched(log, model)
    ratings, (low, high) = rated(log).numbered(columns_for(model, log.item_ids, places)), model.predictor.ends
    off = np.count_nonzero((ratings.strengths < low) | (ratings.strengths > high))
    if 4 * off > len(ratings.items) > 20:
        raise DataError(
            f"The model knows ratings from {low:g} to {high:g}, and many in the histories are not. Check --rating."
        )
    if off:
        reporter.note(f"Ratings beyond the model's {low:g} to {high:g}, taken as the nearer of those: {off:,}.")
    return ratings
