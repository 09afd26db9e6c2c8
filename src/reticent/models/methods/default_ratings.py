"""The default model's ratings: each item's offset, and where there are readers enough, how ratings go together.

The device fits the reader to a table with a column for their own offset, one for how closely they follow everyone's
opinion, one for their liking of the popular, and one for each taste that shows through the noise.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers
from reticent.models import recipes
from reticent.models.contents import rounded
from reticent.models.counts import NoisyCounts, item_counts
from reticent.models.denoise import denoise_counts
from reticent.models.methods import bounded
from reticent.models.methods.factors import Factors
from reticent.models.methods.lesson import Lesson, Settings
from reticent.models.methods.moments import Moments, on_scale
from reticent.models.methods.offsets import READER_OFFSET, Head, item_offsets
from reticent.models.pairs import symmetric
from reticent.models.spectrum import leading_eigenpairs
from reticent.models.sums import Learned
from reticent.privacy.curator import WHOLE_BUDGET, Curator

_RATERS_PER_SIGMA = 60  # with fewer, no item's offset would show
_COUNT_SHARE, _WEIGHT_SHARE = 14, 0.12
_LIKES_TO_RATINGS = 0.25  # how far the one count may be from a multiple of the other
_SIGMAS_FOR_OFFSETS = 14  # a typical count this far above the noise needs the whole budget for offsets
_LEAST_OFFSET_SHARE, _LEAST_PAIR_SHARE = 15, 30
_MOST_PAIRED, _MOST_TASTES = 1500, 24
_SIGMAS_TO_PAIR = 1.8
_CONSENSUS, _FAME = 0.4, 0.08  # loadings
_TASTE_GAIN = 1.1


class Default(Settings, frozen=True):
    ratings: Annotated[int, Meta(ge=0, le=90)] = 40
    """The percentage of the budget that goes to predicting ratings, where the log has any."""


def pairs_and_ratings(lesson: Lesson, settings: Default) -> Learned:
    curator = lesson.curator
    if lesson.ratings is None or lesson.scale is None or not settings.ratings:
        return recipes.item_pairs(lesson.liked, lesson.size, curator)
    ratings = on_scale(lesson.ratings, lesson.scale)
    moments = Moments.measure(ratings, lesson.scale, curator)
    share = round(settings.ratings * min(2 * moments.raters / moments.readers, 1))
    if not moments.vary or moments.raters < _RATERS_PER_SIGMA * curator.sigma(WHOLE_BUDGET):
        share = 0
    for_ratings = curator.set_aside(share) if share else None
    learned = recipes.item_pairs(lesson.liked, lesson.size, curator.set_aside(curator.remaining, selects_items=True))
    if for_ratings is None:
        factors = Factors.of(np.zeros(0), moments.ends, [np.array([[moments.mean, READER_OFFSET]])])
    elif curator.cost is None:
        factors = _exact(lesson, moments)
    else:
        assert learned.noisy
        factors = _private(ratings, lesson.size, learned.noisy, moments, for_ratings)
    return replace(learned, parts={"predictor": factors})


def _exact(lesson: Lesson, moments: Moments) -> Factors:
    """With no noise to allow for, plain factorisation does best."""
    from reticent.models.methods.factorisation import Mf, biased_table

    items, ratings = lesson.head(
        replace(lesson.rated, strengths=lesson.rated.strengths.clip(*moments.ends)), lesson.size
    )
    return Factors.of(items, moments.ends, [rounded(biased_table(ratings, len(items), Mf()))])


def _private(ratings: Readers, items: int, likes: NoisyCounts, moments: Moments, curator: Curator) -> Factors:
    head = Head.of(ratings, items, _counts(ratings, items, likes, curator), sigma := curator.sigma(curator.remaining))
    share = round(curator.remaining * _SIGMAS_FOR_OFFSETS * sigma / max(head.typical_count, sigma))
    share = curator.remaining if curator.remaining - share < _LEAST_PAIR_SHARE else max(share, _LEAST_OFFSET_SHARE)
    offsets = item_offsets(head, moments, curator, share)
    tastes = _tastes(head, moments, offsets, curator) if curator.remaining else np.zeros((0, 0))
    own = [np.full(len(offsets), READER_OFFSET), _CONSENSUS * offsets / moments.deviation, _FAME * head.fame(sigma)]
    table = np.column_stack([moments.mean + offsets, *own, np.pad(tastes, ((0, len(offsets) - len(tastes)), (0, 0)))])
    return Factors.of(head.items, moments.ends, [rounded(table)])


def _counts(ratings: Readers, items: int, likes: NoisyCounts, curator: Curator) -> NoisyCounts:
    """Of ratings. On a small site those of likes, which are paid for, say more about them than a new sum can."""
    own = curator.release(ratings.total(lambda block: item_counts(block, items))[likes.items], _COUNT_SHARE)
    liked = denoise_counts(likes.values, likes.sigma)
    ratio = max(float((own.values @ liked + own.sigma**2) / (liked @ liked + own.sigma**2)), 0.01)
    variances = ratio**2 * (
        likes.sigma**2 + (_LIKES_TO_RATINGS * np.maximum(liked, own.values / ratio - 2 * own.sigma)) ** 2
    )
    trust = own.sigma**2 / (own.sigma**2 + variances)
    values = own.values + trust * (ratio * likes.values - own.values)
    return replace(likes, values=values, sigma=own.sigma * np.sqrt(1 - trust))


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
        weighted = bounded.times(moments.residuals(block, offsets), weights[block.items])
        return bounded.pair_sums(bounded.unit_length(weighted), size)

    met = symmetric(
        curator.release(head.ratings.total(meetings), round(_WEIGHT_SHARE * curator.remaining)).values, size
    )
    noisy = curator.release(head.ratings.total(products), curator.remaining)
    values, vectors = leading_eigenpairs(symmetric(noisy.values, size), _MOST_TASTES)
    # Besides the noise that was added, there is that of having only so many readers.
    edge = 2 * np.sqrt(size * noisy.sigma**2 + 2 * moments.raters / size)
    loadings = vectors[:, values > edge] * (values[values > edge] ** 2 - edge**2) ** 0.25
    totals = np.maximum(met.sum(axis=1), 0.3 * head.counts * weights * max(met.sum(), edge) / (head.counts @ weights))
    return np.asarray(_TASTE_GAIN * loadings * np.sqrt(totals.sum() / totals**2)[:, None])
