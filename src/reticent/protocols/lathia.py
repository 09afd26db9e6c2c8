"""Similarity from counts alone (Lathia, Hailes and Capra, "Private Distributed Collaborative Filtering Using Estimated
Concordance Measures", 2007).

Two profiles are concordant on an item if both deviate from their means the same way, discordant if in opposite ways,
and otherwise tied. Their similarity is (C − D) / (N − T). Readers show only their counts against one random profile
with no ties. There is one for good, since counts against chosen profiles would give the ratings away.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.data.interactions import Interactions
from reticent.protocols import neighbours
from reticent.protocols.options import Options
from reticent.protocols.packets import Packet
from reticent.protocols.report import Report
from reticent.protocols.trial import deviations_of

COUNTS = Packet("<i4")


class Counts(NamedTuple):
    concordant: int
    discordant: int
    tied: int

    @classmethod
    def between(cls, one: NDArray[Any], other: NDArray[Any]) -> Counts:
        products = one * other
        concordant, discordant = int((products > 0).sum()), int((products < 0).sum())
        return cls(concordant, discordant, len(products) - concordant - discordant)


def bounds(a: Counts, b: Counts) -> tuple[tuple[int, int], tuple[int, int]]:
    """On the concordant and the tied items between two readers, from their counts against the same profile."""
    items = sum(a)
    least = max(a.concordant + b.concordant - items, 0) + max(a.discordant + b.discordant - items, 0)
    most = min(a.concordant, b.concordant) + min(a.discordant, b.discordant)
    return (least, most), (max(a.tied, b.tied), min(a.tied + b.tied, items))


def estimate(a: Counts, b: Counts) -> float:
    """From the middle of each range."""
    concordant, tied = (sum(ends) / 2 for ends in bounds(a, b))
    untied = sum(a) - tied
    return min(max((2 * concordant - untied) / untied, -1), 1) if untied else 0.0


@dataclass(frozen=True, repr=False)
class Counted:
    deviations: NDArray[np.float32]
    probe: NDArray[Any]

    @cached_property
    def _counts(self) -> Counts:
        return Counts.between(self.deviations, self.probe)

    def introduction(self) -> bytes:
        return COUNTS.write(self._counts)

    def similarity(self, introduction: bytes) -> float:
        return estimate(self._counts, Counts(*COUNTS.read(introduction)[0].tolist()))


def simulate(log: Interactions, options: Options) -> Report:
    trial = neighbours.trial_of(log, options)
    probe = np.random.default_rng(options.seed).choice(np.array([-1, 1], np.int8), trial.items)  # public
    faces = [Counted(deviations_of(row), probe) for row in trial.table]
    done, predictions, told = neighbours.consult(trial, faces, options)

    shown = np.array([face.deviations for face in faces])[trial.known.owners, trial.known.items]
    privacy = {"privacy_loss": neighbours.privacy_loss(trial, shown), "ratings_in_replies": told / len(shown)}
    learned = {
        "reader": "Of each asker, three counts and the items asked about, and no rating. As an asker, each similar "
        "peer's similarity, and by name how far its ratings of those items lie from its mean."
    }
    accuracy = trial.errors(predictions) | trial.errors(neighbours.central(trial), "central_")
    accuracy |= trial.errors(trial.own_means(), "own_mean_")
    return Report("lathia", trial.sizes, done, learned, accuracy, privacy, notes=trial.notes)
