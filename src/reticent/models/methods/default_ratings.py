"""The default model's ratings: each item's offset, and where there are readers enough, how ratings go together.

The device fits the reader to a table with a column for their own offset, one for how closely they follow everyone's
opinion, one for their liking of the popular, and one for each taste that shows through the noise.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl
from msgspec import Meta
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers, Seen
from reticent.models import recipes
from reticent.models.contents import rounded
from reticent.models.counts import NoisyCounts
from reticent.models.denoise import denoise_counts
from reticent.models.methods import bounded
from reticent.models.methods.factors import Factors, buckets_of
from reticent.models.methods.lesson import Lesson, Settings, SummedLesson
from reticent.models.methods.moments import Moments
from reticent.models.methods.offsets import READER_OFFSET, USUAL_SLOPE, Head, item_offsets
from reticent.models.pairs import symmetric
from reticent.models.recipes import places_for
from reticent.models.spectrum import leading_eigenpairs
from reticent.models.sums import Learned
from reticent.privacy.curator import WHOLE_BUDGET, Curator

_SHARE = 35
_RATERS_PER_SIGMA = {False: 150, True: 700}  # by whether items are selected. With fewer, lists need all of the budget
_BUCKETS_PER_RATER, _BUCKETS = 2, (1024, 50_000)
_COUNT_SHARES = {True: 14, False: 35}  # by whether likes were counted for every item
_WEIGHT_SHARE = 0.12
_LIKES_TO_RATINGS = 0.25  # how far the one count may be from a multiple of the other
_SIGMAS_FOR_OFFSETS = 14  # a typical count this far above the noise needs the whole budget for offsets
_LEAST_OFFSET_SHARE, _LEAST_PAIR_SHARE = 15, 30
_MOST_PAIRED, _MOST_TASTES = 1500, 24
_SIGMAS_TO_PAIR = 1.8
_CONSENSUS, _FAME = 0.4, 0.08  # loadings
_TASTE_GAIN = 1.1


class Default(Settings, frozen=True):
    ratings: Annotated[int, Meta(ge=0, le=90)] | None = None
    """The percentage of the budget that goes to predicting ratings, where the log has any."""


def pairs_and_ratings(lesson: SummedLesson, settings: Default) -> Learned:
    curator = lesson.curator
    if lesson.ratings is None or lesson.scale is None or settings.ratings == 0:
        return recipes.item_pairs(lesson.liked, lesson.size, curator)
    ratings = lesson.ratings
    moments = Moments.measure(ratings, lesson.scale, curator)
    is_worth_it = moments.vary and moments.raters > _RATERS_PER_SIGMA[curator.selects_items] * curator.sigma(
        WHOLE_BUDGET
    )
    share = settings.ratings or round(_SHARE * min(2 * moments.raters / moments.readers, 1)) * is_worth_it
    for_ratings = curator.set_aside(share) if share else None
    learned = recipes.item_pairs(lesson.liked, lesson.size, curator.set_aside(curator.remaining, selects_items=True))
    assert learned.noisy
    if for_ratings is None:
        factors = _by_popularity(
            Head.of(ratings, lesson.size, learned.noisy, curator.sigma(_SHARE)), moments, curator.sigma(_SHARE)
        )
    elif curator.cost is None:
        factors = _exact(lesson.in_full(), moments)
    elif curator.selects_items:
        factors = _with_buckets(ratings, lesson.ids, learned.noisy, moments, for_ratings)
    else:
        head = _head(ratings, lesson.size, learned.noisy, for_ratings)
        factors = Factors.of(head.items, moments.ends, [_table(head, moments, for_ratings)])
    return replace(learned, parts={"predictor": factors})


def _by_popularity(head: Head, moments: Moments, sigma: float) -> Factors:
    """What the counts of likes say at no further cost."""
    fame = head.fame(sigma) * moments.vary
    table = np.column_stack(
        [moments.mean + USUAL_SLOPE * moments.deviation * fame, np.full(len(fame), READER_OFFSET), _FAME * fame]
    )
    return Factors.of(head.items, moments.ends, [rounded(table)])


def _exact(lesson: Lesson, moments: Moments) -> Factors:
    """With no noise to allow for, plain factorisation does best."""
    from reticent.models.methods.factorisation import Mf, biased_table

    items, ratings = lesson.head(lesson.rated, lesson.size)
    return Factors.of(items, moments.ends, [rounded(biased_table(ratings, len(items), Mf()))])


def _with_buckets(ratings: Readers, ids: pl.Series, likes: NoisyCounts, moments: Moments, curator: Curator) -> Factors:
    """Without a catalogue most items may not be named. Those are hashed into a public set of buckets, which stand in
    for them here and on the device."""
    named, count = len(likes.items), int(np.clip(_BUCKETS_PER_RATER * moments.raters, *_BUCKETS))
    cells = named + buckets_of(ids, count)
    cells[likes.items] = np.arange(named)
    by_cell = Seen(ratings, lambda block: block.numbered(cells))
    head = _head(by_cell, named + count, replace(likes, items=np.arange(named)), curator)
    items = np.append(likes.items, np.full(count, -1))[head.items]
    return Factors.of(
        items, moments.ends, [_table(head, moments, curator)], places_for(head.items, named + count)[named:]
    )


def _table(head: Head, moments: Moments, curator: Curator) -> NDArray[np.float32]:
    sigma = curator.sigma(curator.remaining)
    share = round(curator.remaining * _SIGMAS_FOR_OFFSETS * sigma / max(head.typical_count, sigma))
    share = curator.remaining if curator.remaining - share < _LEAST_PAIR_SHARE else max(share, _LEAST_OFFSET_SHARE)
    offsets = item_offsets(head, moments, curator, share)
    tastes = _tastes(head, moments, offsets, curator) if curator.remaining else np.zeros((0, 0))
    own = [np.full(len(offsets), READER_OFFSET), _CONSENSUS * offsets / moments.deviation, _FAME * head.fame(sigma)]
    table = np.column_stack([moments.mean + offsets, *own, np.pad(tastes, ((0, len(offsets) - len(tastes)), (0, 0)))])
    return rounded(table)


def _head(ratings: Readers, items: int, likes: NoisyCounts, curator: Curator) -> Head:
    """By counts of ratings. On a small site those of likes, which are paid for, say more than a new sum can."""

    def sums(block: Histories) -> NDArray[np.int64]:
        return bounded.item_sums(bounded.unit_length(bounded.weights_of(block, np.ones(items))), items)

    own = curator.release(ratings.total(sums), _COUNT_SHARES[likes.is_complete])
    rated, liked = own.values[likes.items], denoise_counts(likes.values, likes.sigma)
    ratio = max(float((rated @ liked + own.sigma**2) / (liked @ liked + own.sigma**2)), 0.01)
    doubt = _LIKES_TO_RATINGS * np.maximum(liked, rated / ratio - 2 * own.sigma)
    values, trust = own.values.copy(), np.zeros(items)
    trust[likes.items] = own.sigma**2 / (own.sigma**2 + ratio**2 * (likes.sigma**2 + doubt**2))
    values[likes.items] += trust[likes.items] * (ratio * likes.values - rated)
    counts = NoisyCounts(np.arange(items), values, own.sigma * np.sqrt(1 - trust), is_complete=True)
    return Head.of(ratings, items, counts, curator.sigma(curator.remaining))


def _tastes(head: Head, moments: Moments, offsets: NDArray[np.float64], curator: Curator) -> NDArray[np.float64]:
    """The leading eigenvectors of the residuals' products, each product divided by how often its two items meet."""
    row_noise = curator.sigma(curator.remaining) * np.sqrt(np.arange(1, min(len(head), _MOST_PAIRED) + 1))
    size = int(np.count_nonzero(head.counts[:_MOST_PAIRED] > _SIGMAS_TO_PAIR * row_noise))
    if size < 3:
        return np.zeros((0, 0))
    head = head.first(size)
    weights = head.counts**-0.25

    def meetings(block: Histories) -> NDArray[np.int64]:
        return bounded.pair_sums(bounded.unit_length(bounded.weights_of(block, weights)), size)

    def products(block: Histories) -> NDArray[np.int64]:
        return bounded.pair_sums(bounded.unit_length(bounded.times(block, weights[block.items])), size)

    met = symmetric(
        curator.release(head.ratings.total(meetings), round(_WEIGHT_SHARE * curator.remaining)).values, size
    )
    noisy = curator.release(head.residuals(moments, offsets).total(products), curator.remaining)
    values, vectors = leading_eigenpairs(symmetric(noisy.values, size), _MOST_TASTES)
    # Besides the noise that was added, there is that of having only so many readers.
    edge = 2 * np.sqrt(size * noisy.sigma**2 + 2 * moments.raters / size)
    loadings = vectors[:, values > edge] * (values[values > edge] ** 2 - edge**2) ** 0.25
    totals = np.maximum(met.sum(axis=1), 0.3 * head.counts * weights * max(met.sum(), edge) / (head.counts @ weights))
    return np.asarray(_TASTE_GAIN * loadings * np.sqrt(totals.sum() / totals**2)[:, None])
