"""Models that are one linear map of the history: EASE, and the truncated SVD of latent semantic indexing."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from scipy import linalg

from reticent.data.histories import Histories
from reticent.models.methods.base import MAX_RANK, Floats, Method, Places, Predictor, centred, matrix, means_of
from reticent.models.methods.lesson import Exposed, Lesson, Positive, Rank
from reticent.models.spectrum import leading_eigenpairs
from reticent.models.sums import Learned

Items = Annotated[int, Meta(ge=2, le=10_000)]

_SPARE_VECTORS = 48
_DENSE_SHARE = 0.01  # of cells filled, above which a dense product is quicker


class Ease(Exposed, frozen=True):
    ridge: Positive = 500.0
    items: Items = 4000
    negatives: bool = True


class Svd(Exposed, frozen=True):
    rank: Rank | None = None
    items: Items = 4000


def gram(histories: Histories, columns: int, other: Floats | None = None) -> Floats:
    """Xᵀ·X for the strengths, or Xᵀ·Y where Y has these other values."""
    left, right = matrix(histories, columns), matrix(histories, columns, other)
    if len(histories.items) < _DENSE_SHARE * len(histories) * columns:
        return np.asarray((left.T @ right).toarray())
    total, step = np.zeros((columns, columns), np.float32), (1 << 24) // max(columns, 1) + 1
    for first in range(0, len(histories), step):
        dense = left[first : first + step].toarray()
        total += dense.T @ (dense if other is None else right[first : first + step].toarray())
    return total


def z_scores(ratings: Histories, mean: float) -> tuple[Floats, Floats, Histories]:
    """Each reader's mean and deviation, and their ratings in those terms. Ratings that are all alike give 0."""
    apart = centred(ratings)
    deviations = np.sqrt(means_of(replace(apart, strengths=apart.strengths**2)))
    divisors = ratings.spread(np.where(deviations > 1e-6 * np.abs(means_of(ratings)), deviations, np.inf))
    return means_of(ratings, mean), deviations, replace(apart, strengths=apart.strengths / divisors)


@dataclass(frozen=True, repr=False, eq=False)
class Weights(Method):
    """score = history · weights"""

    NAME: ClassVar = "weights"
    TYPES: ClassVar = Method.TYPES | {"weights": "<f4"}
    weights: Floats

    def is_well_formed(self) -> bool:
        return self.weights.shape == (len(self.items),) * 2

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        return np.asarray(matrix(seen, len(self.items)) @ self.weights)

    def affinity(self, own: Places, chosen: Places) -> Floats:
        return np.asarray(self.weights[own[:, None], chosen[..., None]])


@dataclass(frozen=True, repr=False, eq=False)
class Subspace(Method):
    """score = history · V·Vᵀ"""

    NAME: ClassVar = "subspace"
    TYPES: ClassVar = Method.TYPES | {"basis": "<f4"}
    basis: Floats

    def is_well_formed(self) -> bool:
        return is_basis(self.basis, len(self.items))

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        return np.asarray(matrix(seen, len(self.items)) @ self.basis @ self.basis.T)

    @property
    def vectors(self) -> Floats:
        return self.basis


@dataclass(frozen=True, repr=False, eq=False)
class Projection(Predictor):
    """rating = μ + σ · z·V·Vᵀ, from the reader's mean, deviation and z-scores."""

    NAME: ClassVar = "projection"
    TYPES: ClassVar = Predictor.TYPES | {"basis": "<f4"}
    basis: Floats

    def is_well_formed(self) -> bool:
        return len(self.ends) == 2 and is_basis(self.basis, len(self.items))

    def predict_all(self, ratings: Histories) -> Floats:
        means, deviations, z = z_scores(ratings, float(self.ends.mean()))
        projected = np.pad(matrix(z, len(self.items)) @ self.basis @ self.basis.T, ((0, 0), (0, 1)))
        return np.asarray(means[:, None] + deviations[:, None] * projected)

    @property
    def vectors(self) -> Floats:
        return self.basis


def is_basis(basis: Floats, items: int) -> bool:
    return basis.ndim == 2 and len(basis) == items and basis.shape[1] <= MAX_RANK and bool((np.abs(basis) < 1e3).all())


def ease(lesson: Lesson, settings: Ease) -> Learned:
    """P = (XᵀX + ridge·I)⁻¹ and weight(i, j) = −P[i, j] / P[j, j], with none from an item to itself (Steck,
    "Embarrassingly Shallow Autoencoders for Sparse Data", 2019)."""
    items, liked = lesson.head(lesson.liked, settings.items)
    pairs = gram(replace(liked, strengths=np.ones_like(liked.strengths)), len(items)).astype(np.float64)
    pairs[np.diag_indices(len(items))] += settings.ridge
    inverse = linalg.inv(pairs.T, overwrite_a=True, check_finite=False, assume_a="pos")
    weights = (inverse / -inverse.diagonal()).astype(np.float32, order="C")
    np.fill_diagonal(weights, 0)
    return lesson.exposing(Weights(items, weights if settings.negatives else weights.clip(0)))


def truncated_svd(lesson: Lesson, settings: Svd) -> Learned:
    """Of likes for lists (Cremonesi, Koren and Turrin, "Performance of Recommender Algorithms on Top-N Recommendation
    Tasks", 2010), and of z-scores for ratings (Sarwar et al., "Application of Dimensionality Reduction", 2000)."""
    items, liked = lesson.head(lesson.liked, settings.items)
    pairs = gram(replace(liked, strengths=np.ones_like(liked.strengths)), len(items))
    methods: list[Method] = [Subspace(items, basis_of(pairs, settings.rank or few_of(len(items), 32)))]
    if lesson.ratings is not None:
        ends, (items, ratings) = lesson.ends, lesson.head(lesson.ratings, settings.items)
        pairs = gram(z_scores(ratings, 0)[2], len(items))
        methods.append(Projection(items, ends, basis_of(pairs, settings.rank or few_of(len(items), 10))))
    return lesson.exposing(*methods)


def basis_of(pairs: Floats, rank: int) -> Floats:
    """More eigenvectors are sought than are kept, since the last ones found are the least exact."""
    return np.ascontiguousarray(leading_eigenpairs(pairs, rank + _SPARE_VECTORS)[1][:, :rank])


def few_of(items: int, most: int) -> int:
    """A rank near the number of items would only give the history back."""
    return max(min(most, items // 20), 1)
