"""Alternating least squares on likes (Hu, Koren and Volinsky, "Collaborative Filtering for Implicit Feedback
Datasets", 2008): every cell is fitted to 1 or 0, and a like weighs 1 + gain times as much as any other.

    x = (VᵀV + ridge·I + gain·Σ v·vᵀ)⁻¹ · (1 + gain)·Σ v,    over the reader's likes, and likewise for items.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats, Method, Places, transposed
from reticent.models.methods.lesson import Exposed, Lesson, Positive, Rank, Rounds
from reticent.models.methods.linear import few_of, is_basis
from reticent.models.methods.ridge import in_blocks, regress
from reticent.models.sums import Learned
from reticent.parallel import one_blas_thread

_STEPS = 2  # of conjugate gradients, each starting from the last round's answer (Takács, Pilászy and Tikk, 2011)


class Als(Exposed, frozen=True):
    rank: Rank | None = None
    ridge: Positive = 30.0
    gain: Positive = 3.0
    rounds: Rounds = 15


@dataclass(frozen=True, repr=False, eq=False)
class Tastes(Method):
    NAME: ClassVar = "tastes"
    TYPES: ClassVar = Method.TYPES | {"rule": "<f4", "factors": "<f4"}
    rule: Floats
    """The ridge, the gain, and the weight of popularity as a share of its greatest."""
    factors: Floats

    @classmethod
    def of(cls, items: NDArray[Any], ridge: float, gain: float, factors: NDArray[Any], popularity: float = 0) -> Tastes:
        return cls(items.astype(np.int32), np.array([ridge, gain, popularity], np.float32), factors.astype(np.float32))

    def is_well_formed(self) -> bool:
        is_rule = self.rule.shape == (3,) and self.rule[:2].min() > 1e-5
        return bool(is_rule) and is_basis(self.factors, len(self.items))

    def of_readers(self, seen: Histories) -> Floats:
        gain, liked = self.rule[1], seen.liked()
        return regress(replace(liked, strengths=liked.strengths * (1 + 1 / gain)), self.factors, self._base / gain)

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        prior = self.rule[2] * popularity / (popularity.max(initial=0) or 1)
        return np.asarray(self.of_readers(seen) @ self.factors.T + prior)

    @cached_property
    def vectors(self) -> Floats:
        return np.asarray(np.linalg.solve(np.linalg.cholesky(self._base), self.factors.T).T, np.float32)

    @cached_property
    def _base(self) -> NDArray[np.float64]:
        precise = self.factors.astype(np.float64)
        return np.asarray(precise.T @ precise + self.rule[0] * np.eye(precise.shape[1]))


def implicit_als(lesson: Lesson, settings: Als) -> Learned:
    items, liked = lesson.head(lesson.liked, lesson.size)
    liked = liked.occupied()
    by_item, rank = transposed(liked, len(items)), settings.rank or few_of(2 * len(items), 64)
    factors = np.random.default_rng(0).standard_normal((len(items), rank), np.float32) * np.float32(0.01)
    readers = np.zeros((len(liked), rank), np.float32)
    with one_blas_thread():
        for _ in range(settings.rounds):
            readers, factors = _improved(liked, readers, factors, settings)
            factors, readers = _improved(by_item, factors, readers, settings)
    return lesson.exposing(Tastes.of(items, settings.ridge, settings.gain, factors))


def _improved(histories: Histories, rows: Floats, others: Floats, settings: Als) -> tuple[Floats, Floats]:
    """Both sides are first turned so that VᵀV is diagonal. That changes no score, and makes each step far cheaper."""
    from reticent.models.methods.kernels import descend

    values, turn = np.linalg.eigh(others.T @ others)
    rows, others, base = rows @ turn, others @ turn, np.maximum(values, 0) + np.float32(settings.ridge)
    list(
        in_blocks(
            histories,
            lambda run, some: descend(some.starts, some.items, others, base, settings.gain, _STEPS, rows[run]),
        )
    )
    return rows, others
