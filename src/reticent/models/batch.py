"""Rank many histories at once, and give the lists as a table."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.errors import DataError
from reticent.models.contents import Contents
from reticent.models.ranking import BECAUSE, NOTHING, POPULAR, Ranked, Ranker
from reticent.models.ratings import report_likes, vote_on_scale
from reticent.parallel import ordered_map
from reticent.privacy.curator import Curator
from reticent.progress import Reporter

_SCORES_PER_STEP = 1 << 19  # stays in the processor's cache
_ROWS_PER_TABLE = 1 << 20


def histories_for(model: Contents, log: Interactions, scale: RatingScale | None, reporter: Reporter) -> Histories:
    """The log's readers, with the items that the model knows, under the model's numbers."""
    scale = scale or model.rating_scale or _own_scale(log)
    seen = collect(log, scale)
    report_likes(log, seen, scale, reporter)
    histories = seen.renumber(places_among(log.item_ids, pl.Series(model.items, dtype=pl.String)))
    if strangers := int(np.count_nonzero(histories.lengths == 0)):
        reporter.note(f"Readers with no item that the model knows, given what is popular: {strangers:,}.")
    return histories


def _own_scale(log: Interactions) -> RatingScale | None:
    """Ranking publishes nothing, so the histories may settle their scale exactly."""
    if log.ratings is not None and np.fmin.reduce(log.ratings) == np.fmax.reduce(log.ratings) == 1:
        raise DataError("Every rating is 1, which may mean a like or one star. Give --rating-scale, or --rating none.")
    return vote_on_scale(log, Curator(None))


def rank_all(ranker: Ranker, histories: Histories, count: int, *, include_seen: bool = False) -> Ranked:
    """One row for each reader. Readers with equally long histories are ranked together, as a rectangle."""
    count = min(count, len(ranker.candidates))
    shape = (len(histories), count)
    result = Ranked(np.empty(shape, np.intp), np.empty(shape, np.float32), np.empty(shape, np.intp))
    lengths = histories.lengths
    if not count:
        return result

    def groups() -> Iterator[NDArray[np.intp]]:
        order = np.argsort(lengths, kind="stable")
        for alike in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1) if len(order) else ():
            length = int(lengths[alike[0]])
            step = _SCORES_PER_STEP // max(ranker.width(length, count), length * count, 1) + 1
            yield from (alike[first : first + step] for first in range(0, len(alike), step))

    def rank(readers: NDArray[np.intp]) -> None:
        entries = histories.starts[readers, None] + np.arange(lengths[readers[0]])
        items, strengths = histories.items[entries].astype(np.intp), histories.strengths[entries]
        strengths /= strengths.max(axis=1, keepdims=True, initial=np.finfo(np.float32).tiny)
        ranked = ranker.rank(items, strengths, count, include_seen=include_seen)
        result.items[readers], result.scores[readers], result.causes[readers] = ranked

    for _ in ordered_map(rank, groups()):
        pass
    return result


def tables(
    model: Contents,
    users: pl.Series,
    histories: Histories,
    ranker: Ranker,
    ranks: range,
    include_seen: bool,
    reporter: Reporter,
) -> Iterator[pl.DataFrame]:
    """The columns user, item, rank, score and reason, for some readers at a time, in the log's order."""
    items = pl.Series("item", model.items, pl.String)
    reasons = pl.Series("reason", [POPULAR, *(BECAUSE + name for name in model.names)])
    step = _ROWS_PER_TABLE // max(min(ranks.stop, len(ranker.candidates)), 1) + 1
    with reporter.working("Ranking", len(histories)) as advance:
        for first in range(0, len(histories), step):
            block = histories.between(first, first + step)
            ranked = rank_all(ranker, block, ranks.stop, include_seen=include_seen)
            filled = ranked.items != NOTHING
            filled[:, : ranks.start] = False
            readers, places = np.nonzero(filled)
            yield pl.DataFrame(
                [
                    users.gather(readers + first),
                    items.gather(ranked.items[filled]),
                    pl.Series("rank", places + 1),
                    pl.Series("score", ranked.scores[filled]),
                    reasons.gather(ranked.causes[filled] - NOTHING),
                ]
            )
            advance(len(block))
