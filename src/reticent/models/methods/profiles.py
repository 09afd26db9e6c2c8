"""Ratings from published profiles, each the mean of a group of readers. A history finds its own on the device."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats, Predictor, centred, matrix

_OFFSET_RIDGE = 3


def correlations(ratings: Histories, profiles: Floats, known: NDArray[np.bool_] | None = None) -> tuple[Floats, Floats]:
    """Pearson's, of each history with each profile, over the cells that are `known`; and how many those are.

    It is 0 where either side has no spread.
    """
    apart, known = centred(ratings), np.ones(profiles.shape, np.bool_) if known is None else known
    given, squared, rated = (matrix(apart, profiles.shape[1], apart.strengths**power) for power in (1, 2, 0))
    present, values = known.T.astype(np.float32), (profiles * known).T
    n, x, y = rated @ present, given @ present, rated @ values
    xx, yy, some = squared @ present, rated @ values**2, np.maximum(n, 1)
    spreads = xx - x * x / some, yy - y * y / some
    is_defined = (spreads[0] > 1e-5 * xx) & (spreads[1] > 1e-5 * yy)
    scale = np.sqrt(np.where(is_defined, spreads[0] * spreads[1], np.inf))
    return (given @ values - x * y / some) / scale, n


def offset_to(ratings: Histories, expected: Floats) -> Floats:
    """Each reader's row of expected ratings, moved by how far their own lie above it."""
    errors = ratings.reduce(np.add, ratings.strengths - expected[ratings.owners, ratings.items])
    return np.asarray(expected + (errors / (ratings.lengths + _OFFSET_RIDGE))[:, None], np.float32)


@dataclass(frozen=True, repr=False, eq=False)
class Profiles(Predictor):
    """The prediction is the mean of the best-correlated profiles, plus the reader's offset from it."""

    NAME: ClassVar = "profiles"
    TYPES: ClassVar = Predictor.TYPES | {"nearest": "<i4", "profiles": "<f4"}
    READS_UNKNOWN: ClassVar = True
    nearest: NDArray[np.int32]
    """How many profiles a history takes."""
    profiles: Floats
    """The first is everyone's, for a history that correlates with none. The last column is for any other item."""

    @classmethod
    def of(cls, items: NDArray[np.int32], ends: Floats, nearest: int, profiles: NDArray[Any], mean: float) -> Profiles:
        table = np.pad(profiles, ((0, 0), (0, 1)), constant_values=mean).astype(np.float32)
        return cls(items, ends, np.array([min(nearest, len(table) - 1)], np.int32), table)

    def is_well_formed(self) -> bool:
        is_table = self.profiles.shape[1:] == (len(self.items) + 1,) and self.nearest.shape == (1,)
        return is_table and bool(1 <= self.nearest[0] < len(self.profiles))

    def predict_all(self, ratings: Histories) -> Floats:
        everyone, count = self.profiles[0], int(self.nearest[0])
        alike = correlations(ratings, self.profiles[1:] - np.float32(everyone.mean()))[0]
        best = np.argsort(-alike, axis=1, kind="stable")[:, :count]
        weights = (np.take_along_axis(alike, best, 1) > 0) / count
        chosen = Histories(
            np.arange(len(ratings) + 1) * count, best.ravel().astype(np.int32), weights.ravel().astype(np.float32)
        )
        return offset_to(ratings, everyone + matrix(chosen, len(self._departures)) @ self._departures)

    @property
    def vectors(self) -> Floats:
        return self._departures.T

    @cached_property
    def _departures(self) -> Floats:
        return np.asarray(self.profiles[1:] - self.profiles[0])
