"""Changing ratings on the device, before anyone else sees them.

Substitution and noise follow Berkovsky et al., "Examining Users' Attitude towards Privacy Preserving Collaborative
Filtering". They blur how much an item was liked, show plainly that it was read, and are not differential privacy.
Randomised response hides what was read, and is.

Every draw is a keyed hash of the item. So asking again gives the same answer, and there is nothing to average away.
"""

import hashlib
import math
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import NormalDist
from typing import Literal, NamedTuple

STARS = range(1, 6)
LOWEST_LIKE = 3

Substitute = Literal["positive", "negative", "neutral", "uniform", "bell-curve", "distribution"]


@dataclass(frozen=True, repr=False)
class Dice:
    secret: bytes

    def roll(self, purpose: bytes, item: str) -> float:
        """Uniform between 0 and 1, both left out."""
        digest = hashlib.blake2b(item.encode(), digest_size=6, key=self.secret, person=purpose).digest()
        return (int.from_bytes(digest) + 0.5) / 2**48


@dataclass(frozen=True)
class Blur:
    substitute: Substitute | None
    moderate_rate: float
    extreme_rate: float
    """The chance of substitution for the lowest and highest rating, which say the most about a reader."""
    noise: float
    """The deviation of the normal noise added afterwards."""
    overall: Sequence[float]
    """How often everyone gives each number of stars."""

    def apply(self, item: str, stars: int, dice: Dice) -> int:
        rate = self.extreme_rate if stars in (STARS[0], STARS[-1]) else self.moderate_rate
        if self.substitute and dice.roll(b"whether", item) < rate:
            stars = self._substitution(self.substitute, dice.roll(b"which", item))
        return _nearest(stars + self.noise * NormalDist().inv_cdf(dice.roll(b"noise", item)))

    def _substitution(self, policy: Substitute, roll: float) -> int:
        return STARS[bisect(list(accumulate(substitutes(policy, STARS, self.overall)))[:-1], roll)]


def substitutes(policy: Substitute, levels: Sequence[float], overall: Sequence[float]) -> list[float]:
    """The chance that a rating which is replaced becomes each level, given how often everyone gives each."""
    weights = [1.0] * len(levels) if policy == "uniform" else overall
    shares = [weight / sum(weights) for weight in weights]
    if policy in ("uniform", "distribution"):
        return shares
    mean, deviation = (levels[0] + levels[-1]) / 2, 0.0
    if policy == "bell-curve":
        mean = sum(share * level for share, level in zip(shares, levels, strict=True))
        deviation = math.sqrt(sum(share * (level - mean) ** 2 for share, level in zip(shares, levels, strict=True)))
    elif policy != "neutral":
        mean = levels[-1 if policy == "positive" else 0]
    cuts = [(lower + upper) / 2 for lower, upper in pairwise(levels)]
    below = [NormalDist(mean, deviation).cdf(cut) if deviation else float(mean <= cut) for cut in cuts]
    return [upper - lower for lower, upper in pairwise([0, *below, 1])]


def _nearest(rating: float) -> int:
    return min(max(round(rating), STARS[0]), STARS[-1])


class LocalEpsilon(NamedTuple):
    per_item: float
    """Between having read any one item and not."""
    per_contribution: float
    """Between these reads and any others, as many or fewer."""


@dataclass(frozen=True)
class RandomisedResponse:
    """Each item that was read is reported with chance `keep`, and each other one with chance `decoy`."""

    keep: float
    decoy: float

    @classmethod
    def among(cls, items: int, *, keep: float, decoys: int) -> RandomisedResponse:
        """In a small catalogue there are fewer decoys than asked for, or a report would say nothing at all."""
        return cls(keep, min(decoys / max(items, 1), keep / 2))

    def report(self, read: Collection[str], items: Iterable[str], dice: Dice) -> list[str]:
        return [item for item in items if dice.roll(b"report", item) < (self.keep if item in read else self.decoy)]

    def epsilon(self, reads: int) -> LocalEpsilon:
        present, absent = math.log(self.keep / self.decoy), math.log((1 - self.decoy) / (1 - self.keep))
        return LocalEpsilon(max(present, absent), reads * (present + absent))
