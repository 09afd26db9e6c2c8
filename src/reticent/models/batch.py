"""Rank many histories at once, and give the lists as a table."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.ratings import graded, rated
from reticent.data.sequences import last_reads
from reticent.data.shards import ShardedLog, Whole
from reticent.errors import DataError
from reticent.models.contents import Contents
from reticent.models.matching import matched
from reticent.models.neighbours import LATEST_WEIGHTS, NOTHING, SHORT_TERM, Query
from reticent.models.ranking import BECAUSE, Ceiling, LinkRanker, Ranked, Ranker
from reticent.models.ratings import report_likes, vote_on_scale
from reticent.parallel import one_blas_thread, ordered_map
from reticent.privacy.curator import Curator
from reticent.progress import Reporter

_SCORES_PER_STEP = 1 << 19  # stays in the processor's cache
_ROWS_PER_TABLE = 1 << 20
_SHORTLIST_SHARE = 0.25
_SHORTLIST_PER_PLACE = 40  # a shorter one settles too few lists to pay

type Readers = NDArray[np.intp]


class Queries(NamedTuple):
    histories: Histories
    latest: NDArray[np.intp] | None = None
    """A row for each reader, as in `Query`."""
    people: NDArray[np.int32] | None = None

    def between(self, first: int, last: int) -> Queries:
        return Queries(self.histories.between(first, last), *self._of(slice(first, last)))

    def rectangle(self, readers: Readers) -> Query:
        """For readers whose histories are equally long."""
        starts = self.histories.starts
        entries = starts[readers, None] + np.arange(starts[readers[0] + 1] - starts[readers[0]])
        strengths = self.histories.strengths[entries]
        strengths /= strengths.max(axis=1, keepdims=True, initial=np.finfo(np.float32).tiny)
        return Query(self.histories.items[entries].astype(np.intp), strengths, *self._of(readers))

    def _of(self, readers: Readers | slice) -> tuple[NDArray[np.intp] | None, NDArray[np.int32] | None]:
        return None if self.latest is None else self.latest[readers], None if self.people is None else self.people[
            readers
        ]


def histories_for(model: Contents, log: Interactions, scale: RatingScale | None, reporter: Reporter) -> Queries:
    """The log's readers, with the items that the model knows, under the model's numbers. See `scale_for`."""
    log, places = matched(log, model)
    seen = collect(log, scale)
    report_likes(log.ratings is not None, Whole(seen), scale, reporter)
    histories = (graded(seen, rated(log), scale) if model.ranks_by_ratings else seen).renumber(places)
    report_strangers(int(np.count_nonzero(histories.lengths == 0)), reporter)
    if model.has_short_term:
        return Queries(histories, _short_terms(log, places))
    if model.follows is None:
        return Queries(histories, None, people_of(model, log.user_ids))
    return Queries(histories, np.append(places, NOTHING)[last_reads(log, seen.liked(), len(LATEST_WEIGHTS))])


def people_of(model: Contents, readers: pl.Series) -> NDArray[np.int32] | None:
    return None if model.people is None else places_among(readers, pl.Series(model.people, dtype=pl.String))


def report_strangers(count: int, reporter: Reporter) -> None:
    if count:
        reporter.note(f"Readers with no item that the model knows, given what is popular: {count:,}.")


def _short_terms(log: Interactions, places: NDArray[np.int32]) -> NDArray[np.intp]:
    """`last_reads`, as if all that the model knows had been liked, and in one sitting."""
    rows = np.arange(len(log.users)) if log.times is None else np.argsort(log.times, kind="stable")
    rows = rows[places[log.items[rows]] >= 0]
    plain = replace(log, users=log.users[rows], items=places[log.items[rows]], ratings=None, weights=None, times=None)
    return last_reads(plain, collect(plain), SHORT_TERM)


def scale_for(model: Contents, rows: Interactions | ShardedLog, given: RatingScale | None) -> RatingScale | None:
    """Ranking publishes nothing, so if need be the histories may settle their scale exactly."""
    log = ShardedLog.of(rows)
    if given or model.rating_scale or not log.has_ratings:
        return given or model.rating_scale
    ones, ratings = log.count(_ones_and_ratings)
    if ones == ratings > 0:
        raise DataError("Every rating is 1, which may mean a like or one star. Give --rating-scale, or --rating none.")
    return vote_on_scale(log, Curator(None))


def _ones_and_ratings(log: Interactions) -> list[np.integer]:
    assert log.ratings is not None
    return [np.sum(log.ratings == 1), np.sum(~np.isnan(log.ratings))]


class BatchRanker:
    """Gives the lists that `ranker` would, for many readers.

    Most lists hold only items from the popular end. So a shortlist is ranked first, and the whole only for readers
    whose last item might be beaten from outside it.
    """

    def __init__(self, ranker: Ranker, count: int, *, include_seen: bool = False) -> None:
        self.count = min(count, len(ranker.candidates))
        self._ranker, self._include_seen = ranker, include_seen
        self._shortlist = None
        if (
            isinstance(ranker, LinkRanker)
            and (size := int(ranker.head * _SHORTLIST_SHARE)) >= _SHORTLIST_PER_PLACE * count
        ):
            self._shortlist = ranker.shortlist(size)

    def rank(self, queries: Queries) -> Ranked:
        histories = queries.histories
        shape = (len(histories), self.count)
        result = Ranked(np.empty(shape, np.intp), np.empty(shape, np.float32), np.empty(shape, np.intp))
        left = np.arange(len(histories) if self.count else 0)
        for ranker, ceiling in filter(None, [self._shortlist, (self._ranker, None)]):
            rank = partial(self._rank_alike, ranker, ceiling, queries, result)
            groups = rectangles(ranker, histories.lengths, left, self.count)
            with nullcontext() if isinstance(ranker, LinkRanker) else one_blas_thread():
                left = np.concatenate([left[:0], *ordered_map(rank, groups)])
        return result

    def _rank_alike(
        self, ranker: Ranker, ceiling: Ceiling | None, queries: Queries, result: Ranked, readers: Readers
    ) -> Readers:
        """Fill in these readers' rows, and give back those whose list is not yet certain."""
        query = queries.rectangle(readers)
        ranked = ranker.rank(query, self.count, include_seen=self._include_seen)
        result.items[readers], result.scores[readers], result.causes[readers] = ranked
        return readers[ranked.scores[:, -1] <= ceiling(query)] if ceiling else readers[:0]


