"""Each reader is replaced by the mean of a group of at least k (Casino et al., "A k-Anonymous Approach to Privacy
Preserving Collaborative Filtering", 2015), with groups made by MDAV (Domingo-Ferrer and Torra, 2005)."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from scipy import sparse

from reticent.data.histories import Histories
from reticent.errors import DataError
from reticent.models.methods.base import Floats, Places, less, matrix, means_of, transposed
from reticent.models.methods.lesson import Lesson, Settings
from reticent.models.methods.profiles import Profiles
from reticent.models.methods.records import MAX_CELLS, Records
from reticent.models.sums import Learned

MAX_READERS = 200_000
"""The time grows with the square of their number."""

_MOST_ITEMS = 4000
_MEAN_PRIOR = 10
_READERS_TO_FOLLOW = 100


class Microaggregation(Settings, frozen=True):
    k: Annotated[int, Meta(ge=2, le=MAX_READERS)] = 10
    fill: Literal["mean", "middle"] = "mean"
    """What stands for a missing rating: the item's mean, or the middle of the scale."""


def mdav(points: sparse.csr_array[Any], k: int) -> NDArray[np.intp]:
    """Each point's group. The point farthest from the centre takes its nearest, then the one farthest from that."""
    groups, numbers, made = np.empty(points.shape[0], np.intp), np.arange(points.shape[0]), 0
    squares, is_left = (points * points).sum(axis=1), np.ones(len(numbers), np.bool_)
    total, distances = points.sum(axis=0, dtype=np.float64), None
    while (left := np.count_nonzero(is_left)) >= 2 * k:
        if left < 0.8 * len(numbers) and distances is None:
            points, squares, numbers, is_left = points[is_left], squares[is_left], numbers[is_left], is_left[is_left]
        is_first = distances is None
        if distances is None:
            distances = squares - points @ (2 * total / left).astype(points.dtype)
        farthest = np.where(is_left, distances, -np.inf).argmax()
        distances = squares - points @ (2 * points[[farthest]].toarray()[0])
        distances[farthest] = -np.inf
        members = np.argpartition(np.where(is_left, distances, np.inf), k - 1)[:k]
        groups[numbers[members]], is_left[members], made = made, False, made + 1
        total -= points[members].sum(axis=0)
        distances = distances if is_first else None
    groups[numbers[is_left]] = made
    return groups


def _grouped(lesson: Lesson, settings: Microaggregation) -> tuple[Places, Histories, NDArray[np.intp], Floats]:
    """The items, the raters' ratings, each one's group, and the groups' centroids."""
    raters = lesson.rated.occupied()
    if not settings.k <= len(raters) <= MAX_READERS:
        raise DataError(
            f"--model microaggregation takes from k = {settings.k} to {MAX_READERS:,} readers with ratings."
        )
    ends, (items, ratings) = lesson.ends, lesson.head(raters, min(_MOST_ITEMS, MAX_CELLS * settings.k // len(raters)))
    fill = np.full(len(items), ends.mean())
    if settings.fill == "mean":
        fill = means_of(transposed(ratings, len(items)), float(ratings.strengths.mean()), _MEAN_PRIOR)
    # Less the filling, the table is sparse again, and its distances are the same.
    table = matrix(less(ratings, fill[ratings.items]), len(items))
    variances = (table * table).mean(axis=0) - table.mean(axis=0) ** 2
    groups = mdav(sparse.csr_array(table * np.maximum(variances, 1e-12) ** -0.5, dtype=np.float32), settings.k)
    shares = sparse.csr_array((1 / np.bincount(groups)[groups], (groups, np.arange(len(groups)))))
    return items, ratings, groups, ((shares @ table).toarray() + fill).astype(np.float32)


def centroid_records(lesson: Lesson, settings: Microaggregation) -> Records:
    _, ratings, groups, centroids = _grouped(lesson, settings)
    return Records(ratings, lambda items: centroids[:, items][groups])


def microaggregated(lesson: Lesson, settings: Microaggregation) -> Learned:
    """Only the centroids are used. The more an item is rated, the more it varies among them: that is its popularity."""
    items, _, _, centroids = _grouped(lesson, settings)
    counts, everyone = np.zeros(lesson.size), centroids.mean(axis=0)
    counts[items] = centroids.var(axis=0) + 1e-9
    nearest = max(_READERS_TO_FOLLOW // settings.k, 1)
    profiles = Profiles.of(items, lesson.ends, nearest, np.vstack([everyone, centroids]), float(everyone.mean()))
    return lesson.exposing(profiles, counts=counts)
