"""Peer-to-peer filtering on obfuscated profiles (Berkovsky et al., "Enhancing Privacy and Preserving Accuracy of a
Distributed Collaborative Filtering", 2007). A reader obfuscates once, since fresh noise would average away."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from reticent.data.choices import one_of
from reticent.data.interactions import Interactions
from reticent.data.ratings import levels_of, nearest_level
from reticent.errors import OptionError
from reticent.privacy.obfuscation import Substitute, substitutes
from reticent.protocols import neighbours
from reticent.protocols.options import Options
from reticent.protocols.packets import Packet
from reticent.protocols.report import Report
from reticent.protocols.trial import deviations_of

PROFILE = Packet("<i4", "<f4")
_RATE, _SUPER_PEERS = 0.3, 8


@dataclass(frozen=True, repr=False)
class Obfuscated:
    ratings: NDArray[np.float32]
    """For each item, or NaN."""

    @classmethod
    def of(
        cls, ratings: NDArray[np.float64], rate: float, levels: NDArray[np.float32], chances: list[float]
    ) -> Obfuscated:
        rng, shown = np.random.default_rng(), ratings.astype(np.float32)
        rated = np.flatnonzero(~np.isnan(shown))
        if rate:  # on a continuous scale, a value between the levels could only be a true one
            shown[rated] = levels[nearest_level(shown[rated], levels)]
        replaced = rated[rng.random(len(rated)) < rate]
        shown[replaced] = rng.choice(levels, len(replaced), p=chances)
        return cls(shown)

    @cached_property
    def deviations(self) -> NDArray[np.float32]:
        return deviations_of(self.ratings)

    def introduction(self) -> bytes:
        rated = np.flatnonzero(~np.isnan(self.ratings))
        return PROFILE.write(rated, self.ratings[rated])

    def similarity(self, introduction: bytes) -> float:
        """Pearson's correlation over the items that both rated, shrunk where those are few."""
        items, theirs = PROFILE.read(introduction)
        own = self.ratings[items]
        both = np.array((own, theirs), np.float64).compress(~np.isnan(own), axis=1)
        if (shared := both.shape[1]) < 2:
            return 0.0
        both -= both.sum(axis=1, keepdims=True) / shared
        (xx, xy), (_, yy) = (both @ both.T).tolist()
        correlation = round(xy / math.sqrt(xx * yy), 12) if xx * yy else 0.0  # rounding must not make a neighbour
        return float(correlation * (shared - 1) / (shared - 1 + neighbours.SHRINKAGE))


def simulate(log: Interactions, options: Options) -> Report:
    policy: Substitute = one_of(get_args(Substitute), options.obfuscate or "uniform", "--obfuscate")
    rate = _RATE if options.rate is None else options.rate
    trial = neighbours.trial_of(log, options)
    known = trial.known
    super_peers = min(_SUPER_PEERS, len(known)) if options.super_peers is None else options.super_peers
    if super_peers > len(known):
        raise OptionError(f"--super-peers cannot be more than the {len(known):,} readers.")
    levels = levels_of(np.append(known.strengths, trial.ends))
    overall = np.bincount(nearest_level(known.strengths, levels), minlength=len(levels))
    chances = substitutes(policy, levels.tolist(), overall.tolist())
    faces = [Obfuscated.of(row, rate, levels, chances) for row in trial.table]
    asked = 1 if options.asked is None else options.asked
    done, predictions, told = neighbours.consult(trial, faces, options, super_peers, asked)

    shown = np.array([face.ratings for face in faces])[known.owners, known.items]
    privacy = {"privacy_loss": neighbours.privacy_loss(trial, shown), "ratings_in_replies": told / len(known.items)}
    if rate * min(chances) > 0:
        privacy["epsilon_per_rating"] = math.log1p((1 - rate) / (rate * min(chances)))
    blurred = f"with {rate:.0%} of the ratings replaced"
    learned = {
        "reader": f"Each asker's items and ratings, {blurred}, and the items asked about, "
        + (
            "but not who asked. As an asker, a weighted sum of obfuscated ratings from each group, "
            "which may be of one peer."
            if super_peers
            else "by name. As an asker, each similar peer's similarity and obfuscated ratings of those items."
        ),
        "super-peer": f"By name, each asker's profile and its own group's replies, {blurred}. "
        "Obfuscation does not hide which items were rated.",
    }
    accuracy = trial.errors(predictions) | trial.errors(neighbours.central(trial), "central_")
    accuracy |= trial.errors(trial.own_means(), "own_mean_")
    return Report("berkovsky", trial.sizes, done, learned, accuracy, privacy, notes=trial.notes)
