"""What every method is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reticent.errors import OptionError
from reticent.exposure.network import Network
from reticent.exposure.profiles import Floats, Profiles

Places = NDArray[np.intp]

NEGLIGIBLE = 1e-9


@dataclass(frozen=True, repr=False, eq=False)
class Inputs:
    """The user's choices are by an attribute's place."""

    profiles: Profiles
    network: Network | None = None
    sensitivities: Mapping[int, float] = field(default_factory=dict)
    dimensions: Mapping[int, str] = field(default_factory=dict)
    eases: Mapping[int, float] = field(default_factory=dict)

    @property
    def friends(self) -> Network:
        if self.network is None:
            raise OptionError("This method needs to know who is whose friend. Give --graph.")
        return self.network

    def sensitivity(self, default: Floats | None = None) -> Floats:
        """The user's figure for each attribute that has one, and for the rest `default`, or 1."""
        weights = np.ones(len(self.profiles.attributes)) if default is None else default.copy()
        for place, weight in self.sensitivities.items():
            weights[place] = weight
        if self.sensitivities and not weights.any():
            raise OptionError("With this --sensitivity no attribute counts, so every score would be 0.")
        return weights


@dataclass(frozen=True, repr=False, eq=False)
class Changes:
    """An entry for each thing to hide, in the order of `people`. Whoever cannot lower their score has none."""

    people: Places
    targets: Places
    """Places of attributes, or of profiles if `hides_friends`."""
    scores: Floats
    """After all of that person's changes."""
    hides_friends: bool = False


@dataclass(frozen=True, repr=False, eq=False)
class Scored:
    scores: Floats
    changes: Changes
    by_attribute: Mapping[str, ArrayLike]
    by_person: Mapping[str, ArrayLike] = field(default_factory=dict)


def best_to_hide(profiles: Profiles, scores: Floats, falls: Floats) -> Changes:
    """`falls` is people by attributes: how far hiding each lowers the score. Of equals, the rarest is chosen."""
    order = np.argsort(-profiles.counts[:, 0], kind="stable")
    most = falls.max(axis=1)
    targets = order[(falls >= most[:, None] * (1 - NEGLIGIBLE))[:, order].argmax(axis=1)]
    people = np.flatnonzero(most > NEGLIGIBLE * scores)
    return Changes(people, targets[people], (scores - most).clip(0)[people])


def summed(profiles: Profiles, parts: Floats, sensitivity: Floats) -> Scored:
    """A score that is the sum of one part for each attribute, which hiding the attribute takes away."""
    scores = parts.sum(axis=1)
    return Scored(scores, best_to_hide(profiles, scores, parts), {"sensitivity": sensitivity})


def at_levels(profiles: Profiles, amounts: Floats) -> Floats:
    """From an amount for each attribute and each level from 1, that of each person's level; 0 where it is hidden."""
    return np.pad(amounts, ((0, 0), (1, 0)))[np.arange(len(amounts)), profiles.levels]


def level_sensitivities(thresholds: Floats) -> Floats:
    """Liu and Terzi's β_ik = (b_ik + b_i,k+1) / 2, and β_iL = b_iL."""
    return (thresholds + np.column_stack([thresholds[:, 1:], thresholds[:, -1]])) / 2
