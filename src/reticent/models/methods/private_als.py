"""Private alternating least squares (Chien et al., 2021), with each reader's bound shared out by weights that favour
rare items (Krichene et al., "Multi-Task Differential Privacy Under Distribution Skew", 2023).

A reader's factors p never leave them. Each round releases, for each item, Σ w·p·pᵀ and Σ w·r·p over its readers, and
the item's factors are the ridge regression that those describe. Ratings are fitted if the log has any, and else likes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers
from reticent.models.methods import bounded
from reticent.models.methods.base import Floats
from reticent.models.methods.implicit_als import Tastes
from reticent.models.methods.lesson import Positive, Settings, Share, SummedLesson
from reticent.models.methods.offsets import Head, item_offsets
from reticent.models.methods.ridge import regress
from reticent.models.methods.survey import Survey
from reticent.models.sums import Learned
from reticent.privacy.curator import Curator

_MOST_ITEMS = 3000
_CLAMP = 1.2  # of a residual, in deviations
_NOISE_RIDGE = 12
_GRAM_SHARE = 0.06
_STUB = 0.35  # readers are much alike in their first factor, which would waste their bound
_ROUND_RIDGE, _ITEM_RIDGE = 0.3, 1.5
_POPULARITY = 0.15
_READER_RIDGE = 0.6


class PrivateAls(Settings, frozen=True):
    rank: Annotated[int, Meta(ge=1, le=48)] | None = None
    rounds: Annotated[int, Meta(ge=1, le=10)] | None = None
    exponent: Share = 0.25
    """An item's weight is its count to the minus this."""
    ridge: Positive = 1.0
    """As a multiple of the usual one."""
    sigmas: Positive | None = None
    """How far above one round's noise an item's count must be."""
    gain: Positive = 3.0
    """As in `implicit_als`."""


@dataclass(frozen=True, repr=False)
class _Sums:
    grams: NDArray[np.float64]
    moments: NDArray[np.float64]
    sigma: float
    """Of the moments."""


Fit = Callable[[Histories], tuple[Floats, Floats]]
"""From some histories to each reader's factors, and a target from −1 to 1 for each entry."""


