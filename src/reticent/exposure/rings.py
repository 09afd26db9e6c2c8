"""A breadth-first search from every profile, to a fixed depth."""

import numpy as np
from scipy.sparse import csr_array

from reticent.compiled import compiled
from reticent.errors import DataError
from reticent.exposure.profiles import Floats
from reticent.parallel import ordered_map

MAX_STEPS = 100_000_000_000
_BLOCK, _PROBES = 4096, 64


def ring_sums(links: csr_array, amounts: Floats, profiles: int) -> Floats:
    starts, friends = links.indptr.astype(np.int64), links.indices.astype(np.int32)
    by_depth = np.ascontiguousarray(amounts.T)

    def search(origins: np.ndarray) -> tuple[Floats, int]:
        return _search(starts, friends, by_depth, origins)

    if search(np.linspace(0, profiles - 1, _PROBES).astype(np.int64))[1] * profiles > MAX_STEPS * _PROBES:
        raise DataError(
            f"Finding everyone within {len(by_depth)} links of each profile would follow more than {MAX_STEPS:,} "
            "links. Give a part of the graph, or choose another method."
        )
    blocks = np.array_split(np.arange(profiles, dtype=np.int64), -(-profiles // _BLOCK))
    return np.concatenate([sums for sums, _ in ordered_map(search, blocks)])


@compiled
def _search(starts: np.ndarray, friends: np.ndarray, amounts: Floats, origins: np.ndarray) -> tuple[Floats, int]:
    depths, people = amounts.shape
    sums = np.zeros((len(origins), depths))
    reached_from, queue = np.zeros(people, np.int32), np.empty(people + 1, np.int32)
    steps = 0
    for at in range(len(origins)):
        queue[0], reached_from[origins[at]] = origins[at], at + 1
        first, end = 0, 1
        for depth in range(depths):
            ring = end
            for person in queue[first:ring]:
                steps += starts[person + 1] - starts[person]
                for friend in friends[starts[person] : starts[person + 1]]:
                    # Without a branch, which the processor could not predict.
                    queue[end] = friend
                    end += reached_from[friend] != at + 1
                    reached_from[friend] = at + 1
            for person in queue[ring:end]:
                sums[at, depth] += amounts[depth, person]
            first = ring
    return sums, steps
