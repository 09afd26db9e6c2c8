"""The private form of FRAC+: a tree of fixed depth whose centres are noisy means.

A reader is a point with two halves, each scaled to a fixed length: which items they met, and how each rating differs
from their own mean. They go down the tree to the nearer child, both to add to the sums and to find their profile.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods import bounded
from reticent.models.methods.base import Floats, Places, Predictor, centred, matrix
from reticent.models.methods.profiles import offset_to

MAX_DEPTH = 6
SIZE = 0.2
"""The length of a reader's count, beside their point."""

_HALVES = {True: (0.6, 0.77), False: (0.97, 0.0)}  # by whether there are ratings
_OFFSET_SPREAD = 0.4  # of items, in deviations


@dataclass(frozen=True, repr=False, eq=False)
class Centres(Predictor):
    NAME: ClassVar = "centres"
    TYPES: ClassVar = Predictor.TYPES | {"moments": "<f4", "noise": "<f4", "centres": "<f4"}
    READS_UNKNOWN: ClassVar = True
    moments: Floats
    """The mean rating, its deviation, and the weight in distances of which items were met."""
    noise: Floats
    """The deviation of the noise in the root's two cells for each item."""
    centres: Floats
    """A row for each node. The children of node n are 2n + 1 and 2n + 2."""

    def is_well_formed(self) -> bool:
        nodes = [2 ** (depth + 1) - 1 for depth in range(1, MAX_DEPTH + 1)]
        is_tree = self.centres.shape[1:] == (2 * len(self.items),) and len(self.centres) in nodes
        is_scaled = self.moments.shape == (3,) and self.moments[1] > 0 and (np.abs(self.centres) < 1e4).all()
        return is_tree and bool(is_scaled) and self.noise.shape == self.items.shape

    @property
    def depth(self) -> int:
        return len(self.centres).bit_length() - 1

    @property
    def halves(self) -> tuple[float, float]:
        return _HALVES[bool(len(self.ends))]

    def points(self, ratings: Histories) -> Histories:
        met = bounded.unit_length(replace(ratings, strengths=np.ones_like(ratings.strengths)))
        apart = centred(ratings)
        differences = bounded.over(apart, np.maximum(bounded.lengths_of(apart), 0.5 * self.moments[1]))
        values = np.column_stack([met.strengths, differences.strengths]) * self.halves
        columns = np.column_stack([ratings.items, ratings.items + len(self.items)])
        return Histories(2 * ratings.starts, columns.ravel(), values.ravel().astype(np.float32))

    def paths(self, points: Histories) -> NDArray[np.intp]:
        """For each point, the nodes from the root to its leaf."""
        left, right = self.centres[1::2], self.centres[2::2]
        normals = (right - left) * np.repeat(np.array([self.moments[2], 1], np.float32), len(self.items))
        leanings = matrix(points, left.shape[1]) @ normals.T - (normals * (right + left)).sum(axis=1) / 2
        paths = np.zeros((len(points), self.depth + 1), np.intp)
        for level in range(self.depth):
            paths[:, level + 1] = 2 * paths[:, level] + 1 + (leanings[np.arange(len(points)), paths[:, level]] > 0)
        return paths

    def predict_all(self, ratings: Histories) -> Floats:
        return offset_to(ratings, self._ratings[self._leaves(ratings.where(ratings.items < len(self.items)))])

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        """Popularity, times how much more the reader's group meets and likes the item than everyone does."""
        leaves = self._leaves(self.as_ratings(seen) if len(self.ends) else seen.liked())
        return np.asarray(popularity * self._lifts[leaves])

    @cached_property
    def vectors(self) -> Floats:
        return np.asarray(self._lifts[len(self.centres) // 2 :].T - 1)

    def _leaves(self, ratings: Histories) -> NDArray[np.intp]:
        """The root, for an empty history."""
        return np.asarray(self.paths(self.points(ratings))[:, -1] * (ratings.lengths > 0))

    @cached_property
    def _met(self) -> Floats:
        met = self.centres[:, : len(self.items)]
        root = np.maximum(met[0], 0) + np.minimum(self.noise, 1) + np.float32(1e-6)
        return np.asarray(np.clip(root + met - met[0], 0.2 * root, len(met) * root))

    @cached_property
    def _ratings(self) -> Floats:
        met, (of_met, of_differences) = (self._met + self._met[0]) / 2 / self.halves[0], self.halves
        doubt = (self.noise / (of_differences or of_met) / _OFFSET_SPREAD) ** 2
        offsets = self.centres[:, len(self.items) :] / (of_differences or 1) * met / (met**2 + doubt)
        return np.asarray(self.moments[0] + self.moments[1] * np.pad(offsets.clip(-3, 3), ((0, 0), (0, 1))), np.float32)

    @cached_property
    def _lifts(self) -> Floats:
        better = (self._ratings - self._ratings[0])[:, :-1] / self.moments[1]
        return np.asarray(np.sqrt(self._met / self._met[0]) * np.exp(0.3 * better), np.float32)
