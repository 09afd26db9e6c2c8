"""Readers send z-scores with noise added (Polat and Du, "Privacy-Preserving Collaborative Filtering Using Randomized
Perturbation Techniques", 2003, and "SVD-based Collaborative Filtering with Privacy", 2005).

Sums over many readers average the noise away, and so can an attacker: this is not differential privacy.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats, Places, Predictor, less, matrix
from reticent.models.methods.lesson import Amount, Lesson, Rank, Settings
from reticent.models.methods.linear import Projection, basis_of, few_of, gram, z_scores
from reticent.models.methods.records import MAX_CELLS, Records
from reticent.models.sums import Learned

_MOST_ITEMS = 2000
_GUARD, _GUARD_RATERS = 0.5, 30


class Perturbation(Settings, frozen=True):
    noise: Amount = 1.0
    """Its deviation."""
    shape: Literal["normal", "uniform"] = "normal"

    def drawn(self, size: int) -> Floats:
        rng = np.random.default_rng()
        unit = rng.standard_normal(size, "f4") if self.shape == "normal" else (rng.random(size, "f4") - 0.5) * 12**0.5
        return np.asarray(unit * min(self.noise, 1e3), np.float32)


class PerturbedSvd(Perturbation, frozen=True):
    rank: Rank | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Products(Predictor):
    """rating(q) = μ + σ · Σ z[k]·A[k, q] / Σ z[k]·B[k, q], over the items k that the reader rated.

    The divisor is a sum of neighbours' weights of either sign, and may come near 0. So it is never taken to be less
    than what the sizes of those weights would add up to by chance.
    """

    NAME: ClassVar = "products"
    TYPES: ClassVar = Predictor.TYPES | {"raters": "<f4", "products": "<f4", "sums": "<f4"}
    raters: Floats
    """How many each item has."""
    products: Floats
    """A[k, q] = Σ z'[k]·z'[q] over the raters of q. In B, below, a 1 takes the place of z'[q]."""
    sums: Floats

    def is_well_formed(self) -> bool:
        square = (len(self.items),) * 2
        is_counted = self.raters.shape == self.items.shape and bool((self.raters >= 1).all())
        return is_counted and len(self.ends) == 2 and self.products.shape == self.sums.shape == square

    def predict_all(self, ratings: Histories) -> Floats:
        means, deviations, z = z_scores(ratings, float(self.ends.mean()))
        own = matrix(z, len(self.items))
        overlap = (own * own) @ (self.raters / self.raters.max(initial=1))
        least = _GUARD * (1 + overlap[:, None] ** 0.75) * (self.raters + _GUARD_RATERS)
        votes = np.pad(own @ self.products / np.maximum(own @ self.sums, least), ((0, 0), (0, 1)))
        return np.asarray(means[:, None] + deviations[:, None] * votes)

    def affinity(self, own: Places, chosen: Places) -> Floats:
        return np.asarray(self.products[own[:, None], chosen[..., None]])


def _sent(lesson: Lesson, settings: Perturbation) -> tuple[Places, Histories, Histories]:
    """The items, the real ratings, and what readers send: for the SVD a value for every item, rated or not."""
    raters = lesson.rated.occupied()
    is_dense = isinstance(settings, PerturbedSvd)
    items, ratings = lesson.head(
        raters, max(min(_MOST_ITEMS, MAX_CELLS // len(raters)), 1) if is_dense else _MOST_ITEMS
    )
    z = z_scores(ratings, 0)[2]
    if is_dense:
        every_item = np.tile(np.arange(len(items), dtype=np.int32), len(z))
        z = Histories(np.arange(len(z) + 1) * len(items), every_item, matrix(z, len(items)).toarray().ravel())
    return items, ratings, less(z, settings.drawn(len(z.items)))


def perturbed_records(lesson: Lesson, settings: Perturbation) -> Records:
    items, ratings, sent = _sent(lesson, settings)
    return Records.of(ratings, sent, len(items))


def perturbed_neighbours(lesson: Lesson, settings: Perturbation) -> Learned:
    ends, (items, _, sent) = lesson.ends, _sent(lesson, settings)
    counts = np.bincount(items[sent.items], minlength=lesson.size).astype(np.float32)
    products, sums = gram(sent, len(items)), gram(sent, len(items), np.ones_like(sent.strengths))
    np.fill_diagonal(products, 0)  # there the noise is squared, and does not cancel
    return lesson.exposing(Products(items, ends, counts[items], products, sums), counts=counts)


def perturbed_svd(lesson: Lesson, settings: PerturbedSvd) -> Learned:
    """The eigenvectors of Z'ᵀZ' − N·s²·I. Its diagonal is all that the server knows of popularity."""
    ends, (items, _, sent) = lesson.ends, _sent(lesson, settings)
    pairs, counts = gram(sent, len(items)), np.zeros(lesson.size)
    pairs[np.diag_indices(len(items))] -= len(sent) * min(settings.noise, 1e3) ** 2
    counts[items] = np.maximum(pairs.diagonal(), 1e-3)
    basis = basis_of(pairs, settings.rank or few_of(len(items), 10))
    return lesson.exposing(Projection(items, ends, basis), counts=counts)
