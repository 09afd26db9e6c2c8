"""Private item means, and on top of them a private covariance (McSherry and Mironov, "Differentially Private
Recommender Systems", 2009). Their paper protects one rating; here each sum is bounded for a whole reader."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods import bounded
from reticent.models.methods.base import less
from reticent.models.methods.lesson import Rank, Settings, SummedLesson
from reticent.models.methods.offsets import OFFSET_SPREAD, RESPONSE_SHARE
from reticent.models.methods.survey import Survey
from reticent.models.pairs import symmetric
from reticent.models.spectrum import leading_eigenpairs
from reticent.models.sums import Learned

_MEAN_CLAMP, _CLAMP = 1.2, 1.0  # in deviations
_MOST_PAIRED = 1000
_WEIGHT_SHARE = 0.3
_SHRINKAGE = 4.0  # in deviations of the noise
_GAIN = 1.5  # makes up for the clamp


class McSherry(Settings, frozen=True):
    rank: Rank = 16
    covariance: Annotated[int, Meta(ge=10, le=90)] | None = None
    """Its percentage of what the counts leave. By default the more, the more readers there are."""


def item_means(lesson: SummedLesson, settings: Settings) -> Learned:
    """Noisy sum over noisy count, drawn towards the overall mean. The reader adds their own offset."""
    survey = Survey.of_ratings(lesson)
    return survey.learned(survey.factors(_offsets(survey, lesson.curator.remaining), np.zeros((0, 0))))


def private_covariance(lesson: SummedLesson, settings: McSherry) -> Learned:
    """The device regresses on the covariance, cut to a low rank."""
    survey, curator = Survey.of_ratings(lesson), lesson.curator
    share = curator.remaining * (settings.covariance or survey.share_beyond_offsets) // 100
    offsets = _offsets(survey, max(curator.remaining - share, RESPONSE_SHARE + 1))
    head = survey.paired(_MOST_PAIRED) if curator.remaining >= 2 <= share else survey.head.first(0)
    if len(head) < 3:
        return survey.learned(survey.factors(offsets, np.zeros((0, 0))))

    def sums(block: Histories, *, flags: bool) -> NDArray[np.int64]:
        clamped = np.clip(block.strengths / _CLAMP, -1, 1)
        return bounded.pair_sums(_by_root_of_length(block, np.ones_like(clamped) if flags else clamped), len(head))

    met = curator.release(
        head.ratings.total(lambda block: sums(block, flags=True)), max(round(_WEIGHT_SHARE * curator.remaining), 1)
    )
    products = curator.release(
        head.residuals(survey.moments, offsets).total(lambda block: sums(block, flags=False)), curator.remaining
    )
    weights = np.maximum(met.values, 0) + _SHRINKAGE * products.sigma + 0.5 * max(float(np.median(met.values)), 1e-3)
    # Rare items are scaled down before the rank is cut, so that their noise does not choose the directions.
    scales = np.sqrt(head.counts / head.counts.mean()).astype(np.float32)
    covariance = symmetric(products.values / weights, len(head)) * scales * scales[:, None]
    values, vectors = leading_eigenpairs(covariance, settings.rank)
    edge = 2 * np.sqrt(len(head) * np.mean(covariance**2)) if len(head) > 200 else 0
    loadings = vectors * np.maximum(values**2 - edge**2, 0) ** 0.25 * (values > 0) / scales[:, None]
    return survey.learned(survey.factors(offsets, _GAIN * _CLAMP * loadings))


def _offsets(survey: Survey, share: int) -> NDArray[np.float64]:
    head, moments, clamp = survey.head, survey.moments, _MEAN_CLAMP * survey.moments.deviation

    def sums(block: Histories) -> NDArray[np.int64]:
        clamped = np.clip(less(block, moments.mean).strengths / clamp, -1, 1)
        return bounded.item_sums(_by_root_of_length(block, clamped), len(head))

    if not len(head):
        return np.zeros(1)
    counts = head.responses(np.ones(len(head)), survey.curator)
    noisy = survey.curator.release(head.ratings.total(sums), share - RESPONSE_SHARE)
    prior = 0.5 + (noisy.sigma * _MEAN_CLAMP / OFFSET_SPREAD) ** 2 / 2 / counts
    return np.append(clamp * noisy.values / (0.8 * counts + prior), 0)


def _by_root_of_length(block: Histories, values: NDArray[np.floating]) -> Histories:
    return bounded.over(replace(block, strengths=values.astype(np.float32)), np.sqrt(block.lengths))