def private_als(lesson: SummedLesson, settings: PrivateAls) -> Learned:
    survey, curator = (Survey.of_likes if lesson.ratings is None else Survey.of_ratings)(lesson), lesson.curator
    offsets = None
    if lesson.ratings is not None:
        share = curator.remaining - curator.remaining * survey.share_beyond_offsets // 100
        offsets = item_offsets(survey.head, survey.moments, curator, share)
    signal = (
        survey.audience.readers
        / survey.audience.typical_length**0.5
        / max(survey.sigma if curator.remaining else 1, 1e-3)
    )
    rank = settings.rank or int(np.clip(signal**0.5 / 2.5, 10, 24 if offsets is None else 10))
    rounds = settings.rounds or int(np.clip(np.log2(signal) / 2, 4, 8))
    size, sigmas = 0, settings.sigmas or (6 if offsets is None else 3)
    if curator.remaining:
        size = int(np.count_nonzero(survey.head.counts[:_MOST_ITEMS] > sigmas * survey.sigma * rounds**0.5))
    head, rank = survey.head.first(size), min(rank, size // 5)
    if offsets is not None:
        return survey.learned(survey.factors(offsets, _on_ratings(survey, head, offsets, rank, rounds, settings)))
    return survey.learned(_on_likes(survey, head, rank, rounds, settings)) if rank else survey.learned()


def _on_ratings(
    survey: Survey, head: Head, offsets: NDArray[np.float64], rank: int, rounds: int, settings: PrivateAls
) -> NDArray[np.float64]:
    """Loadings in deviations, for factors of a reader that vary by 1 each."""
    loadings, identity = np.random.default_rng().normal(0, 0.1, (len(head), rank)), np.eye(rank)

    def fit(residuals: Histories) -> tuple[Floats, Floats]:
        return regress(residuals, loadings, identity), residuals.strengths / _CLAMP

    for curator in _rounds(survey.curator, rounds if rank else 0):
        sums = _release(
            head, head.residuals(survey.moments, offsets), fit, rank, head.counts**-settings.exponent, curator
        )
        sizes = np.trace(sums.grams, axis1=1, axis2=2)[:, None, None] / rank
        ridges = settings.ridge * (0.5 + _NOISE_RIDGE * sums.sigma**2 / sizes) * identity
        loadings = np.linalg.solve(sums.grams + ridges, sums.moments[..., None])[..., 0] * (_CLAMP / rank**0.5)
    return loadings


def _on_likes(survey: Survey, head: Head, rank: int, rounds: int, settings: PrivateAls) -> Tastes:
    """With the readers' factors as they stand, every cell counts once and each like `gain` times more."""
    weights = head.counts[:, None] ** -settings.exponent
    factors = np.random.default_rng().normal(0, 1, (len(head), rank)) * head.counts[:, None] ** 0.5

    def tastes(ridge: float, popularity: float = 0) -> Tastes:
        """Popularity is known better from the counts than from any round, and is the first factor."""
        first = head.counts / np.linalg.norm(head.counts)
        turned, values, _ = np.linalg.svd(factors - np.outer(first, first @ factors), full_matrices=False)
        others = (turned * np.sqrt(values / (values[0] or 1)))[:, : rank - 1]
        return Tastes.of(head.items, ridge, settings.gain, np.column_stack([first, others]), popularity)

    def fit(block: Histories) -> tuple[Floats, Floats]:
        own = current.of_readers(replace(block, strengths=np.ones_like(block.strengths)))
        own[:, 0] *= _STUB
        return own, np.ones_like(block.strengths)

    for done, curator in enumerate(parts := _rounds(survey.curator, rounds), 1):
        current = tastes(_ROUND_RIDGE)
        sums = _release(head, head.ratings, fit, rank, weights[:, 0], curator)
        left, values, right = np.linalg.svd(sums.moments, full_matrices=False)
        edge = sums.sigma * (len(head) ** 0.5 + rank**0.5)
        # An early round keeps its weak directions, which may yet grow.
        shrunk = np.sqrt(np.maximum(values**2 - edge**2, 0 if done == len(parts) else 0.1 * values**2))
        grams, moments = sums.grams / weights[..., None], left * shrunk @ right / weights
        everyone = grams.sum(axis=0) / survey.audience.typical_length
        everyone += _ITEM_RIDGE * np.trace(everyone) / rank * np.eye(rank)
        factors = np.linalg.solve(everyone + settings.gain * grams, moments[..., None])[..., 0]
    return tastes(settings.ridge * _READER_RIDGE, _POPULARITY)


def _rounds(curator: Curator, rounds: int) -> list[Curator]:
    """Later rounds get more, since an early one only has to find the direction."""
    parts = list(range(1, min(rounds, curator.remaining // 4) + 1))
    return [curator.set_aside(max(curator.remaining * part // sum(parts[done:]), 1)) for done, part in enumerate(parts)]


def _release(
    head: Head, readers: Readers, fit: Fit, rank: int, weights: NDArray[np.float64], curator: Curator
) -> _Sums:
    rows, columns = np.triu_indices(rank)
    doubled = np.where(rows == columns, 1, 2**0.5)

    def sums(block: Histories, *, of_grams: bool) -> NDArray[np.int64]:
        factors, targets = fit(block)
        factors = np.asarray(factors / np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-30), np.float32)
        shares = bounded.unit_length(bounded.weights_of(block, weights))
        if of_grams:
            return bounded.product_sums(shares, len(head), factors[:, rows] * factors[:, columns] * doubled)
        return bounded.product_sums(bounded.times(shares, targets), len(head), factors)

    cells = curator.release(readers.total(lambda block: sums(block, of_grams=True)), round(100 * _GRAM_SHARE))
    moments = curator.release(readers.total(lambda block: sums(block, of_grams=False)), curator.remaining)
    grams = np.zeros((len(head), rank, rank))
    denoised = _towards_common(cells.values.reshape(len(head), -1), head.counts * weights, cells.sigma)
    grams[:, rows, columns] = grams[:, columns, rows] = denoised / doubled
    values, vectors = np.linalg.eigh(grams)
    grams = vectors * np.maximum(values, 1e-6)[:, None] @ vectors.transpose(0, 2, 1)
    return _Sums(grams, moments.values.reshape(len(head), rank), moments.sigma)


def _towards_common(cells: NDArray[Any], sizes: NDArray[np.float64], sigma: float) -> NDArray[np.float64]:
    """Items' matrices are much alike but for their size, so each is drawn towards that as far as noise hides it."""
    common = np.outer(sizes, sizes @ cells / (sizes @ sizes))
    excess = max(float(((cells - common) ** 2 - sigma**2).mean(axis=1) @ sizes**2 / (sizes**4).sum()), 1e-12)
    return np.asarray(common + (cells - common) * (1 - sigma**2 / (excess * sizes**2 + sigma**2))[:, None])
