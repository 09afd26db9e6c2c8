"""MinHash clusters (Das, Datar, Garg and Rajaram, "Google News Personalization", 2007), in outline.

The least hash of a reader's items, under each of p hashes, makes a cluster's key; that is done q times. Two readers
whose items have a Jaccard index of J then share a cluster with the chance 1 − (1 − J^p)^q.

    score(j) = the mean, over the reader's clusters, of j's share of the cluster's clicks

Keys are hashed to a fixed range, so that every possible cluster can be given noise.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.groups import Groups, Memberships
from reticent.privacy.bounds import multipliers

HASHES_PER_KEY, KEYS = 2, 20
BUCKETS = 1 << 12
"""For each of the keys."""

_MIXER = np.uint32(2654435761)
_PRIOR_CLUSTERS = 1.0  # popularity counts as this many more
_SIZE_UNIT = 2**15


@dataclass(frozen=True, repr=False, eq=False)
class Clusters(Groups):
    TYPES: ClassVar = Groups.TYPES | {"hashes": "<u2", "clusters": "<u4"}
    hashes: NDArray[np.uint16]
    """A row for each hash, and a column for each of `items`."""
    clusters: NDArray[np.uint32]
    """The number of each row of `weights`, as `cluster_numbers` gives them, rising."""

    def fits(self, items: int) -> bool:
        if not super().fits(items) or self.clusters.shape != self.weights.shape[:1]:
            return False
        is_rising = bool((self.clusters[1:] > self.clusters[:-1]).all())
        return is_rising and self.hashes.shape == (HASHES_PER_KEY * KEYS, len(self.items))

    @property
    def most_memberships(self) -> int:
        return KEYS

    def of_readers(self, histories: Histories) -> Memberships:
        numbers = cluster_numbers(histories, self.hashes, HASHES_PER_KEY)
        rows = np.searchsorted(self.clusters[:-1], numbers)
        belongs = (self.clusters[rows] == numbers).astype(np.float32)
        return Memberships(rows, belongs / (belongs.sum(axis=1, keepdims=True) + _PRIOR_CLUSTERS))


def random_hashes(rng: np.random.Generator, count: int, items: int) -> NDArray[np.uint16]:
    """Each row puts the items in a random order."""
    return rng.permuted(np.tile(np.arange(items, dtype=np.uint16), (count, 1)), axis=1)


def cluster_numbers(histories: Histories, hashes: NDArray[np.uint16], per_key: int) -> NDArray[np.int64]:
    """A row for each reader, with a number below `BUCKETS` for the first key, and so on; −1 for a reader of nothing."""
    keys = len(hashes) // per_key
    mixed = np.zeros((keys, len(histories)), np.uint32)
    for row, values in enumerate(hashes):
        mixed[row // per_key] = (mixed[row // per_key] ^ histories.reduce(np.minimum, values[histories.items])) * _MIXER
    numbers = (mixed.T.astype(np.int64) * BUCKETS >> 32) + BUCKETS * np.arange(keys)
    return np.where(histories.lengths[:, None] > 0, numbers, -1)


def cluster_sizes(histories: Histories, hashes: NDArray[np.uint16]) -> NDArray[np.int64]:
    """A cell for each possible cluster. A reader adds 1/√q to each of their q."""
    numbers = cluster_numbers(histories, hashes, HASHES_PER_KEY)
    each = _SIZE_UNIT * multipliers(np.array([KEYS * _SIZE_UNIT**2]))
    return np.asarray(np.bincount(numbers[numbers >= 0], minlength=KEYS * BUCKETS) * each)
