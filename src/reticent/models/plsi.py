"""Probabilistic latent semantic indexing, as in Das, Datar, Garg and Rajaram, "Google News Personalization", 2007.

    score(j) = P(j | u) = Σ_z P(z | u) · P(j | z)

In the E-step each click is shared among the topics z in proportion to that product. In the M-step the summed shares are
normalised. Only P(j | z) is published; P(z | u) is found from the one history, by the same steps with P(j | z) fixed.
A short history would fit its topics too closely, so popularity takes a part of the score, as if it were more reads.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.groups import Groups, Memberships, in_every_group, summed_rows

_FOLDING_STEPS = 20
_PRIOR_READS = 10
_TINY = np.float32(1e-9)  # no click is impossible


@dataclass(frozen=True, repr=False, eq=False)
class Topics(Groups):
    """`weights` are P(j | z)."""

    def of_readers(self, histories: Histories) -> Memberships:
        lengths = histories.lengths.astype(np.float32)[:, None]
        return in_every_group(self._fold_in(histories)[0] * (lengths / (lengths + _PRIOR_READS)))

    def of_clicks(self, histories: Histories) -> Memberships:
        mixtures, clicks = self._fold_in(histories)
        return in_every_group(_normalised(np.repeat(mixtures, histories.lengths, axis=0) * clicks))

    def _fold_in(self, histories: Histories) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """P(z | u) for each reader, which is 0 for a reader of nothing, and P(j | z) for each click."""
        table = np.ascontiguousarray(self.weights.T) + _TINY
        clicks, mixtures = table[histories.items], np.ones((len(histories), len(self.weights)), np.float32)
        for _ in range(_FOLDING_STEPS):
            chances = np.einsum("ez,ez->e", np.repeat(mixtures, histories.lengths, axis=0), clicks)
            mixtures = _normalised(mixtures * summed_rows(histories, 1 / chances, table))
        return mixtures, clicks


def _normalised(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-30))
