"""The friendships between profiles, and how many people each audience holds."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from reticent.data.graph import Graph
from reticent.data.ids import places_among
from reticent.data.notes import Notes
from reticent.errors import DataError
from reticent.exposure.profiles import Floats, Profiles


@dataclass(frozen=True, repr=False, eq=False)
class Network:
    links: csr_array
    """Symmetric weights. The profiles come first, in their order, and then the people who are only in the graph."""
    profiles: int

    def ring_sums(self, amounts: Floats) -> Floats:
        """For each profile and each k from 1, the sum of `amounts[:, k - 1]` over the people exactly k links away."""
        if amounts.shape[1] == 1:
            return np.asarray((self.links[: self.profiles] > 0) @ amounts, np.float64)
        from reticent.exposure.rings import ring_sums  # few runs need Numba

        return ring_sums(self.links, amounts, self.profiles)

    def audiences(self, top: int) -> Floats:
        """Profiles by levels: how many others can look. Level k reaches k links, and the top level everyone."""
        people = self.links.shape[0]
        sizes = np.zeros((self.profiles, top + 1))
        if top > 1:
            sizes[:, 1:top] = self.ring_sums(np.ones((people, top - 1))).cumsum(axis=1)
        sizes[:, top] = people - 1
        return sizes


def network_of(profiles: Profiles, graph: Graph, notes: Notes) -> Network:
    """A link counts both ways, at the greater of its weights. One of weight 0 or less is no friendship."""
    places, known = places_among(graph.ids, profiles.ids), len(profiles.ids)
    strangers = int(np.count_nonzero(places < 0))
    places[places < 0] = np.arange(known, known + strangers)
    ends = places[graph.sources], places[graph.targets]
    links = csr_array((graph.weights.astype(np.float64).clip(0), ends), shape=(known + strangers,) * 2)
    links = csr_array(links.maximum(links.T))
    links.eliminate_zeros()
    if not links[:known, :known].nnz:
        raise DataError("No link of the graph joins two of the profiles. Check that both use the same ids.")
    if strangers:
        notes.say(f"People in the graph with no profile: {strangers:,}. They can see, and show nothing.")
    if alone := np.count_nonzero(np.diff(links.indptr) == 0):
        notes.say(f"People with no link in the graph, who are scored as having no friends: {alone:,}.")
    return Network(links, known)
