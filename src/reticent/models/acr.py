"""The usage profiles of ACR News, in outline (Mobasher, Cooley and Srivastava, "Automatic Personalization Based on Web
Usage Mining", 2000).

Histories, as vectors of 0 and 1, are clustered by k-means on the cosine. Each centroid, less its small weights, is a
profile. With match = the cosine of the history and a profile,

    score(j) = the greatest, over the profiles, of √(weight of j · match)

Items that are in no matching profile come after, by popularity.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.groups import Groups, Memberships, in_every_group, summed_rows

LEAST_WEIGHT = 0.2
"""Of a profile's greatest. With a half, most profiles keep too few items to fill a list."""

_POPULARITY = np.float32(1e-4)


@dataclass(frozen=True, repr=False, eq=False)
class Profiles(Groups):
    def of_readers(self, histories: Histories) -> Memberships:
        units = self.weights.T / np.maximum(np.linalg.norm(self.weights, axis=1), 1e-12)
        factors = histories.spread(np.maximum(histories.lengths, 1).astype(np.float32) ** -0.5)
        return in_every_group(summed_rows(histories, factors, units.astype(np.float32)))

    def of_clicks(self, histories: Histories) -> Memberships:
        nearest = histories.spread(self.of_readers(histories).amounts.argmax(axis=1))[:, None]
        return Memberships(nearest, np.ones(nearest.shape, np.float32))

    def offers(self, amounts: NDArray[np.float32], rows: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(np.sqrt(amounts[..., None] * rows))

    def scores(
        self, offers: NDArray[np.float32], amounts: NDArray[np.float32], popularity: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        levels = popularity * _POPULARITY
        scores = np.tile(levels, (len(offers), 1))
        scores[:, self.items] += offers.max(axis=1)
        return scores, levels
