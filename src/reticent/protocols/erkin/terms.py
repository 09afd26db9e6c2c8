"""What all parties agree on beforehand, how a profile becomes integers, and the same scoring without encryption."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.protocols.erkin.paillier import HIDING_BITS, Packing
from reticent.protocols.trial import deviations_of

COMPARED = 30
"""Similarity goes by this many items, the most rated."""
LENGTH = 32
"""Of a taste before rounding, so a similarity is in units of 1 / LENGTH²."""
STEPS = 100
"""Into which the rating scale is cut."""
SIMILARITY_BITS = 12
"""Holds the distance between any similarity and the threshold: (LENGTH + √COMPARED / 2)² + LENGTH² + 1."""

type Integers = NDArray[np.int64]


class Profile(NamedTuple):
    taste: Integers
    """Deviations from the reader's mean on the compared items, scaled to `LENGTH`."""
    votes: Integers
    """For each item, `STEPS` plus its deviation in steps; then for each, 1. Both are 0 where there is no rating."""

    def __repr__(self) -> str:
        return "Profile(...)"

    @classmethod
    def of(cls, ratings: NDArray[np.float64], span: float) -> Profile:
        deviations, rated = np.nan_to_num(deviations_of(ratings)), ~np.isnan(ratings)
        taste = deviations[:COMPARED] * LENGTH / (np.linalg.norm(deviations[:COMPARED]) or 1)
        votes = np.concatenate([(np.rint(deviations * STEPS / span) + STEPS) * rated, rated])
        return cls(np.rint(taste).astype(np.int64), votes.astype(np.int64))


@dataclass(frozen=True)
class Terms:
    readers: int
    items: int
    threshold: int
    """A neighbour's similarity is above it."""

    @property
    def compared(self) -> int:
        return min(COMPARED, self.items)

    @property
    def masked(self) -> Packing:
        """For tastes and similarities, with room for a mask."""
        return Packing(SIMILARITY_BITS + HIDING_BITS + 2)

    @property
    def summed(self) -> Packing:
        """For votes, with room for everybody's."""
        return Packing((2 * STEPS * self.readers).bit_length())


def plain_totals(tastes: Integers, votes: Integers, askers: NDArray[np.intp], threshold: int) -> Integers:
    """For each asker, the sum of their neighbours' votes."""
    return np.asarray((tastes[askers] @ tastes.T > threshold).astype(np.float64) @ votes, np.int64)


def departures(totals: Integers, span: float) -> NDArray[np.float64]:
    """The neighbours' mean deviation on each item, or 0 where none rated it."""
    sums, counts = np.split(totals, 2, axis=-1)
    return np.asarray((sums - STEPS * counts) / np.maximum(counts, 1) * span / STEPS, np.float64)