def rectangles(ranker: Ranker, lengths: NDArray[np.int64], readers: Readers, count: int) -> Iterator[Readers]:
    """Groups of readers whose histories are equally long."""
    readers = readers[np.argsort(lengths[readers], kind="stable")]
    for alike in np.split(readers, np.flatnonzero(np.diff(lengths[readers])) + 1) if len(readers) else ():
        step = _SCORES_PER_STEP // ranker.cost(int(lengths[alike[0]]), count) + 1
        yield from (alike[first : first + step] for first in range(0, len(alike), step))


def tables(
    model: Contents,
    users: pl.Series,
    queries: Queries,
    ranker: Ranker,
    ranks: range,
    include_seen: bool,
    reporter: Reporter,
) -> Iterator[pl.DataFrame]:
    """The columns user, item, rank, score and reason, for some readers at a time, in the log's order."""
    items = pl.Series("item", model.items, pl.String)
    reasons = pl.Series("reason", [model.plain_reason, *(BECAUSE + name for name in model.names)])
    batch = BatchRanker(ranker, ranks.stop, include_seen=include_seen)
    step = _ROWS_PER_TABLE // max(batch.count, 1) + 1
    with reporter.working("Ranking", len(users)) as advance:
        for first in range(0, len(users), step):
            block = queries.between(first, first + step)
            ranked = batch.rank(block)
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
            advance(len(block.histories))
